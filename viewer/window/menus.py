"""Turns the table of actions into menus, a toolbar and the key sheet."""

import html

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QHBoxLayout, QLabel, QMainWindow, QToolBar, QWidget

from .actions import GESTURES, Action, Menus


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
        action.setToolTip(f"{entry.label} ({entry.keys})" if entry.keys else entry.label)
        action.triggered.connect(lambda: (entry.run(), self.refresh()))
        self._actions.append((entry, action))
        return action

    def refresh(self) -> None:
        for entry, action in self._actions:
            action.setEnabled(bool(entry.enabled()))
            action.setChecked(bool(entry.checked and entry.checked()))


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
