"""Fits reach a known scene, repeat exactly, survive interruption and name their captures."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from making import (
    image,
    pixels,
    psnr,
    random_splats,
    read_csv,
    ring_capture,
    save_capture,
    save_field,
    sliding_texture,
)

from plenoscope.core import InputError, open_scene
from plenoscope.core.comparison import Comparison
from plenoscope.core.formats import ply
from plenoscope.core.image import write_image
from plenoscope.render import Engine
from plenoscope.render.stimuli.fitting.capture import Recipe, fit_capture
from plenoscope.render.stimuli.fitting.density import refined
from plenoscope.render.stimuli.fitting.model import Lesson, Model, Seeds
from plenoscope.render.stimuli.fitting.seeds import capture_seeds

ENGINE = Engine("cpu")
SHORT = Recipe(steps=90, reduce=2, gaussians=900)


@pytest.fixture
def capture(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return ring_capture(Path("capture"))


def test_a_fit_predicts_held_out_views_and_score_agrees(capture, plenoscope):
    said = plenoscope(
        "fit", capture, "--out", "runs/a.ply", "--steps", 500, "--reduce", 2, "--gaussians", 3000
    )
    assert len(list(Path("runs/a.checkpoints").glob("*.ply"))) == 11
    splats = open_scene("runs/a.ply")
    assert (splats.sh_degree, splats.training.held_out) == (3, {"photo_0", "photo_6"})
    assert np.array_equal(open_scene("runs/a.checkpoints").means, splats.means)
    photos = splats.training.capture
    assert photos.pictures[0].size == (80, 60)
    drawn = (ENGINE.render(splats, photos.cameras[v]).quantised(255).to_float() for v in (0, 6))
    score = np.mean(list(map(psnr, drawn, pixels(photos)[[0, 6]], strict=True)))
    assert score > psnr(pixels(photos).mean(axis=0), pixels(photos)[6]) + 6
    assert f"{score:.2f} dB" in said
    plenoscope("score", "runs/a.ply", "--metric", "psnr", "--out", "scores")
    rows = [row for row in read_csv(Path("scores/views.csv")) if "held-out" in row.values()]
    assert np.mean([float(row["value"]) for row in rows]) == pytest.approx(score, abs=1e-3)


def test_held_out_and_masked_pixels_teach_nothing(capture):
    for view in range(12):
        write_image(Path(f"masks/photo_{view}.png"), image(np.dstack([np.tri(120, 160, 60)] * 3)))
    recipe = replace(SHORT, mask=Path("masks"), reduce=1, steps=30)
    points = "".join(
        f"{i + 1} {x} {y} {z} 99 99 99 0\n" for i, (x, y, z) in enumerate(random_splats(300).means)
    )
    (capture / "sparse/0/points3D.txt").write_text(points)
    fit_capture(capture, Path("a.ply"), recipe)
    for view, photo in enumerate(pixels(open_scene(capture))):
        photo[:40, 120:] = 1
        write_image(capture / f"images/photo_{view}.png", image(photo * (view not in (0, 6))))
    fit_capture(capture, Path("b.ply"), recipe)
    assert Path("a.ply").read_bytes() == Path("b.ply").read_bytes()


def test_an_interrupted_fit_goes_on_to_the_same_bytes(capture):
    def interrupt(stage, done, total):
        if done == 50:
            with pytest.raises(InputError, match="running"):
                fit_capture(capture, Path("b.ply"), SHORT)
            raise KeyboardInterrupt

    fit_capture(capture, Path("a.ply"), SHORT)
    with pytest.raises(KeyboardInterrupt):
        fit_capture(capture, Path("b.ply"), SHORT, progress=interrupt)
    assert not Path("b.ply").exists()
    with pytest.raises(InputError, match="other photos or settings"):
        fit_capture(capture, Path("b.ply"), replace(SHORT, seed=1))
    notes = []
    fit_capture(capture, Path("b.ply"), SHORT, every=7, tell=notes.append)
    assert "going on from step 45" in notes
    assert Path("a.ply").read_bytes() == Path("b.ply").read_bytes()
    fit_capture(capture, Path("c.ply"), replace(SHORT, seed=1))
    assert Path("a.ply").read_bytes() != Path("c.ply").read_bytes()


def test_mistakes_are_refused_before_any_work(capture, plenoscope):
    Path("mine.ply").write_text("mine")
    save_field(Path("field"), sliding_texture(2, 2))
    for arguments, cause in {
        (capture, "--out", "mine.ply"): "there already",
        (capture, "--out", "a.txt"): ".ply",
        (capture, "--out", "a.ply", "--hold-out", 1): "under two photos",
        (capture, "--out", "a.ply", "--backend", "gl"): "cannot train",
        ("field", "--out", "a.ply"): "degrade splats",
    }.items():
        assert cause in plenoscope.refused("fit", *arguments)
    assert {path.name for path in Path().iterdir()} == {"capture", "field", "mine.ply"}


def test_a_moved_fit_still_opens_and_names_stay_text(capture):
    (capture / "images/photo_0.png").rename(capture / 'images/é "0.png')
    model = capture / "sparse/0/images.txt"
    model.write_text(model.read_text().replace("photo_0", 'é "0'))
    fit_capture(capture, Path("a.ply"), replace(SHORT, steps=1, hold_out=11))
    assert 'é "0' in open_scene("a.ply").training.held_out
    shutil.rmtree(capture)
    alone = open_scene("a.ply")
    assert "not found" in alone.notes[-1]
    ply.write(Path("b.ply"), alone)
    assert 'é "0' in open_scene("b.ply").training.held_out


def test_fits_are_scored_at_one_size_in_any_order(capture):
    files = [capture / "inside.ply", Path("smaller.ply")]
    for file, reduce in zip(files, (2, 4), strict=True):
        fit_capture(capture, file, replace(SHORT, steps=1, reduce=reduce))
    for made in (Comparison.open(files), Comparison.open(files[::-1])):
        assert made.size(0) == (80, 60)
        assert "scored at 80x60" in made.notes[-1]


def test_features_are_triangulated_onto_the_surface(tmp_path):
    field = save_field(tmp_path / "field", sliding_texture(2, 3, step=12, size=(240, 180)))
    cameras = [replace(field.rig, baseline=0.2, shift=0).camera(*field.offset(v)) for v in range(6)]
    photos = [picture.image() for picture in field.pictures]
    capture = open_scene(save_capture(tmp_path / "capture", cameras, photos))
    seeds, source = capture_seeds(
        capture, lambda v: Lesson(cameras[v], photos[v], None), range(6), 0, 999
    )
    assert "features" in source
    assert np.percentile(seeds.points[:, 2], [2, 80]) == pytest.approx(240 * 0.2 / 12, rel=0.02)


def test_a_split_keeps_the_spread_and_obeys_the_limit():
    splats = random_splats(6, 0)
    model = Model.sown(Seeds(splats.means, splats.means, np.ones(6), 0.5))
    model.geometry[0, :, 3:10] = np.column_stack([np.log(splats.scales), splats.quats])
    model.geometry[0, 5, 10] = -9
    model.tugs[:] = np.column_stack([[0, 1, 2, 0, 0, 3], np.ones(6)])
    grown = refined(model, 6).finished()
    assert np.array_equal(grown.means[[0, 1, 4, 5]], splats.means[[0, 1, 3, 4]])
    assert grown.means[2:4].mean(axis=0) == pytest.approx(splats.means[2], abs=1e-5)
    spread = grown.means[2:4].var(axis=0).sum() + np.square(grown.scales[2]).sum()
    assert spread == pytest.approx(np.square(splats.scales[2]).sum(), rel=0.03)


def test_only_numbered_steps_are_taken_for_checkpoints(tmp_path):
    for name, count in {
        "a/splat_900": 3,
        "a/splat_1000": 4,
        "a/cleaned2": 7,
        "b/tile_1": 5,
        "b/tile_2": 6,
    }.items():
        ply.write(tmp_path / f"{name}.ply", random_splats(count))
    assert len(open_scene(tmp_path / "a")) == 4
    with pytest.raises(InputError, match="not a scene"):
        open_scene(tmp_path / "b")
