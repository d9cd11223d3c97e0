"""The `cpu` back end: project, sort, list by band and blend, each on all cores."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from queue import Empty, SimpleQueue

import numpy as np

from ...core.camera import Camera
from ...core.frame import Frame
from ...core.jit import kernel
from ...core.parallel import CORES, for_each, for_spans
from ...core.splats import Splats
from .bands import count_bands, fill_bands
from .blending import blend_band
from .order import SPAN, sorted_rows
from .projection import FIELDS, project, shape_matrices
from .thinning import thinned
from .tiles import TILE_HEIGHT

BandKernel = Callable[..., None]  # takes a band's ellipses, rows, boxes and top, then its own
_DRAFT_GAUSSIANS = 75_000 * CORES  # as many as are drawn at about 30 frames a second


class Drawing:
    """The Gaussians that one camera sees, projected, sorted and listed by band.

    Its buffers serve frame after frame: fresh memory costs more than the work done in it.
    """

    def __init__(self, count: int) -> None:
        self.ellipses = np.empty((count, FIELDS), np.float32)
        self.sources = np.empty(count, np.uint32)  # each ellipse's row in the splats
        self._boxes, self._sorted_boxes = np.empty((2, count, 4), np.uint16)
        self._keys = np.empty(count, np.uint64)
        self._reserve(0)

    def arrange(self, scene: tuple[object, ...], camera: Camera) -> None:
        self.camera = camera
        self.view = (
            camera.world_to_camera,
            camera.position,
            np.append(camera.intrinsics, camera.size),
        )
        out = self.ellipses, self._boxes, self._keys, self.sources
        self._counts = for_spans(
            len(self._keys),
            SPAN,
            lambda a, b: project(*scene, *self.view, a, b, *out),  # pyright: ignore
        )
        self._list_by_band(sorted_rows(self._keys, self._counts))

    @property
    def used(self) -> np.ndarray:
        """(V,) the rows of `ellipses` and `sources` that hold a Gaussian, rising."""
        spans = (np.arange(i * SPAN, i * SPAN + count) for i, count in enumerate(self._counts))
        return np.concatenate([np.empty(0, int), *spans])

    def frame(self) -> Frame:
        width, height = self.camera.size
        rgb = np.empty((height, width, 3), np.float32)
        alpha, depth = np.empty((2, height, width), np.float32)
        self.each_band(blend_band, rgb, alpha, depth)
        return Frame(rgb, alpha, depth)

    def summed(self, band_kernel: BandKernel, planes: np.ndarray, width: int) -> np.ndarray:
        """(N, width) by row of `ellipses`: what a kernel gathers from (H, W, P) float32 planes.

        Each band has sums of its own, so that the result does not depend on the threads.
        """
        parts = np.zeros((self._edges[-1], width), np.float32)
        self.each_band(band_kernel, planes, sums=parts)
        sums = np.zeros((len(self.ellipses), width), np.float32)
        _add_up(parts, self._band_rows, sums)
        return sums

    def each_band(
        self, band_kernel: BandKernel, *pictures: np.ndarray, sums: np.ndarray | None = None
    ) -> None:
        busiest_first = np.argsort(-np.diff(self._edges)).tolist()

        def run(job: int) -> None:
            band = busiest_first[job]
            listed = slice(self._edges[band], self._edges[band + 1])
            lines = slice(band * TILE_HEIGHT, (band + 1) * TILE_HEIGHT)
            own = [picture[lines] for picture in pictures]
            own += [] if sums is None else [sums[listed]]
            rows, boxes = self._band_rows[listed], self._band_boxes[listed]
            band_kernel(self.ellipses, rows, boxes, lines.start, *own)

        for_each(len(busiest_first), run)

    def _reserve(self, entries: int) -> None:
        self._band_rows = np.empty(entries, np.uint32)
        self._band_boxes = np.empty((entries, 4), np.uint16)

    def _list_by_band(self, order: np.ndarray) -> None:
        """A stable counting sort."""
        bands, boxes = -(-self.camera.height // TILE_HEIGHT), self._sorted_boxes
        counts = np.zeros((-(-len(order) // SPAN), bands), np.int64)

        def count(a: int, b: int) -> None:
            count_bands(order[a:b], self._boxes, boxes[a:b], counts[a // SPAN])

        def fill(a: int, b: int) -> None:
            fill_bands(order[a:b], boxes[a:b], starts[a // SPAN], self._band_rows, self._band_boxes)

        for_spans(len(order), SPAN, count)
        self._edges = np.append(0, counts.sum(axis=0).cumsum())  # where the bands' lists start
        starts = self._edges[:-1] + counts.cumsum(axis=0) - counts
        if self._edges[-1] > len(self._band_rows):
            self._reserve(int(self._edges[-1] * 1.25))
        for_spans(len(order), SPAN, fill)


class Rasteriser:
    def __init__(self, splats: Splats) -> None:
        self.shapes = shape_matrices(splats.scales, splats.quats)
        self._scene = splats.means, self.shapes, splats.opacities, splats.sh, splats.antialiased
        self._splats = copy.copy(splats)  # the engine keeps this only while the original lives
        self._spare: SimpleQueue[Drawing] = SimpleQueue()  # one for each thread that draws

    def render(self, camera: Camera) -> Frame:
        with self.drawing(camera) as drawing:
            return drawing.frame()

    def draft(self, camera: Camera) -> Frame:
        """From fewer, larger Gaussians, if there are many."""
        is_large = len(self._splats) > 1.5 * _DRAFT_GAUSSIANS
        return (self._thinned if is_large else self).render(camera)

    @cached_property
    def _thinned(self) -> Rasteriser:
        return Rasteriser(thinned(self._splats, _DRAFT_GAUSSIANS))

    @contextmanager
    def drawing(self, camera: Camera) -> Iterator[Drawing]:
        try:
            drawing = self._spare.get_nowait()
        except Empty:
            drawing = Drawing(len(self._splats))
        drawing.arrange(self._scene, camera)
        yield drawing
        self._spare.put(drawing)


@kernel
def _add_up(parts: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> None:
    for entry in range(len(parts)):
        row = rows[entry]
        for column in range(parts.shape[1]):
            sums[row, column] += parts[entry, column]
