import shutil
import subprocess

import av
import cv2
import numpy as np
import pytest
from making import pixels, psnr, save_field, sliding_texture
from PySide6.QtCore import QProcess
from PySide6.QtWidgets import QToolBar

from plenoscope.core import Camera, InputError, PlenoscopeError, open_scene
from plenoscope.render import Engine, context
from plenoscope.render.stimuli import demo as demo_module
from plenoscope.render.stimuli.coding import BITSTREAM, code_with_x265
from plenoscope.render.stimuli.demo import build_demo
from plenoscope.render.stimuli.interpolation import interpolate
from plenoscope.render.stimuli.still_life.rays import CENTRE, QUEENS, cast
from plenoscope.viewer.window import app
from plenoscope.viewer.window.sources import Sources
from plenoscope.viewer.window.workspace import Settings

SMALL = {"width": 192, "side": 5}
ENGINE = Engine("cpu")


def ignore(*_):
    pass


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    (folder / "notes.txt").write_text("mine")
    return build_demo(folder, ENGINE, ignore, **SMALL)


@pytest.fixture
def copied(demo, tmp_path):
    return shutil.copytree(demo.reference.parent, tmp_path / "demo")


@pytest.fixture
def builds(monkeypatch):
    """Stands in for the slow part, and lists the folders that it was asked to build in."""
    folders = []
    monkeypatch.setattr(demo_module, "_build", lambda folder, *_: folders.append(folder))
    return folders


def test_rays_find_the_nearest_triangle_with_its_depth_and_area():
    camera = Camera(64, 64, 50, 50, 32, 32)
    slanted = np.array([(-9, -9, 3.2), (9, -9, 6.8), (0, 20, 5)])  # z = 5 + x / 5
    near = np.array([(-0.5, -0.4, 2), (0.6, -0.4, 2), (0.1, 0.5, 2)])
    mesh = np.vstack([near, slanted]), np.arange(6, dtype=np.int32).reshape(2, 3)

    covered = (cast(camera, *mesh, QUEENS).triangle == 0).mean(axis=-1).sum()
    assert covered == pytest.approx(1.1 * 0.9 / 2 * 25**2, rel=0.01)
    slope = (np.arange(64) + 0.5 - 32) / 50
    depth = 1 / cast(camera, *mesh, CENTRE).nearness[..., 0]
    assert depth[2] == pytest.approx(5 / (1 - slope / 5), rel=1e-5)
    assert depth[32, 32] == pytest.approx(2)


def test_parallax_agrees_with_the_rig(demo):
    """The wall's place is known, so the rig must map its pixels from one view to another."""
    field = open_scene(demo.reference)
    views, first, last = pixels(field), field.cameras[0], field.cameras[-1]
    # The wall is 11.7 units from the cameras, which look down by 2.68 in 9.7.
    normal = np.array([0, -2.68, 9.7]) / np.hypot(2.68, 9.7)
    y, x = np.mgrid[6:30, 140:184]
    rays = first.unproject(x + 0.5, y + 0.5, 1.0) - first.position

    def agreement(distance):
        reach = (distance - first.position @ normal) / (rays @ normal)
        there = last.project(first.position + rays * reach[..., None]).astype(np.float32) - 0.5
        warped = cv2.remap(views[-1], there[..., 0], there[..., 1], cv2.INTER_CUBIC)
        return psnr(warped, views[0][y, x])

    assert agreement(11.7) > 30
    assert agreement(11.7) > max(agreement(11.3), agreement(12.1)) + 1


def test_the_demo_has_its_tests_in_order_and_in_one_rig(demo):
    names = ["interpolated", "x265", "splats.ply", "splats-damaged.ply"]
    assert [test.name for test in demo.tests] == names[context.renderer() is None :]
    assert (demo.reference.parent / "notes.txt").read_text() == "mine"
    rig = (demo.reference / "scene.toml").read_text()
    for folder in demo.tests[:-2]:
        assert (folder / "scene.toml").read_text() == rig
        assert open_scene(folder).names == open_scene(demo.reference).names


def test_splats_match_the_field_and_the_damage_is_local(demo):
    field = open_scene(demo.reference)
    clean, damaged = (
        np.array([ENGINE.render(splats, camera).rgb.clip(0, 1) for camera in field.cameras])
        for splats in map(open_scene, demo.tests[-2:])
    )
    assert min(map(psnr, clean, pixels(field))) > 25  # a small picture is mostly edges
    changed = (np.abs(damaged - clean).max(axis=-1) > 0.05).mean(axis=(1, 2))
    assert 0.004 < changed.min() < changed.max() < 0.15
    assert changed.argmax() == field.cols - 1


def test_the_demo_s_study_checks_out_and_its_button_starts_it(demo, plenoscope, qtbot, monkeypatch):
    facts = plenoscope("study", "check", demo.study)
    assert "passive and interactive" in facts
    assert "about 2 minutes" in facts
    started = []
    monkeypatch.setattr(QProcess, "startDetached", lambda *command: started.append(command))
    qtbot.addWidget(window := app.open_window(Sources(), None, ENGINE, Settings(), demo.study))
    window.findChild(QToolBar).actions()[-1].trigger()
    ((program, arguments),) = started
    assert {"--start", str(demo.study)} < set(arguments)
    done = subprocess.run([program, *arguments, "--screen=9"], capture_output=True, text=True)
    assert "There is no screen 9" in done.stderr


def test_a_finished_demo_is_not_rebuilt(demo, builds):
    assert build_demo(demo.reference.parent, ENGINE, ignore, **SMALL) == demo
    assert not builds


def test_an_incomplete_or_different_demo_is_rebuilt(copied, builds):
    (copied / "x265" / "view_00_00.png").unlink()
    build_demo(copied, ENGINE, ignore, **SMALL)
    build_demo(copied, ENGINE, ignore)
    assert builds == [copied, copied]


def test_an_interrupted_build_starts_again(tmp_path, request):
    def interrupt(*_):
        (tmp_path / "splats.ply").write_text("half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build_demo(tmp_path, ENGINE, interrupt)
    builds = request.getfixturevalue("builds")
    build_demo(tmp_path, ENGINE, ignore)
    assert builds == [tmp_path]


@pytest.mark.parametrize("name", ["splats.ply", "reference/a.png", ".plenoscope-demo.json"])
def test_a_users_files_are_left_alone(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(InputError, match="another folder"):
        build_demo(tmp_path, ENGINE, ignore)
    assert sorted(tmp_path.rglob("*")) == before
    assert (tmp_path / name).read_text() == "mine"


def test_a_file_replaced_in_an_older_demo_is_left_alone(copied):
    (copied / "splats.ply").write_text("mine")
    with pytest.raises(InputError, match=r"splats\.ply"):
        build_demo(copied, ENGINE, ignore)
    assert (copied / "splats.ply").read_text() == "mine"


def test_without_opengl_one_test_is_left_out(tmp_path, monkeypatch):
    def refuse():
        raise context.NoOpenGLError("none here")

    monkeypatch.setattr(context, "require", refuse)
    tests = build_demo(tmp_path, ENGINE, ignore, width=48, side=5).tests
    assert [test.name for test in tests] == ["x265", "splats.ply", "splats-damaged.ply"]


def test_a_lower_rate_is_worse_and_the_rate_is_the_files(tmp_path, capfd):
    field = save_field(tmp_path / "field", sliding_texture(3, 3))
    rates, scores = [], []
    for crf in (15, 30, 45):
        out = tmp_path / str(crf)
        rates.append(code_with_x265(field, out, crf))
        scores.append(psnr(pixels(open_scene(out)), pixels(field)))
        assert rates[-1] == 8 * (out / BITSTREAM).stat().st_size / (9 * 128 * 96)
        assert b"x265" not in (out / BITSTREAM).read_bytes()
    assert rates[0] > rates[1] > rates[2]
    assert scores[0] > scores[1] > scores[2]
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("peak", "size"), [(255, (5, 7)), (1023, (67, 93)), (4095, (64, 64)), (65535, (30, 70))]
)
def test_fine_coding_keeps_colours_order_size_and_depth(tmp_path, peak, size):
    colours = np.array([[(1, 0, 0), (0, 1, 0), (0, 0, 1)], [(1, 1, 1), (0, 0, 0), (0.2, 0.7, 0.5)]])
    shading = np.linspace(0.5, 1, size[1])[:, None] * np.linspace(0.8, 1, size[0])[:, None, None]
    field = save_field(tmp_path / "field", colours[:, :, None, None] * shading, peak)
    code_with_x265(field, tmp_path / "out", 0)
    coded = open_scene(tmp_path / "out")
    assert (coded.shape, coded.size, coded.peak) == ((2, 3), size[::-1], peak)
    assert min(map(psnr, pixels(coded), pixels(field))) > 45


def test_another_decoder_sees_the_colours_in_serpentine_order(tmp_path):
    colours = np.array([[(0.8, 0.1, 0.1), (0.1, 0.8, 0.1)], [(0.1, 0.1, 0.8), (0.9, 0.9, 0.2)]])
    field = save_field(tmp_path / "field", colours[:, :, None, None] * np.ones((64, 64, 1)))
    code_with_x265(field, tmp_path / "out", 0)
    with av.open(tmp_path / "out" / BITSTREAM) as video:
        seen = [frame.to_ndarray(format="rgb24")[9, 9] / 255 for frame in video.decode(video=0)]
    assert np.array(seen) == pytest.approx(colours.reshape(4, 3)[[0, 1, 3, 2]], abs=0.012)


@pytest.mark.gl
@pytest.mark.parametrize(("shape", "peak"), [((5, 5), 255), ((1, 9), 1023), ((6, 7), 255)])
def test_interpolation_keeps_key_views_and_beats_blending(tmp_path, shape, peak):
    field = save_field(tmp_path / "field", sliding_texture(*shape), peak)
    interpolate(field, 4, tmp_path / "out", ENGINE)
    truth, rebuilt = (
        pixels(scene).reshape(*shape, 96, 128, 3) for scene in (field, open_scene(tmp_path / "out"))
    )
    left = 1 if shape[1] == 7 else 0
    assert np.array_equal(rebuilt[::4, left::4], truth[::4, left::4])
    inner = np.s_[8:-8, 8:-8]
    blend = (truth[0, left] + truth[0, left + 4]) / 2
    blended = psnr(blend[inner], truth[0, left + 2][inner])
    for view in np.ndindex(shape):
        assert psnr(rebuilt[view][inner], truth[view][inner]) > blended + 10, view


def test_impossible_settings_are_explained(tmp_path):
    field = save_field(tmp_path / "field", sliding_texture(3, 3))
    with pytest.raises(InputError, match="step from 1 to 2"):
        interpolate(field, 3, tmp_path / "out", ENGINE)
    with pytest.raises(PlenoscopeError, match="0 to 51"):
        code_with_x265(field, tmp_path / "out", 60)
    assert not (tmp_path / "out").exists()
