"""Cameras in every convention, and the output folders of trainers."""

import json
import shutil
import struct
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import yaml
from making import DOG, psnr, random_splats, read_csv, save_capture
from scipy.spatial.transform import Rotation
from writing import save_checkpoint, save_inria_cameras, save_llff, save_photos, save_transforms

from plenoscope.core import Camera, InputError, open_scene
from plenoscope.core.comparison import Comparison
from plenoscope.core.formats import open_cameras, ply
from plenoscope.core.formats.captures.lens import pycolmap
from plenoscope.render import Engine
from plenoscope.render.scoring.alignment import misfit

ENGINE = Engine("cpu")
SPLATS = random_splats(400)
SPLATS.means[:] = (SPLATS.means - (0, 0, 4)) * (1.3, 0.6, 0.9) + (0.5, -1, 4)
CAMERAS = [
    Camera.with_fov(64, 48).looking_at(
        (5 * np.sin(t), -2 - t / 3, 4 - 5 * np.cos(t)), (0.5, -1, 4), (0.2, -1, 0)
    )
    for t in np.linspace(0, 4, 10)
]
PHOTOS = [ENGINE.render(SPLATS, camera).quantised(255) for camera in CAMERAS]


def colmap(folder):
    save_capture(folder, CAMERAS, PHOTOS)
    lines = [f"{i + 1} {x} {y} {z} 9 9 9 0.5\n" for i, (x, y, z) in enumerate(SPLATS.means[::2])]
    (folder / "sparse/0/points3D.txt").write_text("".join(lines))
    return folder


def colmap_binary(folder):
    model = colmap(folder) / "sparse/0"
    pycolmap().Reconstruction(model).write_binary(model)
    for file in [*model.glob("*.txt"), model / "points3D.bin"]:
        file.unlink()
    (folder / "images").rename(folder / "images_4")


def colmap_as_windows_saves_it(folder):
    for file in (colmap(folder) / "sparse/0").iterdir():
        text = "# a comment\n" + file.read_text().replace("photo_", "my photo_").replace(
            ".png", ".JPG"
        )
        file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    for file in list((folder / "images").iterdir()):
        file.rename(file.with_name(f"My {file.stem}.PNG"))


def with_photos(save, name, *arguments):
    def write(folder):
        save_photos(folder / "images", PHOTOS)
        save(folder / name, CAMERAS, *arguments)

    return write


CONVENTIONS = {
    "colmap text": colmap,
    "colmap binary": colmap_binary,
    "colmap from windows": colmap_as_windows_saves_it,
    "nerfstudio": with_photos(save_transforms, "transforms.json", "nerfstudio"),
    "instant-ngp": with_photos(save_transforms, "Transforms.JSON", "instant-ngp"),
    "blender": with_photos(save_transforms, "transforms_train.json", "blender"),
    "inria": with_photos(save_inria_cameras, "cameras.json"),
    "llff": with_photos(save_llff, "poses_bounds.npy"),
}


@pytest.mark.parametrize("write", CONVENTIONS.values(), ids=CONVENTIONS)
def test_every_convention_gives_the_same_picture(tmp_path, write):
    write(folder := tmp_path / "сцена 1")
    (folder / "Thumbs.db").write_bytes(b"\0")
    capture, track = open_scene(folder), open_cameras(folder)
    assert (capture.kind, len(capture), capture.notes) == ("capture", 10, ())
    for camera, twin, picture in zip(
        capture.cameras, track.cameras.values(), capture.pictures, strict=True
    ):
        assert psnr(ENGINE.render(SPLATS, camera).rgb.clip(0, 1), picture.image().to_float()) > 55
        assert twin.matches(camera)


def test_blender_sets_are_joined_and_their_test_views_held_out(tmp_path):
    for split, part in ("train", slice(7)), ("test", slice(7, 10)):
        save_photos(tmp_path / split, PHOTOS[part])
        save_transforms(tmp_path / f"transforms_{split}.json", CAMERAS[part], "blender", split)
    save_photos(tmp_path / "test", PHOTOS[:3], "photo_{}_depth_0001.png")
    capture = open_scene(tmp_path)
    assert len(capture) == 10
    assert capture.held_out == {f"test/photo_{i}" for i in range(3)}
    assert capture.cameras[capture.names.index("test/photo_1")].matches(CAMERAS[8])


def test_distortion_in_transforms_json_is_colmaps(tmp_path):
    bend = {"k1": -0.2, "k2": 0.05, "p1": 0.01, "p2": -0.02}
    save_capture(tmp_path, CAMERAS, PHOTOS, "OPENCV", bend.values())
    save_transforms(tmp_path / "other.json", CAMERAS, "instant-ngp", **bend)
    ours, theirs = open_scene(tmp_path / "other.json"), open_scene(tmp_path)
    assert ours.cameras[3].matches(theirs.cameras[3])
    assert not ours.cameras[3].matches(CAMERAS[3])
    assert ours.pictures[3].image().equals(theirs.pictures[3].image())


def test_exif_rotation_applies_to_photos_only_if_their_camera_shows_it(tmp_path):
    colmap(tmp_path)
    tags = PIL.Image.Exif()
    tags[0x0112] = 6
    PIL.Image.fromarray(PHOTOS[0].samples).save(tmp_path / "images/photo_0.png", exif=tags)
    PIL.Image.fromarray(np.rot90(PHOTOS[1].samples)).save(
        tmp_path / "images/photo_1.png", exif=tags
    )
    capture = open_scene(tmp_path)
    assert all(capture.pictures[i].image().equals(PHOTOS[i]) for i in (0, 1))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_picture_stands_as_its_exif_says(tmp_path, orientation):
    import PIL.ImageOps

    tags = PIL.Image.Exif()
    tags[0x0112] = orientation
    PIL.Image.fromarray(PHOTOS[0].samples).save(tmp_path / "a.jpg", exif=tags)
    with PIL.Image.open(tmp_path / "a.jpg") as file:
        upright = np.asarray(PIL.ImageOps.exif_transpose(file))
    assert psnr(open_scene(tmp_path / "a.jpg").pictures[0].image().to_float(), upright / 255) > 45


def test_real_captures(data):
    fox = open_scene(data / "captures/fox")
    assert len(fox) == 50
    assert "17 of the model's 67 photos" in fox.notes[1]
    folder = data / "captures/inria-metadata"
    track = open_cameras(folder)
    first = track.cameras["20240212_003919"]
    *_, width, height, fx, fy, _, _ = struct.unpack(
        "<QiiQQ4d", (folder / "colmap-cameras.bin").read_bytes()
    )
    assert (*first.size, first.fx, first.fy) == pytest.approx((width, height, fx, fy))
    assert first.position == pytest.approx((-2.02394106, 1.509424, -3.17181062))


def inria_run(run, capture):
    for step, splats in (7000, random_splats(9)), (30000, SPLATS):
        ply.write(run / f"point_cloud/iteration_{step}/point_cloud.ply", splats)
    save_inria_cameras(run / "cameras.json", CAMERAS)
    source = f"D:\\\\work\\\\{capture.parent.name}\\\\{capture.name}"
    (run / "cfg_args").write_text(
        f"Namespace(eval=True, images='images', resolution=-1, source_path='{source}', "
        f"white_background=open('{run}/ran', 'w'))"
    )
    return {0, 8}


def gsplat_run(run, capture, flip=(1, -1, -1)):
    """Normalised as its trainer does: by the cameras, and then by the points."""
    poses = np.array([np.linalg.inv(camera.world_to_camera) for camera in CAMERAS])
    level = Rotation.align_vectors((0, -1, 0), -poses[:, :3, 1].mean(axis=0))[0].as_matrix()
    places, axes = poses[:, :3, 3] @ level.T, poses[:, :3, 2] @ level.T
    focus = np.median([p - (p @ a) * a for p, a in zip(places, axes, strict=True)], axis=0)
    first = np.eye(4)
    first[:3] = np.column_stack([level, -focus]) / np.median(np.linalg.norm(places - focus, axis=1))
    points = SPLATS.means[::2] @ first[:3, :3].T + first[:3, 3]
    turn = np.linalg.svd(points - points.mean(axis=0))[2]
    turn = np.diag(flip) @ (turn * np.linalg.det(turn))
    second = np.eye(4)
    second[:3] = np.column_stack([turn, -turn @ np.median(points, axis=0)])
    save_checkpoint(run / "ckpts/ckpt_6999_rank0.pt", random_splats(9))
    save_checkpoint(run / "ckpts/ckpt_29999_rank0.pt", SPLATS.moved(second @ first))
    options = {"data_dir": f"data/{capture.name}", "data_factor": 1, "test_every": 3}
    options |= {"normalize_world_space": True, "strategy": Parser(), "shape": (16, 8)}
    (run / "cfg.yml").write_text(yaml.dump(options))
    return {0, 3, 6, 9}


@dataclass
class Parser:
    data: Path = Path()
    eval_mode: str = "fraction"
    train_split_fraction: float = 0.8
    downscale_factor: None = None
    _target: type = field(default=dict)


def nerfstudio_run(run, capture):
    applied = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])
    shutil.rmtree(capture / "sparse")
    turned = [
        c.posed(applied[:3, :3] @ c.position, c.rotation @ applied[:3, :3].T) for c in CAMERAS
    ]
    save_transforms(
        capture / "transforms.json", turned, "nerfstudio", applied_transform=applied[:3].tolist()
    )
    transform = np.column_stack([Rotation.random(rng=4).as_matrix(), (0.3, 1, -2)])
    run = run / "scene/splatfacto/2026-01-02_101500"
    moved = SPLATS.moved(np.vstack([0.21 * transform, (0, 0, 0, 1)]))
    save_checkpoint(run / "nerfstudio_models/step-000029999.ckpt", moved, "nerfstudio")
    (run / "dataparser_transforms.json").write_text(
        json.dumps({"transform": transform.tolist(), "scale": 0.21})
    )
    pipeline = {"datamanager": {"dataparser": Parser()}, "model": {"rasterize_mode": "classic"}}
    (run / "config.yml").write_text(yaml.dump({"data": capture, "pipeline": pipeline}))
    return {4, 8}


@pytest.mark.parametrize("write", [inria_run, gsplat_run, nerfstudio_run])
def test_a_trainers_folder_is_scored_with_no_flags_and_pooled_by_split(plenoscope, tmp_path, write):
    capture, run = colmap(tmp_path / "data/toy"), tmp_path / "results/run"
    held_out = write(run, capture)
    out = plenoscope("score", run, "--metric=psnr", "--pool=minkowski-1", "--out", tmp_path / "o")
    assert "psnr (held-out)" in out
    assert not (run / "ran").exists()
    views = read_csv(tmp_path / "o/views.csv")
    assert min(float(row["value"]) for row in views) > 60
    assert {i for i, row in enumerate(views) if row["split"] == "held-out"} == held_out
    pooled = {row["pooling"]: int(row["views"]) for row in read_csv(tmp_path / "o/pooled.csv")}
    assert pooled == {
        "minkowski-1": 10,
        "minkowski-1/held-out": len(held_out),
        "minkowski-1/training": 10 - len(held_out),
    }
    # Once the photos have moved out of reach, --ref supplies them. One is missing.
    moved = capture.rename(tmp_path / "elsewhere")
    (moved / "images/photo_1.png").unlink()
    assert "not found" in open_scene(run).notes[-1]
    plenoscope("score", run, "--ref", moved, "--metric=psnr", "--out", tmp_path / "o")
    again = read_csv(tmp_path / "o/views.csv")
    assert [(r["view"], r["split"]) for r in again] == [
        (r["view"], r["split"]) for r in views[:1] + views[2:]
    ]
    assert min(float(row["value"]) for row in again) > 60


def test_inrias_reduced_resolution_is_followed(tmp_path):
    inria_run(tmp_path / "run", colmap(tmp_path / "data/toy"))
    options = tmp_path / "run/cfg_args"
    options.write_text(options.read_text().replace("resolution=-1", "resolution=2"))
    comparison = Comparison.open([tmp_path / "run"])
    assert comparison.cameras[2].matches(CAMERAS[2].scaled(0.5))
    halved = PHOTOS[2].to_float().reshape(24, 2, 32, 2, 3).mean(axis=(1, 3))
    assert psnr(comparison.reference.pictures[2].image().to_float(), halved) > 50
    (tmp_path / "data/toy").rename(tmp_path / "data/moved")
    moved = Comparison.open([tmp_path / "run"], tmp_path / "data/moved")
    assert moved.size(2) == comparison.size(2)
    assert moved.split(0).tolist() == comparison.split(0).tolist()


def test_inrias_point_cloud_folder_opens_inside_its_run_and_alone(tmp_path):
    held_out = inria_run(tmp_path / "run", colmap(tmp_path / "data/toy"))
    inside = Comparison.open([tmp_path / "run/point_cloud"])
    assert set(np.flatnonzero(inside.split(0) == "held-out")) == held_out
    alone = open_scene((tmp_path / "run/point_cloud").rename(tmp_path / "copied"))
    assert alone.training.capture is None
    for splats in (inside.splats, alone):
        assert np.array_equal(splats.means, SPLATS.means)


def test_views_get_no_labels_where_the_split_is_unknown(tmp_path):
    inria_run(tmp_path / "run", colmap(tmp_path / "data/toy"))
    save_inria_cameras(tmp_path / "run/cameras.json", CAMERAS)
    (tmp_path / "data/toy").rename(tmp_path / "data/moved")
    assert Comparison.open([tmp_path / "run"], tmp_path / "data/moved/images").split(0) is None


def test_colmaps_ids_need_not_follow_the_names(data):
    capture = open_scene(data / "captures/plush-dog")
    images = pycolmap().Reconstruction(capture.model).images
    assert capture.numbered == [images[key].name.removesuffix(".jpg") for key in sorted(images)]
    assert capture.numbered != capture.listed


def test_splats_in_another_frame_get_a_message_and_no_table(plenoscope, tmp_path):
    capture = colmap(tmp_path / "data/toy")
    gsplat_run(tmp_path / "run", capture)
    ply.write(tmp_path / "turned.ply", SPLATS.moved(np.diag([1, -1, -1, 1])))
    options = "--ref", capture, "--out", tmp_path / "o"
    message = plenoscope.refused("score", tmp_path / "run/ckpts/ckpt_29999_rank0.pt", *options)
    assert "not in the frame of the cameras" in message
    assert "--set turn=x" in plenoscope.refused("score", tmp_path / "turned.ply", *options)
    assert not (tmp_path / "o").exists()
    plenoscope("info", tmp_path / "turned.ply", "--set", "aligned=true")
    plenoscope("score", tmp_path / "turned.ply", *options)


def test_a_cropped_and_graded_real_scene_is_in_frame_until_it_is_moved(data):
    dog, capture = open_scene(data / DOG), open_scene(data / "captures/plush-dog")
    assert not misfit(Comparison([dog], capture), ENGINE, 0)
    for seed, scale in enumerate((1, 1, 0.3, 3, 1)):
        matrix = np.eye(4)
        matrix[:3, :3] = scale * Rotation.random(rng=seed).as_matrix()
        assert misfit(Comparison([dog.moved(matrix)], capture), ENGINE, 0)


def test_llff_cannot_skip_a_missing_photo(tmp_path):
    CONVENTIONS["llff"](tmp_path)
    (tmp_path / "images/photo_3.png").unlink()
    with pytest.raises(InputError, match="10 cameras, but images/ has 9 photos"):
        open_scene(tmp_path)
