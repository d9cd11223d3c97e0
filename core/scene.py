"""Anything that can be opened, drawn and compared."""

from .splats import Splats
from .views import Views

Scene = Views | Splats
