"""Every view with its score, in a table that sorts."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QHeaderView, QTableView

from . import theme
from .workspace import Workspace

Index = QModelIndex | QPersistentModelIndex
_ROLE = Qt.ItemDataRole
_TOP = QModelIndex()


class _Model(QAbstractTableModel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.views: list[int] = []  # by row
        self._workspace = workspace
        self._column, self._descending = 0, False

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.views)

    def columnCount(self, parent: Index = _TOP) -> int:
        return 2

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _ROLE.DisplayRole
    ) -> Any:
        if role == _ROLE.DisplayRole:
            return ("View", self._workspace.settings.metric.label)[section % 2]
        return self._workspace.score_title if role == _ROLE.ToolTipRole and section else None

    def data(self, index: Index, role: int = _ROLE.DisplayRole) -> Any:
        workspace, view = self._workspace, self.views[index.row()]
        if role == _ROLE.TextAlignmentRole:
            return theme.RIGHT if index.column() else theme.LEFT
        if not workspace.comparison or view >= len(workspace.comparison):
            return None
        if role == _ROLE.ToolTipRole:
            return theme.tooltip(workspace.comparison.view_names[view])
        if role == _ROLE.DisplayRole and not index.column():
            return workspace.comparison.view_label(view)
        if role == _ROLE.DisplayRole and (sheet := workspace.sheet):
            test, metric = workspace.settings.test, workspace.settings.metric
            return sheet.note(test, metric, view) or metric.scale.format(
                sheet.of(test, metric)[view]
            )
        return None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._column, self._descending = column, order == Qt.SortOrder.DescendingOrder
        self.refresh()

    def refresh(self) -> None:
        workspace = self._workspace
        keys = np.arange(len(workspace.comparison or ()), dtype=float)
        if self._column and (sheet := workspace.sheet):
            where = workspace.settings.test, workspace.settings.metric
            keys = np.where(sheet.usable(*where), sheet.of(*where), np.nan)  # NaN sorts last
        views = np.argsort(-keys if self._descending else keys, kind="stable").tolist()
        if len(views) != len(self.views):
            self.beginResetModel()
            self.views = views
            self.endResetModel()
        elif views:  # in place, so that the table keeps its scroll position
            self.views = views
            self.dataChanged.emit(self.index(0, 0), self.index(len(views) - 1, 1))
        self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, 1)


class ViewTable(QTableView):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._model = _Model(workspace)
        self.setModel(self._model)
        self.setSortingEnabled(True)
        self.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.clicked.connect(
            lambda index: workspace.go_to(self._model.views[index.row()], boxed=True)
        )
        for signal in (workspace.opened, workspace.changed, workspace.background.scores_changed):
            signal.connect(self._refresh)
        workspace.moved.connect(self._follow)
        self.horizontalHeader().sortIndicatorChanged.connect(self._follow)

    def _refresh(self) -> None:
        self._model.refresh()
        self.setColumnHidden(1, not self._workspace.sheet)
        self.setAutoScroll(False)
        self._follow()
        self.setAutoScroll(True)

    def _follow(self) -> None:
        navigator = self._workspace.navigator
        if navigator and navigator.view is not None and navigator.view in self._model.views:
            self.selectRow(self._model.views.index(navigator.view))
        else:
            self.clearSelection()
