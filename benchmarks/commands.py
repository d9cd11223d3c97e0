"""Every command, on a small input and on one at least ten times as large."""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from common import Cost, command, data, line, process
from inputs import write_capture, write_field
from window import FIRST_PICTURE

DECODE = """
import sys, pathlib, cv2
from concurrent.futures import ThreadPoolExecutor
files = [str(file) for folder in sys.argv[1:] for file in pathlib.Path(folder).glob("*.png")]
list(ThreadPoolExecutor().map(lambda file: cv2.imread(file).size, files))
"""


def scaling(title: str, sizes: tuple[str, str], run: Callable[[int], Cost]) -> None:
    small, large = run(0), run(1)
    line(f"`{title}`, {sizes[1]}", large, sizes[0], small.seconds)


def starts(folder: Path) -> None:
    bare = min(process("-c", "import typer") for _ in range(5)).seconds
    line("`--help`", min(command("--help") for _ in range(5)), "importing Typer", bare)
    line("`doctor`", command("doctor"), "importing Typer", bare)
    code = FIRST_PICTURE.replace('"view", ', '"demo", ')
    cold = process("-c", code, "--out", folder / "demo", NUMBA_CACHE_DIR=folder / "kernels")
    line("`demo` to the first picture, with nothing compiled", cold, "the limit", 30)
    line("The same again", process("-c", code, "--out", folder / "demo"), "the limit", 1.5)


def fields(folder: Path) -> None:
    shapes = {"9x9x512x512": ((9, 9), (512, 512)), "31x31x512x512": ((31, 31), (512, 512))}
    for name, shape in (shapes | {"5x5x3840x2160": ((5, 5), (3840, 2160))}).items():
        pair = [write_field(folder / f"{name}-{level}", *shape, level=level) for level in (0.9, 1)]
        own = command("score", pair[0], "--ref", pair[1], "--out", folder / "out")
        line(
            f"`score`, PSNR and SSIM, {name} PNG",
            own,
            "only decoding, OpenCV",
            process("-c", DECODE, *pair).seconds,
        )
    sizes = tuple(shapes)
    paths = [folder / f"{name}-1" for name in sizes]
    scaling("info", sizes, lambda i: command("info", paths[i]))
    scaling(
        "render` to `.mp4",
        sizes,
        lambda i: command("render", paths[i], "--path", "serpentine", "--out", folder / "a.mp4"),
    )


def stimuli(folder: Path) -> None:
    field, sizes = data("light-fields/lego-knights"), ("5x5x256x256", "17x17x256x256")
    for name, *options in (
        ("x265", "--bpp", 0.2),
        ("interpolate", "--step", 2),
        ("splats", "--step", 2, "--steps", 100),
    ):

        def degrade(i: int, name: str = name, options: list = options) -> Cost:
            return command(
                "degrade",
                name,
                field,
                *options,
                "--central",
                (5, 17)[i],
                "--out",
                folder / f"stimuli-{i}",
            )

        scaling(f"degrade {name}", sizes, degrade)
    studies, people = (
        [folder / f"study-{i}.toml" for i in range(2)],
        ("20 observers", "200 observers"),
    )
    scaling(
        "study new",
        sizes,
        lambda i: command("study", "new", folder / f"stimuli-{i}", "--out", studies[i]),
    )
    scaling("study check", sizes, lambda i: command("study", "check", studies[i]))
    studies[1].write_text(studies[0].read_text())
    scaling(
        "study simulate",
        people,
        lambda i: command("study", "simulate", studies[i], "--observers", (20, 200)[i]),
    )
    scaling(
        "study export",
        people,
        lambda i: command(
            "study", "export", studies[i], "--simulated", "--out", folder / f"votes-{i}"
        ),
    )
    scaling(
        "analyse",
        people,
        lambda i: command("analyse", studies[i], "--simulated", "--out", folder / "analysis"),
    )


def captures(folder: Path) -> None:
    dog, sizes = (
        data("splats/plush-dog/point_cloud_29999_clean.ply"),
        ("200 photos", "2,000 photos"),
    )
    paths = [write_capture(folder / f"photos-{count}", count) for count in (200, 2000)]
    for name, *options in ("score",), ("score", "--metric", "cross-warp"), ("blame",), ("scout",):

        def run(i: int, name: str = name, options: list = options) -> Cost:
            return command(name, dog, *options, "--ref", paths[i], "--out", folder / "out")

        scaling(" ".join([name, *options]), sizes, run)
    scaling(
        "fit --steps 100",
        sizes,
        lambda i: command(
            "fit", paths[i], "--steps", 100, "--every", 100, "--out", folder / f"{i}.ply"
        ),
    )


def main() -> None:
    for part in (starts, fields, stimuli, captures):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as name:
                os.environ["XDG_CACHE_HOME"] = name
                part(Path(name))


if __name__ == "__main__":
    main()
