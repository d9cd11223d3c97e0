"""Makes stimuli of a catalogue's reference. Each function yields them as they are finished."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.errors import PlenoscopeError
from ...core.formats import ply
from ...core.light_field import LightField
from ...core.metrics.sheet import black_views
from ...core.parallel import stream
from ...core.progress import Progress, no_progress
from ...core.splats import Training
from .. import context
from ..engine import Engine
from .between import Between
from .catalogue import Catalogue
from .coding import Codec, RateSearch, bits_per_pixel, keep_bitstream, write_coded
from .fitting.loop import chosen_backend
from .interpolation import KeyViews
from .x265 import X265


class Stimulus(NamedTuple):
    path: Path
    bpp: float | None = None
    target: float | None = None  # the bpp that was asked for


def black_view_notes(field: LightField) -> list[str]:
    """A lenslet camera's black corners lower every rate, and spoil what is rebuilt from them."""
    levels = stream(lambda picture: picture.image().level(), field.pictures)
    black = black_views(np.array(list(levels)), on_grid=True)
    dark = {field.pictures[view] for view in np.flatnonzero(black)}
    if not dark:
        return []
    sides = range(min(field.shape) - 1, 1, -1)
    lit = next((side for side in sides if dark.isdisjoint(field.whole.central(side).pictures)), 0)
    note = f"{len(dark)} of the {len(field)} views are black, but are used and count in bpp"
    return [f"{note}; --central {lit} leaves them out" if lit else note]


def coded(
    catalogue: Catalogue,
    codec: Codec,
    rates: Sequence[float] = (),
    settings: Sequence[float] = (),
    progress: Progress = no_progress,
) -> Iterator[Stimulus]:
    """One for each target rate, and one for each of the codec's own settings."""
    low, high = codec.settings
    if not all(low <= setting <= high for setting in settings):
        raise PlenoscopeError(f"{codec.name}'s settings run from {low:g} to {high:g}. Use those.")
    search = RateSearch(codec)
    jobs = [(f"{codec.name}-{r:g}", r, partial(search.nearest, r)) for r in rates]
    jobs += [(f"{codec.name}-at-{s:g}", None, partial(codec.encode, s)) for s in settings]
    catalogue.check_free(name for name, _, _ in jobs)
    for name, target, encode in jobs:
        bpp = bits_per_pixel(bitstream := encode(progress), catalogue.field)
        write = partial(write_coded, codec, bitstream, progress=progress)
        yield Stimulus(catalogue.add(name, "coding", bpp, write, progress), bpp, target)


def interpolated(
    catalogue: Catalogue,
    step: int,
    method: str = "warp",
    between: Between | None = None,
    rates: Sequence[float] = (),
    progress: Progress = no_progress,
) -> Iterator[Stimulus]:
    """With `between`, or else the warp; `method` names it. Key views are coded at each rate."""
    keys = KeyViews(catalogue.field, step)
    (keys.check_ends if between else context.require)()

    def rebuild(field: LightField, out: Path) -> None:
        views = keys.filled(field, between) if between else keys.warped(field, Engine())
        keys.write(views, out, progress)

    return _rebuilt(catalogue, keys, method, "interpolation", rebuild, rates, progress)


def splatted(
    catalogue: Catalogue,
    step: int,
    steps: int,
    rates: Sequence[float] = (),
    seed: int = 0,
    backend: str = "auto",
    progress: Progress = no_progress,
) -> Iterator[Stimulus]:
    """Splats fitted to the key views for so many `steps`, in the reference's frame."""
    keys, backend = KeyViews(catalogue.field, step), chosen_backend(backend)
    training = Training(None, None, catalogue.names_besides(keys.views.ravel().tolist()))

    def rebuild(field: LightField, out: Path) -> None:
        splats = keys.splats(field, steps, seed, backend, progress)
        ply.write(out / "splats.ply", replace(splats, training=training))

    return _rebuilt(catalogue, keys, "splats", "splats", rebuild, rates, progress)


def _rebuilt(
    catalogue: Catalogue,
    keys: KeyViews,
    method: str,
    family: str,
    rebuild: Callable[[LightField, Path], None],
    rates: Sequence[float],
    progress: Progress,
) -> Iterator[Stimulus]:
    stem = f"{method}-step{keys.step}"
    jobs = [(f"{stem}-{rate:g}", rate) for rate in rates] or [(stem, None)]
    catalogue.check_free(name for name, _ in jobs)
    search = RateSearch(codec := X265(keys.field()), catalogue.field)

    def write(bitstream: bytes, out: Path) -> None:
        rebuild(keys.field(codec.decode(bitstream) if bitstream else ()), out)
        if bitstream:
            keep_bitstream(codec, bitstream, out)

    for name, target in jobs:
        bitstream = search.nearest(target, progress) if target else b""
        bpp = bits_per_pixel(bitstream, catalogue.field) or None
        path = catalogue.add(name, family, bpp, partial(write, bitstream), progress)
        yield Stimulus(path, bpp, target)
