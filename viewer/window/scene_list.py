"""The reference and the tests, each with its pooled score."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QMenu,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from ...core.light_field import LightField
from ...core.scene import Scene
from ...core.splats import Splats
from ..style import test_colour
from . import theme
from .workspace import Workspace

_DETAIL, _SCORE, _BADGE, _COLOUR = range(Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 4)


class _Row(QStyledItemDelegate):
    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        return QSize(0, 2 * option.fontMetrics.height() + 14)

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        area, line = QRectF(option.rect), option.fontMetrics.height()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(area, theme.LINE)
        badge = QRectF(area.x() + 8, area.center().y() - 10, 20, 20)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(index.data(_COLOUR)))
        painter.drawRoundedRect(badge, 4, 4)
        theme.draw_text(painter, badge, index.data(_BADGE), theme.SURROUND, theme.CENTRE)
        first = QRectF(area.x() + 36, area.y() + 6, area.width() - 44, line)
        second, score = first.translated(0, line + 2), index.data(_SCORE) or ""
        theme.draw_text(painter, first, index.data())
        theme.draw_text(painter, second, score, theme.TEXT, theme.RIGHT)
        taken = option.fontMetrics.horizontalAdvance(score) + 6 * bool(score)
        theme.draw_text(painter, second.adjusted(0, 0, -taken, 0), index.data(_DETAIL), theme.MUTED)


class SceneList(QListWidget):
    edited = Signal(object)  # the scene whose settings are asked for

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.setItemDelegate(_Row(self))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._offer)
        self.clicked.connect(self._pick)
        workspace.opened.connect(self._fill)
        workspace.changed.connect(self._select)
        workspace.background.scores_changed.connect(self._show_scores)

    def score_text(self, test: int) -> str:
        return self.item(test + self._first_test()).data(_SCORE)

    def _first_test(self) -> int:
        comparison = self._workspace.comparison
        return int(bool(comparison and comparison.reference))

    def _fill(self) -> None:
        self.clear()
        comparison = self._workspace.comparison
        for test, entry in enumerate(comparison.entries if comparison else (), -self._first_test()):
            item = QListWidgetItem(entry.name, self)
            item.setData(_BADGE, "R" if test < 0 else str(test + 1))
            item.setData(_COLOUR, theme.TEXT.name() if test < 0 else test_colour(test))
            item.setData(_DETAIL, _summary(entry.scene))
            layout = [str(entry.scene.layout)] if isinstance(entry.scene, LightField) else []
            item.setToolTip(theme.tooltip("\n".join([str(entry.scene.path), *layout])))

    def _select(self) -> None:
        settings = self._workspace.settings
        self.setCurrentRow(0 if settings.reference else settings.test + self._first_test())

    def _show_scores(self) -> None:
        sheet, metric = self._workspace.sheet, self._workspace.settings.metric
        for test in range(len(sheet.values)) if sheet else ():
            assert sheet
            partial = "" if sheet.scored[test].all() else "…"
            self.item(test + self._first_test()).setData(
                _SCORE, metric.scale.format(sheet.pooled(test, metric)[0]) + partial
            )

    def _pick(self, index: QModelIndex) -> None:
        test = index.row() - self._first_test()
        self._workspace.change(
            reference=test < 0, test=self._workspace.settings.test if test < 0 else test
        )

    def _offer(self, point: QPoint) -> None:
        workspace, row = self._workspace, self.indexAt(point).row()
        if row < 0:
            return
        sources, menu = workspace.sources, QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        # A trainer's output may have brought a reference that is not among the paths.
        place = row - (self.count() - len(sources.paths))
        if row >= self._first_test() and len(sources.paths) > 1:
            menu.addAction(
                "Use as reference", lambda: workspace.open(sources.against(sources.paths[place]))
            )
        if workspace.comparison:
            scene = workspace.comparison.entries[row].scene
            menu.addAction("Settings…", lambda: self.edited.emit(scene))
        if place >= 0:
            menu.addAction("Close", lambda: workspace.open(sources.without(place)))
        menu.popup(self.mapToGlobal(point))


def _summary(scene: Scene) -> str:
    if isinstance(scene, Splats):
        return f"{len(scene):,} splats"
    if isinstance(scene, LightField):
        return f"{scene.rows}×{scene.cols} views"
    return f"{len(scene)} {'photo' if scene.cameras else 'picture'}{'s' * (len(scene) > 1)}"
