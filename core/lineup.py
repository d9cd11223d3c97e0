"""What `score` is asked to compare, as paths: one lineup for each scene of a benchmark."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from .comparison import Comparison
from .errors import InputError, PlenoscopeError
from .pairing import distinct_names
from .paths import PATHS
from .views import Views


@dataclass(frozen=True)
class Lineup:
    scene: str
    tests: dict[str, Path]  # by name
    reference: Path | None = None
    cameras: Path | None = None
    central: int | None = None
    antialiased: bool = False
    study: Path | None = None  # which then says all but which tests
    listed: bool = False  # in a study or a stimuli.csv
    path: str = ""  # to score along, in place of the reference's views
    fault: str = ""  # why it cannot be opened, if that is known already

    def open(self) -> Comparison:
        return self._at_views().along(self.path) if self.path else self._at_views()

    def _at_views(self) -> Comparison:
        if self.fault:
            raise PlenoscopeError(self.fault)
        if self.study:
            from .study.cast import casts_of
            from .study.study_file import StudyFile

            return casts_of(StudyFile(self.study))[self.scene].comparison(list(self.tests))
        tests, how = list(self.tests.values()), (self.cameras, self.central, self.antialiased)
        comparison = Comparison.open(tests, self.reference, *how)
        comparison.rename_tests(list(self.tests))
        return comparison

    def open_sound(self) -> tuple[Comparison | None, dict[str, str]]:
        """With the tests that open and line up; and why each of the others does not."""
        try:
            return self._whole(), {}
        except PlenoscopeError as error:
            faults, whole = {}, str(error)
        for name in self.tests:
            try:
                self.only([name])._whole()
            except PlenoscopeError as error:
                faults[name] = str(error)
        if faults and (sound := [name for name in self.tests if name not in faults]):
            comparison, more = self.only(sound).open_sound()
            return comparison, faults | more
        return None, faults or dict.fromkeys(self.tests, whole)

    def _whole(self) -> Comparison:
        """In a benchmark, one stimulus must not take views away from the others."""
        comparison = self.open()
        own, *others = (entry.scene for entry in comparison.entries)
        for scene in others if self.listed and comparison.left_out else ():
            if (
                isinstance(scene, Views)
                and isinstance(own, Views)
                and not set(own.names) <= set(scene.names)
            ):
                raise InputError(scene.path, "lacks some of its reference's views. Add them.")
        return comparison

    def only(self, names: Sequence[str]) -> Self:
        return replace(self, tests={name: self.tests[name] for name in names})

    def absolute(self) -> Self:
        """For another process, which has another working folder."""
        paths = {key: getattr(self, key) for key in ("reference", "cameras", "study")}
        return replace(
            self,
            path=self.path
            if self.path.lower() in ("", *PATHS)
            else str(Path(self.path).absolute()),
            tests={name: path.absolute() for name, path in self.tests.items()},
            **{key: path.absolute() for key, path in paths.items() if path},
        )


def table_in(tests: Sequence[Path]) -> Path | None:
    """The stimuli.csv that these stand for: a lone CSV file, or a lone folder that holds one."""
    if len(tests) != 1:
        return None
    table = tests[0] if tests[0].suffix.lower() == ".csv" else tests[0] / "stimuli.csv"
    return table if table is tests[0] or table.is_file() else None


def lineups(
    tests: Sequence[Path],
    reference: Path | None = None,
    cameras: Path | None = None,
    central: int | None = None,
    antialiased: bool = False,
) -> list[Lineup]:
    """From tests and their reference, from one study file, or from one stimuli.csv."""
    how, listing = (cameras, central, antialiased), tests[0].suffix.lower()
    if len(tests) > 1 or listing not in (".toml", ".csv"):
        named = dict(zip(distinct_names(tests), tests, strict=True))
        return [Lineup(distinct_names([reference or tests[0]])[0], named, reference, *how)]
    if listing == ".csv":
        return _listed(tests[0], reference, *how)
    if reference or any(how):
        raise PlenoscopeError(
            "A study sets its references, cameras, central and antialiased in its own file."
        )
    from .study.study_file import StudyFile

    file = StudyFile(tests[0])
    return [
        Lineup(
            scene.name,
            {s.name: file.locate(s.path) for s in scene.stimulus},
            study=tests[0],
            listed=True,
        )
        for scene in file.study.tested
    ]


def _listed(
    table: Path,
    reference: Path | None,
    cameras: Path | None,
    central: int | None,
    antialiased: bool,
) -> list[Lineup]:
    from .study.finding import check_reference, listed_scenes, with_reference

    found, scenes = [], listed_scenes(table, rates=False)
    how = cameras, central, antialiased
    check_reference(table, scenes, given := reference and str(reference))
    for scene, entries in scenes.items():
        for name, count in Counter(entry["name"] for entry in entries).items():
            if count > 1:
                raise InputError(table, f"lists {name} of {scene} twice. Rename or remove one.")
        try:
            (own, rest), fault = with_reference(table, scene, entries, given), ""
        except InputError as error:
            own, rest, fault = None, entries, str(error)
        if tests := {entry["name"]: entry["path"] for entry in rest}:
            found.append(Lineup(scene, tests, own, *how, listed=True, fault=fault))
    if not found:
        raise InputError(table, "lists only references. Add a row for each stimulus.")
    return found
