"""What fills the window while nothing is open."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget

from . import theme
from .file_menu import FileMenu

_WIDTH = 76  # letters
_HOW = (
    "Drop a light field, splats, a trainer's output folder, a capture or pictures here. "
    "Drop several at once to compare them with the first."
)


class Welcome(QWidget):
    def __init__(self, files: FileMenu) -> None:
        super().__init__()
        self._files = files
        self.setObjectName("welcome")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        logo, how = QLabel(), theme.label(_HOW, "muted", wrap=True)
        logo.setPixmap(theme.icon().pixmap(72, 72))
        starts = {
            "Open a file…": partial(files.open, "scene", False),
            "Open a folder…": partial(files.open, "scene", True),
            "Open the demo": files.open_demo,
        }
        row, self._list, column = QHBoxLayout(), QVBoxLayout(), QWidget()
        for text, run in starts.items():
            row.addWidget(_button(text, run))
        self._list.setSpacing(0)
        self._heading = theme.label("Recent", "heading")
        column.setFixedWidth(_WIDTH * self.fontMetrics().averageCharWidth())
        stack = QVBoxLayout(column)
        stack.setSpacing(12)
        keys = theme.label("Press ? for the keys.", "muted")
        for text in (logo, theme.label("Plenoscope", "title"), how):
            text.setAlignment(theme.CENTRE)
            stack.addWidget(text)
        stack.addLayout(row)
        stack.addSpacing(4)
        stack.addWidget(self._heading)
        stack.addLayout(self._list)
        stack.addWidget(keys, 0, theme.CENTRE)
        outer = QVBoxLayout(self)
        outer.addStretch(2)
        outer.addLayout(across := QHBoxLayout())
        across.addWidget(column)  # an alignment would ignore the height of the wrapped text
        outer.addStretch(3)
        self.recent: list[QPushButton] = []

    def showEvent(self, event: object) -> None:
        for old in self.recent:
            old.hide()
            old.deleteLater()
        self.recent = []
        room = (_WIDTH - 8) * self.fontMetrics().averageCharWidth()
        for title, paths, run in self._files.recent():
            text = self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideMiddle, room)
            self.recent.append(button := _button(text, run))
            button.setObjectName("link")
            button.setToolTip(paths)
            self._list.addWidget(button)
        self._heading.setVisible(bool(self.recent))


def _button(text: str, run: Callable[[], None]) -> QPushButton:
    button = QPushButton(text)
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    button.clicked.connect(lambda: run())  # without Qt's argument
    return button
