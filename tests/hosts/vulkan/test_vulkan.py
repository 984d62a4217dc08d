"""Unmodified Vulkan programs under `exec`, against the same programs on lavapipe."""

import os
import re
import signal
from pathlib import Path

import numpy as np
import pexpect
import pytest

from tests.support import mesa, vulkan
from tests.support.cli import COMMAND, each, wavedbg
from tests.support.vulkan import EVERYTHING, LOST, on_lavapipe, under_exec, values
from wavedbg.errors import InputError
from wavedbg.hosts.vulkan.commands import Bound
from wavedbg.hosts.vulkan.objects import Objects
from wavedbg.virtualcard import shim

ARCHES = ["gfx1100", "gfx1201"]


@pytest.fixture(scope="session")
def compute(tmp_path_factory):
    return vulkan.build(tmp_path_factory.mktemp("vulkan"))


def debugged(program, *commands, options=(), **more):
    result = under_exec(program, *options, "--batch", *each("-ex", *commands), **more)
    assert result.returncode == 0, result.stderr
    return result.stdout + result.stderr


@pytest.mark.parametrize("arch", ARCHES)
def test_a_program_computes_what_it_does_on_lavapipe(compute, arch):
    result = under_exec([*compute, *EVERYTHING], arch=arch)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == on_lavapipe([*compute, *EVERYTHING])
    assert len(result.stdout.splitlines()) == 13


def test_a_program_keeps_its_blas_threads(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    assert under_exec(["sh", "-c", "echo ${OPENBLAS_NUM_THREADS-unset}"]).stdout == "unset\n"


def test_the_newer_mesa_drives_the_older_card(compute):
    result = under_exec([*compute, "chain"], environment=mesa.backports())
    assert result.stdout == on_lavapipe([*compute, "chain"]), result.stderr


@pytest.mark.long
@pytest.mark.parametrize("arch", ARCHES)
@pytest.mark.parametrize("options", [["-O0"], ["--check"]])
def test_so_it_does_instrumented_or_checked_on_the_newer_mesa(compute, arch, options):
    program = [*compute, *EVERYTHING, "many"]
    result = under_exec(program, *options, arch=arch, environment=mesa.backports())
    assert (result.returncode, result.stdout) == (0, on_lavapipe(program)), result.stderr


@pytest.mark.parametrize("arch", [pytest.param("gfx1100", marks=pytest.mark.long), "gfx1201"])
def test_wgpu_computes_what_it_does_on_lavapipe(arch):
    result = under_exec(vulkan.WGPU, arch=arch)
    sums = (np.arange(256) ** 2).reshape(4, 64).cumsum(axis=1)
    assert result.stdout.split() == list(map(str, sums.flat)), result.stderr
    assert result.stdout == on_lavapipe(vulkan.WGPU)
    assert "Loader" not in result.stderr


@pytest.mark.long
def test_wgpu_is_told_when_it_draws():
    result = under_exec([*vulkan.WGPU, "texture"])
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert "draws are not supported" in result.stderr


@pytest.mark.long
def test_wgsl_is_debugged_by_line_and_label():
    commands = "break 14 if own == 3", "continue", "print sum", "info buffers", "delete", "continue"
    text = debugged(vulkan.WGPU, *commands, options=["--kernel", "summing"])
    assert values(text) == [str(0 + 1 + 4 + 9)]
    assert "binding 0: 'input'" in text


@pytest.mark.parametrize("arch", ["gfx1100", pytest.param("gfx1201", marks=pytest.mark.long)])
def test_a_breakpoint_waits_for_its_shader_and_finds_names(compute, arch):
    text = debugged(
        [*compute, "chain"],
        *("break add.comp:12", "continue", "print weight", "print term[3]"),
        *("info dispatches", "info buffers", "delete", "continue"),
        arch=arch,
    )
    # The uniform is bound from word 64 on, and so, by its dynamic offset, is what was scaled.
    assert values(text) == ["64", str((64 + 3) * 3 + 5)]
    assert re.search(r"1 +scaling +\(4,1,1\).*finished.*scale.comp.*factor = 3, count = 256", text)
    assert re.search(r"term +uint\[128\].*set 1, binding 0: 'terms' \+ 256", text)
    assert "instrumented" in text
    assert on_lavapipe([*compute, "chain"]) in text


def test_every_way_to_bind_is_followed_and_the_drivers_shaders_are_hidden(compute):
    text = debugged(
        [*compute, "transfers", "descriptors"],
        *("break scale.comp:10 if i == 0", "continue", "continue"),
        *["print data[0]", "continue"] * 3,
        *("print data[0]", "info dispatches", "delete", "continue"),
    )
    assert values(text) == ["0", "64", "128", "192"]
    kernels = re.findall(r"^[ *] +\d+ +(\w+) +\(", text, re.MULTILINE)
    assert kernels == ["scaling"] * 3 + ["pushing"] * 2


def test_so_are_the_ways_that_vulkan_1_4_adds(tmp_path):
    program = vulkan.build(tmp_path, "recent")
    text = debugged(
        program,
        *("break scale.comp:10 if i == 64", "continue"),
        *["print data[i] * factor", "continue"] * 2,
        *("print data[i] * factor", "delete", "continue"),
        arch="gfx1201",
    )
    assert values(text) == [str(64 * 2), str((128 + 64) * 3), str((256 + 64) * 4)]
    assert on_lavapipe(program, mesa.newer_lavapipe) in text


def test_a_capture_runs_without_the_program(compute, tmp_path):
    capture, result = tmp_path / "third.wdb", tmp_path / "data.npy"
    options = "--kernel", "scale.comp", "--dispatch", "3", "--capture", capture
    assert under_exec([*compute, "descriptors"], *options).returncode == 0
    assert wavedbg("run", capture, "--save", f"data={result}").status == 0
    assert np.load(result).tolist() == [4 * word + 5 for word in range(128, 192)]


def test_checks_find_the_dispatches_that_overrun(compute):
    result = under_exec(
        [*compute, "chain", "descriptors", "overrun"], "--check", "--also=buffer-range"
    )
    assert result.returncode == 1
    assert set(re.findall(r"In dispatch (\d+)", result.stderr)) == {"10", "11"}
    assert "past the end of argument data (400 bytes)" in result.stderr
    assert "past the end of argument pointed (256 bytes)" in result.stderr
    assert re.findall(r"(\S+): error", result.stderr) == [
        "scale.comp:10",
        "scale.comp:11",
        "poke.comp:8",
    ]
    assert "-O 0 --dispatch 10 --check --also buffer-range -ex continue" in result.stderr


def test_a_program_whose_debugger_dies_is_not_left_waiting(compute, tmp_path):
    """The shell is tied to wavedbg, but the program that it starts is not."""
    os.mkfifo(output := tmp_path / "output")
    program = ["sh", "-c", 'setsid "$@" >"$0" & wait', str(output), *compute, "chain"]
    arguments = [*COMMAND[1:], "exec", "--debug", "--", *program]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with (
        pexpect.spawn(COMMAND[0], arguments, None, env=environment) as debugger,
        output.open() as out,
    ):
        debugger.expect("Stopped at the start")
        debugger.kill(signal.SIGKILL)
        assert out.read() == "device lost\n"


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ("draw", "vkCmdBeginRenderPass: draws are not supported"),
        ("image", "'paint' cannot run: main uses canvas: images"),
        ("invalid", "'invalid' cannot run: invalid SPIR-V"),
        ("stray", "Fault (out-of-bounds) in poke"),
        ("sparse", "in a part of argument data (131072 bytes) with no memory"),
    ],
)
def test_what_cannot_run_gets_a_message_and_a_lost_device(compute, scenario, message):
    result = under_exec([*compute, scenario])
    assert (result.returncode, result.stdout) == (LOST, "device lost\n")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_every_command_that_the_layer_refuses_has_a_reason():
    header = (Path(shim.__file__).parent / "layer.h").read_text()
    names = re.findall(r"X\((vk\w+)\)", header.partition("UNSUPPORTED(X)")[2].partition("\n\n")[0])
    assert "vkCmdCopyBufferToImage" in names
    for name in names:
        with pytest.raises(InputError, match=f"calls {name}: .* not supported"):
            Bound(Objects()).follow(name.encode().ljust(56, b"\0"))


def test_a_missing_or_old_driver_is_named_only_when_vulkan_is_used(compute):
    nowhere = dict.fromkeys(("XDG_DATA_DIRS", "XDG_CONFIG_DIRS"), "/nonexistent")
    result = under_exec(compute, environment=nowhere)
    assert result.returncode == LOST
    assert "install mesa-vulkan-drivers" in result.stderr
    result = under_exec(compute, arch="gfx1201", environment=mesa.stock())
    assert "too old for gfx1201, which needs 25.0" in result.stderr
    assert under_exec(["true"], environment=nowhere).stderr == ""


def test_a_mesa_that_does_not_know_the_card_is_named_too(compute, tmp_path):
    (manifest,) = mesa.stock().values()
    boastful = tmp_path / "radeon_icd.json"
    boastful.write_text(re.sub(r"1\.3\.\d+", "1.4.0", Path(manifest).read_text()))
    result = under_exec(compute, arch="gfx1201", environment={"VK_ICD_FILENAMES": str(boastful)})
    assert result.returncode == LOST
    assert "RADV finds no gfx1201" in result.stderr
