"""A finished scoring run, with what is needed to say how it was made."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata

from ...core.comparison import Comparison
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

    def backend(self, test: int) -> str:
        """What drew the pixels behind a test's scores; empty if they all came from files."""
        scenes = self.comparison.entries[0].scene, self.comparison.tests[test].scene
        splats = [scene for scene in scenes if isinstance(scene, Splats)]
        mode = " antialiased" * any(scene.antialiased for scene in splats)
        return self.scorer.engine.backend + mode if splats else ""

    def caveats(self) -> list[str]:
        """Which views were not pooled like the others."""
        metric = self.sheet.metrics[0]
        found = (
            (entry, self.sheet.exceptions(i, metric))
            for i, entry in enumerate(self.comparison.tests)
        )
        return [
            f"{entry.name}: of {len(self.comparison)} views, {text}"
            for entry, text in found
            if text
        ]
