"""Puts the panels around the picture."""

from pathlib import Path

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QMainWindow,
    QMessageBox,
    QSplitter,
    QStackedLayout,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from ...render.scout import Place
from . import actions
from .canvas import Canvas
from .exports import Exports
from .file_menu import FileMenu
from .gaussian_panel import GaussianPanel
from .held_keys import HeldKeys
from .inspector import Inspector
from .launcher import Launcher
from .map_panel import MapPanel
from .memory import Memory
from .menus import Action, Menus, MenuSet, key_sheet
from .path_plot import PathPlot
from .player import Player
from .scouting import Scouting
from .sidebar import Sidebar
from .sources import Sources
from .status import Banner, StatusBar
from .sweeper import Sweeper
from .view_table import ViewTable
from .welcome import Welcome
from .workspace import Workspace
from .worst_views import WorstViews


class MainWindow(QMainWindow):
    def __init__(self, workspace: Workspace, memory: Memory, demo_study: Path | None) -> None:
        super().__init__()
        self.workspace, self._memory = workspace, memory
        self.canvas, self.sidebar = Canvas(workspace), Sidebar(workspace)
        self.view_map, self.plot = MapPanel(workspace), PathPlot(workspace)
        self.worst, self.table = WorstViews(workspace), ViewTable(workspace)
        self.banner, self.status = Banner(workspace), StatusBar(workspace)
        self.player, self.files = Player(workspace), FileMenu(self, workspace, memory)
        self.exports, self.welcome = Exports(self, workspace), Welcome(self.files)
        self.inspector, self.scouting = Inspector(workspace), Scouting(workspace)
        self.gaussians = GaussianPanel(workspace, self.inspector, self._save_splats)
        self.sweeper = Sweeper(workspace)
        self._workers = (
            self.sweeper.worker,
            *self.inspector.workers,
            self.scouting.worker,
            self.worst.worker,
            self.canvas.stage.slices.worker,
            self.status.worker,
            self.files.worker,
            self.sidebar.hints.worker,
            *self.exports.workers,
        )
        self._panels_wanted = True
        self._lay_out()
        self.menus: Menus = {
            "File": actions.file_actions(workspace, self.files, self.exports, self._quit),
            "Compare": actions.compare_actions(workspace),
            "Camera": actions.camera_actions(
                workspace, self.player, self.canvas, self.sidebar.lens.widen
            ),
            "View": actions.view_actions(workspace, self.canvas, self._toggle_panels),
            "Splats": actions.splat_actions(
                workspace, self.inspector, self.scouting, self._save_splats
            ),
            "Study": actions.study_actions(Launcher(self, workspace), demo_study),
            "Help": [Action("Keys", "? F1", lambda: key_sheet(self, self.menus).show())],
        }
        self._menu_set = MenuSet(self, self.menus)
        HeldKeys(workspace, self.canvas)
        self.setAcceptDrops(True)
        self.canvas.setFocus()
        self.sidebar.scenes.edited.connect(self.files.edit)
        self.canvas.probed.connect(self.status.probe.setText)
        workspace.opened.connect(self._arrange)
        workspace.changed.connect(self._arrange)
        workspace.changed.connect(self._menu_set.refresh)
        workspace.may_discard = self._may_discard
        self.canvas.boxed.connect(self.inspector.pick)
        self.inspector.changed.connect(self._menu_set.refresh)
        self.inspector.listed.connect(self._show_gaussians)
        workspace.moved.connect(self._show_places)
        self.player.toggled.connect(self._menu_set.refresh)
        self._arrange()
        workspace.changed.emit()

    @property
    def is_busy(self) -> bool:
        """Whether anything that the window shows is still to come."""
        return self.workspace.is_busy or any(worker.is_busy for worker in self._workers)

    def _lay_out(self) -> None:
        self.tabs = QTabWidget()
        self.tabs.addTab(self.worst, "Worst")
        self.tabs.addTab(self.table, "All")
        self.tabs.addTab(self.gaussians, "Gaussians")
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.NoFocus)
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        self._right = _split(down, {self.view_map: 290, self.tabs: 400}, self.tabs)
        middle = _split(down, {self.canvas: 2000, self.plot: 130}, self.canvas)
        body = _split(across, {self.sidebar: 216, middle: 2000, self._right: 270}, middle)
        self._splitters = {"body": body, "middle": middle, "right": self._right}
        centre, self._pages = QWidget(), QStackedLayout()
        layout = QVBoxLayout(centre)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.banner)
        layout.addLayout(self._pages, 1)
        self._pages.addWidget(body)
        self._pages.addWidget(self.welcome)
        self.setCentralWidget(centre)
        self.setStatusBar(self.status)

    def restore_layout(self) -> None:
        for name, record in self._memory.read().layout.items():
            state = QByteArray.fromHex(record.encode())
            if name == "window":
                self.restoreGeometry(state)  # Qt keeps it within today's screens
            elif name in self._splitters:
                self._splitters[name].restoreState(state)

    def _remember_layout(self) -> None:
        states = {name: splitter.saveState() for name, splitter in self._splitters.items()}
        with self._memory.changing() as known:
            states["window"] = self.saveGeometry()
            known.layout = {name: bytes(state.data()).hex() for name, state in states.items()}

    def _arrange(self) -> None:
        """Show only the panels that have something to say."""
        comparison = self.workspace.comparison
        page = self.welcome if comparison is None else self._splitters["body"]
        if self._pages.currentWidget() is not page:
            self._pages.setCurrentWidget(page)
            self.canvas.setFocus()
        wanted = self._panels_wanted and comparison is not None
        many = bool(wanted and comparison and comparison.has_views and len(comparison) > 1)
        self.sidebar.setVisible(wanted)
        case = self.inspector.case
        self._right.setVisible(many or bool(wanted and case and self.workspace.settings.selecting))
        self.view_map.setVisible(many)
        self.tabs.setTabVisible(1, many)
        self.tabs.setTabVisible(2, bool(case))
        self.plot.setVisible(many)
        scorable = self.workspace.can_score
        if self.tabs.isTabVisible(0) != scorable:
            self.tabs.setTabVisible(0, scorable)
            self.tabs.setCurrentIndex(0 if scorable else 1 if many else 2)
        self.setWindowTitle(
            f"{comparison.entries[0].name} – Plenoscope" if comparison else "Plenoscope"
        )

    def _show_gaussians(self) -> None:
        if (case := self.inspector.case) and len(case.listed):
            self.tabs.setCurrentWidget(self.gaussians)

    def _show_places(self) -> None:
        if isinstance(self.workspace.spot, Place):
            self.tabs.setCurrentWidget(self.worst)

    def _save_splats(self) -> None:
        self.exports.ask_splats(self.inspector.saver())

    def _may_discard(self) -> bool:
        if not self.inspector.has_unsaved:
            return True
        buttons = QMessageBox.StandardButton
        text = "The Gaussians that you hid have not been saved. Discard that work?"
        choices = buttons.Discard | buttons.Cancel
        return (
            QMessageBox.question(self, "Plenoscope", text, choices, buttons.Cancel)
            == buttons.Discard
        )

    def _quit(self) -> None:
        if self._may_discard():
            self.close()

    def _toggle_panels(self) -> None:
        self._panels_wanted = not self._panels_wanted
        self._arrange()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        """On the list of scenes, add to them; anywhere else, start afresh."""
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        point = self.sidebar.mapFrom(self, event.position().toPoint())
        adding = self.sidebar.isVisible() and self.sidebar.rect().contains(point)
        self.workspace.open((self.workspace.sources if adding else Sources()).adding(paths))
        event.acceptProposedAction()

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and not self._may_discard():
            event.ignore()
            return
        self._remember_layout()
        self.player.stop()
        self.sweeper.timer.stop()
        self.workspace.close()
        for worker in self._workers:
            worker.close()
        event.accept()


def _split(orientation: Qt.Orientation, sizes: dict[QWidget, int], growing: QWidget) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False, handleWidth=2)
    for i, widget in enumerate(sizes):
        splitter.addWidget(widget)
        splitter.setStretchFactor(i, widget is growing)
    splitter.setSizes(list(sizes.values()))
    return splitter
