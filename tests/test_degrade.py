"""Stimuli have the rate that their row says, and are what another decoder sees."""

import re
import shlex
import subprocess
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import onnx
import pytest
from making import pixels, psnr, read_csv, save_field, sliding_texture

from plenoscope.core import open_scene
from plenoscope.render.stimuli.coding import RateSearch, write_coded
from plenoscope.render.stimuli.x265 import X265
from plenoscope.viewer.cli import main

MANUAL = (Path(__file__).parents[1] / "docs/stimuli.md").read_text()
COPY = f"""\
format = "pgx"
settings = [0, 1]
encode = [{sys.executable!r}, "-m", "zipfile", "-c",
  "{{bitstream}}", "{{input}}/0", "{{input}}/1", "{{input}}/2"]
decode = [{sys.executable!r}, "-m", "zipfile", "-e", "{{bitstream}}", "{{output}}"]
"""


@pytest.fixture
def field(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return save_field(tmp_path / "shop", sliding_texture(5, 5))


def views(path):
    """(rows, cols, H, W, 3)."""
    scene = open_scene(path)
    return pixels(scene).reshape(*scene.shape, *scene.size[::-1], 3)


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


def test_rates_are_met_and_ffmpeg_decodes_the_same_pictures(field, plenoscope):
    plenoscope("degrade", "x265", "shop", "--bpp", "0.06,0.15,0.5", "--out", "o")
    reference, *rows = read_csv(Path("o/stimuli.csv"))
    assert (reference["family"], reference["path"]) == ("reference", "../shop")
    scores = []
    for row, target in zip(rows, (0.06, 0.15, 0.5), strict=True):
        bitstream = Path("o", row["path"], "views.hevc")
        assert b"x265" not in bitstream.read_bytes()
        assert float(row["bpp"]) == pytest.approx(8 * bitstream.stat().st_size / (25 * 128 * 96))
        assert float(row["bpp"]) == pytest.approx(target, rel=0.05)
        command = ["ffmpeg", "-i", bitstream, "-f", "rawvideo", "-pix_fmt", "yuv444p10le", "-"]
        raw = subprocess.run(command, capture_output=True, check=True).stdout
        y, cb, cr = (
            np.frombuffer(raw, "<u2").reshape(5, 5, 3, 96, 128).transpose(2, 0, 1, 3, 4) / 1023
        )
        red, blue = y + 1.5748 * (cr - 512 / 1023), y + 1.8556 * (cb - 512 / 1023)
        theirs = np.stack([red, (y - 0.2126 * red - 0.0722 * blue) / 0.7152, blue], -1).clip(0, 1)
        theirs[1::2] = theirs[1::2, ::-1].copy()
        assert np.abs(views(bitstream.parent) - theirs).max() < 0.501 / 255
        scores.append(psnr(theirs, views("shop")))
    assert scores[0] < scores[1] < scores[2]


@pytest.mark.parametrize(
    ("peak", "size"), [(255, (5, 7)), (1023, (67, 93)), (4095, (64, 64)), (65535, (30, 70))]
)
def test_fine_coding_keeps_colours_order_size_and_depth(tmp_path, peak, size, capfd):
    colours = np.array([[(1, 0, 0), (0, 1, 0), (0, 0, 1)], [(1, 1, 1), (0, 0, 0), (0.2, 0.7, 0.5)]])
    shading = np.linspace(0.5, 1, size[1])[:, None] * np.linspace(0.8, 1, size[0])[:, None, None]
    codec = X265(save_field(tmp_path / "field", colours[:, :, None, None] * shading, peak))
    write_coded(codec, codec.encode(0), tmp_path / "out")
    coded = open_scene(tmp_path / "out")
    assert (coded.shape, coded.size, coded.peak) == ((2, 3), size[::-1], peak)
    assert min(map(psnr, pixels(coded), pixels(codec.field), strict=True)) > 45
    assert capfd.readouterr().err == ""


def test_a_player_sees_the_colours_in_serpentine_order(tmp_path):
    colours = np.array([[(0.8, 0.1, 0.1), (0.1, 0.8, 0.1)], [(0.1, 0.1, 0.8), (0.9, 0.9, 0.2)]])
    field = save_field(tmp_path / "field", colours[:, :, None, None] * np.ones((64, 64, 1)))
    (tmp_path / "a.hevc").write_bytes(X265(field).encode(0))
    with av.open(tmp_path / "a.hevc") as video:
        seen = [frame.to_ndarray(format="rgb24")[9, 9] / 255 for frame in video.decode(video=0)]
    assert np.array(seen) == pytest.approx(colours.reshape(4, 3)[[0, 1, 3, 2]], abs=0.012)


def test_the_manuals_codec_meets_a_rate(field, plenoscope):
    Path("avc.toml").write_text(re.findall(r"```toml\n(.*?)```", MANUAL, re.S)[0])
    plenoscope("degrade", "codec", "shop", "avc.toml", "--bpp", 0.2, "--setting", 10, "--out", "o")
    assert Path("o/shop/avc-0.2/views.h264").stat().st_size * 8 / (25 * 128 * 96) == pytest.approx(
        0.2, rel=0.05
    )
    coarse, fine = (psnr(views(f"o/shop/avc-{name}"), views("shop")) for name in ("0.2", "at-10"))
    assert 25 < coarse < fine


def test_a_lossless_codec_of_pgx_planes_gives_the_views_back(field, plenoscope):
    Path("zip.toml").write_text(COPY)
    plenoscope("degrade", "codec", "shop", "zip.toml", "--setting", 0, "--out", "a b; c")
    assert np.array_equal(views("a b; c/shop/zip-at-0"), views("shop"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (repr(sys.executable), '"no-such-encoder"', "cannot be run"),
        ('"-c"', '"--unknown"', "ended with status 2"),
        ("{input}/0", "{source}", "line 3: encode: {source} is none of"),
        ('"-e", "{bitstream}", "{output}"', '"-t", "{bitstream}"', "000_000.pgx"),
    ],
)
def test_a_failing_codec_is_explained_and_leaves_nothing(field, plenoscope, old, new, message):
    Path("zip.toml").write_text(COPY.replace(old, new))
    assert message in plenoscope.refused(
        "degrade", "codec", "shop", "zip.toml", "--setting", 0, "--out", "o"
    )
    assert not list(Path("o").iterdir())


@pytest.mark.gl
@pytest.mark.parametrize(
    ("method", "shape", "peak"),
    [
        *[
            (method, *rest)
            for method in ("warp", "flow")
            for rest in (((5, 9), 255), ((1, 9), 1023))
        ],
        ("warp", (6, 7), 255),
    ],
)
def test_interpolation_keeps_key_views_and_beats_blending(
    tmp_path, plenoscope, method, shape, peak
):
    save_field(tmp_path / "a", sliding_texture(*shape), peak)
    plenoscope(
        "degrade",
        "interpolate",
        tmp_path / "a",
        "--step",
        4,
        "--method",
        method,
        "--out",
        tmp_path / "o",
    )
    truth, rebuilt = views(tmp_path / "a"), views(tmp_path / f"o/a/{method}-step4")
    left = 1 if shape[1] == 7 else 0
    assert np.array_equal(rebuilt[::4, left::4], truth[::4, left::4])
    inner = np.s_[8:-8, 8:-8]
    blend = (truth[0, left] + truth[0, left + 4]) / 2
    blended = psnr(blend[inner], truth[0, left + 2][inner])
    for view in np.ndindex(shape):
        assert psnr(rebuilt[view][inner], truth[view][inner]) > blended + 10, view


def test_rebuilt_views_come_from_the_coded_key_views_alone(field, plenoscope):
    plenoscope(
        "degrade", "interpolate", "shop", "--step=2", "--bpp=0.05", "--method=flow", "--out", "o"
    )
    size = Path("o/shop/flow-step2-0.05/views.hevc").stat().st_size
    assert 8 * size / (25 * 128 * 96) == pytest.approx(0.05, rel=0.05)
    made, keys = views("o/shop/flow-step2-0.05"), views("o/shop/flow-step2-0.05/views.hevc")
    assert np.abs(made[::2, ::2] - keys).max() < 0.7 / 255
    assert psnr(made[1::2], views("shop")[1::2]) < psnr(keys, views("shop")[::2, ::2]) + 3 < 50


@pytest.mark.parametrize("inputs", ["both", "a, b", "a, b, time"])
def test_a_network_that_blends_gives_the_bilinear_blend(field, plenoscope, inputs):
    kinds = {"both": "float[1,6,H,W]", "time": "float[1]"}
    typed = ", ".join(f"{kinds.get(name, 'float[1,3,H,W]')} {name}" for name in inputs.split(", "))
    body = "a, b = Split<axis = 1, num_outputs = 2>(both)\n" * (inputs == "both")
    body += "time = Constant<value_float = 0.5>()\n" * ("time" not in inputs)
    body += "sum = Add(a, b)\n out = Mul(sum, time)"
    text = f"blend ({typed}) => (float[1,3,H,W] out) {{ {body} }}"
    onnx.save(
        onnx.parser.parse_model('<ir_version: 9, opset_import: ["": 18]>' + text), "mean.onnx"
    )
    arguments = "degrade", "interpolate", "shop", "--method", "mean.onnx", "--out", "o"
    plenoscope(*arguments, "--step", 4)
    shares = np.linspace((1, 0), (0, 1), 5)
    blend = np.einsum("ra,cb,ab...->rc...", shares, shares, views("shop")[::4, ::4])
    assert np.abs(views("o/shop/mean-step4") - blend).max() < 0.501 / 255
    Path("mean.onnx").write_bytes(b"something else")
    assert "not an ONNX model" in plenoscope.refused(*arguments, "--step", 2)


def test_a_trained_and_exported_network_beats_blending(field, plenoscope):
    """It learns on another texture that the view half-way lies one pixel from each."""
    import torch

    torch.manual_seed(0)
    network = torch.nn.Conv2d(6, 3, 3, padding=1, padding_mode="replicate")
    own = torch.tensor(sliding_texture(3, 3, seed=5), dtype=torch.float32).movedim(-1, 2)
    pairs = torch.cat([torch.cat([own[0], own[2]], 1), torch.cat([own[:, 0], own[:, 2]], 1)])
    optimiser = torch.optim.LBFGS(network.parameters(), max_iter=150, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        error = 100 * (network(pairs) - torch.cat([own[1], own[:, 1]])).square().mean()
        error.backward()
        return error.detach()

    optimiser.step(loss)
    with warnings.catch_warnings(action="ignore"):  # of the exporter that needs no other package
        free = {"input_names": ["both"], "dynamic_axes": {"both": [2, 3]}}
        torch.onnx.export(network, (pairs[:1],), "net.onnx", dynamo=False, **free)
    plenoscope("degrade", "interpolate", "shop", "--method", "net.onnx", "--step", 2, "--out", "o")
    right = views("shop")
    blend = psnr((right[::2, :-1:2] + right[::2, 2::2]) / 2, right[::2, 1::2])
    assert psnr(views("o/shop/net-step2")[::2, 1::2], right[::2, 1::2]) > blend + 7


@pytest.mark.parametrize("part", [(), ("--central", 4)])
def test_splats_lie_in_the_fields_frame(field, plenoscope, part):
    """A step of 3 leaves the key views off the grid's centre."""
    plenoscope("degrade", "splats", "shop", "--step", 3, "--steps", 100, "--out", "o", *part)
    plenoscope("score", "o/stimuli.csv", "--metric", "psnr", "--out", "s")
    assert "guess" not in plenoscope.err
    assert min(float(row["value"]) for row in read_csv(Path("s/views.csv"))) > 22
    assert np.median([float(row["value"]) for row in read_csv(Path("s/views.csv"))]) > 27
    splits = [row["split"] for row in read_csv(Path("s/views.csv"))]
    keys = [0, 3, 12, 15] if part else [0, 3, 15, 18]
    assert splits == ["training" if view in keys else "held-out" for view in range(len(splits))]
    plenoscope("info", "shop", "--set", "rig.baseline=1")
    message = plenoscope.refused("view", "o/shop/splats-step3", "--ref", "shop")
    plenoscope("info", "shop", *message.split("SCENE")[1].split())
    plenoscope("score", "o/shop/splats-step3", "--ref", "shop", "--metric=psnr", "--out", "s")
    trained = [row["view"] for row in read_csv(Path("s/views.csv")) if row["split"] == "training"]
    assert trained == ["lf_0_0", "lf_0_3", "lf_3_0", "lf_3_3"]


def test_no_view_is_labelled_where_a_copy_takes_the_names_of_other_views(tmp_path, plenoscope):
    save_field(tmp_path / "a", sliding_texture(5, 5), name="view_{row:02d}_{col:02d}.png")
    options = "--central=3", "--step=2", "--steps=1", "--out", tmp_path / "o"
    plenoscope("degrade", "splats", tmp_path / "a", *options)
    assert open_scene(tmp_path / "o/a/splats-step2").training is None


def test_black_views_are_pointed_out_and_what_was_made_is_listed(tmp_path, capsys):
    lenslet = sliding_texture(5, 5)
    lenslet[::4, ::4] = 0
    save_field(tmp_path / "a", lenslet)
    with pytest.raises(SystemExit):
        main(["degrade", "x265", str(tmp_path / "a"), "--bpp=0.3,1e-5", f"--out={tmp_path / 'o'}"])
    out, err = capsys.readouterr()
    assert "x265-0.3" in out
    assert re.search("4 of the 25 views are black.*--central 3 .*no nearer than", err, re.S)


def test_nothing_is_replaced_and_a_second_run_is_the_same(field, plenoscope):
    arguments = "degrade", "x265", "shop", "--central", 3, "--bpp", 0.3, "--out"
    plenoscope(*arguments, "o")
    plenoscope(*arguments, "p")
    assert (before := files("o")) == files("p")
    assert np.array_equal(views("o/shop/reference"), views("shop")[1:4, 1:4])
    assert "there already" in plenoscope.refused(*arguments, "o")
    assert "inside the light field" in plenoscope.refused(*arguments, ".")
    whole = "degrade", "x265", "shop", "--out", "o", "--bpp"
    assert "another reference" in plenoscope.refused(*whole, 0.1)
    assert "no nearer than" in plenoscope.refused(*whole, 0.0001, "--scene", "b")
    assert "decimal point" in plenoscope.refused(*whole, "0,1")
    sparse = "degrade", "interpolate", "shop", "--scene", "b", "--out", "o", "--step"
    assert "step from 1 to 4" in plenoscope.refused(*sparse, 5)
    assert "misses its edge" in plenoscope.refused(*sparse, 3, "--method", "flow")
    assert files("o") == before


def test_a_table_that_was_edited_keeps_its_rows_and_columns(field, plenoscope):
    Path("o").mkdir()
    Path("o/stimuli.csv").write_text("Scene;Stimulus;Path;Remark\nother;mine;elsewhere;=kept\n")
    plenoscope("degrade", "x265", "shop", "--bpp", 0.3, "--out", "o")
    rows = read_csv(Path("o/stimuli.csv"))
    assert [row["stimulus"] for row in rows] == ["mine", "reference", "x265-0.3"]
    assert (rows[0]["path"], rows[0]["remark"]) == ("elsewhere", "'=kept")


@pytest.mark.gl
def test_the_manuals_example_runs(field, plenoscope):
    for line in re.findall(r"```sh\n(.*?)```", MANUAL, re.S)[0].splitlines():
        plenoscope(*shlex.split(line)[1:])
    made = {row["stimulus"] for row in read_csv(Path("stimuli/stimuli.csv"))} - {"reference"}
    assert len(made) == 6
    assert made <= {row["stimulus"] for row in read_csv(Path("analysis/scores.csv"))}


@pytest.mark.parametrize(
    ("settings", "law"),
    [
        ((0, 51), lambda qp: 4 * 2 ** (-qp / 5)),
        ((0, 3), lambda level: 2.0**-level),
        ((1, 100), lambda quality: 0.02 + 3 * (quality / 100) ** 3 + quality / 200),
        ((10.0, 1e5), lambda multiplier: 8 * multiplier**-0.62),
    ],
)
def test_the_search_finds_the_nearest_rate_that_a_codec_has(field, settings, law):
    area, whole = 25 * 128 * 96, isinstance(settings[0], int)
    codec = SimpleNamespace(field=field, name="made-up", settings=settings, whole=whole)
    codec.encode = lambda setting, _: bytes(round(law(setting) * area / 8))
    every = law(np.arange(settings[0], settings[1] + 1))
    for target in np.geomspace(every.min(), every.max(), 60):
        rate = 8 * len(RateSearch(codec).nearest(target)) / area
        least = np.abs(np.log(every / target)).min() if whole else 0
        assert abs(np.log(rate / target)) < max(least, 0.02) + 0.004, target
