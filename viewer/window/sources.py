"""The paths that the window has open, and how dropping or removing one changes them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from platformdirs import user_cache_path

from ...core.comparison import Comparison
from ...core.errors import InputError
from ...core.formats import splats
from ...core.lineup import lineups, table_in


@dataclass(frozen=True)
class Sources:
    tests: tuple[Path, ...] = ()
    reference: Path | None = None
    cameras: Path | None = None
    central: int | None = None
    antialiased: bool = False

    def unlisted(self) -> Self:
        """With a list of one scene's stimuli replaced by what it names."""
        if not (table := table_in(self.tests)):
            return self
        first, *others = lineups([table], self.reference)
        if others:
            remedy = "Name one scene's stimuli, and its reference with --ref."
            raise InputError(
                table, f"lists {1 + len(others)} scenes, and the window shows one. {remedy}"
            )
        return replace(self, tests=tuple(first.tests.values()), reference=first.reference)

    def open(self) -> Comparison | None:
        if not self.paths:
            return None
        # A lone reference is shown like any lone scene.
        tests, reference = (self.tests, self.reference) if self.tests else (self.paths, None)
        return Comparison.open(tests, reference, self.cameras, self.central, self.antialiased)

    @property
    def paths(self) -> tuple[Path, ...]:
        """In the order of the comparison's entries."""
        return (self.reference, *self.tests) if self.reference else self.tests

    def __str__(self) -> str:
        tests = ", ".join(path.name for path in self.tests[:3]) + ", …" * (len(self.tests) > 3)
        reference = self.reference and "/".join(self.reference.parts[-2:])
        return " against ".join(filter(None, [tests, reference]))

    def absolute(self) -> Self:
        def whole(path: Path) -> Path:
            return Path(os.path.abspath(path))  # noqa: PTH100, links keep their own names

        return replace(
            self,
            tests=tuple(map(whole, self.tests)),
            reference=self.reference and whole(self.reference),
            cameras=self.cameras and whole(self.cameras),
        )

    def adding(self, paths: Sequence[Path]) -> Self:
        """With no reference yet, the first scene takes that role; photos go before splats."""
        grown = replace(self, tests=(*self.tests, *paths))
        if grown.reference or len(grown.tests) < 2:
            return grown
        return grown.against(
            min(grown.tests, key=lambda path: path.suffix.lower() in splats.SUFFIXES)
        )

    def against(self, reference: Path) -> Self:
        """If the new reference was a test, the old one takes its place."""
        if reference not in self.tests:
            return replace(self, reference=reference)
        return replace(
            self, tests=tuple(p for p in self.paths if p != reference), reference=reference
        )

    def without(self, entry: int) -> Self:
        paths = self.paths[:entry] + self.paths[entry + 1 :]
        if self.reference and entry > 0:
            return replace(self, tests=paths[1:])
        return replace(self, tests=paths, reference=None)


def demo_folder() -> Path:
    return user_cache_path("plenoscope") / "demo"
