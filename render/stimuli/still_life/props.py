"""What stands where: flowers, oranges and a copper pot on a marble counter, before tiles."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from . import paints
from .paints import Paint, plain, ramp
from .shapes import ball, blade, curve, lathe, placed, sheet, tube

Surface = tuple[np.ndarray, Paint]  # a (rows, columns, 3) grid, and its material

_WALL = 2.0  # y
_BRASS = plain("efc36a", gloss=1.0, metal=0.85)
_STEM = plain("6c8a34", gloss=0.2)
_IVORY = paints.petal("f3dfa0", "efe8d8")
_CORAL = paints.petal("c22c2c", "ec5442")
_BLUSH = paints.petal("e2605c", "f2a996")


def surfaces() -> list[Surface]:
    """The counter, which mirrors the rest and casts no shadow; then the wall; then the props."""
    random = np.random.default_rng(5)
    return [
        (sheet((-5, -3, 0), (10, 0, 0), (0, 3 + _WALL, 0)), paints.marble),
        (sheet((-5, _WALL, 0), (10, 0, 0), (0, 0, 4.4)), paints.tiles),
        *_bouquet(np.array([-1.5, 0.65, 0]), random),
        *_basket(np.array([0.5, -0.1, 0.03])),
        *_pot(np.array([2.3, 1.2, 0])),
        *_board(np.array([-1.7, -1.15, 0])),
        _towel(),
        *_cherry((1.55, -1.55, 0.16), (0.16, 0.1, 0.46)),
        *_cherry((1.86, -1.42, 0.16), (-0.15, -0.03, 0.46)),
        *_cherry((2.55, -1.0, 0.16), (0.3, 0.1, 0.38)),
        *_cherry((0.05, -1.72, 0.13), (0.28, 0.1, 0.36)),
    ]


def _bouquet(at: np.ndarray, random: np.random.Generator) -> Iterator[Surface]:
    body = [(0.36, 0), (0.37, 0.06), (0.34, 0.1), (0.62, 0.4), (0.72, 0.85), (0.5, 1.2)]
    neck = [(0.22, 1.32), (0.22, 1.52), (0.33, 1.64), (0.29, 1.66), (0.17, 1.52), (0.17, 1.3)]
    yield lathe(curve(body + neck), 64) + at, paints.porcelain

    def stem_to(tip: ArrayLike, back: ArrayLike) -> np.ndarray:
        lean = np.multiply(tip, (1, 1, 0))
        rise = [(0, 0, 1.3), 0.1 * lean + (0, 0, 1.75), np.subtract(tip, back), tip]
        return curve(rise) + at

    flowers = [
        ((-0.95, -0.25, 2.35), (-0.6, -1, 0.5), 0.4, _IVORY),
        ((-0.25, -0.55, 2.2), (-0.2, -1, 0.45), 0.42, _CORAL),
        ((0.5, -0.35, 2.55), (0.15, -1, 0.6), 0.42, _IVORY),
        ((-0.3, 0.0, 2.95), (-0.3, -0.9, 0.8), 0.37, _BLUSH),
        ((1.25, 0.1, 2.95), (0.3, -0.8, 0.9), 0.34, _CORAL),
        ((1.05, -0.3, 2.0), (0.4, -1, 0.5), 0.31, _BLUSH),
        ((-1.35, 0.3, 2.95), (-0.6, -0.6, 0.9), 0.29, _CORAL),
        ((2.0, 0.3, 2.55), (0.5, -0.7, 0.8), 0.26, _IVORY),
        ((-1.4, -0.2, 1.7), (-0.7, -0.9, 0.4), 0.26, _BLUSH),
    ]
    for tip, facing, radius, paint in flowers:
        yield tube(stem_to(tip, 0.3 * np.array(facing)), 0.013), _STEM
        yield placed(ball(0.2 * radius, 14) * (1, 1, 0.7), at + tip, facing), paints.pollen
        for index in range(17):
            inner, chance = index % 2, random.normal(0, 1, 3)
            length = radius * (1 - 0.16 * inner + 0.04 * chance[0])
            petal = blade(length, 0.47 * radius, 0.7, 0.25, 0.3)
            petal = placed(petal, 0, (0.15, -0.36 - 0.25 * inner + 0.06 * chance[1], 1))
            yield placed(petal, at + tip, facing, index * 360 / 17 + 3 * chance[2]), paint

    sprigs = [(-1.5, 0.3, 2.3), (-0.8, 0.5, 3.0), (0.45, 0.45, 3.0), (1.5, 0.5, 2.05)]
    for tip in [*sprigs, (2.3, 0.7, 3.05), (-0.8, -0.5, 1.75)]:
        path = stem_to(tip, (0.45 * tip[0], 0, 0.1))
        yield tube(path, 0.011), _STEM
        to_tip = np.linalg.norm(path - path[-1], axis=1)
        for index, distance in enumerate(np.arange(0, 0.65 * to_tip[0], 0.15)):
            root = np.array([np.interp(distance, to_tip[::-1], axis) for axis in path[::-1].T])
            x, _, z = np.gradient(path, axis=0)[np.abs(to_tip - distance).argmin()]
            spread = (-1) ** index * random.uniform(30, 55) if index else 0
            facing = random.normal((-0.2, -1, 0.45), 0.25)
            leaf = blade(random.uniform(0.3, 0.42), 0.14, 0.45, 0.2, 0.4)
            yield placed(leaf, root, facing, np.degrees(np.arctan2(-x, z)) + spread), paints.leaf


def _basket(at: np.ndarray) -> Iterator[Surface]:
    radius, height = curve([(0.55, 0.02), (0.5, 0.14), (0.95, 0.25), (1.12, 0.82)]).T
    for turn in np.linspace(0, 2 * np.pi, 36, endpoint=False):
        angle = turn + 0.75 * height
        rib = np.column_stack([radius * np.cos(angle), radius * np.sin(angle), height])
        yield tube(rib + at, 0.012), _BRASS
    for hoop in lathe([(radius[0], height[0]), (radius[-1], height[-1])], 64):
        yield tube(hoop + at, 0.027, 10), _BRASS
    oranges = [
        ((-0.55, -0.22, 0.62), (-0.5, -0.6, 0.6)),
        ((0.14, -0.56, 0.61), (0.5, 0.3, 0.8)),
        ((0.62, 0.05, 0.63), (0.7, -0.6, 0.5)),
        ((-0.36, 0.5, 0.64), (0, 0.4, 1)),
        ((0.28, 0.6, 0.7), (0.3, 0.4, 1)),
        ((-0.02, -0.02, 1.14), (0.1, -0.3, 1)),
    ]
    for centre, axis in oranges:
        yield placed(ball(0.385, dimple=0.09), at + centre, axis), paints.orange
    for axis, spin in (((-0.3, -0.6, 1), -75), ((0.25, -0.7, 1), 40)):
        leaf = blade(0.58, 0.25, 0.45, 0.25, 0.4)
        yield placed(leaf, np.add(at, (0.02, -0.12, 1.5)), axis, spin), paints.leaf


def _pot(at: np.ndarray) -> Iterator[Surface]:
    foot = [(0.55, 0), (0.66, 0.01), (0.68, 0.08), (0.63, 0.11), (0.68, 0.35), (0.55, 0.8)]
    shoulder = [(0.38, 1.2), (0.37, 1.36), (0.44, 1.42), (0.42, 1.47), (0.36, 1.48)]
    lid = [(0.33, 1.64), (0.1, 1.75), (0.03, 1.78), (0.03, 1.86)]
    spout = curve([(-0.55, 0, 0.3), (-1, 0, 0.4), (-0.7, 0, 1.3), (-1, 0, 1.6), (-1.2, 0, 1.5)])
    handle = curve(
        [(0.35, 0, 1.25), (0.75, 0, 1.55), (1.1, 0, 1.1), (0.85, 0, 0.5), (0.6, 0, 0.45)]
    )
    yield lathe(curve(foot + shoulder + lid), 64) + at, paints.copper
    yield placed(ball(0.09, 20), np.add(at, (0, 0, 1.9))), _BRASS
    yield placed(tube(spout, np.linspace(0.1, 0.035, len(spout)), 16), at, spin=-12), _BRASS
    yield placed(tube(handle, 0.05, 14), at, spin=-12), _BRASS


def _board(at: np.ndarray) -> Iterator[Surface]:
    rim = curve([(0.95, 0), (1.02, 0.02), (1.02, 0.12), (0.95, 0.13)], 2)
    top = np.column_stack([np.linspace(0.94, 0, 14), np.full(14, 0.13)])
    yield lathe(np.vstack([rim, top]), 72) * (1.2, 0.72, 1) + at, paints.walnut
    face = lathe(np.column_stack([np.linspace(0.37, 0, 8), np.zeros(8)]), 36)
    halves = [((-0.5, 0.0, 0.49), (0.3, -0.9, 0.8)), ((0.45, -0.2, 0.49), (-0.35, -0.4, 1))]
    for centre, axis in halves:
        yield placed(ball(0.37, top=0), at + centre, axis), paints.peel
        yield placed(face, at + centre, axis), paints.pulp
    leaf = blade(0.6, 0.26, 0.45, 0.2, 0.4)
    yield placed(leaf, np.add(at, (0.05, -0.42, 0.18)), (0.1, -0.15, 1), 92), paints.leaf


def _towel() -> Surface:
    cloth = sheet((-1.9, -1.05, 0), (3.8, 0, 0), (0, 2.1, 0), 72)
    x, y = cloth[..., 0], cloth[..., 1].copy()
    folds = np.sin(6.5 * y + 1.6 * np.sin(1.4 * x + 2 * y)) * np.sin(1.1 * x - 2.3 * y + 1)
    cloth[..., 2] = 0.015 + 0.1 * folds**2 * ramp(np.hypot(x + 0.9, y), 0.5, 1.1)
    cloth[..., 1] += 0.04 * np.sin(2.6 * x + y) + 0.03 * folds
    return placed(cloth, (1.6, -0.65, 0), spin=-28), paints.linen


def _cherry(centre: ArrayLike, stalk: ArrayLike) -> Iterator[Surface]:
    yield ball(0.135, 24, dimple=0.3) + centre, plain("8e0a18", gloss=1.2)
    path = curve(np.multiply(stalk, [(0, 0, 0), (0.1, 0.1, 0.7), (1, 1, 1)]))
    yield tube(path + centre, 0.009), _STEM
