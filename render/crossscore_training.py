"""Trains CrossScore's decoder and head on a fit's checkpoints, whose true SSIM maps are known."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch

from ..core.comparison import Comparison
from ..core.errors import InputError
from ..core.formats.splats import SUFFIXES
from ..core.metrics import METRICS
from ..core.metrics.library import dino
from ..core.metrics.library.crossscore import Head
from ..core.metrics.library.tensors import DEVICE, computing
from ..core.progress import NEWS, Progress, no_progress
from .engine import Engine
from .scoring import Options
from .scoring.pixels import Pixels

_RATE = 5e-4
_BATCH = 2  # views a step
_MEMORY = 0.25  # the share of the photos' tokens that one step attends to


class Example(NamedTuple):
    view: torch.Tensor  # (h, w, 384) features of a render
    photos: list[torch.Tensor]  # the same of photos taken elsewhere, shared among the examples
    ssim: torch.Tensor  # (14 h, 14 w) float16, its true map


def checkpoint_files(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in paths:
        own = sorted(file for file in path.glob("[!.]*") if file.suffix.lower() in SUFFIXES)
        files += own or [path]
    return files


def examples(
    files: Sequence[Path], views: int, side: int, seed: int, engine: Engine, progress: Progress
) -> Iterator[Example]:
    """So many `views` of each checkpoint, drawn at random."""
    random, needs = np.random.default_rng(seed), METRICS["crossscore"].needs
    for done, file in enumerate(files):
        comparison = Comparison.open([file])
        if not (comparison.splats and comparison.has_photos):
            raise InputError(file, "names no photos that are here. Give the checkpoints of `fit`.")
        pixels = Pixels(comparison, engine, Options())
        for i, view in enumerate(random.permutation(len(comparison))[:views].tolist()):
            progress("Rendering the checkpoints", done * views + i, len(files) * views)
            frame, photo = pixels.frame(comparison.tests[0], view), pixels.reference(view)
            drawn = pixels.prepared(0, frame, photo, None)
            evidence = pixels.witnesses.evidence(needs, 0, comparison.cameras[view], frame)
            lost = METRICS["ssim-rgb"](photo, drawn).distortion
            assert lost is not None
            size = dino.input_size(drawn.size, side)
            ssim = cv2.resize(1 - lost.clip(0, 1), size, interpolation=cv2.INTER_AREA)
            with computing():
                own, theirs = dino.features(drawn, side).half(), dino.remembered(evidence, side)
            if theirs:
                yield Example(own, theirs, torch.tensor(ssim, device=DEVICE).half())


def new_head(side: int, seed: int) -> Head:
    torch.manual_seed(seed)
    return Head(side).to(DEVICE)


def train(
    head: Head, lessons: Sequence[Example], steps: int, seed: int, progress: Progress = no_progress
) -> float:
    """Gives the mean absolute error of the last steps."""
    random, errors = np.random.default_rng(seed), []
    optimiser = torch.optim.AdamW(head.parameters(), _RATE, fused=True)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = _RATE * min((step + 1) / 30, 1, 2 * (1 - step / steps))
        optimiser.zero_grad()
        for lesson in (lessons[i] for i in random.integers(len(lessons), size=_BATCH)):
            memory = head.tokens(lesson.photos)
            some = torch.from_numpy(
                random.permutation(len(memory))[: 1 + int(_MEMORY * len(memory))]
            )
            error = (head(lesson.view.float(), memory[some]) - lesson.ssim).abs().mean()
            (error / _BATCH).backward()
            errors.append(error.item())
        torch.nn.utils.clip_grad_norm_(head.parameters(), 1.0)
        optimiser.step()
        progress(f"Training{NEWS}error {np.mean(errors[-100:]):.3f}", step + 1, steps)
    return float(np.mean(errors[-100:]))
