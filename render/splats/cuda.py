"""The `cuda` back end: gsplat's own rasteriser."""

import importlib
import importlib.util
import threading

from ...core.camera import Camera
from ...core.errors import PlenoscopeError
from ...core.frame import Frame
from ...core.splats import Splats

DEVICE = "cuda"


def obstacle() -> str | None:
    """Why this back end cannot run here, with the remedy; None if it can."""
    if not all(map(importlib.util.find_spec, ("torch", "gsplat"))):
        return 'gsplat is not installed. In the project\'s folder, run: pip install ".[cuda]"'
    if importlib.util.find_spec("triton"):
        importlib.import_module("triton")  # it crashes if imported once Mesa has a context
    import torch

    if not torch.cuda.is_available():
        return "PyTorch finds no CUDA device. Check the NVIDIA driver, or use gl or cpu."
    return None


def require() -> None:
    if cause := obstacle():
        raise PlenoscopeError(f"The cuda back end cannot run: {cause}")


class Rasteriser:
    _first_use = threading.Lock()  # gsplat compiles then, and two builds would collide

    def __init__(self, splats: Splats) -> None:
        import torch

        arrays = splats.means, splats.quats, splats.scales, splats.opacities, splats.sh
        self._tensors = [torch.tensor(array, device=DEVICE) for array in arrays]
        self._degree = splats.sh_degree
        self._antialiased = splats.antialiased

    def render(self, camera: Camera) -> Frame:
        import gsplat
        import torch

        lens = [[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]]
        means, quats, scales, opacities, sh = self._tensors
        with self._first_use, torch.no_grad():
            drawn, alpha, _ = gsplat.rasterization(
                means,
                quats,
                scales,
                opacities,
                sh,
                viewmats=torch.tensor(camera.world_to_camera, dtype=torch.float32, device=DEVICE)[
                    None
                ],
                Ks=torch.tensor([lens], dtype=torch.float32, device=DEVICE),
                width=camera.width,
                height=camera.height,
                sh_degree=self._degree,
                packed=False,
                render_mode="RGB+ED",
                rasterize_mode="antialiased" if self._antialiased else "classic",
            )
        planes = drawn[0, ..., :3], alpha[0, ..., 0], drawn[0, ..., 3]
        return Frame(*(plane.contiguous().cpu().numpy() for plane in planes))
