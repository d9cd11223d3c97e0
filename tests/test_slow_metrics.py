"""Slow metrics in the window: it never waits for them, and it outlives their process."""

import os
import signal

import numpy as np
import pytest
from driving import Driver
from making import noisy, save_field, sliding_texture
from PySide6.QtTest import QTest

from plenoscope.core.metrics import METRICS
from plenoscope.core.metrics.apart import HELPERS

pytestmark = pytest.mark.gl


@pytest.fixture
def driver(qtbot, tmp_path, calls):
    views = sliding_texture(3, 3)
    save_field(tmp_path / "reference", views)
    save_field(tmp_path / "test", noisy(views, 0.05))
    return Driver(qtbot, [tmp_path / "test"], tmp_path / "reference")


@pytest.fixture
def held(driver, tmp_path, calls, qtbot):
    """With the slow metric in the middle of its first view."""
    (tmp_path / "hold").touch()
    driver.workspace.change(metric=METRICS["slow"])
    qtbot.waitUntil(lambda: len(calls()) == 1, timeout=60_000)
    return driver


def test_the_view_on_screen_comes_first_and_ssim_stands_in_until_then(held, tmp_path, qtbot, calls):
    assert (held.shot.is_pending, held.shot.heat.name, held.shot.layer) == (True, "ssim", "heatmap")
    QTest.keySequence(held.canvas, "Right")  # that drops the view that was being measured
    qtbot.waitUntil(lambda: len(calls()) == 2 and held.shot.request.view == 5, timeout=60_000)
    assert not held.workspace.sheet.scored.any()
    (tmp_path / "hold").unlink()
    shot = held.settle()
    errors = np.abs(shot.reference.to_float() - shot.test.to_float()).mean(axis=2)
    assert (shot.is_pending, shot.heat.name) == (False, "slow")
    assert np.allclose(shot.distortion, errors, atol=1e-3)
    assert held.workspace.sheet.of(0, METRICS["slow"])[5] == shot.score.value
    assert len(calls()) == 1 + 9  # the thumbnails and other views use the maps that were kept
    assert held.keys("Up", "H", "H").heat.name == "slow"
    assert len(calls()) == 10


def test_it_can_be_stopped_and_resumed(held, tmp_path, qtbot):
    assert held.keys("Esc").score.note == "stopped"
    qtbot.waitUntil(lambda: not HELPERS.pids, timeout=10_000)
    assert held.window.status.switch.text() == "Resume scoring"
    (tmp_path / "hold").unlink()
    held.click(held.window.status.switch, held.window.status.switch.rect().center())
    assert held.workspace.sheet.scored.all()
    assert held.shot.heat.name == "slow"


def test_the_window_says_that_the_process_died_and_carries_on(held, tmp_path):
    os.kill(HELPERS.pids[0], signal.SIGKILL)
    (tmp_path / "hold").unlink()
    held.settle()
    assert "was killed" in held.window.banner.message.text()
    assert held.workspace.sheet.usable(0, METRICS["slow"]).all()
    assert held.keys("Right").heat.name == "slow"


def test_closing_ends_the_process(held):
    held.window.close()
    assert not HELPERS.pids


def test_the_window_shows_at_once_what_the_command_has_scored(plenoscope, driver, tmp_path, calls):
    options = "--ref", tmp_path / "reference", "--metric=crash", "--out", tmp_path / "out"
    plenoscope("score", tmp_path / "test", *options)
    before = len(calls())
    driver.workspace.change(metric=METRICS["crash"])
    shot = driver.settle()
    assert driver.window.sidebar.scenes.score_text(0) == "0.0100"
    assert len(calls()) == before
    assert (shot.score.value, shot.heat.name) == (0.01, "ssim")  # it has no map of its own


def test_a_metric_that_is_not_ready_says_why(driver):
    driver.workspace.change(metric=METRICS["unready"])
    driver.settle()
    assert "needs absent" in driver.window.banner.message.text()


def test_a_lone_scene_is_offered_the_metrics_that_need_no_reference(qtbot, tmp_path):
    save_field(tmp_path / "lone", noisy(sliding_texture(2, 2), 0.05))
    driver = Driver(qtbot, [tmp_path / "lone"])
    box = driver.window.sidebar.scoring.metric_box
    assert [box.itemData(i) for i in range(box.count())] == ["brisque", "niqe", "piqe"]
    box.setCurrentIndex(2)
    box.activated.emit(2)
    assert (driver.settle().heat.name, driver.shot.layer) == ("piqe", "heatmap")
    assert len(driver.workspace.worst_views()) == 4
