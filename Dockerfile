# See "In a container" in docs/install.md.
ARG BASE=debian:bookworm-slim
FROM ${BASE}

WORKDIR /opt/plenoscope
COPY Makefile ./
RUN apt-get update -qq \
    && apt-get install -qq --no-install-recommends ca-certificates make \
    && make system \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY core core
COPY render render
COPY viewer viewer
RUN python3 -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir --constraint constraints.txt .

# HOME is writable for any user id, so that the container can run as the host's user.
ENV PATH=/opt/venv/bin:$PATH \
    HOME=/tmp \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics,display
# NVIDIA's container toolkit mounts the driver, but not always this pointer to it.
RUN echo '{"file_format_version": "1.0.0", "ICD": {"library_path": "libEGL_nvidia.so.0"}}' \
    > /usr/share/glvnd/egl_vendor.d/10_nvidia.json

WORKDIR /data
ENTRYPOINT ["plenoscope"]
CMD ["demo"]
