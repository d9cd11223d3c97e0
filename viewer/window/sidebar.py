"""The left panel: the scenes, how they are scored, the lens, and what the readers noted."""

from dataclasses import replace

from PySide6.QtWidgets import (
    QVBoxLayout,
    QWidget,
)

from ...core.metrics.pooling import MEAN
from ...core.metrics.sheet import SPLITS
from . import theme
from .controls import LensForm, ScoringForm
from .hints import Hints
from .scene_list import SceneList
from .workspace import Workspace

_MOST_NOTES = 3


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
        self.hints = Hints(workspace)
        self.hints.found.connect(self._describe)

    def _describe(self) -> None:
        workspace = self._workspace
        comparison, sheet, settings = workspace.comparison, workspace.sheet, workspace.settings
        self.heading.setText(f"Mean {workspace.score_title}" if sheet else "Scenes")
        notes = list(comparison.notes) if comparison else []
        if sheet and (exceptions := sheet.exceptions(settings.test, settings.metric)):
            notes.insert(0, f"Views: {exceptions}")
        if sheet and settings.test in sheet.splits:
            where, shown = (settings.test, settings.metric), settings.metric.scale.format
            parts = [part for s in SPLITS if sheet.has(*where, part := replace(MEAN, split=s))]
            lines = (
                f"{p.split.capitalize()} views: {shown(sheet.pooled(*where, p)[0])}" for p in parts
            )
            notes.insert(0, "\n".join(lines))
        if hint := self.hints.by_test.get(settings.test):
            notes.insert(0, hint)
        if comparison and len(comparison.entries) == 1:
            notes.append("Drop another scene on this list to compare.")
        more = [f"…and {len(notes) - _MOST_NOTES} more"] * (len(notes) > _MOST_NOTES)
        self.notes.setText("\n".join(notes[:_MOST_NOTES] + more))
        self.notes.setToolTip(theme.tooltip("\n".join(notes)))
        self.notes.setVisible(bool(notes))
