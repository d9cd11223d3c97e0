import re
import shutil
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from making import (
    DOG,
    command,
    image,
    noisy,
    psnr,
    python,
    random_splats,
    read_csv,
    save_field,
    sliding_texture,
    texture,
)

from plenoscope.core import Camera, open_scene
from plenoscope.core.comparison import Comparison
from plenoscope.core.formats import ply
from plenoscope.core.image import read_image, write_image
from plenoscope.core.metrics import METRICS
from plenoscope.render import Engine
from plenoscope.render.scoring import Scorer
from plenoscope.render.shots import Photographer, Request

VIEWS = sliding_texture(3, 3)
NO_GL = {"__EGL_VENDOR_LIBRARY_FILENAMES": "none"}
NO_DISPLAY = {"DISPLAY": None, "WAYLAND_DISPLAY": None}


@pytest.fixture(autouse=True)
def scenes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_field(tmp_path / "ref", VIEWS)
    save_field(tmp_path / "test", noisy(VIEWS, 0.02))
    ply.write(tmp_path / "splats.ply", random_splats())
    Camera(97, 61, 80, 80, 40, 30).save("camera.json")


@pytest.fixture
def score(plenoscope, tmp_path):
    def run(*arguments):
        plenoscope("score", *arguments, "--out", "out")
        return [read_csv(tmp_path / "out" / name) for name in ("views.csv", "pooled.csv")]

    return run


def values(rows):
    return np.array([float(row["value"]) for row in rows])


def test_score_writes_the_tables(score):
    views, pooled = score("test", "--ref", "ref", "--metric", "PSNR", "--pool", "mean,worst-20")
    assert list(views[0])[:6] == ["scene", "stimulus", "view", "metric", "value", "note"]
    assert list(pooled[0].values())[:4] == ["ref", "test", "psnr", "mean"]
    assert list(pooled[0])[:5] == ["scene", "stimulus", "metric", "pooling", "value"]
    pairs = ((cv2.imread(f"{s}/{row['view']}.ppm") for s in ("ref", "test")) for row in views)
    expected = [cv2.PSNR(*pair) for pair in pairs]
    assert values(views) == pytest.approx(expected, abs=1e-5)
    assert values(pooled) == pytest.approx([np.mean(expected), np.mean(sorted(expected)[:2])])


@pytest.mark.parametrize(
    ("fit", "column"), [("none", ""), ("global", "_global_affine"), ("view", "_per_view_affine")]
)
def test_the_dog_against_its_photos(score, plenoscope, data, fit, column):
    capture = data / "captures/plush-dog"
    options = "--metric", "psnr", "--mask", capture / "masks", "--color-fit", fit
    views, _ = score(data / DOG, "--ref", capture, *options)
    rows = read_csv(capture / "per_view_psnr.csv")
    expected = {row["image"][:-4]: float(row[f"psnr_masked{column}"]) for row in rows}
    assert {row["view"]: float(row["value"]) for row in views} == pytest.approx(expected, abs=0.1)
    assert views[0]["color_fit"] == fit
    assert "psnr (masked" in plenoscope.out


@pytest.mark.parametrize("name", ["shop", "lego-knights", "bikes", "pleno-greek"])
def test_planted_damage_is_the_worst_view_and_is_boxed(data, tmp_path, name):
    field = open_scene(data / "light-fields" / name, central=3 if name == "shop" else None)
    (width, height), view = field.size, field.home - field.cols - 1
    x, y, side = width // 2, height // 3, max(6, width // 10)
    for i, picture in enumerate(field.pictures):
        rgb = noisy(picture.image().to_float(), 0.004, i)
        if i == view:
            rgb[y : y + side, x : x + side] = texture(side * 4, side * 4)[::4, ::4]
        write_image(tmp_path / "planted" / f"{picture.name}.ppm", image(rgb, field.peak))
    scorer = Scorer(Comparison([open_scene(tmp_path / "planted")], field), Engine("cpu"))
    for metric in METRICS["ssim"], METRICS["psnr"]:
        assert scorer.score_all([metric]).worst(0, metric)[0] == view
        box = Photographer(scorer).shoot(Request(0, metric, view, boxed=True)).box
        assert box.x < x + side / 2 < box.x + box.width <= box.x + 3 * side
        assert box.y < y + side / 2 < box.y + box.height <= box.y + 3 * side


def test_black_and_identical_views_stay_out_of_the_mean(score, plenoscope, tmp_path):
    reference, test = VIEWS.copy(), noisy(VIEWS, 0.02)
    reference[0, 0] *= 0.05
    test[1, 1] = reference[1, 1]
    test[2, 2] = 0  # a fault of the test's own, which must count
    save_field(tmp_path / "ref", reference)
    save_field(tmp_path / "test", test)
    views, pooled = score("test", "--ref", "ref", "--metric", "psnr")
    assert [row["note"] for row in views] == ["black", "", "", "", "identical", "", "", "", ""]
    assert values(pooled)[0] == pytest.approx(np.delete(values(views), [0, 4]).mean())
    assert "1 black, 1 identical" in plenoscope.err
    assert "lf_2_2" in plenoscope.out


def test_the_black_corners_of_a_lenslet_field_are_marked(score, data):
    bikes = data / "light-fields/bikes"
    views, _ = score(bikes, "--ref", bikes, "--metric", "psnr")
    dark = {file.stem for file in bikes.glob("*.bmp") if cv2.imread(str(file)).mean() < 15}
    assert len(dark) == 32
    assert dark <= {row["view"] for row in views if row["note"] == "black"}


def test_a_renumbered_centre_is_never_paired_by_name(score, plenoscope, tmp_path):
    views = sliding_texture(5, 5)
    save_field(tmp_path / "whole", views, 1023, "{col:03d}_{row:03d}.ppm")
    save_field(tmp_path / "centre", views[1:4, 1:4], 1023, "{col:03d}_{row:03d}.ppm")
    assert "--central 3" in plenoscope.refused("score", "centre", "--ref", "whole", "--out", "o")
    rows, _ = score("centre", "--ref", "whole", "--central", 3)
    assert {row["note"] for row in rows} == {"identical"}


def test_names_in_another_scheme_are_paired_by_place(score, tmp_path):
    save_field(tmp_path / "pleno", VIEWS, name="{col:03d}_{row:03d}.ppm")
    assert {row["note"] for row in score("pleno", "--ref", "ref")[0]} == {"identical"}


def test_names_stay_text_and_apart(score, tmp_path):
    names = ["=SUM(1,2)", "<img src=x onerror=alert(1)>", "a/same", "b/same"]
    for name in names:
        shutil.copytree("test", name)
    _, pooled = score(*names, "--ref", "ref", "--metric", "ssim", "--pool", "mean")
    assert [row["stimulus"] for row in pooled] == ["'=SUM(1,2)", *names[1:]]
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "&lt;img src=x" in page and names[1] not in page
    assert page.count("data:image/") >= 12
    assert not re.search(r'(src|href)="(?!data:|#)', page)


def test_render_a_camera(plenoscope, tmp_path):
    frame = Engine("cpu").render(open_scene("splats.ply"), Camera.load("camera.json"))
    for out in ("a.npy", "a.png"):
        plenoscope("render", "splats.ply", "--camera", "camera.json", "--out", out, "--backend=cpu")
    assert np.load("a.npy").dtype == np.float32
    assert np.array_equal(np.load("a.npy"), frame.rgb)
    assert np.array_equal(read_image(tmp_path / "a.png").samples, frame.quantised(255).samples)
    plenoscope("render", "splats.ply", "--camera", "camera.json", "--out", "b.npy", "--antialiased")
    assert psnr(np.load("b.npy"), frame.rgb) < 50


def test_exported_pixels_are_the_scored_ones(plenoscope, score):
    plenoscope("render", "splats.ply", "--path", "cameras", "--cameras", "ref", "--out", "drawn")
    views, _ = score("splats.ply", "--ref", "drawn", "--cameras", "ref")
    assert [row["note"] for row in views] == ["identical"] * 18


def test_a_serpentine_video_has_the_views_in_order(plenoscope, tmp_path):
    colours = np.random.default_rng(0).random((3, 3, 1, 1, 3))
    save_field(tmp_path / "odd", np.broadcast_to(colours, (3, 3, 41, 67, 3)))
    plenoscope("render", "odd", "--path", "serpentine", "--out", "a.mp4")
    with av.open("a.mp4") as video:
        assert video.streams.video[0].average_rate == 10
        found = [frame.to_ndarray(format="rgb24")[20, 30] / 255 for frame in video.decode(video=0)]
    assert np.abs(found - colours.reshape(9, 3)[[0, 1, 2, 5, 4, 3, 6, 7, 8]]).max() < 0.02


@pytest.mark.gl
def test_an_orbit_needs_no_display():
    ended = command("render", "ref", "--path=orbit", "--frames=4", "--out=a.npy", **NO_DISPLAY)
    assert (ended.returncode, ended.stdout) == (0, "a.npy\n")
    frames = np.load("a.npy")
    assert frames.shape == (4, 96, 128, 3)
    assert psnr(frames[0], VIEWS[1, 2]) > psnr(frames[0], VIEWS[1, 0]) + 6


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("info nowhere", "nowhere: no such file"),
        ("info camera.json", "not a scene"),
        ("render splats.ply --out a.png", "either --camera"),
        ("render splats.ply --path serpentine --out a.mp4", "--cameras LIGHT_FIELD"),
        ("render splats.ply --path orbit --out a.png", "path of 120 pictures"),
        ("render ref --path cameras --out ref", "input's own pictures"),
        ("score test --ref ref --out camera.json", "not a folder"),
        ("score test --ref ref --mask nowhere --out o", "no such mask folder"),
        ("score test --ref ref --color-fit best --out o", "no colour fit"),
        ("score splats.ply --ref ref/lf_0_0.ppm --out o", "--cameras CAPTURE"),
        ("score small --ref ref --out o", "is 64x48 pixels"),
        ("view cut --ref small", "is 128x96 pixels"),
        ("view test --figure a.svg", "must end in .pdf or .png"),
        ("view --video a.mp4", "needs a scene"),
        ("view test --orbit", "Add --video"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(plenoscope, tmp_path, arguments, cause):
    save_field(tmp_path / "small", VIEWS[:, :, ::2, ::2])
    last = save_field(tmp_path / "cut", VIEWS).pictures[-1].path
    last.write_bytes(last.read_bytes()[:-9])
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    assert cause in plenoscope.refused(*arguments.split())
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_without_opengl_scores_work_and_shaders_explain():
    assert command("score", "splats.ply", "--ref=ref", "--out=o", **NO_GL).returncode == 0
    ended = command("render", "ref", "--path=orbit", "--out=a.mp4", **NO_GL)
    assert ended.returncode == 2
    assert ended.stderr.startswith("Error: OpenGL 3.3 is not available")
    assert re.search("Back end gl +needs OpenGL", command("doctor", **NO_GL).stdout)


@pytest.mark.gl
def test_doctor(plenoscope):
    assert re.search(r"GL renderer .+ \((hard|soft)ware\)", plenoscope("doctor"))
    assert "Extra [cuda]" in plenoscope.out


@pytest.mark.parametrize("display", [{}, NO_DISPLAY], ids=["display", "none"])
def test_a_screenshot_shows_the_window(tmp_path, display):
    ended = command("view", "test", "--ref=ref", "--worst", "--screenshot=a.png", **display)
    assert (ended.returncode, ended.stderr) == (0, "Scoring...\n")
    assert read_image(tmp_path / "a.png").samples[200:500, 400:900].std() > 10


def test_a_window_without_a_display_is_explained():
    ended = command("view", "ref", **NO_DISPLAY)
    assert ended.returncode == 2
    assert "no display" in ended.stderr


def test_start_up_leaves_heavy_libraries_alone():
    code = "import sys, plenoscope.viewer.cli, plenoscope.render; print(*sys.modules)"
    assert {"plenoscope.render", "torch", "PySide6", "OpenGL"} & set(
        python(code).stdout.split()
    ) == {"plenoscope.render"}


def test_kernels_are_cached_where_the_install_cannot_be_written_to(tmp_path):
    """A file in the place of each `__pycache__` keeps even root from writing there."""
    package = tmp_path / "site/plenoscope"
    shutil.copytree(
        Path(__file__).parents[1] / "core",
        package / "core",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    for folder in [package, *filter(Path.is_dir, package.rglob("*"))]:
        (folder / "__pycache__").touch()
    (package / "__init__.py").touch()
    code = """
import numpy as np
from plenoscope.core import frame
frame.Frame(np.ones((1, 1, 3), "f4")).quantised(255)
print("site" in frame.__file__, len(frame._round.stats.cache_hits))
"""
    where = {"PYTHONPATH": str(package.parent), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert [python(code, **where).stdout.split() for _ in range(2)] == [
        ["True", "0"],
        ["True", "1"],
    ]


def test_the_desktop_entry_starts_this_python(plenoscope, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(share := tmp_path / "share"))
    monkeypatch.setattr("sys.executable", "/my $100% env/python")
    plenoscope("desktop")
    entry = (share / "applications/plenoscope.desktop").read_text()
    assert '\nExec="/my \\\\$100%% env/python" -P -m plenoscope.viewer.cli view %F\n' in entry
    assert "<svg" in (share / "icons/hicolor/scalable/apps/plenoscope.svg").read_text()
    plenoscope("desktop", "--remove")
    assert not list(share.rglob("plenoscope.*"))


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("sco", "score scout"), ("render --backend c", "cpu cuda"), ("view --metric gm", "gmsd")],
)
def test_the_shell_completes(typed, offered):
    words = {"COMP_WORDS": f"plenoscope {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert command(_PLENOSCOPE_COMPLETE="complete_bash", **words).stdout.split() == offered.split()
