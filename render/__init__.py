"""Scenes into pixels, and the jobs that need those pixels. No Qt."""

from ..core.frame import Frame
from ..core.rays import Lens
from .engine import Engine

__all__ = ["Engine", "Frame", "Lens"]
