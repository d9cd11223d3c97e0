"""`plenoscope degrade`."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from .common import Central, Seed, Steps, Trainer, progress_bar, tell

if TYPE_CHECKING:
    from ...core.progress import Progress
    from ...render.stimuli.catalogue import Catalogue
    from ...render.stimuli.degrade import Stimulus

commands = Typer(
    help="Make stimuli of a light field, and list them in stimuli.csv.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Field = Annotated[Path, Argument(metavar="LF", help="The reference light field.")]
Out = Annotated[Path, Option(metavar="DIR", help="Holds stimuli.csv, and a folder for each scene.")]
Rates = Annotated[str, Option(metavar="A,B", help="Target rates, in bits per pixel.")]
KeyRates = Annotated[str, Option(metavar="A,B", help="Code the kept views at these rates.")]
Scene = Annotated[str | None, Option(metavar="NAME", help="By default, the light field's name.")]


@commands.command()
def x265(field: Field, bpp: Rates, out: Out, scene: Scene = None, central: Central = None) -> None:
    """Code the views as one 10-bit 4:4:4 video."""
    from ...render.stimuli.degrade import coded
    from ...render.stimuli.x265 import X265

    rates, catalogue = _rates(bpp), _catalogue(field, out, scene, central)
    _make(partial(coded, catalogue, X265(catalogue.field), rates, ()))


@commands.command()
def codec(
    field: Field,
    recipe: Annotated[Path, Argument(metavar="CODEC.toml", help="How to run the codec.")],
    out: Out,
    bpp: Rates = "",
    setting: Annotated[str, Option(metavar="A,B", help="Values for {setting}.")] = "",
    scene: Scene = None,
    central: Central = None,
) -> None:
    """Code the views with your own encoder and decoder."""
    from ...render.stimuli.degrade import coded
    from ...render.stimuli.own_codec import OwnCodec

    settings = _numbers(setting, "--setting") if setting else []
    rates = _rates(bpp) if bpp or not settings else []
    catalogue = _catalogue(field, out, scene, central)
    with catalogue.scratch() as scratch:
        own = OwnCodec(recipe, catalogue.field, scratch)
        _make(partial(coded, catalogue, own, rates, settings))


@commands.command()
def interpolate(
    field: Field,
    step: Annotated[int, Option(metavar="N", min=2, help="Keep every Nth view, each way.")],
    out: Out,
    method: Annotated[
        str, Option(metavar="warp|flow|F.onnx", help="What rebuilds the others.")
    ] = "warp",
    bpp: KeyRates = "",
    scene: Scene = None,
    central: Central = None,
) -> None:
    """Keep some of the views, and rebuild the rest."""
    from ...core.errors import PlenoscopeError
    from ...core.files import file_stem
    from ...render.stimuli.between import Network, by_flow
    from ...render.stimuli.degrade import interpolated

    known = {"warp": None, "flow": by_flow}
    if (name := method.lower()) in known:
        between = known[name]
    elif name.endswith(".onnx"):
        name, between = file_stem(Path(method).stem), Network(Path(method))
    else:
        raise PlenoscopeError(f"There is no method {method}. Use warp, flow or an .onnx file.")
    rates, catalogue = _rates(bpp) if bpp else [], _catalogue(field, out, scene, central)
    _make(partial(interpolated, catalogue, step, name, between, rates))


@commands.command()
def splats(
    field: Field,
    step: Annotated[int, Option(metavar="N", min=1, help="Keep every Nth view, each way.")],
    out: Out,
    bpp: KeyRates = "",
    steps: Steps = 1000,
    seed: Seed = 0,
    backend: Trainer = "auto",
    scene: Scene = None,
    central: Central = None,
) -> None:
    """Keep some of the views, and fit Gaussian splats to them."""
    from ...render.stimuli.degrade import splatted

    rates, catalogue = _rates(bpp) if bpp else [], _catalogue(field, out, scene, central)
    _make(partial(splatted, catalogue, step, steps, rates, seed, backend))


def _catalogue(path: Path, out: Path, scene: str | None, central: int | None) -> Catalogue:
    from ...core import InputError, LightField, open_scene
    from ...render.stimuli.catalogue import Catalogue
    from ...render.stimuli.degrade import black_view_notes

    if not isinstance(field := open_scene(path, central), LightField):
        raise InputError(path, "is not a light field. `plenoscope info` says how it opens.")
    catalogue = Catalogue(out, field, scene)
    tell([*field.notes, *black_view_notes(field)])
    return catalogue


def _numbers(text: str, option: str) -> list[float]:
    from ...core.errors import PlenoscopeError

    try:
        numbers = [float(part) for part in text.replace(",", " ").split()]
    except ValueError:
        numbers = []
    if not (numbers and all(map(math.isfinite, numbers))):
        raise PlenoscopeError(f"Give {option} numbers with commas between, as in 0.03,0.12.")
    return list(dict.fromkeys(numbers))


def _rates(text: str) -> list[float]:
    from ...core.errors import PlenoscopeError

    if min(rates := _numbers(text, "--bpp")) <= 0:
        raise PlenoscopeError("Give --bpp rates above 0, with a decimal point, as in 0.03,0.12.")
    return rates


def _make(stimuli: Callable[[Progress], Iterable[Stimulus]]) -> None:
    """Lists those that were made, even if a later one fails: they stay, and are never replaced."""
    from ...render.stimuli.coding import TOLERANCE

    made = []
    try:
        with progress_bar() as progress:
            for stimulus in stimuli(progress):
                made.append(stimulus)
    finally:  # after the bar, which sends what is printed to standard error
        for path, bpp, target in made:
            print(path if bpp is None else f"{path}  {bpp:.4g} bpp")
            if bpp and target and abs(bpp / target - 1) > TOLERANCE:
                tell([f"no setting gives {target:g} bpp, so {path.name} has the nearest rate"])
