"""Settings of the whole process: BLAS, the garbage collector and glibc's heap."""

import ctypes
import gc
import os
import sys

_M_ARENA_MAX = -8


def tune_process() -> None:
    # Both shorten start-up. BLAS's idle threads spin, and our matrices are too small to need them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000, 10, 100)
    _glibc("mallopt", _M_ARENA_MAX, 1)  # or each thread's heap keeps what others have freed


def trim_heap() -> None:
    """Gives freed pages back to the system."""
    _glibc("malloc_trim", 0)


def _glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
