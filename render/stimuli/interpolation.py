"""Thins a light field out to key views, and rebuilds the rest."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from ...core.errors import InputError
from ...core.frame import Frame
from ...core.image import Image
from ...core.light_field import LightField
from ...core.parallel import stream
from ...core.progress import Progress, no_progress
from ...core.splats import Splats
from .. import context
from ..engine import Engine
from .between import Between
from .field_folder import LazyView, write_field
from .fitting.field import fit_field


class KeyViews:
    """Every `step`th view, each way. Where that does not divide the grid, they are centred."""

    def __init__(self, field: LightField, step: int) -> None:
        if not 1 <= step < max(field.shape):
            message = f"has {field.rows}x{field.cols} views, so a step of {step} leaves no two."
            raise InputError(field.path, f"{message} Use a step from 1 to {max(field.shape) - 1}.")
        top, left = ((side - 1) % step // 2 for side in field.shape)
        self.whole, self.step = field, step
        # The numbers that they have in the whole field, as a table.
        self.views = np.arange(len(field)).reshape(field.shape)[top::step, left::step]

    def field(self, decoded: Iterable[LazyView] = ()) -> LightField:
        """As a light field of their own, with the pictures that a codec gave, if one did."""
        whole, rig, step = self.whole, self.whole.rig, self.step
        pictures = [whole.pictures[view] for view in self.views.flat]
        for view, decode in decoded:
            pictures[view] = replace(pictures[view], decode=decode)
        centre = (whole.offset(self.views[0, 0]) + whole.offset(self.views[-1, -1])) / 2
        calibration = {  # so that each key view keeps its camera
            "focal": rig.focal,
            "baseline": rig.baseline * step,
            "shift": rig.shift * step,
            "origin": tuple(((rig.origin + centre) / step).tolist()),
        }
        return LightField(whole.path, pictures, self.views.shape, whole.layout, calibration)

    def warped(self, keys: LightField, engine: Engine) -> Iterator[LazyView]:
        """By the viewer's disparity warp.

        Views beyond the keys get the nearest picture inside, moved as the middle depth would move.
        """
        context.require()
        whole = self.whole

        def rebuild(view: int) -> Image:
            return engine.render(keys, whole.cameras[view]).quantised(whole.peak)

        return ((view, partial(rebuild, view)) for view in range(len(whole)))

    def filled(self, keys: LightField, between: Between) -> Iterator[LazyView]:
        """From pairs of views: along the key rows first, and then down every column."""
        whole, step = self.whole, self.step

        def fill(pair: tuple[np.ndarray, np.ndarray]) -> list[np.ndarray]:
            return between(*pair, step)

        def lazy(row: int, col: int, rgb: np.ndarray) -> LazyView:
            return row * whole.cols + col, partial(Frame(rgb).quantised, whole.peak)

        above: list[np.ndarray] = []
        for row in range(keys.rows):
            own = [p.image().to_float() for p in keys.pictures[row * keys.cols :][: keys.cols]]
            line = own[:1]
            for last, made in zip(own[1:], stream(fill, pairwise(own)), strict=True):
                line += [*made, last]
            yield from (lazy(row * step, col, rgb) for col, rgb in enumerate(line))
            for col, made in enumerate(stream(fill, zip(above, line, strict=False))):
                yield from (lazy((row - 1) * step + i, col, rgb) for i, rgb in enumerate(made, 1))
            above = line

    def splats(
        self, keys: LightField, steps: int, seed: int, backend: str, progress: Progress
    ) -> Splats:
        return replace(fit_field(keys, steps, seed, backend, progress), rig=self.whole.rig.optics)

    def check_ends(self) -> None:
        """Interpolation between pairs cannot reach past the last key view."""
        whole = self.whole
        if any((side - 1) % self.step for side in whole.shape):
            cause = (
                f"has {whole.rows}x{whole.cols} views, so a step of {self.step} misses its edge."
            )
            raise InputError(whole.path, f"{cause} Use --central, another step, or the warp.")

    def write(self, views: Iterable[LazyView], out: Path, progress: Progress = no_progress) -> None:
        write_field(out, self.whole.shape, self.whole.rig, views, progress, "Interpolating")
