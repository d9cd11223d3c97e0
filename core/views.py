"""Sets of pictures, loaded lazily: a capture, a plain folder or a single picture."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from .cache import CACHE
from .camera import Camera
from .errors import InputError
from .files import stamp_of
from .image import Image


@dataclass(frozen=True, eq=False)
class Picture:
    """One stored view."""

    name: str
    path: Path
    size: tuple[int, int]  # width, height
    decode: Callable[[], Image]
    rectify: Callable[[Image], Image] = lambda image: image  # removes its lens's distortion
    recipe: str = ""  # whatever besides its files' bytes decides the pixels
    more: tuple[Path, ...] = ()  # the other files that it is made of
    whole: tuple[int, int] | None = None  # its size before it is rectified, if that differs
    shift: int = 0  # how many low bits of its file's 16 are dropped
    stamps: list[tuple[int, ...]] = field(init=False)  # the files', when the scene was opened

    def __post_init__(self) -> None:
        object.__setattr__(self, "stamps", list(map(stamp_of, self.files)))

    @property
    def files(self) -> tuple[Path, ...]:
        return self.path, *self.more

    @property
    def is_untouched(self) -> bool:
        return list(map(stamp_of, self.files)) == self.stamps

    def image(self, keep: bool = True) -> Image:
        """Decode through the cache. A single pass over many views should not `keep` them."""
        return CACHE.get(self, self._load) if keep else CACHE.peek(self) or self._load()

    def _load(self) -> Image:
        image = self.rectify(self.decode())
        if image.size != self.size:
            raise InputError(self.path, "has changed size since it was opened. Open it again.")
        return image


class Views:
    """Pictures, with one camera each if they are a capture."""

    def __init__(
        self,
        path: Path,
        pictures: Sequence[Picture],
        cameras: Sequence[Camera] = (),
        notes: Sequence[str] = (),
    ) -> None:
        self.path = path
        self.pictures = tuple(pictures)
        self._cameras = tuple(cameras)
        self.notes = tuple(notes)  # what the reader assumed or skipped

    def __len__(self) -> int:
        return len(self.pictures)

    @property
    def kind(self) -> str:
        return "capture" if self._cameras else "images"

    @property
    def cameras(self) -> tuple[Camera, ...]:
        return self._cameras

    @property
    def names(self) -> list[str]:
        return [picture.name for picture in self.pictures]

    @property
    def home(self) -> int:
        """The view to show first."""
        return 0

    @cached_property
    def peak(self) -> int:
        return self.pictures[self.home].image().peak

    def view_at(self, camera: Camera) -> int | None:
        """The view that was taken with this camera, if any."""
        return next((i for i, own in enumerate(self.cameras) if own.matches(camera)), None)

    def describe(self) -> dict[str, object]:
        width, height = self.pictures[self.home].size
        return {
            "kind": self.kind,
            "views": len(self),
            "rows": None,
            "cols": None,
            "width": width,
            "height": height,
            "bits": self.peak.bit_length(),
        }
