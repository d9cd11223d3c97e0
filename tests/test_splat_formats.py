import json
import pickle
import shutil
import zipfile

import numpy as np
import pytest
from making import DOG, psnr, random_splats
from scipy.spatial.transform import Rotation
from writing import ply_columns, save_checkpoint, save_gltf, save_old_sog, save_ply

from plenoscope.core import Camera, InputError, Splats, open_scene
from plenoscope.core.formats import ply
from plenoscope.core.image import read_image
from plenoscope.core.splats import SH_C0
from plenoscope.render import Engine

LENS = Camera.with_fov(96, 72)
ARRAYS = ("means", "scales", "quats", "opacities", "sh")


def assert_same(ours, theirs, tolerance=2e-5, rows=slice(None)):
    for name in ARRAYS:
        a, b = getattr(ours, name)[rows], getattr(theirs, name)
        if name == "quats":
            a = a * np.sign((a * b).sum(axis=1, keepdims=True))
        assert a.shape == b.shape
        assert np.allclose(a, b, rtol=tolerance, atol=tolerance * (name != "scales")), name


def drawn(splats, camera=LENS):
    return Engine("cpu").render(splats, camera).rgb


def test_every_writer_matches_its_decoded_twin(data):
    folder = data / "splats/format-matrix"
    twins = [twin for twin in (folder / "decoded").iterdir() if ".ksplat" not in twin.name]
    assert len(twins) == 10
    for twin in twins:
        assert_same(open_scene(folder / twin.stem), open_scene(twin))
    assert_same(open_scene(folder / "gsplat.ply"), open_scene(folder / "source.ply"))
    with pytest.raises(InputError, match="Convert it"):
        open_scene(folder / "mk.level0.ksplat")


def test_other_real_files_match_their_twins(data):
    folder = data / "splats/train-3-points"
    for ending in ("splat", "spz"):
        twin = open_scene(folder / f"{ending}.decoded.ply")
        assert_same(open_scene(folder / f"train-3-points.{ending}"), twin)
    twin = open_scene(data / "splats/playbot/3_0_meta.json.decoded-every-100th.ply")
    assert_same(open_scene(data / "splats/playbot/3_0/meta.json"), twin, rows=slice(0, None, 100))
    camera = open_scene(data / "captures/plush-dog").cameras[0]
    packed, plain = (
        open_scene(data / name) for name in (DOG.replace(".ply", ".compressed.ply"), DOG)
    )
    assert psnr(drawn(packed, camera), drawn(plain, camera)) > 40


def test_playbot_matches_an_independent_picture(data):
    folder = data / "splats/playbot"
    splats, camera = (
        open_scene(folder / "0_0"),
        Camera.load(folder / "splat-transform-render.camera.json"),
    )
    assert (len(splats), splats.sh_degree, splats.up.tolist()) == (500_000, 2, [0, -1, 0])
    theirs = read_image(folder / "splat-transform-render.webp").to_float()
    assert psnr(drawn(splats, camera).clip(0, 1), theirs) > 45


@pytest.mark.parametrize("form", ["ascii", "binary_big_endian", "binary_little_endian"])
def test_ply_in_any_order_with_other_properties(tmp_path, form):
    splats = random_splats()
    columns = ply_columns(splats) | {"nx": np.zeros(120), "label": np.ones(120, np.uint8)}
    columns = {name: columns[name] for name in np.random.default_rng(0).permutation(list(columns))}
    columns["x"] = columns["x"].astype(float)
    read = open_scene(save_ply(tmp_path / "Ü 场.PLY", columns, form, "antialiased 1", "\r\n"))
    assert_same(read, splats)
    assert read.antialiased


def test_ply_with_plain_colours_two_scales_or_activated_values(tmp_path):
    splats = random_splats(400, degree=0)
    columns = {k: v for k, v in ply_columns(splats).items() if "f_dc" not in k and k != "scale_2"}
    rgb = np.random.default_rng(0).integers(0, 256, (400, 3), np.uint8)
    columns |= dict(zip(("red", "green", "blue"), rgb.T, strict=True))
    read = open_scene(save_ply(tmp_path / "a.ply", columns))
    assert np.allclose(0.5 + SH_C0 * read.sh[:, 0], rgb / 255, atol=1e-6)
    assert not read.scales[:, 2].any()
    assert "2D Gaussians" in read.notes[0]
    assert drawn(read).max() > 0.3
    columns = ply_columns(splats) | {f"scale_{i}": splats.scales[:, i] for i in range(3)}
    read = open_scene(save_ply(tmp_path / "b.ply", columns | {"opacity": splats.opacities}))
    assert_same(read, splats)
    assert "rather than logarithms" in read.notes[0]
    large = splats.moved(np.diag([1e3, 1e3, 1e3, 1]))  # in millimetres, so all logs are above 0
    assert_same(open_scene(save_ply(tmp_path / "c.ply", ply_columns(large))), large)


def test_the_older_compressed_ply_has_no_colour_bounds(data, tmp_path):
    content = (data / "splats/format-matrix/st.compressed.ply").read_bytes()
    header, _, body = content.partition(b"end_header\n")
    for name in (f"{end}_{channel}" for end in ("min", "max") for channel in "rgb"):
        header = header.replace(f"property float {name}\n".encode(), b"")
    chunks = np.frombuffer(body, "<f4", 8 * 18).reshape(8, 18)
    (tmp_path / "old.ply").write_bytes(
        header + b"end_header\n" + chunks[:, :12].tobytes() + body[8 * 72 :]
    )
    red = np.frombuffer(body, "u1", 2000 * 16, 8 * 72)[15::16]
    assert np.allclose(
        0.5 + SH_C0 * open_scene(tmp_path / "old.ply").sh[:, 0, 0], red / 255, atol=1e-6
    )


def test_the_antialiasing_mode_travels_in_spz_and_sog(data, tmp_path):
    folder = data / "splats/format-matrix"
    content = bytearray((folder / "st.v4.spz").read_bytes())
    content[14] |= 1
    (tmp_path / "a.SPZ").write_bytes(content)
    meta = (
        shutil.copytree(folder / "sog-unbundled", tmp_path / "sog", copy_function=shutil.copyfile)
        / "meta.json"
    )
    meta.write_text(json.dumps(json.loads(meta.read_text()) | {"model": "antialiased"}))
    assert open_scene(tmp_path / "a.SPZ").antialiased
    assert open_scene(meta).antialiased
    assert not open_scene(folder / "st.v4.spz").antialiased


def test_the_older_sog_and_the_finest_level_of_a_streamed_one(tmp_path):
    parts = {"0_0": random_splats(seed=1), "1_0": random_splats(30), "0_1": random_splats(90, 1)}
    for name, splats in parts.items():
        read = open_scene(save_old_sog(tmp_path / name, splats))
        assert_same(read, splats, 0.02)
    leaves = [{"lods": {"0": {"file": file}, "1": {"file": 1}}} for file in (0, 2, 0)]
    meta = {"filenames": [f"{name}/meta.json" for name in parts], "tree": {"children": leaves}}
    (tmp_path / "lod-meta.json").write_text(json.dumps(meta))
    read = open_scene(tmp_path)
    assert_same(read, parts["0_0"], 0.02, slice(120))
    assert np.allclose(read.sh[120:], np.pad(parts["0_1"].sh, ((0, 0), (0, 12), (0, 0))), atol=0.02)


def test_moving_splats_and_the_camera_together_keeps_the_picture():
    splats, matrix = random_splats(), np.eye(4)
    turn = Rotation.random(rng=1).as_matrix()
    matrix[:3] = np.column_stack([2.5 * turn, (1, -2, 3)])
    camera = LENS.posed(matrix[:3, 3], turn.T)
    assert psnr(drawn(splats.moved(matrix), camera), drawn(splats)) > 80


@pytest.mark.parametrize("embedded", [False, True])
def test_gltf_places_its_splats_by_its_nodes(tmp_path, embedded):
    splats, turn = random_splats(), Rotation.random(rng=2)
    node = {"rotation": turn.as_quat().tolist(), "scale": [2, 2, 2], "translation": [1, 2, 3]}
    read = open_scene(save_gltf(tmp_path / "a.gltf", splats, node, embedded))
    down = np.diag([-1, -1, 1])  # glTF's y is up
    assert (
        psnr(drawn(read, LENS.posed(down @ (1, 2, 3), (down @ turn.as_matrix()).T)), drawn(splats))
        > 80
    )
    assert len(read.files) == 2 - embedded


def test_checkpoints_of_one_or_several_gpus(tmp_path):
    splats = random_splats()
    assert_same(open_scene(save_checkpoint(tmp_path / "a.ckpt", splats, "nerfstudio")), splats)
    save_checkpoint(tmp_path / "ckpt_6999_rank0.pt", splats)
    for rank, rows in enumerate((slice(70), slice(70, None))):
        file = save_checkpoint(tmp_path / f"ckpt_29999_rank{rank}.pt", splats, rows=rows)
    assert_same(open_scene(file), splats)


def test_nothing_in_a_checkpoint_is_run(tmp_path):
    class Planted:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with zipfile.ZipFile(tmp_path / "a.pt", "w") as file:
        file.writestr("a/data.pkl", pickle.dumps({"splats": {"means": Planted()}}))
    (tmp_path / "b.pt").write_bytes(pickle.dumps(Planted()))
    for name in ("a.pt", "b.pt"):
        with pytest.raises(InputError, match=name):
            open_scene(tmp_path / name)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("up", [(0, 0, 1), (0, 1, 0), (0.3, -0.9, -0.3)])
def test_up_is_found_from_a_floor(up):
    rng, up = np.random.default_rng(0), np.divide(up, np.linalg.norm(up))
    floor = np.column_stack([rng.uniform(-2, 2, (2000, 2)), rng.normal(0, 0.005, 2000)])
    things = rng.normal((0, 0, 0.6), 0.25, (2000, 3))
    quats = np.vstack([[[1, 0, 0, 0]] * 2000, Rotation.random(2000, rng=0).as_quat()])
    scales = np.tile([0.05, 0.04, 0.002], (4000, 1))
    splats = Splats(
        np.vstack([floor, things]), scales, quats, np.ones(4000), np.zeros((4000, 1, 3))
    )
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.align_vectors(up, (0, 0, 1))[0].as_matrix()
    assert splats.moved(matrix).up @ up > 0.999


def test_settings_turn_splats_and_are_kept_for_each_file(plenoscope, tmp_path):
    (tmp_path / "scene.toml").write_text("# mine\n")
    for name in ("a.ply", "b.ply"):
        ply.write(tmp_path / name, random_splats())
    facts = json.loads(
        plenoscope("info", tmp_path / "a.ply", "--json", "--set=turn=X", "--set=up=0,0,2")
    )
    assert facts["up"] == [0, 0, 1]
    a, b = (open_scene(tmp_path / name) for name in ("a.ply", "b.ply"))
    assert np.allclose(a.means, b.means * (1, -1, -1))
    kept = (tmp_path / "scene.toml").read_text()
    assert kept.startswith("# mine\n")
    assert "turn" in plenoscope.refused("info", tmp_path / "a.ply", "--set", "turn=round")
    assert (tmp_path / "scene.toml").read_text() == kept
    plenoscope("info", tmp_path / "a.ply", "--set=turn=", "--set=up=")
    assert (tmp_path / "scene.toml").read_text().strip() == "# mine"
