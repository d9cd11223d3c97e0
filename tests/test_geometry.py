import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import random_splats

from plenoscope.core import Camera, Rig
from plenoscope.core.orbit import Orbit, meeting_point, upright
from plenoscope.core.paths import default_orbit, serpentine
from plenoscope.viewer.window.annotations import frustum_corners

LENS = Camera(64, 48, 60, 62, 31, 25)
SPLATS = random_splats(2000, degree=0)
START = Orbit.framing(SPLATS, LENS)
angles, lengths = st.floats(-3, 3), st.floats(0.2, 5)


@given(angles, angles, st.floats(0, 64), st.floats(0, 48), lengths)
def test_unproject_inverts_project(right, down, x, y, z):
    camera = START.turned(right, down).camera
    point = camera.unproject(x, y, z)
    assert camera.project(point) == pytest.approx((x, y, z), abs=1e-9)
    assert camera.scaled(2).project(point) == pytest.approx((2 * x, 2 * y, z), abs=1e-9)


@given(angles, angles, lengths)
def test_turning_and_zooming_keep_the_pivot_and_the_horizon(right, down, factor):
    orbit = START.turned(right, down).zoomed(factor)
    assert orbit.pivot == pytest.approx(START.pivot, abs=1e-9)
    assert orbit.camera.rotation[0] @ orbit.up == pytest.approx(0, abs=1e-9)
    assert orbit.camera.rotation[1] @ orbit.up < 0


def test_what_is_near_follows_the_hand():
    near = (START.pivot + START.camera.position) / 2
    moved = START.turned(0.1, 0.1).camera.project(near) - START.camera.project(near)
    assert (moved[:2] > 1).all()


def test_splats_open_framed():
    x, y, _ = START.camera.project(SPLATS.means).T
    assert np.mean((x > 0) & (x < 64) & (y > 0) & (y < 48)) > 0.97
    assert np.ptp(y) > 30


def test_a_tilted_capture_gives_its_up_and_its_subject():
    up = np.array([0.6, -0.8, 0])
    start = Orbit.framing(SPLATS, LENS, up)
    cameras = [start.turned(angle, 0.3).camera for angle in np.linspace(0, 3, 9)]
    assert upright(cameras) == pytest.approx(up, abs=1e-6)
    assert meeting_point(cameras) == pytest.approx(start.pivot, abs=1e-6)


def test_an_orbit_closes_in_even_steps():
    places = np.array([camera.position for camera in default_orbit(SPLATS, 12).cameras.values()])
    assert np.ptp(np.linalg.norm(places - np.roll(places, 1, axis=0), axis=1)) < 1e-9


@given(angles, angles, lengths)
def test_the_rig_gives_the_disparity_of_a_depth(u, v, z):
    rig, point = Rig(64, 48, focal=80, baseline=0.1, shift=1.5), np.array([0.3, -0.2, z])
    moved = rig.camera(u, v).project(point) - rig.camera(0, 0).project(point)
    assert moved[:2] == pytest.approx(-np.array([u, v]) * (8 / z - 1.5), abs=1e-9)
    assert rig.depth(8 / z - 1.5) == pytest.approx(z)


@given(st.integers(1, 9), st.integers(1, 9))
def test_the_serpentine_visits_every_view_by_single_steps(rows, cols):
    order = serpentine(rows, cols)
    assert order[0] == 0 and sorted(order) == list(range(rows * cols))
    assert (np.abs(np.diff(np.divmod(order, cols))).sum(axis=0) == 1).all()


def test_frusta_start_at_their_cameras_and_end_at_the_pictures_corners():
    cameras = [START.turned(i, 0.3 * i).camera.resized(30 + i, 20 * i) for i in (1, 2, 3)]
    for camera, (eye, *corners) in zip(cameras, frustum_corners(cameras), strict=True):
        assert eye == pytest.approx(camera.position)
        seen = camera.project(np.array(corners))
        assert seen[:, :2] / camera.size == pytest.approx(
            np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
        )
        assert (seen[:, 2] > 0).all()
