"""An installed copy works away from the checkout, with nothing but Python on the machine."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin"


def check_installed(programs, folder):
    shutil.copytree(ROOT / "examples", folder / "examples")
    bare = {"PATH": "/nonexistent", "HOME": str(folder), "WAVEDBG_DEVICE_LIBS": "builtin"}
    arguments = re.search(r"bin/wavedbg (debug .*)", (ROOT / "README.md").read_text())[1]
    wavedbg, options = programs / "wavedbg", {"cwd": folder, "env": bare, "input": ""}
    assert "saxpy.cl:7, workgroup (0,0,0)" in run(wavedbg, *shlex.split(arguments), **options)
    for example in ("rms_norm", "squares"):  # HIP and assembly
        assert "ziglang" in run(wavedbg, "run", f"examples/{example}.toml", **options)


def test_from_a_wheel_and_from_a_git_url(programs, tmp_path):
    """One test, so that the dependencies are installed once."""
    run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path / "dist", ROOT)
    run(programs / "pip", "install", *tmp_path.glob("dist/*.whl"))
    check_installed(programs, tmp_path / "wheel")

    run(programs / "pip", "uninstall", "--yes", "wavedbg")
    run(programs / "pip", "install", f"git+{ROOT.as_uri()}")
    check_installed(programs, tmp_path / "git")
