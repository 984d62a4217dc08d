"""The test shaders, and the tools for them."""

import os
import subprocess
from pathlib import Path
from unittest import mock

import wavedbg
from tests.support import mesa
from tests.support.editors import from_conda_forge

SOURCES = Path(__file__).parents[1] / "shaders/sources"


def load(path, arch="gfx1100", driver=None, **options):
    """A shader's one kernel, compiled by the oldest Mesa that knows `arch`."""
    with mock.patch.dict(os.environ, driver or mesa.radv(arch)):
        return wavedbg.load(SOURCES / path, arch, **options).kernel()


def with_new_tools():
    """What to add to the environment. Debian 12's glslang predates cooperative matrices."""
    return {"PATH": f"{from_conda_forge('glslang=16.6.0') / 'bin'}:{os.environ['PATH']}"}


def glslang(source, output, *flags):
    command = ["glslangValidator", "-V", *flags, "-o", output, source]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return output


def line_of(name, text):
    """The number of the one line that holds `text`."""
    lines = (SOURCES / name).read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if text in line)
    return number
