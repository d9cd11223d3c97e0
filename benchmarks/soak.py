"""Uses the window for an hour, or for so many minutes, and reports what it holds between rounds.

A round opens each kind of scene, drags, switches, blames, hides and closes. Every third gets a new
window, and the last one is closed while its jobs run. It needs a display.
"""

import os
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil
from common import data, row
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication
from window import degraded_copy, drag, spin

from plenoscope.core.metrics import METRICS
from plenoscope.core.metrics.regions import Box
from plenoscope.render import Engine, context
from plenoscope.viewer.process import tune_process
from plenoscope.viewer.window import app
from plenoscope.viewer.window.main_window import MainWindow
from plenoscope.viewer.window.settings import Settings
from plenoscope.viewer.window.sources import Sources


def rest(window: MainWindow, most: float = 4) -> None:
    """Until it is idle, or as long as a user would wait."""
    end = time.monotonic() + most
    spin(lambda: not window.is_busy or time.monotonic() > end, 50)


def use(window: MainWindow, sources: Sources) -> None:
    workspace, inspector = window.workspace, window.inspector
    workspace.open(sources)
    spin(lambda: workspace.sources == sources and workspace.shot is not None, 50)
    steps = [
        lambda: drag(window, 1),
        workspace.next_worst,
        lambda: workspace.change(
            test=len(sources.tests) - 1, layout="wipe" if sources.reference else "single"
        ),
        lambda: workspace.change(metric=METRICS["psnr"], layer="difference"),
        lambda: workspace.change(metric=METRICS["ssim"], layer="heatmap"),
        lambda: window.exports.save_figure(Path(os.environ["XDG_CACHE_HOME"], "figure.pdf")),
    ]
    if inspector.case:
        steps += [lambda: inspector.pick(Box(300, 200, 40, 40)), inspector.hide, inspector.undo]
    if inspector.can_blame:
        steps += [lambda: workspace.change(layer="blame"), window.scouting.search]
    for step in steps:
        step()
        rest(window)


def gl_objects() -> int:
    from plenoscope.render.gl import GL

    kinds = GL.glIsTexture, GL.glIsBuffer, GL.glIsFramebuffer, GL.glIsRenderbuffer, GL.glIsProgram
    return sum(bool(kind(name)) for kind in kinds for name in range(1, 20_000))


def holdings() -> tuple[float, ...]:
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    own = psutil.Process()
    counts = (
        own.num_threads(),
        own.num_fds(),
        len(QApplication.allWidgets()),
        context.run(gl_objects),
    )
    memory = own.memory_info()  # without mapped libraries, which the system drops at will
    return (memory.rss - memory.shared) / 1e6, *counts


def main(minutes: float, folder: Path) -> None:
    os.environ["XDG_CACHE_HOME"] = str(folder)
    tune_process()
    app.start_qt()
    lego, dog = (
        data("light-fields/lego-knights"),
        data("splats/plush-dog/point_cloud_29999_clean.ply"),
    )
    scenes = [
        Sources((degraded_copy(lego, folder / "copy"), lego), lego),
        Sources((dog,), data("captures/plush-dog")),
        Sources((data("splats/playbot/3_0"),)),
    ]
    end, held, failures, window = time.monotonic() + 60 * minutes, [], [], None
    while time.monotonic() < end:
        if len(held) % 3 == 0:
            if window:
                window.close()
                window.deleteLater()
            window = app.open_window(
                Sources(), None, Engine(("cpu", "gl")[len(held) // 3 % 2]), Settings()
            )
            window.workspace.failed.connect(failures.append)
        for sources in scenes:
            use(window, sources)
        window.workspace.open(Sources())
        rest(window, 60)
        spin(lambda w=window: not (w.sweeper.timer.isActive() or w.is_busy), 50)
        held.append(holdings())
        print(
            len(held),
            *(f"{count:.0f}" for count in held[-1]),
            *failures,
            file=sys.stderr,
            flush=True,
        )
    row(
        f"The most in each quarter of {len(held)} rounds",
        "MB",
        "threads",
        "files",
        "widgets",
        "GL objects",
    )
    for quarter, part in enumerate(np.array_split(held, min(4, len(held))), 1):
        row(f"  {quarter}", *(f"{count:.0f}" for count in part.max(axis=0)))
    use(window, scenes[1])
    window.scouting.search()
    window.workspace.change(metric=METRICS["ms-ssim"], layer="blame")
    rest(window, 0.5)
    started, was_busy = time.monotonic(), window.is_busy
    window.close()
    print(f"Closed in {time.monotonic() - started:.2f} s; busy: {was_busy}; failures: {failures}")
    print("Threads left:", *sorted(thread.name for thread in threading.enumerate()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(float(sys.argv[1]) if sys.argv[1:] else 60, Path(scratch))
