"""Metrics against people, and rate against quality."""

import numpy as np
import pandas as pd
import pytest
from panels import panel, true_scores
from scipy import optimize, stats

from plenoscope.core.stats.analysis import Analysis
from plenoscope.core.stats.metric_tables import read_metrics
from plenoscope.core.stats.rate import bd_rate, bd_rates
from plenoscope.core.stats.votes import DWELL, table

TRUTH = true_scores(6, 4)


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("metrics") / "metrics.csv"
    truth, values = (
        np.array(list(TRUTH.values())),
        pd.DataFrame(TRUTH.keys(), columns=["scene", "stimulus"]),
    )
    values["good"] = np.round(np.exp(truth / 2 + rng.normal(0, 0.05, len(truth))), 2)
    values["distance"] = -truth + rng.normal(0, 1.2, len(truth))
    values["flatterer"] = truth + values["stimulus"].str.contains("splats")
    values.to_csv(path, index=False)
    analysis = Analysis(panel("ratings", {"passive": TRUTH}, 40, rng), [path], screen="none")
    return analysis, analysis.scores.merge(values)


@pytest.mark.parametrize(("metric", "sign"), [("good", 1), ("distance", -1)])
def test_the_statistics_are_scipy_s(judged, metric, sign):
    analysis, both = judged
    rows = analysis.prediction.metrics.set_index(["metric", "family"]).loc[metric]
    for family, own in [("all", both), *both.groupby("family")]:
        x, y, row = sign * own[metric], own["score"], rows.loc[family]
        assert row["spearman"] == pytest.approx(stats.spearmanr(x, y)[0], abs=1e-6)
        assert row["kendall"] == pytest.approx(stats.kendalltau(x, y)[0], abs=1e-6)
        assert row["spearman_low"] < row["spearman"] < row["spearman_high"]

    def logistic(x, top, bottom, centre, width):
        return bottom + (top - bottom) / (1 + np.exp((centre - x) / width))

    x, y = sign * both[metric], both["score"]
    mapped = logistic(
        x, *optimize.curve_fit(logistic, x, y, (0, -4, x.mean(), x.std()), maxfev=9999)[0]
    )
    assert rows.loc["all", "rmse"] == pytest.approx(np.sqrt(np.mean((mapped - y) ** 2)), abs=1e-3)
    assert rows.loc["all", "pearson"] == pytest.approx(stats.pearsonr(mapped, y)[0], abs=1e-3)


def test_a_better_metric_is_told_apart_and_a_flattered_family_shows(judged):
    tables = judged[0].tables
    test = tables["metric_tests"].set_index(["metric_a", "metric_b"]).sort_index()
    pair = ("good", "distance") if ("good", "distance") in test.index else ("distance", "good")
    assert test.loc[pair, "p"] < 0.001
    misses = tables["residuals"].set_index(["metric", "family"])["residual"]
    assert misses["flatterer", "splats"] == pytest.approx(-1, abs=0.15)
    assert misses["flatterer", "interpolation"] == pytest.approx(0, abs=0.15)
    close = tables["metric_fits"].dropna().set_index("metric")["close_pairs"]
    assert close["good"] > close["distance"]


def test_a_wide_table_may_have_labels_and_gaps_and_a_wrong_way_metric_loses(tmp_path):
    rows = [
        f"{scene},{name},hevc,mean,{-value},{value if i < 2 else ''}\n"
        for i, ((scene, name), value) in enumerate(TRUTH.items())
    ]
    (tmp_path / "m.csv").write_text("scene,stimulus,codec,pooling,ssim,vmaf\n" + "".join(rows))
    votes = panel("ratings", {"passive": TRUTH}, 20, np.random.default_rng(0))
    analysis = Analysis(votes, [tmp_path / "m.csv"])
    assert analysis.notes == ["vmaf (mean) is left out: it has only 2 values."]
    assert (analysis.prediction.metrics["spearman"] < -0.8).all()


def test_dwell_weights_views_by_time_and_skips_black_ones(tmp_path):
    rows = "s,a,v1,ssim,0.9,\ns,a,v2,ssim,0.5,\ns,a,v3,ssim,0,black\n"
    (tmp_path / "views.csv").write_text("scene,stimulus,view,metric,value,note\n" + rows)
    values = read_metrics([tmp_path / "views.csv"], keys := [("s", "a")])
    looks = [("1", "s", "a", "v1", 1), ("2", "s", "a", "v2", 3), ("2", "s", "a", "v3", 9)]
    values.add_dwell(table(DWELL, looks), keys)
    assert {m: v[0] for m, v in values.pooled.items()} == pytest.approx(
        {("ssim", "mean"): 0.7, ("ssim", "dwell"): 0.6}
    )


def test_bd_rate_is_the_ratio_of_rates_at_equal_quality():
    def curve(rates, cost):
        return np.column_stack([cost * np.array(rates), np.log(rates)])

    anchor = curve([0.01, 0.05, 0.2, 1], 1)
    assert bd_rate(anchor, curve([0.02, 0.1, 3], 0.6)) == pytest.approx(-40)
    assert bd_rate(anchor, np.vstack([curve([0.02, 0.1, 3], 2), (9, -9)])) == pytest.approx(100)
    assert np.isnan(bd_rate(anchor, curve([2, 3], 1)))


def test_two_codecs_of_one_family_are_two_curves():
    rows = [
        ("all", "s", f"{name}-{rate}", family, cost * rate, np.log(rate))
        for name, family, cost in [("avc", "coding", 1), ("x265", "coding", 0.5), ("w", "warp", 2)]
        for rate in (0.1, 0.2, 0.4)
    ]
    found = bd_rates(table(["mode", "scene", "stimulus", "family", "bpp", "score"], rows))
    assert dict(zip(found["family"], found["bd_rate"], strict=True)) == pytest.approx(
        {"coding x265": -50, "warp": 100}
    )


def test_a_pooling_of_some_stimuli_does_not_cost_the_others_theirs(tmp_path):
    rows = [f"s,{name},psnr,mean,30" for name in "abcd"] + [
        f"s,{n},psnr,mean/held-out,9" for n in "abc"
    ]
    (path := tmp_path / "m.csv").write_text(
        "\n".join(["scene,stimulus,metric,pooling,value", *rows])
    )
    values = read_metrics([path], [("s", name) for name in "abcd"])
    values.drop_sparse(np.ones(4, bool))
    assert list(values.pooled) == [("psnr", "mean")]
