"""`plenoscope desktop`."""

import re
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

_ENTRY = """\
[Desktop Entry]
Type=Application
Name=Plenoscope
GenericName=Light field and splat viewer
Comment=See where a light field or a Gaussian-splat reconstruction is wrong
Exec={python} -P -m plenoscope.viewer.cli view %F
Icon=plenoscope
Categories=Graphics;3DGraphics;Viewer;
Keywords=Gaussian;splat;plenoptic;SSIM;PSNR;
StartupWMClass=plenoscope
"""


def desktop(
    remove: Annotated[bool, Option("--remove", help="Take it out again.")] = False,
) -> None:
    """Add Plenoscope to your Linux desktop's menu of programs."""
    from platformdirs import user_data_path

    from ...core.errors import PlenoscopeError
    from ...core.files import write_bytes

    if sys.platform != "linux":
        raise PlenoscopeError("Desktop entries are for Linux. Start it with `plenoscope view`.")
    icon = Path(__file__).parents[1] / "window/icon.svg"
    files = {
        "applications/plenoscope.desktop": _ENTRY.format(python=_quoted(sys.executable)).encode(),
        "icons/hicolor/scalable/apps/plenoscope.svg": icon.read_bytes(),
    }
    for name, content in files.items():
        path = user_data_path() / name
        path.unlink(missing_ok=True) if remove else write_bytes(path, content)
        print("Removed" if remove else "Wrote", path)


def _quoted(argument: str) -> str:
    """The specification escapes twice: once within the quotes, and once for the whole value."""
    within = re.sub(r'(["`$\\])', r"\\\1", argument)
    return '"' + within.replace("\\", "\\\\").replace("%", "%%") + '"'
