"""The cross-reference metrics against the true SSIM map, and what they and blame cost.

Its argument is the folder in which benchmarks/fitting.py kept its fits.
"""

import os
import sys
from functools import partial
from pathlib import Path

import numpy as np
from common import command, data, median_seconds, row

from plenoscope.core import open_scene
from plenoscope.core.comparison import Comparison
from plenoscope.core.metrics import METRICS
from plenoscope.core.metrics.weights import CHECKPOINT
from plenoscope.core.paths import default_orbit
from plenoscope.core.views import Picture, Views
from plenoscope.render import Engine, crossscore_training
from plenoscope.render.blame import blame
from plenoscope.render.scoring import Scorer
from plenoscope.render.shots import Photographer, Request

ENGINE = Engine("cpu")
SCENES = "plush-dog", "fox"
STAGES = "step_000700.ply", "step_007000.ply"


def maps(file: Path, name: str) -> list[tuple[np.ndarray | None, float]]:
    """Each held-out view's map and score, both as distortions."""
    pair, metric = Comparison.open([file]), METRICS[name]
    photographer, found = Photographer(Scorer(pair, ENGINE)), []
    for view in np.flatnonzero(pair.split(0) == "held-out").tolist():
        score = photographer.finish(Request(0, metric, view)).score
        assert score
        found.append((score.distortion, metric.scale.to_distortion(score.value)))
    return found


def agreement(found: list, right: list) -> str:
    (own, values), (true, truths) = zip(*found, strict=True), zip(*right, strict=True)
    own, true = np.ravel(own), np.ravel(true)
    known = np.isfinite(own + true)
    pairs = (own[known], true[known]), (values, truths)
    return " / ".join(f"{np.corrcoef(*pair)[0, 1]:.2f}" for pair in pairs)


def correlations(fits: Path) -> None:
    files = {(s, stage): fits / f"{s}.checkpoints" / stage for s in SCENES for stage in STAGES}
    right = {key: maps(file, "ssim") for key, file in files.items()}
    row("Pearson, per pixel / per view", *(f"{s[-3:]} {stage[7:11]}" for s, stage in files))
    for name in ("cross-warp", "cross-patch", "crossscore-own", "piqe"):
        cells = []
        for key, file in files.items():
            os.environ[CHECKPOINT] = str(fits / f"{SCENES[key[0] == SCENES[0]]}.safetensors")
            cells.append(agreement(maps(file, name), right[key]))
        row(f"  {name}", *cells)


def heads(fits: Path) -> None:
    crossscore_training.new_head(224, 0).save(fits / "untrained.safetensors")
    row(
        "Mean absolute error on the other scene",
        "seconds",
        "trained",
        "untrained",
        "constant",
        "best constant",
    )
    for own, other in SCENES, SCENES[::-1]:
        out = fits / f"{own}.safetensors"
        out.unlink(missing_ok=True)
        seconds, _ = command("train-crossscore", fits / f"{own}.checkpoints", "--out", out)

        def stacked(scene: str, name: str) -> np.ndarray:
            files = (
                fits / f"{scene}.checkpoints" / stage for stage in ("step_000000.ply", *STAGES)
            )
            return np.array([one for file in files for one, _ in maps(file, name)]).clip(0, 1)

        right, guesses = stacked(other, "ssim-rgb"), []
        for file in (out, fits / "untrained.safetensors"):
            os.environ[CHECKPOINT] = str(file)
            guesses.append(stacked(other, "crossscore-own"))
        guesses += [np.median(stacked(own, "ssim-rgb")), np.median(right)]
        row(
            f"  trained on {own}",
            f"{seconds:.0f}",
            *(f"{np.abs(g - right).mean():.3f}" for g in guesses),
        )


def playbot() -> Comparison:
    """With 24 photos of 1280x720, rendered from itself."""
    splats = open_scene(data("splats/playbot/0_0"))
    cameras = default_orbit(splats, 24).cameras
    photos = {
        name: ENGINE.render(splats, camera).quantised(255) for name, camera in cameras.items()
    }
    pictures = [Picture(n, Path(n), p.size, lambda p=p: p) for n, p in photos.items()]
    return Comparison([splats], Views(Path("photos"), pictures, list(cameras.values())))


def costs(fits: Path) -> None:
    dog = data("splats/plush-dog/point_cloud_29999_clean.ply")
    pairs = {name: Comparison.open([fits / f"{name}.ply"]) for name in SCENES}
    pairs["the published dog, 750x500"] = Comparison.open([dog], data("captures/plush-dog"))
    row("In splat frames a view, with its own frame", "ms a frame", "cross-warp", "blame")
    for name, pair in (pairs | {"playbot, 1280x720": playbot()}).items():
        scorer, views = Scorer(pair, ENGINE), range(len(pair))
        photographer = Photographer(scorer)
        jobs = (
            lambda pair=pair: [ENGINE.render(pair.splats, camera) for camera in pair.cameras],
            lambda p=photographer, views=views: [
                p.scored(Request(0, METRICS["cross-warp"], v)) and 0 for v in views
            ],
            partial(blame, scorer),
        )
        frame, warp, shared = (median_seconds(job, 3) / len(pair) for job in jobs)
        row(f"  {name}", f"{1000 * frame:.1f}", f"{warp / frame:.2f}", f"{shared / frame:.2f}")


if __name__ == "__main__":
    for part in (costs, heads, correlations):
        part(Path(sys.argv[1]))
