"""Prints the table of docs/performance.md. Each part has a process of its own, and needs a display.

Arguments name the parts to run; by default all run.
"""

import subprocess
import sys
from pathlib import Path

PARTS = ("splats", "ssim", "metrics", "commands", "analysis", "window", "trials", "formats")

if __name__ == "__main__":
    print(
        "| Job | Time | Peak GB | Baseline | Its time | Ratio |\n|---|---|---|---|---|---|",
        flush=True,
    )
    for part in sys.argv[1:] or PARTS:
        subprocess.run([sys.executable, Path(__file__).with_name(f"{part}.py")], check=True)
