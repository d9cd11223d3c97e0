"""What the shaders' drivers share: programs, textures and float targets. GL thread only."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from OpenGL import GL as _GL
from vispy import gloo
from vispy.gloo.context import FakeCanvas
from vispy.gloo.glir import GlirParser

from ..core.cache import Cache
from ..core.errors import PlenoscopeError
from ..core.jit import kernel
from ..core.parallel import for_spans
from . import context

GL: Any = _GL  # its functions are made at run time, so they have no types to check

_PACK = GL.GL_PIXEL_PACK_BUFFER
_FLOATS = ctypes.POINTER(ctypes.c_float)
_SPAN = 1 << 17  # pixels a job
_FORMATS = {"uint8": "8", "uint16": "16", "float32": "32f"}


class _CoreParser(GlirParser):
    def _gl_initialize(self) -> None:
        """VisPy would enable point sprites here, which is an error in a core profile."""


@cache
def _canvas() -> FakeCanvas:
    """VisPy's view of the current context, made on first use."""
    gloo.gl.use_gl("gl+")  # for instancing
    GL.glBindVertexArray(GL.glGenVertexArrays(1))
    canvas = FakeCanvas()
    canvas.context.shared.parser = _CoreParser()
    canvas.flush()
    return canvas


def _release() -> None:
    _program.cache_clear()  # programs hold the textures that they last drew with
    textures.clear()
    _canvas().flush()  # VisPy only queues the deletion of what Python has dropped


textures = Cache(256 << 20)
context.releases.append(_release)


def _source(name: str) -> str:
    text = (Path(__file__).parent / "shaders" / name).read_text("utf-8")
    return re.sub(r'^#include "(.+)"$', lambda match: _source(match[1]), text, flags=re.M)


@cache
def _program(vertex: str, fragment: str) -> gloo.Program:
    program = gloo.Program(_source(vertex), _source(fragment))
    program["corner"] = np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)], np.float32)
    return program


def draw(vertex: str, fragment: str, /, **variables: Any) -> None:
    """Run two shaders over a square whose `corner` goes from -1 to 1."""
    program = _program(vertex, fragment)
    for name, value in variables.items():
        program[name] = value
    program.draw("triangle_strip")


class Texture(gloo.Texture2D):
    """(H, W) or (H, W, channels) data at its own precision; VisPy's default is 8 bits."""

    def __init__(self, data: np.ndarray, interpolation: str = "nearest") -> None:
        _check_size(data.shape[1], data.shape[0])
        channels = 1 if data.ndim == 2 else data.shape[2]
        super().__init__(
            data.view(data.dtype.name),  # VisPy misreads the dtype of a cached kernel's result
            format=("red", "rg", "rgb", "rgba")[channels - 1],
            internalformat="rgba"[:channels] + _FORMATS[data.dtype.name],
            interpolation=interpolation,
        )
        # Join VisPy's queue now: a texture that never did would keep its data and not be deleted.
        _canvas().context.glir.associate(self.glir)
        self._bytes = data.nbytes // channels * (4 if channels == 3 else channels)

    @property
    def nbytes(self) -> int:
        return self._bytes


def _check_size(width: int, height: int) -> None:
    if max(width, height) > (limit := GL.glGetInteger(GL.GL_MAX_TEXTURE_SIZE)):
        raise PlenoscopeError(
            f"This OpenGL driver holds {limit} pixels a side, and {width}x{height} are needed. "
            "Use a smaller picture or, for splats, the cpu back end."
        )


class Target:
    """Float32 colour (RGBA) and depth (one channel) to draw into. VisPy's has only one output."""

    def __init__(self) -> None:
        _canvas()
        self._framebuffer = GL.glGenFramebuffers(1)
        self._buffers = GL.glGenRenderbuffers(2)
        self._transfer = GL.glGenBuffers(1)  # a GPU copies straight into one of these
        self._room = (0, 0)  # only grows, since the size changes with every moving frame
        self._size, self._outputs = (0, 0), 1

    @contextmanager
    def cleared(
        self, size: tuple[int, int], outputs: int, blend: tuple[int, int] | None
    ) -> Iterator[None]:
        """Row 0 is the picture's top, in gl_FragCoord as in the arrays that `read` gives."""
        _check_size(*size)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._framebuffer)
        self._size, self._outputs = size, outputs
        if size[0] > self._room[0] or size[1] > self._room[1]:
            self._grow()
        GL.glViewport(0, 0, *size)
        GL.glEnable(GL.GL_SCISSOR_TEST)
        GL.glScissor(0, 0, *size)
        GL.glDrawBuffers(outputs, [GL.GL_COLOR_ATTACHMENT0 + i for i in range(outputs)])
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        if blend:
            GL.glEnable(GL.GL_BLEND)
            GL.glBlendFunc(*blend)
        try:
            yield
        finally:
            GL.glDisable(GL.GL_BLEND)

    def _grow(self) -> None:
        self._room = max(self._size[0], self._room[0]), max(self._size[1], self._room[1])
        GL.glBindBuffer(_PACK, self._transfer)
        GL.glBufferData(_PACK, 5 * 4 * self._room[0] * self._room[1], None, GL.GL_STREAM_READ)
        for i, layout in enumerate((GL.GL_RGBA32F, GL.GL_R32F)):
            GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, self._buffers[i])
            GL.glRenderbufferStorage(GL.GL_RENDERBUFFER, layout, *self._room)
            attachment = GL.GL_COLOR_ATTACHMENT0 + i
            GL.glFramebufferRenderbuffer(
                GL.GL_FRAMEBUFFER, attachment, GL.GL_RENDERBUFFER, self._buffers[i]
            )

    def read(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(H, W, 3) colour, its (H, W) fourth channel, and the second output divided by that.

        The last is (0, W) after drawing to one output.
        """
        width, height = self._size
        count = width * height
        GL.glBindBuffer(_PACK, self._transfer)
        for i, layout in enumerate((GL.GL_RGBA, GL.GL_RED)[: self._outputs]):
            GL.glReadBuffer(GL.GL_COLOR_ATTACHMENT0 + i)
            GL.glReadPixels(0, 0, *self._size, layout, GL.GL_FLOAT, ctypes.c_void_p(16 * count * i))
        floats = (3 + self._outputs) * count
        if not (address := GL.glMapBufferRange(_PACK, 0, 4 * floats, GL.GL_MAP_READ_BIT)):
            raise PlenoscopeError("The OpenGL driver gave no picture. It may be out of memory.")
        try:
            mapped = np.ctypeslib.as_array(ctypes.cast(address, _FLOATS), (floats,))
            first = mapped[: 4 * count].reshape(height, width, 4)
            second = mapped[4 * count :].reshape(-1, width)
            shapes = (height, width, 3), (height, width), second.shape
            rgb, fourth, ratio = (np.empty(shape, np.float32) for shape in shapes)
            planes = first, second, rgb, fourth, ratio
            rows = max(1, _SPAN // width)
            for_spans(height, rows, lambda a, b: _split(*(plane[a:b] for plane in planes)))
        finally:
            GL.glUnmapBuffer(_PACK)
        return rgb, fourth, ratio


@kernel
def _split(
    first: np.ndarray, second: np.ndarray, rgb: np.ndarray, fourth: np.ndarray, ratio: np.ndarray
) -> None:
    source, colours, weights = first.ravel(), rgb.ravel(), fourth.ravel()
    for i in range(len(weights)):
        for channel in range(3):
            colours[3 * i + channel] = source[4 * i + channel]
        weights[i] = source[4 * i + 3]
    sums, ratios = second.ravel(), ratio.ravel()
    for i in range(len(ratios)):
        ratios[i] = sums[i] / max(weights[i], np.float32(1e-10))


@cache
def target() -> Target:
    return Target()
