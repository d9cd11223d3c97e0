"""A study on disk: its file, the folders beside it, and whether it is still the same study."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import read_text
from ..toml_file import Place, TomlFile
from .methods import REFERENCE
from .settings import MOST_STIMULI, Study

# Nothing that an observer sees depends on these, and content hashes stand for the paths.
_COSMETIC = {
    "title": True,
    "viewing": True,  # each scene has its own copy
    "scene": {
        "__all__": {
            "reference": True,
            "cameras": True,
            "start": True,
            "stimulus": {"__all__": {"path", "family", "bpp"}},
        }
    },
}


class StudyFile(TomlFile):
    def __init__(self, path: Path | str) -> None:
        super().__init__(Path(path))
        self.study = self.read(Study)
        if found := list(_contradictions(self.study)):
            raise self.mistakes(found)

    def confirm(self) -> None:
        if read_text(self.path) != self.text:
            raise InputError(self.path, "has been edited. Close this window, and run it again.")

    def locate(self, path: str) -> Path:
        return self.path.parent / Path(path).expanduser()

    def folder(self, kind: str) -> Path:
        """Where its `sessions`, `simulated` sessions or drawn `frames` are kept."""
        return self.path.with_suffix(f".{kind}")


def differences(then: Study, now: Study) -> list[str]:
    """What has changed that an observer could notice, in words."""
    before, after = (study.model_dump(exclude=_COSMETIC) for study in (then, now))
    return list(_differences(before, after, ""))


def _differences(then: Any, now: Any, place: str) -> Iterator[str]:
    if isinstance(then, list) and isinstance(now, list) and isinstance([*then, *now, 0][0], dict):
        then, now = ({item["name"]: item for item in items} for items in (then, now))
    if not (isinstance(then, dict) and isinstance(now, dict)):
        if then != now:
            yield f"{place} was {then!r}"
        return
    for key in then | now:
        inner = f"{place}.{key}".lstrip(".")
        if key in then and key in now:
            yield from _differences(then[key], now[key], inner)
        else:
            yield f"{inner} was {'removed' if key in then else 'added'}"


def _contradictions(study: Study) -> Iterator[tuple[Place, str]]:
    if len(set(study.modes)) < len(study.modes):
        yield ("modes",), "names a mode twice. Remove one."
    yield from _repeats(("scene",), [scene.name for scene in study.scene])
    yield from _repeats(("question",), [question.name for question in study.question])
    for i, scene in enumerate(study.scene):
        names = [stimulus.name for stimulus in scene.stimulus]
        yield from _repeats(("scene", i, "stimulus"), names)
        for j, name in enumerate(names):
            if name.casefold() == REFERENCE:
                yield ("scene", i, "stimulus", j, "name"), "is the reference's name. Use another."
        if scene.viewing.up and not any(scene.viewing.up):
            yield ("scene", i, "viewing", "up"), "has no direction. Give one, such as [0, 0, 1]."

    count = sum(len(scene.stimulus) for scene in study.tested)
    if not count:
        yield ("scene",), "every scene is for training. Add one to be rated."
    elif study.plan.subsets > count:
        yield ("plan", "subsets"), f"is more than the {count} stimuli. Lower it."
    if count > MOST_STIMULI:
        yield ("scene",), f"has {count} stimuli, and the limit is {MOST_STIMULI}. Split the study."

    labels = len(study.text.labels)
    if study.method == "pc" and labels != 2:
        yield ("text", "labels"), "pc needs two labels, for the left and the right."
    elif study.method.startswith("dscs") and (labels % 2 == 0 or labels < 3):
        yield ("text", "labels"), "dscs needs 3, 5, 7 or 9 labels, with a tie in the middle."
    elif labels < 2:
        yield ("text", "labels"), "needs two labels or more."
    elif study.method == "dscs+pc" and max(map(abs, [0, *study.pairs.bins])) > labels // 2:
        yield ("pairs", "bins"), f"the scale runs from -{labels // 2} to {labels // 2}. Stay on it."


def _repeats(place: Place, names: Sequence[str]) -> Iterator[tuple[Place, str]]:
    seen = set()
    for i, name in enumerate(names):
        if name.casefold() in seen:
            yield (*place, i, "name"), f"{name!r} is used twice. Give each its own name."
        seen.add(name.casefold())
