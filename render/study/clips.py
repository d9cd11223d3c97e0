"""A stimulus's pictures along a course. What has to be drawn is drawn once, and kept on disk.

Reading a drawn clip takes as long as reading a light field, so the wait before a trial does not
give its family away.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import numpy as np

from ...core.errors import InputError
from ...core.files import free_bytes, replacing
from ...core.fingerprint import cameras_hash, hash_of
from ...core.frame import Frame
from ...core.image import Image, sample_type
from ...core.parallel import stream
from ...core.splats import Splats
from ...core.study.cast import Cast, Version
from ...core.study.course import Course
from ...core.study.study_file import StudyFile
from ..engine import Engine

_SPARE = 200 << 20  # bytes left free for the sessions


def picture_at(engine: Engine, version: Version, course: Course, stop: int, peak: int) -> Image:
    if course.stored and version.pictures:
        frame = Frame(version.pictures[course.route.views[stop]].image(keep=False))
    else:
        frame = engine.render(version.scene, course.cameras[stop])
    return frame.quantised(peak).middle(course.route.size)


def frames_folder(file: StudyFile, engine: Engine) -> Path:
    """One for each back end, since stations may share a study's folder."""
    return file.folder("frames") / engine.backend


class Clip:
    """One version of a scene at every stop of a course."""

    def __init__(
        self, cast: Cast, name: str, course: Course, version: Version, content: str, engine: Engine
    ) -> None:
        self._cast, self._name, self._course, self._engine = cast, name, course, engine
        self._content = content
        self._stored = version if course.stored and version.pictures else None
        self.path: Path | None = None  # of its drawn frames
        width, height = course.route.size
        self.stops = len(course.route.views)
        self._shape = (self.stops, height, width, 3)
        self.nbytes = int(np.prod(self._shape)) * sample_type(cast.peak)().nbytes
        if not self._stored:
            scene = version.scene
            splats = isinstance(scene, Splats)
            how = scene.antialiased if splats else cameras_hash(scene.cameras)
            made = content, cameras_hash(course.cameras), self._shape, cast.peak, how
            key = hash_of([*made, metadata.version("plenoscope")])
            self.path = frames_folder(cast.file, engine) / f"{key}.frames"

    @property
    def is_ready(self) -> bool:
        return not self.path or (self.path.is_file() and self.path.stat().st_size == self.nbytes)

    def draw(self, drawn: Callable[[], None]) -> None:
        assert self.path
        version, peak = self._cast.version(self._name), self._cast.peak

        def one(stop: int) -> Image:
            return picture_at(self._engine, version, self._course, stop, peak)

        with replacing(self.path) as scratch, scratch.open("wb") as file:
            for image in stream(one, range(self.stops)):
                file.write(image.samples.data)
                drawn()
            self._cast.confirm(self._name, self._content)

    def picture(self, stop: int) -> Image:
        peak = self._cast.peak
        if self._stored:
            return picture_at(self._engine, self._stored, self._course, stop, peak)
        assert self.path
        try:
            count, start = int(np.prod(self._shape[1:])), stop * self.nbytes // self.stops
            samples = np.fromfile(self.path, sample_type(peak), count, offset=start)
            return Image(samples.reshape(self._shape[1:]), peak)
        except (OSError, ValueError) as error:
            message = "is missing or cut short. Going on draws it again."
            raise InputError(self.path, message) from error


def draw_ahead(clips: list[Clip], folder: Path, progress: Callable[[str, int, int], None]) -> None:
    """Draws what is missing, after deleting the frames that the study no longer uses."""
    wanted = {clip.path: clip for clip in clips if clip.path}
    for path in _own_files(folder):
        with suppress(OSError):
            if path not in wanted:
                path.unlink()
    missing = [clip for clip in wanted.values() if not clip.is_ready]
    needed = sum(clip.nbytes for clip in missing)
    if missing and needed + _SPARE > free_bytes(folder):
        message = f"needs {needed / 1e9:.1f} GB for frames drawn ahead. Make room on its disk."
        raise InputError(folder, message)
    total, done = sum(clip.stops for clip in missing), 0

    def drawn() -> None:
        nonlocal done
        progress("Drawing frames ahead", done := done + 1, total)

    for clip in missing:
        clip.draw(drawn)


def _own_files(folder: Path) -> Iterator[Path]:
    return (path for path in folder.glob("*.frames") if len(path.stem) >= 64)
