"""Whole sessions in the real windows. What was shown is read back from the X server."""

import os
import resource
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest
from making import read_csv
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtWidgets import QApplication
from sitting import Lab, desktop, sleep, wait
from studies import field_scene, save_study, splat_scene

from plenoscope.core import open_scene
from plenoscope.core.display import DisplayProfile
from plenoscope.core.study.route import Pose
from plenoscope.core.study.store import SessionFile
from plenoscope.render import Engine
from plenoscope.viewer.session.replay import Replay
from plenoscope.viewer.session.screen import Screen

pytestmark = pytest.mark.gl

BOTH = ["passive", "interactive"]
KEY = Qt.Key


@pytest.fixture
def open_lab(qtbot):
    labs = []
    yield lambda *arguments: labs.append(Lab(*arguments)) or labs[-1]
    for lab in labs:
        lab.close()


def expected(lab, name, bits):
    """From the files, and not through the study's loader."""
    trial, pose = lab.session.trial, Pose(*lab.session.watching.seen[-1][2:])
    folder = lab.window.file.path.parent / trial.scene
    course = lab.window.panel.survey.casts[trial.scene].courses[trial.mode]
    if (folder / name).is_dir():
        file = folder / name / "lf_{}_{}.ppm".format(*divmod(pose.stop, 3))
        levels, peak = cv2.imread(str(file), cv2.IMREAD_UNCHANGED)[..., ::-1], 1023
    else:
        if trial.scene == "field":
            camera, peak = open_scene(folder / "reference").cameras[pose.stop], 1023
        else:
            camera = course.between(pose) if course.between else course.cameras[pose.stop]
            peak = 255
        rgb = Engine("cpu").render(open_scene(folder / f"{name}.ply"), camera).rgb
        levels = np.floor(rgb.clip(0, 1).astype(float) * peak + 0.5)
    return np.floor(levels / peak * (2**bits - 1) + 0.5)


def recognised(lab):
    """The names of the pictures on the screen, from the left, judged by their pixels alone."""
    bits, trial = lab.screen.bits, lab.session.trial
    shown, names = desktop(bits), []
    versions = {n: expected(lab, n, bits) for n in lab.window.panel.survey.casts[trial.scene].paths}
    grey = round(128 / 255 * (2**bits - 1))
    for x, y, width, height in (place.getRect() for place in lab.runner.places(trial)):
        picture = shown[y : y + height, x : x + width]
        (name,) = (name for name, levels in versions.items() if np.array_equal(picture, levels))
        names.append(name)
        picture[:] = grey
    assert shown.shape == (1080, 1920, 3)
    if trial.task != "dsis":
        assert (shown[: lab.runner.layout.prompt.top()] == grey).all()  # no names, no overlays
    return names


def test_a_whole_session_is_exact_and_its_votes_belong_to_what_was_shown(
    tmp_path, open_lab, plenoscope
):
    scenes = [field_scene(tmp_path), splat_scene(tmp_path)]
    lab = open_lab(save_study(tmp_path, scenes, modes=BOTH, pairs={"cap": 2}))
    lab.start()
    assert lab.screen.devicePixelRatio() == float(os.environ.get("QT_SCALE_FACTOR", 1))
    assert lab.screen.bits == (10 if QApplication.primaryScreen().depth() == 30 else 8)
    ratings, pairs = [], []
    opinion = {"mild": -1, "harsh": -2, "splats": -2, "thin": -1, "thinner": -1}
    while lab.reach_trial():
        trial = lab.session.trial
        recognised(lab)
        lab.look()
        left, right = recognised(lab)
        if trial.stage == 1:
            rated = right if left == "reference" else left
            button = 4 + opinion[rated] * (1 if rated == right else -1)
            ratings.append((trial.mode, trial.scene, rated, str(opinion[rated])))
        else:
            button = 1 + (right < left)
            pairs.append((trial.mode, min(left, right), max(left, right)))
        lab.click(button) if trial.number % 2 else lab.key(KEY.Key_0 + button)
        assert len(SessionFile(lab.session.file.path).votes) == trial.number

    assert (len(ratings), len(pairs), lab.session.notice) == (10, 4, "finished")
    plenoscope("study", "export", tmp_path / "study.toml", "--out", tmp_path / "out")
    rows = read_csv(tmp_path / "out/ratings.csv")
    assert [(r["mode"], r["scene"], r["stimulus"], r["score"]) for r in rows] == ratings
    rows = read_csv(tmp_path / "out/pairs.csv")
    assert [(r["mode"], r[r["choice"]], r["ab"[r["choice"] == "a"]]) for r in rows] == pairs
    moves = [row for row in read_csv(tmp_path / "out/poses.csv") if float(row["time"]) > 0]
    assert len(moves) == 7
    assert all(float(m["x"]) < 0 < float(m["y"]) and float(m["delay"]) > 0 for m in moves)


@pytest.mark.parametrize(("scale", "depth"), [(1.25, 24), (1.5, 24), (2, 24), (1, 30)])
def test_it_is_as_exact_under_desktop_scaling_and_at_ten_bits(tmp_path, scale, depth):
    test = test_a_whole_session_is_exact_and_its_votes_belong_to_what_was_shown.__name__
    options = "-q", "-o", f"xvfb_colordepth={depth}", f"--basetemp={tmp_path}"
    done = subprocess.run(
        [sys.executable, "-m", "pytest", f"{__file__}::{test}", *options],
        env=os.environ | {"QT_SCALE_FACTOR": str(scale)},
        capture_output=True,
        text=True,
    )
    assert "1 passed" in done.stdout, done.stdout + done.stderr


@pytest.mark.parametrize(("method", "trials"), [("acr", 4), ("dsis", 3), ("pc", 3)])
def test_the_other_methods_store_what_was_shown(tmp_path, open_lab, method, trials):
    lab = open_lab(save_study(tmp_path, [field_scene(tmp_path)], method=method, pairs={"cap": 3}))
    lab.start()
    while lab.reach_trial():
        lab.look()
        names = recognised(lab)
        lab.key(KEY.Key_2)
        vote = lab.session.file.votes[-1]
        assert (vote.stimulus, vote.score) == (names[-1], None if method == "pc" else 2)
    assert len(lab.session.file.votes) == trials


@pytest.fixture
def lab(tmp_path, open_lab):
    lab = open_lab(save_study(tmp_path, [field_scene(tmp_path)], method="dscs"))
    lab.start()
    lab.reach_trial()
    return lab


def test_only_a_fresh_press_on_lit_buttons_votes(lab):
    votes = lab.session.file.votes
    lab.key(KEY.Key_3)
    lab.mouse(QEvent.Type.MouseButtonPress, lab.button(3))
    lab.look()
    lab.mouse(QEvent.Type.MouseButtonRelease, lab.button(3))
    lab.key(KEY.Key_8)
    assert not votes
    lab.key(KEY.Key_3)
    lab.key(KEY.Key_3)
    lab.reach_trial()
    lab.look()
    lab.key(KEY.Key_3, repeat=True)
    assert len(votes) == 1


def test_an_interactive_vote_waits_for_movement_within_bounds(tmp_path, open_lab):
    scenes = [field_scene(tmp_path)]
    lab = open_lab(save_study(tmp_path, scenes, modes="interactive", timing={"min_movement": 1}))
    lab.start()
    lab.reach_trial()
    for key in [KEY.Key_Right] * 3:
        lab.key(key)
        sleep(0.15)
    assert not lab.session.can_vote
    lab.key(KEY.Key_Up)
    wait(lambda: lab.session.can_vote)
    assert [seen.stop for seen in lab.session.watching.seen] == [4, 5, 2]


def test_a_stall_is_recorded_in_its_own_trial(lab):
    for stall in (0, 1.0, 0):
        lab.reach_trial()
        time.sleep(stall)
        sleep(0.1)
        lab.look()
        lab.key(KEY.Key_4)
    file = SessionFile(lab.session.file.path)
    before, during, after = (vote.dropped for vote in file.votes)
    assert during >= 58
    assert max(before, after) < during / 2
    assert file.votes[1].late >= 1
    intervals, poses = file.logs()[2]
    assert max(intervals) >= 1
    assert [seen.stop for seen in poses[:9]] == [0, 1, 2, 5, 4, 3, 6, 7, 8]  # none is skipped


def test_with_vsync_each_view_is_held_for_whole_refreshes(tmp_path, open_lab, monkeypatch):
    swapped = Screen._swapped

    def at_the_next_refresh(screen):
        time.sleep(-time.perf_counter() % (1 / 25))
        swapped(screen)

    monkeypatch.setattr(Screen, "_swapped", at_the_next_refresh)
    lab = open_lab(save_study(tmp_path, [field_scene(tmp_path)], viewing={"rate": 8}))
    assert "play at 8.3 a second, not 8" in lab.findings
    lab.start()
    assert lab.session.setup.vsync
    assert lab.session.setup.refresh_hz == pytest.approx(25, rel=0.02)
    lab.reach_trial()
    lab.look()
    watching = lab.session.watching
    assert np.median(np.diff([seen.time for seen in watching.seen])) == pytest.approx(0.12, 0.1)
    assert np.median(watching.intervals) == pytest.approx(0.04, 0.1)


def test_a_pause_hides_the_trial_and_starts_it_again(lab):
    lab.look()
    lab.window.pause.click()
    sleep(0.1)
    shown = desktop()
    assert (shown.min(axis=2) == shown.max(axis=2)).all()
    lab.key(KEY.Key_4)
    lab.reach_trial()
    assert (lab.session.trial.number, lab.session.can_vote) == (1, False)
    lab.look()
    lab.key(KEY.Key_4)
    assert lab.session.file.votes[0].restarts == 1


def test_a_full_disk_pauses_and_loses_nothing(lab):
    lab.look()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        lab.key(KEY.Key_2)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert lab.session.notice == "paused"
    assert "has room" in lab.window.status.text()
    lab.reach_trial()
    lab.look()
    lab.key(KEY.Key_6)
    assert [(v.trial, v.button) for v in SessionFile(lab.session.file.path).votes] == [(1, 6)]


def test_a_known_code_resumes_only_when_confirmed_and_can_be_removed(lab):
    lab.look()
    lab.key(KEY.Key_4)
    window, path = lab.window, lab.session.file.path
    window.stop.click()
    window.form.code.setText(" 01")
    window.form.lab.setText("NORTH")
    assert (window.start.text(), window.start.isEnabled()) == ("Resume", False)
    lab.start()
    assert (lab.session.file.path, lab.session.trial.number) == (path, 2)
    window.stop.click()
    lab.fill_in()
    for answer in ("Cancel", "Delete"):
        assert path.exists()

        def press(answer=answer):
            buttons = QApplication.activeModalWidget().buttons()
            next(b for b in buttons if answer in b.text()).click()

        QTimer.singleShot(50, press)
        window.remove.click()
    assert not path.exists()


def test_a_session_that_no_longer_opens_is_not_begun_anew(lab):
    window, path = lab.window, lab.session.file.path
    window.stop.click()
    lab.fill_in()
    assert window.form.known.text().endswith("to go: 3 passive ratings.")
    path.write_bytes(path.read_bytes()[:5000])
    window.start.click()
    wait(lambda: window.runner or "no longer opens" in window.status.text())
    assert list(path.parent.iterdir()) == [path]


def test_a_stimulus_or_study_that_changes_is_never_shown_as_the_old_one(tmp_path, lab, open_lab):
    view = tmp_path / "field" / lab.session.file.trials[2].rated
    view = view / "lf_0_0.ppm" if view.is_dir() else view.with_suffix(".ply")
    content = view.read_bytes()
    view.write_bytes(content[:-2] + b"\0\1")
    for _ in range(2):
        lab.reach_trial()
        lab.look()
        lab.key(KEY.Key_4)
    wait(lambda: lab.session.notice == "paused")
    assert "has changed" in lab.window.status.text()
    view.write_bytes(content)
    assert lab.reach_trial()
    lab.window.stop.click()

    file = save_study(tmp_path, [field_scene(tmp_path)], method="dscs", timing={"grey": 1})
    lab.fill_in(observer="02")
    lab.window.start.click()
    wait(lambda: "has been edited" in lab.window.status.text())
    assert "stop: Sessions that would no longer count: 1" in open_lab(file).findings


@pytest.mark.parametrize("mishap", ["covered", "resized"])
def test_a_screen_that_is_not_as_measured_pauses(lab, mishap):
    wait(lab.screen.isActive)
    lab.window.activateWindow() if mishap == "covered" else lab.screen.resize(900, 700)
    wait(lambda: lab.session.notice == "paused", 5)


def test_the_operator_records_consent_vision_and_answers(tmp_path, open_lab):
    questions = [{"name": "age"}, {"name": "expert", "choices": ["no", "yes"]}]
    lab = open_lab(save_study(tmp_path, [field_scene(tmp_path)], question=questions))
    for warning in ("in software", "no vsync", "uncalibrated"):
        assert warning in lab.findings
    form = lab.window.form
    form.code.setText("7")
    form.lab.setText("north")
    assert not lab.window.start.isEnabled()
    form.vision[0].setCurrentText("normal")
    form.answers["age"].setText("31")
    form.answers["expert"].setCurrentText("yes")
    lab.start()
    stored = SessionFile(lab.session.file.path)
    taken, run = stored.header.intake, stored.runs[0]
    assert (taken.consent, taken.acuity) == (True, "normal")
    assert taken.answers == {"age": "31", "expert": "yes"}
    assert (run.width, run.bits_requested, run.bits_granted, run.engine) == (1920, 10, 8, "cpu")
    assert "llvmpipe" in run.renderer


@pytest.mark.parametrize(
    ("viewing", "rate", "cause"),
    [({"size": [1000, 700]}, 1, "crop = [950, 940]"), ({"size": [900, 900]}, 1000, '"snap"')],
)
def test_what_does_not_fit_or_is_too_slow_is_refused(tmp_path, open_lab, viewing, rate, cause):
    scenes = [splat_scene(tmp_path, **viewing)]
    lab = open_lab(save_study(tmp_path, scenes, modes="interactive", timing={"min_rate": rate}))
    lab.fill_in()
    assert lab.findings.startswith("stop")
    assert cause in lab.findings
    assert not lab.window.start.isEnabled()


def test_a_profile_s_correction_and_a_crop_reach_the_screen(tmp_path, open_lab):
    (tmp_path / "invert.cube").write_text("LUT_1D_SIZE 2\n1 1 1\n0 0 0\n")
    profile = DisplayProfile(name="a", date="2027-01-04", width=1920, height=1080, refresh_hz=60)
    profile.save(tmp_path / "a.json", tmp_path / "invert.cube")
    file = save_study(tmp_path, [field_scene(tmp_path)], viewing={"crop": [101, 50]})
    lab = open_lab(file, tmp_path / "a.json")
    lab.start()
    lab.reach_trial()
    x, y, width, height = lab.runner.places(lab.session.trial)[0].getRect()
    shown, plain = desktop(), expected(lab, lab.session.trial.left, 8)
    assert np.array_equal(shown[y : y + height, x : x + width], 255 - plain[23:73, 14:115])
    assert (shown[0] == 127).all()
    assert SessionFile(lab.session.file.path).runs[0].profile.correction.startswith("invert-")


@pytest.mark.parametrize("make", [field_scene, splat_scene])
def test_a_replay_ends_on_the_pixels_that_the_observer_voted_on(tmp_path, open_lab, make):
    scenes = [make(tmp_path)]
    lab = open_lab(save_study(tmp_path, scenes, modes="interactive", viewing={"movement": "free"}))
    lab.start()
    lab.reach_trial()
    first = desktop()[:900]
    lab.look()
    last = desktop()[:900]
    lab.key(KEY.Key_4)
    lab.window.stop.click()
    assert not np.array_equal(first, last)

    screen = Screen(QApplication.primaryScreen())
    replay = Replay(screen, lab.window.panel.survey, SessionFile(lab.session.file.path), 1)
    screen.play(replay)
    wait(lambda: replay.position > 0 and np.array_equal(desktop()[:900], last))
    screen.close()
    replay.close()
