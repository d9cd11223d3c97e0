"""Small scenes whose right answers are known, and other helpers that tests share."""

import csv
import os
import subprocess
import sys

import cv2
import numpy as np

from plenoscope.core import Camera, Splats, open_scene
from plenoscope.core.image import Image, sample_type, write_image
from plenoscope.render import Engine

DOG = "splats/plush-dog/point_cloud_29999_clean.ply"


def psnr(a, b):
    return -10 * np.log10(np.mean((np.asarray(a, float) - b) ** 2) + 1e-20)


def pixels(field):
    return np.array([picture.image().to_float() for picture in field.pictures])


def image(values, peak=255):
    return Image(np.rint(np.clip(values, 0, 1) * peak).astype(sample_type(peak)), peak)


def texture(width, height, seed=0):
    noise = np.random.default_rng(seed).random((height // 4, width // 4, 3))
    return cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC).clip(0, 1)


def sliding_texture(rows, cols, step=1, size=(128, 96), seed=0):
    """(rows, cols, H, W, 3): a plane whose disparity is exactly `step` pixels a view."""
    width, height = size
    plane = texture(width + 32 * step, height + 24 * step, seed)
    return np.array(
        [[plane[r * step :, c * step :][:height, :width] for c in range(cols)] for r in range(rows)]
    )


def save_field(folder, views, peak=255, name="lf_{row}_{col}.ppm"):
    """`views` is (rows, cols, H, W, 3) with white at 1."""
    for row, col in np.ndindex(views.shape[:2]):
        write_image(folder / name.format(row=row, col=col), image(views[row, col], peak))
    return open_scene(folder)


def noisy(views, deviation, seed=0):
    return views + np.random.default_rng(seed).normal(0, deviation, views.shape)


def random_splats(count=120, degree=3, seed=0, antialiased=False):
    """Around (0, 0, 4), from specks to long needles."""
    rng = np.random.default_rng(seed)
    quats = rng.normal(size=(count, 4))
    return Splats(
        rng.normal((0, 0, 4), 0.8, (count, 3)),
        np.exp(rng.uniform(-5.5, -1, (count, 3))),
        quats / np.linalg.norm(quats, axis=1, keepdims=True),
        rng.uniform(0, 1.1, count).clip(0, 1),
        rng.normal(0, 0.5, (count, (degree + 1) ** 2, 3)),
        antialiased,
    )


def save_capture(folder, cameras, photos, lens="PINHOLE", distortion=()):
    """A COLMAP text model, with photos named photo_0.png and so on."""
    from scipy.spatial.transform import Rotation

    model, first = folder / "sparse/0", cameras[0]
    model.mkdir(parents=True)
    numbers = " ".join(map(str, [*first.size, *first.intrinsics, *distortion]))
    (model / "cameras.txt").write_text(f"1 {lens} {numbers}\n")
    (model / "points3D.txt").write_text("")
    lines = []
    for i, (camera, photo) in enumerate(zip(cameras, photos, strict=True)):
        turn = Rotation.from_matrix(camera.rotation.copy()).as_quat(scalar_first=True)
        pose = " ".join(map(str, [*turn, *camera.world_to_camera[:3, 3]]))
        lines.append(f"{i + 1} {pose} 1 photo_{i}.png\n\n")
        write_image(folder / f"images/photo_{i}.png", photo)
    (model / "images.txt").write_text("".join(lines))
    return folder


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def python(code, *arguments, **environment):
    """Run code in a new process. A variable given as None is unset."""
    variables = {k: v for k, v in (os.environ | environment).items() if v is not None}
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, env=variables, capture_output=True, text=True, timeout=300)


def command(*arguments, **environment):
    return python("from plenoscope.viewer.cli import main; main()", *arguments, **environment)


def ring_capture(folder, count=12):
    """Photos of `random_splats(300, 0)`, from an arc in front."""
    lens, angles = Camera(160, 120, 150, 140, 78, 64), np.linspace(-0.8, 0.8, count)
    eyes = [(5 * np.sin(a), (-1) ** i * 0.4, 4 - 5 * np.cos(a)) for i, a in enumerate(angles)]
    cameras = [lens.looking_at(eye, (0, 0, 4), (0, -1, 0)) for eye in eyes]
    splats = random_splats(300, 0)
    return save_capture(
        folder, cameras, [image(Engine("cpu").render(splats, c).rgb) for c in cameras]
    )


def with_floaters(splats, places, size, colours, opacity=0.8):
    """They come last."""
    count = len(places)
    sh = np.zeros((count, *splats.sh.shape[1:]))
    sh[:, 0] = (np.asarray(colours) - 0.5) / 0.28209479
    new = (
        places,
        np.full((count, 3), 1.0) * size,
        [(1, 0, 0, 0)] * count,
        np.full(count, opacity),
        sh,
    )
    old = splats.means, splats.scales, splats.quats, splats.opacities, splats.sh
    return Splats(*map(np.concatenate, zip(old, new, strict=True)))


def floaters_around(splats, count, seed=0):
    """Of any colour, 2 to 5% of the scene's radius in size, and about its surface."""
    rng, (centre, radius) = np.random.default_rng(seed), splats.bounds
    directions = rng.normal(size=(count, 3))
    directions *= rng.uniform(0.7, 1.3, (count, 1)) / np.linalg.norm(directions, axis=1)[:, None]
    sizes = radius * rng.uniform(0.02, 0.05, (count, 1))
    return with_floaters(splats, centre + radius * directions, sizes, rng.random((count, 3)))


def unseen_floater(splats, cameras):
    """The splats with a floater between two of the cameras."""
    for a, b in zip(cameras[len(cameras) // 2 :], cameras[len(cameras) // 2 + 1 :], strict=False):
        place = 0.45 * (a.position + b.position) + 0.1 * splats.bounds[0]
        seen = np.array([camera.project(place) / (*camera.size, 1) for camera in cameras])
        if ((np.abs(seen[:, :2] - 0.5).max(axis=1) > 0.9) | (seen[:, 2] < 0)).all():
            break
    size = 0.004 * np.linalg.norm(place - splats.bounds[0])
    return with_floaters(splats, [place], size, (0.2, 0.9, 0.3))
