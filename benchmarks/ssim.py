"""The SSIM map of one RGB pair, against OpenCV and scikit-image on the same definition."""

from functools import partial

import cv2
import numpy as np
from common import cost, line, median_seconds
from skimage.metrics import structural_similarity

from plenoscope.core.image import Image
from plenoscope.core.metrics import METRICS


def ours(a: np.ndarray, b: np.ndarray) -> float:
    return METRICS["ssim"](Image(a, 255), Image(b, 255)).value


def opencv(a: np.ndarray, b: np.ndarray) -> float:
    """Five float32 Gaussian blurs, as in OpenCV's quality module."""
    x, y = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32) for picture in (a, b))
    blur = partial(cv2.GaussianBlur, ksize=(11, 11), sigmaX=1.5)
    mean_x, mean_y = blur(x), blur(y)
    cross, squares = mean_x * mean_y, mean_x * mean_x + mean_y * mean_y
    covariance, variances = blur(x * y) - cross, blur(x * x) + blur(y * y) - squares
    ssim = (2 * cross + 6.5025) * (2 * covariance + 58.5225)
    ssim /= (squares + 6.5025) * (variances + 58.5225)
    return cv2.mean(ssim[5:-5, 5:-5])[0]


def scikit_image(a: np.ndarray, b: np.ndarray) -> float:
    x, y = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in (a, b))
    options = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 255}
    return structural_similarity(x, y, full=True, **options)[0]


def main() -> None:
    rng = np.random.default_rng(0)
    for width, height in ((625, 434), (1920, 1080), (3840, 2160)):
        a = cv2.resize(rng.integers(0, 256, (135, 240, 3), np.uint8), (width, height))
        b = np.clip(a + rng.normal(0, 6, a.shape), 0, 255).astype(np.uint8)
        own = cost(partial(ours, a, b), 41)
        peers = [("OpenCV", opencv, 21), ("scikit-image", scikit_image, 5)]
        for name, job, repeats in peers[: 1 + (width == 1920)]:
            assert abs(job(a, b) - ours(a, b)) < 1e-3
            line(
                f"SSIM map, {width}x{height}",
                own,
                name,
                median_seconds(partial(job, a, b), repeats),
            )


if __name__ == "__main__":
    main()
