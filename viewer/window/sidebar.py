"""The left panel: the scenes, how they are scored, the lens, and what the readers noted."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QFormLayout,
    QSlider,
    QVBoxLayout,
    QWidget,
)

from ...core.masks import masks_beside
from ...core.metrics import METRICS
from ...render.scoring import COLOR_FITS, Options
from . import theme
from .scene_list import SceneList
from .workspace import Workspace

_STEPS = 200  # of a slider
_MOST_NOTES = 3


class _Form(QWidget):
    def __init__(self, heading: str, rows: dict[str, QWidget]) -> None:
        super().__init__()
        layout = QFormLayout(self)
        layout.setContentsMargins(10, 6, 10, 6)
        layout.addRow(theme.label(heading, "heading"))
        for name, widget in rows.items():
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # keys belong to the picture
            layout.addRow(name, widget)


class ScoringForm(_Form):
    def __init__(self, workspace: Workspace) -> None:
        self.metric_box, self.fit_box, self.mask_box = QComboBox(), QComboBox(), QCheckBox()
        super().__init__(
            "Scoring",
            {"Metric": self.metric_box, "Colour fit": self.fit_box, "Masks": self.mask_box},
        )
        self._workspace = workspace
        for i, metric in enumerate(METRICS.values()):
            self.metric_box.addItem(metric.label, metric.name)
            self.metric_box.setItemData(i, metric.definition, Qt.ItemDataRole.ToolTipRole)
        self.fit_box.addItems(["None", "Global", "Per view"])
        self.fit_box.setToolTip("Fit the test's colours to the reference's before scoring")
        self.metric_box.activated.connect(
            lambda: workspace.change(metric=METRICS[self.metric_box.currentData()])
        )
        self.fit_box.activated.connect(self._apply)
        self.mask_box.clicked.connect(self._apply)
        workspace.changed.connect(self._show)
        workspace.failed.connect(self._show)

    def _folder(self) -> Path | None:
        comparison = self._workspace.comparison
        return self._workspace.options.mask or (masks_beside(comparison) if comparison else None)

    def _show(self) -> None:
        workspace, folder = self._workspace, self._folder()
        self.setVisible(bool(workspace.comparison and workspace.comparison.is_scorable))
        self.metric_box.setCurrentIndex(self.metric_box.findData(workspace.settings.metric.name))
        self.fit_box.setCurrentIndex(COLOR_FITS.index(workspace.options.color_fit))
        self.mask_box.setChecked(bool(workspace.options.mask))
        self.mask_box.setText(
            f"Use {folder.name[:10]}/".replace("&", "&&") if folder else "Choose…"
        )

    def _apply(self) -> None:
        folder = self._folder() if self.mask_box.isChecked() else None
        if self.mask_box.isChecked() and not folder:
            chosen = QFileDialog.getExistingDirectory(self, "Folder of masks")
            folder = Path(chosen) if chosen else None
            self.mask_box.setChecked(bool(folder))
        options = Options(folder, COLOR_FITS[self.fit_box.currentIndex()])
        if options != self._workspace.options:
            self._workspace.set_options(options)


class LensForm(_Form):
    def __init__(self, workspace: Workspace) -> None:
        self.aperture, self.focus = (QSlider(Qt.Orientation.Horizontal) for _ in range(2))
        for slider in (self.aperture, self.focus):
            slider.setMaximum(_STEPS)
        super().__init__("Lens", {"Aperture": self.aperture, "Focus": self.focus})
        self._workspace = workspace
        self.aperture.setToolTip("From a pinhole to the whole grid")
        self.focus.setToolTip("From far to near; or click in the picture")
        self.aperture.valueChanged.connect(self._set_aperture)
        self.focus.valueChanged.connect(self._set_focus)
        workspace.changed.connect(self._show)

    def _ranges(self) -> tuple[float, float, float]:
        """The widest aperture, the farthest focus and the span to the nearest."""
        field = self._workspace.field
        assert field is not None
        far, _, near = field.disparity
        return max(float(field.reach.max()), 0.5), far - 0.25, near - far + 0.5

    def _show(self) -> None:
        field, lens = self._workspace.field, self._workspace.settings.lens
        self.setVisible(field is not None)
        if field is not None:
            widest, far, span = self._ranges()
            with QSignalBlocker(self.aperture), QSignalBlocker(self.focus):
                self.aperture.setValue(round(_STEPS * lens.aperture / widest))
                self.focus.setValue(round(_STEPS * (lens.focus_in(field) - far) / span))

    def widen(self, eighths: int) -> None:
        self.aperture.setValue(self.aperture.value() + eighths * _STEPS // 8)

    def _set_aperture(self, steps: int) -> None:
        lens = self._workspace.settings.lens
        self._workspace.change(lens=replace(lens, aperture=self._ranges()[0] * steps / _STEPS))

    def _set_focus(self, steps: int) -> None:
        _, far, span = self._ranges()
        self._workspace.change(
            lens=replace(self._workspace.settings.lens, focus=far + span * steps / _STEPS)
        )


class Sidebar(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.heading = theme.label("Scenes", "heading", wrap=True)
        self.scenes = SceneList(workspace)
        self.notes = theme.label("", "muted", wrap=True)
        self.scoring, self.lens = ScoringForm(workspace), LensForm(workspace)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 4)
        layout.setSpacing(0)
        for text in (self.heading, self.notes):
            text.setContentsMargins(10, 7, 10, 7)
        for widget in (self.heading, self.scenes, self.notes, self.scoring, self.lens):
            layout.addWidget(widget, widget is self.scenes)
        self.setMinimumWidth(200)
        workspace.changed.connect(self._describe)
        workspace.background.scores_changed.connect(self._describe)

    def _describe(self) -> None:
        workspace = self._workspace
        comparison, sheet, settings = workspace.comparison, workspace.sheet, workspace.settings
        self.heading.setText(f"Mean {workspace.score_title}" if sheet else "Scenes")
        notes = list(comparison.notes) if comparison else []
        if sheet and (exceptions := sheet.exceptions(settings.test, settings.metric)):
            notes.insert(0, f"Views: {exceptions}")
        if comparison and len(comparison.entries) == 1:
            notes.append("Drop another scene on this list to compare.")
        more = [f"…and {len(notes) - _MOST_NOTES} more"] * (len(notes) > _MOST_NOTES)
        self.notes.setText("\n".join(notes[:_MOST_NOTES] + more))
        self.notes.setToolTip(theme.tooltip("\n".join(notes)))
        self.notes.setVisible(bool(notes))
