"""The sessions so far, for the operator. It names no stimulus, since an observer may see it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from ...core.study.store import SessionFile
from ..style import count
from ..window import theme

_COLUMNS = ["Observer", "Lab", "Began", "Votes", "Frames dropped", "To go"]


def progress_of(session: SessionFile) -> str:
    faulty = f", {n} with dropped frames" if (n := _faulty(session)) else ""
    done = count(len(session.votes), "vote") + faulty
    return f"finished, {done}" if session.is_finished else f"{done}; to go: {_to_go(session)}"


def _faulty(session: SessionFile) -> int:
    return sum(bool(vote.dropped) for vote in session.votes)


def _to_go(session: SessionFile) -> str:
    """Counted only to the end of this stage, since Stage II is planned when its turn comes."""
    if session.is_finished:
        return "finished"
    study, coming = session.header.study, session.trials[len(session.votes) :]
    now = coming[0]
    left = sum((t.sitting, t.mode, t.stage) == (now.sitting, now.mode, now.stage) for t in coming)
    both = study.plan.modes_each == "both" and len(study.modes) > 1
    before_mode = both and now.mode == session.trials[0].mode
    before_pairs = study.method == "dscs+pc" and now.stage == 1
    more = ", then more" if left < len(coming) or before_mode or before_pairs else ""
    kind = f"{now.mode} {'pair' if now.task == 'pc' else 'rating'}"
    sitting = f"sitting {now.sitting}: " if coming[-1].sitting > 1 else ""
    return f"{sitting}{count(left, kind)}{more}"


class SessionList(QTreeWidget):
    picked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._sessions: list[SessionFile] = []
        self.setHeaderLabels(_COLUMNS)
        self.setRootIsDecorated(False)
        self.setStyleSheet("QTreeView::item { padding: 2px 8px 2px 3px; }")
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.itemClicked.connect(
            lambda item: self.picked.emit(self._sessions[self.indexOfTopLevelItem(item)])
        )

    def show_all(
        self, sessions: list[tuple[SessionFile, str | None]], unreadable: list[str]
    ) -> None:
        """Each with the reason why it does not count, if any. The newest comes first."""
        self.clear()
        sessions = sorted(sessions, key=lambda pair: pair[0].header.started, reverse=True)
        self._sessions = [session for session, _ in sessions]
        for session, objection in sessions:
            item = QTreeWidgetItem(self, _cells(session))
            if objection:
                _mark(item, f"left out: {objection}")
        for message in unreadable:
            _mark(item := QTreeWidgetItem(self, ["?", "?"]), message)
            item.setDisabled(True)

    def show_progress(self, session: SessionFile) -> None:
        if item := self.topLevelItem(self._sessions.index(session)):
            for column, text in enumerate(_cells(session)):
                item.setText(column, text)


def _cells(session: SessionFile) -> list[str]:
    header, faulty = session.header, _faulty(session)
    who = header.intake.observer, header.intake.lab, header.started[:10]
    dropped = f"in {count(faulty, 'trial')}" if faulty else "none"
    return [*who, str(len(session.votes)), dropped, _to_go(session)]


def _mark(item: QTreeWidgetItem, fault: str) -> None:
    last = len(_COLUMNS) - 1
    item.setText(last, fault)
    item.setToolTip(last, theme.tooltip(fault))
    item.setForeground(last, theme.BAD)
