"""Remakes the pictures of docs/studies.md, from the study that the page builds.

    xvfb-run -s '-screen 0 1920x1080x24' python docs/screenshots/study.py DEMO_FOLDER

The folder is what `plenoscope demo --out` makes. It is only read.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QPixmap
from PySide6.QtTest import QTest

from plenoscope.core.stats.analysis import Analysis
from plenoscope.core.stats.study_votes import read_study
from plenoscope.core.study.study_file import StudyFile
from plenoscope.render import Engine
from plenoscope.viewer.report.analysis.figures import draw_figure
from plenoscope.viewer.session.calibration import CalibrationWindow
from plenoscope.viewer.session.operator import OperatorWindow
from plenoscope.viewer.window.app import start_qt

IMAGES = Path(__file__).resolve().parents[1] / "images"

_DEGRADE = "demo/reference --scene still-life --central 3 --bpp 0.05,0.1,0.3,1 --out stimuli/"
_COMMANDS = (
    f"degrade x265 {_DEGRADE}",
    f"degrade interpolate {_DEGRADE} --step 2 --method flow",
    "study new stimuli/ --modes passive,interactive --out study.toml",
    "study simulate study.toml --observers 40 --labs 2",
)
_READINGS = {
    "width_mm": "531",
    "distance_mm": "950",
    "black": "0.12",
    "peak": "120",
    "gamma": "2.2",
    "white_x": "0.3127",
    "white_y": "0.329",
    "ambient_lux": "15",
}


def wait(until: Callable[[], object], seconds: float = 120) -> None:
    loop, timer, end = QEventLoop(), QTimer(interval=20), time.monotonic() + seconds
    timer.timeout.connect(lambda: (until() or time.monotonic() > end) and loop.quit())
    timer.start()
    loop.exec()
    timer.stop()
    if not until():
        raise TimeoutError("a window did not get as far as its picture")


def save(picture: QPixmap, name: str, quality: int = -1) -> None:
    if not picture.save(str(IMAGES / name), quality=quality):
        raise OSError(f"{name} cannot be written")


def calibration() -> None:
    """Leaves the profile `booth`."""
    window = CalibrationWindow(name="booth")
    window.show()
    window.measure.click()
    wait(lambda: window.setup)
    assert window.shown
    window.shown.close()
    for key, text in _READINGS.items():
        window.readings[key].setText(text)
    QTest.qWait(200)
    save(window.grab(), "calibrate.png")  # before saving, which shows the file's path
    window.save.click()
    window.close()


def session(study: Path) -> None:
    """One scripted vote, so that the operator's list has a row."""
    window = OperatorWindow(StudyFile(study), Engine("cpu"))
    window.show()
    wait(lambda: not window.panel.is_busy)

    def fill_in(code: str) -> None:
        window.form.code.setText(code)
        window.form.lab.setText("north")
        window.form.consent.setChecked(True)
        for box in window.form.vision:
            box.setCurrentText("normal")

    fill_in("P01")
    window.start.click()
    wait(lambda: window.runner and window.runner.is_lit)
    runner = window.runner
    assert runner
    QTest.keyClick(runner.screen, Qt.Key.Key_Space)
    wait(lambda: runner.session.watching and runner.is_lit)
    trial = QGuiApplication.primaryScreen().grabWindow(0)
    save(trial.scaledToWidth(1280, Qt.TransformationMode.SmoothTransformation), "trial.jpg", 90)
    QTest.keyClick(runner.screen, Qt.Key.Key_2)
    window.stop.click()
    fill_in("P02")
    QTest.qWait(200)
    save(window.grab(), "operator.png")
    window.close()


def analysis(study: Path) -> None:
    figure = draw_figure(Analysis(read_study(study, simulated=True)), "modes", "png")
    assert figure
    (IMAGES / "analysis.png").write_bytes(figure)


def main(demo: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["XDG_CONFIG_HOME"] = str(folder / "config")  # away from the user's profiles
        (folder / "demo").symlink_to(demo.resolve())
        for command in _COMMANDS:
            program = Path(sys.executable).with_name("plenoscope")
            subprocess.run([program, *command.split()], cwd=folder, check=True)
        start_qt()
        calibration()
        session(folder / "study.toml")
        analysis(folder / "study.toml")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
