"""The `cpu` back end: project, sort, list by band and blend, each on all cores."""

from queue import Empty, SimpleQueue

import numpy as np

from ...core.camera import Camera
from ...core.frame import Frame
from ...core.parallel import for_each, for_spans
from ...core.splats import Splats
from .order import SPAN, sorted_rows
from .projection import FIELDS, project, shape_matrices
from .tiles import TILE_HEIGHT, blend_band, count_bands, fill_bands


class _Scratch:
    """Buffers kept from frame to frame: fresh memory costs more than the work done in it."""

    def __init__(self, count: int) -> None:
        self.ellipses = np.empty((count, FIELDS), np.float32)
        self.boxes = np.empty((count, 4), np.uint16)
        self.sorted_boxes = np.empty((count, 4), np.uint16)
        self.keys = np.empty(count, np.uint64)
        self.reserve(0)

    def reserve(self, entries: int) -> None:
        self.band_rows = np.empty(entries, np.uint32)
        self.band_boxes = np.empty((entries, 4), np.uint16)


class Rasteriser:
    def __init__(self, splats: Splats) -> None:
        shapes = shape_matrices(splats.scales, splats.quats)
        self._scene = splats.means, shapes, splats.opacities, splats.sh, splats.antialiased
        self._count = len(splats)
        self._spare: SimpleQueue[_Scratch] = SimpleQueue()  # one for each thread that draws

    def render(self, camera: Camera) -> Frame:
        try:
            scratch = self._spare.get_nowait()
        except Empty:
            scratch = _Scratch(self._count)
        order = self._project(camera, scratch)
        edges = _list_by_band(order, -(-camera.height // TILE_HEIGHT), scratch)
        frame = _blend(camera, edges, scratch)
        self._spare.put(scratch)
        return frame

    def _project(self, camera: Camera, scratch: _Scratch) -> np.ndarray:
        view = camera.world_to_camera, camera.position, np.append(camera.intrinsics, camera.size)
        out = scratch.ellipses, scratch.boxes, scratch.keys
        counts = for_spans(self._count, SPAN, lambda a, b: project(*self._scene, *view, a, b, *out))
        return sorted_rows(scratch.keys, counts)


def _list_by_band(order: np.ndarray, bands: int, scratch: _Scratch) -> np.ndarray:
    """A stable counting sort. Returns the (bands + 1,) places where the bands' lists start."""
    counts = np.zeros((-(-len(order) // SPAN), bands), np.int64)
    boxes = scratch.sorted_boxes

    def count(a: int, b: int) -> None:
        count_bands(order[a:b], scratch.boxes, boxes[a:b], counts[a // SPAN])

    def fill(a: int, b: int) -> None:
        fill_bands(order[a:b], boxes[a:b], starts[a // SPAN], scratch.band_rows, scratch.band_boxes)

    for_spans(len(order), SPAN, count)
    edges = np.append(0, counts.sum(axis=0).cumsum())
    starts = edges[:-1] + counts.cumsum(axis=0) - counts
    if edges[-1] > len(scratch.band_rows):
        scratch.reserve(int(edges[-1] * 1.25))
    for_spans(len(order), SPAN, fill)
    return edges


def _blend(camera: Camera, edges: np.ndarray, scratch: _Scratch) -> Frame:
    rgb = np.empty((camera.height, camera.width, 3), np.float32)
    alpha, depth = np.empty((2, camera.height, camera.width), np.float32)
    busiest_first = np.argsort(-np.diff(edges)).tolist()

    def blend(job: int) -> None:
        band = busiest_first[job]
        listed = slice(edges[band], edges[band + 1])
        lines = slice(band * TILE_HEIGHT, (band + 1) * TILE_HEIGHT)
        gaussians = scratch.ellipses, scratch.band_rows[listed], scratch.band_boxes[listed]
        blend_band(*gaussians, lines.start, rgb[lines], alpha[lines], depth[lines])

    for_each(len(busiest_first), blend)
    return Frame(rgb, alpha, depth)
