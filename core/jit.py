"""How this project compiles with Numba: cached, without the GIL, and with NaN still NaN."""

import hashlib
from collections.abc import Callable, Iterator
from numbers import Number
from pathlib import Path
from types import CodeType
from typing import Any, cast

import numpy as np
from numba import njit
from numba.core.caching import FunctionCache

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
# These two shape kernels without being named in them: by the options, and by operators.
_BASIS = b"".join(Path(__file__).with_name(name).read_bytes() for name in ("jit.py", "lanes.py"))


def kernel[F: Callable[..., Any]](function: F) -> F:
    """A compiled function that Python calls."""
    compiled: Any = njit(**_OPTIONS)(function)
    compiled._cache = _Cache(function)  # where `cache=True` puts Numba's own
    return cast(F, compiled)


def inline[F: Callable[..., Any]](function: F) -> F:
    """A compiled helper of kernels."""
    return cast(F, njit(forceinline=True, **_OPTIONS)(function))


class _Cache(FunctionCache):
    """Numba's own watches only the kernel's file, and would run old helpers after an update."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        parts = _compiled_in(self._py_func.__code__, self._py_func.__globals__)
        return super()._index_key(sig, codegen), hashlib.sha256(_BASIS + b"".join(parts)).digest()


def _compiled_in(value: Any, scope: dict[str, Any]) -> Iterator[bytes]:
    """Code, with the helpers and constants that it names, whichever file they are from."""
    if helper := getattr(value, "py_func", None):
        yield from _compiled_in((helper.__code__, helper.__defaults__), helper.__globals__)
    elif isinstance(value, CodeType):
        yield value.co_code
        named = tuple((name, scope.get(name)) for name in value.co_names)
        yield from _compiled_in((value.co_consts, named), scope)
    elif isinstance(value, tuple):
        for item in value:
            yield from _compiled_in(item, scope)
    elif isinstance(value, np.ndarray):
        yield value.tobytes()
    elif isinstance(value, Number | str):
        yield f"{value!r},".encode()
