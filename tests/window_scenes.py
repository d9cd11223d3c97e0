"""What the scenes of the window's tests are made of."""

from making import (
    sliding_texture,
)

from plenoscope.core import Camera, open_scene

VIEWS = sliding_texture(5, 5, step=2)
WORST, SECOND, HOME = 8, 16, 12
LENS = Camera(160, 120, 150, 140, 70, 64)
CAMERAS = [LENS.looking_at((x, -1, 0), (0, 0, 4), (0, -1, 0)) for x in (-3, -1, 1, 3)]


def stored(path, view):
    return open_scene(path).pictures[view].image().samples
