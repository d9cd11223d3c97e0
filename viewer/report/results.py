"""A finished scoring run, with what is needed to say how it was made."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import metadata
from itertools import product

from ...core.comparison import Comparison
from ...core.lineup import Lineup
from ...core.metrics import Metric
from ...core.metrics.pooling import VIDEO, Pooling
from ...core.metrics.sheet import SPLITS, ScoreSheet
from ...core.splats import Splats
from ...render.scoring import Scorer
from .listing import Listing


@dataclass(frozen=True)
class Results:
    scorer: Scorer
    sheet: ScoreSheet
    poolings: Sequence[Pooling]
    lineup: Lineup
    listings: Mapping[tuple[str, str], Listing]  # by scene and stimulus

    @property
    def comparison(self) -> Comparison:
        return self.scorer.comparison

    @property
    def scene(self) -> str:
        return self.lineup.scene

    @property
    def has_rates(self) -> bool:
        return any(self.listing(test).bpp for test in range(len(self.comparison.tests)))

    def listing(self, test: int) -> Listing:
        return self.listings.get((self.scene, self.comparison.tests[test].name), Listing())

    def tests_with(self, split: str) -> list[int]:
        tests = range(len(self.comparison.tests))
        return [test for test in tests if not split or split in self.sheet.splits.get(test, ())]

    def worst_view(self, test: int, metric: Metric, split: str = "") -> tuple[str, float]:
        """Its name and its score; "none" and NaN if no view that counts has a fault."""
        for view in self.sheet.worst(test, metric):
            if not split or self.sheet.splits[test][view] == split:
                return self.comparison.view_names[view], float(self.sheet.of(test, metric)[view])
        return "none", math.nan

    @property
    def version(self) -> str:
        return f"plenoscope {metadata.version('plenoscope')}"

    @property
    def has_scores(self) -> bool:
        """Whether anything did not fail."""
        sheet, tests = self.sheet, range(len(self.comparison.tests))
        return (
            sum(len(own) for t in tests for own in sheet.failures(t).values()) < sheet.values.size
        )

    def backend(self, test: int) -> str:
        """What drew the pixels behind a test's scores; empty if they all came from files."""
        scenes = self.comparison.entries[0].scene, self.comparison.tests[test].scene
        splats = [scene for scene in scenes if isinstance(scene, Splats)]
        mode = " antialiased" * any(scene.antialiased for scene in splats)
        return self.scorer.engine.backend + mode if splats else ""

    def display(self, metric: Metric) -> str:
        """The one that it modelled; empty if it models none."""
        return metric.needs.display(self.scorer.options.display) if metric.needs.display else ""

    def poolings_of(self, *metrics: Metric, split: str = "") -> list[Pooling]:
        """Only some metrics watch a video, and only some tests have views that were held out."""
        own = [replace(p, split=split) for p in self.poolings if not (split and p == VIDEO)]
        cases = list(product(range(len(self.comparison.tests)), metrics))
        return [p for p in own if any(self.sheet.has(test, metric, p) for test, metric in cases)]

    @property
    def splits(self) -> list[str]:
        """The parts of the views that are pooled: all, and then those that a test has."""
        return [
            "",
            *(split for split in SPLITS if self.poolings_of(*self.sheet.metrics, split=split)),
        ]

    def caveats(self) -> list[str]:
        """Which views were not pooled like the others."""
        metrics, entries, tests = self.sheet.metrics, self.comparison.tests, defaultdict(list)
        for test, entry in enumerate(entries):
            names = defaultdict(list)
            for metric in metrics:
                names[self.sheet.exceptions(test, metric)].append(metric.name)
            for text, own in names.items():
                which = f" ({', '.join(own)})" * (len(own) < len(metrics))
                tests[which, text].append(entry.name)
        effect = "; black views are not pooled" * bool(self.sheet.black.any())
        return [
            f"{'every test' if len(own) == len(entries) > 1 else ', '.join(own)}{which}: "
            f"of {len(self.comparison)} views, {text}{effect}"
            for (which, text), own in tests.items()
            if text
        ]

    def failures(self) -> list[str]:
        """The first for each test and metric. A picture that is damaged is so for all."""
        found = []
        for test, entry in enumerate(self.comparison.tests):
            names = defaultdict(list)
            for name, messages in self.sheet.failures(test).items():
                names[messages[0]].append(name)
            found += [f"{entry.name} ({', '.join(own)}): {text}" for text, own in names.items()]
        return found
