"""The one source of pixels for the window, exports and scores."""

import importlib
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from ..core.camera import Camera
from ..core.errors import InputError, PlenoscopeError
from ..core.frame import Frame
from ..core.light_field import LightField
from ..core.rays import PINHOLE, Lens
from ..core.scene import Scene
from ..core.splats import Splats
from . import context
from .splats import cuda

if TYPE_CHECKING:
    from .splats.cpu import Drawing

BACKENDS = ("auto", "cpu", "gl", "cuda")


class Engine:
    """Thread-safe. `backend` chooses how splats are drawn; light fields always use a shader."""

    def __init__(self, backend: str = "auto") -> None:
        if backend not in BACKENDS:
            raise PlenoscopeError(f"There is no back end {backend!r}. Use {', '.join(BACKENDS)}.")
        if backend == "gl":
            context.require()
        elif backend == "cuda":
            cuda.require()
        self._asked = backend
        self._rasterisers: WeakKeyDictionary[Splats, dict[str, Any]] = WeakKeyDictionary()
        self._lock = threading.Lock()

    @cached_property
    def backend(self) -> str:
        """`auto` is `gl` on a GPU, and `cpu` where OpenGL is software or missing."""
        if self._asked != "auto":
            return self._asked
        return "gl" if context.is_hardware(context.renderer()) else "cpu"

    def render(
        self, scene: Scene, camera: Camera, lens: Lens = PINHOLE, draft: bool = False
    ) -> Frame:
        """The scene as the camera sees it. At a stored view, that is the file's pixels.

        `lens` applies to light fields. A `draft` is quicker and rougher, for a moving camera.
        """
        if isinstance(scene, Splats):
            own = self._rasteriser(scene, self.backend)
            return own.draft(camera) if draft else own.render(camera)
        view = scene.view_at(camera)
        if view is not None and not (lens.aperture > 0 and isinstance(scene, LightField)):
            return Frame(scene.pictures[view].image())
        if not isinstance(scene, LightField):
            raise InputError(scene.path, "has no picture from this camera. Use one of its own.")
        context.require()
        from . import light_field

        return light_field.render(scene, camera, lens, draft)

    def drawing(self, splats: Splats, camera: Camera) -> AbstractContextManager[Drawing]:
        """For asking which Gaussian draws what. Only the `cpu` rasteriser can tell."""
        return self._rasteriser(splats, "cpu").drawing(camera)

    def _rasteriser(self, splats: Splats, backend: str) -> Any:
        with self._lock:
            if backend not in (own := self._rasterisers.setdefault(splats, {})):
                module = importlib.import_module(f".splats.{backend}", __package__)
                own[backend] = module.Rasteriser(splats)
            return own[backend]


@contextmanager
def warming_up(backend: str) -> Iterator[None]:
    """Meanwhile a thread starts Numba and OpenGL, so that the first frame need not."""

    def start() -> None:
        Frame(np.zeros((1, 1, 3), np.float32)).quantised(255)
        if context.open_context and backend != "cuda":  # whose libraries must load before Mesa
            context.renderer()

    (thread := threading.Thread(target=start, name="plenoscope-warm-up")).start()
    try:
        yield
    finally:
        thread.join()
