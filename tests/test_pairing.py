"""Views meet the views and cameras that they belong to, however a field was cut or named."""

import numpy as np
import PIL.Image
import pytest
from making import image, psnr, random_splats, read_csv, save_capture, save_field, sliding_texture

from plenoscope.core import Camera, open_scene
from plenoscope.core.comparison import Comparison
from plenoscope.core.formats import ply
from plenoscope.core.masks import Masks
from plenoscope.core.metrics import METRICS
from plenoscope.render import Engine

VIEWS = sliding_texture(5, 5)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_a_cut_field_keeps_its_cameras_and_its_in_between_views(tmp_path, count):
    whole = save_field(tmp_path, VIEWS)
    part = open_scene(tmp_path, central=count)
    for name, camera in zip(part.names, part.cameras, strict=True):
        assert camera.matches(whole.cameras[whole.names.index(name)])
        assert part.names[part.view_at(camera)] == name
    between = whole.rig.camera(-0.5, -0.25)
    ours, theirs = (Engine().render(field, between).rgb for field in (part, whole))
    assert psnr(ours[8:-8, 8:-8], theirs[8:-8, 8:-8]) > 45


@pytest.mark.parametrize("count", [2, 3, 4])
def test_a_mirrored_copy_is_cut_to_the_same_views(tmp_path, count):
    save_field(tmp_path / "a", VIEWS)
    save_field(tmp_path / "b", VIEWS[::-1, ::-1], name="out_{row}_{col}_1.0_2.0.png")
    pair = Comparison.open([tmp_path / "b"], tmp_path / "a", central=count)
    for ours, theirs in zip(*(entry.pictures for entry in pair.entries), strict=True):
        assert ours.image().equals(theirs.image())


def test_an_unfinished_test_is_not_taken_for_the_centre(tmp_path, plenoscope):
    save_field(tmp_path / "whole", VIEWS)
    save_field(tmp_path / "part", VIEWS[:3])
    arguments = "score", tmp_path / "part", "--ref", tmp_path / "whole", "--out", tmp_path / "out"
    assert "complete?" in plenoscope.refused(*arguments)
    assert "complete?" in plenoscope.refused(*arguments, "--central", 3)


@pytest.fixture
def splats(tmp_path):
    ply.write(tmp_path / "s.ply", random_splats())
    return tmp_path / "s.ply"


def capture(folder, *lens):
    return save_capture(folder, [Camera.with_fov(128, 96)], [image(VIEWS[0, 0])], *lens)


def test_renders_never_replace_the_photos_of_their_cameras(tmp_path, plenoscope, splats):
    folder = capture(tmp_path / "c")
    arguments = "render", splats, "--path", "cameras", "--cameras"
    for model in (folder, folder / "sparse", folder / "sparse/0"):
        assert "own pictures" in plenoscope.refused(*arguments, model, "--out", folder / "images")


def test_distorted_photos_are_not_scored_as_they_are(tmp_path, plenoscope, splats):
    folder = capture(tmp_path / "c", "OPENCV", (0.01, 0, 0, 0))
    arguments = "score", splats, "--cameras", folder, "--out", tmp_path / "out", "--ref"
    assert "distortion" in plenoscope.refused(*arguments, folder / "images")
    plenoscope("info", splats, "--set=aligned=true")
    plenoscope(*arguments, folder)
    assert read_csv(tmp_path / "out/views.csv")[0]["view"] == "photo_0"


def test_a_cut_out_masks_by_its_alpha(tmp_path):
    rgba = np.zeros((96, 128, 4), np.uint8)
    rgba[:40, :, 3], rgba[:10, :, :3] = 255, 255
    PIL.Image.fromarray(rgba).save(tmp_path / "mask.png")
    masks = Masks(tmp_path / "mask.png", Comparison.open([capture(tmp_path / "c")]))
    assert masks[0].sum() == 40 * 128


def test_grey_pictures_have_the_psnr_of_their_luma():
    a, b = (image(view[..., :1].repeat(3, axis=2)) for view in VIEWS[0, :2])
    assert METRICS["psnr-ycbcr"](a, b).value == pytest.approx(psnr(a.to_float(), b.to_float()))
