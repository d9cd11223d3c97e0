"""playbot at 1280x720: our back ends against splat-transform, which also converts it to PLY.

docs/performance.md says how to install that peer. SPLAT_TRANSFORM names its command.
"""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from common import cost, data, line
from inputs import many_gaussians

from plenoscope.core import Camera, open_scene
from plenoscope.core.image import read_image
from plenoscope.core.orbit import Orbit
from plenoscope.render import Engine
from plenoscope.render.splats import cuda

PEER = os.environ.get("SPLAT_TRANSFORM", "splat-transform")
POSE = {"position": [0.9, 0.9, -2.2], "target": [0, 0.45, 0], "fov": 50}  # the stored camera


def peer(*arguments: object) -> float:
    started = time.perf_counter()
    subprocess.run([PEER, "-w", *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - started


def peer_frames(scene: Path, count: int) -> float:
    track = scene.with_name("track.json")
    track.write_text(json.dumps({"frameRate": 1, "frames": [POSE] * count}))
    options = "--camera-track", track, "--resolution", "1280x720"
    return peer("-g", 0, scene, *options, scene.with_name("peer.webp"))


def main() -> None:
    backends = ["cpu", "gl"] + ["cuda"] * (cuda.obstacle() is None)
    with tempfile.TemporaryDirectory() as folder:
        scene = Path(folder) / "playbot.ply"
        peer(data("splats/playbot/0_0/meta.json"), scene)
        peer_frames(scene, 1)
        # The difference between two runs leaves out the peer's start-up and loading.
        theirs = (peer_frames(scene, 7) - peer_frames(scene, 1)) / 6
        picture = read_image(min(Path(folder).glob("peer*.webp"))).to_float()
        splats = open_scene(scene)
    camera = Camera.load(data("splats/playbot/splat-transform-render.camera.json"))
    usual = {}
    for backend in backends:
        draw = partial(Engine(backend).render, splats, camera)
        assert np.mean((draw().rgb.clip(0, 1) - picture) ** 2) < 10**-4.5  # the same picture
        usual[backend] = cost(draw, 5 if backend == "gl" else 21)
        line(
            f"`Engine.render`, playbot at 1280x720, `{backend}`",
            usual[backend],
            "splat-transform",
            theirs,
        )
    engine, orbit = Engine(), Orbit.among([camera], camera, splats)
    blurry = replace(splats, scales=splats.scales * 30, opacities=splats.opacities * 0.1)
    for name, (scene, own) in {
        "from close up": (splats, orbit.zoomed(4).camera),
        "from inside": (splats, orbit.zoomed(100).camera),
        "every Gaussian 30 times as large, and faint": (blurry, camera),
        "at 3840x2160": (splats, camera.scaled(3)),
        "6 million tiny Gaussians": (many_gaussians(6_000_000), camera),
    }.items():
        line(
            f"The same, {name}",
            cost(partial(engine.render, scene, own), 5),
            "playbot",
            usual[engine.backend].seconds,
        )


if __name__ == "__main__":
    main()
