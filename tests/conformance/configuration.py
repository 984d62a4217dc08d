"""The ways in which one OpenCL source is built for the software GPU."""

import os
from typing import NamedTuple
from unittest import mock

import wavedbg
from tests.support.device_libraries import ROCM

ARCHS = ("gfx1100", "gfx1201")


class Configuration(NamedTuple):
    arch: str
    opt: int = 2
    wave_size: int = 32

    def __str__(self):
        return f"{self.arch} -O{self.opt} wave{self.wave_size}"

    def load(self, path, flags=(), libraries=ROCM):
        """With outside device libraries, so that no code that runs is of our writing."""
        with mock.patch.dict(os.environ, WAVEDBG_DEVICE_LIBS=str(libraries)):
            return wavedbg.load(path, self.arch, self.opt, self.wave_size, flags=flags)
