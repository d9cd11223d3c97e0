"""A video of what the window shows along a path, with its captions and legend."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QImage, QPainter

from ...core.errors import PlenoscopeError
from ...core.metrics.apart import Terms
from ...core.navigation import Navigator
from ...core.paths import VIEWS_PER_SECOND
from ...core.progress import Progress
from ...render.export import write_video
from ...render.shots import Photographer, Request, Shot
from . import annotations, captions, theme

_LEAST_WIDTH = 480  # pixels, for the words to fit; smaller pictures are enlarged by a whole factor
_WORDS_AT = 960  # the width of a picture whose words are as large as on screen
_CORNER = Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft


class Script(NamedTuple):
    requests: Sequence[Request]
    rate: int  # frames a second
    with_reference: bool  # beside the test


def script(navigator: Navigator, now: Request, orbit: bool, with_reference: bool) -> Script:
    """Along the path that the window plays, with the settings of the shot on screen."""
    now, comparison = replace(now, boxed=False), navigator.comparison
    if comparison.has_views and not orbit:
        cameras = comparison.cameras or [None] * len(comparison)
        requests = [replace(now, view=view, camera=cameras[view]) for view in comparison.order]
        return Script(requests, VIEWS_PER_SECOND, with_reference)
    if not (track := navigator.orbit_path()):
        raise PlenoscopeError("There is nothing to draw between these pictures, so no orbit.")
    requests = [replace(now, view=None, camera=camera) for camera in track.cameras.values()]
    return Script(requests, track.rate, with_reference)


def film(
    photographer: Photographer, script: Script, out: Path, progress: Progress, terms: Terms
) -> None:
    own = Photographer(photographer.scorer)  # the window's keeps its viewpoint
    shots = (own.finish(request, terms) for request in script.requests)
    first = next(shots)
    panes = 1 + (script.with_reference and first.reference is not None)
    width, height = (side * -(-_LEAST_WIDTH // first.size[0]) for side in first.size)

    def frames() -> Iterator[np.ndarray]:
        for done, shot in enumerate(itertools.chain([first], shots), 1):
            picture = QImage(panes * width, height, QImage.Format.Format_RGB32)
            picture.fill("black")
            with QPainter(picture) as painter:
                painter.scale(*[scale := max(1, width / _WORDS_AT)] * 2)
                _paint(painter, own, shot, QSizeF(width, height) / scale, panes)
            yield cv2.cvtColor(
                np.asarray(picture.bits()).reshape(height, -1, 4), cv2.COLOR_BGRA2RGB
            )
            progress("Filming", done, len(script.requests))

    write_video(out, frames(), script.rate, (panes * width, height))


def _paint(painter: QPainter, own: Photographer, shot: Shot, size: QSizeF, panes: int) -> None:
    comparison, options = own.scorer.comparison, own.scorer.options
    contents = [(shot.shown, captions.test_caption(shot, comparison, options))]
    if panes > 1:
        contents.insert(0, (shot.shown_reference, captions.reference_caption(shot, comparison)))
    area = QRectF(-size.width(), 0, size.width(), size.height())
    for pixels, caption in contents:
        area.translate(size.width(), 0)
        if pixels is not None:  # a capture's photos may differ in size
            fitted = QRectF(0, 0, *shot.size)
            fitted.setSize(fitted.size().scaled(size, Qt.AspectRatioMode.KeepAspectRatio))
            fitted.moveCenter(area.center())
            is_whole = round(fitted.width() * painter.transform().m11()) % shot.size[0] == 0
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, not is_whole)
            painter.drawImage(fitted, theme.to_qimage(pixels))
        annotations.draw_tag(painter, area, caption, _CORNER)
    if shot.notice:
        cause = shot.notice.partition(". ")[0].rstrip(".")  # without the remedy
        annotations.draw_tag(
            painter, area, cause, Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignLeft
        )
    if legend := captions.legend_of(shot, options):
        annotations.draw_legend(painter, area, legend)
