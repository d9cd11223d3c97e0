"""The table of metrics. A new metric is one entry, and then works everywhere."""

from collections.abc import Iterable
from functools import partial

from ..errors import PlenoscopeError
from . import psnr, ssim
from .metric import DECIBELS, SIMILARITY, Metric, Score

__all__ = ["METRICS", "Metric", "Score", "find_metrics"]

METRICS = {
    metric.name: metric
    for metric in (
        Metric(
            "psnr",
            "PSNR",
            "PSNR of one mean squared error over R, G and B.",
            DECIBELS,
            psnr.rgb,
        ),
        Metric(
            "psnr-y",
            "PSNR-Y",
            "PSNR of full-range BT.709 luma, unrounded.",
            DECIBELS,
            partial(psnr.ycbcr, (1, 0, 0)),
        ),
        Metric(
            "psnr-ycbcr",
            "PSNR-YCbCr",
            "PSNR of full-range BT.709 Y, Cb and Cr, unrounded, averaged 6:1:1 in dB.",
            DECIBELS,
            partial(psnr.ycbcr, (6, 1, 1)),
        ),
        Metric(
            "ssim",
            "SSIM",
            "Wang's SSIM of rounded BT.601 luma: 11x11 Gaussian window of deviation 1.5, "
            "valid region, no downsampling.",
            SIMILARITY,
            ssim.luma,
        ),
        Metric(
            "ssim-rgb",
            "SSIM-RGB",
            "SSIM as in 3DGS papers: the mean over R, G and B, 11x11 Gaussian window of "
            "deviation 1.5, zero padding.",
            SIMILARITY,
            ssim.rgb,
        ),
    )
}


def find_metrics(names: Iterable[str]) -> list[Metric]:
    keys = list(dict.fromkeys(name.strip().lower() for name in names if name.strip()))
    if (unknown := next((key for key in keys if key not in METRICS), None)) or not keys:
        raise PlenoscopeError(f"There is no metric {unknown or ''!r}. Use {', '.join(METRICS)}.")
    return [METRICS[key] for key in keys]
