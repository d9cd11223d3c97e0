"""The Gaussians that are most at fault or were picked, with what can be done to them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import (
    QHBoxLayout,
    QHeaderView,
    QPushButton,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from . import theme
from .inspector import Case, Inspector
from .workspace import Workspace

Index = QModelIndex | QPersistentModelIndex
_ROLE = Qt.ItemDataRole
_TOP = QModelIndex()
_COLUMNS = {
    "Row": "In the file, from 0",
    "Blame": "As a share of the squared error, over all views",
    "Draws": "Its share of what was picked",
    "Opacity": "As stored",
}
_HINT = (
    "Blame (J) ranks the Gaussians by their error. Select (I) lists those that you click or box."
)


class _Model(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.case: Case | None = None
        self.rows = np.empty(0, int)

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(_COLUMNS)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _ROLE.DisplayRole
    ) -> Any:
        name = list(_COLUMNS)[section % len(_COLUMNS)]
        said = {
            _ROLE.DisplayRole: name,
            _ROLE.ToolTipRole: _COLUMNS[name],
            _ROLE.TextAlignmentRole: theme.RIGHT,
        }
        return said.get(_ROLE(role))

    def data(self, index: Index, role: int = _ROLE.DisplayRole) -> Any:
        if role != _ROLE.DisplayRole or not (case := self.case):
            return theme.RIGHT if role == _ROLE.TextAlignmentRole else None
        row, splats = self.rows[index.row()], case.edits.original
        return (
            str(row if splats.rows is None else splats.rows[row]),
            f"{case.shares[row]:.2%}" if case.blame and case.shares is not None else "…",
            "" if case.picked is None else f"{case.weights[index.row()]:.1%}",
            f"{splats.opacities[row]:.2f}",
        )[index.column()]


class GaussianPanel(QWidget):
    def __init__(
        self, workspace: Workspace, inspector: Inspector, save: Callable[[], None]
    ) -> None:
        super().__init__()
        self._workspace, self._inspector, self._model = workspace, inspector, _Model()
        self._filling = False
        self.summary, self.table = theme.label(wrap=True), QTableView()
        self.summary.setContentsMargins(10, 6, 10, 4)
        table = self.table
        table.setModel(self._model)
        table.setShowGrid(False)
        table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        table.horizontalHeader().setHighlightSections(False)
        table.setToolTip("Click or drag to select. A double click goes to where it does most harm.")
        table.selectionModel().selectionChanged.connect(self._select)
        table.doubleClicked.connect(self._visit)
        self.buttons, row = dict[str, QPushButton](), QHBoxLayout()
        row.setContentsMargins(8, 0, 8, 6)
        for name, run in {"Hide": inspector.hide, "Undo": inspector.undo, "Save…": save}.items():
            button = self.buttons[name] = QPushButton(name)
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.setMinimumWidth(60)
            button.clicked.connect(run)
            row.addWidget(button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.summary)
        layout.addWidget(table, 1)
        layout.addLayout(row)
        inspector.listed.connect(self._fill)
        for signal in (inspector.changed, workspace.background.scores_changed):
            signal.connect(self._describe)

    def _fill(self) -> None:
        case, model = self._inspector.case, self._model
        self._filling = True
        model.beginResetModel()
        model.case, model.rows = case, case.listed if case else np.empty(0, int)
        model.endResetModel()
        self.table.setColumnHidden(2, not case or case.picked is None)
        if case and case.picked is not None:
            self.table.selectAll()
        self._filling = False
        if case:  # so that nothing is selected but what the table shows to be
            case.selected = self._selected()

    def _selected(self) -> np.ndarray:
        spans, rows = self.table.selectionModel().selection(), self._model.rows
        parts = (rows[spans.at(i).top() : spans.at(i).bottom() + 1] for i in range(spans.count()))
        return np.unique(np.concatenate([np.empty(0, int), *parts]))

    def _select(self) -> None:
        if not self._filling:
            self._inspector.select(self._selected())

    def _visit(self, index: QModelIndex) -> None:
        case = self._inspector.case
        if (
            case
            and case.blame
            and (view := int(case.blame.views[self._model.rows[index.row()]])) >= 0
        ):
            self._workspace.go_to(view)

    def _describe(self) -> None:
        if not (case := self._inspector.case):
            return
        workspace, lines, count = self._workspace, [], len(case.selected)
        if count:
            share = (
                ""
                if not case.blame
                else f", with {case.blame.part_of(case.selected):.1%} of the error"
            )
            lines.append(f"{count:,} selected{share}")
        if case.edits:
            lines.append(str(case.edits))
        test, metric, sheet = workspace.settings.test, workspace.settings.metric, workspace.sheet
        if case.edits and sheet:
            shown, before = metric.scale.format, case.before
            old = shown(before[1]) if before and before[0] == (metric, workspace.options) else "…"
            new = shown(sheet.pooled(test, metric)[0]) if workspace.is_ranked else "…"
            lines.append(f"{metric.label} {old} → {new}")
        self.table.setColumnHidden(1, case.shares is None)
        self.table.viewport().update()
        idle = "Select some, to see or hide them." if len(self._model.rows) else _HINT
        self.summary.setText("\n".join(lines) or idle)
        for button, is_on in zip(
            self.buttons.values(), (count, case.edits.steps, case.edits), strict=True
        ):
            button.setEnabled(bool(is_on))
