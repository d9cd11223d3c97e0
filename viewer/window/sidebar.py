"""The left panel: the scenes, how they are scored, the lens, and what the readers noted."""

from dataclasses import replace

from PySide6.QtWidgets import (
    QVBoxLayout,
    QWidget,
)

from ...core.metrics.pooling import MEAN
from ...core.metrics.sheet import SPLITS
from ...render.shots import Shot
from . import theme
from .controls import LensForm, ScoringForm
from .hints import hint_for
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
        self._outdated: Shot | None = None  # on screen still, but made with other options
        self._hints: dict[int, str] = {}  # by test; from its first picture, so that they stay put
        workspace.opened.connect(self._forget_hints)
        workspace.frames.arrived.connect(self._find_hint)

    def _forget_hints(self) -> None:
        self._hints, self._outdated = {}, self._workspace.shot

    def _find_hint(self) -> None:
        shot = self._workspace.shot
        is_fresh = shot and shot is not self._outdated and shot.request.test not in self._hints
        if shot and is_fresh and shot.reference and shot.request.is_stored and not shot.notice:
            self._hints[shot.request.test] = hint_for(shot, self._workspace.options)
            self._describe()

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
        if hint := self._hints.get(settings.test):
            notes.insert(0, hint)
        if comparison and len(comparison.entries) == 1:
            notes.append("Drop another scene on this list to compare.")
        more = [f"…and {len(notes) - _MOST_NOTES} more"] * (len(notes) > _MOST_NOTES)
        self.notes.setText("\n".join(notes[:_MOST_NOTES] + more))
        self.notes.setToolTip(theme.tooltip("\n".join(notes)))
        self.notes.setVisible(bool(notes))
