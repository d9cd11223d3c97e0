"""What the shaders' drivers share: programs, textures and float targets. GL thread only."""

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
from . import context

GL: Any = _GL  # its functions are made at run time, so they have no types to check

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
        self._room = (0, 0)  # only grows, since the size changes with every moving frame
        self._size = (0, 0)

    @contextmanager
    def cleared(
        self, size: tuple[int, int], outputs: int, blend: tuple[int, int] | None
    ) -> Iterator[None]:
        """Row 0 is the picture's top, in gl_FragCoord as in the arrays that `read` gives."""
        _check_size(*size)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._framebuffer)
        self._size = size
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
        for i, layout in enumerate((GL.GL_RGBA32F, GL.GL_R32F)):
            GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, self._buffers[i])
            GL.glRenderbufferStorage(GL.GL_RENDERBUFFER, layout, *self._room)
            attachment = GL.GL_COLOR_ATTACHMENT0 + i
            GL.glFramebufferRenderbuffer(
                GL.GL_FRAMEBUFFER, attachment, GL.GL_RENDERBUFFER, self._buffers[i]
            )

    def read(self, output: int) -> np.ndarray:
        """(H, W, 4) for output 0, and (H, W) for output 1."""
        width, height = self._size
        pixels = np.empty((height, width) if output else (height, width, 4), np.float32)
        GL.glReadBuffer(GL.GL_COLOR_ATTACHMENT0 + output)
        GL.glReadPixels(
            0, 0, width, height, GL.GL_RED if output else GL.GL_RGBA, GL.GL_FLOAT, pixels
        )
        return pixels


@cache
def target() -> Target:
    return Target()
