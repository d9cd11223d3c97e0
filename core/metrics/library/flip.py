"""NVIDIA's FLIP for pictures of low dynamic range (Andersson et al., 2020)."""

import flip_evaluator

from ...display import DisplayProfile
from ...image import Image
from ..metric import Score
from ..viewing import pixels_per_degree
from .pictures import full_reference


@full_reference(perfect=0, averaged=True)
def measure(reference: Image, test: Image, display: DisplayProfile | None) -> Score:
    # Always a dictionary of our own, since the library writes into its default one.
    options = {"ppd": pixels_per_degree(display)} if display else {}
    errors, *_ = flip_evaluator.evaluate(
        reference.to_float(), test.to_float(), "LDR", applyMagma=False, parameters=options
    )
    return Score(errors.mean(dtype=float), errors.reshape(test.size[::-1]))
