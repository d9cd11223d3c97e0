"""A training step with gsplat. The model, the loss and Adam all stay on the device."""

import numpy as np
import torch
from torch.nn.functional import conv2d

from ....core.metrics.ssim import BELL, C1, C2, RADIUS
from ...splats import cuda
from ...splats.backward import MEAN, OPACITY, QUAT, SCALE
from .model import BETAS, EPSILON, SSIM_SHARE, Lesson, Model, Rates


class Learner:
    def __init__(self, model: Model) -> None:
        self._geometry, self._sh, self._tugs = map(_sent, (model.geometry, model.sh, model.tugs))

    def model(self) -> Model:
        return Model(*(own.cpu().numpy() for own in (self._geometry, self._sh, self._tugs)))

    def step(self, lesson: Lesson, rates: Rates) -> float:
        values, sh = (state[0].detach().requires_grad_() for state in (self._geometry, self._sh))
        shape = values[:, MEAN], values[:, QUAT], values[:, SCALE].exp()
        drawn, _, about = cuda.rasterise(
            [*shape, values[:, OPACITY].sigmoid(), sh], lesson.camera, absgrad=True
        )
        rgb, photo, count = drawn[0], _sent(lesson.photo.to_float()), drawn.numel()
        if lesson.mask is not None:
            rgb = torch.where(_sent(lesson.mask)[..., None], rgb, photo)
            count = 3 * np.count_nonzero(lesson.mask)
        loss = (1 - SSIM_SHARE) * (rgb - photo).abs().mean() - SSIM_SHARE * _ssim(rgb, photo)
        loss.backward()
        with torch.no_grad():
            assert values.grad is not None and sh.grad is not None
            seen = (about["radii"][0] > 0).all(dim=-1)
            _adam(self._geometry, values.grad, seen[:, None], _sent(rates.geometry))
            _adam(self._sh, sh.grad, seen[:, None, None], _sent(rates.sh[: sh.shape[1], None]))
            tug = about["means2d"].absgrad[0] * _sent(np.array(lesson.camera.size, "f4")) / 2
            self._tugs += torch.stack([tug.norm(dim=-1) * seen, seen.float()], dim=1)
            return float((rgb - photo).square().sum()) / max(count, 1)


def _sent(array: np.ndarray) -> torch.Tensor:
    return torch.tensor(array, device=cuda.DEVICE)


def _ssim(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    planes = torch.cat([x, y, x * x + y * y, x * y], dim=2).permute(2, 0, 1)[None]
    bell = _sent(BELL).expand(12, 1, 1, -1)
    # TF32, the default for convolutions on a GPU, has too few digits for a variance.
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        planes = conv2d(planes, bell, padding=(0, RADIUS), groups=12)
        planes = conv2d(planes, bell.transpose(2, 3), padding=(RADIUS, 0), groups=12)
    mx, my, squares, product = planes.chunk(4, dim=1)
    level = mx * mx + my * my
    structure = (2 * (product - mx * my) + C2) / (squares - level + C2)
    return ((2 * mx * my + C1) / (level + C1) * structure).mean()


def _adam(
    state: torch.Tensor, slopes: torch.Tensor, seen: torch.Tensor, rates: torch.Tensor
) -> None:
    values, means, squares = state
    means.lerp_(slopes, (1 - BETAS[0]) * seen.float())
    squares.lerp_(slopes.square(), (1 - BETAS[1]) * seen.float())
    values -= seen * rates * means / (squares.sqrt() + EPSILON)
