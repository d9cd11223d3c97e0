"""Whether a window can be shown, found without Qt, which aborts when it cannot."""

import ctypes
import os
import sys
from functools import cache


def has_display() -> bool:
    if sys.platform != "linux" or os.environ.get("WAYLAND_DISPLAY"):
        return True
    return _connects(os.environ.get("DISPLAY", ""))  # which may name one that is gone


@cache
def _connects(name: str) -> bool:
    """It stays connected: a server restarts when its last client leaves, and would refuse Qt."""
    try:
        xcb = ctypes.CDLL("libxcb.so.1")
    except OSError:
        return False
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(os.fsencode(name), None))
    return not xcb.xcb_connection_has_error(connection)
