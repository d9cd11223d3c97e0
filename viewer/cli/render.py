"""`plenoscope render`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .common import Antialiased, Backend, Cameras, Central, one_of, progress_bar, tell


def render(
    scene: Annotated[Path, Argument(metavar="SCENE")],
    out: Annotated[Path, Option(metavar="F", help="A .npy, .png, .ppm or .mp4 file, or a folder.")],
    camera: Annotated[Path | None, Option(metavar="F.json", help="Draw from this camera.")] = None,
    path: Annotated[str | None, one_of("serpentine|orbit|cameras", "Draw along this path.")] = None,
    cameras: Cameras = None,
    frames: Annotated[
        int, Option(metavar="N", min=1, max=100_000, help="Frames in an orbit.")
    ] = 120,
    fps: Annotated[
        int | None,
        Option(metavar="N", min=1, max=240, help="A video's rate: 10, or 30 for an orbit."),
    ] = None,
    aperture: Annotated[
        float, Option(metavar="VIEWS", min=0, help="A light field's lens radius.")
    ] = 0,
    focus: Annotated[
        float | None, Option(metavar="PIXELS", help="The disparity that is sharp.")
    ] = None,
    backend: Backend = "auto",
    antialiased: Antialiased = False,
    central: Central = None,
) -> None:
    """Write a scene's pictures or video. No display is needed."""
    from ...core import Camera, LightField, PlenoscopeError, Splats, open_scene
    from ...core.formats import open_cameras
    from ...core.pairing import on_grid
    from ...core.paths import Track, named_path
    from ...render import Engine, Lens
    from ...render.export import export

    if (camera is None) == (path is None):
        raise PlenoscopeError("Give either --camera F.json or --path serpentine|orbit|cameras.")
    engine, lens = Engine(backend), Lens(aperture, focus)
    opened = open_scene(scene, central, antialiased)
    tell(opened.notes)
    given = open_cameras(cameras, central) if cameras else None
    if not given and isinstance(opened, Splats) and opened.training:
        given = opened.training.track
    if given and given.field is not None and isinstance(opened, LightField):
        opened = on_grid(opened, given.field)
    if camera:
        track = Track({camera.stem: Camera.load(camera)})
    else:
        track = named_path((path or "").lower(), opened, given, frames)
    with progress_bar() as progress:
        export(engine, opened, replace(track, rate=fps or track.rate), out, lens, progress)
    print(out)
