# `make demo` and `make test` do all their own set-up. See docs/development.md.

# Debian's names for what Qt and OpenGL need.
PACKAGES := fonts-dejavu-core libdbus-1-3 libegl-mesa0 libegl1 \
	libfontconfig1 libgl1 libgl1-mesa-dri libglib2.0-0 libglx-mesa0 libsm6 libxcb-cursor0 \
	libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-render-util0 libxcb-shape0 \
	libxcb-xinerama0 libxkbcommon-x11-0
TEST_PACKAGES := ffmpeg xauth xvfb

VERSION := $(file < .python-version)
BIN := .venv/bin
PYTHON ?= $(or $(wildcard $(BIN)/python),python$(VERSION))
ON_SCREEN := xvfb-run -a -s '-screen 0 1920x1080x24'
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt --editable

# Of `make image` and `make container`. See docs/container.md.
ENGINE ?= docker
TARGET ?= base
GPU ?= none
DATA ?= $(CURDIR)
STATE ?= $(HOME)/.local/share/plenoscope/container
ARGS ?= demo
GPU_none :=
GPU_nvidia := $(if $(findstring podman,$(ENGINE)),--device nvidia.com/gpu=all,--gpus all)
GPU_mesa = --device /dev/dri $$(stat -c '--group-add=%g' /dev/dri/card* /dev/dri/render* | sort -u)
# An X authority's entries are for one host name.
XAUTHORITY ?= $(HOME)/.Xauthority
X11 = $(if $(DISPLAY),--env DISPLAY --volume /tmp/.X11-unix:/tmp/.X11-unix:ro \
	--hostname "$$(uname -n)" $$([ -f "$(XAUTHORITY)" ] \
	&& echo --env XAUTHORITY=/tmp/xauthority --volume "$(XAUTHORITY):/tmp/xauthority:ro"))
# Podman without root gives the container other ids, unless it is told to keep them.
OWN_ID = --user "$$(id -u):$$(id -g)" \
	$(if $(findstring podman,$(ENGINE)),$$([ "$$(id -u)" = 0 ] || echo --userns=keep-id))

.PHONY: demo test lint bench bench-long screenshots image container install \
	python compiler system test-system

demo: install
	$(BIN)/plenoscope demo

test: .venv/.all | test-system
	$(BIN)/pytest

lint: .venv/.all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/lint-imports

bench: .venv/.all | test-system
	$(ON_SCREEN) $(BIN)/python benchmarks/suite.py

bench-long: .venv/.all | test-system
	fits=$$(mktemp -d) && $(BIN)/python benchmarks/fitting.py $$fits \
	  && $(BIN)/python benchmarks/debugging.py $$fits && rm -r $$fits
	$(BIN)/python benchmarks/selection.py
	$(BIN)/python benchmarks/intervals.py
	$(ON_SCREEN) $(BIN)/python benchmarks/study.py
	$(ON_SCREEN) $(BIN)/python benchmarks/soak.py

screenshots: install | test-system
	demo=$$(mktemp -d) && $(BIN)/plenoscope demo --out $$demo --no-window \
	  && for script in docs/screenshots/*.py; do \
	    $(ON_SCREEN) $(BIN)/python $$script $$demo || exit; done && rm -r $$demo

image:
	$(ENGINE) build --target $(TARGET) --tag plenoscope:$(TARGET) $(BUILD_OPTIONS) .

container:
	$(if $(filter none nvidia mesa,$(GPU)),,$(error GPU is none, nvidia or mesa))
	@[ -d "$(DATA)" ] || { echo "DATA=$(DATA) is not a folder."; exit 2; }
	@$(ENGINE) image inspect plenoscope:$(TARGET) >/dev/null 2>&1 || $(MAKE) image
	@mkdir -p "$(STATE)"
	@$(ENGINE) run --rm --init --interactive $$([ -t 0 ] && [ -t 1 ] && echo --tty) $(OWN_ID) \
	  --volume "$$(cd "$(DATA)" && pwd):/data" --volume "$$(cd "$(STATE)" && pwd):/home/plenoscope" \
	  $(X11) $(GPU_$(GPU)) $(RUN_OPTIONS) plenoscope:$(TARGET) $(ARGS)

install: .venv/.base

.venv/.base: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	@touch $@

.venv/.all: pyproject.toml constraints.txt | $(BIN)/pip compiler
	$(INSTALL) '.[all,dev]'
	@touch $@ .venv/.base

$(BIN)/pip: | python system
	$(PYTHON) -m venv .venv

python:
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || ($(call ensure,python$(VERSION)-venv,Python $(VERSION))) || true
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { \
	  echo "Plenoscope needs Python $(VERSION) with its venv module, and this system does not offer it."; \
	  echo "Get it from python.org, pyenv, uv or conda-forge. If it is not on the path, name it: make PYTHON=FILE"; \
	  exit 1; }

# For flip-evaluator, which has no wheel for this Python.
compiler: | python
	@$(call ensure,build-essential,a C++ compiler)
	@[ -f "$$($(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h" ] \
	  || $(call ensure,python$(VERSION)-dev,the headers of Python)

system:
	@$(call ensure,$(PACKAGES),on Linux EGL and OpenGL (Mesa or a GPU driver) with fontconfig and \
	D-Bus and the xcb libraries of Qt 6 (xcb-cursor among them))

test-system: | system
	@$(call ensure,$(TEST_PACKAGES),ffmpeg and on Linux Xvfb; the tests start them)

# Installs the packages of $(1) that are missing. Without apt, it says $(2).
# apt decides what is missing, since newer releases provide some under other names.
define ensure
if ! command -v apt-get >/dev/null; then \
  echo "This system has no apt. If a later step fails, install: $(2)."; \
elif ! apt-get --simulate --no-upgrade install $(1) >/dev/null 2>&1 \
  || apt-get --simulate --no-upgrade --no-install-recommends install $(1) | grep -q '^Inst'; then \
  sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); set -x; $$sudo apt-get update -qq; \
  $$sudo env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-upgrade --no-install-recommends $(1); \
fi
endef
