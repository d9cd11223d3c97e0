"""What holds for every metric: maps that find damage, masks, and degenerate pictures."""

import cv2
import numpy as np
import pytest
from making import image, noisy, texture

from plenoscope.core.metrics import METRICS
from plenoscope.core.metrics.regions import worst_region
from plenoscope.core.metrics.table import TABLE

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")

PAIRWISE = [metric for metric in TABLE if not metric.needs.photos]
RUNNABLE = [metric for metric in PAIRWISE if metric.name not in ("deepdc", "brisque", "niqe")]
COMPARING = [metric for metric in RUNNABLE if metric.needs.reference]


def each(metrics):
    return pytest.mark.parametrize("metric", metrics, ids=[metric.name for metric in metrics])


def scenery(width, height):
    """Detail at several scales, and never dark."""
    coarse = cv2.resize(texture(width // 4 + 4, height // 4 + 4, 1), (width, height))
    return 0.3 + 0.3 * coarse + 0.3 * texture(max(4, width), max(4, height))[:height, :width]


def least_size(metric):
    return max(metric.needs.side, 8) + 3, max(metric.needs.side, 8)


@each([metric for metric in RUNNABLE if metric.map])
def test_the_map_finds_planted_damage(metric):
    clean = scenery(331, 245) if metric.needs.reference else np.full((245, 331, 3), 0.5)
    damaged, patch = clean.copy(), np.s_[96:128, 176:208]
    damaged[patch] = noisy(np.full((32, 32, 1), 0.6), 0.25)
    heat = metric(image(clean), image(damaged)).distortion
    assert heat.shape == (245, 331)
    box = worst_region(heat)
    assert box.x < 192 < box.x + box.width
    assert box.y < 112 < box.y + box.height
    near = np.nan_to_num(heat[64:160, 144:240])
    assert np.abs(np.argwhere(near > np.nanmean(heat[patch]) / 2).mean(axis=0) - 47.5).max() < 3


@each([metric for metric in COMPARING if not metric.map])
def test_a_metric_without_a_map_gives_none(metric):
    clean = scenery(*least_size(metric))
    assert metric(image(clean), image(noisy(clean, 0.1))).distortion is None


@each(COMPARING)
def test_more_noise_is_worse_in_grey_and_at_ten_bits(metric):
    side = max(64, metric.needs.side)
    clean, shade = scenery(side, side), texture(side, side, 7)[..., :1] - 0.5
    for picture, peak in (clean, 255), (clean[..., :1].repeat(3, 2), 1023):
        tests = (image(picture + deviation * shade, peak) for deviation in (0, 0.5, 1.5))
        scores = [metric(image(picture, peak), test) for test in tests]
        same, mild, harsh = (metric.scale.to_distortion(score.value) for score in scores)
        assert same < mild < harsh
        assert not metric.map or np.nanmax(scores[2].distortion) > 0


@each(RUNNABLE)
def test_degenerate_pictures_are_never_falsely_perfect(metric):
    clean = scenery(*least_size(metric))
    black, grey = np.zeros_like(clean), np.full_like(clean, 0.5)
    for reference, test in (black, clean), (grey, clean), (clean, black), (black, grey):
        score = metric(image(reference), image(test))
        if np.isnan(score.value):
            assert score.note
        elif metric.needs.reference:
            good = metric(image(clean), image(clean)).value
            assert metric.scale.to_distortion(score.value) > metric.scale.to_distortion(good) + 1e-3
    same = metric(image(black), image(black))
    assert same.note.startswith("flat") or metric.scale.to_distortion(same.value) < 1e-6


@each(PAIRWISE)
def test_a_tiny_picture_gets_a_value_or_the_reason(metric):
    score = metric(image(np.full((1, 2, 3), 0.2)), image(np.full((1, 2, 3), 0.7)))
    assert np.isfinite(score.value) == (metric.needs.side == 1)
    assert score.note == (
        "" if metric.needs.side == 1 else f"under {metric.needs.side} pixels a side"
    )


@each([metric for metric in COMPARING if metric.name != "mad"])  # which is blind to this
def test_a_mask_keeps_out_what_lies_beyond_it(metric):
    side = max(96, 2 * metric.needs.side)
    clean, mask = scenery(side + 1, side), np.zeros((side, side + 1), bool)
    mask[:, : side // 2] = True
    inside = clean + texture(side + 1, side, 7) - 0.5
    beyond = inside.copy()
    beyond[:, -side // 8 :] = 0
    calm, spoilt = (metric(image(clean), image(test), mask) for test in (inside, beyond))
    assert spoilt.value == pytest.approx(calm.value, rel=2e-3)
    assert metric(image(clean), image(beyond)).value != pytest.approx(calm.value, rel=2e-3)
    assert not metric.map or np.isnan(spoilt.distortion[~mask]).all()
    assert metric(image(clean), image(inside), mask & False).note == "empty mask"


def test_a_metric_with_no_reference_refuses_a_mask():
    picture = image(scenery(64, 64))
    assert METRICS["piqe"](None, picture, np.eye(64, dtype=bool)).note == "cannot be masked"
