"""The one camera model: a pinhole with OpenCV axes (x right, y down, z forward)."""

import json
import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ValidationError

from .errors import InputError, first_mistake
from .files import read_bytes, write_bytes

MAX_SIDE = 16384  # pixels


class _CameraFile(BaseModel):
    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    world_to_camera: list[tuple[float, float, float, float]]


@dataclass(frozen=True, eq=False)
class Camera:
    """Lengths are in pixels, and the centre of the top left pixel is at (0.5, 0.5)."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    world_to_camera: np.ndarray = field(default_factory=lambda: np.eye(4))  # (4, 4) float64

    def __post_init__(self) -> None:
        matrix = np.array(self.world_to_camera, np.float64)
        if not (0 < self.width <= MAX_SIDE and 0 < self.height <= MAX_SIDE):
            raise ValueError(f"width and height must be from 1 to {MAX_SIDE}")
        if not (np.isfinite(self.intrinsics).all() and self.fx > 0 and self.fy > 0):
            raise ValueError("fx and fy must be positive, and cx and cy finite")
        if matrix.shape != (4, 4) or not np.isfinite(matrix).all():
            raise ValueError("world_to_camera must be 4 rows of 4 finite numbers")
        turn = matrix[:3, :3]
        stretch = max(abs(turn @ turn.T - np.eye(3)).max(), abs(matrix[3] - (0, 0, 0, 1)).max())
        if stretch > 1e-2 or np.linalg.det(turn) < 0:
            raise ValueError("world_to_camera must be a rotation and a translation, row by row")
        matrix.flags.writeable = False
        object.__setattr__(self, "world_to_camera", matrix)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        try:
            content = _CameraFile.model_validate(json.loads(read_bytes(Path(path))))
            return cls(**content.model_dump())
        except ValueError as error:
            cause = first_mistake(error) if isinstance(error, ValidationError) else error
            keys = ", ".join(_CameraFile.model_fields)
            message = f"not a camera file ({cause}). It must be JSON with {keys}."
            raise InputError(path, message) from error

    def save(self, path: Path | str) -> None:
        content = _CameraFile(**vars(self) | {"world_to_camera": self.world_to_camera.tolist()})
        write_bytes(Path(path), content.model_dump_json(indent=1).encode())

    @classmethod
    def with_fov(cls, width: int, height: int, degrees: float = 50.0) -> Self:
        """A camera at the origin whose shorter side spans `degrees`."""
        focal = min(width, height) / 2 / math.tan(math.radians(degrees) / 2)
        return cls(width, height, focal, focal, width / 2, height / 2)

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def intrinsics(self) -> np.ndarray:
        """(4,) fx, fy, cx, cy."""
        return np.array([self.fx, self.fy, self.cx, self.cy], np.float64)

    @property
    def rotation(self) -> np.ndarray:
        """(3, 3); its rows are the camera's right, down and forward in the world."""
        return self.world_to_camera[:3, :3]

    @property
    def position(self) -> np.ndarray:
        """(3,) in the world."""
        return -self.rotation.T @ self.world_to_camera[:3, 3]

    def posed(self, position: ArrayLike, rotation: np.ndarray) -> Self:
        matrix = np.eye(4)
        matrix[:3, :3] = rotation
        matrix[:3, 3] = -rotation @ np.asarray(position)
        return replace(self, world_to_camera=matrix)

    def looking_at(self, position: ArrayLike, target: ArrayLike, up: ArrayLike) -> Self:
        forward = unit(np.subtract(target, position))
        right = unit(np.cross(forward, np.asarray(up)))
        return self.posed(position, np.array([right, np.cross(forward, right), forward]))

    def resized(self, width: int, height: int) -> Self:
        """The same field of view on another number of pixels."""
        x, y = width / self.width, height / self.height
        fx, fy, cx, cy = (self.intrinsics * (x, y, x, y)).tolist()
        return replace(self, width=width, height=height, fx=fx, fy=fy, cx=cx, cy=cy)

    def scaled(self, factor: float) -> Self:
        return self.resized(*(max(1, round(side * factor)) for side in self.size))

    def project(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) world points to (..., 3) pixel x, pixel y and camera z."""
        local = points @ self.rotation.T + self.world_to_camera[:3, 3]
        z = local[..., 2:]
        pixels = local[..., :2] / np.where(z == 0, 1e-30, z) * (self.fx, self.fy)
        return np.concatenate([np.add(pixels, (self.cx, self.cy)), z], axis=-1)

    def sees(self, points: np.ndarray) -> np.ndarray:
        """(...,) whether (..., 3) world points lie in front, and within the picture."""
        seen = self.project(points)
        return np.asarray(((seen > 0) & (seen < (*self.size, np.inf))).all(axis=-1))

    def unproject(self, x: ArrayLike, y: ArrayLike, z: float) -> np.ndarray:
        """(..., 3) world points seen at pixels (x, y), at camera depth z."""
        x, y = np.subtract(x, self.cx) / self.fx, np.subtract(y, self.cy) / self.fy
        return np.stack([x, y, np.ones_like(x)], axis=-1) * z @ self.rotation + self.position

    def matches(self, other: Camera) -> bool:
        """Whether the two draw the same picture, allowing for rounding in a file."""
        return bool(
            self.size == other.size
            and np.allclose(self.intrinsics, other.intrinsics, rtol=1e-7, atol=1e-4)
            and np.allclose(self.world_to_camera, other.world_to_camera, rtol=1e-7, atol=1e-7)
        )


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)
