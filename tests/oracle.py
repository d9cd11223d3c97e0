"""A slow, obvious float64 splat renderer: every Gaussian at every pixel, one rule a line."""

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import sph_harm_y


def sh_basis(direction, degree):
    """Real harmonics with the Condon-Shortley phase, from SciPy's complex ones."""
    polar, azimuth = np.arccos(direction[2]), np.arctan2(direction[1], direction[0])
    basis = []
    for band in range(degree + 1):
        for m in range(-band, band + 1):
            value = sph_harm_y(band, abs(m), polar, azimuth)
            basis.append(value.real if m == 0 else 2**0.5 * (value.imag if m < 0 else value.real))
    return np.array(basis)


def render(splats, camera, stop=1e-4):
    """Colour (H, W, 3), alpha (H, W) and depth (H, W). A pixel ends at transmittance `stop`."""
    width, height = camera.size
    fx, fy, cx, cy = camera.intrinsics
    pixels = np.stack(np.meshgrid(np.arange(width) + 0.5, np.arange(height) + 0.5), axis=-1)
    colour, depth = np.zeros((height, width, 3)), np.zeros((height, width))
    transmittance, running = np.ones((height, width)), np.ones((height, width), bool)
    local = splats.means.astype(float) @ camera.rotation.T + camera.world_to_camera[:3, 3]
    for i in np.argsort(local[:, 2].astype(np.float32), kind="stable"):
        x, y, z = local[i]
        if z < 0.01:
            continue
        axes = Rotation.from_quat(splats.quats[i], scalar_first=True).as_matrix() * splats.scales[i]
        u = np.clip(x / z, -(cx + 0.15 * width) / fx, (1.15 * width - cx) / fx)
        v = np.clip(y / z, -(cy + 0.15 * height) / fy, (1.15 * height - cy) / fy)
        jacobian = np.array([[fx / z, 0, -fx * u / z], [0, fy / z, -fy * v / z]])
        half = jacobian @ camera.rotation @ axes
        sharp = half @ half.T
        covariance = sharp + 0.3 * np.eye(2)
        opacity = float(splats.opacities[i])
        if splats.antialiased:
            opacity *= np.sqrt(max(np.linalg.det(sharp), 0) / np.linalg.det(covariance))
        offset = pixels - (fx * x / z + cx, fy * y / z + cy)
        falloff = 0.5 * ((offset @ np.linalg.inv(covariance)) * offset).sum(axis=-1)
        alpha = np.minimum(0.999, opacity * np.exp(-falloff))
        alpha[alpha < 1 / 255] = 0
        running &= transmittance * (1 - alpha) > stop
        weight = alpha * transmittance * running
        direction = splats.means[i] - camera.position
        basis = sh_basis(direction / np.linalg.norm(direction), splats.sh_degree)
        colour += weight[..., None] * np.maximum(basis @ splats.sh[i] + 0.5, 0)
        depth += weight * z
        transmittance -= weight
    alpha = 1 - transmittance
    return colour, alpha, depth / np.maximum(alpha, 1e-10)
