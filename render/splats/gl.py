"""The `gl` back end: instanced quads, blended back to front by the hardware in a float target."""

import cv2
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


class Rasteriser:
    def __init__(self, splats: Splats) -> None:
        count, bands = splats.sh.shape[:2]
        self._means = splats.means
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
        rows = (front_to_back(self._means, camera)[::-1] | _ROW_TAG).view(np.float32)
        rgba, depth = context.run(lambda: self._draw(camera, rows))
        alpha = cv2.extractChannel(rgba, 3)
        depth /= np.maximum(alpha, 1e-10)
        return Frame(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), alpha, depth)

    def _draw(self, camera: Camera, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        target = gl.target()
        with target.cleared(camera.size, 2, (gl.GL.GL_ONE, gl.GL.GL_ONE_MINUS_SRC_ALPHA)):
            if len(rows):
                gl.draw(
                    "splat.vert",
                    "splat.frag",
                    tagged_row=gloo.VertexBuffer(rows, divisor=1),
                    rotation=camera.rotation.T,  # GLSL reads matrices column by column
                    eye=camera.position,
                    intrinsics=camera.intrinsics,
                    size=camera.size,
                    **self._variables,
                )
        return target.read(0), target.read(1)
