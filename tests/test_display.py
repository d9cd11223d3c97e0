"""Colour corrections, display profiles and the calibration window."""

import datetime
import io
import itertools
import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from PIL import ImageCms
from PySide6.QtCore import Qt
from PySide6.QtGui import QColorSpace
from PySide6.QtTest import QTest
from sitting import desktop, sleep, wait

from plenoscope.core import InputError
from plenoscope.core.display import DisplayProfile, profile_path
from plenoscope.core.image import Image
from plenoscope.core.lut import Lut, read_cube
from plenoscope.render.study.reels import Output
from plenoscope.viewer.session.calibration import CalibrationWindow
from plenoscope.viewer.session.correction import read_correction
from plenoscope.viewer.session.meter import refresh_of
from plenoscope.viewer.session.patterns import PATTERNS, Patterns

RNG = np.random.default_rng(0)


def test_a_cube_is_interpolated_within_tetrahedra():
    table = RNG.random((3, 3, 3, 3), np.float32)
    ties = list(itertools.product((0, 0.2, 0.7, 1), repeat=3))
    colours = np.array([*RNG.random((200, 3)), *ties], np.float32)
    for colour, found in zip(colours, Lut(table)(colours), strict=True):
        corner = np.minimum(2 * colour, 1).astype(int)
        share, right = 2 * colour - corner, table[*corner[::-1]].astype(float)
        for axis in np.argsort(-share):
            before = table[*corner[::-1]]
            corner[axis] += 1
            right += share[axis] * (table[*corner[::-1]] - before)
        assert found == pytest.approx(right, abs=1e-5)


def test_a_cube_file_runs_red_first_and_an_identity_changes_no_level(tmp_path):
    rows = [f"{r}\t{g} {b}" for b, g, r in itertools.product((0, 0.5, 1), repeat=3)]
    text = '\ufeffTITLE "a"\r\n# note\r\nlut_3d_size 3\r\nDOMAIN_MAX 1 1 1\r\n\r\n' + "\r\n".join(
        rows
    )
    (path := tmp_path / "a.cube").write_bytes(text.encode())
    picture = Image(RNG.integers(0, 1024, (40, 50, 3), np.uint16), 1023)
    assert Output(10, read_cube(path)).levels(picture).equals(picture)
    path.write_bytes(text[:-7].encode())
    with pytest.raises(InputError, match="26 rows"):
        read_cube(path)


@pytest.mark.parametrize("space", ["DisplayP3", "AdobeRgb"])
def test_an_icc_profile_agrees_with_little_cms(tmp_path, space):
    content = QColorSpace(getattr(QColorSpace.NamedColorSpace, space)).iccProfile().data()
    (tmp_path / "a.icc").write_bytes(content)
    colours = RNG.integers(0, 256, (100, 100, 3), np.uint8)
    colours[0] = np.arange(100)[:, None]
    right = ImageCms.profileToProfile(
        PIL.Image.fromarray(colours),
        ImageCms.createProfile("sRGB"),
        ImageCms.ImageCmsProfile(io.BytesIO(content)),
        ImageCms.Intent.RELATIVE_COLORIMETRIC,
        flags=ImageCms.Flags.NOOPTIMIZE,
    )
    found = Output(8, read_correction(tmp_path / "a.icc")).levels(Image(colours, 255)).samples
    errors = np.abs(found.astype(int) - np.asarray(right))
    assert errors.mean() < 0.1
    assert errors[np.asarray(right) > 16].max() <= 1
    assert errors.max() <= 2  # Qt resolves linear light to 12 bits


def test_only_swaps_that_wait_count_as_vsync():
    jitter, dawdle = RNG.normal(0, 2e-4, 60), np.arange(60) % 2 * 0.0015
    assert refresh_of(1 / 59.94 + jitter) == pytest.approx(59.94, abs=0.3)
    assert refresh_of(np.append(1 / 144 + jitter, 0.05)) == pytest.approx(144, abs=2)
    assert refresh_of(1 / 60 + jitter + dawdle) is None


def test_a_version_1_profile_opens_whole():
    profile = DisplayProfile.load(Path(__file__).parent / "fixtures/display-v1.json")
    assert (profile.peak, profile.black, profile.white_x) == (120, 0.1, 0.3127)
    assert profile.pixels_per_degree == pytest.approx(1000 * np.pi / 180 / (531 / 1920), 1e-4)


@pytest.mark.gl
def test_calibration_measures_shows_patterns_and_saves(tmp_path, qtbot, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    qtbot.addWidget(window := CalibrationWindow(name="lab/1"))
    window.show()
    window.save.click()
    assert "Measure" in window.status.text()
    window.measure.click()
    wait(lambda: isinstance(window.shown.act, Patterns))
    for name in PATTERNS:
        sleep(0.3)
        if name == "Black level":
            wait(lambda: np.unique(desktop()[540]).tolist() == [0, 1, 2, 3, 4, 6, 8, 12, 16])
        if name == "One-pixel grid":
            wait(lambda: (desktop()[:900, :640, 0] == np.arange(640) % 2 * 255).all())
        QTest.keyClick(window.shown, Qt.Key.Key_Right)
    QTest.keyClick(window.shown, Qt.Key.Key_Escape)

    (tmp_path / "a.cube").write_text("LUT_1D_SIZE 2\n0 0 0\n1 1 1\n")
    window.correction.setText(str(tmp_path / "a.cube"))
    for key, text in {
        "black": "0,1",
        "peak": "120",
        "width_mm": "531",
        "distance_mm": "1,000",
    }.items():
        window.readings[key].setText(text)
    window.save.click()
    assert "thousands" in window.status.text()
    window.readings["distance_mm"].setText("")
    window.readings["white_x"].setText("6500")
    assert "a distance of 951 mm" in window.angle.text()  # 531 / 1920 / tan(1 arcminute)
    window.readings["distance_mm"].setText("1000")
    window.save.click()
    assert window.status.text().startswith("White point x: ")
    window.readings["white_x"].clear()
    window.readings["date"].setText("2020-01-01")
    window.save.click()
    saved = DisplayProfile.load(path := profile_path("lab/1"))
    assert (saved.black, saved.gamma, saved.width, saved.bits_granted) == (0.1, None, 1920, 8)
    assert "63.1 pixels a degree" in window.angle.text()

    qtbot.addWidget(again := CalibrationWindow(name="lab/1"))
    assert again.readings["peak"].text() == "120"
    assert again.readings["date"].text() == "2020-01-01"
    QTest.keyClicks(again.readings["gamma"], "2.2")
    assert again.readings["date"].text() == datetime.date.today().isoformat()
    shutil.copy(path, saved.correction_beside(path))
    with pytest.raises(InputError, match="has changed"):
        saved.correction_beside(path)
