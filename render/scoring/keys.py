"""Names for scores, made of all that decides them: content, definition, settings and code."""

import hashlib
import inspect
import threading
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from pathlib import Path

import cv2
import numpy as np

from ...core import errors
from ...core.comparison import Entry
from ...core.display import DisplayProfile
from ...core.errors import InputError
from ...core.files import stamp_of
from ...core.fingerprint import cameras_hash, file_hash, file_hashes, hash_of
from ...core.metrics import METRICS, Metric
from ...core.parallel import for_each
from ...core.splats import Splats
from .. import engine
from .pixels import Pixels
from .tasks import CLIP

_NOT_SCORING = {"study", "stats", "stimuli"}  # folders whose code cannot change a score


class _UnknownError(Exception):
    """The content cannot be named, so its scores are neither kept nor looked up."""


class Keys:
    """Thread-safe. A scene's files are hashed together, unless only a few views will be asked."""

    def __init__(self, pixels: Pixels, piecemeal: bool = False) -> None:
        self._pixels, self._piecemeal = pixels, piecemeal
        self._files: dict[object, dict[Path, tuple[str, tuple[int, ...]]]] = {}
        self._splats: dict[Entry, str] = {}
        self._hashing = threading.Lock()
        self.warm: set[int] = set()  # the tests whose keys now cost nothing

    def pair(self, test: int, view: int) -> str | None:
        """None if a file has changed since it was opened, and so may not be what was decoded."""
        playback, fit = self._pixels.comparison.playback, self._pixels.fits.get(test)
        if view == CLIP and playback:
            return self._named(test, playback.views, [playback[1:], np.asarray(fit).tolist()])
        return self._named(test, [view], np.asarray(fit).tolist())

    def fit(self, test: int) -> str | None:
        comparison = self._pixels.comparison
        return self._named(test, range(len(comparison)), ["fit", comparison.grid is None])

    def metric(self, metric: Metric) -> str | None:
        """A cross-reference metric's scores also depend on every photo that it may call on."""
        own, photos = (
            _metric_key(metric, self._pixels.options.display),
            self._pixels.comparison.at_photos,
        )
        if not (own and metric.needs.photos and photos.reference):
            return own
        views, masks = range(len(photos)), self._pixels.masks
        try:
            parts = [self._picture(photos.reference, view) for view in views]
            parts += [self._file(masks, masks.files, file) for file in masks.files] if masks else []
        except _UnknownError, InputError:
            return None
        return hash_of([own, parts, cameras_hash(photos.cameras)])[:32]

    def _named(self, test: int, views: Sequence[int], more: object) -> str | None:
        comparison, masks = self._pixels.comparison, self._pixels.masks
        entries = [comparison.reference, comparison.tests[test]]
        try:
            parts = [self._picture(entry, view) for view in views for entry in entries if entry]
            if masks:
                parts += [self._file(masks, masks.files, masks.files[view]) for view in views]
        except _UnknownError, InputError:
            return None
        self.warm.add(test)
        # With no reference, the test's own depth decides the rounding.
        peak = None if comparison.reference else comparison.tests[test].peak
        held_out = np.flatnonzero(~self._pixels.witnesses.allowed(test)).tolist()
        return hash_of([_code(), self._pixels.options.color_fit, peak, parts, held_out, more])

    def _picture(self, entry: Entry, view: int) -> object:
        if isinstance(splats := entry.scene, Splats):
            with self._hashing:
                if entry not in self._splats:
                    self._splats[entry] = _splats_hash(splats)
            camera = cameras_hash([self._pixels.comparison.cameras[view]])
            return self._splats[entry], splats.antialiased, camera, self._pixels.engine.backend
        picture = entry.pictures[view]
        if not picture.is_untouched:
            raise _UnknownError
        files = () if entry in self._files else [f for own in entry.pictures for f in own.files]
        return [self._file(entry, files, f) for f in picture.files], picture.recipe, picture.size

    def _file(self, owner: object, files: Sequence[Path], file: Path) -> str:
        if self._piecemeal:
            return _one_file(file, stamp_of(file))
        if owner not in self._files:
            with self._hashing:
                if owner not in self._files:
                    stamps, found = {file: stamp_of(file) for file in files}, {}
                    try:
                        hashes = file_hashes(list(stamps))
                        found = {f: (h, stamps[f]) for f, h in zip(stamps, hashes, strict=True)}
                    finally:
                        self._files[owner] = found
        content, stamp = self._files[owner].get(file, ("", None))
        if stamp != stamp_of(file):
            raise _UnknownError
        return content


def _metric_key(metric: Metric, display: DisplayProfile | None) -> str | None:
    """None for a metric made on the spot, since nothing tells one such from another."""
    if METRICS.get(metric.name) is not metric:
        return None
    needs, function = metric.needs, metric.measure
    while isinstance(function, partial):
        function = function.func
    source = getattr(inspect.getmodule(function), "__file__", None)
    weights = [file_hash(weights.path()) for weights in needs.weights]
    about = [metric.name, metric.definition, needs.libraries, source and _source(source), weights]
    return hash_of([about, needs.display and needs.display(display)])[:32]


@lru_cache(64)
def _one_file(file: Path, stamp: tuple[int, ...]) -> str:
    return file_hashes([file], remember=False)[0]


def _splats_hash(splats: Splats) -> str:
    """Of what is in memory, since a trainer may have replaced the file by now."""
    arrays = splats.sh, splats.means, splats.scales, splats.quats, splats.opacities
    blocks = [array[i : i + 2**18] for array in arrays for i in range(0, len(array), 2**18)]
    return hash_of(for_each(len(blocks), lambda i: hashlib.sha256(blocks[i].data).hexdigest()))


@cache
def _source(file: str) -> str:
    """Once for each process, which goes on running what it imported."""
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


@cache
def _code() -> str:
    """So that an update never serves what the code before it made."""
    roots = [Path(module.__file__ or "").parent for module in (errors, engine)]
    files = [
        file
        for root in roots
        for file in sorted(root.rglob("*"))
        if file.suffix in (".py", ".vert", ".frag", ".glsl")
        and file.relative_to(root).parts[0] not in _NOT_SCORING
    ]
    return hash_of([cv2.__version__, [_source(str(file)) for file in files]])
