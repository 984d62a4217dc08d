"""Triton's kernels, compiled by Triton for a real GPU and launched on ours."""
