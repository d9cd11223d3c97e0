"""Background threads whose results and errors arrive on the GUI thread."""

import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QObject, Signal

from ...core.errors import PlenoscopeError
from ...core.metrics.apart import CancelledError


class Job:
    """A running job's link to the GUI thread."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self.dropped = threading.Event()

    def check(self) -> None:
        """End the job here if it was dropped."""
        if self.dropped.is_set():
            raise CancelledError

    def post(self, receiver: Callable[..., Any], *arguments: Any) -> None:
        """Call `receiver` on the GUI thread, unless the job is dropped by then."""
        self.check()
        self._worker.posted.emit(lambda: self.dropped.is_set() or receiver(*arguments))


class Worker(QObject):
    """One thread. The newest job wins: one that has not started yet is replaced."""

    posted = Signal(object)

    def __init__(self, name: str, on_error: Callable[[str], None]) -> None:
        super().__init__()
        self._thread = ThreadPoolExecutor(1, f"plenoscope-{name}")
        self._jobs: dict[Job, Future[None]] = {}  # until their last message has arrived
        self._on_error = on_error
        self._closed = False
        self.posted.connect(self._receive)

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    def submit(self, work: Callable[[Job], None]) -> None:
        """The running job, if any, finishes and is heard; call `drop` first to prevent that."""
        if not self._closed:
            self._jobs = {job: future for job, future in self._jobs.items() if not future.cancel()}
            job = Job(self)
            self._jobs[job] = self._thread.submit(self._run, work, job)

    def drop(self) -> None:
        for job, future in self._jobs.items():
            job.dropped.set()
            future.cancel()
        self._jobs = {}

    def close(self) -> None:
        self._closed = True
        self.drop()
        self._thread.shutdown()

    def _run(self, work: Callable[[Job], None], job: Job) -> None:
        message = ""
        try:
            work(job)
        except CancelledError:
            return
        except PlenoscopeError as error:
            message = str(error)
        except Exception as error:  # a fault of ours must not take the window with it
            if not job.dropped.is_set():
                traceback.print_exc()
            message = f"Unexpected {type(error).__name__}: {error}. The terminal has the details."
        self.posted.emit(lambda: self._finish(job, message))

    def _finish(self, job: Job, message: str) -> None:
        if self._jobs.pop(job, None) and message:
            self._on_error(message)

    def _receive(self, call: Callable[[], Any]) -> None:
        call()
