"""The dialog that asks what a scene's files do not say, and keeps it in scene.toml."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QWidget

from ...core.capture import Capture
from ...core.errors import PlenoscopeError
from ...core.formats.settings import UnknownError, read_settings, remember
from ...core.light_field import LightField
from ...core.scene import Scene
from ...core.splats import Splats
from . import theme

_DIRECTIONS = ("right", "left", "down", "up")
# Each setting's label, and the values that are offered.
_FIELDS: dict[str, tuple[str, tuple[str, ...]]] = {
    "layout": ("Layout", ("pictures", "raster", "serpentine", "mosaic", "quilt", "lenslet")),
    "rows": ("Rows of views", ()),
    "cols": ("Columns of views", ()),
    "grid.first": ("As the first index rises, the camera moves", _DIRECTIONS),
    "grid.second": ("As the second rises", _DIRECTIONS),
    "bits": ("Bits in use", ("8", "10", "12", "16")),
    "size": ("Size of a stored frame", ()),
    "pixel_format": ("Pixel format", ("yuv420p", "yuv420p10le", "yuv444p", "yuv444p10le")),
    "crop": ("Size without padding", ()),
    "matrix": ("YCbCr matrix", ("bt709", "bt601")),
    "range": ("YCbCr range", ("full", "limited")),
    "photos": ("Folder of the photos", ("images", "images_2", "images_4", "images_8")),
    "reduce": ("Reduce the photos by", ("2", "4", "8")),
    "hold_out": ("Every Nth photo was held out", ("8",)),
    "turn": ("Turn half round the axis", ("x", "y", "z")),
    "up": ("Up", ("0, -1, 0", "0, 1, 0", "0, 0, 1")),
    "antialiased": ("Trained antialiased", ("true", "false")),
    "aligned": ("Surely in the cameras' frame", ("true",)),
}
_AXES = ("grid.first", "grid.second")
_GRID = ["layout", "rows", "cols", *_AXES, "bits"]


class SceneForm(QDialog):
    def __init__(
        self, parent: QWidget | None, path: Path, intro: str, hints: Mapping[str, object]
    ) -> None:
        """`hints` has the settings to ask for, each with what shows while it is empty."""
        super().__init__(parent)
        self.setWindowTitle(f"Settings of {path.name}")
        self.setMinimumWidth(520)
        self._path, self.boxes = path, dict[str, QComboBox]()
        self.mistake = theme.label(wrap=True)
        layout, known = QFormLayout(self), _known(path)
        layout.setVerticalSpacing(8)
        layout.addRow(theme.label(intro, wrap=True))
        for key, hint in hints.items():
            label, choices = _FIELDS[key]
            box = self.boxes[key] = QComboBox(editable=True)
            box.addItems(["", *choices])
            box.setEditText(known.get(key, ""))
            line = box.lineEdit()
            assert line
            line.setPlaceholderText(str(hint))
            layout.addRow(label, box)
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(
            kinds.Save | kinds.Cancel, accepted=self.accept, rejected=self.reject
        )  # pyright: ignore
        layout.addRow(self.mistake)
        layout.addRow(buttons)
        self._known, self._hints = known, hints

    def accept(self) -> None:
        typed = {key: box.currentText().strip() for key, box in self.boxes.items()}
        if any(typed.get(key) for key in _AXES):  # one alone leaves the other as it was assumed
            typed |= {key: typed[key] or str(self._hints[key]) for key in _AXES}
        try:
            if changed := {k: v for k, v in typed.items() if v != self._known.get(k, "")}:
                remember(self._path, changed)
        except PlenoscopeError as error:
            self.mistake.setText(str(error))
        else:
            super().accept()


def asking(parent: QWidget | None, question: UnknownError) -> SceneForm:
    hints: dict[str, object] = {key: f"such as {value}" for key, value in question.examples.items()}
    if "rows" in hints:
        hints = dict.fromkeys(_GRID[:3], "") | hints
    return SceneForm(parent, question.scene, f"{question.scene.name} {question.cause}", hints)


def editing(parent: QWidget, scene: Scene) -> SceneForm:
    hints: dict[str, object]
    if isinstance(scene, Splats):
        hints = {"turn": "none", "up": ", ".join(f"{part + 0:.2g}" for part in scene.up)}
        hints |= {"antialiased": str(scene.antialiased).lower(), "aligned": "checked"}
    elif isinstance(scene, Capture):
        hints = {"photos": scene.pictures[0].path.parent.name, "reduce": 1, "hold_out": "none"}
    else:
        hints = {**dict.fromkeys(_GRID, ""), "bits": scene.peak.bit_length()}
        if isinstance(scene, LightField):
            hints |= {
                "layout": scene.layout.scheme,
                "rows": scene.whole.rows,
                "cols": scene.whole.cols,
            }
            if tiling := scene.whole.tiling:
                hints |= {"rows": tiling[1], "cols": tiling[2]}
            hints |= {"grid.first": scene.layout.first, "grid.second": scene.layout.second}
        if coding := scene.pictures[scene.home].image().coding:
            hints |= {"crop": "{}x{}".format(*scene.pictures[0].size), "matrix": coding.matrix}
            hints["range"] = "full" if coding.full else "limited"
        if scene.path.suffix.lower() == ".yuv":
            hints |= {"size": "by its name", "pixel_format": "by its name"}
    intro = "What is grey was assumed. What you set is kept in the scene's scene.toml."
    return SceneForm(parent, scene.path, intro, hints)


def _known(path: Path) -> dict[str, str]:
    values = read_settings(path).model_dump(exclude_none=True)
    values |= {f"grid.{key}": value for key, value in values.pop("grid", {}).items()}
    return {
        key: ", ".join(map(str, value))
        if isinstance(value, tuple)
        else str(value).lower()
        if isinstance(value, bool)
        else str(value)
        for key, value in values.items()
    }
