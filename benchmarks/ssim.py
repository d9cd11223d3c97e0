"""The SSIM map of one RGB pair, against OpenCV and scikit-image on the same definition."""

from functools import partial

import cv2
import numpy as np
from common import median_seconds, row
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
    row("SSIM map", "ms", "times ours", "SSIM")
    for width, height in ((1920, 1080), (625, 434), (3840, 2160)):
        a = cv2.resize(rng.integers(0, 256, (135, 240, 3), np.uint8), (width, height))
        b = np.clip(a + rng.normal(0, 6, a.shape), 0, 255).astype(np.uint8)
        base = None
        for job, repeats in ((ours, 41), (opencv, 21), (scikit_image, 5)):
            seconds = median_seconds(partial(job, a, b), repeats)
            base = base or seconds
            cells = f"{1000 * seconds:.1f}", f"{seconds / base:.1f}", f"{job(a, b):.4f}"
            row(f"  {width}x{height}, {job.__name__}", *cells)


if __name__ == "__main__":
    main()
