"""The left panel's two forms: how the scenes are scored, and a light field's lens."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QFormLayout,
    QSlider,
    QWidget,
)

from ...core.display import DisplayProfile, profile_path, saved_profiles
from ...core.errors import PlenoscopeError
from ...core.masks import masks_beside
from ...core.metrics import METRICS
from ...render.scoring import COLOR_FITS
from . import theme
from .workspace import Workspace

_STEPS = 200  # of a slider


class _Form(QWidget):
    def __init__(self, heading: str, rows: Mapping[str, QWidget]) -> None:
        super().__init__()
        layout = self.rows = QFormLayout(self)
        layout.setContentsMargins(10, 6, 10, 6)
        layout.addRow(theme.label(heading, "heading"))
        for name, widget in rows.items():
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # keys belong to the picture
            layout.addRow(name, widget)


class ScoringForm(_Form):
    def __init__(self, workspace: Workspace) -> None:
        self.metric_box, self.fit_box, self.display_box = (QComboBox() for _ in range(3))
        self.mask_box = QCheckBox()
        rows = {"Metric": self.metric_box, "Display": self.display_box}
        super().__init__("Scoring", rows | {"Colour fit": self.fit_box, "Masks": self.mask_box})
        self._workspace = workspace
        for box in (self.metric_box, self.display_box):
            box.setSizeAdjustPolicy(
                QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
            )
            box.setMaxVisibleItems(40)
            box.view().setMinimumWidth(170)
        self.metric_box.setPlaceholderText("None")
        self.display_box.setToolTip("The display that the metric models; see Study > Calibrate")
        self.fit_box.addItems(["None", "Global", "Per view"])
        self.fit_box.setToolTip("Fit the test's colours to the reference's before scoring")
        self.metric_box.activated.connect(self._choose_metric)
        self.display_box.activated.connect(self._choose_display)
        self.fit_box.activated.connect(self._apply)
        self.mask_box.clicked.connect(self._apply)
        workspace.opened.connect(self._fill)
        workspace.changed.connect(self._show)
        workspace.failed.connect(self._show)
        self._fill()

    def _folder(self) -> Path | None:
        comparison = self._workspace.comparison
        return self._workspace.options.mask or (masks_beside(comparison) if comparison else None)

    def _fill(self) -> None:
        photographer, box = self._workspace.photographer, self.metric_box
        box.clear()
        for metric in METRICS.values() if photographer else ():
            if photographer and photographer.scorer.can_score(metric):
                box.addItem(metric.label, metric.name)
                tip = theme.tooltip(metric.definition + " It is slow." * metric.slow)
                box.setItemData(box.count() - 1, tip, Qt.ItemDataRole.ToolTipRole)
        self.display_box.clear()
        own = self._workspace.options.display
        self.display_box.addItems([*([own.name] if own else []), "Standard"])
        for path in saved_profiles():
            if not (own and path == profile_path(own.name)):
                self.display_box.addItem(path.stem, str(path))

    def _show(self) -> None:
        workspace, folder = self._workspace, self._folder()
        metric, compared = workspace.settings.metric, workspace.comparison
        self.setVisible(bool(compared))
        self.rows.setRowVisible(
            self.display_box, workspace.can_score and bool(metric.needs.display)
        )
        for widget in (self.fit_box, self.mask_box):
            self.rows.setRowVisible(widget, bool(compared and compared.is_scorable))
        self.metric_box.setCurrentIndex(self.metric_box.findData(metric.name))
        self.display_box.setCurrentIndex(0)
        self.fit_box.setCurrentIndex(COLOR_FITS.index(workspace.options.color_fit))
        self.mask_box.setChecked(bool(workspace.options.mask))
        self.mask_box.setText(
            f"Use {folder.name[:10]}/".replace("&", "&&") if folder else "Choose…"
        )

    def _choose_metric(self) -> None:
        first = {} if self._workspace.can_score else {"layer": "heatmap"}
        self._workspace.change(metric=METRICS[self.metric_box.currentData()], **first)

    def _choose_display(self, place: int) -> None:
        path = self.display_box.currentData()
        try:
            display = DisplayProfile.load(Path(path)) if path else None
        except PlenoscopeError as error:
            self._workspace.failed.emit(str(error))
            return
        if place:  # the first is the one in use
            self._workspace.set_options(replace(self._workspace.options, display=display))

    def _apply(self) -> None:
        folder = self._folder() if self.mask_box.isChecked() else None
        if self.mask_box.isChecked() and not folder:
            chosen = QFileDialog.getExistingDirectory(self, "Folder of masks")
            folder = Path(chosen) if chosen else None
            self.mask_box.setChecked(bool(folder))
        fit = COLOR_FITS[self.fit_box.currentIndex()]
        options = replace(self._workspace.options, mask=folder, color_fit=fit)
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
