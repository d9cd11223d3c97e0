"""How the window shows what is open."""

from dataclasses import dataclass, replace
from typing import Self

from ...core.metrics import METRICS, Metric
from ...core.rays import PINHOLE, Lens
from ...render.scoring import Scorer


@dataclass(frozen=True)
class Settings:
    metric: Metric = METRICS["ssim"]
    test: int = 0
    layout: str = "single"  # or side, wipe
    layer: str = "picture"  # see Request
    reference: bool = False  # shown in the test's place
    auto_range: bool = False
    lens: Lens = PINHOLE
    slices: bool = False
    frusta: bool = True
    selecting: bool = False  # whether the mouse picks Gaussians
    follow: bool = True  # newer checkpoints

    def for_scenes(self, scorer: Scorer | None, test: int, could_score: bool) -> Self:
        """For scenes that the user has just opened. The heatmap comes on once it can."""
        can_score = scorer and scorer.can_score(self.metric)
        return replace(
            self,
            test=test,
            layout=self.layout if scorer and scorer.comparison.is_scorable else "single",
            layer=(self.layer if could_score else "heatmap") if can_score else "picture",
            lens=PINHOLE,
            reference=False,
            slices=False,
            selecting=False,
        )
