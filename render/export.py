"""Writes frames along a path: as arrays, pictures or video."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from ..core.errors import InputError
from ..core.files import replacing
from ..core.frame import Frame
from ..core.image import SUFFIXES, Image, write_image
from ..core.parallel import stream
from ..core.paths import Track
from ..core.progress import Progress, no_progress
from ..core.rays import PINHOLE, Lens
from ..core.scene import Scene
from ..core.splats import Splats
from ..core.views import Views
from .engine import Engine

_OTHER_MEDIA = SUFFIXES - {".png", ".ppm"} | {
    ".avi",
    ".mov",
    ".mkv",
    ".webm",
    ".gif",
    ".exr",
    ".npz",
}


def export(
    engine: Engine,
    scene: Scene,
    track: Track,
    out: Path,
    lens: Lens = PINHOLE,
    progress: Progress = no_progress,
) -> None:
    """`out` is a .npy, .png, .ppm or .mp4 file, or else a folder for PNG files."""
    suffix, cameras = out.suffix.lower(), list(track.cameras.values())
    if suffix in _OTHER_MEDIA or (suffix in (".png", ".ppm") and len(cameras) > 1):
        what = "one picture" if len(cameras) == 1 else f"a path of {len(cameras)} pictures"
        forms = ".png, .ppm or .npy" if len(cameras) == 1 else ".mp4, .npy or a folder"
        raise InputError(out, f"cannot hold {what}. Use {forms}.")
    if suffix in (".npy", ".mp4") and len({camera.size for camera in cameras}) > 1:
        raise InputError(out, "needs pictures of one size, and these cameras differ. Use a folder.")
    protect_inputs(out, [scene, track.views], track.photos)
    if stale := sorted(f.name for f in out.glob("frame_*.png") if f.stem not in track.cameras):
        raise InputError(out, f"holds {stale[0]}, from a longer path. Empty it, or choose another.")
    peak = scene.peak

    def reported(items: Iterator[Frame]) -> Iterator[Frame]:
        for done, item in enumerate(items, 1):
            yield item
            progress("Rendering", done, len(cameras))

    def draw(name: str) -> Frame:
        return engine.render(scene, track.cameras[name], lens)

    def save(name: str) -> Frame:
        frame = draw(name)
        file = out if suffix in (".png", ".ppm") else out / f"{name}.png"
        write_picture(file, frame.stored or frame.quantised(peak))
        return frame

    if suffix == ".npy":
        _write_array(out, reported(stream(draw, track.cameras)), len(cameras), cameras[0].size)
    elif suffix == ".mp4":
        frames = reported(stream(draw, track.cameras))
        write_video(out, (f.quantised(255).samples for f in frames), track.rate, cameras[0].size)
    else:
        for _ in reported(stream(save, track.cameras)):
            pass


def write_picture(path: Path, image: Image) -> None:
    """At the picture's own bit depth. PNG has only 8 and 16 bits, so others are scaled to fit."""
    if path.suffix.lower() != ".ppm":
        image = Frame(image).quantised(255 if image.peak < 256 else 65535)
    write_image(path, image)


def protect_inputs(out: Path, scenes: Sequence[Scene | None], others: Sequence[Path] = ()) -> None:
    inputs = [
        p.path.resolve() for scene in scenes if isinstance(scene, Views) for p in scene.pictures
    ]
    if out.resolve() in {f.resolve() for s in scenes if isinstance(s, Splats) for f in s.files}:
        raise InputError(out, "is the input itself. Choose another name.")
    if out.resolve() in {*inputs, *(path.parent for path in inputs), *map(Path.resolve, others)}:
        raise InputError(out, "holds the input's own pictures. Choose another place.")


def _write_array(path: Path, frames: Iterator[Frame], count: int, size: tuple[int, int]) -> None:
    shape = (count,) * (count > 1) + (size[1], size[0], 3)
    header = {"descr": np.dtype(np.float32).str, "fortran_order": False, "shape": shape}
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for frame in frames:
            file.write(frame.rgb.data)


def write_video(path: Path, frames: Iterable[np.ndarray], rate: int, size: tuple[int, int]) -> None:
    """(H, W, 3) uint8 as H.264 in 4:2:0, which every player shows. An odd side repeats its end."""
    import av

    extra_x, extra_y = size[0] % 2, size[1] % 2
    with replacing(path) as scratch, av.open(str(scratch), "w", "mp4") as container:
        video = container.add_stream("libx264", rate, {"crf": "14", "preset": "veryfast"})
        coder = video.codec_context
        coder.width, coder.height, coder.pix_fmt = size[0] + extra_x, size[1] + extra_y, "yuv420p"
        coder.colorspace = coder.color_primaries = 1  # BT.709
        coder.thread_type = "AUTO"
        for frame in frames:
            samples = cv2.copyMakeBorder(frame, 0, extra_y, 0, extra_x, cv2.BORDER_REPLICATE)
            picture = av.VideoFrame.from_ndarray(np.asarray(samples, np.uint8), "rgb24")
            container.mux(video.encode(picture.reformat(format="yuv420p", dst_colorspace="ITU709")))
        container.mux(video.encode())
