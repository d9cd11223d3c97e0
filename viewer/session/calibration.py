"""The window that measures a display, takes a photometer's readings, and saves a profile."""

import datetime
import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QFileDialog, QHBoxLayout, QLineEdit, QPushButton, QVBoxLayout, QWidget

from ...core.display import DisplayProfile, profile_path
from ...core.errors import PlenoscopeError, first_mistake
from ...core.study.records import Setup
from ..window import theme
from . import forms
from .correction import read_correction
from .meter import Meter
from .patterns import Patterns
from .screen import Screen

_PHOTOMETER = {
    "black": "Black, cd/m²",
    "peak": "Peak, cd/m²",
    "gamma": "Gamma",
    "white_x": "White point x",
    "white_y": "White point y",
    "ambient_lux": "Ambient light, lux",
    "date": "Date",
}
_GEOMETRY = {"width_mm": "Screen's width, mm", "distance_mm": "Viewing distance, mm"}
_LABELS = _PHOTOMETER | _GEOMETRY
_MEASURED = {"screen", "width", "height", "refresh_hz", "vsync", "bits_requested", "bits_granted"}


class CalibrationWindow(QWidget):
    def __init__(self, monitor: int | None = None, name: str = "") -> None:
        super().__init__()
        self.setWindowTitle("Calibrate the display – Plenoscope")
        self.setup: Setup | None = None
        self.shown: Screen | None = None
        self.saved: Path | None = None  # the profile that the form was read from or written to
        self.monitors = forms.MonitorBox(monitor)
        self.name, self.correction = QLineEdit(name), QLineEdit()
        self.readings = {key: QLineEdit() for key in _LABELS}
        self.readings["date"].setText(datetime.date.today().isoformat())
        self.readings["width_mm"].setPlaceholderText("of the lit area, without its frame")
        self.correction.setPlaceholderText("none: colours pass through")
        self.measured = theme.label("Not measured yet.", "muted", wrap=True)
        self.angle, self.status = theme.label("", "muted", wrap=True), forms.message_label()
        self.measure = self._button("Measure, and show the patterns", self._measure)
        self.save = self._button("Save the profile", self._save, "primary")
        self._lay_out()
        for key in _GEOMETRY:
            self.readings[key].textChanged.connect(self._show_angle)
        for key in _PHOTOMETER.keys() - {"date"}:
            self.readings[key].textEdited.connect(self._renew_date)
        self.monitors.activated.connect(lambda: self._take(None))
        if name and profile_path(name).exists():
            self._fill(profile_path(name))

    def _button(self, text: str, action: Callable[[], None], kind: str = "") -> QPushButton:
        def run() -> None:
            try:
                forms.say(self.status, "")
                action()
            except PlenoscopeError as error:
                forms.say(self.status, str(error), bad=True)

        return forms.button(text, run, kind)

    def _lay_out(self) -> None:
        left, right, file = forms.Form(), forms.Form(), QHBoxLayout()
        file.addWidget(self.correction)
        file.addWidget(self._button("Choose…", self._choose))
        left.section("Display")
        left.row("Profile's name", self.name)
        left.row("Monitor", self.monitors)
        left.row("ICC or .cube", file)
        left.addRow(self.measure)
        left.addRow(self.measured)
        for form, title, group in (left, "Geometry", _GEOMETRY), (right, "Photometer", _PHOTOMETER):
            form.section(title)
            for key, label in group.items():
                form.row(label, self.readings[key])
        left.addRow(self.angle)
        right.addRow(theme.label("Leave empty what you did not measure.", "muted"))
        columns, bottom, whole = QHBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        columns.setSpacing(30)
        columns.addLayout(left, 2)
        columns.addLayout(right, 1)
        bottom.addWidget(self.status, 1)
        bottom.addWidget(self.save)
        whole.setContentsMargins(18, 14, 18, 14)
        whole.addLayout(columns, 1)
        whole.addLayout(bottom)
        self.resize(860, 400)

    def _fill(self, path: Path) -> None:
        profile, self.saved = DisplayProfile.load(path), path
        self.name.setText(profile.name)
        for key, line in self.readings.items():
            value = getattr(profile, key)
            line.setText(f"{value:g}" if isinstance(value, float) else str(value or ""))
        self.correction.setText(
            str(path.with_name(profile.correction)) if profile.correction else ""
        )

    def _renew_date(self) -> None:
        """A new reading is today's, unless a date has been typed."""
        if not (date := self.readings["date"]).isModified():
            date.setText(datetime.date.today().isoformat())

    def _choose(self) -> None:
        kinds = "Colour corrections (*.icc *.icm *.cube);;All files (*)"
        if chosen := QFileDialog.getOpenFileName(self, "Colour correction", "", kinds)[0]:
            self.correction.setText(chosen)

    @property
    def _correction(self) -> Path | None:
        return Path(text).expanduser() if (text := self.correction.text().strip()) else None

    def _measure(self) -> None:
        def measured(setup: Setup, exact: bool) -> None:
            self._take(setup)
            if not exact:
                forms.say(self.status, "A test picture did not come back exactly.", bad=True)
            screen.play(Patterns(screen))

        correct = read_correction(self._correction) if self._correction else None
        if self.shown:
            self.shown.close()
        screen = self.shown = Screen(self.monitors.monitor, correct)
        screen.play(Meter(screen, measured))

    def _take(self, setup: Setup | None) -> None:
        self.setup, text = setup, "Not measured yet."
        if setup:
            rate = (
                f"{setup.refresh_hz:.2f} Hz" if setup.vsync else "no vsync, so no rate was measured"
            )
            bits = f"{setup.bits_granted} of {setup.bits_requested} bits granted"
            text = f"{setup.width}x{setup.height} pixels; {rate}; {bits}; {setup.renderer}."
        self.measured.setText(text)
        self._show_angle()

    def _profile(self, name: str, keys: Iterable[str] = _LABELS) -> DisplayProfile:
        """From what was measured, and these of the readings."""
        if not self.setup:
            raise PlenoscopeError("Measure the display first.")
        typed = {key: self.readings[key].text().strip() for key in keys}
        if odd := next((t for t in typed.values() if re.fullmatch(r"[1-9]\d?,\d{3}", t)), None):
            raise PlenoscopeError(
                f"{odd} could be thousands or a fraction. Use a point, or no mark."
            )
        values = {key: text.replace(",", ".") or None for key, text in typed.items()}
        known = self.setup.model_dump(include=_MEASURED) | {"date": datetime.date.today()}
        try:
            return DisplayProfile.model_validate(known | values | {"name": name})
        except ValidationError as error:
            key, colon, cause = first_mistake(error).partition(":")
            label = _LABELS.get(key, key.capitalize())
            raise PlenoscopeError(f"{label}{colon}{cause}.") from error

    def _show_angle(self) -> None:
        text = ""
        with suppress(PlenoscopeError):
            profile = self._profile("draft", _GEOMETRY)
            if angle := profile.pixels_per_degree:
                text = f"{angle:.1f} pixels a degree. "
            if profile.width_mm:
                ideal = profile.width_mm / profile.width / math.radians(1 / 60)
                text += f"One pixel an arcminute needs a distance of {ideal:.0f} mm."
        self.angle.setText(text)

    def _save(self) -> None:
        if not (name := self.name.text().strip()):
            raise PlenoscopeError("Give the profile a name.")
        profile, path = self._profile(name), profile_path(name)
        if self.saved and name == DisplayProfile.load(self.saved).name:
            path = self.saved
        elif path.exists():
            remedy = f"Use another name, or edit it with `plenoscope calibrate --profile {name}`."
            raise PlenoscopeError(f"That profile exists. {remedy}")
        if self._correction:
            read_correction(self._correction)
        profile.save(path, self._correction)
        self.saved = path
        forms.say(self.status, f"Saved {path}")

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.shown:
            self.shown.close()
