"""Three rasterisers of Gaussian splats, all following gsplat's rules (docs/rendering.md)."""
