"""The test shaders, and the tools for them."""

import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import wavedbg
from tests.support import mesa, programs
from tests.support.downloads import from_conda_forge, once, private_apt

SOURCES = Path(__file__).parents[1] / "shaders/sources"

_SUITES = "trixie", "trixie-backports"
_PYTHON = Path(sys.executable).resolve()


def load(path, arch="gfx1100", driver=None, **options):
    """A shader's one kernel, compiled by the oldest Mesa that knows `arch`."""
    with mock.patch.dict(os.environ, driver or mesa.radv(arch)):
        return wavedbg.load(SOURCES / path, arch, **options).kernel()


def with_new_tools():
    """What to add to the environment. Debian 12's glslang predates cooperative matrices."""
    return {"PATH": f"{from_conda_forge('glslang=16.6.0') / 'bin'}:{os.environ['PATH']}"}


def newest_mesa(scratch):
    """Debian 13's backports: what selects its RADV, and a Python that runs on its C library."""

    def install(folder):
        (folder / "lists/partial").mkdir(parents=True, exist_ok=True)
        (folder / "status").touch()  # with nothing installed, every dependency is fetched too
        sources = (f"deb http://deb.debian.org/debian {suite} main\n" for suite in _SUITES)
        (folder / "sources.list").write_text("".join(sources))
        apt = [*private_apt(folder), f"-oDir::State::status={folder}/status"]
        subprocess.run([*apt, "update"], check=True)
        fetch = ["install", "-y", "--download-only", "--no-install-recommends", "-t", _SUITES[-1]]
        subprocess.run([*apt, *fetch, "mesa-vulkan-drivers"], check=True)
        for package in folder.glob("archives/*.deb"):
            subprocess.run(["dpkg", "-x", package, folder], check=True)

    folder = once("newest-mesa", install)
    (loader,) = folder.glob("usr/lib/*-linux-gnu/ld-linux*")
    (manifest,) = folder.glob("usr/share/vulkan/icd.d/radeon_icd*.json")
    libraries = f"{loader.parent}:/usr/lib/{loader.parent.name}"
    python = scratch / "python"
    python.write_text(f'#!/bin/sh\nexec {loader} --library-path {libraries} {_PYTHON} "$@"\n')
    python.chmod(0o755)
    return {"VK_ICD_FILENAMES": str(manifest)}, python


def glslang(source, output, *flags):
    command = ["glslangValidator", "-V", *flags, "-o", output, source]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return output


def line_of(name, text):
    return programs.line_of((SOURCES / name).read_text(), text)
