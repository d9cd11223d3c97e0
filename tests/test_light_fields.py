import cv2
import numpy as np
import pytest
from making import psnr, save_field, sliding_texture, texture

from plenoscope.core import open_scene
from plenoscope.core.comparison import Comparison
from plenoscope.core.epipolar import epipolar_slices
from plenoscope.core.navigation import navigator_for
from plenoscope.core.rays import disparity_under
from plenoscope.render import Engine, Lens

pytestmark = pytest.mark.gl

ENGINE = Engine("cpu")
INNER = np.s_[12:-12, 12:-12]
RIG = "[rig]\nfocal = 100\nbaseline = 0.1\nshift = 1\n"


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    """At 2 pixels a view, so at a depth of 10 / 3."""
    folder = tmp_path_factory.mktemp("plane")
    (folder / "scene.toml").write_text(RIG)
    return save_field(folder, sliding_texture(5, 5, step=2), 1023)


def test_a_stored_view_is_the_files_pixels(plane):
    for view in (0, 7, 24):
        frame = ENGINE.render(plane, plane.cameras[view])
        assert np.array_equal(frame.quantised(1023).samples, plane.pictures[view].image().samples)


def test_the_shader_meets_the_stored_views_with_no_jump(plane):
    frame = ENGINE.render(plane, plane.rig.camera(1 + 1e-4, -1))
    assert frame.stored is None
    assert psnr(frame.rgb, plane.pictures[8].image().to_float()) > 65


@pytest.mark.parametrize(("draft", "least"), [(False, 45), (True, 38)])
def test_between_views_a_plane_slides(plane, draft, least):
    frame = ENGINE.render(plane, plane.rig.camera(0.5, -1.5), draft=draft)
    assert psnr(frame.rgb[INNER], texture(192, 144)[1:97, 5:133][INNER]) > least
    assert np.median(frame.depth) == pytest.approx(10 / 3, rel=0.03)


@pytest.mark.parametrize("z", [0.4, -0.5])
def test_stepping_in_and_out_is_perspective(plane, z):
    camera = plane.rig.camera(0, 0, z)
    x, y = np.meshgrid(np.arange(128) + 0.5, np.arange(96) + 0.5)
    where = plane.cameras[12].project(camera.unproject(x, y, 10 / 3 - z)).astype("f4") - 0.5
    middle = plane.pictures[12].image().to_float()
    expected = cv2.remap(middle, where[..., 0], where[..., 1], cv2.INTER_LANCZOS4)
    frame = ENGINE.render(plane, camera)
    assert psnr(frame.rgb[INNER], expected[INNER]) > 36
    assert np.median(frame.depth[INNER]) == pytest.approx(10 / 3 - z, rel=0.03)


def test_an_aperture_is_shift_and_add(plane):
    views, camera = sliding_texture(5, 5, step=2), plane.cameras[12]
    sharp, soft = (ENGINE.render(plane, camera, Lens(4, focus)).rgb for focus in (2, 0))
    assert psnr(sharp, views[2, 2]) > 55
    assert psnr(soft, views.mean(axis=(0, 1))) > 55


def test_a_click_finds_the_disparity_of_what_is_there(tmp_path):
    views, near = sliding_texture(3, 3), sliding_texture(3, 3, step=3, seed=1)
    views[:, :, 48:] = near[:, :, 48:]
    field = save_field(tmp_path, views)
    found = [disparity_under(field, field.cameras[4], 60, y) for y in (20, 75)]
    assert found == pytest.approx([1, 3], abs=0.1)


def test_epipolar_slices_slope_by_the_disparity(plane):
    across, down = (part.samples for part in epipolar_slices(plane, 12, 30, 40))
    assert (across.shape, down.shape) == ((5, 128, 3), (96, 5, 3))
    assert np.array_equal(across[1:, :-2], across[:-1, 2:])
    assert np.array_equal(down[:-2, 1:], down[2:, :-1])


def test_a_single_row_of_views_interpolates(tmp_path):
    field = save_field(tmp_path, sliding_texture(1, 4, step=2))
    frame = ENGINE.render(field, field.rig.camera(0, 0))
    assert psnr(frame.rgb[INNER], texture(192, 144)[:96, 3:131][INNER]) > 42


def flow(a, b):
    greys = [cv2.resize(np.uint8(255 * x.mean(axis=2).clip(0, 1)), (256, 256)) for x in (a, b)]
    return cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(*greys, None)


# Something near and something far, as shares of the picture.
@pytest.mark.parametrize(
    ("name", "near", "far"),
    [
        ("shop", (0.1, 0.9), (0.5, 0.3)),
        ("lego-knights", (0.5, 0.9), (0.3, 0.33)),
        ("bikes", (0.7, 0.76), (0.56, 0.55)),
        ("pleno-greek", (0.76, 0.42), (0.25, 0.33)),
    ],
)
def test_in_every_set_what_is_near_follows_the_hand(data, name, near, far):
    field = open_scene(data / "light-fields" / name)
    navigator = navigator_for(Comparison([field]), field.size)
    start = ENGINE.render(field, navigator.camera(field.size)).rgb
    for axis, hand in enumerate([(1, 0), (0, 1)]):
        navigator.reset()
        navigator.drag(*np.multiply(hand, 0.8 / field.reach.max()))
        motion = flow(start, ENGINE.render(field, navigator.camera(field.size)).rgb)
        gain = np.subtract(*(motion[int(256 * y), int(256 * x)] for x, y in (near, far)))
        assert gain[axis] > 2 * abs(gain[1 - axis])


@pytest.mark.parametrize(("name", "gap", "goal"), [("shop", 2, 35.9), ("lego-knights", 4, 32.5)])
def test_the_middle_of_four_views_is_predicted(data, name, gap, goal):
    field = open_scene(data / "light-fields" / name)
    steps = np.array([-gap, gap]) // 2
    corners = field.select(field.home + steps[:, None] * field.cols + steps)
    found = ENGINE.render(corners, corners.rig.camera(0, 0)).quantised(255)
    true = field.pictures[field.home].image()
    assert psnr(*(x.luma()[22:-22, 22:-22] for x in (found, true))) > goal - 1
