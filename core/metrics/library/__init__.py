"""Adapters to other people's metrics. Each is imported only when called, since most need torch."""

import importlib
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from ...parallel import CORES
from ..metric import Score


class StoppedError(Exception):
    """Unwinds a measurement that is no longer wanted."""


class _Orders:
    """What the process that runs these metrics is told from outside."""

    def __init__(self) -> None:
        self.threads = CORES
        self.stop = threading.Event()

    def check(self) -> None:
        if self.stop.is_set():
            raise StoppedError


ORDERS = _Orders()


def adapter(module: str, function: str, *arguments: object) -> Callable[..., Score]:
    return partial(_call, module, function, *arguments)


def _call(module: str, function: str, *arguments: Any, **options: Any) -> Score:
    return getattr(importlib.import_module(f".{module}", __name__), function)(*arguments, **options)
