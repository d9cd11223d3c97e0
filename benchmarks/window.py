"""The real window at 1280x720: first picture, frame rate while dragging, and stalls while scoring.

It needs a display; `make bench` gives it a virtual one.
"""

import gc
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from common import data, row
from PySide6.QtCore import QEvent, QEventLoop, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from plenoscope.render import Engine
from plenoscope.render.scoring import Scorer
from plenoscope.viewer.window import app
from plenoscope.viewer.window.main_window import MainWindow
from plenoscope.viewer.window.sources import Sources
from plenoscope.viewer.window.workspace import Settings

# The command itself, leaving as soon as it has painted a picture.
FIRST_PICTURE = """
import os, sys
from plenoscope.viewer.cli import main
from plenoscope.viewer.window.stage import Stage
paint = Stage.paint
def paint_and_leave(stage, painter):
    paint(stage, painter)
    if stage._workspace.shot:
        os._exit(0)
Stage.paint = paint_and_leave
main(["view", *sys.argv[1:]])
"""


def first_picture(sources: Sources) -> float:
    arguments = [*sources.tests, *(("--ref", sources.reference) if sources.reference else ())]
    times = []
    for _ in range(6):
        started = time.perf_counter()
        subprocess.run([sys.executable, "-c", FIRST_PICTURE, *arguments], check=True)
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:])


def spin(tick: Callable[[], bool], interval_ms: int) -> None:
    """Run Qt's loop until `tick` gives True."""
    loop, timer = QEventLoop(), QTimer(interval=interval_ms, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: tick() and loop.quit())
    timer.start()
    loop.exec()
    timer.stop()


def longest_stall(window: MainWindow) -> float:
    """The longest gap in a 2 ms timer, from the first picture until all is scored."""
    ticks = []

    def tick() -> bool:
        if window.workspace.shot:
            ticks.append(time.perf_counter())
        return len(ticks) > 500 and not window.is_busy

    spin(tick, 2)
    return float(np.diff(ticks).max())


def drag(window: MainWindow, seconds: float = 5) -> tuple[float, float]:
    """New pictures painted a second, and their mean share of the full resolution."""
    canvas, left, painted = window.canvas, Qt.MouseButton.LeftButton, {}

    def send(kind: QEvent.Type, t: float) -> None:
        point = QPointF(canvas.rect().center()) + 150 * QPointF(np.sin(2 * t), np.sin(1.3 * t))
        event = QMouseEvent(kind, point, point, left, left, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(canvas, event)

    def count() -> None:
        shot = window.workspace.shot
        painted[id(shot), shot.seconds] = shot.request.draft or 1

    def move() -> bool:
        send(QEvent.Type.MouseMove, elapsed := time.perf_counter() - started)
        return elapsed > seconds

    canvas.surface.frameSwapped.connect(count)
    started = time.perf_counter()
    send(QEvent.Type.MouseButtonPress, 0)
    spin(move, 8)
    return len(painted) / seconds, statistics.mean(painted.values())


def degraded_copy(field: Path, out: Path) -> Path:
    for view in field.glob("*.jpg"):
        cv2.imwrite(str(out / view.name), cv2.imread(str(view)), [cv2.IMWRITE_JPEG_QUALITY, 30])
    return out


def main() -> None:
    gc.set_threshold(50_000, 10, 100)  # as the command does
    app.start_qt()
    shop, dog = data("light-fields/shop"), data("splats/plush-dog/point_cloud_29999_clean.ply")
    row("Window, 1280x720", "first, s", "stall, ms", "frames/s", "resolution")
    with tempfile.TemporaryDirectory() as folder:
        cases = {
            "shop (13x13, 960x640)": Sources((shop,)),
            "shop against a copy, heatmap on": Sources((degraded_copy(shop, Path(folder)),), shop),
            "lego-knights (17x17, 256x256)": Sources((data("light-fields/lego-knights"),)),
            "plush dog against its photos": Sources((dog,), data("captures/plush-dog")),
        }
        cases |= {path: Sources((Path(path),)) for path in sys.argv[1:]}
        for name, sources in cases.items():
            first, engine = first_picture(sources), Engine()
            scorer = Scorer(sources.open(), engine)
            window = app.open_window(sources, scorer, engine, Settings(layer="heatmap"))
            window.resize(1280, 720)
            stall, (rate, share) = longest_stall(window), drag(window)
            window.close()
            row(f"  {name}", f"{first:.2f}", f"{1000 * stall:.0f}", f"{rate:.0f}", f"{share:.0%}")


if __name__ == "__main__":
    main()
