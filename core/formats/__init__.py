"""Opens scenes. A format is one module with `read(path)`, which gives None if it is not its own."""

from dataclasses import replace
from pathlib import Path

from ..camera import Camera
from ..errors import InputError
from ..light_field import LightField
from ..paths import Track, stored_track
from ..scene import Scene
from ..splats import Splats
from ..views import Views
from . import colmap, pictures, ply, view_grid

# The first reader that recognises the path wins, so the general ones come last.
READERS = (ply.read, colmap.read, view_grid.read, pictures.read)


class NotASceneError(InputError):
    """No reader recognises the path."""


def open_scene(path: Path | str, central: int | None = None, antialiased: bool = False) -> Scene:
    """Open a file or folder.

    `central` keeps a light field's central N x N views. `antialiased` says that splats were
    trained in that mode, which most files do not record.
    """
    path = Path(path)
    try:
        if not path.exists():
            raise InputError(path, "no such file or folder. Check the path.")
        for read in READERS:
            scene = read(path)
            if isinstance(scene, LightField) and central is not None:
                return scene.central(central)
            if isinstance(scene, Splats) and antialiased:
                return replace(scene, antialiased=True)
            if scene is not None:
                return scene
    except OSError as error:
        message = f"cannot be read ({error.strerror}). Check its permissions."
        raise InputError(error.filename or path, message) from error
    raise NotASceneError(
        path,
        "not a scene that Plenoscope reads. Give a 3DGS .ply file, a COLMAP capture, "
        "a folder of light-field views or pictures, or one picture.",
    )


def open_cameras(path: Path | str, central: int | None = None) -> Track:
    """Of a camera file, a folder of those, a COLMAP model (no photos needed) or a light field."""
    path = Path(path)
    if path.suffix.lower() == ".json":
        return Track({path.stem: Camera.load(path)}, path=path)
    if path.is_dir() and (track := colmap.read_cameras(path)):
        return track
    if path.is_dir() and not pictures.picture_files(path):
        files = sorted(path.glob("[!.]*.json"), key=lambda file: pictures.natural_order(file.name))
        if files:
            return Track({file.stem: Camera.load(file) for file in files}, path=path)
    scene = open_scene(path, central)
    if not isinstance(scene, Views):
        raise InputError(path, "has no cameras. Use a COLMAP capture or a light field.")
    return stored_track(scene)
