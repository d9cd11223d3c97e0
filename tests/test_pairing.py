"""Views meet the views and cameras that they belong to, however a field was cut or named."""

import numpy as np
import PIL.Image
import pytest
from making import (
    image,
    psnr,
    random_splats,
    read_csv,
    save_capture,
    save_field,
    sliding_texture,
    texture,
)

from plenoscope.core import Camera, open_scene
from plenoscope.core.comparison import Comparison
from plenoscope.core.errors import InputError
from plenoscope.core.formats import ply
from plenoscope.core.image import read_image, write_image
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


def test_a_sparse_grid_is_not_taken_for_the_centre(tmp_path):
    save_field(tmp_path / "whole", VIEWS)
    save_field(tmp_path / "sparse", VIEWS[::2, ::2], name="out_{row}_{col}.ppm")
    with pytest.raises(InputError, match="not the other's centre"):
        Comparison.open([tmp_path / "sparse"], tmp_path / "whole", central=3)


def test_overlapping_parts_of_one_grid_are_refused(tmp_path):
    save_field(tmp_path / "a", VIEWS[:4, :4])
    save_field(tmp_path / "b", VIEWS)
    for file in (tmp_path / "b").iterdir():
        if 0 in map(int, file.stem.split("_")[1:]):
            file.unlink()
    with pytest.raises(InputError, match="covers other views"):
        Comparison.open([tmp_path / "b"], tmp_path / "a")


def save_run(folder, views, name="f{:03d}.png", first=0):
    folder.mkdir()
    for number, view in enumerate(views, first):
        write_image(folder / name.format(number), image(view))
    return folder


def test_an_unknown_scan_is_refused(tmp_path):
    save_field(tmp_path / "a", VIEWS)
    outwards = sorted(np.ndindex(5, 5), key=lambda place: abs(place[0] - 2) + abs(place[1] - 2))
    save_run(tmp_path / "b", [VIEWS[place] for place in outwards])
    with pytest.raises(InputError, match="in another order"):
        Comparison.open([tmp_path / "b"], tmp_path / "a")


def test_an_oblong_grid_scanned_by_columns_pairs(tmp_path):
    save_field(tmp_path / "a", VIEWS[:3])
    save_run(tmp_path / "b", [view for column in VIEWS[:3].swapaxes(0, 1) for view in column])
    pair = Comparison.open([tmp_path / "b"], tmp_path / "a")
    for ours, theirs in zip(*(entry.pictures for entry in pair.entries), strict=True):
        assert ours.image().equals(theirs.image())


def test_repeated_views_are_a_distortion_and_not_a_wrong_order(tmp_path):
    save_field(tmp_path / "a", VIEWS)
    kept = [0, 0, 2, 2, 4]
    save_field(tmp_path / "b", VIEWS[kept][:, kept], name="nearest_{row}_{col}.ppm")
    test = Comparison.open([tmp_path / "b"], tmp_path / "a").tests[0]
    assert test.pictures[-1].image().equals(image(VIEWS[4, 4]))


def test_numbered_photos_pair_by_name(tmp_path):
    photos = [texture(128, 96, seed) for seed in range(7)]
    save_run(tmp_path / "a", photos[:6], "scene1_{:03d}.png")
    save_run(tmp_path / "b", photos[1:], "scene1_{:03d}.png", first=1)
    pair = Comparison.open([tmp_path / "b"], tmp_path / "a")
    assert pair.view_names == [f"scene1_{number:03d}" for number in range(1, 6)]


def test_too_few_bits_are_noticed_in_a_reference_and_in_raw_video(tmp_path):
    save_field(tmp_path / "plain", VIEWS)
    save_field(tmp_path / "deep", VIEWS * 255 / 1023, peak=1023)
    with pytest.raises(InputError, match=r"deep: .* seems to hold 8"):
        Comparison.open([tmp_path / "plain"], tmp_path / "deep")
    np.full((25, 3, 96, 128), 128, "<u2").tofile(video := tmp_path / "a_128x96_444p10.yuv")
    with pytest.raises(InputError, match="seems to hold 8"):
        open_scene(video)


def test_a_mask_turns_with_its_picture_and_a_faint_alpha_hides_nothing(tmp_path):
    rgba = np.zeros((96, 128, 4), np.uint8)
    rgba[..., 3], rgba[:40, :, :3], rgba[0, 0, 3] = 255, 255, 254
    tags = PIL.Image.Exif()
    tags[0x0112] = 3
    PIL.Image.fromarray(rgba).save(file := tmp_path / "mask.png", exif=tags)
    comparison = Comparison.open([file], file)
    bright = comparison.reference.pictures[0].image().samples[..., 0] > 128
    assert bright[-40:].all()
    assert np.array_equal(Masks(file, comparison)[0], bright)


def test_a_ppm_whose_header_ends_in_crlf_keeps_its_colours(tmp_path):
    samples = image(VIEWS[0, 0]).samples
    (tmp_path / "a.ppm").write_bytes(b"P6\r\n128 96\r\n255\r\n" + samples.tobytes())
    assert np.array_equal(read_image(tmp_path / "a.ppm").samples, samples)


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
