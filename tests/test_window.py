import re
import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from driving import LEFT, PLAIN, RIGHT, Driver
from making import (
    DOG,
    image,
    noisy,
    psnr,
    python,
    random_splats,
    save_capture,
    save_field,
    sliding_texture,
    with_floaters,
)
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLabel, QMessageBox
from writing import save_yuv, snaked

from plenoscope.core import Camera, open_scene
from plenoscope.core.formats import ply
from plenoscope.core.image import read_image, write_image
from plenoscope.render import Engine
from plenoscope.render.scoring import Options
from plenoscope.viewer.window import canvas
from plenoscope.viewer.window.memory import Memory
from plenoscope.viewer.window.menus import key_rows
from plenoscope.viewer.window.sources import Sources
from plenoscope.viewer.window.workspace import prepare_navigator, window_scorer

pytestmark = pytest.mark.gl

VIEWS = sliding_texture(5, 5, step=2)
WORST, SECOND, HOME = 8, 16, 12
LENS = Camera(160, 120, 150, 140, 70, 64)
CAMERAS = [LENS.looking_at((x, -1, 0), (0, 0, 4), (0, -1, 0)) for x in (-3, -1, 1, 3)]


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    damaged = noisy(VIEWS, 0.01)
    damaged[1, 3, 50:80, 80:110] = damaged[3, 1, 20:35, 20:35] = 0.5
    for name, views in {"ref": VIEWS, "damaged": damaged, "noisy": noisy(VIEWS, 0.1)}.items():
        save_field(folder / name, views)
    ply.write(folder / "splats.ply", splats := random_splats(400))
    photos = [image(0.8 * Engine("cpu").render(splats, camera).rgb) for camera in CAMERAS]
    save_capture(folder / "capture", CAMERAS, photos)
    for i in range(4):
        write_image(
            folder / f"capture/masks/photo_{i}.png", image(np.dstack([np.tri(120, 160)] * 3))
        )
    return folder


@pytest.fixture
def fields(qtbot, scenes):
    return Driver(qtbot, [scenes / "damaged", scenes / "noisy"], scenes / "ref")


@pytest.fixture
def capture(qtbot, scenes):
    return Driver(qtbot, [scenes / "splats.ply"], scenes / "capture")


def stored(path, view):
    return open_scene(path).pictures[view].image().samples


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


def test_the_manual_lists_the_keys_as_they_are(fields):
    page = (Path(__file__).parents[1] / "docs/keys.md").read_text()
    listed = re.findall(r"^\| `(.+)` \| (.+) \|$", page, re.M)
    assert listed == [row for rows in key_rows(fields.window.menus).values() for row in rows]


def test_a_list_of_stimuli_opens_as_its_scene(qtbot, scenes, tmp_path):
    rows = f"scene,stimulus,path\na,reference,{scenes}/ref\na,coded,{scenes}/noisy\n"
    (tmp_path / "stimuli.csv").write_text(rows)
    driver = Driver(qtbot, [])
    assert drop(driver, [tmp_path], QPoint(700, 400)) == ["ref", "noisy"]
    (tmp_path / "stimuli.csv").write_text(rows + f"b,coded,{scenes}/noisy\n")
    drop(driver, [tmp_path], QPoint(700, 400))
    assert "lists 2 scenes" in driver.window.banner.message.text()
