"""Netflix's VMAF 0.6.1, through the libvmaf filter that comes with PyAV."""

import gc
import json
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import av.filter
import cv2
import numpy as np

from ...color import RGB_TO_YCBCR
from ...errors import PlenoscopeError
from ...image import Image
from ..metric import Score
from . import ORDERS
from .pictures import full_reference


@full_reference(perfect=None, textured=True)
def measure(reference: Image, test: Image) -> Score:
    """Each view is a still, so that all have the same motion: none."""
    return video([(reference, test)], 1, 1)


def video(pairs: Iterable[tuple[Image, Image]], count: int, rate: float) -> Score:
    if "libvmaf" not in av.filter.filters_available:
        raise PlenoscopeError("This PyAV has no libvmaf. Run: pip install --upgrade av")
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "vmaf.json"
        _filter(pairs, log, min(count, ORDERS.threads))
        gc.collect(1)  # the filter writes its log when it is freed, and its graph is a cycle
        if not log.exists():
            gc.collect()
        return Score(json.loads(log.read_bytes())["pooled_metrics"]["vmaf"]["mean"])


def _filter(pairs: Iterable[tuple[Image, Image]], log: Path, threads: int) -> None:
    frames = ([_to_frame(test), _to_frame(reference)] for reference, test in pairs)
    first, graph = next(frames), av.filter.Graph()
    inputs = [
        graph.add_buffer(None, frame.width, frame.height, frame.format, time_base=Fraction(1))
        for frame in first
    ]
    options = {"log_path": str(log), "log_fmt": "json", "n_threads": str(threads)}
    vmaf = graph.add("libvmaf", model="version=vmaf_v0.6.1", **options)
    sink = graph.add("buffersink")
    for side, source in enumerate(inputs):
        source.link_to(vmaf, 0, side)
    vmaf.link_to(sink)
    graph.configure()
    for moment, pair in enumerate(chain([first], frames, [[None, None]])):
        ORDERS.check()
        for source, frame in zip(inputs, pair, strict=True):
            if frame:
                frame.pts = moment
            source.push(frame)
        with suppress(av.BlockingIOError, av.EOFError):  # pyright: ignore
            while True:
                sink.pull()


def _to_frame(image: Image) -> av.VideoFrame:
    """Limited-range BT.709 luma, which the model was trained on. It does not look at chroma."""
    unit = 1 if image.peak < 256 else 4
    luma = cv2.transform(image.to_float(), np.array([[*219 * RGB_TO_YCBCR[0], 16]]) * unit)
    frame = av.VideoFrame(*image.size, "yuv444p" if unit == 1 else "yuv444p10le")
    for plane, values in zip(frame.planes, (np.rint(luma), 128 * unit, 128 * unit), strict=True):
        samples = np.frombuffer(memoryview(plane), "u1" if unit == 1 else "<u2")
        samples.reshape(frame.height, -1)[:, : frame.width] = values
    return frame
