"""Opens scenes. A format is one module with `read(source)`, which gives None if not its own."""

from dataclasses import replace
from pathlib import Path

from ..camera import Camera
from ..capture import Capture
from ..errors import InputError
from ..light_field import LightField
from ..paths import Track, stored_track
from ..scene import Scene
from ..splats import Splats
from ..views import Views
from . import captures, pictures, runs, splats
from .depth import check_shifted_reference, depth_notes
from .fields import arrays, named, pgx, running, tiled, video, yuv
from .source import Source, parsing, read_json
from .splats import ply
from .trainers import WIDEST

__all__ = ["NotASceneError", "open_cameras", "open_reduced", "open_scene", "ply"]

# The first reader that recognises the path wins, so the general ones come last.
READERS = (
    *(runs.read, splats.read, captures.read),
    *(arrays.read, yuv.read, video.read, pgx.read, named.read, running.read, tiled.read),
    *(pictures.read, runs.read_series, runs.read_nested),
)
FIELD_SUFFIXES = {*arrays.SUFFIXES, *video.SUFFIXES, ".yuv"}


class NotASceneError(InputError):
    """No reader recognises the path."""


def open_scene(
    path: Path | str,
    central: int | None = None,
    antialiased: bool = False,
    like: Scene | None = None,
) -> Scene:
    """Open a file or folder.

    `central` keeps a light field's central N x N views. `antialiased` says that splats were
    trained in that mode, which most files do not record. `like` is the scene's reference, from
    which it takes what its files leave open, such as a raw video's size.
    """
    source = Source(path := Path(path), like)
    with parsing(path):
        if not path.exists():
            raise InputError(path, "no such file or folder. Check the path.")
        scene = next((scene for read in READERS if (scene := read(source)) is not None), None)
        if scene is None and (file := _lone_file(path)):
            return open_scene(file, central, antialiased, like)
    if scene is None:
        raise NotASceneError(
            path,
            "not a scene that Plenoscope reads. Give splats, a trainer's output folder, a capture, "
            "a light field or pictures; docs/formats.md lists their forms.",
        )
    if isinstance(scene, Splats):
        scene = splats.as_set(scene, source.settings)
        return replace(scene, antialiased=True) if antialiased else scene
    check_shifted_reference(scene, source)
    scene.notes += depth_notes(scene)
    if isinstance(scene, LightField) and central is not None:
        return scene.central(central)
    return scene


def open_reduced(path: Path, reduce: float | None) -> Capture:
    """A capture with its photos shrunk this many times; by default, as far as trainers do."""
    if not isinstance(whole := open_scene(path), Capture):
        remedy = "For a light field, use `plenoscope degrade splats`."
        raise InputError(path, f"is not a capture: photos with their cameras. {remedy}")
    source, width, asked = Source(path), whole.pictures[0].size[0], reduce
    if (reduce := reduce or max(1, width / WIDEST)) == 1:
        return whole
    with parsing(path):
        model = captures.read_model(source)
        assert model
        reduced = captures.photos.capture(source, model, "", reduce)
    if asked and reduce > 1.01 and reduced.pictures[0].size[0] == width:
        raise InputError(path, "sets `reduce` in its scene.toml. Change it there.")
    return reduced


def _lone_file(folder: Path) -> Path | None:
    """The one scene in a folder, as a trainer or a codec may leave it. Splats go before video."""
    files = folder.glob("[!.]*") if folder.is_dir() else ()
    found = [file for file in files if file.suffix.lower() in splats.SUFFIXES | FIELD_SUFFIXES]
    found = [file for file in found if file.suffix.lower() in splats.SUFFIXES] or found
    return found[0] if len(found) == 1 else None


def open_cameras(path: Path | str, central: int | None = None) -> Track:
    """Of a camera file, a folder of those, a capture (no photos needed) or a light field."""
    source = Source(path := Path(path))
    with parsing(path):
        if source.suffix == ".json" and not captures.lists_cameras(read_json(path)):
            return Track({path.stem: Camera.load(path)}, path=path)
        if path.exists() and (track := runs.read_cameras(source) or captures.read_cameras(source)):
            return track
        if path.is_dir() and not pictures.picture_files(path):
            files = sorted(path.glob("[!.]*.json"), key=lambda f: pictures.natural_order(f.name))
            if files:
                return Track({file.stem: Camera.load(file) for file in files}, path=path)
    scene = open_scene(path, central)
    if not isinstance(scene, Views):
        raise InputError(path, "has no cameras. Use a capture or a light field.")
    return stored_track(scene)
