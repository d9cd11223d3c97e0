"""Opening large scenes: time to the first picture, and peak memory. It needs 6 GB of disk.

The peer, plenpy, needs older libraries than ours. PLENPY_PYTHON names a Python that has it.
"""

import os
import subprocess
import tempfile
from pathlib import Path

from common import cost, line, median_seconds, process
from inputs import many_gaussians, write_field
from window import FIRST_PICTURE

from plenoscope.core import open_scene
from plenoscope.core.cache import CACHE
from plenoscope.core.formats import ply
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
from plenoscope.viewer.process import tune_process
from plenoscope.viewer.window import app
from plenoscope.viewer.window.sources import Sources
from plenoscope.viewer.window.settings import Settings
from plenoscope.viewer.window.workspace import window_scorer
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


def shown(title: str, folder: Path, *arguments: object, code: str = FIRST_PICTURE) -> None:
    """Beside the time to read the files of `folder`, or that file."""
    own = min(process("-c", code, *arguments) for _ in range(2 if code is FIRST_PICTURE else 1))
    files = sorted(folder.iterdir()) if folder.is_dir() else [folder]
    line(
        title,
        own,
        "reading the files",
        median_seconds(lambda: [len(f.read_bytes()) for f in files], 1),
    )


def against_plenpy(folder: Path) -> None:
    def ours() -> None:
        CACHE.clear()
        list(stream(lambda picture: picture.image(), open_scene(folder).pictures))

    if python := os.environ.get("PLENPY_PYTHON"):
        run = subprocess.run([python, "-c", PLENPY, folder], capture_output=True, check=True)
        line(
            "`open_scene`, decoding 9x9x512x512 PNG",
            cost(ours, 7),
            "plenpy",
            float(run.stdout.split()[-1]),
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["XDG_CACHE_HOME"] = name
        against_plenpy(write_field(folder / "small", (9, 9), (512, 512)))
        ply.write(file := folder / "large.ply", many_gaussians(6_000_000))
        shown("`view` to the first picture, 6 million Gaussians (1.4 GB)", file, file)
        file.unlink()
        write_field(field := folder / "large", (11, 33), (1920, 1080), 1023)
        (copy := folder / "copy").mkdir()
        for view in field.iterdir():
            (copy / view.name).hardlink_to(view)
        shown(
            "The same, 33x11x1920x1080 at 10 bits (4.5 GB), and a copy", field, copy, "--ref", field
        )
        shown("That pair, browsed and scored", field, copy, field, code=BROWSING)


if __name__ == "__main__":
    main()
