"""Turns the table of actions into menus, a toolbar and the key sheet."""

import html
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QHBoxLayout, QLabel, QMainWindow, QMenu, QToolBar, QWidget


@dataclass(frozen=True)
class Action:
    label: str
    keys: str  # alternatives are separated by spaces
    run: Callable[[], Any]
    enabled: Callable[[], Any] = lambda: True
    checked: Callable[[], bool] | None = None
    tool: str = ""  # its label on the toolbar, if it is there
    choices: Callable[[], list[tuple[str, str, Callable[[], None]]]] | None = None  # a submenu


Menus = dict[str, list[Action | None]]  # None separates groups

GESTURES = (
    ("Hold Shift", "Show the reference"),
    ("Drag", "Move the viewpoint, or orbit splats"),
    ("Right drag", "Pan splats; elsewhere slide the picture"),
    ("Ctrl+drag", "Look around among splats"),
    ("Middle drag", "Slide the picture"),
    ("Wheel", "Approach splats; elsewhere magnify"),
    ("Ctrl+wheel", "Magnify"),
    ("W S", "Fly, or step, in and out"),
    ("A D Q E", "Fly left, right, down and up"),
    ("Click", "Focus a light field"),
    ("Click or drag", "With Select on, pick Gaussians"),
    ("Double click", "Orbit about that point"),
)
# For the tools whose names do not say enough.
_TIPS = {
    "Wipe": "Drag the divider between the reference and the test",
    "Heatmap": "The metric at each pixel; hotter is worse",
    "Difference": "From the reference, amplified",
    "Auto range": "Stretch the colours over this picture's own scores",
    "Next worst": "Go there, and box its worst region",
    "Slices": "The row and the column under the pointer, across all views",
    "Scout": "Search between the photos",
    "Blame": "How much of the error each Gaussian causes",
    "Select": "Click or box them, to list, hide or save",
}


class MenuSet:
    def __init__(self, window: QMainWindow, menus: Menus) -> None:
        self.toolbar = QToolBar(window, movable=False)
        self.toolbar.toggleViewAction().setVisible(False)
        window.addToolBar(self.toolbar)
        self._actions: list[tuple[Action, QAction]] = []
        for title, entries in menus.items():
            menu, divide = window.menuBar().addMenu(f"&{title}"), bool(self.toolbar.actions())
            for entry in entries:
                if entry is None:
                    menu.addSeparator()
                    divide = bool(self.toolbar.actions())
                    continue
                action = self._make(window, entry)
                menu.addAction(action)
                if entry.tool:
                    if divide:
                        self.toolbar.addSeparator()
                    self.toolbar.addAction(action)
                    divide = False

    def _make(self, window: QMainWindow, entry: Action) -> QAction:
        action = QAction(entry.label, window, checkable=entry.checked is not None)
        action.setShortcuts([QKeySequence(key) for key in entry.keys.split()])
        action.setIconText(entry.tool)
        title = f"{entry.label} ({entry.keys})" if entry.keys else entry.label
        action.setToolTip("\n".join(filter(None, [title, _TIPS.get(entry.tool)])))
        if choices := entry.choices:
            action.setMenu(menu := QMenu(window, toolTipsVisible=True))
            menu.aboutToShow.connect(lambda: _fill(menu, choices()))
        action.triggered.connect(lambda: (entry.run(), self.refresh()))
        self._actions.append((entry, action))
        return action

    def refresh(self) -> None:
        for entry, action in self._actions:
            action.setEnabled(bool(entry.enabled()))
            action.setChecked(bool(entry.checked and entry.checked()))


def _fill(menu: QMenu, choices: list[tuple[str, str, Callable[[], None]]]) -> None:
    menu.clear()
    for text, tip, run in choices:
        menu.addAction(text, run).setToolTip(tip)
    if not choices:
        menu.addAction("None yet").setEnabled(False)


def key_rows(menus: Menus) -> dict[str, list[tuple[str, str]]]:
    """Keys and what they do, by section."""
    sections = {
        title: [
            (e.keys, e.label.rstrip("…")) for e in entries if e and e.keys and not e.keys.isdigit()
        ]
        for title, entries in menus.items()
    }
    sections["Compare"].append(("1 to 9", "Pick a test"))
    return sections | {"Mouse and held keys": list(GESTURES)}


def key_sheet(parent: QWidget, menus: Menus) -> QDialog:
    dialog = QDialog(parent)
    dialog.setWindowTitle("Keys")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    layout, sections = QHBoxLayout(dialog), key_rows(menus)
    layout.setContentsMargins(20, 8, 20, 20)
    layout.setSpacing(32)
    for titles in (
        ("Compare", "View"),
        ("Camera", "File"),
        ("Splats", "Mouse and held keys", "Help"),
    ):
        rows = "".join(
            "<tr><th colspan=2 align=left style='padding: 14px 0 4px; color: #9d9d9d'>"
            f"{title}</th></tr>"
            + "".join(
                f"<tr><td style='padding: 2px 14px 2px 0'><b>{html.escape(keys)}</b></td>"
                f"<td style='padding: 2px 0'>{html.escape(text)}</td></tr>"
                for keys, text in sections[title]
            )
            for title in titles
        )
        layout.addWidget(QLabel(f"<table>{rows}</table>"), 0, Qt.AlignmentFlag.AlignTop)
    return dialog
