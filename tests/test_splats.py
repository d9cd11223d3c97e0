"""One conformance test for every back end."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import oracle
import pytest
from making import DOG, psnr, random_splats

from plenoscope.core import Camera, PlenoscopeError, Splats, open_scene
from plenoscope.core.splats import SH_C0
from plenoscope.render import Engine
from plenoscope.render.splats import cuda
from plenoscope.render.splats.order import front_to_back
from plenoscope.render.splats.thinning import thinned

CENTRED = Camera(97, 61, 80, 80, 48.5, 30.5)
OFF_CENTRE = Camera(97, 61, 90, 70, 20.25, 47).looking_at((1, -0.5, 0.5), (0, 0, 4), (0.2, -1, 0))
INSIDE = CENTRED.looking_at((0.1, 0.1, 3.6), (1, 0, 5), (0, -1, 0))


@pytest.fixture(
    params=[
        "cpu",
        pytest.param("gl", marks=pytest.mark.gl),
        pytest.param("cuda", marks=pytest.mark.cuda),
    ]
)
def engine(request):
    if request.param == "cuda" and (cause := cuda.obstacle()):
        pytest.skip(cause)
    return Engine(request.param)


@pytest.mark.parametrize("case", ["tiny_case", "basic_case"])
def test_matches_gsplat_on_cuda(engine, data, case):
    folder = data / "splats/cuda-reference"
    scene, camera = open_scene(folder / f"{case}.ply"), Camera.load(folder / "camera.json")
    expected, frame = np.load(folder / f"{case}.rgba.npy"), engine.render(scene, camera)
    assert psnr(frame.rgb, expected[..., :3]) > 100
    assert psnr(frame.alpha, expected[..., 3]) > 100
    assert psnr(oracle.render(scene, camera)[0], expected[..., :3]) > 100


@pytest.mark.parametrize("antialiased", [False, True])
@pytest.mark.parametrize("camera", [CENTRED, OFF_CENTRE, INSIDE], ids=["centred", "off", "inside"])
@pytest.mark.parametrize("degree", range(4))
def test_matches_the_oracle(engine, degree, camera, antialiased):
    splats = random_splats(degree=degree, seed=degree, antialiased=antialiased)
    colour, alpha, depth = oracle.render(splats, camera)
    frame = engine.render(splats, camera)
    assert frame.rgb.dtype == np.float32
    assert colour.std() > 0.05
    assert psnr(frame.rgb, colour) > 70
    assert psnr(frame.alpha, alpha) > 70
    assert psnr(frame.depth * frame.alpha / 4, depth * alpha / 4) > 70


def test_a_trained_scene_matches_the_oracle(engine, data):
    splats, camera = open_scene(data / DOG), open_scene(data / "captures/plush-dog").cameras[9]
    # The dog's middle at full scale: the oracle takes every Gaussian to every pixel.
    x, y, _ = camera.project(splats.bounds[0])
    camera = replace(camera, width=40, height=32, cx=camera.cx - x + 20, cy=camera.cy - y + 16)
    near = np.abs(camera.project(splats.means)[:, :2] - (20, 16)).max(axis=1) < 40
    arrays = splats.means, splats.scales, splats.quats, splats.opacities, splats.sh
    splats = Splats(*(array[near] for array in arrays))
    # Hardware blending cannot stop early; the next test bounds what that changes.
    colour, alpha, _ = oracle.render(splats, camera, 0 if engine.backend == "gl" else 1e-4)
    assert alpha.mean() > 0.9
    assert psnr(engine.render(splats, camera).rgb, colour) > 70


def test_back_ends_agree_on_a_trained_scene(engine, data):
    splats, cameras = open_scene(data / DOG), open_scene(data / "captures/plush-dog").cameras
    for camera in cameras[::12]:
        assert (
            psnr(engine.render(splats, camera).rgb, Engine("cpu").render(splats, camera).rgb) > 60
        )


def blobs(depths, colours):
    count = len(depths)
    means = np.outer(depths, (0, 0, 1))
    sh = (np.array(colours, float)[:, None] - 0.5) / SH_C0
    return Splats(means, np.full((count, 3), 1.0), [(1, 0, 0, 0)] * count, [1] * count, sh)


def test_the_nearest_is_in_front_and_colour_is_not_capped(engine):
    frame = engine.render(blobs([5, 3, -1], [(0, 1, 0), (2, 0, 0), (0, 0, 1)]), CENTRED)
    assert frame.rgb[30, 48] == pytest.approx((2, 0, 0), abs=3e-3)
    assert frame.depth[30, 48] == pytest.approx(3, abs=0.01)


def test_nothing_in_sight_is_black(engine):
    frame = engine.render(blobs([-2], [(1, 1, 1)]), CENTRED)
    assert frame.rgb.shape == (61, 97, 3)
    assert not (frame.rgb.any() or frame.alpha.any() or frame.depth.any())


def test_threads_get_the_frames_that_they_asked_for(engine):
    splats, cameras = random_splats(3000), [CENTRED, OFF_CENTRE.scaled(2), INSIDE] * 4
    alone = [engine.render(splats, camera).rgb for camera in cameras]
    with ThreadPoolExecutor(4) as pool:
        together = pool.map(lambda camera: engine.render(splats, camera).rgb, cameras)
    assert all(map(np.array_equal, alone, together, strict=True))


@pytest.mark.gl
def test_back_ends_agree_on_more_gaussians_than_one_job_holds():
    splats = random_splats(70_000, degree=1)
    splats = replace(splats, scales=splats.scales / 12)
    cpu, gl = (Engine(name).render(splats, OFF_CENTRE.scaled(3)).rgb for name in ("cpu", "gl"))
    assert psnr(cpu, gl) > 60


def test_mistakes_are_named():
    with pytest.raises(PlenoscopeError, match="no back end 'vulkan'"):
        Engine("vulkan")
    with pytest.raises(ValueError, match="opacities has shape"):
        replace(random_splats(), opacities=np.ones(3))


@pytest.mark.parametrize("seed", range(5))
def test_the_gl_order_culls_only_what_draws_nothing(seed):
    splats, rng = random_splats(3000, 0, seed), np.random.default_rng(seed)
    camera = OFF_CENTRE.looking_at(rng.normal((0, 0, 3.5), 0.5), rng.normal((0, 0, 4)), (0, -1, 0))
    kept = front_to_back(np.column_stack([splats.means, splats.scales.max(axis=1)]), camera)
    with Engine("cpu").drawing(splats, camera) as drawing:
        assert set(drawing.sources[drawing.used]) <= set(kept)
    assert len(kept) < 0.9 * (camera.project(splats.means)[:, 2] > 0.01).sum()
    assert (np.diff(camera.project(splats.means[kept])[:, 2].astype("f4")) >= 0).all()


@pytest.mark.gl
def test_a_gl_draft_is_near_the_exact_frame_and_leaves_that_exact():
    splats, engine = random_splats(500), Engine("gl")
    for step in (0, 0.02, 0.04, 0.06, 3):
        camera = OFF_CENTRE.looking_at((step, 0, 0), (0, 0, 4), (0, -1, 0))
        draft, exact = engine.render(splats, camera, draft=True), engine.render(splats, camera)
        assert np.array_equal(exact.rgb, Engine("gl").render(splats, camera).rgb)
        assert psnr(draft.rgb, exact.rgb) > (35 if 0 < step < 1 else 100)


def test_thinned_splats_look_alike_in_a_draft(data):
    splats = open_scene(data / "splats/playbot/0_0")
    camera = Camera.load(data / "splats/playbot/splat-transform-render.camera.json").scaled(0.4)
    fewer, engine = thinned(splats, 150_000), Engine("cpu")
    assert len(fewer) == pytest.approx(150_000, rel=0.25)
    assert psnr(engine.render(fewer, camera).rgb, engine.render(splats, camera).rgb) > 28
