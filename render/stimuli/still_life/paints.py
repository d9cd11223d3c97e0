"""Procedural materials. A paint gives the look of every texel of one surface."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

Field = np.ndarray | float  # (H, W, 1), or the same everywhere


class Look(NamedTuple):
    color: np.ndarray  # (H, W, 3) or (3,)
    gloss: Field = 0.0  # 1 for a glaze
    polish: Field = 1.0  # 1 for a small highlight, 0 for a broad one
    relief: np.ndarray | None = None  # (H, W, 1) height in stage units
    metal: Field = 0.0
    sheer: float = 0.0  # the share of sunlight that shines through from behind


@dataclass(frozen=True)
class Canvas:
    points: np.ndarray  # (H, W, 3) on the stage
    u: np.ndarray  # (1, W, 1) from 0 to 1 across the grid's columns
    v: np.ndarray  # (H, 1, 1) from 0 to 1 along its rows
    random: np.random.Generator

    def noise(self, across: int, along: int, octaves: int = 1) -> np.ndarray:
        """(H, W, 1) smooth noise of deviation about 1, with so many bumps each way."""
        size = self.u.size, self.v.size
        total = np.zeros(size[::-1], np.float32)
        for octave in range(octaves):
            cells = self.random.standard_normal((along << octave, across << octave), np.float32)
            total += cv2.resize(cells, size, interpolation=cv2.INTER_CUBIC) * 0.55**octave
        return total[..., None]


Paint = Callable[[Canvas], Look]


def color(code: str) -> np.ndarray:
    """(3,) linear RGB of a hexadecimal display colour."""
    return (np.frombuffer(bytes.fromhex(code), np.uint8) / np.float32(255)) ** 2.2


def ramp(value: np.ndarray, zero: Field, one: Field) -> np.ndarray:
    """A smooth step from 0 at `zero` to 1 at `one`, whichever is greater."""
    share = np.clip((value - zero) / (one - zero), 0, 1)
    return share * share * (3 - 2 * share)


def mix(under: np.ndarray, over: np.ndarray, share: np.ndarray) -> np.ndarray:
    return under + (over - under) * share


def _repeat(value: np.ndarray) -> np.ndarray:
    """The distance to the nearest whole number."""
    return np.abs(value - np.rint(value))


def plain(code: str, gloss: float = 0.0, metal: float = 0.0) -> Paint:
    return lambda _: Look(color(code), gloss, metal=metal)


def tiles(canvas: Canvas) -> Look:
    """Hand-glazed fish scales, each with a tint and a tilt of its own."""
    x, z = canvas.points[..., :1] / 0.3, canvas.points[..., 2:] / 0.3  # in tile radii

    def from_centre(row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        column = 2 * np.rint((x - row) / 2) + row
        return column, np.hypot(x - column, z - row)

    below = np.floor(z)
    lower = from_centre(below)[1]
    row = below + (lower > 1)
    column, radius = from_centre(row)
    edge = np.minimum(np.abs(1 - lower), 1 - radius)
    luck = canvas.random.random((64, 64, 3), np.float32)[row.astype(int), column.astype(int)]
    tint, lean, tip = np.moveaxis(luck, -1, 0)
    depth = ramp(tint + 0.13 * canvas.noise(50, 24, 3), -0.35, 1.35)
    glaze = mix(color("053640"), color("1c6a6c"), depth)
    glaze = mix(glaze, color("4b948c"), 0.35 * ramp(edge, 0.16, 0.02))
    tile = ramp(edge, 0.005, 0.045)
    tilt = (lean - 0.5) * (x - column) + (tip - 0.5) * (z - row)
    relief = (0.014 + 0.012 * tilt) * ramp(edge, 0, 0.22) + 0.0075 * canvas.noise(70, 32)
    return Look(mix(color("7d968a"), glaze, tile), 0.8 * tile, 0.8, relief)


def marble(canvas: Canvas) -> Look:
    stone = mix(color("dcd5c9"), color("b9b4ae"), 0.7 * ramp(canvas.noise(9, 7, 6), -0.8, 2.5))
    for count, code, width in ((4.1, "66646a", 0.04), (7.3, "9a7c52", 0.03)):
        vein = _repeat(count * (canvas.u - 0.6 * canvas.v) + 0.2 * canvas.noise(6, 5, 6))
        strength = ramp(canvas.noise(7, 6, 2), -1.2, 1.4)
        lines = 0.6 * ramp(vein, width, 0) + 0.25 * ramp(vein, 5 * width, 0)
        stone = mix(stone, color(code), strength * lines)
    return Look(stone, 1.0)


def walnut(canvas: Canvas) -> Look:
    x, y, z = np.split(canvas.points, 3, axis=-1)
    grain = 6 * y + 2 * x + 14 * z + 0.6 * np.sin(2.1 * x + 3 * y) + 0.1 * np.sin(5.3 * x - 4 * y)
    dark = 0.9 * _repeat(grain) + 0.7 * _repeat(2.7 * grain) + 0.4 * _repeat(0.31 * grain)
    return Look(mix(color("97653c"), color("452816"), dark), 0.25, 0.1)


def linen(canvas: Canvas) -> Look:
    """A tea towel with woven stripes."""
    from_hem = 0.5 - np.abs(canvas.v - 0.5)
    stripes = sum(
        ramp(np.abs(from_hem - middle), half + 0.004, half - 0.002)
        for middle, half in ((0.08, 0.006), (0.135, 0.026), (0.19, 0.006), (0.42, 0.005))
    )
    threads = 1 + 0.05 * canvas.noise(170, 14) + 0.05 * canvas.noise(18, 110)
    return Look(mix(color("d9c6a6"), color("a83a28"), np.asarray(stripes)) * threads)


def porcelain(canvas: Canvas) -> Look:
    """Cobalt rosettes in a lattice, between borders."""
    turn, height = canvas.u, canvas.points[..., 2:] / canvas.points[..., 2].max()
    a, b = 9 * turn + 3.6 * height, 9 * turn - 3.6 * height
    x, y = a - np.rint(a), b - np.rint(b)
    radius, angle = np.hypot(x, y), np.arctan2(y, x)
    petals = ramp(radius - 0.2 - 0.15 * np.abs(np.cos(4 * angle)), 0.02, -0.02)
    rosette = petals * ramp(np.abs(radius - 0.1), 0.015, 0.05)
    lattice = ramp(np.maximum(np.abs(x), np.abs(y)), 0.455, 0.49)
    belly = np.abs(height - 0.425)
    ink = np.maximum(rosette, lattice) * ramp(belly, 0.275, 0.27)
    ink += ramp(np.abs(belly - 0.29), 0.017, 0.011) + ramp(np.abs(height - 0.95), 0.012, 0.006)
    teeth = belly - 0.325 - 0.2 * _repeat(22 * turn)
    ink += ramp(teeth, 0.008, -0.008) * ramp(belly, 0.32, 0.327)
    cobalt = mix(color("15296e"), color("3059a8"), ramp(canvas.noise(50, 30), -1.5, 2.5))
    return Look(mix(color("e6e3da"), cobalt, np.minimum(ink, 1)), 1.0)


def copper(canvas: Canvas) -> Look:
    """Hammered on the body, and smooth above it."""
    hammered = ramp(np.abs(canvas.points[..., 2:] - 0.68), 0.52, 0.46)
    return Look(color("f2a070"), 1.0, 1.0, 0.002 * hammered * canvas.noise(64, 60), metal=0.94)


def peel(canvas: Canvas) -> Look:
    ripe = ramp(canvas.noise(5, 3, 2) + canvas.random.normal(0, 0.8), -2, 2)
    pores = canvas.noise(80, 40)
    skin = mix(color("e55f04"), color("f0820c"), ripe) * (1 + 0.015 * pores)
    return Look(skin, 0.6, 0.2, 0.0007 * pores * np.sin(math.pi * canvas.v))


def orange(canvas: Canvas) -> Look:
    look = peel(canvas)
    calyx = ramp(canvas.v - 0.008 * np.cos(10 * math.pi * canvas.u), 0.96, 0.975)
    return look._replace(color=mix(look.color, color("4f5520"), calyx))


def pulp(canvas: Canvas) -> Look:
    """The cut face of a blood orange, on a disc whose rows run from the rim to the middle."""
    radius = 1 - canvas.v
    to_wall = _repeat(11 * canvas.u + 0.07 * canvas.noise(9, 2)) * radius * 0.57  # in radii
    inside = 1 / (1 / (to_wall + 1e-3) + 1 / np.maximum(0.87 - radius, 1e-3))
    segment = ramp(inside, 0.004, 0.024) * ramp(radius, 0.07, 0.15)
    cells = canvas.noise(90, 7)
    flesh = mix(color("ee7308"), color("a81c08"), ramp(0.6 * cells + 3 * radius, -0.6, 3.6))
    rind = mix(color("ecce96"), color("e87208"), ramp(radius, 0.9, 0.97))
    return Look(mix(rind, flesh, segment), segment, 0.5, 0.0015 * cells * segment * radius)


def leaf(canvas: Canvas) -> Look:
    side = np.abs(canvas.u - 0.5)
    veins = ramp(side, 0.06, 0.01) + 0.3 * ramp(_repeat(8 * canvas.v - 3 * side), 0.2, 0)
    green = mix(color("285420"), color("5f882c"), canvas.random.random(1, np.float32))
    return Look(mix(green, color("b9c96a"), 0.5 * veins), 0.4, 0.2, sheer=0.5)


def petal(heart: str, tip: str) -> Paint:
    def paint(canvas: Canvas) -> Look:
        ribs = 0.95 + 0.05 * np.cos(8 * math.pi * canvas.u)
        return Look(mix(color(heart), color(tip), ramp(canvas.v, 0.2, 0.6)) * ribs, sheer=0.6)

    return paint


def pollen(canvas: Canvas) -> Look:
    return Look(mix(color("b86e0c"), color("fbc42a"), ramp(canvas.noise(24, 12), -1.5, 0.8)))
