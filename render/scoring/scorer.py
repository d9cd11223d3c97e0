"""Gives the scores that are known at once, and has the others made and kept."""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from ...core.comparison import Comparison
from ...core.errors import PlenoscopeError
from ...core.metrics import Metric, Score
from ...core.metrics.apart import HELPERS, Terms
from ...core.metrics.sheet import Cell, ScoreSheet, ViewScores
from ...core.parallel import stream
from ...core.progress import Progress, no_progress
from ..engine import Engine
from .alignment import misfit
from .keys import Keys
from .pixels import Options, Pixels
from .store import Store
from .tasks import CLIP, Answer, Means, Task, answers

if TYPE_CHECKING:
    from .cluster import Remote

Dropped = Callable[[], bool]  # true once the results are no longer wanted

WORST_SHOWN = 3  # views of each test, in a report
_FACTS = "facts"  # of a pair of pictures, beside its metrics: the level, and whether they are equal


def make_ready(metric: Metric, options: Options, terms: Terms = Terms()) -> None:  # noqa: B008
    """Fetches what weights are missing, or says what else is."""
    if missing := metric.needs.missing_packages:
        raise PlenoscopeError(f"{metric.name} needs {', '.join(missing)}. {metric.needs.remedy}")
    if metric.needs.display:
        metric.needs.display(options.display)
    for weights in metric.needs.missing_weights:
        try:
            HELPERS.run(weights.path, terms)  # there, as a download in a thread cannot be stopped
        except PlenoscopeError as error:
            raise PlenoscopeError(f"{metric.name} lacks its weights: {error}") from error


class _Worst:
    """Strips answers of their maps, but for those of the worst views so far, which reports show."""

    def __init__(self, metrics: Sequence[Metric]) -> None:
        self._scales = {metric.name: metric.scale for metric in metrics}
        self._seen: dict[tuple[int, str], list[float]] = defaultdict(list)

    def __call__(self, answer: Answer) -> Answer:
        maps = {}
        for name, distortion in answer.maps.items():
            seen = self._seen[answer.scores.test, name]
            seen.append(own := self._scales[name].to_distortion(answer.scores.cells[name].value))
            if sum(other > own for other in seen) < WORST_SHOWN:
                maps[name] = distortion
        return answer._replace(maps=maps)


class Scorer:
    """Thread-safe. With `rescore`, what was kept before is not believed, and is replaced."""

    def __init__(
        self,
        comparison: Comparison,
        engine: Engine,
        options: Options | None = None,
        means: Means | Remote = Means(),  # noqa: B008
        rescore: bool = False,
    ) -> None:
        self.comparison, self.engine = comparison, engine
        self.options = options or Options()
        self.pixels = Pixels(comparison, engine, self.options)
        self.keys = Keys(self.pixels)
        self.metric_keys: dict[Metric, str | None] = {}
        self._means, self._rescore = means, rescore
        self._store = Store()
        self._fitting = threading.Lock()
        self.misfit = cache(partial(misfit, comparison.at_photos, engine))

    def can_score(self, metric: Metric) -> bool:
        comparison, needs = self.comparison, metric.needs
        if needs.photos:
            return comparison.has_photos and bool(comparison.splats or not needs.depth)
        return bool(comparison.tests and (comparison.reference or not needs.reference))

    def new_sheet(self, metrics: Sequence[Metric]) -> ScoreSheet:
        comparison = self.comparison
        tests = len(comparison.tests)
        sheet = ScoreSheet(tests, len(comparison), metrics, comparison.grid is not None)
        sheet.splits = {t: own for t in range(tests) if (own := comparison.split(t)) is not None}
        return sheet

    def score_all(
        self, metrics: Sequence[Metric], progress: Progress = no_progress, videos: bool = False
    ) -> ScoreSheet:
        """What fails is an empty cell with its cause; see `ScoreSheet.failures`."""
        self.fit_colours(progress)
        sheet, playback = self.new_sheet(metrics), self.comparison.playback
        tests, views = range(len(self.comparison.tests)), range(len(self.comparison))
        length = len(playback.views) if videos and playback and len(playback.views) > 1 else 0
        played = [metric for metric in metrics if metric.video and length]
        share = (
            length * sum(metric.slow for metric in played) // max(1, sum(m.slow for m in metrics))
        )
        done, total = 0, len(tests) * (len(views) + share)
        progress("Scoring", done, total)
        for scores in self.scores(metrics, views, tests):
            sheet.record(scores)
            progress("Scoring", done := done + 1, total)
        for metric in played:
            # Views that a metric cannot judge as stills would flatter its video.
            sound = [
                test for test in tests if np.isfinite(sheet.of(test, metric)[~sheet.black]).all()
            ]
            for test in tests:
                sheet.videos[test, metric.name] = Cell(math.nan, "some views have no score"), length
            for scores in self.scores([metric], [CLIP], sound):
                sheet.videos[scores.test, metric.name] = scores.cells[metric.name], length
                progress("Scoring", done := done + share // len(played), total)
        return sheet

    def scores(
        self,
        metrics: Sequence[Metric],
        views: Iterable[int],
        tests: Iterable[int],
        dropped: Dropped = lambda: False,
        all_maps: bool = False,
    ) -> Iterator[ViewScores]:
        """First those that are known. Slow metrics' maps are kept for the worst views, or all."""
        for metric in metrics:
            self.prepare(metric, Terms(dropped=dropped))
        self.fit_colours()
        tasks, partly, tests = [], {}, list(tests)
        for view in views:
            wanted = {}
            for test in tests:
                known = partly[test, view] = self._known(metrics, test, view)
                missing = [metric for metric in metrics if metric.name not in known.cells]
                if missing and (fault := self.misfit(test)):
                    yield known._replace(cells={m.name: Cell.failure(fault) for m in metrics})
                elif missing:
                    wanted[test] = missing
                else:
                    yield known
            tasks += [Task(view, wanted)] if wanted else []
        for new in self._made(
            tasks, dropped, (lambda answer: answer) if all_maps else _Worst(metrics)
        ):
            known = partly[new.test, new.view]  # its facts hold even if the new metrics failed
            yield (known if known.cells else new)._replace(cells=known.cells | new.cells)

    def keep_maps(self, wanted: Iterable[tuple[Metric, int, int]]) -> None:
        """Has the slow ones among these metrics' maps, of a test at a view, made side by side."""
        tasks = [
            Task(view, {test: [metric]})
            for metric, test, view in wanted
            if metric.slow and metric.map and (keys := self._keys(metric, test, view))
            if not self._store.has_map(*keys)
        ]
        list(self._made(tasks, lambda: False, lambda answer: answer))

    def recall(self, metric: Metric, test: int, view: int) -> Score | None:
        """A slow metric's score with its map, if both are kept. It never waits for hashing."""
        if not (test in self.keys.warm and (keys := self._keys(metric, test, view))):
            return None
        if not (cell := self._store.read(keys[0]).get(keys[1])):
            return None
        mapped = bool(metric.map) and not math.isnan(cell[0])
        distortion = self._store.read_map(*keys) if mapped else None
        return None if mapped and distortion is None else Score(cell[0], distortion, cell[1])

    def keep(self, answer: Answer) -> ViewScores:
        view, test, level, identical, cells = answer.scores
        names = {metric.name: key for metric, key in list(self.metric_keys.items()) if key}
        sound = {name: cell for name, cell in cells.items() if name in names and not cell.failed}
        # The key is made again, since a file may have changed while it was being measured.
        if sound and (pair := self.keys.pair(test, view)):
            for name, distortion in answer.maps.items():
                self._store.add_map(pair, names[name], distortion)
            entries = {names[name]: cell[:2] for name, cell in sound.items()}
            self._store.add(pair, {_FACTS: [level, identical], **entries})
        return answer.scores

    def prepare(self, metric: Metric, terms: Terms) -> None:
        if not self.can_score(metric):
            raise PlenoscopeError(self._lack(metric))
        if metric not in self.metric_keys:
            make_ready(metric, self.options, terms)
            self.metric_keys[metric] = self.keys.metric(metric)

    def fit_colours(self, progress: Progress = no_progress) -> None:
        """Make the global fits, if they are wanted and not made yet."""
        with self._fitting:
            if self.pixels.is_ready:
                return
            keys = [self.keys.fit(test) for test in range(len(self.comparison.tests))]
            kept = [key and not self._rescore and self._store.read(key).get("fit") for key in keys]
            missing = [test for test, fit in enumerate(kept) if not fit]
            made = self.pixels.global_fits(missing, progress) if missing else {}
            for test, fit in made.items():
                if not isinstance(fit, str) and (key := self.keys.fit(test)):
                    self._store.add(key, {"fit": fit.tolist()})
            self.pixels.fits = {t: np.array(fit) for t, fit in enumerate(kept) if fit} | made

    def _lack(self, metric: Metric) -> str:
        if not self.comparison.has_photos:
            if metric.needs.photos:
                return f"{metric.name} needs photos with cameras. Give --ref a capture."
            return "There is nothing to score against. Add --ref REFERENCE."
        if metric.needs.photos:
            return f"{metric.name} needs the depth of splats. Use cross-patch."
        return f"There is no reference along this path for {metric.name}. Use cross-warp."

    def _keys(self, metric: Metric, test: int, view: int) -> tuple[str, str] | None:
        own = self.metric_keys.get(metric)
        return (pair, own) if own and (pair := self.keys.pair(test, view)) else None

    def _known(self, metrics: Sequence[Metric], test: int, view: int) -> ViewScores:
        pair = self.keys.pair(test, view)
        found = self._store.read(pair) if pair and not self._rescore else {}
        keys = {metric.name: self.metric_keys[metric] for metric in metrics}
        cells = {name: Cell(*found[key]) for name, key in keys.items() if key in found}
        level, identical = found.get(_FACTS, (math.nan, False))
        return ViewScores(view, test, level, identical, cells)

    def _made(
        self, tasks: list[Task], dropped: Dropped, sift: Callable[[Answer], Answer]
    ) -> Iterator[ViewScores]:
        if not tasks:
            return
        if not isinstance(self._means, Means):
            yield from (self.keep(sift(answer)) for answer in self._means.answers(self, tasks))
            return
        if tasks[0].view == CLIP:  # few and long, so each gets a core of its own
            tasks = [part for task in tasks for part in task.by_test()]
        workers, terms = self._means.share_out(self.comparison, tasks)
        ended = threading.Event()
        terms = replace(terms, dropped=lambda: ended.is_set() or dropped())

        def work(task: Task) -> list[ViewScores]:
            return [self.keep(sift(answer)) for answer in answers(task, self.pixels, terms)]

        for made in stream(work, tasks, workers, ended):
            yield from made
