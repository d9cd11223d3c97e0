"""What the window shows, and moving about in it."""

import re
from pathlib import Path

import numpy as np
import pytest
from driving import LEFT, PLAIN, RIGHT, Driver
from making import (
    psnr,
    python,
    save_field,
    sliding_texture,
)
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QLabel
from window_scenes import HOME, SECOND, VIEWS, WORST, stored

from plenoscope.core import open_scene
from plenoscope.core.image import read_image
from plenoscope.render import Engine
from plenoscope.viewer.window import canvas
from plenoscope.viewer.window.menus import key_rows

pytestmark = pytest.mark.gl


def test_n_goes_to_the_worst_views_and_boxes_the_damage(fields):
    shot = fields.keys("N")
    x, y, width, height = shot.box
    assert shot.request.view == WORST
    assert x < 95 < x + width < x + 50 and y < 65 < y + height < y + 50
    scale, screen = fields.place().width() / 128, fields.on_screen()
    assert tuple(screen[round(scale * y), round(scale * (x + 9))]) == (79, 224, 255)
    assert screen[int(scale * 65), int(scale * 95)].sum() > 500  # hot
    assert fields.keys("N").request.view == SECOND
    assert fields.keys("P").request.view == WORST
    assert fields.keys("2", "N").request.view == fields.workspace.worst_views()[0]


@pytest.mark.parametrize("has_gpu", [False, True])
def test_picking_and_flipping_show_the_files_pixels(request, scenes, monkeypatch, has_gpu):
    monkeypatch.setattr(canvas, "_has_gpu", lambda: has_gpu)
    fields = request.getfixturevalue("fields")
    fields.keys("H", "Ctrl+0", "Right")
    assert np.array_equal(fields.on_screen(), stored(scenes / "damaged", HOME + 1))
    QTest.keyPress(fields.canvas, Qt.Key.Key_Shift)
    assert np.array_equal(fields.on_screen(), stored(scenes / "ref", HOME + 1))
    QTest.keyRelease(fields.canvas, Qt.Key.Key_Shift)
    fields.keys("2", "Up", "B")
    assert np.array_equal(fields.on_screen(0), stored(scenes / "ref", WORST))
    assert np.array_equal(fields.on_screen(1), stored(scenes / "noisy", WORST))


def test_wipe_and_difference(fields, scenes):
    reference, test = (stored(scenes / name, HOME) for name in ("ref", "damaged"))
    fields.keys("H", "Ctrl+0", "V")
    fields.drag(30, 0, start=fields.canvas.rect().center())
    assert np.array_equal(fields.on_screen()[:, :86], reference[:, :86])
    assert np.array_equal(fields.on_screen()[:, 102:], test[:, 102:])
    fields.keys("V", "X")
    assert np.array_equal(fields.on_screen(), 5 * np.abs(reference.astype(int) - test))


@pytest.mark.parametrize("which", ["fields", "capture"])
def test_window_export_and_score_use_the_same_pixels(request, plenoscope, tmp_path, which):
    driver = request.getfixturevalue(which)
    driver.keys("H", "Ctrl+0")
    shot = driver.drag(-37, 21) if which == "fields" else driver.keys("Right")
    shot.request.camera.save(camera := tmp_path / "camera.json")
    for name, scene in zip("rt", driver.workspace.sources.paths, strict=False):
        out = tmp_path / f"{name}.png"
        plenoscope("render", scene, "--camera", camera, "--out", out, "--backend", "cpu")
    assert np.array_equal(driver.on_screen(), read_image(tmp_path / "t.png").samples)
    scored = plenoscope("score", tmp_path / "t.png", "--ref", tmp_path / "r.png", "--out", tmp_path)
    assert f"{shot.score.value:.4f}" in scored
    assert f",{shot.score.value:.10g}," in (tmp_path / "views.csv").read_text()


def test_the_heatmap_follows_a_drag_between_views(fields):
    before = fields.shot
    shot = fields.drag(50, 0)
    assert shot.request.view is None and not shot.request.draft
    assert shot.request.camera.position[0] < 0
    assert shot.layer == "heatmap" and shot.score.value != before.score.value
    assert fields.keys("W").request.camera.position[2] > 0
    assert fields.keys("R").request.view == HOME


def test_panels_show_the_scores_and_move_the_camera(fields):
    window, sheet = fields.window, fields.workspace.sheet
    assert window.sidebar.scenes.score_text(1) == f"{sheet.values[1].mean():.4f}"
    assert fields.click(window.view_map, window.view_map.centre_of(21)).request.view == 21
    assert fields.click(window.plot, QPointF(window.plot.x_of(5), 50)).request.view == 9
    assert fields.click(window.worst, window.worst.tile(1).center()).request.view == SECOND
    window.tabs.setCurrentIndex(1)
    header = window.table.horizontalHeader()
    fields.click(header.viewport(), QPoint(header.sectionPosition(1) + 20, 8))
    assert fields.click(window.table.viewport(), QPoint(20, 8)).request.view == WORST
    fields.keys("M", "M", "M", "M")
    assert window.sidebar.scenes.score_text(0).endswith(" dB")


def test_the_probe_reads_samples(fields, scenes):
    fields.keys("Ctrl+0")
    QTest.mouseMove(fields.canvas, (fields.place().topLeft() + QPointF(30, 20)).toPoint())
    expected = "reference {} {} {}".format(*stored(scenes / "ref", HOME)[20, 30])
    fields.qtbot.waitUntil(lambda: expected in fields.window.status.probe.text())


def test_a_click_focuses_and_the_aperture_blurs_the_rest(qtbot, tmp_path):
    views = VIEWS.copy()
    views[:, :, 48:] = sliding_texture(5, 5, step=4, seed=1)[:, :, 48:]
    save_field(tmp_path, views)
    driver, parts = Driver(qtbot, [tmp_path]), (np.s_[10:35, 15:-15], np.s_[62:85, 15:-15])
    driver.keys(*"]]]]]]")
    for y, sharp, soft in ((-150, *parts), (150, *parts[::-1])):
        rgb = driver.click(driver.canvas, driver.place().center() + QPointF(0, y)).frame.rgb
        assert psnr(rgb[sharp], views[2, 2][sharp]) > 35 > 22 > psnr(rgb[soft], views[2, 2][soft])
    driver.keys("L")
    assert [pair[0].shape for pair in driver.canvas.stage.slices.found.values()] == [(5, 128, 3)]


def test_space_plays_the_serpentine(fields):
    seen = []
    fields.workspace.frames.arrived.connect(lambda: seen.append(fields.shot.request.view))
    QTest.keySequence(fields.canvas, "Space")
    fields.qtbot.waitUntil(lambda: len(seen) >= 4)
    fields.keys("Space")
    assert seen[:4] == [13, 14, 19, 18]
    assert fields.window.player.playing is None


def test_splats_orbit_pan_zoom_and_fly(qtbot, scenes):
    driver = Driver(qtbot, [scenes / "splats.ply"])
    navigator = driver.workspace.navigator
    start = navigator.orbit
    turned = driver.drag(90, 0).request.camera
    assert navigator.orbit.pivot == pytest.approx(start.pivot)
    assert turned.position[0] < start.camera.position[0] - 1
    panned = driver.drag(50, 0, RIGHT).request.camera
    moved = panned.project(start.pivot) - turned.project(start.pivot)
    assert moved[:2] == pytest.approx((50, 0), abs=1)
    driver.wheel(3)
    assert navigator.orbit.distance < 0.8 * start.distance
    here = driver.shot.request.camera
    assert here.project(driver.keys("W").request.camera.position)[2] > 0
    exact = Engine("cpu").render(open_scene(scenes / "splats.ply"), driver.shot.request.camera)
    assert np.array_equal(driver.on_screen()[50:], exact.quantised(255).samples[50:])
    assert [driver.keys(key).layer for key in "ZK"] == ["depth", "alpha"]
    QTest.mouseDClick(driver.canvas, LEFT, PLAIN, driver.canvas.rect().center() - QPoint(60, 0))
    assert driver.settle().request.camera.position != pytest.approx(here.position, abs=0.1)


def test_panels_hide_and_help_lists_the_keys(fields):
    fields.keys("Ctrl+B")
    assert not fields.window.view_map.isVisible()
    fields.keys("?")
    texts = [label.text() for label in fields.window.findChild(QDialog).findChildren(QLabel)]
    assert "Next worst view" in "".join(texts)


def test_qt_can_lend_the_engine_its_context(scenes):
    """As on systems with no EGL."""
    code = """if True:
        import os, sys
        from plenoscope.core import open_scene
        from plenoscope.render import Engine, context
        from plenoscope.viewer.window.app import start_qt
        context.open_context = None
        app, field = start_qt(), open_scene(sys.argv[1])
        print(Engine().render(field, field.rig.camera(0.5, 0)).rgb[40, 60, 0])
    """
    ended = python(code, scenes / "ref", PYOPENGL_PLATFORM="glx")
    assert ended.returncode == 0, ended.stderr
    assert float(ended.stdout) == pytest.approx(VIEWS[2, 2, 40, 61, 0], abs=0.01)


def test_the_manual_lists_the_keys_as_they_are(fields):
    page = (Path(__file__).parents[2] / "docs/keys.md").read_text()
    listed = re.findall(r"^\| `(.+)` \| (.+) \|$", page, re.M)
    assert listed == [row for rows in key_rows(fields.window.menus).values() for row in rows]
