"""Pieces that the operator's and the calibration's windows share."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QScreen
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QFrame,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QWidget,
)

from ...core.errors import PlenoscopeError
from ..window import theme
from .screen import monitor_name


def find_monitor(number: int | None) -> QScreen:
    """From 1. By default the last, which leaves the first to the operator."""
    monitors = QGuiApplication.screens()
    if number is not None and not 1 <= number <= len(monitors):
        known = ", ".join(f"{i} is {monitor_name(m)}" for i, m in enumerate(monitors, 1))
        raise PlenoscopeError(f"There is no screen {number}: {known}.")
    return monitors[number - 1 if number else -1]


class MonitorBox(QComboBox):
    def __init__(self, number: int | None) -> None:
        super().__init__()
        for i, monitor in enumerate(QGuiApplication.screens(), 1):
            size = monitor.size() * monitor.devicePixelRatio()
            self.addItem(f"{i}: {monitor_name(monitor)}, {size.width()}x{size.height()}")
        self.setCurrentIndex(QGuiApplication.screens().index(find_monitor(number)))

    @property
    def monitor(self) -> QScreen:
        return find_monitor(self.currentIndex() + 1)


class Form(QFormLayout):
    def __init__(self) -> None:
        super().__init__()
        self.setContentsMargins(0, 0, 0, 0)
        self.setVerticalSpacing(8)
        self.setHorizontalSpacing(14)

    def section(self, title: str) -> None:
        heading = theme.label(title, "heading")
        heading.setContentsMargins(0, 10 * bool(self.rowCount()), 0, 0)
        self.addRow(heading)

    def row(self, name: str, field: QWidget | QLayout) -> None:
        self.addRow(theme.label(name), field)


def button(text: str, action: Callable[[], object], kind: str = "") -> QPushButton:
    """`kind` picks a style in theme.qss."""
    made = QPushButton(text)
    made.setObjectName(kind)
    made.clicked.connect(lambda: action())
    return made


def scrolling(layout: QLayout) -> QScrollArea:
    inner, area = QWidget(), QScrollArea()
    inner.setLayout(layout)
    area.setWidget(inner)
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    return area


def message_label() -> QLabel:
    label = theme.label(wrap=True)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label


def say(label: QLabel, text: str, bad: bool = False) -> None:
    label.setText(text)
    label.setStyleSheet(f"color: {theme.BAD.name()}" if bad else "")
