"""Remakes the pictures of the README and find-a-fault.md.

xvfb-run -s '-screen 0 1920x1080x24' python docs/screenshots/window.py DEMO_FOLDER
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from plenoscope.core.formats import ply
from plenoscope.core.metrics.regions import Box
from plenoscope.render import Engine
from plenoscope.render.scoring import Options
from plenoscope.viewer.window import app
from plenoscope.viewer.window.main_window import MainWindow
from plenoscope.viewer.window.settings import Settings
from plenoscope.viewer.window.sources import Sources
from plenoscope.viewer.window.workspace import window_scorer

IMAGES = Path(__file__).resolve().parents[1] / "images"
QUALITY = 80
FLOATER = Box(590, 40, 30, 30)  # in the worst view


def opened(reference: Path, *tests: Path, layout: str = "single") -> MainWindow:
    sources, engine = Sources(tests, reference), Engine()
    comparison = sources.open()
    assert comparison
    scorer = window_scorer(comparison, engine, Options())
    return app.open_window(sources, scorer, engine, Settings(layout=layout, layer="heatmap"))


def main(demo: Path, scratch: Path) -> None:
    reference, damaged = demo / "reference", demo / "splats-damaged.ply"
    others = (demo / name for name in ("splats.ply", "x265", "interpolated"))
    window = opened(reference, damaged, *others, layout="wipe")

    def snap(name: str) -> None:
        assert window.grab().save(str(IMAGES / name), quality=QUALITY)

    app.run(window, True, [lambda: snap("window.jpg")])

    window = opened(reference, damaged)
    steps = [
        lambda: window.workspace.change(layer="blame"),
        lambda: window.inspector.pick(FLOATER),
        lambda: snap("blame.jpg"),
    ]
    app.run(window, True, steps)

    case = window.inspector.case
    assert case
    ply.write(cleaned := scratch / "cleaned.ply", case.edits.hiding(case.ranked[:120]).cleaned())
    window = opened(reference, damaged, cleaned)
    app.run(window, True, [lambda: window.exports.save_figure(scratch / "figure.png")])
    smooth = Qt.TransformationMode.SmoothTransformation
    figure = QImage(str(scratch / "figure.png")).scaledToWidth(1440, smooth)
    assert figure.save(str(IMAGES / "figure.jpg"), quality=QUALITY)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
