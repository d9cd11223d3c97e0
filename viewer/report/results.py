"""A finished scoring run, with what is needed to say how it was made."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata

from ...core.comparison import Comparison
from ...core.metrics import Metric
from ...core.metrics.pooling import Pooling
from ...core.metrics.sheet import ScoreSheet
from ...core.splats import Splats
from ...render.scoring import Scorer


@dataclass(frozen=True)
class Results:
    scorer: Scorer
    sheet: ScoreSheet
    poolings: Sequence[Pooling]
    name: str = ""  # of the scene, if a study gives one

    @property
    def comparison(self) -> Comparison:
        return self.scorer.comparison

    @property
    def scene(self) -> str:
        return self.name or self.comparison.entries[0].name

    @property
    def version(self) -> str:
        return f"plenoscope {metadata.version('plenoscope')}"

    @property
    def has_scores(self) -> bool:
        """Whether any metric got through all the views of any test."""
        tests, sheet = range(len(self.comparison.tests)), self.sheet
        return any(len(sheet.failures(test)) < len(sheet.metrics) for test in tests)

    def backend(self, test: int) -> str:
        """What drew the pixels behind a test's scores; empty if they all came from files."""
        scenes = self.comparison.entries[0].scene, self.comparison.tests[test].scene
        splats = [scene for scene in scenes if isinstance(scene, Splats)]
        mode = " antialiased" * any(scene.antialiased for scene in splats)
        return self.scorer.engine.backend + mode if splats else ""

    def display(self, metric: Metric) -> str:
        """The one that it modelled; empty if it models none."""
        return metric.needs.display(self.scorer.options.display) if metric.needs.display else ""

    def poolings_of(self, *metrics: Metric) -> list[Pooling]:
        """Only some metrics watch a video."""
        return [p for p in self.poolings if any(self.sheet.has(metric, p) for metric in metrics)]

    def caveats(self) -> list[str]:
        """Which views were not pooled like the others."""
        found, metrics = [], self.sheet.metrics
        for test, entry in enumerate(self.comparison.tests):
            names = defaultdict(list)
            for metric in metrics:
                names[self.sheet.exceptions(test, metric)].append(metric.name)
            for text, own in names.items():
                which = f" ({', '.join(own)})" * (len(own) < len(metrics))
                found += [f"{entry.name}{which}: of {len(self.comparison)} views, {text}"] * bool(
                    text
                )
        return found

    def failures(self) -> list[str]:
        """The first for each test and metric. A picture that is damaged is so for all."""
        found = []
        for test, entry in enumerate(self.comparison.tests):
            names = defaultdict(list)
            for name, messages in self.sheet.failures(test).items():
                names[messages[0]].append(name)
            found += [f"{entry.name} ({', '.join(own)}): {text}" for text, own in names.items()]
        return found
