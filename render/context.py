"""The one OpenGL context that draws frames, on a thread of its own.

VisPy keeps its current canvas in a global, so it is safe on one thread only. Any thread may
`run` a job here, and a slow frame never holds up a window. No display is needed.
"""

import ctypes
import os
import re
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from ..core.errors import PlenoscopeError

GL_RENDERER = 0x1F01
_SOFTWARE = re.compile("llvmpipe|softpipe|swrast|software|basic render", re.I)
releases: list[Callable[[], None]] = []  # for `release` to run with the context current
_thread = ThreadPoolExecutor(1, "plenoscope-gl")


class NoOpenGLError(PlenoscopeError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"OpenGL 3.3 is not available ({cause}). Install a GPU driver or Mesa "
            "(Debian: libegl1 libgl1 libgl1-mesa-dri). Stored views, scores and the cpu back end "
            "work without it."
        )


def _open_egl() -> str:
    """Make a context current on the first device that gives one. GPUs are listed first."""
    from OpenGL import EGL
    from OpenGL.EGL.EXT.device_base import egl_get_devices
    from OpenGL.EGL.EXT.platform_base import eglGetPlatformDisplayEXT
    from OpenGL.EGL.EXT.platform_device import EGL_PLATFORM_DEVICE_EXT
    from OpenGL.error import Error

    wanted = [EGL.EGL_CONTEXT_MAJOR_VERSION, 3, EGL.EGL_CONTEXT_MINOR_VERSION, 3, EGL.EGL_NONE]
    for device in egl_get_devices():
        try:
            display = eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, device, None)
            EGL.eglInitialize(display, None, None)
            EGL.eglBindAPI(EGL.EGL_OPENGL_API)
            context = EGL.eglCreateContext(display, None, EGL.EGL_NO_CONTEXT, wanted)
            EGL.eglMakeCurrent(display, EGL.EGL_NO_SURFACE, EGL.EGL_NO_SURFACE, context)
        except Error:
            continue
        # Not through OpenGL.GL, whose import costs 0.2 s that the cpu back end need not pay.
        get_string = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_uint)
        if address := EGL.eglGetProcAddress(b"glGetString"):
            return get_string(address)(GL_RENDERER).decode()
    raise RuntimeError("no EGL device gave a context")


# Makes a core context current on the calling thread, and gives its renderer's name.
# Where there is no EGL, a window lends one.
open_context: Callable[[], str] | None = None
if sys.platform == "linux":
    open_context = _open_egl
    os.environ.setdefault("PYOPENGL_PLATFORM", "egl")  # read when PyOpenGL is first imported


@cache
def _start() -> tuple[str | None, str]:
    """The renderer's name, or None and the reason."""
    if open_context is None:
        return None, "on this system it needs a window"
    try:
        return open_context(), ""
    except Exception as error:  # a missing driver fails in PyOpenGL with any type of error
        return None, str(error).strip().partition("\n")[0] or type(error).__name__


def require() -> None:
    """Raise NoOpenGLError now, before importing a module that cannot load without a driver."""
    run(lambda: None)


def run[R](job: Callable[[], R]) -> R:
    """Do `job` with the context current, and wait for its result."""

    def started_job() -> R:
        name, cause = _start()
        if name is None:
            raise NoOpenGLError(cause)
        return job()

    return _thread.submit(started_job).result()


def release() -> None:
    """Frees what is kept for scenes that have been closed."""
    for job in releases:
        _thread.submit(job).result()


def renderer() -> str | None:
    """GL_RENDERER, or None without OpenGL."""
    return _thread.submit(_start).result()[0]


def is_hardware(name: str | None) -> bool:
    return name is not None and not _SOFTWARE.search(name)
