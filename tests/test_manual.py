"""Follows the manual as a reader would: its commands in a shell, and its Python examples."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from making import command

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# What waits for a person is cut short: a window saves itself, and the others check their options.
# `make` would install, so it only says what it would do.
READER = """
set -euo pipefail
make() { command make --dry-run --directory "$ROOT" "$@" >/dev/null; }
plenoscope() {
  case "$*" in
    view*--figure* | view*--video* | view*--screenshot*) ;;
    view*) set -- "$@" --screenshot seen.png ;;
    calibrate* | "study run"* | "study replay"*) set -- "$@" --help ;;
    "demo --out demo --no-window") return ;;  # the fixture has run it
  esac
  "$PYTHON" -m plenoscope.viewer.cli "$@"
}
"""
FOLLOWED = {  # with some of what each promises
    "README.md": ["demo/screenshot.png", "seen.png", "scores/report.html"],
    "docs/find-a-fault.md": ["figure.pdf", "views.mp4", "orbit.mp4"],
    "docs/rate-and-quality.md": ["scores/rates/psnr.pdf", "poolings.pdf"],
    "docs/studies.md": [],
    "docs/python.md": ["analysis/report.html"],
    "docs/architecture.md": ["points.xyz"],
}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual") / "demo"
    ended = command("demo", "--out", folder, "--no-window")
    assert ended.returncode == 0, ended.stderr
    return folder


@pytest.mark.gl
@pytest.mark.parametrize("page", FOLLOWED)
def test_a_page_can_be_followed(demo, tmp_path, page):
    shutil.copytree(demo, tmp_path / "demo")
    variables = os.environ | {"ROOT": str(ROOT), "PYTHON": sys.executable}
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(), re.S):
        program = (
            ["bash", "-c", READER + code] if language == "sh" else [sys.executable, "-c", code]
        )
        ended = subprocess.run(
            program, cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=300
        )
        assert ended.returncode == 0, code + ended.stderr
    assert [name for name in FOLLOWED[page] if not (tmp_path / name).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


def test_every_dependency_has_its_licence_listed():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [own for name, own in project["optional-dependencies"].items() if name != "dev"]
    names = {
        re.match(r"[\w-]+", line)[0] for own in (project["dependencies"], *extras) for line in own
    }
    listed = set(re.findall(r"`([\w-]+)`", (ROOT / "docs/credits.md").read_text()))
    assert names - listed == {"plenoscope"}


def test_the_container_runs_as_the_user_with_their_data_and_display(tmp_path):
    (engine := tmp_path / "engine").write_text('#!/bin/sh\nprintf "%s\\n" "$@"')
    engine.chmod(0o755)
    (data := tmp_path / "my scenes").mkdir()
    (authority := tmp_path / "authority").touch()

    def run(*more):
        settings = f"ENGINE={engine}", f"DATA={data}", f"STATE={tmp_path}/home", "ARGS=info 'a b'"
        arguments = ["make", "-s", "container", f"XAUTHORITY={authority}", *settings, *more]
        return subprocess.check_output(arguments, cwd=ROOT, text=True).splitlines()

    plain, full = run("DISPLAY="), run("DISPLAY=:3", "GPU=nvidia", "TARGET=full")
    assert plain[-3:] == ["plenoscope:base", "info", "a b"]
    assert {f"{os.getuid()}:{os.getgid()}", f"{data}:/data"} < set(plain)
    assert f"{tmp_path}/home:/home/plenoscope" in plain
    assert {"--gpus", "DISPLAY", f"{authority}:/tmp/xauthority:ro"} < set(full) - set(plain)
