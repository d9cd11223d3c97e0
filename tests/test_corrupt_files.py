"""Cut or corrupted, a file gives a clear error or a sound scene, soon and in little memory."""

import shutil
import time
import tracemalloc

import numpy as np
import pytest
from making import random_splats
from test_captures import CONVENTIONS, colmap, gsplat_run, inria_run, nerfstudio_run
from test_field_layouts import LAYOUTS, scene
from writing import ply_columns, save_checkpoint, save_gltf, save_old_sog, save_ply

from plenoscope.core import InputError, Splats, open_scene

TRIES = 60
NUMBERS = b"0", b"-1", b"99999999999", b"1e308", b"NaN", b"null", b'""', b"[]", b"65536"


def corrupted(content, rng):
    kind, content = rng.integers(5), bytearray(content)
    # Mostly near the ends, where headers and directories are.
    places = [
        min(int(rng.exponential(rng.choice([20, 600, len(content)]))), len(content) - 1)
        for _ in range(3)
    ]
    places = [len(content) - 1 - place if rng.random() < 0.2 else place for place in places]
    if kind == 0:
        return content[: places[0]]
    if kind == 1 and (digits := [i for i, byte in enumerate(content[:3000]) if 48 <= byte < 58]):
        start = end = rng.choice(digits)
        while content[end : end + 1].isdigit():
            end += 1
        content[start:end] = NUMBERS[rng.integers(len(NUMBERS))]
    elif kind == 2:
        content[places[0] : places[0] + 4] = b"\xff\xff\xff\x7f"
    elif kind == 3:
        del content[places[0] : places[0] + rng.integers(1, 40)]
    else:
        for place in places:
            content[place] = rng.integers(256)
    return content


def survives(path, files):
    rng, refused = np.random.default_rng(0), 0
    use(open_scene(path))
    for attempt in range(TRIES):
        file = files[attempt % len(files)]
        file.write_bytes(corrupted(whole := file.read_bytes(), rng))
        tracemalloc.start()
        started = time.process_time()
        try:
            use(open_scene(path))
        except InputError as error:
            refused += 1
            assert str(path.parent) in str(error)
            assert len(str(error)) < 600
        finally:
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        assert peak < 200e6
        assert time.process_time() - started < 20  # only a hang comes near it
        file.write_bytes(whole)
    assert refused


def use(opened):
    if isinstance(opened, Splats):
        arrays = opened.means, opened.scales, opened.quats, opened.opacities, opened.sh
        assert all(np.isfinite(array).all() for array in arrays)
        assert np.allclose(np.linalg.norm(opened.quats, axis=1), 1, atol=1e-3)
        return
    for picture in opened.pictures[:: len(opened) // 3 + 1]:
        assert picture.image().samples.max() <= picture.image().peak


@pytest.mark.parametrize(
    "name",
    [
        "st.compressed.ply",
        "st.splat",
        "spzjs.v2.spz",
        "st.v4.spz",
        "st.sog",
        "st.glb",
        "sog-unbundled",
    ],
)
def test_real_splat_files(data, tmp_path, name):
    source, path = data / "splats/format-matrix" / name, tmp_path / name
    if source.is_dir():
        shutil.copytree(source, path, copy_function=shutil.copyfile)
        survives(path, [path / "meta.json"] * 5 + sorted(path.glob("*.webp")))
    else:
        survives(shutil.copyfile(source, path), [path])


@pytest.mark.parametrize(
    "write",
    [
        lambda folder, splats: save_ply(folder / "a.ply", ply_columns(splats)),
        lambda folder, splats: save_ply(folder / "a.ply", ply_columns(splats), "ascii"),
        lambda folder, splats: save_gltf(folder / "a.gltf", splats, {"translation": [1, 2, 3]}),
        lambda folder, splats: save_checkpoint(folder / "a.pt", splats),
        lambda folder, splats: save_old_sog(folder / "a", splats) / "meta.json",
    ],
    ids=["ply", "ascii", "gltf", "checkpoint", "old sog"],
)
def test_written_splat_files(tmp_path, write):
    survives(path := write(tmp_path, random_splats(degree=1)), [path])


@pytest.mark.parametrize("name", ["nerfstudio", "blender", "inria", "llff", "colmap text"])
def test_cameras(tmp_path, name):
    CONVENTIONS[name](folder := tmp_path / "a")
    files = [file for file in sorted(folder.rglob("*.*")) if file.suffix != ".png"]
    survives(folder, [file for file in files if "points" not in file.name])


@pytest.mark.parametrize("write", [inria_run, gsplat_run, nerfstudio_run])
def test_trainers_settings(tmp_path, write):
    write(run := tmp_path / "run", colmap(tmp_path / "data/toy"))
    survives(
        run,
        [
            f
            for f in sorted(run.rglob("*"))
            if f.suffix in (".yml", ".json") or f.name == "cfg_args"
        ],
    )


@pytest.mark.parametrize("name", ["pgx", "npy", "yuv", "pleno", "named", "hevc"])
def test_light_fields(tmp_path, name):
    (folder := tmp_path / "a").mkdir()
    path = LAYOUTS[name](folder, scene(2, 2))
    survives(path, [path] if path.is_file() else sorted(path.rglob("*.*")))
