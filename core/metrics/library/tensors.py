"""Runs torch: on CUDA where there is one, at full precision, and so that it can be stopped."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from torch import nn
from torch.overrides import TorchFunctionMode

from ...errors import InputError
from ...image import Image
from ..weights import Weights
from . import ORDERS

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")

# Is told each torch function's name, its first argument, its options and its result.
Watcher = Callable[[str, Any, dict[str, Any], Any], None]


class _Watched(TorchFunctionMode):
    def __init__(self, watcher: Watcher | None) -> None:
        super().__init__()
        self._watcher = watcher

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        ORDERS.check()
        result = func(*args, **(kwargs or {}))
        if self._watcher and args:
            self._watcher(getattr(func, "__name__", ""), args[0], kwargs or {}, result)
        return result


@contextmanager
def computing(watcher: Watcher | None = None) -> Iterator[None]:
    """A watcher can keep the map that a library pools and throws away."""
    torch.set_num_threads(ORDERS.threads)
    # TF32, the default for convolutions on a GPU, keeps only three digits.
    exact = torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)
    with torch.no_grad(), exact, _Watched(watcher):
        yield


def to_tensor(image: Image) -> torch.Tensor:
    """(1, 3, H, W) float32, with white at 1."""
    return torch.from_numpy(image.to_float()).to(DEVICE)[None].permute(0, 3, 1, 2).contiguous()


def to_plane(values: torch.Tensor) -> np.ndarray:
    """(h, w) float32, from a tensor whose other sides are 1."""
    return values.reshape(values.shape[-2:]).float().cpu().numpy()


def read_tensors(path: Path) -> Any:
    """A file of `torch.save`, read without running any code in it."""
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # what a damaged file raises depends on the damage
        raise damaged(path) from error


def packaged(distribution: str, file: str) -> dict[str, torch.Tensor]:
    """Weights that their authors ship in a package, which is not imported.

    PyTorch's restricted reader refuses their old format. They are installed code, not users' files.
    """
    path = Path(str(metadata.distribution(distribution).locate_file(file)))
    return torch.load(path, map_location="cpu", weights_only=False)


def vgg_features(weights: Weights, stages: tuple[int, ...]) -> nn.Sequential:
    """VGG's convolutions, numbered as in torchvision. `stages` counts those of each size."""
    layers, before = [], 3
    for count, width in zip(stages, (64, 128, 256, 512, 512), strict=True):
        for _ in range(count):
            layers += [
                nn.Conv2d(before, width, 3, padding=1, device="meta"),
                nn.ReLU(inplace=True),
            ]
            before = width
        layers.append(nn.MaxPool2d(2))
    features, path = nn.Sequential(*layers), weights.path()
    try:
        with safe_open(path, "pt") as file:
            state = {name: file.get_tensor(f"features.{name}") for name in features.state_dict()}
        features.load_state_dict(state, assign=True)
    except (SafetensorError, OSError, RuntimeError) as error:
        raise damaged(path) from error
    # On a CPU, this order makes the first stage twice as fast.
    return features.to(memory_format=torch.channels_last)  # pyright: ignore


def ready(network: nn.Module) -> Any:
    return network.to(DEVICE).eval()


def damaged(path: Path) -> InputError:
    return InputError(path, "is damaged, or holds other weights. Delete it and fetch it again.")
