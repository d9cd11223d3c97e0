"""The sessions so far, for the operator. It names no stimulus, since an observer may see it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from ...core.study.store import SessionFile
from ..style import count
from ..window import theme


def progress_of(session: SessionFile) -> str:
    study, votes, trials = session.header.study, len(session.votes), session.trials
    faulty = sum(bool(vote.dropped) for vote in session.votes)
    done = count(votes, "vote") + f", {faulty} with dropped frames" * bool(faulty)
    if session.is_finished:
        return f"finished, {done}"
    # Stage II is planned only when its turn comes, so what follows is named and not counted.
    now = trials[votes]
    left = sum(
        (t.sitting, t.mode, t.stage) == (now.sitting, now.mode, now.stage) for t in trials[votes:]
    )
    later = ["pairs"] if study.method == "dscs+pc" and now.stage == 1 else []
    if study.plan.modes_each == "both" and now.mode == trials[0].mode:
        later += [f"{mode} mode" for mode in study.modes if mode != now.mode]
    kind = f"{now.mode} {'pair' if now.task == 'pc' else 'rating'}"
    then = f"; later {' and '.join(later)}" if later else ""
    return f"{done}; {count(left, kind)} to go in sitting {now.sitting}{then}"


class SessionList(QTreeWidget):
    picked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._sessions: list[SessionFile] = []
        self.setHeaderLabels(["Observer", "Lab", "Began", "Session"])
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
            header = session.header
            who = header.intake.observer, header.intake.lab, header.started[:10]
            self._add(
                who, f"left out: {objection}" if objection else progress_of(session), objection
            )
        for message in unreadable:
            self._add(("?", "?", ""), message, message).setDisabled(True)

    def show_progress(self, session: SessionFile) -> None:
        if item := self.topLevelItem(self._sessions.index(session)):
            item.setText(3, progress_of(session))

    def _add(self, who: tuple[str, str, str], state: str, fault: str | None) -> QTreeWidgetItem:
        item = QTreeWidgetItem(self, [*who, state])
        item.setToolTip(3, theme.tooltip(state))
        if fault:
            item.setForeground(3, theme.BAD)
        return item
