"""Every metric by name: the table's, and those that other packages plug in."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from importlib import metadata

from ..errors import PlenoscopeError
from .metric import Metric
from .table import TABLE

GROUP = "plenoscope.metrics"  # of entry points


class Registry(Mapping[str, Metric]):
    """Plug-ins are imported only when a name is unknown, or all are listed."""

    def __init__(self) -> None:
        self._own = {metric.name: metric for metric in TABLE}

    def __getitem__(self, name: str) -> Metric:
        return self._own.get(name) or self._plugged[0][name]

    def __iter__(self) -> Iterator[str]:
        return iter([*self._own, *self._plugged[0]])

    def __len__(self) -> int:
        return len(self._own) + len(self._plugged[0])

    @property
    def broken(self) -> dict[str, str]:
        """Why each plug-in that failed to load did so."""
        return self._plugged[1]

    @cached_property
    def _plugged(self) -> tuple[dict[str, Metric], dict[str, str]]:
        found, broken = {}, {}
        for point in metadata.entry_points(group=GROUP):
            name = point.name.lower()
            try:
                if name in self._own or name in found:
                    raise ValueError("another metric has that name")
                if not isinstance(metric := point.load(), Metric):
                    raise TypeError("it is not a Metric")
            except Exception as error:  # someone else's code must not stop the other metrics
                broken[name] = f"The plug-in {point.value} cannot be loaded ({error}). Repair it."
                continue
            packages = (*([point.dist.name] if point.dist else []), *metric.needs.packages)
            needs = replace(metric.needs, packages=packages, remedy="Install it with pip.")
            found[name] = replace(metric, name=name, needs=needs)
        return found, broken


METRICS = Registry()


def find_metrics(names: Iterable[str]) -> list[Metric]:
    keys = list(dict.fromkeys(name.strip().lower() for name in names if name.strip())) or [""]
    for key in keys:
        if key not in METRICS:
            unknown = f"There is no metric {key!r}. Use {', '.join(METRICS)}."
            raise PlenoscopeError(METRICS.broken.get(key, unknown))
    return [METRICS[key] for key in keys]
