"""The first Gaussians of a capture: at its sparse points, or at features triangulated here."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from ....core.camera import Camera
from ....core.capture import Capture
from ....core.formats.captures.colmap import read_points
from ....core.image import Image
from ....core.orbit import subject_distance
from ....core.parallel import for_each, stream
from .model import Lesson, Seeds

_ENOUGH = 200  # points
_PHOTOS = 60  # the most in which features are sought
_SIDE = 800  # pixels, at which they are
_OFF = 1.5  # pixels that a point may lie from its features
_NARROWEST = np.cos(np.radians(1.5))  # between a point's two rays
_SCATTERED = 5000
_CELLS = 10  # along a photo's longer side, for the backdrop
_FAR = 4  # times the depth of a photo's far points


def capture_seeds(
    capture: Capture, lesson: Callable[[int], Lesson], views: Sequence[int], seed: int, most: int
) -> tuple[Seeds, str]:
    """With where they came from, in words."""
    random, none = np.random.default_rng(seed), np.empty((0, 3))
    points, colours = read_points(capture.model) if capture.model.is_dir() else (none, none)
    source = "the model's points"
    some = list(stream(lesson, views[:: -(-len(views) // _PHOTOS)]))
    if len(points) < _ENOUGH:
        (points, colours), source = _triangulated(some), "features matched between the photos"
        if len(points) < _ENOUGH:
            (points, colours), source = _scattered(some, random), "random places"
    behind = np.concatenate([_backdrop(own, points) for own in some])
    points, colours = np.vstack([points, behind[:, :3]]), np.vstack([colours, behind[:, 3:]])
    sound = np.flatnonzero(np.isfinite(points).all(axis=1))
    rows = sound[np.unique(points[sound].astype("f4"), axis=0, return_index=True)[1]]
    rows = np.sort(random.permutation(rows)[:most])
    gaps = KDTree(points[rows]).query(points[rows], k=min(4, len(rows)))[0].reshape(len(rows), -1)
    sizes = np.maximum(np.sqrt(np.square(gaps).mean(axis=1)), 1e-7)
    return Seeds(points[rows], colours[rows], sizes, 0.1), source


def distance_to(points: np.ndarray, cameras: Sequence[Camera]) -> float:
    """The usual distance from a camera to the (N, 3) points: the scene's scale."""
    eyes = np.array([camera.position for camera in cameras[:: len(cameras) // 50 + 1]])
    return float(np.median(np.linalg.norm(points[:: len(points) // 2000 + 1, None] - eyes, axis=2)))


def _backdrop(lesson: Lesson, points: np.ndarray) -> np.ndarray:
    """(N, 6) places and colours, far behind the parts of a photo that have no points.

    Without them a plain wall or sky is painted by a haze in front of the cameras.
    """
    coarse = lesson.camera.scaled(_CELLS / max(lesson.camera.size))
    some = points[:: len(points) // 20_000 + 1]
    seen = coarse.project(some[coarse.sees(some)])
    if not len(seen):
        return np.empty((0, 6))
    bare = np.ones(coarse.size[::-1], bool)
    bare[*seen[:, 1::-1].astype(int).T] = False
    if lesson.mask is not None:
        bare &= (
            cv2.resize(lesson.mask.astype("f4"), coarse.size, interpolation=cv2.INTER_AREA) > 0.99
        )
    y, x = np.nonzero(bare)
    places = coarse.unproject(x + 0.5, y + 0.5, _FAR * float(np.percentile(seen[:, 2], 90)))
    colours = cv2.resize(lesson.photo.to_float(), coarse.size, interpolation=cv2.INTER_AREA)
    return np.hstack([places, colours[bare]])


def _triangulated(lessons: Sequence[Lesson]) -> tuple[np.ndarray, np.ndarray]:
    features = for_each(len(lessons), lambda i: _features(lessons[i]))
    eyes = np.array([lesson.camera.position for lesson in lessons])
    nearest = np.linalg.norm(eyes[:, None] - eyes, axis=2).argsort(axis=1, kind="stable")[:, :5]
    pairs = {(min(a, b), max(a, b)) for a, own in enumerate(nearest) for b in own if b != a}
    pairs = sorted(pairs)

    def matched(job: int) -> np.ndarray:
        (one, at_one, own, colours), (two, at_two, other, _) = (features[i] for i in pairs[job])
        if min(len(at_one), len(at_two)) < 2:
            return np.empty((0, 6))
        found = cv2.BFMatcher().knnMatch(own, other, k=2)
        clear = [(a.queryIdx, a.trainIdx) for a, b in found if a.distance < 0.8 * b.distance]
        first, second = np.array(clear, int).reshape(-1, 2).T
        points, sound = _met((one, two), (at_one[first], at_two[second]))
        return np.hstack([points, colours[first]])[sound]

    table = np.concatenate([np.empty((0, 6)), *for_each(len(pairs), matched)])
    return table[:, :3], table[:, 3:]


def _features(lesson: Lesson) -> tuple[Camera, np.ndarray, np.ndarray, np.ndarray]:
    """The camera at the working size; (N, 2) places, their descriptors and (N, 3) colours."""
    camera = lesson.camera.scaled(min(1, _SIDE / max(lesson.camera.size)))
    samples = cv2.resize(lesson.photo.samples, camera.size, interpolation=cv2.INTER_AREA)
    photo = Image(samples, lesson.photo.peak)
    mask = None if lesson.mask is None else cv2.resize(lesson.mask.view("u1"), camera.size)
    finder = cv2.SIFT.create(2000, contrastThreshold=0.02, enable_precise_upscale=True)
    found, descriptors = finder.detectAndCompute(cv2.convertScaleAbs(photo.luma(), alpha=255), mask)  # pyright: ignore
    places = np.array([feature.pt for feature in found]).reshape(-1, 2) + 0.5
    return camera, places, descriptors, photo.to_float()[*places.astype(int).T[::-1]]


def _met(
    cameras: tuple[Camera, Camera], places: tuple[np.ndarray, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """(N, 3) where the first camera's rays pass nearest the second's, and (N,) which truly meet."""
    a, b = (
        c.unproject(at[:, 0], at[:, 1], 1.0) - c.position
        for c, at in zip(cameras, places, strict=True)
    )
    a, b = (rays / np.linalg.norm(rays, axis=1, keepdims=True) for rays in (a, b))
    gap, cosine = cameras[1].position - cameras[0].position, (a * b).sum(axis=1)
    along = (a @ gap - cosine * (b @ gap)) / np.maximum(1 - cosine**2, 1e-12)
    points = cameras[0].position + along[:, None] * a
    seen = cameras[1].project(points)
    near = np.linalg.norm(seen[:, :2] - places[1], axis=1) < _OFF
    return points, near & (along > 0) & (seen[:, 2] > 0) & (cosine < _NARROWEST)


def _scattered(
    lessons: Sequence[Lesson], random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Along the photos' rays, at depths about the place that the cameras look at."""
    depth = subject_distance([lesson.camera for lesson in lessons])
    count, points, colours = _SCATTERED // len(lessons), [], []
    for camera, photo, _ in lessons:
        x, y = (random.integers(0, side, count) for side in camera.size)
        rays = camera.unproject(x + 0.5, y + 0.5, 1.0) - camera.position
        points.append(camera.position + rays * depth * random.uniform(0.6, 1.6, (count, 1)))
        colours.append(photo.samples[y, x] / photo.peak)
    return np.concatenate(points), np.concatenate(colours)
