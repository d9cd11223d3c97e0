"""Runs the cuda back end's call of gsplat on the CPU, with its CUDA kernels stood in for.

This checks arguments, conventions and unpacking. It says nothing of the kernels themselves.
"""

import numpy as np
import pytest
from making import image, psnr, random_splats, texture
from oracle import render
from test_splats import OFF_CENTRE

from plenoscope.render.splats import cuda
from plenoscope.render.stimuli.fitting import loop
from plenoscope.render.stimuli.fitting.loop import Fit, Plan, Speeds
from plenoscope.render.stimuli.fitting.model import Lesson, Model, Seeds

torch = pytest.importorskip("torch")
pytest.importorskip("gsplat")


@pytest.fixture
def gsplat_on_the_cpu(monkeypatch):
    from gsplat import rendering
    from gsplat.cuda import _torch_impl as plain

    depths = []

    def project(means, covars, quats, scales, viewmats, lenses, width, height, **options):
        covars = plain._quat_scale_to_covar_preci(quats, scales, True, False)[0]
        names = "eps2d", "near_plane", "far_plane", "calc_compensations"
        found = plain._fully_fused_projection(
            means, covars, viewmats, lenses, width, height, **{n: options[n] for n in names}
        )
        depths.append(found[2][0])
        return found

    def blend(means, conics, colours, opacities, width, height, *_, **__):
        pixels = torch.cartesian_prod(torch.arange(height) + 0.5, torch.arange(width) + 0.5)
        total, light = torch.zeros(len(pixels), colours.shape[-1]), torch.ones(len(pixels))
        means.absgrad = torch.zeros_like(means)

        def note(i, slopes):
            means.absgrad[0, i] = slopes.abs().sum(dim=0).flip(0)

        for i in depths[-1].argsort():
            offsets = pixels - means[0, i].flip(0)
            if offsets.requires_grad:
                offsets.register_hook(lambda slopes, i=i: note(i, slopes))
            (dy, dx), (a, b, c) = offsets.T, conics[0, i]
            alpha = opacities[0, i] * torch.exp(-0.5 * (a * dx**2 + c * dy**2) - b * dx * dy)
            weight = light * alpha.clamp(max=0.999) * (alpha >= 1 / 255)
            total, light = total + weight[:, None] * colours[0, i], light - weight
        return total.reshape(1, height, width, -1), (1 - light).reshape(1, height, width, 1)

    stand_ins = {
        "fully_fused_projection": project,
        "spherical_harmonics": lambda *given, masks: plain._spherical_harmonics(*given),
        "isect_tiles": lambda *_, **__: (None, None, None),
        "isect_offset_encode": lambda _, count, across, down: torch.zeros(count, down, across),
        "rasterize_to_pixels": blend,
    }
    for name, stand_in in stand_ins.items():
        monkeypatch.setattr(rendering, name, stand_in)
    monkeypatch.setattr(cuda, "DEVICE", "cpu")


@pytest.mark.parametrize("antialiased", [False, True])
def test_gsplat_gets_our_conventions(gsplat_on_the_cpu, antialiased):
    splats = random_splats(antialiased=antialiased)
    frame = cuda.Rasteriser(splats).render(OFF_CENTRE)
    colour, alpha, depth = render(splats, OFF_CENTRE)
    assert psnr(frame.rgb, colour) > 70
    assert psnr(frame.alpha, alpha) > 70
    assert psnr(frame.depth * frame.alpha / 4, depth * alpha / 4) > 70


def learns_as_the_cpu_does(masked):
    splats, (width, height) = random_splats(25), OFF_CENTRE.size
    mask = np.tri(height, width, 40, bool) if masked else None
    lesson = Lesson(OFF_CENTRE, image(texture(width, height)), mask)
    models = []
    for backend in ("cpu", "cuda"):
        start = Model.sown(Seeds(splats.means, 0.5 + splats.sh[:, 0] / 9, np.ones(25), 0.4))
        start.geometry[0, :, 3:6] = np.log(splats.scales + 0.05)
        fit = Fit(Plan(4, 25, 2, Speeds(0.01)), lambda _: lesson, [0], start, backend)
        list(fit.run(lambda *_: None))
        models.append(fit.model)
    ours, theirs = ([*model.geometry, *model.sh, model.tugs[:, 0]] for model in models)
    for a, b in zip(ours, theirs, strict=True):
        assert np.linalg.norm(a - b) < 0.01 * np.linalg.norm(a)


@pytest.mark.parametrize("masked", [False, True])
def test_both_learners_take_the_same_steps(gsplat_on_the_cpu, masked):
    learns_as_the_cpu_does(masked)


@pytest.mark.cuda
@pytest.mark.skipif(bool(cuda.obstacle()), reason="needs an NVIDIA GPU")
def test_gsplats_kernels_take_the_same_steps():
    learns_as_the_cpu_does(masked=True)


def test_a_gpu_without_a_compiler_is_explained_and_not_chosen(monkeypatch, tmp_path):
    from torch.utils import cpp_extension

    (smi := tmp_path / "nvidia-smi").touch()
    smi.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(cpp_extension, "CUDA_HOME", None)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert "no nvcc" in cuda.obstacle()
    assert loop.chosen_backend("auto") == "cpu"
