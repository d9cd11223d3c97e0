"""Runs slow metrics in helper processes.

That keeps torch out of the window's process, where it would stall Qt and can crash beside Mesa.
It also lets a measurement be cancelled, and lets one die without taking the others with it.
"""

import atexit
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from ...errors import PlenoscopeError
from ...parallel import CORES
from ..metric import Score
from ..weights import choices

_POLL = 0.05  # seconds
_GRACE = 1.0  # seconds that a dropped call has to stop in, before its process is killed


class CancelledError(Exception):
    """The caller no longer wanted the result."""


@dataclass(frozen=True)
class Terms:
    """On which a call is made."""

    processes: int = 1  # how many may work at once
    threads: int = CORES  # for each
    urgent: bool = False  # others give way, and start again afterwards
    dropped: Callable[[], bool] = lambda: False


class _Helper:
    """A new interpreter. `multiprocessing` would run a user's script again inside it."""

    def __init__(self) -> None:
        self.weights = choices()
        variables = {
            "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
            "THP_MEM_ALLOC_ENABLE": "1",  # or torch spends a fifth of its time on page faults
        }
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-W", "ignore", "-m", f"{__name__}.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | variables,
        )
        self._replies: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._listener = threading.Thread(
            target=self._listen, name="plenoscope-helper", daemon=True
        )
        self._listener.start()

    @property
    def is_fit(self) -> bool:
        return self.process.poll() is None and self.weights == choices()

    def ask(
        self, call: object, items: Iterator[object] | None, terms: Terms, yields: Callable[[], bool]
    ) -> tuple[str, Any]:
        """The child's last word on a call: done, failed, stopped or died, and what goes with it."""
        self._send("call", (pickle.dumps(call, 5), items is not None, terms.threads))
        told, deadline = False, None
        while deadline is None or time.monotonic() < deadline:
            if deadline is None and terms.dropped():
                deadline = time.monotonic() + _GRACE
            if not told and (deadline or yields()):
                told = True
                self._send("stop", None)
            with suppress(queue.Empty):
                kind, value = self._replies.get(timeout=_POLL)
                if kind != "next":
                    return kind, value
                self._send("item", next(items or iter(()), None))
        raise CancelledError

    def close(self) -> None:
        assert self.process.stdin and self.process.stdout
        self.process.kill()
        self.process.wait()
        self._listener.join(_GRACE)  # a process that the child started may hold the pipe open
        with suppress(OSError):
            self.process.stdin.close()

    def _send(self, kind: str, value: object) -> None:
        assert self.process.stdin
        with suppress(OSError):  # if it has died, the listener says so
            pickle.dump((kind, value), self.process.stdin, 5)
            self.process.stdin.flush()

    def _listen(self) -> None:
        assert self.process.stdout
        with self.process.stdout, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._replies.put(pickle.load(self.process.stdout))
        self._replies.put(("died", None))


class Helpers:
    """Thread-safe. Processes start when they are needed, and stay for the next call."""

    def __init__(self) -> None:
        self._idle: list[_Helper] = []
        self._busy: list[_Helper] = []
        self._urgent = 0  # calls that wait
        self._changed = threading.Condition()

    @property
    def pids(self) -> list[int]:
        with self._changed:
            return [helper.process.pid for helper in (*self._busy, *self._idle)]

    def run(
        self,
        call: Callable[..., Any],
        terms: Terms,
        items: Callable[[], Iterable[object]] | None = None,
    ) -> Any:
        """`call()`, or `call(items())`, whose items cross one by one."""
        kind, value = "stopped", None
        while kind == "stopped":
            with self._turn(terms) as helper:
                kind, value = helper.ask(
                    call, iter(items()) if items else None, terms, lambda: self._outranked(terms)
                )
                if kind == "died":
                    raise PlenoscopeError(_obituary(helper.process.wait()))
        if kind == "failed":
            raise PlenoscopeError(value)
        return value

    def close(self) -> None:
        """Ends the idle ones. A busy one ends when its call is dropped."""
        with self._changed:
            idle, self._idle = self._idle, []
        for helper in idle:
            helper.close()

    def _outranked(self, terms: Terms) -> bool:
        return self._urgent > 0 and not terms.urgent

    @contextmanager
    def _turn(self, terms: Terms) -> Iterator[_Helper]:
        with self._changed:
            self._urgent += terms.urgent
            while not (dropped := terms.dropped()) and (
                len(self._busy) >= terms.processes or self._outranked(terms)
            ):
                self._changed.wait(_POLL)
            self._urgent -= terms.urgent
            if dropped:
                raise CancelledError
            # Idle ones hold memory too.
            kept = [helper for helper in self._idle if helper.is_fit]
            kept = kept[: terms.processes - len(self._busy)]
            for spare in set(self._idle) - set(kept):
                spare.close()
            helper, *self._idle = kept or [_Helper()]
            self._busy.append(helper)
        try:
            yield helper
        except BaseException:
            helper.close()
            raise
        finally:
            with self._changed:
                self._busy.remove(helper)
                self._idle += [helper] * helper.is_fit
                self._changed.notify_all()


def _obituary(status: int) -> str:
    if status == -9:
        cause = "was killed, perhaps for lack of memory. Try a lower --memory, or smaller pictures"
    else:
        cause = f"died (exit status {status}). The terminal may have the details"
    return f"The process that measures slow metrics {cause}."


def portable(call: Callable[..., Score], *arguments: object) -> Score:
    """The call's score, in a form that can cross to another process."""
    score = call(*arguments)
    return Score(score.value, score.distortion, score.note)


def explained(error: Exception) -> str:
    """One line on why a measurement failed."""
    if isinstance(error, PlenoscopeError):
        return str(error)
    return " ".join(f"{type(error).__name__}: {error}".split())[:300]


HELPERS = Helpers()
atexit.register(HELPERS.close)
