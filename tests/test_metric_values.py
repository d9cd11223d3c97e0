"""Each metric against its authors' figures, or their package where they gave none."""

import datetime
import pickle
import sys
from fractions import Fraction
from unittest.mock import Mock

import av
import numpy as np
import plain_metrics
import pytest
import scipy.io
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from making import image, noisy, read_csv, save_field, sliding_texture, texture
from safetensors.torch import load_file, save_file

from plenoscope.core import PlenoscopeError, open_scene
from plenoscope.core.color import to_ycbcr
from plenoscope.core.display import DisplayProfile
from plenoscope.core.image import Image, read_image, write_image
from plenoscope.core.metrics import METRICS, weights
from plenoscope.core.metrics.information import information
from plenoscope.core.metrics.library import blind, deep, lpips
from plenoscope.core.progress import no_progress

# The libraries use parts of torch and torchvision that are on their way out.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")

LAB = DisplayProfile(
    name="lab",
    date=datetime.date(2026, 1, 1),
    width=1920,
    height=1080,
    refresh_hz=60,
    width_mm=530,
    distance_mm=600,
    peak=120,
    black=0.3,
    gamma=2.4,
    ambient_lux=15,
)


def pair(size=(131, 98), peak=255, seed=0):
    clean = texture(*size, seed)
    return image(clean, peak), image(noisy(clean, 0.05, seed), peak)


def tensor(picture):
    return torch.from_numpy(picture.to_float()).permute(2, 0, 1)[None].contiguous()


@pytest.mark.parametrize(
    ("name", "row_name", "tolerance"),
    [
        *[("psnr", "psnr", 0.005), ("ssim", "ssim", 1e-4), ("gmsd", "gmsd", 1e-4)],
        *[("fsim", "fsimc", 2e-4), ("dists", "dists", 2e-4), ("vif", "vif", 5e-4)],
        *[("ms-ssim", "ms_ssim", 5e-3), ("nlpd", "nlpd", 6e-3), ("piqe", "piqe", 0.01)],
        ("iw-ssim", "iw_ssim", 1e-5),
    ],
)
def test_matches_the_authors_on_tid2013(data, name, row_name, tolerance):
    folder = data / "metrics/tid2013"
    rows = [row for row in read_csv(folder / "official.csv") if row["metric"] == row_name]
    rows = [row for row in rows if "not rounded" not in row["convention"]]
    assert len(rows) >= (1 if name == "iw-ssim" else 5)
    for row in rows:
        sides = ("dist", "ref") if "SWAPPED" in row["convention"] else ("ref", "dist")
        pictures = (read_image(folder / side / row["image"]) for side in sides)
        assert METRICS[name](*pictures).value == pytest.approx(float(row["value"]), abs=tolerance)


@pytest.mark.parametrize(
    ("file", "psnr", "ssim", "components"),
    [
        (
            "bikes_x265_{}_256x256_yuv444p10le.yuv",
            41.544423,
            0.97063454,
            (34.892723, 37.615417, 37.369627),
        ),
        (
            "shop_blend_{}_262x250_yuv420p10le.yuv",
            37.262126,
            0.97280582,
            (23.473931, 44.090957, 43.042664),
        ),
        (
            "shop_blend_{}_255x253_yuv444p.yuv",
            37.642029,
            0.97302000,
            (23.407938, 43.187183, 41.849905),
        ),
    ],
)
def test_immersive_metrics_match_qmiv(data, file, psnr, ssim, components):
    folder = data / "metrics/iv"
    pictures = [
        open_scene(folder / file.format(side)).pictures[0].image() for side in ("ref", "dist")
    ]
    assert METRICS["psnr-y"](*pictures).value == pytest.approx(components[0], abs=1e-5)
    assert METRICS["psnr-ycbcr"](*pictures).value == pytest.approx(
        np.dot(components, (6, 1, 1)) / 8
    )
    assert METRICS["iv-psnr"](*pictures).value == pytest.approx(psnr, abs=1e-5)
    assert METRICS["iv-ssim"](*pictures).value == pytest.approx(ssim, abs=1e-7)


@settings(max_examples=25)
@given(
    size=st.tuples(st.integers(8, 40), st.integers(8, 150)),
    peak=st.sampled_from([255, 1023, 2047, 4095, 65535]),
    levels=st.sampled_from([2, 4, 1000]),  # with few, many candidates tie
    seed=st.integers(0, 99),
)
def test_immersive_metrics_match_a_plain_version(size, peak, levels, seed):
    values = np.random.default_rng(seed).integers(0, levels, (2, *size[::-1], 3)) / (levels - 1)
    a, b = image(values[0], peak), image(values[1] * 0.98, peak)
    expected = plain_metrics.immersive(to_ycbcr(a), to_ycbcr(b), peak)
    assert [METRICS[name](a, b).value for name in ("iv-psnr", "iv-ssim")] == pytest.approx(expected)


def test_ycbcr_is_full_range_bt709():
    colours = Image(np.array([[[255, 0, 0], [0, 0, 255], [255] * 3, [0] * 3]], np.uint8), 255)
    expected = [[54, 99, 255], [18, 255, 116], [255, 128, 128], [0, 128, 128]]
    assert to_ycbcr(colours)[:, 0].T.tolist() == expected


@pytest.mark.parametrize(
    ("size", "peak"), [((161, 161), 255), ((203, 571), 1023), ((320, 176), 65535)]
)
def test_ms_ssim_and_gmsd_at_odd_sizes_and_depths(size, peak):
    from pyiqa.archs.gmsd_arch import gmsd

    a, b = pair(size, peak)
    expected = plain_metrics.ms_ssim(a.samples, b.samples, peak)
    assert METRICS["ms-ssim"](a, b).value == pytest.approx(expected, abs=1e-6)
    lumas = [(p.samples.astype(int) @ (299, 587, 114) + 500) // 1000 / peak for p in (a, b)]
    expected = gmsd(*(torch.tensor(p)[None, None] for p in lumas), 170, 1, False).item()
    assert METRICS["gmsd"](a, b).value == pytest.approx(expected, abs=1e-6)


def test_vif_has_a_value_for_a_smooth_reference(data):
    import cv2

    small = (read_image(data / f"metrics/tid2013/{side}/I19.bmp") for side in ("ref", "dist"))
    enlarged = (Image(cv2.resize(picture.samples, (1920, 1080)), 255) for picture in small)
    assert 0.1 < METRICS["vif"](*enlarged).value < 0.5


def test_ms_ssim_of_a_negative_is_zero():
    a, _ = pair((200, 200))
    assert METRICS["ms-ssim"](a, Image(255 - a.samples, 255)).value == 0


def vgg_state():
    return {k: v for k, v in load_file(weights.VGG16.path()).items() if k.startswith("features")}


@pytest.mark.parametrize("strip", [2**25, 2**16])
def test_lpips_matches_its_authors_package_in_strips_too(monkeypatch, strip):
    import lpips as authors

    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")  # for the package's own weights
    monkeypatch.setattr(lpips, "_STRIP", strip)
    model, state = authors.LPIPS(net="vgg", pnet_rand=True, verbose=False), vgg_state()
    for name, values in model.net.named_parameters():
        values.data = state["features." + name.split(".", 1)[1]]
    a, b = pair((101, 139), 1023)
    with torch.no_grad():
        for name, signed in ("lpips", True), ("lpips-3dgs", False):
            expected = model(tensor(a), tensor(b), normalize=signed).item()
            assert METRICS[name](a, b).value == pytest.approx(expected, abs=1e-6)


def test_st_lpips_matches_its_authors_package(monkeypatch):
    for undeclared in ("IPython", "torchsummary"):
        monkeypatch.setitem(sys.modules, undeclared, Mock())
    from stlpips_pytorch import stlpips

    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    a, b = pair()
    model = stlpips.LPIPS(net="alex", variant="shift_tolerant", verbose=False)
    expected = model(tensor(a), tensor(b), normalize=True).item()
    assert METRICS["st-lpips"](a, b).value == pytest.approx(expected, rel=1e-5)


def test_mad_matches_pyiqa():
    import pyiqa

    a, b = pair()[0], image(noisy(texture(131, 98), 0.3))
    expected = pyiqa.create_metric("mad", device="cpu")(tensor(b), tensor(a)).item()
    assert METRICS["mad"](a, b).value == pytest.approx(expected, rel=1e-5)
    assert expected > 10


def test_flip_matches_its_package_on_files(tmp_path):
    import flip_evaluator

    a, b = pair()
    for name, picture in ("a.png", a), ("b.png", b):
        write_image(tmp_path / name, picture)
    files = str(tmp_path / "a.png"), str(tmp_path / "b.png")
    for display, options in (None, {}), (LAB, {"vc": [0.6, 1920, 0.53]}):
        expected = flip_evaluator.evaluate(*files, "LDR", parameters=options)[1]
        assert METRICS["flip"](a, b, display=display).value == pytest.approx(expected, rel=1e-4)


def test_cvvdp_matches_its_package_for_pictures_videos_and_displays():
    import pycvvdp

    pairs, metric = [pair(seed=seed) for seed in range(4)], METRICS["cvvdp"]
    references, tests = (np.array([both[side].samples for both in pairs]) for side in (0, 1))
    own = {
        "display_photometry": pycvvdp.vvdp_display_photo_eotf(120, 400, EOTF="2.4", E_ambient=15),
        "display_geometry": pycvvdp.vvdp_display_geometry(
            (1920, 1080), 0.6, diagonal_size_inches=np.hypot(530, 530 * 9 / 16) / 25.4
        ),
    }
    stills = []
    for display, options in (None, {}), (LAB, own):
        model = pycvvdp.cvvdp(quiet=True, device=torch.device("cpu"), **options)
        stills.append(model.predict(tests[0], references[0], "HWC")[0].item())
        assert metric(*pairs[0], display=display).value == pytest.approx(stills[-1], abs=1e-4)
        expected = model.predict(tests, references, "FHWC", 10)[0].item()
        played = metric.bound(metric.video, display)(iter(pairs), 4, 10)
        assert played.value == pytest.approx(expected, abs=1e-4)
    assert abs(stills[0] - stills[1]) > 0.1


def test_vmaf_knows_the_reference_from_the_test_and_both_depths():
    import cv2

    sharp = texture(320, 240)
    soft = cv2.GaussianBlur(sharp, (0, 0), 1.5)
    vmaf = METRICS["vmaf"]
    # Netflix's well-known score of a still against itself.
    assert vmaf(image(sharp), image(sharp)).value == pytest.approx(97.428, abs=0.002)
    blurred = vmaf(image(sharp), image(soft)).value
    assert blurred < 60 < vmaf(image(soft), image(sharp)).value  # it rewards sharpening
    assert vmaf(image(sharp, 1023), image(soft, 1023)).value == pytest.approx(blurred, abs=0.5)
    moving = [(image(view), image(view)) for view in sliding_texture(1, 4, 4, (320, 240))[0]]
    assert vmaf.video(iter(moving), 4, 10).value == pytest.approx((97.428 + 300) / 4, abs=0.01)


def test_si_and_ti_match_ffmpeg_and_skip_black_views(tmp_path):
    views = sliding_texture(3, 3)[..., :1].repeat(3, 4) * np.linspace(0.6, 1, 9).reshape(
        3, 3, 1, 1, 1
    )
    field = save_field(tmp_path / "lit", views)
    graph = av.filter.Graph()
    source = graph.add_buffer(None, 128, 96, "yuvj420p", time_base=Fraction(1))
    graph.link_nodes(source, graph.add("siti"), graph.add("buffersink")).configure()
    found = []
    for view in (0, 1, 2, 5, 4, 3, 6, 7, 8):
        planes = np.vstack(
            [field.pictures[view].image().samples[..., 0], np.zeros((48, 128), "u1")]
        )
        frame = av.VideoFrame.from_ndarray(planes, "yuvj420p")
        frame.color_range = 2
        graph.push(frame)
        told = graph.pull().metadata
        found.append([float(told[f"lavfi.siti.{name}"]) for name in ("si", "ti")])
    si, ti = np.transpose(found)
    expected = {"si": si.max(), "si_mean": si.mean(), "ti": ti.max(), "ti_mean": ti[1:].mean()}
    assert information(field, no_progress) == pytest.approx(expected, abs=0.01)
    views[0, 0] = 0
    dark = information(save_field(tmp_path / "dark", views, 1023), no_progress)
    assert dark["ti_mean"] == pytest.approx(ti[2:].mean(), abs=0.1)


class TestWeightsFromAFolder:
    """The real files of these three cannot be had where the tests run; these have their form."""

    @pytest.fixture
    def place(self, tmp_path, monkeypatch):
        def place(file):
            (path := tmp_path / str(file)).parent.mkdir(parents=True, exist_ok=True)
            return path

        monkeypatch.setenv(weights.FOLDER, str(tmp_path))
        yield place
        for loaded in (deep._deepdc, blind._support_vectors, blind._niqe):
            loaded.cache_clear()

    def test_deepdc(self, place, monkeypatch):
        import torchvision
        from pyiqa.archs.deepdc_arch import DeepDC

        torch.manual_seed(0)
        vgg = torch.nn.Module()
        vgg.features = torchvision.models.vgg.make_layers(torchvision.models.vgg.cfgs["E"])
        save_file(vgg.state_dict(), place(weights.VGG19))
        a, b = pair((64, 48))
        value = METRICS["deepdc"](a, b).value
        monkeypatch.setattr(torchvision.models, "vgg19", lambda **_: vgg)
        assert value == pytest.approx(DeepDC()(tensor(b), tensor(a)).item(), abs=1e-5)

    def test_brisque_and_niqe(self, place):
        import pyiqa

        rng, (a, _) = np.random.default_rng(0), pair((300, 200))
        torch.manual_seed(0)
        torch.save((torch.randn(50), torch.rand(50, 36) - 0.5), place(weights.BRISQUE))
        model = {"mu_prisparam": rng.random((1, 36)), "cov_prisparam": np.cov(rng.random((36, 99)))}
        scipy.io.savemat(place(weights.NIQE), model)
        for name, file in ("brisque", weights.BRISQUE), ("niqe", weights.NIQE):
            theirs = pyiqa.create_metric(name, device="cpu", pretrained_model_path=str(place(file)))
            assert METRICS[name](None, a).value == pytest.approx(theirs(tensor(a)).item(), rel=1e-5)
            assert METRICS[name](None, image(np.zeros((200, 300, 3)))).note == "flat picture"

    def test_a_missing_or_damaged_file_is_named_and_never_run(self, place, tmp_path):
        class Planted:
            def __reduce__(self):
                return (tmp_path / "ran").touch, ()

        a, b = pair((300, 200))
        with pytest.raises(PlenoscopeError, match=r"download https://\S+vgg19\S+ to "):
            METRICS["deepdc"](a, b)
        for name in ("deepdc", "brisque", "niqe"):
            place(METRICS[name].needs.weights[0]).write_bytes(pickle.dumps(Planted()))
            with pytest.raises(PlenoscopeError, match="damaged"):
                METRICS[name](a, b)
        assert not (tmp_path / "ran").exists()
