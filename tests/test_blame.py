"""Blame adds up to the error, agrees with the oracle's weights, and finds what was planted."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from making import DOG, floaters_around, image, random_splats, read_csv, ring_capture, with_floaters
from oracle import render

from plenoscope.core import Camera, open_scene
from plenoscope.core.comparison import Comparison
from plenoscope.core.edits import Edits
from plenoscope.core.formats import open_cameras, ply
from plenoscope.core.image import write_image
from plenoscope.core.metrics import METRICS
from plenoscope.core.metrics.regions import Box
from plenoscope.core.paths import Track
from plenoscope.render import Engine
from plenoscope.render.blame import blame, picked
from plenoscope.render.scoring import Options, Scorer
from plenoscope.render.splats.shares import counts

ENGINE = Engine("cpu")
CAMERA = Camera(45, 37, 50, 44, 20, 21)


def weights(splats):
    """(N, H, W): the oracle's picture with one Gaussian white and the others black."""
    lit = (np.eye(len(splats))[:, :, None, None] * np.ones(3) - 0.5) / 0.28209479177387814
    return np.array([render(replace(splats, sh=sh), CAMERA)[0][..., 0] for sh in lit])


def test_shares_counts_and_picks_agree_with_the_oracle():
    splats, other = (
        replace(s, sh=s.sh.clip(-1.5, 1.5)) for s in (random_splats(25, 0, i) for i in (0, 1))
    )
    own, target = weights(splats), ENGINE.render(other, CAMERA).quantised(255).to_float()
    colours, error = 0.5 + 0.28209479 * splats.sh[:, 0], render(splats, CAMERA)[0] - target
    right = np.einsum("nyx,nyxc,yxc->n", own, colours[:, None, None] - target, error) / error.size
    found = blame(Scorer(Comparison([splats], other, Track({"only": CAMERA})), ENGINE))
    assert found.parts == pytest.approx(right, abs=1e-4 * right.max())
    without = (render(Edits(splats).hiding([i]).splats, CAMERA)[0] for i in range(25))
    gains = [np.mean(error**2 - (picture - target) ** 2) for picture in without]
    assert found.gains == pytest.approx(gains, abs=1e-4 * right.max())
    assert found.error == pytest.approx(np.mean(error**2), rel=1e-4)
    with ENGINE.drawing(splats, CAMERA) as drawing:
        assert np.array_equal(counts(drawing), (own > 1e-7).sum(axis=0))
    y, x = np.unravel_index((own > 1e-7).sum(axis=0).argmax(), (37, 45))
    rows, shares = picked(ENGINE, splats, CAMERA, Box(x, y, 1, 1))
    assert set(rows) == set(np.flatnonzero(own[:, y, x] > 1e-7))
    assert shares == pytest.approx(own[rows, y, x], abs=1e-5)


@pytest.mark.parametrize("fit", ["none", "global", "view"])
def test_on_an_opaque_scene_blame_adds_up_to_the_scored_error(tmp_path, fit):
    write_image(tmp_path / "mask.png", image(np.dstack([np.tri(120, 160, 30)] * 3)))
    wall = with_floaters(random_splats(300, 0), [(0, 0, 9)] * 2, (99, 99, 0.1), (0.3, 0.2, 0.4), 1)
    splats = replace(
        wall, sh=2.5 * wall.sh, aligned=True
    )  # some of it is clamped; a little black shows
    comparison = Comparison([splats], open_scene(ring_capture(tmp_path / "capture", 4)))
    scorer = Scorer(comparison, ENGINE, Options(tmp_path / "mask.png", fit))
    scores = scorer.score_all([METRICS["psnr"]]).values[0, 0]
    found = blame(scorer)
    assert found.errors == pytest.approx(10 ** (-scores / 10), rel=0.01)
    assert found.parts.sum() == pytest.approx(found.error, rel=0.03)


def test_a_black_photo_is_left_out_as_in_the_score(tmp_path):
    capture, splats = ring_capture(tmp_path / "capture", 4), random_splats(200, 0)
    write_image(capture / "images/photo_1.png", image(np.zeros((120, 160, 3))))
    scorer = Scorer(Comparison([replace(splats, aligned=True)], open_scene(capture)), ENGINE)
    scores, found = scorer.score_all([METRICS["psnr"]]).values[0, 0], blame(scorer)
    assert found.error == pytest.approx(np.mean(10 ** (-scores[[0, 2, 3]] / 10)), rel=0.01)
    assert 1 not in found.views


def test_the_command_counts_rows_as_the_file_does(tmp_path, monkeypatch, plenoscope):
    monkeypatch.chdir(tmp_path)
    splats = with_floaters(random_splats(300, 0), [(0.5, 0, 2), (-0.5, 0.3, 2)], 0.06, (1, 0, 1))
    splats.means[7] = np.nan
    ply.write(Path("<b>.ply"), splats)
    said = plenoscope(
        "blame", "<b>.ply", "--ref", ring_capture(Path("c")), "--hide", 2, "--out", "o"
    )
    rows = read_csv(Path("o/gaussians.csv"))
    assert {row["index"] for row in rows[:2]} == {"300", "301"}
    assert sorted(int(row["index"]) for row in rows) == [i for i in range(302) if i != 7]
    assert (np.diff([float(row["blame"]) for row in rows]) <= 0).all()
    assert np.array_equal(open_scene("o/cleaned.ply").means, np.delete(splats.means[:300], 7, 0))
    assert "Without the first 2" in said
    assert "<b>.ply" not in Path("o/report.html").read_text()
    assert "there already" in plenoscope.refused(
        "blame", "o/cleaned.ply", "--ref", "c", "--hide", 1, "--out", "o"
    )
    assert "--ref" in plenoscope.refused("blame", "<b>.ply", "--out", "o")
    assert "not Gaussian splats" in plenoscope.refused("blame", "c", "--ref", "c", "--out", "o")


def test_floaters_among_the_dogs_gaussians_rank_first(data):
    """Against the clean splats the lost PSNR is infinite, so it is measured against the photos."""
    dog, capture = open_scene(data / DOG), data / "captures/plush-dog"
    spoilt = floaters_around(dog, 50)
    first = blame(Scorer(Comparison([spoilt], dog, open_cameras(capture)), ENGINE)).order[:50]
    assert (first >= len(dog)).sum() >= 45
    tests = [spoilt, Edits(spoilt).hiding(first).splats, dog]
    scorer = Scorer(
        Comparison(tests, open_scene(capture)), ENGINE, Options(capture / "masks", "view")
    )
    before, after, clean = scorer.score_all([METRICS["psnr"]]).values.mean(axis=(1, 2))
    assert after - before >= 0.9 * (clean - before) > 0.5
