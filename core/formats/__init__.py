"""Opens scenes. A format is one module with `read(path)`, which gives None if it is not its own."""

from pathlib import Path

from ..errors import InputError
from ..light_field import LightField
from ..scene import Scene
from . import colmap, pictures, ply, view_grid

# The first reader that recognises the path wins, so the general ones come last.
READERS = (ply.read, colmap.read, view_grid.read, pictures.read)


def open_scene(path: Path | str, central: int | None = None) -> Scene:
    """Open a file or folder. `central` keeps a light field's central N x N views."""
    path = Path(path)
    try:
        if not path.exists():
            raise InputError(path, "no such file or folder. Check the path.")
        for read in READERS:
            if (scene := read(path)) is not None:
                crop = central is not None and isinstance(scene, LightField)
                return scene.central(central) if crop else scene  # pyright: ignore
    except OSError as error:
        message = f"cannot be read ({error.strerror}). Check its permissions."
        raise InputError(error.filename or path, message) from error
    raise InputError(
        path,
        "not a scene that Plenoscope reads. Give a 3DGS .ply file, a COLMAP capture, "
        "a folder of light-field views or pictures, or one picture.",
    )
