"""ColorVideoVDP (Mantiuk et al., 2024), for a picture and for a video."""

from collections.abc import Iterable
from typing import Any

import pycvvdp
import torch
from pycvvdp.video_source import video_source_dm

from ...display import DisplayProfile
from ...image import Image
from ..metric import Score
from ..viewing import contrast, light, pixels_per_degree
from .pictures import full_reference, is_flat
from .tensors import DEVICE, computing, to_plane, to_tensor


@full_reference(perfect=10)
def measure(reference: Image, test: Image, display: DisplayProfile | None) -> Score:
    if is_flat(reference) and is_flat(test):  # it sees only contrast, so black would equal white
        return Score.empty("flat pictures")
    value, extras = _predict([(reference, test)], 1, 0, display, "raw")
    return Score(value, 10 * to_plane(extras["heatmap"]).clip(0))  # it holds 1 - JOD / 10


def video(
    pairs: Iterable[tuple[Image, Image]], count: int, rate: float, display: DisplayProfile | None
) -> Score:
    return Score(_predict(pairs, count, rate, display, None)[0])


def _predict(
    pairs: Iterable[tuple[Image, Image]],
    count: int,
    rate: float,
    display: DisplayProfile | None,
    heatmap: str | None,
) -> tuple[float, dict[str, Any]]:
    screen = {}
    if display:
        shown = light(display)
        screen["display_photometry"] = pycvvdp.vvdp_display_photo_eotf(
            shown.peak,
            contrast(shown),  # pyright: ignore[reportArgumentType]
            EOTF=f"{shown.gamma:f}" if shown.gamma else None,
            E_ambient=shown.ambient_lux,  # pyright: ignore[reportArgumentType]
        )
        screen["display_geometry"] = pycvvdp.vvdp_display_geometry(
            (display.width, display.height), ppd=pixels_per_degree(display)
        )
    model = pycvvdp.cvvdp("standard_4k", heatmap=heatmap, quiet=True, device=DEVICE, **screen)
    source = _Source(pairs, count, rate, model.display_photometry)
    with computing():
        value, extras = model.predict_video_source(source)
    return value.item(), extras


class _Source(video_source_dm):
    """Hands the frames over as they arrive. The library asks for each once, in order."""

    def __init__(
        self, pairs: Iterable[tuple[Image, Image]], count: int, rate: float, photometry: Any
    ) -> None:
        super().__init__(photometry)
        self._pairs, self._count, self._rate = enumerate(pairs), count, rate
        self._index, self._pair = next(self._pairs)

    def get_video_size(self) -> tuple[int, int, int]:  # pyright: ignore
        width, height = self._pair[0].size
        return height, width, self._count

    def get_frames_per_second(self) -> float:
        return self._rate

    def get_reference_frame(self, frame: int, device: Any, colorspace: str) -> torch.Tensor:
        return self._frame(0, frame, colorspace)

    def get_test_frame(self, frame: int, device: Any, colorspace: str) -> torch.Tensor:
        return self._frame(1, frame, colorspace)

    def _frame(self, side: int, index: int, space: str) -> Any:
        if index > self._index:
            self._index, self._pair = next(self._pairs)
        assert index == self._index
        return self.dm_photometry.source_2_target_colorspace(
            to_tensor(self._pair[side])[:, :, None], space
        )
