"""Metrics against pyiqa, the `lpips` package and plain NumPy; and the whole `score` command."""

import os
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from common import Cost, command, cost, data, line, median_seconds, process

from plenoscope.core import open_scene
from plenoscope.core.color import to_ycbcr
from plenoscope.core.image import Image, read_image, write_image
from plenoscope.core.metrics import METRICS

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import plain_metrics

PYIQA_LOOP = """
import sys, pathlib, pyiqa, torch
metrics = [pyiqa.create_metric(name, device="cpu") for name in ("psnr", "ssim", "ms_ssim")]
for file in sorted(pathlib.Path(sys.argv[1]).glob("*.png"))[: int(sys.argv[3])]:
    pair = [pyiqa.utils.imread2tensor(f"{folder}/{file.name}")[None] for folder in sys.argv[1:3]]
    [metric(*pair).item() for metric in metrics]
"""
THEIR_LPIPS = """
import sys, lpips, torch
model = lpips.LPIPS(net="vgg", pretrained=False, pnet_rand=True, verbose=False)
with torch.no_grad():
    model(*(lpips.im2tensor(lpips.load_image(file)) for file in sys.argv[1:]))
"""


def degraded(picture: np.ndarray) -> np.ndarray:
    coded = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 25])[1]
    return cv2.imdecode(coded, cv2.IMREAD_COLOR)


def kernels(a: Image, b: Image) -> None:
    import pyiqa
    import torch

    def ours(*names: str) -> None:
        for name in names:
            score = METRICS[name](a, b)
            assert score.distortion is not None

    tensors = [torch.from_numpy(p.to_float()).permute(2, 0, 1)[None].contiguous() for p in (b, a)]
    peers: dict[tuple[str, ...], tuple[str, Callable[[], object]]] = {
        (name,): (
            "pyiqa",
            partial(pyiqa.create_metric(name.replace("-", "_"), device="cpu"), *tensors),
        )
        for name in ("ms-ssim", "gmsd")
    }
    plain = partial(plain_metrics.immersive, to_ycbcr(a), to_ycbcr(b), a.peak)
    peers["iv-psnr", "iv-ssim"] = "NumPy", plain
    for names, (peer, job) in peers.items():
        title = " with ".join(f"`{name}`" for name in names) + ", with the map, 1920x1080"
        line(title, cost(partial(ours, *names), 15), peer, median_seconds(job, 1))


def commands(folder: Path) -> None:
    def score(test: str, reference: str, metrics: str) -> Cost:
        options = f"--ref={folder / reference}", f"--metric={metrics}", f"--out={folder / 'out'}"
        return command("score", folder / test, *options)

    # The loop takes minutes, so it is timed on 1 view and on 8, and carried on to 169.
    one, more = (
        process("-c", PYIQA_LOOP, folder / "test", folder / "reference", n) for n in (1, 8)
    )
    theirs, arguments = (
        one.seconds + 24 * (more.seconds - one.seconds),
        ("test", "reference", "psnr,ssim,ms-ssim"),
    )
    line(
        "`score`, PSNR, SSIM and MS-SSIM, 13x13x625x434", score(*arguments), "a pyiqa loop", theirs
    )
    line("The same again, from the cache", score(*arguments), "a pyiqa loop", theirs)
    peer = process("-c", THEIR_LPIPS, folder / "large.png", folder / "large-test.png")
    line(
        "`score`, LPIPS, one 1920x1080 pair",
        score("large-test.png", "large.png", "lpips"),
        f"`lpips`, in {peer.memory:.1f} GB",
        peer.seconds,
    )


def main() -> None:
    from huggingface_hub.constants import HF_HOME

    warnings.simplefilter("ignore")
    METRICS["lpips"].needs.weights[0].path()
    shop = open_scene(data("light-fields/shop"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ |= {"HF_HOME": HF_HOME, "XDG_CACHE_HOME": name}
        for view, picture in enumerate(shop.pictures):
            clean = picture.image(keep=False).middle((625, 434)).samples
            for side, samples in ("reference", clean), ("test", degraded(clean)):
                write_image(folder / side / f"{view // 13}_{view % 13}.png", Image(samples, 255))
        large = cv2.resize(shop.pictures[shop.home].image().samples, (1920, 1080))
        for file, samples in ("large.png", large), ("large-test.png", degraded(large)):
            write_image(folder / file, Image(samples, 255))
        commands(folder)
        kernels(read_image(folder / "large.png"), read_image(folder / "large-test.png"))


if __name__ == "__main__":
    main()
