"""Remakes the pictures of rate-and-quality.md, by its own commands.

xvfb-run -s '-screen 0 1920x1080x24' python docs/screenshots/rates.py DEMO_FOLDER
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

DOCS = Path(__file__).resolve().parents[1]


def main(demo: Path) -> None:
    blocks = re.findall(r"```sh\n(.*?)```", (DOCS / "rate-and-quality.md").read_text(), re.S)
    _, *commands, view = "".join(blocks).splitlines()  # the first makes the demo
    with TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(demo / "reference", folder / "demo/reference")
        environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "XDG_CONFIG_HOME": str(folder / "config"),  # so that the window is as on a first start
        }
        for command in (*commands, f"{view} --screenshot window.png"):
            subprocess.run(["sh", "-c", command], cwd=folder, env=environment, check=True)
        shutil.copyfile(folder / "scores/rates/psnr.png", DOCS / "images/rates.png")
        window = cv2.imread(str(folder / "window.png"))
        assert window is not None
        cv2.imwrite(str(DOCS / "images/rates-window.jpg"), window, [cv2.IMWRITE_JPEG_QUALITY, 50])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
