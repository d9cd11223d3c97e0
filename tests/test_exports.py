"""Figures and videos from the window, against the files' own pixels."""

import re
import zlib
from dataclasses import replace

import av
import numpy as np
import pytest
from driving import Driver
from making import command, image, noisy, psnr, save_field, sliding_texture
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QFileDialog

from plenoscope.core import open_scene
from plenoscope.core.image import read_image, write_image
from plenoscope.core.metrics.apart import Terms
from plenoscope.render import Lens
from plenoscope.render.overlay import RAMP
from plenoscope.viewer.window import figure

pytestmark = pytest.mark.gl

VIEWS = sliding_texture(3, 3)
WORST = 5
SCALE = 4  # that brings 128 pixels to at least 480


@pytest.fixture
def driver(qtbot, tmp_path):
    damaged = noisy(VIEWS, 0.01)
    damaged[1, 2, 20:34, 90:104] = 0.5
    for name, views in {"ref": VIEWS, "damaged": damaged, "noisy": noisy(VIEWS, 0.1)}.items():
        save_field(tmp_path / name, views)
    return Driver(qtbot, [tmp_path / "damaged", tmp_path / "noisy"], tmp_path / "ref")


@pytest.fixture
def saving(monkeypatch):
    return lambda path, kind="": monkeypatch.setattr(
        QFileDialog, "getSaveFileName", lambda *_: (str(path), kind)
    )


def stored(folder, view):
    return open_scene(folder).pictures[view].image().samples


def enlarged(pixels, factor):
    return np.kron(pixels, np.ones((factor, factor, 1), np.uint8))


def cut(pixels, area, border=0):
    x, y, width, height = area.toRect().adjusted(border, border, -border, -border).getRect()
    return pixels[y : y + height, x : x + width]


def settled(driver):
    form = driver.window.exports.form
    driver.qtbot.waitUntil(lambda: not form.worker.is_busy)
    return form


def test_a_figure_has_the_files_pixels_an_inset_and_the_legend(driver, tmp_path, saving):
    driver.keys("N")
    driver.keys("Ctrl+E")
    sheet = (form := settled(driver)).preview.sheet
    saving(tmp_path / "figure", "*.png")
    form.accept()
    driver.settle()
    saved = read_image(tmp_path / "figure.png").samples
    (_, left), (test, middle), (_, right) = sheet.places()
    x, y, side, _ = sheet.figure.box
    assert x < 97 < x + side and y < 27 < y + side
    assert test.lines == ["damaged", f"SSIM {driver.shot.score.value:.4f}"]
    for name, area in ("ref", left), ("damaged", middle):
        own = stored(tmp_path / name, WORST)
        assert np.array_equal(cut(saved, area)[:40], enlarged(own, SCALE)[:40])
        detail = enlarged(own[y : y + side, x : x + side], 4 * SCALE)
        assert np.array_equal(cut(saved, sheet.inset(area), 2), detail[2:-2, 2:-2])
        assert sheet.inset(area).bottomLeft() == area.bottomLeft()
    assert np.array_equal(cut(saved, right)[:40], enlarged(driver.shot.shown, SCALE)[:40])
    bar = saved[int(right.bottom()) + 14, int(right.left()) : int(right.right())]
    assert {tuple(colour) for colour in bar} - {(255, 255, 255)} == set(map(tuple, RAMP))


def test_the_inset_moves_and_a_pdf_loses_nothing(driver, tmp_path, saving):
    driver.keys("Ctrl+E")
    form = settled(driver)
    page, sheet = form.preview.page(), form.preview.sheet
    point = QPointF(20 * SCALE, 70 * SCALE) * (page.width() / sheet.width) + page.topLeft()
    driver.click(form.preview, point)
    form.zoom.setValue(2)
    form.every_test.setChecked(True)
    made = settled(driver).preview.sheet.figure
    assert made.box == pytest.approx((10, 60, 20, 20), abs=1)
    assert [[bool(panel) for panel in row] for row in made.rows] == [[1, 1, 1], [0, 1, 1]]
    saving(tmp_path / "figure.pdf")
    form.accept()
    driver.settle()
    streams = re.findall(
        rb"stream\r?\n(x.*?)endstream", (tmp_path / "figure.pdf").read_bytes(), re.S
    )
    contents = [zlib.decompressobj().decompress(stream) for stream in streams]
    assert enlarged(stored(tmp_path / "noisy", 4), SCALE).tobytes() in contents


def frames_of(path):
    with av.open(str(path)) as video:
        return [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]


def test_a_video_shows_the_reference_beside_the_test_along_the_serpentine(driver, tmp_path, saving):
    driver.keys("2", "H", "B")
    saving(tmp_path / "views.mp4")
    driver.window.exports.ask_video(orbit=False)
    driver.settle()
    for frame, view in zip(
        frames_of(tmp_path / "views.mp4"), [0, 1, 2, 5, 4, 3, 6, 7, 8], strict=True
    ):
        both = np.hstack([stored(tmp_path / name, view) for name in ("ref", "noisy")])
        assert psnr(frame[60:] / 255, enlarged(both, SCALE)[60:] / 255) > 28


def test_a_stopped_video_leaves_no_file(driver, tmp_path):
    driver.window.exports.save_video(tmp_path / "out/orbit.mp4", orbit=True)
    driver.keys("Esc")
    driver.window.close()
    assert not list(tmp_path.glob("out/*"))


def test_the_command_saves_both_with_no_display(driver, tmp_path):
    outputs = f"--figure={tmp_path}/f.png", f"--video={tmp_path}/v.mp4", "--orbit"
    ended = command("view", tmp_path / "noisy", f"--ref={tmp_path}/ref", *outputs, DISPLAY=None)
    assert ended.returncode == 0, ended.stderr
    assert read_image(tmp_path / "f.png").size[0] > 3 * 128 * SCALE
    assert len(frames_of(tmp_path / "v.mp4")) == 120


def test_many_tests_wrap_and_a_refocused_figure_says_so(qtbot, tmp_path):
    tests = [save_field(tmp_path / f"t{i}", noisy(VIEWS, 0.01 * i)).path for i in range(1, 7)]
    workspace = Driver(qtbot, tests, save_field(tmp_path / "ref", VIEWS).path).workspace
    request = replace(workspace.request, lens=Lens(aperture=1))
    made = figure.compose(workspace.photographer, request, range(6), Terms())
    assert [sum(map(bool, row)) for row in made.rows] == [4, 3, 3, 3]
    assert made.panels[0].lines[1].endswith(", refocused")


def test_no_export_replaces_a_mask(driver, tmp_path, plenoscope):
    write_image(mask := tmp_path / "mask.png", image(np.ones_like(VIEWS[0, 0])))
    before, options = mask.read_bytes(), (f"--ref={tmp_path}/ref", f"--mask={mask}")
    assert "own pictures" in plenoscope.refused(
        "view", tmp_path / "noisy", *options, f"--figure={mask}"
    )
    assert mask.read_bytes() == before
