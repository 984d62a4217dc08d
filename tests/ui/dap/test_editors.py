"""Clients that we did not write, and what we ship for editors."""

import json
import os
import shlex
import shutil
import subprocess
import time
import zipfile
from pathlib import Path

import pytest

from tests.support.cli import COMMAND, EXAMPLES
from tests.support.dap import SAXPY, SAXPY_ARGUMENTS
from tests.support.downloads import from_conda_forge, from_npm

ROOT = EXAMPLES.parent
HELIX_SNIPPET = ROOT / "editors/helix/languages.toml"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def command(tmp_path):
    """This checkout's `wavedbg`, as one executable file."""
    path = tmp_path / "wavedbg"
    path.write_text(f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
    path.chmod(0o755)
    return path


def test_microsoft_s_test_client(command):
    modules = from_npm("@vscode/debugadapter-testsupport@1.68.0")
    script, environment = Path(__file__).with_name("drive.js"), {"NODE_PATH": str(modules)}
    printed = run("node", script, command, SAXPY, *SAXPY_ARGUMENTS, env=os.environ | environment)
    assert printed == "finished\n"


def test_the_manual_has_the_helix_snippet_that_is_tested():
    assert HELIX_SNIPPET.read_text() in (ROOT / "docs/editors.md").read_text()


@pytest.mark.long
def test_the_extension_packages(tmp_path):
    vsce, package = from_npm("@vscode/vsce@2.32.0") / ".bin/vsce", tmp_path / "wavedbg.vsix"
    options = ["--no-dependencies", "--allow-missing-repository", "--skip-license"]
    run(vsce, "package", *options, "--out", package, cwd=ROOT / "editors/vscode")
    with zipfile.ZipFile(package) as archive:
        manifest = json.loads(archive.read("extension/package.json"))
        assert b"registerDebugAdapter" in archive.read(f"extension/{manifest['main']}")
    assert [each["type"] for each in manifest["contributes"]["debuggers"]] == ["wavedbg"]


@pytest.mark.long
def test_helix(command, tmp_path):
    helix = from_conda_forge("helix=25.07.1") / "bin/hx"
    (tmp_path / "helix").mkdir()
    shutil.copy(HELIX_SNIPPET, tmp_path / "helix")
    homes = {f"XDG_{name}_HOME": str(tmp_path) for name in ("CONFIG", "CACHE")}
    environment = os.environ | homes | {"PATH": f"{command.parent}:{os.environ['PATH']}"}

    def tmux(*arguments):
        options = ["-S", tmp_path / "socket", "-f", os.devnull, "-u"]
        return run("tmux", *options, *arguments, env=environment, cwd=EXAMPLES)

    def type_until(keys, wanted):
        tmux("send-keys", *keys)
        for _ in range(1200):
            if wanted in (screen := tmux("capture-pane", "-p")):
                return screen
            time.sleep(0.1)
        pytest.fail(f"{wanted!r} is not in\n{screen}")

    tmux("new-session", "-d", "-x", "120", "-y", "40", helix, "saxpy.cl:6")
    try:
        type_until([], "float scaled")
        type_until(["Space", "G", "b", "Escape"], "◯")
        type_until([":debug-start launch saxpy.toml", "Enter"], "stopped because of breakpoint")
        # This version forgets to select the thread of the first stop, whatever the adapter.
        type_until(["Space", "G", "s", "t"], "wave 0, workgroup (0,0,0), lane 0")
        type_until(["Enter"], "▶")
        type_until(["Space", "G", "n"], "1 sel  7:1")
        screen = type_until(["v"], "All lanes")
        assert "scaled = 0 ... 62, step 2" in screen
    finally:
        tmux("kill-server")
