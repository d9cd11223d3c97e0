"""The `gl` back end: instanced quads, blended back to front by the hardware in a float target."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property

import numpy as np
from vispy import gloo

from ...core.camera import Camera
from ...core.frame import Frame
from ...core.splats import Splats
from .. import context, gl
from .order import front_to_back
from .projection import shape_matrices

_TEXTURE_SIDE = 16384  # texels; room for 16 million Gaussians at SH degree 3
_ROW_TAG = np.float32(2.0).view(np.uint32)  # VisPy sends only floats; this keeps them normal


_MARGIN = 0.5  # of the picture's side, that an order for drafts also covers
_sorter = ThreadPoolExecutor(1, "plenoscope-sort")


class _Order:
    """Rows from back to front. They go to the GPU once, however many frames use them."""

    def __init__(self, balls: np.ndarray, camera: Camera, margin: float) -> None:
        self.rows = (front_to_back(balls, camera, margin)[::-1] | _ROW_TAG).view(np.float32)
        self._camera = camera

    @cached_property
    def buffer(self) -> gloo.VertexBuffer:
        return gloo.VertexBuffer(self.rows, divisor=1)

    def suits(self, camera: Camera) -> bool:
        """Whether the camera has turned by under ten degrees since."""
        return bool(camera.rotation[2] @ self._camera.rotation[2] > 0.985)


class Rasteriser:
    def __init__(self, splats: Splats) -> None:
        count, bands = splats.sh.shape[:2]
        self._balls = np.column_stack([splats.means, splats.scales.max(axis=1, initial=0)])
        self._order: _Order | None = None  # the newest
        self._sorting: Future[None] | None = None
        row_bits = (_TEXTURE_SIDE // max(bands, 4)).bit_length() - 1
        rows = max(1, -(-count >> row_bits))
        geometry = np.zeros((rows << row_bits, 4, 4), np.float32)
        geometry[:count, 0, :3], geometry[:count, 0, 3] = splats.means, splats.opacities
        axes = shape_matrices(splats.scales, splats.quats).reshape(3, 3, count)
        geometry[:count, 1:, :3] = axes.transpose(2, 1, 0)
        colours = np.zeros((rows << row_bits, bands, 3), np.float32)
        colours[:count] = splats.sh
        self._variables = context.run(
            lambda: {
                "geometry": gl.Texture(geometry.reshape(rows, -1, 4)),
                "colours": gl.Texture(colours.reshape(rows, -1, 3)),
                "bands": bands,
                "row_bits": row_bits,
                "antialiased": int(splats.antialiased),
            }
        )

    def render(self, camera: Camera) -> Frame:
        return self._frame(camera, _Order(self._balls, camera, 0))

    def draft(self, camera: Camera) -> Frame:
        """In the newest order, while the next is sorted, so that sorting does not set the rate."""

        def sort() -> None:
            self._order = _Order(self._balls, camera, _MARGIN)

        if not (self._order and self._order.suits(camera)):
            sort()
        elif not self._sorting or self._sorting.done():
            self._sorting = _sorter.submit(sort)
        assert self._order
        return self._frame(camera, self._order)

    def _frame(self, camera: Camera, order: _Order) -> Frame:
        return Frame(*context.run(lambda: self._draw(camera, order)))

    def _draw(self, camera: Camera, order: _Order) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        target = gl.target()
        with target.cleared(camera.size, 2, (gl.GL.GL_ONE, gl.GL.GL_ONE_MINUS_SRC_ALPHA)):
            if len(order.rows):
                gl.draw(
                    "splat.vert",
                    "splat.frag",
                    tagged_row=order.buffer,
                    rotation=camera.rotation.T,  # GLSL reads matrices column by column
                    eye=camera.position,
                    intrinsics=camera.intrinsics,
                    size=camera.size,
                    **self._variables,
                )
        return target.read()
