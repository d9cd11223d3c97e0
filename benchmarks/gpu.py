"""Splats at 1920x1080 from a moving camera, on an NVIDIA GPU: each back end against bare gsplat."""

import itertools
import math
from collections.abc import Callable
from functools import partial

import gsplat
import torch
from common import Cost, cost, data, line
from inputs import many_gaussians

from plenoscope.core import Camera, Splats, open_scene
from plenoscope.core.orbit import Orbit
from plenoscope.render import Engine
from plenoscope.render.splats import cuda


def moving(draw: Callable[[int], object], count: int) -> Cost:
    places = itertools.cycle(range(count))
    return cost(lambda: draw(next(places)), count)


def bare_gsplat(splats: Splats, cameras: list[Camera]) -> Callable[[int], None]:
    """Colour alone, with everything on the device before and after."""
    sent = partial(torch.tensor, dtype=torch.float32, device="cuda")
    arrays = splats.means, splats.quats, splats.scales, splats.opacities, splats.sh
    tensors, poses = list(map(sent, arrays)), [sent(c.world_to_camera)[None] for c in cameras]
    first, degree = cameras[0], math.isqrt(splats.sh.shape[1]) - 1
    lens = sent([[[first.fx, 0, first.cx], [0, first.fy, first.cy], [0, 0, 1]]])

    def draw(i: int) -> None:
        gsplat.rasterization(*tensors, poses[i], lens, *first.size, sh_degree=degree, packed=False)
        torch.cuda.synchronize()

    return draw


def measure(name: str, splats: Splats) -> None:
    camera = Camera.load(data("splats/playbot/splat-transform-render.camera.json")).scaled(1.5)
    orbit = Orbit.among([camera], camera, splats)
    cameras = [orbit.turned(0.01 * i, 0).camera for i in range(40)]
    bare = moving(bare_gsplat(splats, cameras), len(cameras)).seconds
    for backend, draft in ("cuda", False), ("gl", False), ("gl", True), ("cpu", False):
        draw = partial(Engine(backend).render, splats, draft=draft)
        ours = moving(lambda i, draw=draw: draw(cameras[i]), len(cameras))
        line(f"{name}, `{backend}`" + " draft" * draft, ours, "bare gsplat", bare)


if __name__ == "__main__":
    cuda.require()
    measure("playbot", open_scene(data("splats/playbot/0_0")))
    measure("3 million Gaussians", many_gaussians(3_000_000))
