"""Runs the cuda back end's call of gsplat on the CPU, with its CUDA kernels stood in for.

This checks arguments, conventions and unpacking. It says nothing of the kernels themselves.
"""

import pytest
from making import psnr, random_splats
from oracle import render
from test_splats import OFF_CENTRE

from plenoscope.render.splats import cuda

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
        for i in depths[-1].argsort():
            (dy, dx), (a, b, c) = (pixels - means[0, i].flip(0)).T, conics[0, i]
            alpha = opacities[0, i] * torch.exp(-0.5 * (a * dx**2 + c * dy**2) - b * dx * dy)
            weight = light * alpha.clamp(max=0.999) * (alpha >= 1 / 255)
            total += weight[:, None] * colours[0, i]
            light -= weight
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
