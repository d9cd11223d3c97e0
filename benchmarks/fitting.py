"""`fit` and `degrade splats` with their defaults: steps a second, and PSNR on unseen views.

With a folder as its argument, it keeps the fits there, for benchmarks/debugging.py.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from common import command, data, median_seconds, row

from plenoscope.core.comparison import Comparison
from plenoscope.core.masks import Masks
from plenoscope.render import Engine

ENGINE = Engine("cpu")


def report(name: str, steps: int, seconds: float, pair: Comparison, views: np.ndarray) -> None:
    assert pair.reference and pair.splats
    photos = np.array([picture.image().to_float() for picture in pair.reference.pictures])
    folder = pair.reference.scene.path / "masks"
    masks = Masks(folder, pair) if folder.exists() else None

    def psnr(view: int, rgb: np.ndarray) -> float:
        errors = (rgb - photos[view]) ** 2
        return -10 * np.log10(np.mean(errors[masks[view]] if masks else errors))

    drawn = (ENGINE.render(pair.splats, pair.cameras[v]).quantised(255).to_float() for v in views)
    ours = np.mean(list(map(psnr, views, drawn, strict=True)))
    plain = np.mean(list(map(partial(psnr, rgb=np.delete(photos, views, 0).mean(axis=0)), views)))
    frame = median_seconds(partial(ENGINE.render, pair.splats, pair.cameras[0]), 15)
    cells = f"{seconds:.0f}", f"{steps / seconds:.1f}", f"{seconds / steps / frame:.1f}"
    row(name, *cells, f"{len(pair.splats):,}", f"{ours:.1f}", f"{plain:.1f}")


def main(out: Path) -> None:
    row("", "seconds", "steps/s", "frames a step", "Gaussians", "unseen dB", "mean photo dB")
    for name in ("plush-dog", "fox"):
        result = out / f"{name}.ply"
        arguments = "fit", data(f"captures/{name}"), "--reduce", 2, "--out", result
        seconds, _ = command(*arguments)
        pair = Comparison.open([result])
        report(
            f"fit, {name} at half size",
            7000,
            seconds,
            pair,
            np.flatnonzero(pair.split(0) == "held-out"),
        )
    field = data("light-fields/lego-knights")
    seconds, _ = command("degrade", "splats", field, "--step", 4, "--out", out)
    pair = Comparison.open([out / "lego-knights/splats-step4"], field)
    left_out = np.flatnonzero((np.indices((17, 17)) % 4).any(axis=0))
    report("degrade splats --step 4, lego-knights", 1000, seconds, pair, left_out)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
