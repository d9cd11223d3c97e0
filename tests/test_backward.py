"""Slopes against finite differences of the float64 oracle, and against torch's autograd."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from gsplat.cuda import _torch_impl as plain
from making import image, random_splats, texture
from oracle import render

from plenoscope.core import Camera
from plenoscope.core.image import Image
from plenoscope.core.metrics import METRICS
from plenoscope.render.splats.backward import slopes
from plenoscope.render.stimuli.fitting.loss import loss_slopes
from plenoscope.render.stimuli.fitting.model import Lesson, Model

CAMERA = Camera(45, 37, 50, 44, 20, 21).looking_at((1, -0.5, 0.5), (0, 0, 4), (0.2, -1, 0))
WEIGHTS = np.random.default_rng(1).normal(size=(37, 45, 3)).astype("f4")


def stored(count, degree, seed=0):
    """(N, 11) geometry and (N, K, 3) harmonics; the first lies so far out that it is clamped."""
    rng, splats = np.random.default_rng(seed), random_splats(count, degree, seed)
    parts = splats.means, rng.uniform(-3, -0.7, (count, 3)), 1.7 * splats.quats
    geometry = np.column_stack([*parts, rng.uniform(-2, 3, count)]).astype("f4")
    geometry[0, :6] = *CAMERA.unproject(-12, 50, 2.0), -0.7, -1, -0.5
    return geometry, splats.sh


def ours(geometry, sh):
    found = slopes(Model(geometry[None], sh[None], geometry).splats(), CAMERA, lambda _: WEIGHTS)
    whole = np.zeros_like(geometry), np.zeros_like(sh), np.zeros((len(sh), 2))
    for array, part in zip(whole, found[1:], strict=True):
        array[found.rows] = part
    return whole


def test_slopes_match_finite_differences():
    geometry, sh = stored(7, 3)
    values = np.column_stack([geometry, sh.reshape(7, -1)]).astype(float)

    def loss(values):
        splats = SimpleNamespace(
            means=values[:, :3],
            scales=np.exp(values[:, 3:6]),
            quats=values[:, 6:10],
            opacities=1 / (1 + np.exp(-values[:, 10])),
            sh=values[:, 11:].reshape(sh.shape),
            sh_degree=3,
            antialiased=False,
        )
        return (render(splats, CAMERA)[0] * WEIGHTS).sum()

    steps = 1e-7 * np.eye(values.size).reshape(-1, *values.shape)
    right = np.array([loss(values + step) - loss(values - step) for step in steps]) / 2e-7
    by_geometry, by_sh, _ = ours(geometry, sh)
    assert np.abs(by_geometry[0]).min() > 1e-3
    found = np.column_stack([by_geometry, by_sh.reshape(7, -1)])
    assert found.ravel() == pytest.approx(right, rel=1e-3, abs=3e-4)


@pytest.mark.parametrize(("count", "degree"), [(30, 0), (30, 1), (30, 2), (1500, 3)])
def test_slopes_match_autograd(count, degree):
    """The large scene has pixels that finish early, clamped alphas and several batches."""
    geometry, sh = stored(count, degree, seed=degree)
    geometry[1::7, 10] = 12
    values, colours = (torch.tensor(a, dtype=float, requires_grad=True) for a in (geometry, sh))
    means, scales, quats, logits = values.split([3, 3, 4, 1], dim=1)
    covariances = plain._quat_scale_to_covar_preci(quats, scales.exp(), True, False)[0]
    lens = torch.tensor([[[50.0, 0, 20], [0, 44, 21], [0, 0, 1]]], dtype=float)
    pose = torch.tensor(CAMERA.world_to_camera)[None]
    _, places, depths, conics, _ = plain._fully_fused_projection(
        means, covariances, pose, lens, 45, 37
    )
    order = depths[0].argsort()
    pixels = torch.cartesian_prod(torch.arange(37) + 0.5, torch.arange(45) + 0.5).flip(1)
    offsets = pixels[:, None] - places[0, order]
    offsets.retain_grad()
    (dx, dy), (a, b, c) = offsets.unbind(-1), conics[0, order].T
    alpha = logits[order, 0].sigmoid() * torch.exp(-0.5 * (a * dx**2 + c * dy**2) - b * dx * dy)
    alpha = alpha.clamp(max=0.999) * (alpha >= 1 / 255)
    after = (1 - alpha).cumprod(dim=1)
    shade = plain._spherical_harmonics(degree, means - torch.tensor(CAMERA.position), colours)
    rgb = (alpha * after / (1 - alpha) * (after > 1e-4)) @ (shade + 0.5).clamp(min=0)[order]
    (rgb * torch.tensor(WEIGHTS).reshape(-1, 3)).sum().backward()
    assert (after[:, -1] < 1e-4).any() or count < 100
    tug = offsets.grad.abs().sum(dim=0)[order.argsort()]
    for found, right in zip(ours(geometry, sh), (values.grad, colours.grad, tug), strict=True):
        assert np.linalg.norm(found - right.numpy()) < 1e-3 * np.linalg.norm(right.numpy())


@pytest.mark.parametrize("masked", [False, True])
def test_the_loss_is_l1_and_the_ssim_that_is_scored(masked):
    photo = image(texture(24, 150), 65535)  # tall enough for two strips
    drawn = image(0.1 + 0.4 * texture(24, 150) + 0.4 * texture(24, 150, 1), 65535).samples
    mask = np.tri(150, 24, -60, bool) if masked else None

    def loss(samples):
        samples = np.where(mask[..., None], samples, photo.samples) if masked else samples
        ssim = METRICS["ssim-rgb"](photo, Image(samples, 65535)).value
        return 0.8 * np.abs(samples - photo.samples.astype(float)).mean() / 65535 - 0.2 * ssim

    found, error = loss_slopes(drawn.astype("f4") / 65535, Lesson(CAMERA, photo, mask))
    gaps = drawn / 65535 - photo.to_float()
    assert error == pytest.approx(np.mean(gaps[mask] ** 2 if masked else gaps**2), rel=1e-4)
    for lines in np.s_[:6], np.s_[60:80], np.s_[122:134], np.s_[-6:]:
        step = np.zeros(drawn.shape, int)
        step[lines] = 100 * np.sign(found[lines]) * (np.abs(gaps[lines]) > 0.01)
        right = loss((drawn + step).astype("u2")) - loss((drawn - step).astype("u2"))
        assert 2 * (found * step).sum() / 65535 == pytest.approx(right, rel=2e-3)
