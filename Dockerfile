# Two targets: `base` is the default, and `full` adds every extra. See docs/container.md.
ARG BASE=python:3.14-slim-trixie

FROM ${BASE} AS system
WORKDIR /opt/plenoscope
COPY Makefile .python-version ./
# NVIDIA's container toolkit mounts the driver, but not always this pointer to it.
RUN apt-get update -qq \
    && apt-get install -qq --no-install-recommends ca-certificates make \
    && make python system \
    && rm -rf /var/lib/apt/lists/* \
    && echo '{"file_format_version": "1.0.0", "ICD": {"library_path": "libEGL_nvidia.so.0"}}' \
      > /usr/share/glvnd/egl_vendor.d/10_nvidia.json \
    && useradd --uid 1000 plenoscope \
    && install -d -m 1777 /home/plenoscope /data \
    && "python$(cat .python-version)" -m venv /opt/venv
COPY constraints.txt ./
# HOME and USER are set, since the host's user id has no entry in /etc/passwd.
ENV PATH=/opt/venv/bin:$PATH \
    HOME=/home/plenoscope \
    USER=plenoscope \
    PIP_CONSTRAINT=/opt/plenoscope/constraints.txt \
    PIP_NO_CACHE_DIR=1 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics,display
ENTRYPOINT ["plenoscope"]
CMD ["demo"]

# NVIDIA's compiler comes from PyPI, in the release that PyTorch was built with.
FROM system AS wheels
RUN make compiler \
    && pip wheel --no-deps --wheel-dir /wheels flip-evaluator \
    && pip install torch ninja numpy packaging wheel 'cuda-toolkit[nvcc]' nvidia-cuda-cccl
ARG CUDA_ARCHS="7.5 8.0 8.6 9.0 12.0+PTX"
ARG MAX_JOBS=4
# gsplat asks for C++17, and PyTorch's headers need 20.
RUN export NVCC_APPEND_FLAGS=-std=c++20 \
      CUDA_HOME="$(echo /opt/venv/lib/python3*/site-packages/nvidia/cu13)" \
    && ln -s libcudart.so.13 "$CUDA_HOME/lib/libcudart.so" \
    && TORCH_CUDA_ARCH_LIST="$CUDA_ARCHS" pip wheel --no-deps --no-build-isolation \
      --no-binary gsplat --wheel-dir /wheels gsplat

FROM system AS full
COPY --from=wheels /wheels /wheels
COPY . .
RUN pip install /wheels/*.whl '.[all]' && python -c 'import torch, gsplat.csrc'
USER plenoscope
WORKDIR /data

FROM system AS base
COPY . .
RUN pip install .
USER plenoscope
WORKDIR /data
