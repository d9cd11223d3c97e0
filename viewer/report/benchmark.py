"""Scores scene after scene into one report. What fails is noted, and the rest goes on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from ...core.errors import PlenoscopeError
from ...core.lineup import Lineup
from ...core.metrics import Metric
from ...core.metrics.pooling import VIDEO, Pooling
from ...core.progress import Progress
from ...render.engine import Engine
from ...render.scoring import Options, Scorer
from ...render.scoring.cluster import Remote
from ...render.scoring.scorer import make_ready
from ...render.scoring.tasks import Means
from .listing import Listing
from .results import Results
from .scores import Report
from .tables import summary

Tell = Callable[[Iterable[str]], None]

_STEPS = 10_000  # of progress, for each stimulus


class Benchmark:
    def __init__(
        self,
        metrics: Sequence[Metric],
        poolings: Sequence[Pooling],
        engine: Engine,
        options: Options,
        means: Means,
        rescore: bool,
        listings: Mapping[tuple[str, str], Listing],
        report: Report,
    ) -> None:
        self.client: Any = None  # Dask's, if its workers are to score
        self.summaries: list[str] = []
        self._report, self._listings = report, listings
        self._metrics, self._poolings = metrics, poolings
        self._engine, self._options, self._means, self._rescore = engine, options, means, rescore
        self._unready: dict[Metric, str] = {}
        self._has_scores = False

    def run(self, scenes: Sequence[Lineup], progress: Progress, tell: Tell) -> None:
        """Raises an error only if there is nothing at all to report."""
        if self._poolings == [VIDEO] and not all(metric.video for metric in self._metrics):
            raise PlenoscopeError("Not every metric can watch a video. Add mean to --pool.")
        for metric in self._metrics:
            try:
                make_ready(metric, self._options)
            except PlenoscopeError as error:
                self._unready[metric] = str(error)
        self._report.failures += self._unready.values()
        before, total = 0, sum(len(scene.tests) for scene in scenes)
        for scene in scenes if len(self._unready) < len(self._metrics) else ():

            def overall(
                stage: str, done: int, of: int, start: int = before, own: Lineup = scene
            ) -> None:
                if stage == "Scoring":  # so that the time left is that of all the scenes
                    done, of = round(_STEPS * (start + len(own.tests) * done / of)), _STEPS * total
                progress(stage, done, of)

            self._score(scene, overall, tell, f"{scene.scene}: " * (len(scenes) > 1))
            before += len(scene.tests)
        if self._report.failures and not self._has_scores:
            raise PlenoscopeError("\n  ".join(dict.fromkeys(self._report.failures)))

    def _score(self, scene: Lineup, progress: Progress, tell: Tell, prefix: str) -> None:
        comparison, faults = scene.open_sound()
        results, sound = None, [name for name in scene.tests if name not in faults]
        if comparison:
            tell(comparison.notes)
            means = Remote(self.client, scene.only(sound)) if self.client else self._means
            metrics = [metric for metric in self._metrics if metric not in self._unready]
            mask = self._options.mask
            own = mask / scene.scene if mask and scene.listed else None  # a folder for each scene
            options = replace(self._options, mask=own) if own and own.is_dir() else self._options
            try:
                scorer = Scorer(comparison, self._engine, options, means, self._rescore)
                sheet = scorer.score_all(metrics, progress, videos=VIDEO in self._poolings)
                if self._poolings == [VIDEO] and not sheet.videos:
                    raise PlenoscopeError("These views make no video. Add mean to --pool.")
                results = Results(scorer, sheet, self._poolings, scene, self._listings)
            except PlenoscopeError as error:  # such as a missing mask
                faults |= dict.fromkeys(sound, str(error))
        failures = _grouped(faults, everything=results is None)
        if results:
            tell(results.caveats())
            self._report.add(results, [*self._unready.values(), *failures])
            self.summaries.append(f"{prefix[:-2]}\n{summary(results)}".lstrip())
            self._has_scores |= results.has_scores
            failures += results.failures()
        self._report.failures += [prefix + failure for failure in failures]
        for name, metric, pooling in product(scene.tests, self._metrics, self._poolings):
            if (cause := faults.get(name) or self._unready.get(metric)) and (
                pooling != VIDEO or metric.video
            ):
                self._report.add_absent(scene.scene, name, metric.name, str(pooling), cause)


def _grouped(faults: dict[str, str], everything: bool) -> list[str]:
    """One line for each cause. A cause that all the stimuli share is not theirs."""
    causes = list(dict.fromkeys(faults.values()))
    if everything and len(causes) == 1:
        return causes
    return [
        f"{', '.join(name for name in faults if faults[name] == cause)}: {cause}"
        for cause in causes
    ]
