"""Opening large scenes: time to the first picture, and peak memory. It needs 6 GB of disk.

The peer, plenpy, needs older libraries than ours. PLENPY_PYTHON names a Python that has it.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np
from common import data, median_seconds, process, row
from window import FIRST_PICTURE

from plenoscope.core import Splats, open_scene
from plenoscope.core.cache import CACHE
from plenoscope.core.formats import ply
from plenoscope.core.image import Image, write_image
from plenoscope.core.parallel import stream

PLENPY = """
import statistics, sys, timeit
from plenpy.lightfields import LightField
load = lambda: LightField.from_file_collection(sys.argv[1], 9, 9)
print(statistics.median(timeit.repeat(load, number=1, repeat=6)[1:]))
"""
# The window, while it scores every view and its camera visits them all.
BROWSING = """
import sys
from pathlib import Path
from plenoscope.render import Engine
from plenoscope.render.scoring import Options
from plenoscope.viewer.cli import tune_process
from plenoscope.viewer.window import app
from plenoscope.viewer.window.sources import Sources
from plenoscope.viewer.window.workspace import Settings, window_scorer
tune_process()
qt, engine, sources = app.start_qt(), Engine(), Sources((Path(sys.argv[1]),), Path(sys.argv[2]))
scorer = window_scorer(sources.open(), engine, Options())
window = app.open_window(sources, scorer, engine, Settings(layer="heatmap"))
for view in scorer.comparison.order:
    window.workspace.go_to(view)
    if view % 40 == 0:
        window.workspace.navigator.drag(0.004, 0.004)
        window.workspace.navigated()
    while window.workspace.frames.is_busy:
        qt.processEvents()
while window.is_busy:
    qt.processEvents()
assert window.workspace.sheet.scored.all()
window.close()
"""


def many_gaussians(count: int) -> Splats:
    """Copies of playbot's, jittered and made smaller, with harmonics of degree 3."""
    base, rng = open_scene(data("splats/playbot/0_0")), np.random.default_rng(0)
    rows = rng.integers(len(base), size=count)
    means = base.means[rows] + base.scales[rows] * rng.standard_normal((count, 3), np.float32)
    sh = 0.02 * rng.standard_normal((count, 16, 3), np.float32)
    sh[:, :9] = base.sh[rows]
    return Splats(means, base.scales[rows] / 2, base.quats[rows], base.opacities[rows], sh)


def write_field(folder: Path, shape: tuple[int, int], size: tuple[int, int], peak: int) -> None:
    """A picture of shop that slides by two pixels a view."""
    shop, (rows, cols), (width, height) = open_scene(data("light-fields/shop")), shape, size
    wide = cv2.resize(shop.pictures[0].image().to_float(), (width + 2 * cols, height + 2 * rows))
    plane = np.rint(wide * peak).astype(np.uint8 if peak == 255 else np.uint16)

    def write(place: tuple[int, int]) -> None:
        down, across = place
        name = f"{across:03d}_{down:03d}.ppm" if peak > 255 else f"view_{down}_{across}.png"
        write_image(folder / name, Image(plane[2 * down :, 2 * across :][:height, :width], peak))

    list(stream(write, np.ndindex(shape)))


def shown(title: str, *arguments: object, code: str = FIRST_PICTURE, repeats: int = 3) -> None:
    seconds, memory = min(process("-c", code, *arguments) for _ in range(repeats))
    row(title, f"{seconds:.2f}", f"{memory:.2f}")


def against_plenpy(folder: Path) -> None:
    def ours() -> None:
        CACHE.clear()
        list(stream(lambda picture: picture.image(), open_scene(folder).pictures))

    row("All of a 9x9x512x512 field of PNG", "s", "times faster")
    row("  Plenoscope", f"{(own := median_seconds(ours, 7)):.2f}")
    if python := os.environ.get("PLENPY_PYTHON"):
        run = subprocess.run([python, "-c", PLENPY, folder], capture_output=True, check=True)
        theirs = float(run.stdout.split()[-1])
        row("  plenpy", f"{theirs:.2f}", f"{theirs / own:.1f}")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["XDG_CACHE_HOME"] = name
        write_field(folder / "small", (9, 9), (512, 512), 255)
        against_plenpy(folder / "small")

        row("The window", "s", "peak GB")
        ply.write(file := folder / "large.ply", many_gaussians(6_000_000))
        shown(f"  6 million Gaussians ({file.stat().st_size / 1e9:.2f} GB), first picture", file)
        file.unlink()
        write_field(field := folder / "large", (11, 33), (1920, 1080), 1023)
        (copy := folder / "copy").mkdir()
        for view in field.iterdir():
            (copy / view.name).hardlink_to(view)
        shown("  33x11x1920x1080 at 10 bits (4.5 GB), first picture", field)
        shown("  the same against a copy, first picture", copy, "--ref", field)
        shown("  the same, browsed and scored", copy, field, code=BROWSING, repeats=1)


if __name__ == "__main__":
    main()
