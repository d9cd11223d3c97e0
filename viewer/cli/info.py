"""`plenoscope info`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .common import Central, progress_bar, tell


def info(
    scene: Annotated[Path, Argument(metavar="SCENE")],
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    central: Central = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="First keep this in the scene's scene.toml."),
    ] = None,
) -> None:
    """Say what a scene is, how much detail it has, and what was assumed to open it."""
    from ...core import PlenoscopeError, Views, open_scene
    from ...core.metrics.information import information

    if settings:
        from ...core.formats.settings import remember

        if not scene.exists() or any("=" not in one for one in settings):
            raise PlenoscopeError("--set needs a scene that exists, and a form such as rows=9.")
        tell([f"kept in {remember(scene, dict(one.split('=', 1) for one in settings))}"])
    opened = open_scene(scene, central)
    facts = opened.describe()
    tell(opened.notes)
    if isinstance(opened, Views):
        with progress_bar() as progress:
            facts |= information(opened, progress)
    if as_json:
        print(json.dumps(facts | {"notes": opened.notes}, indent=2))
        return
    for key, value in facts.items():
        if isinstance(value, dict):
            value = ", ".join(f"{name} {number:.6g}" for name, number in value.items())
        if value is not None:
            print(f"{key:<12}{value}")
