"""Names the two usual causes of a heatmap that is hot everywhere, which hide the real faults."""

import numpy as np

from ...core.image import Image
from ...render.scoring import Options
from ...render.shots import Shot

_SAMPLES = 100  # along the longer side
_MUCH_EMPTY = 0.25
_MUCH_GAIN = 3  # dB


def hint_for(shot: Shot, options: Options) -> str:
    if not (shot.test and shot.reference and shot.frame):
        return ""
    some = (slice(None, None, max(1, max(shot.size) // _SAMPLES)),) * 2
    ours, theirs = (
        Image(i.samples[some].copy(), i.peak).to_float() for i in (shot.test, shot.reference)
    )
    if shot.mask is None and shot.frame.alpha is not None:
        empty = np.mean((shot.frame.alpha[some] < 0.05) & (theirs.max(axis=2) > 0.1))
        if empty > _MUCH_EMPTY:
            return (
                f"The test leaves {empty:.0%} of the picture empty. Masks score only the subject."
            )
    inside = np.ones(ours.shape[:2], bool) if shot.mask is None else shot.mask[some]
    if options.color_fit != "none" or inside.sum() < _SAMPLES:
        return ""
    ours, theirs = np.column_stack([ours[inside], inside[inside]]), theirs[inside]
    fitted = ours @ np.linalg.lstsq(ours, theirs)[0]
    before, after = (np.mean((own - theirs) ** 2) + 1e-5 for own in (ours[:, :3], fitted))
    gain = 10 * np.log10(before / after)
    said = f"The colours differ throughout. A colour fit would gain about {gain:.0f} dB."
    return said * bool(gain > _MUCH_GAIN)
