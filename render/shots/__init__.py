"""A shot: the pictures, score and overlay of one viewpoint, made together so none can be stale."""

from .photographer import STAND_IN, Photographer
from .shot import CROSS, Request, Shot

__all__ = ["CROSS", "STAND_IN", "Photographer", "Request", "Shot"]
