"""Opening, following, remembering and closing scenes in the window."""

import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from driving import LEFT, PLAIN, Driver
from making import (
    psnr,
    random_splats,
    save_field,
    sliding_texture,
)
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog
from window_scenes import HOME, VIEWS, WORST, stored
from writing import save_yuv, snaked

from plenoscope.core.formats import ply
from plenoscope.core.image import read_image
from plenoscope.render import Engine
from plenoscope.render.scoring import Options
from plenoscope.viewer.window.memory import Memory
from plenoscope.viewer.window.sources import Sources
from plenoscope.viewer.window.workspace import prepare_navigator, window_scorer

pytestmark = pytest.mark.gl


def drop(driver, paths, point):
    content = QMimeData()
    content.setUrls([QUrl.fromLocalFile(path) for path in paths])
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(QPointF(point), Qt.DropAction.CopyAction, content, LEFT, PLAIN)
        QApplication.sendEvent(driver.window, event)
    driver.settle()
    return [entry.name for entry in driver.workspace.comparison.entries]


def test_dropping_opens_and_bad_input_leaves_the_window_alive(qtbot, scenes, tmp_path):
    driver, middle, left = Driver(qtbot, []), QPoint(700, 400), QPoint(50, 300)
    assert drop(driver, [scenes / "ref", scenes / "noisy"], middle) == ["ref", "noisy"]
    (tmp_path / "cut.ply").write_bytes((scenes / "splats.ply").read_bytes()[:-99])
    assert drop(driver, [tmp_path / "cut.ply"], middle) == ["ref", "noisy"]
    assert driver.window.banner.isVisible()
    assert "cut.ply: is cut short" in driver.window.banner.message.text()
    assert drop(driver, [scenes / "damaged"], left) == ["ref", "noisy", "damaged"]
    assert driver.keys("2", "N").request.view == WORST


def test_a_view_that_cannot_be_read_is_named_and_never_shown_stale(qtbot, scenes, tmp_path):
    cut = save_field(tmp_path, VIEWS).pictures[HOME + 1].path
    cut.write_bytes(cut.read_bytes()[:-9])
    driver = Driver(qtbot, [tmp_path], scenes / "ref")
    assert cut.name in driver.window.banner.message.text()
    assert driver.keys("Right") is None
    assert driver.keys("Right").request.view == HOME + 2


def test_the_file_menu_opens_and_saves(qtbot, scenes, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(scenes / "ref"))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "saved"), ""))
    driver = Driver(qtbot, [])
    driver.keys("Ctrl+Shift+O")
    driver.keys("Ctrl+S")
    assert np.array_equal(read_image(tmp_path / "saved.png").samples, stored(scenes / "ref", HOME))


def test_a_dialog_asks_what_a_file_does_not_say_and_another_mirrors_the_grid(qtbot, tmp_path):
    views = sliding_texture(3, 3)
    path = save_yuv(tmp_path / "decoded.yuv", snaked(views))
    driver = Driver(qtbot, [])
    driver.workspace.open(Sources((path,)))
    driver.settle()
    form = driver.window.files.form
    form.boxes["size"].setEditText("wide")
    form.accept()
    assert "size" in form.mistake.text()
    form.boxes["size"].setEditText("128 x 96")
    form.boxes["pixel_format"].setEditText("yuv444p10le")
    form.accept()
    driver.settle()
    assert driver.workspace.field.shape == (3, 3)
    driver.window.files.edit_test()
    form = driver.window.files.form
    assert form.boxes["grid.first"].lineEdit().placeholderText() == "down"
    form.boxes["grid.first"].setEditText("up")
    form.accept()
    driver.settle()
    assert np.abs(driver.workspace.field.pictures[0].image().to_float() - views[2, 0]).max() < 0.01
    assert "decoded.yuv" in (tmp_path / "scene.toml").read_text()


def test_newer_checkpoints_are_shown_and_scored_from_the_same_place(qtbot, scenes, tmp_path):
    def waited():
        before = driver.workspace.comparison
        qtbot.waitUntil(lambda: driver.workspace.comparison is not before, timeout=20_000)
        return driver.settle()

    right = random_splats(400)
    ply.write(tmp_path / "splat_100.ply", replace(right, sh=right.sh * 0.3))
    driver = Driver(qtbot, [tmp_path], scenes / "capture")
    failures, first = [], driver.workspace.sheet.values.copy()
    driver.workspace.failed.connect(failures.append)
    camera = driver.drag(40, 10).request.camera
    driver.keys("+")
    place = driver.place()
    (tmp_path / "splat_200.ply").write_bytes((scenes / "splats.ply").read_bytes()[:9000])
    qtbot.wait(2500)  # a trainer that stalls half-way through its file
    ply.write(tmp_path / "splat_200.ply", right)
    assert waited().request.camera.matches(camera)
    assert driver.place() == place
    assert psnr(driver.shot.frame.rgb, Engine("cpu").render(right, camera).rgb) > 80
    assert (driver.workspace.sheet.values > first).all()
    assert not failures


def test_the_layout_and_recent_scenes_are_remembered(qtbot, scenes, tmp_path, monkeypatch):
    monkeypatch.chdir(scenes)
    memory = Memory(file := tmp_path / "window.json")
    file.write_text("{damaged")
    first = Driver(qtbot, [Path("noisy")], memory=memory)
    first.workspace.open(first.workspace.sources.against(Path("ref")))
    first.settle()
    first.window.resize(1111, 666)
    first.window.sidebar.parent().moveSplitter(333, 1)
    first.window.close()
    monkeypatch.chdir(tmp_path)
    second = Driver(qtbot, [], memory=memory)
    assert second.window.size().toTuple() == (1111, 666)
    (button,) = second.window.welcome.recent
    assert button.isVisible() and button.text() == f"noisy against {scenes.name}/ref"
    second.click(button, QPoint(9, 9))
    assert second.workspace.sources == Sources((scenes / "noisy",), scenes / "ref")
    assert second.window.sidebar.width() == 333
    assert not second.window.welcome.isVisible()
    assert QApplication.focusWidget() is second.canvas


def test_options_chosen_while_a_checkpoint_loads_are_kept(capture):
    workspace = capture.workspace
    newer = window_scorer(workspace.sources.open(), workspace.engine, Options())
    workspace.set_options(Options(color_fit="view"))
    workspace.adopt(workspace.sources, newer, prepare_navigator(newer, (99, 99)), following=True)
    capture.settle()
    assert (workspace.comparison, workspace.options.color_fit) == (newer.comparison, "view")


def test_closed_scenes_are_freed(capture):
    capture.keys("J")
    capture.drag(30, 0)
    splats = weakref.ref(capture.workspace.comparison.splats)
    capture.keys("Ctrl+W")
    capture.qtbot.waitUntil(lambda: splats() is None)
    assert capture.window.welcome.isVisible()


def test_a_list_of_stimuli_opens_as_its_scene(qtbot, scenes, tmp_path):
    rows = f"scene,stimulus,path\na,reference,{scenes}/ref\na,coded,{scenes}/noisy\n"
    (tmp_path / "stimuli.csv").write_text(rows)
    driver = Driver(qtbot, [])
    assert drop(driver, [tmp_path], QPoint(700, 400)) == ["ref", "noisy"]
    (tmp_path / "stimuli.csv").write_text(rows + f"b,coded,{scenes}/noisy\n")
    drop(driver, [tmp_path], QPoint(700, 400))
    assert "lists 2 scenes" in driver.window.banner.message.text()
