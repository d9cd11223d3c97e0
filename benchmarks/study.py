"""A 144-trial session in the real windows: 72 stimuli of 13x13 views at 625x434, in both modes.

A script votes after 4 s, so the next trial is loading for more of the time than in a real study.
It needs a display, and takes 12 minutes. An argument gives another number of stimuli a scene.
"""

import gc
import math
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from common import data, row
from PySide6.QtCore import QEvent, QPointF, Qt

from plenoscope.core import open_scene
from plenoscope.core.formats import ply
from plenoscope.core.frame import Frame
from plenoscope.core.image import Image, write_image
from plenoscope.core.study.study_file import StudyFile
from plenoscope.viewer.window import app

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from making import random_splats
from sitting import Lab, wait
from studies import save_study

KINDS = {"png": "light field", "ppm": "light field", "s.ply": "splats"}


def make_study(folder: Path, each: int, scenes: int = 4) -> StudyFile:
    for view, picture in enumerate(open_scene(data("light-fields/shop")).pictures):
        samples = cv2.resize(picture.image(False).samples, (625, 434), interpolation=cv2.INTER_AREA)
        ten = Frame(Image(samples, 255)).quantised(1023)
        name = "lf_{}_{}".format(*divmod(view, 13))
        write_image(folder / f"reference/{name}.ppm", ten)
        write_image(folder / f"ppm/{name}.ppm", Image(ten.samples & 1008, 1023))
        write_image(folder / f"png/{name}.png", Image(samples, 255))
    ply.write(folder / "s.ply", random_splats(20_000))
    paths = [list(KINDS)[i % 3] for i in range(each)]
    stimuli = [{"name": f"v{i}", "path": p, "family": KINDS[p]} for i, p in enumerate(paths)]
    cast = [{"name": f"s{i}", "reference": "reference", "stimulus": stimuli} for i in range(scenes)]
    plan = {"training": 0, "opening": 0, "sitting_minutes": 99, "break_minutes": 99}
    settings = {"method": "dscs", "modes": ["passive", "interactive"], "plan": plan}
    return save_study(folder, cast, {}, timing={"whole_path": False}, **settings)


def resident() -> float:
    """Megabytes."""
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def watch(lab: Lab) -> None:
    """In interactive trials, a mouse that reports every 8 ms or so circles the grid."""
    centre, started = QPointF(lab.runner.places(lab.session.trial)[0].center()), time.perf_counter()

    def move() -> bool:
        t = 2 * (time.perf_counter() - started)
        lab.mouse(QEvent.Type.MouseMove, centre + 160 * QPointF(math.sin(t), math.sin(1.3 * t)))
        return lab.runner.is_lit

    if lab.session.trial.mode == "interactive":
        lab.mouse(QEvent.Type.MouseButtonPress, centre)
        wait(move)
    wait(lambda: lab.runner.is_lit)


def main() -> None:
    gc.set_threshold(50_000, 10, 100)  # as the command does
    app.start_qt()
    with tempfile.TemporaryDirectory() as folder:
        file = make_study(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 18)
        lab, memory, paints = Lab(file), [], {}
        lab.start()
        while lab.reach_trial():
            watch(lab)
            memory.append(resident())
            paints[lab.session.trial.number] = lab.screen.paint_seconds
            lab.key(Qt.Key.Key_4)
        session, logs = lab.session.file, lab.session.file.logs()
        lab.close()

    row(f"{len(memory)} trials on {lab.session.setup.renderer}", "median", "most")
    for quarter, part in enumerate(np.array_split(memory, 4), 1):
        row(f"  memory in quarter {quarter}, MB", f"{np.median(part):.0f}", f"{part.max():.0f}")
    followers = zip(session.trials, session.trials[1:], session.votes[1:], strict=False)
    waits = [1000 * vote.waited for before, trial, vote in followers if before.mode == trial.mode]
    row(
        "  from vote to stimulus beyond the grey, ms",
        f"{np.median(waits):.0f}",
        f"{max(waits):.0f}",
    )
    passive = [vote for vote in session.votes if vote.hold]
    late, views = sum(v.late for v in passive), sum(len(logs[v.trial][1]) for v in passive)
    row(f"  late views in passive playback, of {views}", str(late), f"{late / views:.2%}")

    row("Interactive, ms", "frame, median", "frame, 99%", "delay, median", "paint, median")
    families = {stimulus.name: stimulus.family for stimulus in file.study.scene[0].stimulus}
    frames, delays, painting = (defaultdict(list) for _ in range(3))
    for vote in (vote for vote in session.votes if not vote.hold):
        intervals, poses = logs[vote.trial]
        frames[families[vote.stimulus]] += intervals
        delays[families[vote.stimulus]] += [seen.delay for seen in poses[1:]]
        painting[families[vote.stimulus]].append(paints[vote.trial])
    for family in sorted(frames):
        found = [*np.percentile(frames[family], [50, 99])]
        found += [np.median(times[family]) for times in (delays, painting)]
        row(f"  {family}", *(f"{1000 * seconds:.1f}" for seconds in found))


if __name__ == "__main__":
    main()
