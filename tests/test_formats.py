import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from making import (
    DOG,
    image,
    noisy,
    pixels,
    python,
    random_splats,
    save_capture,
    sliding_texture,
    texture,
)
from making import save_field as save

from plenoscope.core import Camera, InputError, open_scene
from plenoscope.core.cache import Cache
from plenoscope.core.formats import ply
from plenoscope.core.image import read_image, write_image

VIEWS = sliding_texture(3, 4, size=(24, 16))
LENS = Camera(64, 48, 60, 62, 31, 25)
CAMERAS = [LENS.looking_at((x, -1, 0), (0, 0, 4), (0, -1, 0)) for x in (-2, 0, 2)]


def same_views(field, views, peak=255):
    return np.abs(pixels(field) - views.reshape(-1, *views.shape[2:])).max() <= 0.501 / peak


@pytest.mark.parametrize(
    "name",
    [
        lambda r, c: f"{c:03d}_{r:03d}.ppm",
        lambda r, c: f"out_{2 - r:02d}_{3 - c:02d}_-381.9_1103.3_.png",
        lambda r, c: f"lf_{r + 8}_{c + 8}.png",
        lambda r, c: f"2067_{r:02d}_{c:02d}.PNG",
        lambda r, c: f"View-{3 * r + 2}-{3 * c + 2}.bmp",
        lambda r, c: f"r{r}c{c}.tif",
    ],
    ids=["pleno", "stanford", "unpadded", "serial", "sparse", "letters"],
)
def test_every_naming_scheme_gives_one_grid(tmp_path, name):
    for r, c in np.ndindex(3, 4):
        write_image(tmp_path / name(r, c), image(VIEWS[r, c]))
    (tmp_path / f"._{name(0, 0)}").write_bytes(b"macOS leaves these")
    field = open_scene(tmp_path)
    assert field.shape == (3, 4)
    assert same_views(field, VIEWS)


def test_hci_folders_leave_their_masks_out(tmp_path):
    for i, view in enumerate(VIEWS.reshape(12, 16, 24, 3)):
        write_image(tmp_path / f"input_Cam{i:03d}.png", image(view))
    write_image(tmp_path / "mask_planes_lowres.png", image(VIEWS[0, 0]))
    (tmp_path / "parameters.cfg").write_text("[extrinsics]\nnum_cams_x = 4\nnum_cams_y = 3\n")
    assert same_views(open_scene(tmp_path), VIEWS)


def test_scene_toml_overrides_directions_and_rig(tmp_path):
    save(tmp_path, VIEWS)
    text = '[Grid]\r\nfirst = "Left"\r\nSecond = "down"\r\n[rig]\r\nfocal = 50\r\nbaseline = 0.5'
    (tmp_path / "scene.toml").write_text(text, encoding="utf-8-sig")
    field = open_scene(tmp_path)
    assert same_views(field, VIEWS[::-1].swapaxes(0, 1))
    assert field.cameras[0].fx == 50
    assert field.cameras[0].position == pytest.approx((-0.5, -0.75, 0))


@pytest.mark.parametrize("peak", [255, 1023, 4095, 65535])
def test_views_keep_their_bit_depth(tmp_path, peak):
    field = save(tmp_path, VIEWS, peak)
    assert field.peak == peak
    assert same_views(field, VIEWS, peak)


def test_a_real_pleno_view_has_the_files_samples(data):
    field = open_scene(data / "light-fields/pleno-greek")
    raw = (field.path / "002_000.ppm").read_bytes()[-32 * 32 * 6 :]
    top_right = field.pictures[2].image()
    assert top_right.bits == 10
    assert np.array_equal(top_right.samples.ravel(), np.frombuffer(raw, ">u2"))


def test_ten_bits_in_a_16_bit_png_must_be_declared(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), image(VIEWS[0, 0], 1023).samples)
    with pytest.raises(InputError, match="bits=10"):
        open_scene(tmp_path)
    (tmp_path / "scene.toml").write_text("bits = 10")
    assert open_scene(tmp_path).peak == 1023


@pytest.mark.parametrize("peak", [100, 255, 1023])
def test_a_pgm_in_text_keeps_its_levels(tmp_path, peak):
    (tmp_path / "a.pgm").write_text(f"P2\n2 1\n{peak}\n20 {peak}\n")
    levels = read_image(tmp_path / "a.pgm").to_float()[0, :, 0]
    assert levels == pytest.approx([20 / peak, 1], abs=1e-6)


def test_photos_named_by_date_are_no_grid(tmp_path):
    for name in ("20240101_101500", "20240101_101630", "20240102_090000"):
        write_image(tmp_path / f"{name}.png", image(VIEWS[0, 0]))
    assert open_scene(tmp_path).kind == "images"


def test_central_views(tmp_path):
    views = sliding_texture(5, 5, size=(24, 16))
    save(tmp_path, views)
    assert same_views(open_scene(tmp_path, central=3), views[1:4, 1:4])
    with pytest.raises(InputError, match="no central 7x7"):
        open_scene(tmp_path, central=7)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f: (f / "lf_1_2.ppm").unlink(), "indices 1, 2 is missing"),
        (lambda f: write_image(f / "lf_0_0.ppm", image(texture(8, 8))), "lf_0_0.ppm: is 8x8"),
        (lambda f: (f / "lf_0_1.ppm").write_bytes(b""), "lf_0_1.ppm: is cut short"),
        (lambda f: save(f, VIEWS, name="other_{row}_{col}.png"), "more than one set"),
        (lambda f: (f / "scene.toml").write_text("[rig]\nfocl = 3"), "rig.focl"),
        (lambda f: (f / "scene.toml").write_text("bits ="), "not TOML"),
    ],
)
def test_a_spoilt_field_is_refused_with_its_cause(tmp_path, spoil, cause):
    save(tmp_path, VIEWS)
    with pytest.raises(InputError, match=cause):
        spoil(tmp_path)
        open_scene(tmp_path)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".ppm", ".bmp", ".tif", ".webp"])
def test_a_truncated_picture_is_never_half_read(tmp_path, suffix):
    write_image(path := tmp_path / f"cut{suffix}", image(texture(200, 200)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(InputError, match="cut short"):
        read_image(path)


@pytest.mark.parametrize("peak", [255, 65535])
@pytest.mark.parametrize("name", ["NONE", "SUB", "UP", "AVG", "PAETH"])
def test_png_is_decoded_as_libpng_does(tmp_path, name, peak):
    samples = np.vstack(
        [
            image(texture(37, 20), peak).samples,
            image(noisy(np.ones((30, 37, 3)) / 2, 1), peak).samples,
        ]
    )
    options = [cv2.IMWRITE_PNG_FILTER, getattr(cv2, f"IMWRITE_PNG_FILTER_{name}")]
    cv2.imwrite(str(tmp_path / "a.png"), samples[..., ::-1], options)
    assert np.array_equal(read_image(tmp_path / "a.png").samples, samples)


@pytest.mark.parametrize("degree", range(4))
def test_ply_round_trip(tmp_path, degree):
    splats = random_splats(degree=degree, antialiased=bool(degree % 2))
    ply.write(tmp_path / "a.ply", splats)
    read = open_scene(tmp_path / "a.ply")
    assert (read.antialiased, read.notes) == (splats.antialiased, ())
    for name in ("means", "scales", "quats", "opacities", "sh"):
        assert np.allclose(getattr(read, name), getattr(splats, name), rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("degree", range(3))
def test_another_writers_lower_degrees_are_the_first_bands(data, degree):
    folder = data / "splats/format-matrix"
    full, cut = open_scene(folder / "source.ply"), open_scene(folder / f"st.sh{degree}.ply")
    assert np.array_equal(cut.sh, full.sh[:, : (degree + 1) ** 2])


def test_nan_gaussians_are_dropped_and_counted(tmp_path):
    splats = random_splats()
    splats.means[3, 0] = splats.sh[7, 5, 1] = np.nan
    splats.quats[9] = 0
    ply.write(tmp_path / "a.ply", splats)
    read = open_scene(tmp_path / "a.ply")
    assert np.array_equal(read.means, np.delete(splats.means, [3, 7, 9], axis=0))
    assert "dropped 3 of 120" in read.notes[0]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda b: b[:-500], "holds 117 of 120"),
        (lambda b: b[:90], "no complete PLY header"),
        (lambda b: b.replace(b"vertex 120", b"vertex 99999999999"), "cut short"),
        (lambda b: b.replace(b"opacity", b"nx"), "lacks opacity"),
    ],
)
def test_a_spoilt_ply_is_refused_with_its_cause(tmp_path, spoil, cause):
    ply.write(path := tmp_path / "a.ply", random_splats())
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(InputError, match=cause):
        open_scene(path)


def test_colmap_cameras_follow_reduced_and_missing_photos(tmp_path):
    save_capture(tmp_path, CAMERAS, [image(texture(32, 24))] * 3)
    (tmp_path / "images/photo_1.png").unlink()
    capture = open_scene(tmp_path)
    assert capture.names == ["photo_0", "photo_2"]
    assert capture.cameras[1].matches(CAMERAS[2].scaled(0.5))
    assert "1 of the model's 3 photos" in capture.notes[0]


@pytest.mark.parametrize(
    ("model", "project", "bend"),
    [
        ("OPENCV", cv2.projectPoints, (-0.2, 0.05, 0, 0)),
        ("OPENCV_FISHEYE", cv2.fisheye.projectPoints, (0.1, -0.02, 0, 0)),
        ("OPENCV_FISHEYE", cv2.fisheye.projectPoints, (0.0, 0, 0, 0)),  # still no pinhole
    ],
)
def test_lens_distortion_is_removed(tmp_path, model, project, bend):
    lens, point = replace(LENS.scaled(4), fy=240), np.array([[0.4, 0.25, 1]])
    matrix = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])
    spot = project(point[None], np.zeros(3), np.zeros(3), matrix, np.array(bend))[0].ravel()
    grid = np.dstack(np.meshgrid(np.arange(256) + 0.5, np.arange(192) + 0.5))
    photo = np.exp(-((grid - spot) ** 2).sum(axis=2) / 8)[..., None].repeat(3, axis=2)
    capture = open_scene(save_capture(tmp_path, [lens], [image(photo)], model, bend))
    moments = cv2.moments(capture.pictures[0].image().luma())
    found = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
    assert found == pytest.approx(capture.cameras[0].project(point)[0, :2], abs=0.1)


def test_a_spherical_camera_is_refused(tmp_path):
    save_capture(tmp_path, CAMERAS, [image(texture(64, 32))] * 3)
    (tmp_path / "sparse/0/cameras.txt").write_text("1 EQUIRECTANGULAR 64 32 64 32\n")
    with pytest.raises(InputError, match="EQUIRECTANGULAR"):
        open_scene(tmp_path)


def test_a_damaged_colmap_model_is_refused(tmp_path):
    save_capture(tmp_path, CAMERAS, [image(texture(64, 48))] * 3)
    (tmp_path / "sparse/0/images.txt").write_text("1 0.5 nonsense\n\n")
    with pytest.raises(InputError, match="incomplete or damaged"):
        open_scene(tmp_path)


def test_opening_a_capture_leaves_termination_quiet(tmp_path):
    save_capture(tmp_path, CAMERAS, [image(texture(64, 48))] * 3)
    code = (
        "import os, sys, plenoscope.core as c; c.open_scene(sys.argv[1]); os.kill(os.getpid(), 15)"
    )
    ended = python(code, tmp_path)
    assert (ended.returncode, ended.stderr) == (-15, "")


def test_camera_files(tmp_path):
    CAMERAS[0].save(path := tmp_path / "camera.json")
    content = json.loads(path.read_text())
    path.write_text(json.dumps(content | {"other": 1}), encoding="utf-16")
    assert Camera.load(path).matches(CAMERAS[0])
    transposed = np.transpose(content["world_to_camera"]).tolist()
    for change, cause in (({"fx": "wide"}, "fx"), ({"world_to_camera": transposed}, "row by row")):
        path.write_text(json.dumps(content | change))
        with pytest.raises(InputError, match=cause):
            Camera.load(path)


def test_the_cache_drops_the_least_recently_used():
    cache = Cache(250)
    for key in "abac":
        cache.get(key, lambda: np.zeros(100, np.uint8))
    assert [cache.peek(key) is not None for key in "abc"] == [True, False, True]
    assert cache.used == 200


def test_info(plenoscope, data):
    def info(path, *keys):
        facts = json.loads(plenoscope("info", data / path, "--json"))
        return tuple(facts[key] for key in ("kind", *keys))

    grid = "rows", "cols", "width", "height", "bits"
    assert info("light-fields/shop", *grid) == ("light-field", 13, 13, 960, 640, 8)
    assert info("light-fields/lego-knights", *grid) == ("light-field", 17, 17, 256, 256, 8)
    assert info("light-fields/bikes", *grid) == ("light-field", 14, 14, 256, 192, 8)
    assert info("light-fields/pleno-greek", *grid) == ("light-field", 3, 3, 32, 32, 10)
    assert info("captures/plush-dog", "views") == ("capture", 84)
    assert info("metrics/tid2013/ref", "views") == ("images", 6)
    assert info(DOG, "gaussians", "sh_degree") == ("splats", 15105, 3)
