"""Scores, screening and reliability, against published values and a known truth."""

import numpy as np
import pandas as pd
import pytest
from panels import claimed, coverage, panel, true_scores
from scipy import stats

from plenoscope.core.stats.analysis import Analysis
from plenoscope.core.stats.vote_tables import read_votes
from plenoscope.core.stats.votes import PAIRS, RATINGS, Votes, table

KEY = ["scene", "stimulus"]


def analysed(data, name, file="votes.csv", **options):
    return Analysis(read_votes([data / "votes" / name / file]), resamples=100, **options)


def beside(analysis, path):
    right = pd.read_csv(path).rename(columns={"condition": "stimulus"})
    return analysis.scores.merge(right, on=KEY, how="outer", validate="1:1")


def pairs(*counts):
    """Of (winner, loser, how many observers)."""
    rows = [(str(i), "x", "all", "s", a, b, 0) for a, b, n in counts for i in range(n)]
    return Votes(pairs=table(PAIRS, rows))


@pytest.mark.parametrize("prior", [True, False])
@pytest.mark.parametrize(
    ("name", "reference"), [("light-field-pairs", None), ("tone-mapping-pairs", "ferwerda96")]
)
def test_jod_matches_pwcmp(data, name, reference, prior):
    analysis = analysed(data, name, reference=reference, prior=prior)
    both = beside(analysis, data / "votes" / name / "expected_scale.csv")
    right = both["pwcmp_gaussian_jod" if prior else "pwcmp_noprior_jod"]
    assert both["score"].tolist() == pytest.approx(right.tolist(), abs=1e-3)


@pytest.mark.parametrize("name", ["netflix-ratings", "vqeg-four-labs"])
def test_mean_scores_and_spearman_match_sureal_and_scipy(data, name):
    analysis = analysed(data, name, screen="none")
    both = beside(analysis, data / "votes" / name / "expected_scores.csv")
    assert both["score"].tolist() == pytest.approx(both["mos"].tolist(), abs=1e-6)
    assert ((both["high"] - both["score"]) / both["mos_ci95"]).median() == pytest.approx(1.03, 0.06)
    right = pd.read_csv(data / "votes" / name / "expected_observers.csv")
    both = analysis.observers.merge(right, on="observer")
    # The published values break some ties between equal means by rounding error.
    assert both["spearman"].tolist() == pytest.approx(both["loo_srcc_scipy"].tolist(), abs=5e-4)


def test_the_spearman_rule_catches_the_scrambled_observers(data):
    found = analysed(
        data, "netflix-ratings", "votes_plus4outliers.csv", screen="spearman"
    ).observers
    assert found["observer"][~found["kept"]].tolist() == [
        "s07",
        "s27",
        "s28",
        "s29",
        "s30",
    ]  # s07: 0.69


def test_labs_correlate_as_published(data):
    labs = analysed(data, "vqeg-four-labs", screen="none").labs
    right = pd.read_csv(data / "votes/vqeg-four-labs/expected_cross_lab.csv").to_numpy()
    assert labs[["lab_a", "lab_b"]].to_numpy().tolist() == right[:, :2].tolist()
    found = labs[["pearson", "spearman", "mean_difference"]].to_numpy()
    assert (np.abs(found - right[:, 2:].astype(float)) < (1e-5, 5e-4, 1e-5)).all()
    assert (labs["ceiling_low"] < labs["ceiling"]).all()


def test_bt500_rejects_the_erratic_and_ignores_unanimous_stimuli():
    scores = np.tile(np.linspace(-1.5, 1.5, 16)[:, None], (1, 40))
    scores[:, 20:] = 5
    scores[7, :4] = 3, -3, 3, -3
    scores[8, 4:8] = 3  # one-sided, so spared
    rows = [(f"{o:02d}", "x", "all", "s", str(s), scores[o, s], 0) for o, s in np.ndindex(16, 40)]
    found = Analysis(Votes(table(RATINGS, rows))).observers
    assert found["observer"][~found["kept"]].tolist() == ["07"]
    assert found["bt500"].tolist() == [0] * 7 + [0.1] * 2 + [0] * 7


def test_the_likelihood_rule_catches_a_guesser():
    votes = panel("pairs", {"passive": true_scores()}, 16, np.random.default_rng(0))
    flip = (votes.pairs["observer"] == "simulated-3") & (votes.pairs.index % 2 == 0)
    votes.pairs.loc[flip, ["winner", "loser"]] = votes.pairs.loc[flip, ["loser", "winner"]].values
    analysis = Analysis(votes, screen="likelihood", resamples=100)
    assert analysis.observers["observer"][~analysis.kept].tolist() == ["simulated-3"]
    own = analysis.screening.log_likelihood
    others = np.delete(own, 3)
    assert analysis.screening.likelihood[3] == pytest.approx(
        (own[3] - others.mean()) / others.std(ddof=1)
    )
    assert analysis.sensitivity["observers"].tolist()[:2] == [15, 16]


def test_three_votes_in_four_are_one_jod():
    scores = Analysis(pairs(("reference", "a", 15), ("a", "reference", 5)), prior=False).scores
    assert scores["score"].tolist() == pytest.approx([0, -1], abs=1e-4)


@pytest.mark.parametrize("prior", [True, False])
def test_unanimous_and_unconnected_stimuli_are_no_ordinary_numbers(prior):
    votes = pairs(
        ("reference", "a", 9), ("a", "reference", 6), ("a", "b", 9), ("c", "d", 4), ("d", "c", 4)
    )
    scores = Analysis(votes, prior=prior).scores.set_index("stimulus")
    assert np.isfinite(scores["score"]).tolist() == [True, True, prior, False, False]
    assert scores["note"].str[:9].tolist() == ["", "", "unanimous", "not conne", "not conne"]


def test_two_observers_give_no_interval():
    votes = panel("ratings", {"passive": true_scores()}, 2, np.random.default_rng(0))
    scores = Analysis(votes).scores
    assert scores["low"].isna().all()
    assert set(scores["note"]) == {"no interval: too few observers"}


def test_the_hybrid_is_the_scale_of_the_fused_votes():
    ratings = {"1": (-1, -1, -2), "2": (0, -1, -1), "3": (1, -2, 0)}
    rows = [
        (o, "x", "all", "s", n, r, 0)
        for o in ratings
        for n, r in zip("abc", ratings[o], strict=True)
    ]
    hybrid = Votes(table(RATINGS, rows), table(PAIRS, [("1", "x", "all", "s", "b", "a", 0)]))
    # Counted by hand, in half votes: observer 1's tie of a and b has gone to b.
    r = "reference"
    by_hand = pairs(
        *((r, "a", 3), ("a", r, 3), (r, "b", 6), (r, "c", 5), ("c", r, 1)),
        *(("a", "b", 4), ("b", "a", 2), ("a", "c", 6), ("b", "c", 3), ("c", "b", 3)),
    )
    ours, right = (
        Analysis(v, screen="none", prior=False).scores["score"] for v in (hybrid, by_hand)
    )
    assert ours.tolist() == pytest.approx(right.tolist(), abs=1e-4)


def test_stage_two_predicts_left_out_pairs_better_and_halves_agree_as_noise_allows():
    rng = np.random.default_rng(0)
    assert (
        Analysis(panel("hybrid", {"passive": true_scores(4, 5)}, 30, rng, noise=2)).stage_two[
            "gain"
        ][0]
        > 0
    )
    truth = true_scores(8)
    halves = Analysis(panel("ratings", {"passive": truth}, 20, rng), screen="none").halves
    signal = np.var(list(truth.values()))
    assert halves["reliability"][0] == pytest.approx(signal / (signal + 1.1 / 20), abs=0.03)


@pytest.mark.parametrize("kind", ["ratings", "pairs"])
def test_intervals_cover_the_truth(kind):
    assert 0.92 <= coverage(kind, 80)[0] <= 0.98


def test_a_planted_shift_is_found_and_none_is_invented():
    assert all(
        plain["splats"] < 0 > adjusted["splats"] for plain, adjusted in claimed("ratings", 10, -1)
    )
    assert np.mean([bool(plain or adjusted) for plain, adjusted in claimed("ratings", 200)]) <= 0.07
    assert np.mean([bool(adjusted) for _, adjusted in claimed("ratings", 200, stretch=1.4)]) <= 0.05


def test_a_small_group_in_one_mode_does_not_invent_shifts():
    truth, rng, claims = true_scores(), np.random.default_rng(0), []
    for _ in range(100):
        votes = panel("ratings", {"passive": truth}, 28, rng)
        votes.ratings.loc[votes.ratings["observer"].str[10:].astype(int) < 4, "mode"] = (
            "interactive"
        )
        claims.append(Analysis(votes, screen="none", resamples=200).finding.startswith("Under"))
    assert np.mean(claims) <= 0.05


def test_scenes_without_a_reference_are_compared_on_their_shared_stimuli():
    truth = true_scores()
    fewer = {key: value for key, value in truth.items() if key[1][-1] != "2"}
    votes = panel("pairs", {"passive": truth, "interactive": fewer}, 30, np.random.default_rng(0))
    votes.pairs = votes.pairs.query("winner != 'reference' and loser != 'reference'")
    analysis = Analysis(votes, resamples=200)
    assert analysis.modes["shift"].abs().max() < 0.2
    assert "cannot tell" in analysis.finding


def test_subsets_in_many_labs_keep_student_s_width():
    votes = panel("ratings", {"passive": true_scores(6)}, 120, np.random.default_rng(0))
    votes.ratings = rated = votes.ratings.sample(frac=0.1, random_state=0)
    rated["lab"] = rated["observer"].str[10:].astype(int).mod(12).astype(str)
    scores, given = (
        Analysis(votes, screen="none").scores.set_index(KEY),
        rated.groupby(KEY)["score"],
    )
    right = given.sem() * stats.t.ppf(0.975, given.count() - 1)
    assert ((scores["high"] - scores["score"]) / right).median() == pytest.approx(1, abs=0.1)


def test_observers_are_resampled_with_both_their_modes():
    votes = panel("ratings", {"passive": true_scores()}, 12, rng := np.random.default_rng(0))
    votes.ratings["score"] += 5 * votes.ratings["observer"].str[10:].astype(int)
    moved = votes.ratings.assign(mode="interactive")
    moved["score"] += 0.3 + rng.normal(0, 0.1, len(moved))
    votes.ratings = pd.concat([votes.ratings, moved], ignore_index=True)
    analysis = Analysis(votes, screen="none")
    assert analysis.modes["low"].between(0.2, 0.3).all()
    assert "higher" in analysis.finding


def test_only_stimuli_that_really_change_places_are_listed():
    truth = true_scores(1)
    best, worst = ("scene0", "coding-0"), ("scene0", "splats-2")
    moved = truth | {best: truth[worst], worst: truth[best]}
    votes = panel("ratings", {"passive": truth, "interactive": moved}, 30, np.random.default_rng(0))
    swaps = Analysis(votes, screen="none").tables["swaps"]
    found = set(zip(swaps["better_passive"], swaps["better_interactive"], strict=True))
    assert (best[1], worst[1]) in found
    assert all(a == best[1] or b == worst[1] for a, b in found)


def test_mean_scores_have_student_s_interval_in_one_lab():
    votes = panel("ratings", {"passive": true_scores(1)}, 6, np.random.default_rng(0))
    votes.ratings["lab"] = "one"
    scores = Analysis(votes, screen="none", resamples=20_000).scores.set_index("stimulus")
    right = votes.ratings.groupby("stimulus")["score"].sem() * stats.t.ppf(0.975, 5)
    assert ((scores["high"] - scores["score"]) / right).tolist() == pytest.approx([1] * 9, 0.03)


def test_stimuli_that_everyone_rates_alike_have_no_order_to_change():
    truth = true_scores(1) | {("scene0", "splats-1"): -30, ("scene0", "splats-2"): -30}
    truths = {"passive": truth, "interactive": truth | {("scene0", "splats-1"): -1}}
    for seed in range(40):
        votes = panel("hybrid", truths, 12, np.random.default_rng(seed))
        swaps = Analysis(votes, screen="none", resamples=200).comparison.swaps()
        assert not (swaps["gap_passive"] < 1e-4).any()


@pytest.mark.parametrize("observers", [2, 4])
def test_the_same_answers_in_both_modes_prove_nothing(observers):
    votes = panel("ratings", {"passive": true_scores(1)}, observers, np.random.default_rng(0))
    votes.ratings["lab"] = "one"
    votes.ratings = pd.concat([votes.ratings, votes.ratings.assign(mode="interactive")])
    analysis = Analysis(votes, screen="none", resamples=100)
    assert "too few votes" in analysis.finding
    assert analysis.modes["shift"].tolist() == [0, 0, 0]
    assert analysis.tables["mode_agreement"]["stretch_low"].isna().all()
    assert set(analysis.sensitivity["shifted_families"]) == {"too few votes"}
