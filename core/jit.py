"""How this project compiles with Numba: cached, without the GIL, and with NaN still NaN."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz"},
}


def kernel(function: F) -> F:
    """A compiled function that Python calls."""
    return njit(cache=True, **_OPTIONS)(function)


def inline(function: F) -> F:
    """A compiled helper of kernels. Numba's cache notices edits only in the kernel's own file."""
    return njit(forceinline=True, **_OPTIONS)(function)
