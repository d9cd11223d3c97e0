import numpy as np
import pytest
from driving import Driver
from making import (
    image,
    noisy,
    random_splats,
    save_capture,
    save_field,
)
from window_scenes import CAMERAS, VIEWS

from plenoscope.core.formats import ply
from plenoscope.core.image import write_image
from plenoscope.render import Engine


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    damaged = noisy(VIEWS, 0.01)
    damaged[1, 3, 50:80, 80:110] = damaged[3, 1, 20:35, 20:35] = 0.5
    for name, views in {"ref": VIEWS, "damaged": damaged, "noisy": noisy(VIEWS, 0.1)}.items():
        save_field(folder / name, views)
    ply.write(folder / "splats.ply", splats := random_splats(400))
    photos = [image(0.8 * Engine("cpu").render(splats, camera).rgb) for camera in CAMERAS]
    save_capture(folder / "capture", CAMERAS, photos)
    for i in range(4):
        write_image(
            folder / f"capture/masks/photo_{i}.png", image(np.dstack([np.tri(120, 160)] * 3))
        )
    return folder


@pytest.fixture
def fields(qtbot, scenes):
    return Driver(qtbot, [scenes / "damaged", scenes / "noisy"], scenes / "ref")


@pytest.fixture
def capture(qtbot, scenes):
    return Driver(qtbot, [scenes / "splats.ply"], scenes / "capture")
