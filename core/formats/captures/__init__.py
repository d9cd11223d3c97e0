"""Captures: photos with cameras, in the conventions of several programs."""

from typing import Any

from ...capture import Capture
from ...paths import Track
from ..source import Source
from . import colmap, inria, llff, photos, transforms
from .photos import Model

_READERS = (colmap.read, transforms.read, llff.read, inria.read)


def read_model(source: Source) -> Model | None:
    return next((model for read in _READERS if (model := read(source))), None)


def read(source: Source) -> Capture | None:
    model = read_model(source)
    if model and model.file.name == "cameras.json" and source.named("point_cloud.ply"):
        return None  # splats, with the cameras that they were trained on
    return photos.capture(source, model) if model else None


def read_cameras(source: Source) -> Track | None:
    """For when the photos are not wanted, and need not be at hand."""
    model = read_model(source)
    return photos.track(source, model) if model else None


def lists_cameras(content: Any) -> bool:
    """Whether JSON holds a capture's cameras, rather than being a camera file of ours."""
    return isinstance(content, list) or (isinstance(content, dict) and "frames" in content)
