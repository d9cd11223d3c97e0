"""How this project compiles with Numba: cached, without the GIL, and with NaN still NaN."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit

F = TypeVar("F", bound=Callable[..., Any])

# Casts for kernels, where they are plain numbers. Without them Numba widens to 64 bits, and it
# checks signed indices for being negative; either halves the speed of a vector loop.
f32: Any = np.float32
u32: Any = np.uint32
u64: Any = np.uint64

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz"},
}


def kernel(function: F) -> F:
    """A compiled function that Python calls."""
    return cast(F, njit(cache=True, **_OPTIONS)(function))


def inline(function: F) -> F:
    """A compiled helper of kernels. Numba's cache notices edits only in the kernel's own file."""
    return cast(F, njit(forceinline=True, **_OPTIONS)(function))
