"""What `score` is asked to compare, as paths: one lineup for each scene of a benchmark."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from .comparison import Comparison
from .errors import InputError, PlenoscopeError
from .pairing import distinct_names


@dataclass(frozen=True)
class Lineup:
    scene: str
    tests: dict[str, Path]  # by name
    reference: Path | None = None
    cameras: Path | None = None
    central: int | None = None
    antialiased: bool = False
    study: Path | None = None  # which then says all but which tests

    def open(self) -> Comparison:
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
            return self.open(), {}
        except PlenoscopeError as error:
            faults, whole = {}, str(error)
        for name in self.tests:
            try:
                self.only([name]).open()
            except PlenoscopeError as error:
                faults[name] = str(error)
        if faults and (sound := [name for name in self.tests if name not in faults]):
            comparison, more = self.only(sound).open_sound()
            return comparison, faults | more
        return None, faults or dict.fromkeys(self.tests, whole)

    def only(self, names: Sequence[str]) -> Self:
        return replace(self, tests={name: self.tests[name] for name in names})

    def absolute(self) -> Self:
        """For another process, which has another working folder."""
        paths = {key: getattr(self, key) for key in ("reference", "cameras", "study")}
        return replace(
            self,
            tests={name: path.absolute() for name, path in self.tests.items()},
            **{key: path.absolute() for key, path in paths.items() if path},
        )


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
        Lineup(scene.name, {s.name: file.locate(s.path) for s in scene.stimulus}, study=tests[0])
        for scene in file.study.tested
    ]


def _listed(
    table: Path, reference: Path | None, cameras: Path | None, central: int | None, mip: bool
) -> list[Lineup]:
    from .study.finding import find_scenes

    found = []
    for scene, (first, *rest) in find_scenes(table, reference and str(reference))[0].items():
        for name, count in Counter(entry["name"] for entry in rest).items():
            if count > 1:
                raise InputError(table, f"lists {name} of {scene} twice. Rename or remove one.")
        tests = {entry["name"]: entry["path"] for entry in rest}
        found += [Lineup(scene, tests, first["path"], cameras, central, mip)] if tests else []
    if not found:
        raise InputError(table, "lists only references. Add a row for each stimulus.")
    return found
