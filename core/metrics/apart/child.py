"""A helper process. It makes the calls that its parent pipes to it, and ends with its parent."""

import logging
import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..library import ORDERS, StoppedError
from . import explained


def serve() -> None:
    # The pipes move aside, so that what a library prints or reads cannot get into them.
    orders, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to act on
    logging.disable(logging.WARNING)
    if sys.platform != "win32":
        os.nice(5)  # the window comes first
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                kind, value = pickle.load(orders)
                if kind == "stop":
                    ORDERS.stop.set()
                    continue
                if kind == "call":
                    ORDERS.stop.clear()
                inbox.put(value)
        os._exit(0)

    def reply(kind: str, value: object = None) -> None:
        try:
            pickle.dump((kind, value), replies, 5)
            replies.flush()
        except OSError:
            os._exit(0)

    def items() -> Iterator[object]:
        while True:
            ORDERS.check()
            reply("next")
            if (item := inbox.get()) is None:
                return
            yield item

    threading.Thread(target=listen, daemon=True).start()
    while True:
        call, streamed, ORDERS.threads = inbox.get()
        try:
            reply("done", pickle.loads(call)(*[items()] * streamed))
        except StoppedError:
            reply("stopped")
        except Exception as error:
            reply("failed", explained(error))


if __name__ == "__main__":
    serve()
