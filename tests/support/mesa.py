"""The Vulkan drivers that the tests use. Run this module to download bookworm-backports' Mesa.

Debian 12's own Mesa predates gfx1201, so a newer one is unpacked beside it, not installed.
"""

import json
import os
import platform
import subprocess
import tempfile
from pathlib import Path

from tests.support.downloads import DOWNLOADS, private_apt

BACKPORTS = DOWNLOADS / "mesa"
_LIBRARIES = BACKPORTS / f"usr/lib/{platform.machine()}-linux-gnu"
_SOURCE = "deb http://deb.debian.org/debian bookworm-backports main\n"
_PACKAGES = ["mesa-vulkan-drivers", "libdrm2", "libdrm-amdgpu1"]


def _installed(driver):
    (manifest,) = Path("/usr/share/vulkan/icd.d").glob(f"{driver}_icd*.json")
    return {"VK_ICD_FILENAMES": str(manifest)}


def lavapipe():
    """What to add to a program's environment to run it on Mesa's CPU driver."""
    return _installed("lvp")


def stock():
    """The same for the installed RADV."""
    return _installed("radeon")


def backports():
    """The same for the newer RADV."""
    assert BACKPORTS.is_dir(), "run scripts/test, or python -m tests.support.mesa"
    return {"VK_ICD_FILENAMES": str(BACKPORTS / "radv.json"), "LD_LIBRARY_PATH": str(_LIBRARIES)}


def newer_lavapipe():
    return backports() | {"VK_ICD_FILENAMES": str(BACKPORTS / "lvp.json")}


def radv(arch):
    """The oldest of the two that knows `arch`."""
    return backports() if str(arch) == "gfx1201" else stock()


def download():
    DOWNLOADS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=DOWNLOADS) as temporary:
        folder = Path(temporary)
        (folder / "sources.list").write_text(_SOURCE)
        (folder / "lists/partial").mkdir(parents=True)
        apt = private_apt(folder)
        subprocess.run([*apt, "update"], check=True)
        wanted = [f"{package}/bookworm-backports" for package in _PACKAGES]
        subprocess.run([*apt, "download", *wanted], cwd=folder, check=True)
        tree = folder / "tree"
        for package in folder.glob("*.deb"):
            subprocess.run(["dpkg", "-x", package, tree], check=True)
        for name, driver in {"radv": "radeon", "lvp": "lvp"}.items():
            (shipped,) = tree.glob(f"usr/share/vulkan/icd.d/{driver}_icd*.json")
            manifest = json.loads(shipped.read_text())
            manifest["ICD"]["library_path"] = os.fspath(_LIBRARIES / f"libvulkan_{driver}.so")
            (tree / f"{name}.json").write_text(json.dumps(manifest))
        tree.rename(BACKPORTS)


if __name__ == "__main__" and not BACKPORTS.is_dir():
    download()
