"""Scores a comparison's views, from the engine's own frames."""

from .pixels import COLOR_FITS, Options
from .scorer import Scorer

__all__ = ["COLOR_FITS", "Options", "Scorer"]
