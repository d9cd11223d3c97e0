"""Fits splats to a capture, with held-out views and checkpoints."""

import math
import os
from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....core.cache import CACHE
from ....core.capture import Capture
from ....core.comparison import Comparison
from ....core.errors import InputError
from ....core.fingerprint import cameras_hash, file_hashes, hash_of
from ....core.formats import open_reduced, ply
from ....core.masks import Masks
from ....core.metrics import METRICS
from ....core.progress import Progress, no_progress
from ....core.splats import Splats, Training
from ...engine import Engine
from .checkpoints import Checkpoints
from .density import Clearance
from .loop import Fit, Plan, Speeds, chosen_backend
from .model import Lesson, Model
from .seeds import capture_seeds, distance_to

_PACE = 4e-4  # of the cameras' distance
_FEWEST = 20_000  # Gaussians that the default allows, however small the photos


@dataclass(frozen=True, kw_only=True)
class Recipe:
    steps: int = 7000
    reduce: float | None = None  # by default, as other trainers do
    hold_out: int | None = None  # every Nth photo; by default the capture's own, or every eighth
    gaussians: int | None = None  # the most; by default, one for each pixel of a photo
    degree: int = 3
    seed: int = 0
    mask: Path | None = None


class Standing(NamedTuple):
    step: int
    gaussians: int
    held_out: float  # the mean PSNR of those views, as `score` gives it; NaN if there are none

    def __str__(self) -> str:
        score = "" if math.isnan(self.held_out) else f", {self.held_out:.2f} dB on held-out views"
        return f"step {self.step}: {self.gaussians:,} Gaussians{score}"


def fit_capture(
    path: Path,
    out: Path,
    recipe: Recipe = Recipe(),
    every: int | None = None,
    backend: str = "auto",
    progress: Progress = no_progress,
    tell: Callable[[str], None] = lambda note: None,
) -> Standing:
    """It goes on from the last checkpoint of the same fit, and makes one `every` so many steps."""
    if out.suffix.lower() != ".ply":
        raise InputError(out, "is where splats go, so its name must end in .ply.")
    if os.path.lexists(out):
        raise InputError(out, "is there already. Remove it, or choose another --out.")
    backend, capture = chosen_backend(backend), open_reduced(path, recipe.reduce)
    held_out = _held_out(capture, recipe.hold_out)
    views = [view for view, name in enumerate(capture.names) if name not in held_out]
    if len(views) < 2:
        raise InputError(path, "leaves under two photos to train on. Add some, or --hold-out 0.")
    masks = Masks(recipe.mask, Comparison([capture])) if recipe.mask else None
    engine = Engine(backend)

    def lesson(view: int) -> Lesson:
        mask = CACHE.get((masks, view), partial(masks.__getitem__, view)) if masks else None
        return Lesson(capture.cameras[view], capture.pictures[view].image(), mask)

    def save() -> tuple[Splats, Standing]:
        model = fit.model
        splats = replace(model.finished(), training=Training(capture, None, held_out))
        checkpoints.save(model, fit.done, splats)
        tested = map(lesson, sorted({*range(len(capture))} - {*views}))
        scores = [s for s in (_psnr(engine, splats, own) for own in tested) if math.isfinite(s)]
        return splats, Standing(fit.done, len(splats), float(np.mean(scores or math.nan)))

    width, height = capture.pictures[0].size
    most = recipe.gaussians or max(width * height, _FEWEST)
    files = [*(picture.path for picture in capture.pictures), *(masks.files if masks else ())]
    content = file_hashes(files), cameras_hash(capture.cameras), views
    checkpoints = Checkpoints(out, hash_of([astuple(replace(recipe, mask=None)), *content]))
    with checkpoints.held():
        last = checkpoints.last()
        seeds, source = capture_seeds(capture, lesson, views, recipe.seed, most)
        pace = _PACE * distance_to(seeds.points, capture.cameras)
        model, done = last or (Model.sown(seeds), 0)
        clearance = Clearance([capture.cameras[view] for view in views], seeds.points)
        plan = Plan(recipe.steps, most, recipe.degree, Speeds(pace), recipe.seed, clearance)
        fit = Fit(plan, lesson, views, model, backend, done)
        for note in capture.notes:
            tell(note)
        tell(f"{len(views)} photos of {width}x{height} to train on, and {len(held_out)} held out")
        tell(f"going on from step {done}" if done else f"starting from {source}")
        splats, standing = save()
        tell(f"to watch it: plenoscope view {checkpoints.folder}")
        for _ in fit.run(progress):
            if fit.done % (every or max(1, plan.steps // 10)) == 0 or fit.done == plan.steps:
                splats, standing = save()
                tell(str(standing))
        ply.write(out, splats)
        checkpoints.finish()
    return standing


def _held_out(capture: Capture, every: int | None) -> frozenset[str]:
    if every is None and capture.held_out:
        return capture.held_out
    return frozenset() if every == 0 else frozenset(filter(None, capture.listed[:: every or 8]))


def _psnr(engine: Engine, splats: Splats, lesson: Lesson) -> float:
    drawn = engine.render(splats, lesson.camera).quantised(lesson.photo.peak)
    return METRICS["psnr"](lesson.photo, drawn, lesson.mask).value
