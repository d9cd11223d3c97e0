"""Fits Gaussian splats to views: one loop, with a learner for the CPU and one for CUDA."""
