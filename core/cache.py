"""The bounded cache that holds decoded pictures and what is derived from them."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Protocol

from .errors import PlenoscopeError


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


class Cache:
    """Drops the least recently used entries to stay within `budget` bytes. Thread-safe."""

    def __init__(self, budget: int | None = None) -> None:
        self._budget = budget
        self.used = 0
        self._entries: OrderedDict[Hashable, Any] = OrderedDict()
        self._lock = threading.Lock()

    @property
    def budget(self) -> int:
        return _users_budget() if self._budget is None else self._budget

    def peek(self, key: Hashable) -> Any | None:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
            return self._entries.get(key)

    def get[T: Sized](self, key: Hashable, make: Callable[[], T]) -> T:
        if (found := self.peek(key)) is not None:
            return found
        made = make()  # outside the lock, so that threads decode side by side
        with self._lock:
            if key not in self._entries:
                self._entries[key] = made
                self.used += made.nbytes
            while self.used > self.budget:
                self.used -= self._entries.popitem(last=False)[1].nbytes
        return made

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self.used = 0


def _users_budget() -> int:
    text = os.environ.get("PLENOSCOPE_CACHE_MB", "1024")
    if not text.isdecimal():
        raise PlenoscopeError(f"PLENOSCOPE_CACHE_MB is {text!r}. Set it to a number of megabytes.")
    return int(text) << 20


CACHE = Cache()
