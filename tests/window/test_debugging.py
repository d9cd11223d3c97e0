"""The window's tools for finding what is wrong with splats."""

from dataclasses import replace

import numpy as np
import pytest
from driving import Driver
from making import (
    DOG,
    psnr,
    random_splats,
    with_floaters,
)
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtWidgets import QFileDialog, QMessageBox
from window_scenes import CAMERAS

from plenoscope.core import open_scene
from plenoscope.core.formats import ply
from plenoscope.render import Engine
from plenoscope.render.scoring import Options

pytestmark = pytest.mark.gl


def test_between_photos_the_map_is_the_cross_reference_one(capture):
    shots = []
    assert capture.shot.layer == "heatmap"
    capture.workspace.frames.arrived.connect(lambda: shots.append(capture.shot))
    capture.drag(60, 10)
    assert shots and all(s.layer == "heatmap" and s.judge.name == "cross-warp" for s in shots)
    assert "No reference" in capture.keys("H").notice
    capture.keys("H")
    shot = capture.keys("Right")
    assert shot.layer == "heatmap" and shot.request.camera.matches(CAMERAS[1])


def test_masks_and_fits_are_named_beside_their_scores(capture):
    sidebar, before = capture.window.sidebar, capture.shot.score.value
    capture.click(sidebar.scoring.mask_box, QPoint(8, sidebar.scoring.mask_box.height() // 2))
    sidebar.scoring.fit_box.setCurrentIndex(1)
    sidebar.scoring.fit_box.activated.emit(1)
    shot = capture.settle()
    assert sidebar.heading.text() == "Mean SSIM, masked, global colour fit"
    assert before < 0.99 < shot.score.value
    assert np.isnan(shot.distortion[10, 100])


def test_a_floater_is_blamed_picked_hidden_restored_and_saved(qtbot, scenes, tmp_path, monkeypatch):
    clean = random_splats(400)
    place = CAMERAS[0].unproject(30, 30, 2.0)
    ply.write(tmp_path / "a.ply", with_floaters(clean, [place], 0.08, (1, 0, 1)))
    driver = Driver(qtbot, [tmp_path / "a.ply"], scenes / "capture")
    panel, before = driver.window.gaussians, driver.workspace.sheet.values.copy()
    shot = driver.keys("J")
    assert (shot.layer, panel.table.model().index(0, 0).data()) == ("blame", "400")
    assert shot.shown[30, 30].sum() > 400 > shot.shown[100, 140].sum()
    picture = driver.place()
    driver.keys("J", "I")
    corner = picture.topLeft() + QPointF(28, 28) * picture.width() / 160
    assert driver.click(driver.canvas, corner).marked[30, 30, 1] > 0.7
    driver.drag(20, 20, start=corner.toPoint())
    assert driver.window.inspector.case.selected.tolist() == [19, 400]
    driver.click(panel.table.viewport(), QPoint(10, 8))
    assert psnr(driver.keys("Del").frame.rgb, Engine("cpu").render(clean, CAMERAS[0]).rgb) > 80
    assert driver.workspace.sheet.values[0, 0, 0] > before[0, 0, 0]
    assert (
        f"{before.mean():.4f} → {driver.workspace.sheet.values.mean():.4f}" in panel.summary.text()
    )
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Cancel)
    driver.keys("Ctrl+W", "Ctrl+Q")
    assert driver.window.isVisible() and driver.window.inspector.has_unsaved
    failures = []
    driver.workspace.failed.connect(failures.append)
    for name in ("a.ply", "cleaned.ply"):
        monkeypatch.setattr(
            QFileDialog, "getSaveFileName", lambda *_, n=name: (str(tmp_path / n), "")
        )
        driver.keys("Ctrl+Shift+S")
    assert (len(failures), len(open_scene(tmp_path / "a.ply"))) == (1, 401)
    assert np.array_equal(open_scene(tmp_path / "cleaned.ply").means, clean.means)
    assert not driver.window.inspector.has_unsaved
    driver.keys("Ctrl+Z")
    assert np.array_equal(driver.workspace.sheet.values, before)


def test_the_sh_cap_and_the_count_are_shown_and_named(capture):
    splats = random_splats(400)
    shot = capture.keys("Ctrl+D", "Ctrl+D", "Y")
    assert (
        psnr(
            shot.frame.rgb,
            Engine("cpu").render(replace(splats, sh=splats.sh[:, :4]), CAMERAS[0]).rgb,
        )
        > 80
    )
    assert capture.workspace.comparison.tests[0].name == "splats (SH 1)"
    assert shot.layer == "count"
    assert np.array_equal(shot.counts > 0, shot.frame.alpha > 0)


def test_scouted_places_join_the_worst_views(capture):
    shot = capture.keys("G")
    places = capture.workspace.places
    assert [key[2] for key in capture.window.worst.keys[:2]] == places[:2]
    assert np.allclose(shot.request.camera.position, places[0].camera.position)
    assert (shot.judge.name, shot.score.value) == ("cross-warp", places[0].value)
    assert np.allclose(capture.keys("N").request.camera.position, places[1].camera.position)
    capture.keys("Ctrl+D")
    assert {p.camera for p in capture.workspace.places} == {p.camera for p in places}
    assert capture.workspace.places[0].value != places[0].value


def test_hints_name_a_cropped_background_and_graded_colours(qtbot, data):
    driver = Driver(qtbot, [data / DOG], data / "captures/plush-dog")
    notes, workspace = driver.window.sidebar.notes, driver.workspace
    assert "of the picture empty" in notes.text()
    workspace.set_options(masked := Options(data / "captures/plush-dog/masks"))
    driver.settle()
    assert "colour fit would gain" in notes.text()
    workspace.set_options(replace(masked, color_fit="view"))
    driver.settle()
    assert not notes.text()
