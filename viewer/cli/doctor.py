"""`plenoscope doctor`."""

import importlib
import platform
from importlib import metadata

_EXTRAS = {
    "metrics": ("torch", "pyiqa", "piq", "cvvdp"),
    "cuda": ("torch", "gsplat"),
    "cluster": ("distributed",),
    "networks": ("onnxruntime",),
}


def doctor() -> None:
    """Report the GL renderer, the back ends and the extras on this machine."""
    from ...core.cache import CACHE
    from ...core.metrics.needs import installed_version
    from ...core.parallel import CORES
    from ...render import Engine, context
    from ...render.splats import cuda
    from ..window.display import has_display

    no_cuda = cuda.obstacle()  # first, since PyTorch's libraries must load before Mesa's
    try:
        context.require()
        name = context.renderer()
        opengl, gl = f"{name} ({'hardware' if context.is_hardware(name) else 'software'})", "ready"
    except context.NoOpenGLError as error:
        opengl, gl = str(error), "needs OpenGL"
    try:
        importlib.import_module("PySide6.QtOpenGLWidgets")
        window = "ready" if has_display() else "no display; every other command works without one"
    except ImportError as error:
        window = f"Qt cannot start ({error}). `make system` installs what it needs."
    facts = {
        "Plenoscope": f"{metadata.version('plenoscope')}, Python {platform.python_version()}",
        "Machine": f"{platform.system()} {platform.machine()}, {CORES} cores",
        "Picture cache": f"{CACHE.budget >> 20} MB",
        "Window": window,
        "GL renderer": opengl,
        "Back end cpu": "ready",
        "Back end gl": gl,
        "Back end cuda": no_cuda or "ready",
        "Default back end": Engine().backend,
    }
    for extra, packages in _EXTRAS.items():
        versions = [f"{name} {found}" for name in packages if (found := installed_version(name))]
        missing = f'not installed; in the project\'s folder, run: pip install ".[{extra}]"'
        facts[f"Extra [{extra}]"] = (
            ", ".join(versions) if len(versions) == len(packages) else missing
        )
    for name, fact in facts.items():
        print(f"{name:<18}{fact}")
