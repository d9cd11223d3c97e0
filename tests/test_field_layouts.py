"""One light field in every layout, and how a test pairs with its reference."""

import json
from functools import cache

import av
import cv2
import h5py
import numpy as np
import pytest
import scipy.io
from making import image, noisy, pixels, read_csv, save_field, texture
from writing import padded, save_pgx, save_video, save_yuv, snaked

from plenoscope.core import InputError, open_scene
from plenoscope.core.comparison import Comparison
from plenoscope.core.formats import settings
from plenoscope.core.formats.fields.pgx import read_plane
from plenoscope.core.frame import Frame
from plenoscope.core.image import Image, write_image


@cache
def scene(rows=4, cols=5, width=100, height=76):
    """A wall and, nearer and lower, a board, as parallel cameras see them."""
    wall, board = texture(width + 40, height + 40, 1), texture(60, 32, 2)
    wall = (wall + cv2.resize(texture(40, 32, 3), wall.shape[1::-1])) / 2
    views = np.empty((rows, cols, height, width, 3))
    for row, col in np.ndindex(rows, cols):
        views[row, col] = wall[row:, col:][:height, :width]
        views[row, col, height - 34 - 2 * row :, 30 - 2 * col :][:32, :60] = board
    return views


def assert_shows(field, views, levels=0.51):
    assert field.shape == views.shape[:2]
    assert np.abs(pixels(field) - views.reshape(-1, *views.shape[2:])).max() <= levels / min(
        field.peak, 1023
    )


def numbered(folder, frames, name="Frame_{:03d}.png"):
    for i, frame in enumerate(frames):
        write_image(folder / name.format(i + 1), image(frame))
    return folder


def flat(views):
    return views.reshape(-1, *views.shape[2:])


def as_array(name, save):
    def write(folder, views):
        save(folder / name, views)
        return folder / name

    return write


def old_mat(path, views):
    weighted = np.concatenate([views, np.full_like(views[..., :1], 0.3)], axis=-1)
    scipy.io.savemat(
        path, {"LF": image(weighted, 65535).samples, "White": np.ones(9)}, do_compression=True
    )


def new_mat(path, views):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["LF"] = views.T.astype(np.float32)


def in_one_picture(kind, order):
    def write(folder, views):
        rows, cols, height, *_ = views.shape
        write_image(folder / "all.png", image(views.transpose(order).reshape(rows * height, -1, 3)))
        if kind:
            settings.remember(
                folder / "all.png", {"layout": kind, "rows": str(rows), "cols": str(cols)}
            )
        return folder / "all.png"

    return write


def raw(folder, views):
    name = "toy_{1}x{0}_yuv444p10le.YUV".format(*views.shape[2:])
    return save_yuv(folder / name, snaked(views))


LAYOUTS = {
    "named": lambda folder, views: save_field(folder, views, name="v_{row}_{col}.png").path,
    "pleno": lambda folder, views: save_field(folder, views, 1023, "{col:03d}_{row:03d}.ppm").path,
    "pgx": save_pgx,
    "raster": lambda folder, views: numbered(folder, flat(views)),
    "serpentine": lambda folder, views: numbered(folder, snaked(views), "{}.bmp"),
    "npy": as_array("a.npy", lambda path, views: np.save(path, image(views).samples)),
    "npy of floats": as_array("a.npy", lambda path, v: np.save(path, v.transpose(2, 3, 0, 1, 4))),
    "old mat": as_array("a.mat", old_mat),
    "new mat": as_array("a.mat", new_mat),
    "mosaic": in_one_picture(None, (0, 2, 1, 3, 4)),
    "lenslet": in_one_picture("lenslet", (2, 0, 3, 1, 4)),
    "yuv": raw,
    "ffv1": lambda folder, views: save_video(folder / "a.mkv", snaked(views)),
    "rgb video": lambda folder, views: save_video(folder / "a.avi", flat(views), rgb=True),
    "hevc": lambda folder, views: save_video(folder / "a.hevc", snaked(views), "libx265"),
}
MIRRORINGS = {
    "plain": lambda views: views,
    "upside down": lambda views: views[::-1],
    "backwards": lambda views: views[:, ::-1],
    "transposed": lambda views: views.swapaxes(0, 1),
    "transposed, upside down": lambda views: views[::-1].swapaxes(0, 1),
    "transposed, backwards": lambda views: views[:, ::-1].swapaxes(0, 1),
}


@pytest.mark.parametrize("write", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_and_mirroring_gives_the_same_views(tmp_path, write):
    for name, mirror in MIRRORINGS.items():
        (tmp_path / name).mkdir()
        field = open_scene(write(tmp_path / name, mirror(scene())))
        assert_shows(field, scene(), 0.51 if field.pictures[0].image().coding is None else 2)
        assert any("parallax" in note for note in field.notes) == (name != "plain")


@pytest.mark.parametrize("write", LAYOUTS.values(), ids=LAYOUTS)
def test_a_noisy_test_in_any_layout_pairs_with_its_reference(tmp_path, write):
    reference = save_field(tmp_path / "reference", scene())
    for name, views in {"plain": scene(), "half turned": scene()[::-1, ::-1]}.items():
        (tmp_path / name).mkdir()
        path = write(tmp_path / name, noisy(views, 0.05).clip(0, 1))
        test = Comparison.open([path], reference.path).tests[0].scene
        assert np.abs(pixels(test) - flat(scene())).mean() < 0.045


@pytest.mark.parametrize("grid", [(3, 3), (4, 4), (5, 3), (3, 5), (5, 4)])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (2, 3, 0, 1)])
def test_a_grey_grid_is_never_taken_for_colours(tmp_path, grid, order):
    views = scene(*grid)[..., :1].repeat(3, axis=4)
    np.save(path := tmp_path / "a.npy", image(views).samples[..., 0].transpose(order))
    if grid == (5, 3) or (grid == (3, 5) and order[0]):  # or five views in colour
        with pytest.raises(InputError, match="--set rows={} --set cols={}".format(*grid)):
            open_scene(path)
        settings.remember(path, {"rows": str(grid[0])})
    assert_shows(open_scene(path), views)


@pytest.mark.parametrize("order", ["NHWK", "NKHW", "HWKN", "HWNK", "NHW", "HWN"])
def test_an_array_of_running_views_in_any_order(tmp_path, order):
    views = scene() if "K" in order else scene()[..., :1]
    np.save(tmp_path / "a.npy", np.einsum(f"NHWK->{order}", flat(image(views).samples)))
    assert_shows(open_scene(tmp_path / "a.npy"), np.broadcast_to(views, scene().shape))


def test_a_row_and_a_quilt(tmp_path):
    row = scene(1, 12)
    assert_shows(open_scene(numbered(tmp_path / "row", row[0], "cam{}.png")), row)
    tiles = row.reshape(4, 3, 76, 100, 3)[::-1].transpose(0, 2, 1, 3, 4).reshape(304, 300, 3)
    for name in ("a_qs3x4a1.33.png", "unnamed.png"):
        write_image(tmp_path / name, image(tiles))
        assert_shows(open_scene(tmp_path / name), row)


def test_ordinary_pictures_stay_pictures(tmp_path):
    base = texture(320, 240)
    zooming = [cv2.resize(base[3 * i : -3 * i, 4 * i : -4 * i], (128, 96)) for i in range(1, 10)]
    for name, frames in {
        "zoom": zooming,
        "unrelated": [texture(128, 96, i) for i in range(9)],
    }.items():
        assert open_scene(numbered(tmp_path / name, frames)).kind == "images"
    board = np.kron(np.indices((16, 16)).sum(axis=0) % 2, np.ones((40, 40)))[..., None].repeat(3, 2)
    for picture in (board, np.tile(texture(128, 128), (4, 4, 1)), texture(640, 640)):
        write_image(tmp_path / "one.png", image(picture))
        assert open_scene(tmp_path / "one.png").kind == "images"


def test_real_quilts_lenslets_and_planes(data):
    folder = data / "light-fields"
    for name in ("example01.png", "example02.png"):
        quilt, whole = (
            open_scene(folder / "quilts" / name),
            cv2.imread(str(folder / "quilts" / name)),
        )
        assert (quilt.shape, quilt.size) == ((1, 32), (512, 256))
        assert np.array_equal(quilt.pictures[1].image().samples, whole[-256:, 512:1024, ::-1])
    lenslets = open_scene(folder / "microscope-lenslet")
    assert (lenslets.shape, lenslets.size) == ((20, 20), (170, 114))
    for name in ("shop", "lego-knights", "bikes", "pleno-greek"):
        assert not open_scene(folder / name).notes
    marks = np.array([1, 0, 1, 1] * 3)
    for name, shape, peak, values in (
        ("unsigned_big_endian_3x4x10", (4, 3), 1023, 1023 * marks),
        ("unsigned_big_endian_4x3x12", (3, 4), 4095, 1023 * marks),
        ("signed_big_endian_4x3x12", (3, 4), 4095, 1023 * marks + 2048),
    ):
        plane, own = read_plane(folder / f"pgx/{name}.pgx")
        assert (plane.shape, own, plane.ravel().tolist()) == (shape, peak, values.tolist())
    plane, _ = read_plane(folder / "pgx/unsigned_little_endian_4x3x12.pgx")
    assert plane.ravel().tolist() == (0xFF03 * marks).tolist()


@pytest.mark.parametrize("name", ["shop", "lego-knights", "bikes"])
def test_real_fields_are_recognised_from_a_running_index(data, tmp_path, name):
    field = open_scene(data / "light-fields" / name, central=7)
    views = pixels(field).reshape(7, 7, *field.size[::-1], 3)[:, :, :256, :320]
    for i, frames in enumerate((flat(views), snaked(views.swapaxes(0, 1)))):
        assert_shows(open_scene(numbered(tmp_path / str(i), frames, "{}.bmp")), views)
    found = pixels(open_scene(numbered(tmp_path / "mirrored", flat(views[::-1]), "{}.bmp")))
    assert np.array_equal(found, flat(views)) or (
        name == "bikes" and np.array_equal(found[::-1], flat(views))
    )


def test_masks_and_depth_maps_among_the_views_are_left_out(tmp_path):
    save_field(tmp_path, scene(), 1023, "{col:03d}_{row:03d}.ppm")
    for row, col in np.ndindex(4, 5):
        for name in ("{}.pgm", "{}_mask.png", "depth_{}.png"):
            cv2.imwrite(
                str(tmp_path / name.format(f"{col:03d}_{row:03d}")), np.ones((9, 9), np.uint8)
            )
    assert_shows(open_scene(tmp_path), scene())


@pytest.mark.parametrize(
    "coding", [{}, {"full": False}, {"full": False, "weights": (0.299, 0.114)}]
)
def test_a_padded_pseudo_video_takes_its_size_and_colours_from_the_reference(tmp_path, coding):
    reference = save_field(tmp_path / "reference", scene(), 1023)
    frames = padded(snaked(scene()))
    for path in (
        save_yuv(tmp_path / "a.yuv", frames, **coding),
        save_video(tmp_path / "a.mkv", frames, **coding),
    ):
        assert_shows(Comparison.open([path], reference.path).tests[0].scene, scene(), 2.5)


@pytest.mark.parametrize("form", ["yuv444p10le", "yuva444p10le", "gbrp10le", "gbrap10le"])
def test_a_video_keeps_its_samples_and_their_depth(tmp_path, form):
    planes = np.random.default_rng(0).integers(0, 1024, (4, 30, 50), np.uint16)
    frame = av.VideoFrame(50, 30, form)
    for plane, values in zip(frame.planes, planes, strict=False):
        np.frombuffer(plane, "<u2").reshape(30, -1)[:, :50] = values
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 25, width=50, height=30, pix_fmt=form)
        container.mux([*stream.encode(frame), *stream.encode()])
    read = open_scene(tmp_path / "a.mkv").pictures[0].image()
    found = read.ycbcr if "yuv" in form else read.samples[..., [1, 2, 0]].transpose(2, 0, 1)
    assert read.bits == 10
    assert np.array_equal(found, planes[:3])


def test_what_cannot_be_known_is_asked_once_even_in_a_read_only_folder(
    plenoscope, tmp_path, monkeypatch
):
    path = save_yuv(tmp_path / "decoded.yuv", padded(snaked(scene())))
    assert "--set size=" in plenoscope.refused("info", path)
    write = settings.write_bytes

    def unless_beside(file, content):  # as root, permissions would not stop it
        if file.parent == tmp_path:
            raise InputError(file, "cannot be written")
        write(file, content)

    monkeypatch.setattr(settings, "write_bytes", unless_beside)
    answers = "size=104x80", "pixel_format=YUV444P10LE", "crop=100x76"
    facts = json.loads(plenoscope("info", path, "--json", *(f"--set={one}" for one in answers)))
    assert (facts["rows"], facts["width"], facts["bits"]) == (4, 100, 10)
    assert "BT.709 in full range" in facts["notes"][0]
    assert_shows(open_scene(path), scene(), 2)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("layout", ["pleno", "pgx", "raster", "hevc"])
def test_a_renumbered_part_is_paired_with_the_right_views_or_refused(plenoscope, tmp_path, layout):
    views = scene(5, 5)
    save_field(tmp_path / "reference", views, 1023, "{col:03d}_{row:03d}.ppm")
    options = "--ref", tmp_path / "reference", "--metric=psnr", "--out", tmp_path / "o"
    paths = []
    for name, part in {
        "centre": views[1:4, 1:4],
        "corner": views[:3, :3],
        "top": views[:3, 1:4],
    }.items():
        (tmp_path / name).mkdir()
        paths.append(LAYOUTS[layout](tmp_path / name, part))
    assert "--central 3" in plenoscope.refused("score", paths[0], *options)
    plenoscope("score", paths[0], *options, "--central=3")
    assert min(float(row["value"]) for row in read_csv(tmp_path / "o/views.csv")) > 50
    for path in paths[1:]:
        assert "not the other's centre" in plenoscope.refused(
            "score", path, *options, "--central=3"
        )


def test_mixed_bit_depths_are_matched_or_refused(tmp_path):
    views = scene(2, 2)
    reference = save_field(tmp_path / "reference", views, 1023)

    def saved(name, samples, peak):
        return save_field(tmp_path / name, samples / peak, peak).path

    ten, eight = (image(views, peak).samples for peak in (1023, 255))
    shifted = Comparison.open([saved("shifted", ten << 6, 65535)], reference.path).tests[0]
    assert shifted.pictures[1].image().equals(reference.pictures[1].image())
    with pytest.raises(InputError, match="--set bits=8"):
        Comparison.open([saved("unscaled", eight, 1023)], reference.path)
    assert_shows(
        Comparison.open([saved("eight", eight, 255)], reference.path).tests[0].scene, views
    )


@pytest.mark.parametrize("bits", [10, 12])
def test_bits_at_the_top_of_sixteen_are_the_same_picture_on_either_side(tmp_path, bits):
    peak, views = 2**bits - 1, scene(2, 2)
    low = image(views, peak).samples.astype(np.uint16)
    top = low << 16 - bits
    for name, (samples, white) in {
        "plain": (low, peak),
        "top": (top, 65535),
        "scaled": (low * (65535 / peak), 65535),
        "finer": (np.maximum(top, 3) - 3.0, 65535),  # as a filter on the 16-bit files leaves it
    }.items():
        save_field(tmp_path / name, samples / white, white)
    for test, reference in (
        ("top", "plain"),
        *((name, "top") for name in ("plain", "scaled", "finer")),
    ):
        pair = Comparison.open([tmp_path / test], tmp_path / reference)
        assert pair.reference.peak == peak
        for entry in pair.entries:
            assert np.array_equal(
                Frame(entry.pictures[1].image()).quantised(peak).samples, low[0, 1]
            )
    assert f"top {bits} of 16 bits" in open_scene(tmp_path / "top").notes[0]
    # Beside a reference that uses all 16, and where the user says so, they are 16.
    assert Comparison.open([tmp_path / "top"], tmp_path / "finer").tests[0].peak == 65535
    settings.remember(tmp_path / "top", {"bits": "16"})
    assert np.array_equal(open_scene(tmp_path / "top").pictures[1].image().samples, top[0, 1])


def test_a_black_or_shallow_view_does_not_decide_the_others_depth(tmp_path):
    top = image(scene(2, 2), 1023).samples.astype(np.uint16)[0, 0] << 6
    finer, black, shallow = np.maximum(top, 3) - 3, 0 * top, (top >> 8).astype(np.uint8)

    def saved(folder, *views):
        for name, view in zip(("one", "other", "third"), views, strict=True):
            write_image(tmp_path / folder / f"{name}.png", Image(view, np.iinfo(view.dtype).max))
        return tmp_path / folder

    mixed = saved("mixed", shallow, top, top)
    reference = saved("reference", top, black, top)
    settings.remember(declared := saved("declared", top, black, top), {"bits": "10"})
    for pair in (mixed, mixed), (saved("finer", finer, black, finer), reference), (declared,) * 2:
        for entry in Comparison.open([pair[0]], pair[1]).entries:
            assert np.array_equal(entry.pictures[2].image().samples, top >> 6)


def test_eight_bits_at_the_top_of_sixteen_are_ten_until_a_test_of_eight_asks(tmp_path):
    eight = image(scene(2, 2)).samples.astype(int)
    paths = {
        bits: save_field(
            tmp_path / str(bits), (eight << bits - 8) / (2**bits - 1), 2**bits - 1
        ).path
        for bits in (8, 10, 16)
    }

    def is_identical(bits):
        a, b = Comparison.open([paths[bits]], paths[16]).entries
        return a.pictures[1].image().equals(b.pictures[1].image())

    assert is_identical(10)
    with pytest.raises(InputError, match="--set bits=8"):
        is_identical(8)
    settings.remember(paths[16], {"bits": "8"})
    assert is_identical(8)


def test_raw_video_with_ten_bits_at_the_top_of_sixteen_is_the_same_video(tmp_path):
    plain = save_yuv(tmp_path / "a_100x76_yuv444p10le.yuv", snaked(scene(2, 2)))
    samples = np.fromfile(plain, "<u2") << 6
    samples.tofile(top := tmp_path / "top_100x76_yuv444p16le.yuv")
    (samples + 3).tofile(finer := tmp_path / "finer_100x76_yuv444p16le.yuv")
    for test, reference in (plain, top), (top, plain), (finer, top):
        ours, theirs = (e.pictures[1].image() for e in Comparison.open([test], reference).entries)
        assert ours.equals(theirs)
        assert np.array_equal(ours.ycbcr, theirs.ycbcr)
