import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from making import image, noisy, texture
from scipy.ndimage import gaussian_filter
from skimage.metrics import structural_similarity

from plenoscope.core import PlenoscopeError
from plenoscope.core.color import apply_fit, fit_moments, solve_fit
from plenoscope.core.frame import Frame
from plenoscope.core.metrics import METRICS, find_metrics
from plenoscope.core.metrics.pooling import Pooling
from plenoscope.core.metrics.regions import worst_region
from plenoscope.core.metrics.scale import DECIBELS, SIMILARITY
from plenoscope.render import overlay

PEAKS = [255, 1023, 65535]


def pair(peak=255, size=(75, 300), seed=0):
    """Taller than one job of any kernel."""
    clean = texture(*size, seed)
    return image(clean, peak), image(noisy(clean, 0.05, seed), peak)


@pytest.mark.parametrize("peak", PEAKS)
def test_psnr_follows_its_definitions(peak):
    a, b = pair(peak)
    gap = (a.samples.astype(float) - b.samples) / peak
    y = gap @ (0.2126, 0.7152, 0.0722)
    planes = y, (gap[..., 2] - y) / 1.8556, (gap[..., 0] - y) / 1.5748
    y_db, cb_db, cr_db = (-10 * np.log10(np.mean(plane**2)) for plane in planes)
    score = METRICS["psnr"](a, b)
    assert score.value == pytest.approx(-10 * np.log10(np.mean(gap**2)), abs=1e-5)
    assert np.allclose(score.distortion, np.mean(gap**2, axis=2), rtol=1e-5)
    assert METRICS["psnr-y"](a, b).value == pytest.approx(y_db, abs=1e-5)
    assert METRICS["psnr-ycbcr"](a, b).value == pytest.approx((6 * y_db + cb_db + cr_db) / 8)


@pytest.mark.parametrize("peak", PEAKS)
def test_ssim_and_its_map_match_scikit_image(peak):
    a, b = pair(peak)
    lumas = ((x.samples.astype(int) @ (299, 587, 114) + 500) // 1000 / peak for x in (a, b))
    value, similarity = structural_similarity(
        *lumas, gaussian_weights=True, use_sample_covariance=False, data_range=1, full=True
    )
    score, inner = METRICS["ssim"](a, b), np.s_[5:-5, 5:-5]
    assert score.value == pytest.approx(value, abs=1e-6)
    assert np.abs(1 - score.distortion - similarity)[inner].max() < 1e-4
    assert np.isfinite(score.distortion).sum() == similarity[inner].size


def test_ssim_rgb_is_the_3dgs_papers_own():
    a, b = pair()
    x, y = a.samples / 255, b.samples / 255

    def blur(values):
        return gaussian_filter(values, 1.5, mode="constant", radius=5, axes=(0, 1))

    mx, my = blur(x), blur(y)
    top = (2 * mx * my + 1e-4) * (2 * (blur(x * y) - mx * my) + 9e-4)
    bottom = (mx**2 + my**2 + 1e-4) * (blur(x * x + y * y) - mx**2 - my**2 + 9e-4)
    score = METRICS["ssim-rgb"](a, b)
    assert score.value == pytest.approx((top / bottom).mean(), abs=1e-6)
    assert np.abs(1 - score.distortion - (top / bottom).mean(axis=2)).max() < 1e-4


@pytest.mark.parametrize("name", ["psnr", "psnr-y", "psnr-ycbcr", "ssim", "ssim-rgb", "gmsd"])
@settings(max_examples=15)
@given(size=st.tuples(st.integers(11, 70), st.integers(11, 70)), seed=st.integers(0, 99))
def test_laws(name, size, seed):
    metric, (a, b) = METRICS[name], pair(size=size, seed=seed)
    value = metric(a, b).value
    assert metric(b, a).value == pytest.approx(value, abs=1e-5)
    turned = (image(x.to_float().transpose(1, 0, 2)) for x in (a, b))
    assert metric(*turned).value == pytest.approx(value, abs=1e-4)
    assert metric(a, b, np.ones(size[::-1], bool)).value == pytest.approx(value)
    assert (metric(a, a).value > value) == metric.scale.higher_is_better
    assert np.nanmax(metric(a, a).distortion) == 0


@pytest.mark.parametrize("name", ["psnr", "psnr-y", "ssim", "ssim-rgb"])
def test_a_mask_averages_the_map_inside_it(name):
    metric, (a, b) = METRICS[name], pair()
    mask = texture(75, 300, 5)[..., 0] > 0.6
    expected = metric.scale.from_distortion(np.nanmean(metric(a, b).distortion[mask], dtype=float))
    score = metric(a, b, mask)
    assert score.value == pytest.approx(expected, abs=1e-5)
    assert np.isnan(score.distortion[~mask]).all()
    assert np.isnan(metric(a, b, np.zeros_like(mask)).value)


def test_identical_pictures_get_the_psnr_of_one_wrong_level():
    a, _ = pair()
    assert METRICS["psnr"](a, a).value == pytest.approx(10 * np.log10(255**2 * a.samples.size))


def test_mistakes_are_named():
    with pytest.raises(PlenoscopeError, match="no metric 'msssim'"):
        find_metrics(["PSNR", " msssim"])
    with pytest.raises(PlenoscopeError, match="needs a reference"):
        METRICS["ssim"](None, pair()[0])
    with pytest.raises(ValueError, match="one size"):
        METRICS["psnr"](pair()[0], pair(size=(20, 20))[0])
    for text in ("median", "worst-0", "worst-101", "minkowski"):
        with pytest.raises(PlenoscopeError, match="no pooling"):
            Pooling.parse(text)


def pool(text, scale, values, identical=()):
    flags = np.isin(np.arange(len(values)), identical)
    return Pooling.parse(text)(scale, np.array(values, float), flags)


def test_pooling_by_hand():
    values = [0.9, 0.5, 0.8, 0.7, 1.0]
    assert pool("mean", SIMILARITY, values, [4]) == (pytest.approx(0.78), 5)
    assert pool("Worst-40%", SIMILARITY, values) == (pytest.approx(0.6), 2)
    assert pool("worst-5", SIMILARITY, values) == (0.5, 1)
    assert pool("minkowski-2", SIMILARITY, values)[0] == pytest.approx(1 - (0.39 / 5) ** 0.5)
    assert pool("mean", DECIBELS, [20, 110, 30], [1]) == (25, 2)
    assert pool("minkowski-1", DECIBELS, [20, 30])[0] == pytest.approx(-10 * np.log10(0.0055))


@given(st.lists(st.floats(10, 60), min_size=1, max_size=40))
def test_pooling_stresses_the_bad_views(values):
    for names in (("mean", "worst-30", "worst-5"), ("mean", "minkowski-1", "minkowski-90")):
        pooled = [pool(name, DECIBELS, values)[0] for name in names]
        assert (np.diff([max(values), *pooled, min(values)]) < 1e-9).all()


def test_a_colour_fit_undoes_an_affine_change_inside_its_mask():
    target = texture(60, 40).astype(np.float32)
    source = (target @ [[0.8, 0.1, 0], [0, 1.2, 0.1], [0.1, 0, 0.7]] + 0.05).astype(np.float32)
    mask = np.ones((40, 60), bool)
    source[:10], mask[:10] = 0, False
    fitted = apply_fit(solve_fit(fit_moments(source, target, mask)), source)
    assert np.abs(fitted - target)[mask].max() < 1e-5


@pytest.mark.parametrize("peak", PEAKS)
def test_quantising_clamps_then_rounds(peak):
    values = np.random.default_rng(0).uniform(-0.2, 1.2, (40, 50, 3)).astype(np.float32)
    expected = np.floor(values.astype(float).clip(0, 1) * peak + 0.5)
    assert np.array_equal(Frame(values).quantised(peak).samples, expected)


@given(x=st.integers(0, 360), y=st.integers(0, 260))
@settings(max_examples=25)
def test_the_worst_region_covers_the_fault(x, y):
    distortion = np.random.default_rng(0).random((300, 400), np.float32) / 10
    distortion[y : y + 40, x : x + 40] += 0.5
    box = worst_region(distortion)
    assert box.x - 4 <= x <= box.x + box.width - 36
    assert box.y - 4 <= y <= box.y + box.height - 36
    assert max(box.width, box.height) < 70
    assert worst_region(0 * distortion) is None


@pytest.mark.parametrize("scale", [DECIBELS, SIMILARITY])
def test_hotter_means_worse_on_the_legends_scale(scale):
    scores = np.linspace(scale.best, scale.worst, 256)
    distortion = scale.to_distortion(scores).astype(np.float32)[None]
    heat = overlay.heatmap(np.zeros((1, 256, 3), np.uint8), distortion, scale, scale.limits)
    assert np.abs(heat[0].astype(int) - overlay.RAMP).max() <= 5
    assert heat[0, -1].sum() > 500 > 50 > heat[0, 0].sum()
