"""The `cuda` back end: gsplat's own rasteriser."""

import importlib
import importlib.util
import math
import os
import shutil
import sys
import sysconfig
import threading
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import cache
from typing import Any

from ...core.camera import Camera
from ...core.errors import PlenoscopeError
from ...core.frame import Frame
from ...core.splats import Splats

DEVICE = "cuda"
_FIRST_USE = threading.Lock()  # two builds of gsplat would collide


def obstacle() -> str | None:
    """Why this back end cannot run here, with the remedy; None if it can."""
    if not all(map(importlib.util.find_spec, ("torch", "gsplat"))):
        return 'gsplat is not installed. In the project\'s folder, run: pip install ".[cuda]"'
    if importlib.util.find_spec("triton"):
        importlib.import_module("triton")  # it crashes if imported once Mesa has a context
    import torch

    if not torch.cuda.is_available():
        return "PyTorch finds no CUDA device. Check the NVIDIA driver, or use gl or cpu."
    from torch.utils.cpp_extension import CUDA_HOME

    compiler = shutil.which("nvcc", path=CUDA_HOME and f"{CUDA_HOME}/bin")
    if not (compiler or importlib.util.find_spec("gsplat.csrc")):
        return "gsplat must compile itself, and there is no nvcc. Install NVIDIA's CUDA toolkit."
    return None


def require() -> None:
    if cause := obstacle():
        raise PlenoscopeError(f"The cuda back end cannot run: {cause}")
    _compile()


@cache
def _compile() -> None:
    """The first time ever, this takes minutes."""
    # It looks for ninja on the path, where an environment that was never activated is not.
    os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    try:
        with _FIRST_USE, redirect_stdout(sys.stderr):
            importlib.import_module("gsplat.cuda._backend")
    except (RuntimeError, ImportError) as error:
        lines = str(error).splitlines() or [""]
        cause = next((line for line in lines if "error" in line), lines[0])[-300:]
        remedy = "Use the CUDA toolkit that PyTorch was built with, or --backend cpu."
        raise PlenoscopeError(f"gsplat could not compile itself ({cause}). {remedy}") from error


def rasterise(tensors: Sequence[Any], camera: Camera, **options: Any) -> tuple[Any, Any, Any]:
    """gsplat's colours, alphas and notes, of means, quaternions, scales, opacities and SH."""
    import gsplat
    import torch

    def sent(matrix: Any) -> Any:
        return torch.tensor(matrix, dtype=torch.float32, device=DEVICE)[None]

    lens = [[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]]
    return gsplat.rasterization(
        *tensors,
        viewmats=sent(camera.world_to_camera),
        Ks=sent(lens),
        width=camera.width,
        height=camera.height,
        sh_degree=math.isqrt(tensors[-1].shape[1]) - 1,
        packed=False,
        **options,
    )


class Rasteriser:
    def __init__(self, splats: Splats) -> None:
        import torch

        arrays = splats.means, splats.quats, splats.scales, splats.opacities, splats.sh
        self._tensors = [torch.tensor(array, device=DEVICE) for array in arrays]
        self._mode = "antialiased" if splats.antialiased else "classic"

    def render(self, camera: Camera) -> Frame:
        import torch

        drawn, alpha, _ = rasterise(
            self._tensors, camera, render_mode="RGB+ED", rasterize_mode=self._mode
        )
        planes = drawn[0, ..., :3], alpha[0, ..., 0], drawn[0, ..., 3]
        # A copy that does not block lands in page-locked memory, which is many times faster.
        copies = [plane.contiguous().to("cpu", non_blocking=True) for plane in planes]
        torch.get_device_module(DEVICE).synchronize()
        return Frame(*(copy.numpy() for copy in copies))

    draft = render
