"""The real window at 1280x720: first picture, dragging, its actions, and stalls during its jobs.

It needs a display; `make bench` gives it a virtual one.
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import psutil
from common import Cost, data, line, process, watching
from inputs import write_capture, write_field
from PySide6.QtCore import QEvent, QEventLoop, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QApplication

from plenoscope.core import open_scene
from plenoscope.core.formats import ply
from plenoscope.core.metrics import METRICS
from plenoscope.render import Engine
from plenoscope.viewer.process import tune_process
from plenoscope.viewer.window import app, theme
from plenoscope.viewer.window.main_window import MainWindow
from plenoscope.viewer.window.settings import Settings
from plenoscope.viewer.window.sources import Sources

# The command itself, leaving as soon as it has painted a picture.
FIRST_PICTURE = """
import os, sys
from plenoscope.viewer.cli import main, view
def start_windows(*arguments, start=view.start_windows):
    app = start(*arguments)
    from plenoscope.viewer.window.stage import Stage
    def paint_and_leave(stage, painter, paint=Stage.paint):
        paint(stage, painter)
        if stage._workspace.shot:
            os._exit(0)
    Stage.paint = paint_and_leave
    return app
view.start_windows = start_windows
main(["view", *sys.argv[1:]])
"""
BARE_WINDOW = """
import os
from PySide6.QtWidgets import QApplication
from PySide6.QtOpenGLWidgets import QOpenGLWidget
app, window = QApplication([]), QOpenGLWidget()
window.frameSwapped.connect(lambda: os._exit(0))
window.show()
app.exec()
"""


class Bare(QOpenGLWidget):
    """Uploads and shows one picture after another, and does nothing else."""

    def __init__(self) -> None:
        super().__init__()
        self.pixels, self.frames = np.full((640, 960, 3), 99, np.uint8), 0
        self.frameSwapped.connect(self.update)
        self.resize(1280, 720)

    def paintGL(self) -> None:
        self.frames += 1
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(self.rect(), theme.to_qimage(self.pixels))


def bare_frame() -> float:
    (window := Bare()).show()
    spin(lambda: window.frames > 20, 20)
    started, before = time.perf_counter(), window.frames
    spin(lambda: window.frames > 200, 20)
    window.close()
    return (time.perf_counter() - started) / (window.frames - before)


def first_picture(sources: Sources) -> Cost:
    arguments = [*sources.tests, *(("--ref", sources.reference) if sources.reference else ())]
    return sorted(process("-c", FIRST_PICTURE, *arguments) for _ in range(3))[1]


def spin(tick: Callable[[], bool], interval_ms: int) -> None:
    """Run Qt's loop until `tick` gives True."""
    loop, timer = QEventLoop(), QTimer(interval=interval_ms, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: tick() and loop.quit())
    timer.start()
    loop.exec()
    timer.stop()


def longest_stall(window: MainWindow) -> float:
    """The longest gap in a 2 ms timer, from the first picture until all is done."""
    ticks = []

    def tick() -> bool:
        if window.workspace.shot:
            ticks.append(time.perf_counter())
        return len(ticks) > 50 and not window.is_busy

    spin(tick, 2)
    return float(np.diff(ticks).max())


def until_exact(window: MainWindow, action: Callable[[], object]) -> float:
    """From an action until its exact picture has been painted."""
    before, started = window.workspace.shot, time.perf_counter()
    action()
    spin(
        lambda: (shot := window.workspace.shot) is not before and shot and not shot.request.draft, 2
    )
    window.canvas.surface.repaint()
    return time.perf_counter() - started


def drag(window: MainWindow, seconds: float = 4) -> tuple[float, float]:
    """Seconds for each new picture painted, and their mean share of the full resolution."""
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

    canvas.surface.paint = lambda painter: (canvas.stage.paint(painter), count())
    started = time.perf_counter()
    send(QEvent.Type.MouseButtonPress, 0)
    spin(move, 8)
    canvas.surface.paint = canvas.stage.paint
    return seconds / max(len(painted), 1), statistics.mean(painted.values() or [0])


def degraded_copy(field: Path, out: Path) -> Path:
    out.mkdir()
    for view in field.glob("*.jpg"):
        cv2.imwrite(str(out / view.name), cv2.imread(str(view)), [cv2.IMWRITE_JPEG_QUALITY, 30])
    return out


def measure(name: str, sources: Sources, bare_start: float, bare: float) -> None:
    line(f"Window, {name}: first picture", first_picture(sources), "a bare GL window", bare_start)
    window = app.open_window(Sources(), None, Engine(), Settings(layer="heatmap"))
    workspace, times = window.workspace, {}
    window.resize(1280, 720)
    spin(lambda: window.windowHandle().isExposed(), 50)
    with watching(psutil.Process()) as peak:
        times["open"] = until_exact(window, lambda: workspace.open(sources))
        stall = longest_stall(window)
        for title in ("drag", "drag again")[
            : 1 + bool(workspace.field)
        ]:  # its views are loaded then
            frame, share = drag(window)
            times[f"{title}, at {share:.0%} resolution"] = frame
        times["exact frame after stopping"] = until_exact(window, workspace.navigated)
        if len(sources.tests) > 1:
            steps = {
                "next worst view": workspace.next_worst,
                "switch test": lambda: workspace.change(test=1),
                "switch metric": lambda: workspace.change(metric=METRICS["psnr"]),
            }
            times |= {step: until_exact(window, action) for step, action in steps.items()}
            stall = max(stall, longest_stall(window))
    for job in (
        lambda: workspace.change(layer="blame"),
        window.scouting.search,
    ) * window.inspector.can_blame:
        job()
        stall = max(stall, longest_stall(window))
    window.close()
    for step, seconds in times.items():
        line(f"… {step}", Cost(seconds, peak[0]), "a bare window's frame", bare)
    line("… longest stall during its jobs", Cost(stall), "the limit", 0.05)


def main() -> None:
    tune_process()
    app.start_qt()
    shop, dog = data("light-fields/shop"), data("splats/plush-dog/point_cloud_29999_clean.ply")
    baselines = min(process("-c", BARE_WINDOW) for _ in range(3)).seconds, bare_frame()
    with tempfile.TemporaryDirectory() as name:
        os.environ["XDG_CACHE_HOME"], folder = name, Path(name)
        ply.write(playbot := folder / "playbot.ply", open_scene(data("splats/playbot/0_0")))
        cases = {
            "shop, heatmap on": lambda: Sources((degraded_copy(shop, folder / "shop"), shop), shop),
            "31x31x512x512, heatmap on": lambda: Sources(
                (write_field(folder / "dim", (31, 31), (512, 512), level=0.9), folder / "ref"),
                write_field(folder / "ref", (31, 31), (512, 512)),
            ),
            "playbot": lambda: Sources((playbot,)),
            "the dog against 84 photos": lambda: Sources((dog,), data("captures/plush-dog")),
            "the dog against 2,000": lambda: Sources(
                (dog,), write_capture(folder / "photos", 2000)
            ),
        }
        for title, make in cases.items():
            if all(word in title for word in sys.argv[1:]):
                measure(title, make(), *baselines)


if __name__ == "__main__":
    main()
