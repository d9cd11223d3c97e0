"""Metrics. A new one is one entry in `table`, or a plug-in, and then works everywhere."""

from .metric import Metric, Score
from .needs import Needs
from .registry import METRICS, find_metrics
from .scale import Scale

__all__ = ["METRICS", "Metric", "Needs", "Scale", "Score", "find_metrics"]
