"""What the pixels of a few views say of how two light fields pair."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from .errors import InputError
from .image import Image
from .light_field import LightField
from .parallel import for_each
from .views import Picture

# The share of the error that another pairing must stay under, to be believed:
RATHER = 0.9  # where the names leave doubt
PLAINLY = 0.6  # where they leave none


class Likeness:
    def __init__(self) -> None:
        self._lumas: dict[Picture, np.ndarray] = {}

    def best_table(
        self, tables: list[np.ndarray], test: LightField, reference: LightField, margin: float
    ) -> np.ndarray:
        """The first table, unless another matches the reference's pixels better by the margin."""
        if len(tables) == 1:
            return tables[0]
        views = [tables[0][place] for place in _probes(reference.shape)]
        places = [table.ravel().tolist().index(view) for table in tables for view in views]
        pairs = zip(views * len(tables), places, strict=True)
        errors = self.errors([(test.pictures[a], reference.pictures[b]) for a, b in pairs])
        errors = np.nan_to_num(errors.reshape(len(tables), -1), nan=4)
        best = int(errors.sum(axis=1).argmin())
        # No probe may be worse, or one misplaced view would turn the whole field round.
        none_worse = (errors[best] <= 1.02 * errors[0]).all()
        return tables[best if none_worse and errors[best].sum() < margin * errors[0].sum() else 0]

    def stray(
        self, small: LightField, large: LightField, margin: float
    ) -> tuple[Picture, Picture] | None:
        """If most probes match another view of the whole of `large`: one, with its better match."""
        table = np.fromiter(large.whole.pictures, object).reshape(large.whole.shape)
        partners = dict(zip(large.pictures, small.pictures, strict=True))
        probes, strays = _probes(small.shape), []
        for row, col in probes:
            own, theirs = (field.pictures[row * small.cols + col] for field in (small, large))
            if (best := self._nearest(own, table, np.argwhere(table == theirs)[0])) is theirs:
                continue
            # It must also beat that view's own partner, since repeating views is a distortion.
            rivals = [(own, theirs), *([(partners[best], best)] if best in partners else [])]
            if self.errors([(own, best)])[0] < margin * self.errors(rivals).min():
                strays.append((own, best))
        return strays[0] if 2 * len(strays) > len(probes) else None

    def namesake(self, test: LightField, reference: LightField) -> tuple[Picture, Picture] | None:
        """Two views of one name, if such pairs match better than those of one place."""
        named = {picture.name: picture for picture in reference.whole.pictures}
        placed = zip(test.pictures, reference.pictures, strict=True)
        pairs = [(own, theirs) for own, theirs in placed if named.get(own.name, theirs) != theirs]
        pairs = pairs[len(pairs) // 6 :: len(pairs) // 3 + 1]
        namesakes = [(own, named[own.name]) for own, _ in pairs]
        better = self.errors(namesakes) < RATHER * self.errors(pairs)
        return namesakes[0] if pairs and better.all() else None

    def _nearest(self, picture: Picture, table: Any, place: np.ndarray) -> Picture:
        """Walks over the grid for as long as the likeness grows."""
        steps = np.array([(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)])
        while True:
            around = np.clip(place + steps, 0, np.subtract(table.shape, 1))
            errors = self.errors([(picture, table[row, col]) for row, col in around])
            if not (best := np.nan_to_num(errors, nan=np.inf).argmin()):
                return table[place[0], place[1]]
            place = around[best]

    def errors(self, pairs: Sequence[tuple[Picture, Picture]]) -> np.ndarray:
        """(N,) mean squared differences, from 0 to 4; NaN for a picture that cannot be read."""
        new = [*dict.fromkeys(p for pair in pairs for p in pair if p not in self._lumas)]
        self._lumas.update(zip(new, for_each(len(new), lambda i: _luma(new[i])), strict=True))
        return np.array([np.square(self._lumas[a] - self._lumas[b]).mean() for a, b in pairs])


def _luma(picture: Picture) -> np.ndarray:
    """Reduced and standardised, or a darker test would match a lenslet field's dim outer views."""
    try:
        image = picture.image()
    except InputError:  # told when that view is wanted
        return np.full((1, 1), np.nan)
    part = cv2.resize(image.samples, (256, 256), interpolation=cv2.INTER_AREA)
    luma = Image(part, image.peak).luma()
    return (luma - luma.mean()) / max(float(luma.std()), 0.01)


def _probes(shape: tuple[int, int]) -> list[tuple[int, int]]:
    """Off the axes of symmetry, in an odd and an even row, and clear of the dark corners."""
    rows, cols = shape
    row, col = (rows - 1) // 4, (cols - 1) // 4
    places = (
        (row, min(col + 1, cols - 1)),
        (min(row + 1, rows - 1), col // 2),
        (rows - 1 - row, col),
    )
    return list(dict.fromkeys(places))
