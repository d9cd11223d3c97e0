"""Metrics that judge a view by other photos, and the search for the worst viewpoints."""

import os
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from making import (
    DOG,
    image,
    read_csv,
    save_capture,
    save_field,
    sliding_texture,
    texture,
    unseen_floater,
    with_floaters,
)

from plenoscope.core import Camera, Splats, open_scene
from plenoscope.core.comparison import Comparison
from plenoscope.core.formats import ply
from plenoscope.core.metrics import METRICS
from plenoscope.core.metrics.apart import HELPERS
from plenoscope.core.metrics.evidence import Evidence, Witness
from plenoscope.core.metrics.weights import CHECKPOINT
from plenoscope.core.splats import Training
from plenoscope.render import Engine
from plenoscope.render.scoring import Scorer
from plenoscope.render.scout import Scout
from plenoscope.render.shots import Photographer, Request

ENGINE, WARP = Engine("cpu"), METRICS["cross-warp"]
LENS = Camera(160, 120, 150, 140, 78, 64)
CAMERAS = [
    LENS.looking_at((x, 0.1 * x * x, 0), (x / 2, 0, 4), (0, -1, 0))
    for x in (-1.2, -0.6, 0, 0.6, 1.2)
]
BETWEEN = LENS.looking_at((0.3, -0.1, 0.1), (0.1, 0, 4), (0, -1, 0))


def wall(colours=None):
    """At z = 4, from x = -4 to 4 and y = -3 to 3."""
    y, x = np.mgrid[-3:3:120j, -4:4:160j].reshape(2, -1)
    sh = ((texture(160, 120) if colours is None else colours).reshape(-1, 1, 3) - 0.5) / 0.282
    places = np.column_stack([x, y, 4 + 0.02 * np.random.default_rng(0).random(len(x))])
    return Splats(places, np.full((len(x), 3), 0.04), [(1, 0, 0, 0)] * len(x), np.ones(len(x)), sh)


def blurred():
    colours = texture(160, 120)
    colours[45:75, 50:80] = 0.5
    return wall(colours)


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    splats = wall()
    photos = [ENGINE.render(splats, camera).quantised(255) for camera in CAMERAS]
    return save_capture(tmp_path_factory.mktemp("wall"), CAMERAS, photos)


@pytest.fixture
def checkpoint_variable():
    yield
    os.environ.pop(CHECKPOINT, None)
    HELPERS.close()


def shot(splats, capture, camera, metric=WARP):
    scorer = Scorer(Comparison([splats], open_scene(capture)), ENGINE)
    return Photographer(scorer).finish(Request(0, metric, None, camera, layer="heatmap"))


def true_map(splats, camera):
    return METRICS["ssim"](
        *(ENGINE.render(own, camera).quantised(255) for own in (wall(), splats))
    ).distortion


@pytest.mark.parametrize("scale", [0.5, 1, 2])
def test_the_warp_finds_the_true_map_between_the_photos(capture, scale):
    assert shot(wall(), capture, BETWEEN.scaled(scale)).score.value > 0.97
    found = shot(blurred(), capture, BETWEEN.scaled(scale)).distortion
    right = true_map(blurred(), BETWEEN)
    found, right = (
        (found[::2, ::2] if scale == 2 else found),
        (right[::2, ::2] if scale == 0.5 else right),
    )
    known = np.isfinite(found + right)
    assert known.mean() > 0.8
    assert np.corrcoef(found[known], right[known])[0, 1] > 0.95


def test_what_no_photo_saw_is_hatched_and_has_no_score(capture):
    """A board hides a part of the wall from all the photos, and the wall runs out of them."""
    board = [(x, y, 2) for x in np.arange(-1, 1.01, 0.04) for y in np.arange(-0.3, 0.31, 0.04)]
    splats = replace(with_floaters(wall(), board, 0.03, (1, 1, 1), 1), aligned=True)
    above = LENS.looking_at((0, -2, 0.5), (0, -1.2, 4), (0, -1, 0))
    made = shot(splats, capture, above)
    for point, is_seen in {(0, 0, 4): False, (0, -2.6, 4): False, (0, -1.2, 4): True}.items():
        x, y = above.project(np.array(point))[:2].astype(int)
        assert np.isfinite(made.distortion[y, x]) == is_seen
        assert (made.shown[y, x - 4 : x + 4] == 150).all(axis=1).any() != is_seen
    behind = shot(splats, capture, LENS.looking_at((0, 0, 8), (0, 0, 4), (0, -1, 0)))
    assert "not seen" in behind.score.note
    assert np.isnan(behind.distortion).all()


def test_a_floater_that_the_photos_look_past_is_hot(capture):
    """Its colour suits every photo, as it is drawn only from between them."""
    floater = with_floaters(wall(), [(0.3, -0.1, 0.5)] * 2, 0.02, (0.5, 0.5, 0.5), 1)
    found = shot(floater, capture, BETWEEN).distortion
    x, y = BETWEEN.project(np.array([0.3, -0.1, 0.5]))[:2].astype(int)
    assert not found[y, x] < 0.15


def test_neither_the_views_own_photo_nor_a_held_out_one_is_used(capture, tmp_path):
    def scores(photos, held_out):
        splats = replace(
            blurred(), training=Training(None, None, frozenset(held_out)), aligned=True
        )
        return (
            Scorer(Comparison([splats], open_scene(photos)), ENGINE).score_all([WARP]).of(0, WARP)
        )

    photos = [picture.image() for picture in open_scene(capture).pictures]
    photos[2] = image(texture(160, 120, 5))
    spoilt = save_capture(tmp_path, CAMERAS, photos)
    assert (scores(capture, []) == scores(spoilt, [])).tolist() == [
        False,
        False,
        True,
        False,
        False,
    ]
    assert np.array_equal(scores(capture, ["photo_2"]), scores(spoilt, ["photo_2"]))


def test_score_follows_any_path(capture, tmp_path, monkeypatch, plenoscope):
    monkeypatch.chdir(tmp_path)
    ply.write(Path("a.ply"), blurred())
    BETWEEN.save("path/between.json")
    plenoscope("score", "a.ply", "--ref", capture, "--path", "path", "--out", "o")
    (row,) = read_csv(Path("o/views.csv"))
    assert (row["scene"], row["view"], row["metric"]) == (capture.name, "between", "cross-warp")
    assert float(row["value"]) == pytest.approx(
        shot(blurred(), capture, BETWEEN).score.value, abs=1e-4
    )
    plenoscope("score", "a.ply", "--ref", capture, "--path", "orbit", "--out", "o")
    assert {row["note"] for row in read_csv(Path("o/views.csv"))} == {"", "not seen by any photo"}
    arguments = "score", "a.ply", "--out", "o", "--metric"
    assert "cross-warp" in plenoscope.refused(
        *arguments, "ssim", "--ref", capture, "--path", "orbit"
    )
    assert "needs photos" in plenoscope.refused(*arguments, "cross-warp", "--ref", "a.ply")


def test_patches_that_no_photo_has_stand_out(capture):
    found = shot(blurred(), capture, BETWEEN, METRICS["cross-patch"]).distortion
    right = true_map(blurred(), BETWEEN)
    assert found[right > 0.5].mean() > 2 * found[right < 0.01].mean()
    photo = image(texture(160, 120))
    evidence = Evidence(LENS, [Witness(LENS, photo, 1)])
    assert METRICS["cross-patch"](None, photo, evidence=evidence).value == pytest.approx(
        1, abs=1e-4
    )


class Planted:
    def __reduce__(self):
        return Path("ran").touch, ()


def test_the_authors_checkpoint_is_read_by_its_keys_and_never_run(tmp_path, monkeypatch):
    """Made-up weights under their keys, against the network's description in plain torch."""
    import torch

    from plenoscope.core.metrics.library import dino

    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    layers = [
        torch.nn.TransformerDecoderLayer(384, 8, 384, 0.0, batch_first=True) for _ in range(2)
    ]
    first, last, table = (
        torch.nn.Linear(384, 384),
        torch.nn.Linear(384, 196),
        torch.randn(1, 40, 40, 384),
    )
    parts = {
        "attn.layers.0": layers[0],
        "attn.layers.1": layers[1],
        "head.0": first,
        "head.2": last,
    }
    state = {"model.pos_enc_fn.PE": table, "model.backbone.layernorm.bias": torch.zeros(384)}
    for name, part in parts.items():
        state |= part.state_dict(prefix=f"model.ref_cross.{name}.")
    torch.save({"state_dict": state, "hyper_parameters": Planted()}, "theirs.ckpt")
    monkeypatch.setenv(CHECKPOINT, "theirs.ckpt")
    view, photo = image(texture(518, 520)[:518, :518]), image(texture(520, 520, 1)[:518, :518])
    score = METRICS["crossscore"](None, view, evidence=Evidence(LENS, [Witness(LENS, photo, 1)]))
    with torch.no_grad():
        places = torch.nn.functional.interpolate(
            table.permute(0, 3, 1, 2), (37, 37), mode="bilinear", align_corners=True
        )
        own, memory = (
            dino.features(p, 518).reshape(1, -1, 384) + places.flatten(2).mT for p in (view, photo)
        )
        tiles = last(
            torch.nn.functional.leaky_relu(first(layers[1](layers[0](own, memory), memory)))
        ).sigmoid()
        right = torch.nn.functional.fold(tiles.mT, (518, 518), 14, stride=14)[0, 0].numpy()
    assert 1 - score.distortion == pytest.approx(right, abs=1e-4)
    assert not Path("ran").exists()


def test_own_weights_learn_and_are_named_as_the_users(
    capture, tmp_path, monkeypatch, plenoscope, checkpoint_variable
):
    monkeypatch.chdir(tmp_path)
    training = Training(open_scene(capture), None, frozenset())
    for step, splats in enumerate([wall(np.full((120, 160, 3), 0.5)), blurred(), wall()]):
        ply.write(Path(f"fit/step_{step}.ply"), replace(splats, training=training))
    plenoscope("train-crossscore", "fit", "--side", 84, "--steps", 80, "--out", "own.safetensors")
    plenoscope("info", "fit/step_0.ply", "--set", "aligned=true")
    arguments = "score", "fit/step_0.ply", "fit/step_2.ply", "--out", "o", "--metric"
    assert "train-crossscore" in plenoscope.refused(*arguments, "crossscore-own")
    plenoscope(
        *arguments, "crossscore-own,ssim-rgb", "--crossscore", "own.safetensors", "--pool", "mean"
    )
    rows = read_csv(Path("o/pooled.csv"))[::2]
    found, right = np.reshape([float(row["value"]) for row in rows], (2, 2)).T
    # So few steps tell a bare wall from a right one, and give a map's median more than its mean.
    assert right[1] - right[0] > 0.7
    assert found == pytest.approx(right, abs=0.1)
    assert "not its authors'" in rows[0]["definition"]


def sees(camera, point):
    x, y, z = camera.project(np.asarray(point))
    return 0 < x < camera.width and 0 < y < camera.height and z > 0


@pytest.mark.parametrize("reference", ["photos", "splats"])
def test_scout_finds_a_floater_that_changes_no_photos_score(data, tmp_path, plenoscope, reference):
    capture, dog = data / "captures/plush-dog", open_scene(data / DOG)
    cameras = open_scene(capture).cameras
    spoilt = unseen_floater(dog, cameras)
    for camera in cameras:
        small = camera.scaled(0.25)
        assert np.array_equal(ENGINE.render(spoilt, small).rgb, ENGINE.render(dog, small).rgb)
    ply.write(tmp_path / "dog.ply", spoilt)
    sides = (
        ("--ref", capture) if reference == "photos" else ("--ref", data / DOG, "--cameras", capture)
    )
    plenoscope(
        "scout", tmp_path / "dog.ply", *sides, "--samples", 40, "--count", 3, "--out", tmp_path
    )
    rows = read_csv(tmp_path / "places.csv")
    places = [Camera.load(tmp_path / row["camera"]) for row in rows]
    assert rows[0]["metric"] == {"photos": "cross-warp", "splats": "ssim"}[reference]
    assert (
        np.abs(ENGINE.render(spoilt, places[0]).rgb - ENGINE.render(dog, places[0]).rgb).mean()
        > 0.02
    )
    assert min(np.linalg.norm(a.position - b.position) for a, b in combinations(places, 2)) > 0.3


def test_a_new_photo_is_advised_where_the_fault_is(capture, tmp_path, plenoscope):
    colours = texture(160, 120)
    colours[:, :45] = 0.5
    ply.write(tmp_path / "a.ply", wall(colours))
    arguments = (
        "scout",
        tmp_path / "a.ply",
        "--ref",
        capture,
        "--samples",
        30,
        "--count",
        2,
        "--out",
    )
    plenoscope(*arguments, tmp_path / "o")
    for name in ("photos/photo_01.json", "places/place_01.json"):
        assert sees(Camera.load(tmp_path / "o" / name), (-2.4, 0, 4))
    plenoscope(*arguments, tmp_path / "again")
    assert (tmp_path / "o/places.csv").read_text() == (tmp_path / "again/places.csv").read_text()
    assert "cross-warp" in plenoscope.refused(*arguments, tmp_path / "o", "--metric", "psnr")


@pytest.mark.gl
def test_scout_keeps_away_from_a_light_fields_black_views(tmp_path):
    views = sliding_texture(4, 4, step=1)
    views[0, 0] = views[3, 3] = 0
    (tmp_path / "field").mkdir()
    (tmp_path / "field/scene.toml").write_text("[rig]\nbaseline = 0.1\nshift = 0\n")
    field = save_field(tmp_path / "field", views)
    ply.write(tmp_path / "wall.ply", wall(texture(160, 120)))
    comparison = Comparison.open([tmp_path / "wall.ply"], tmp_path / "field")
    places = Scout(Scorer(comparison, ENGINE), metric=METRICS["psnr"]).search(3, 30).places
    assert len(places) == 3
    for place in places:
        assert ENGINE.render(field, place.camera).rgb.mean() > 0.9 * views[1, 1].mean()
