import shutil
import subprocess

import cv2
import numpy as np
import pytest
from making import pixels, psnr
from PySide6.QtCore import QProcess
from PySide6.QtWidgets import QToolBar

from plenoscope.core import Camera, InputError, open_scene
from plenoscope.render import Engine, context
from plenoscope.render.stimuli import demo as demo_module
from plenoscope.render.stimuli.demo import build_demo
from plenoscope.render.stimuli.still_life.rays import CENTRE, QUEENS, cast
from plenoscope.viewer.window import app
from plenoscope.viewer.window.settings import Settings
from plenoscope.viewer.window.sources import Sources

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
    assert min(map(psnr, clean, pixels(field), strict=True)) > 25  # a small picture is mostly edges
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
