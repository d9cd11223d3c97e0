"""`plenoscope info`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .common import Central, tell


def info(
    scene: Annotated[Path, Argument(metavar="SCENE")],
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    central: Central = None,
) -> None:
    """Say what a scene is, and what was assumed to open it."""
    from ...core import open_scene

    opened = open_scene(scene, central)
    facts = opened.describe()
    tell(opened.notes)
    if as_json:
        print(json.dumps(facts | {"notes": opened.notes}, indent=2))
        return
    for key, value in facts.items():
        if isinstance(value, dict):
            value = ", ".join(f"{name} {number:.6g}" for name, number in value.items())
        if value is not None:
            print(f"{key:<12}{value}")
