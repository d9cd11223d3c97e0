"""What scenes, cameras and scores are, and their mathematics. No Qt, no OpenGL."""

from .camera import Camera
from .errors import InputError, PlenoscopeError
from .formats import open_scene
from .light_field import LightField, Rig
from .scene import Scene
from .splats import Splats
from .views import Views

__all__ = [
    "Camera",
    "InputError",
    "LightField",
    "PlenoscopeError",
    "Rig",
    "Scene",
    "Splats",
    "Views",
    "open_scene",
]
