"""The operator's record of an observer: code, consent, vision and the study's own questions."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from ...core.study.records import Intake
from ...core.study.settings import Study
from ..window import theme
from .forms import Form

_VISION = {
    "Acuity": ("not tested", "normal", "corrected to normal", "below normal"),
    "Colour vision": ("not tested", "normal", "deficient"),
}


class IntakeForm(QWidget):
    edited = Signal()

    def __init__(self, study: Study) -> None:
        super().__init__()
        self._needs_consent = bool(study.text.consent)
        self.code, self.lab = QLineEdit(), QLineEdit()
        self.code.setPlaceholderText("a code, not a name")
        self.consent = QCheckBox("Consent is given")
        self.same = QCheckBox("This is the same person")
        self.known = theme.label(wrap=True)
        self.vision = [QComboBox(), QComboBox()]
        self.answers: dict[str, QComboBox | QLineEdit] = {}

        self.details = QWidget()
        details = Form()
        self.details.setLayout(details)
        if self._needs_consent:
            details.section("Consent")
            details.addRow(theme.label(study.text.consent, wrap=True))
            details.addRow(self.consent)
        details.section("Vision screening")
        for box, (name, choices) in zip(self.vision, _VISION.items(), strict=True):
            box.addItems(choices)
            details.row(name, box)
        if study.question:
            details.section("Questions")
        for question in study.question:
            answer = self.answers[question.name] = QComboBox() if question.choices else QLineEdit()
            if isinstance(answer, QComboBox):
                answer.addItems(["", *question.choices])
                answer.setMinimumWidth(100)
            details.addRow(theme.label(question.text or question.name, wrap=True))
            details.addRow(answer)

        form = Form()
        self.setLayout(form)
        form.section("Observer")
        form.row("Code", self.code)
        form.row("Lab", self.lab)
        self.details.setContentsMargins(0, 10, 0, 0)
        for widget in (self.known, self.same, self.details):
            form.addRow(widget)
        for line in (self.code, self.lab):
            line.setMaxLength(80)
            line.textChanged.connect(lambda: (self.same.setChecked(False), self.edited.emit()))
        for box in (self.consent, self.same):
            box.toggled.connect(self.edited)
        self.show_known("")

    def show_known(self, progress: str) -> None:
        """`progress` tells of the session that this code has already, if it has one."""
        self.known.setText(progress)
        self.known.setVisible(bool(progress))
        self.same.setVisible(bool(progress))
        self.details.setVisible(not progress)

    @property
    def lack(self) -> str:
        """What is still to be filled in."""
        lab, code = self.intake.who
        if not (lab and code):
            return f"Give the observer's {'lab' if code else 'code' if lab else 'code and lab'}."
        if self.known.text():
            return "" if self.same.isChecked() else "Confirm the person, or use a new code."
        return "Record the consent." if self._needs_consent and not self.consent.isChecked() else ""

    @property
    def intake(self) -> Intake:
        return Intake(
            observer=self.code.text().strip(),
            lab=self.lab.text().strip(),
            consent=self.consent.isChecked(),
            acuity=self.vision[0].currentText(),
            colour_vision=self.vision[1].currentText(),
            answers={
                name: one.currentText() if isinstance(one, QComboBox) else one.text().strip()
                for name, one in self.answers.items()
            },
        )

    def clear(self) -> None:
        """For the next observer in the same lab."""
        self.consent.setChecked(False)
        for field in (self.code, *self.vision, *self.answers.values()):
            if isinstance(field, QComboBox):
                field.setCurrentIndex(0)
            else:
                field.clear()
