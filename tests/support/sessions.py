"""Kernels and launches through the public API."""

import numpy as np

import wavedbg
from tests.support.cli import EXAMPLES
from tests.support.programs import write

SCALE_LINE, STORE_LINE = 6, 7  # of examples/saxpy.cl


def kernel_of(folder, name, text, **options):
    return wavedbg.load(write(folder, name, text), **options).kernel()


def saxpy(x=None, y=None, n=100, **options):
    """Two workgroups of 64, so that the last wave is partly inactive."""
    x = np.arange(100, dtype=np.float32) if x is None else x
    y = np.full(100, 0.5, np.float32) if y is None else y
    kernel = wavedbg.load(EXAMPLES / "saxpy.cl", **{"opt": 0, **options})["saxpy"]
    return kernel.launch(x, y, 2.0, n, groups=(2,), group_size=(64,))
