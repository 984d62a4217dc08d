"""The command line as it was released. These tables may gain, and must never lose or change."""

import json
from pathlib import Path

import click
import numpy as np
import pytest

from tests.support.cli import EXAMPLES, each, wavedbg
from tests.support.programs import write
from wavedbg.ui import commands

VERSION_1 = Path(__file__).parent / "launch_files" / "version-1"

# `=` marks an option that takes a value, and `...` one that may be repeated.
SOURCE = "--kernel= -D=... -I=... --cflag=... --spec=... --json"
FILE = f"{SOURCE} --arch= -O= --wave-size="
GRID = "--groups= --group-size= --arg=... --lds= --device="
CHOICE = "--only=... --skip=... --also=... --suppress=..."
CONSOLE = f"-ex=... --ex=... -x=... --batch -batch --tui --check {CHOICE}"
OPTIONS = {
    "debug": f"{FILE} {GRID} {CONSOLE} --seed=",
    "run": f"{FILE} {GRID} --save=...",
    "check": f"{FILE} {GRID} {CHOICE} --seed= --sarif=",
    "diff": f"{SOURCE} {GRID} --arch=... -O=... --wave-size=... --seed=... --rtol= --atol=",
    "exec": f"{CONSOLE} --arch= --device= --debug --kernel= --dispatch= --capture= -O="
    " --first-config",
    "info": FILE,
    "disasm": FILE,
    "dap": "",
    "decode-isa": "--arch= --wave-size= --json",
    "run-isa": "--arch= --wave-size= --json --subset= --words=",
    "doctor": "--device= --arch= --json",
    "selftest": "--device= --arch= --json --only=... --report=",
}

RACY = """\
kernel void k(global int *out) {
    if (get_group_id(0) == 0)
        out[0] = out[1] + get_max_sub_group_size();
    else
        out[1] = 7;
}
"""
SAXPY, OVERRUN = EXAMPLES / "saxpy.toml", EXAMPLES / "overrun.toml"
RACE = ["k.cl", "-O0", "--groups", "2", "--group-size", "64", "--arg", "zeros:i32:2"]

# The fields of each object, by its path from the top. That of a list leads to its first item.
LAUNCH = "kernel arch wave_size compiler instrumented groups group_size"
POSITION = "file line function pc instruction workgroup wave exec"
FAULT = f"{POSITION} kind message lanes argument"
PLACE = "message file line function pc label instruction"
KERNEL = (
    "name symbol arch wave_size entry kernarg_size sgprs vgprs lds scratch group_size"
    " max_group_size unsupported arguments"
)
OPERAND = "name value text kind description file line followed"
FIELDS = {
    "run": (["run", OVERRUN], {"": f"{LAUNCH} fault status seconds output saved", "fault": FAULT}),
    "debug": (
        ["debug", OVERRUN, "--batch", "-ex", "continue"],
        {
            "": f"{LAUNCH} fault commands stop",
            "fault": FAULT,
            "commands": "command output error",
            "stop": f"{POSITION} reason breakpoints",
        },
    ),
    "check": (
        ["check", *RACE],
        {
            "": f"{LAUNCH} seconds output interrupted findings",
            "findings": f"{PLACE} kind severity workgroup wave lanes count notes moment command"
            " fatal",
            "findings.notes": PLACE,
        },
    ),
    "diff": (
        ["diff", *RACE, "--wave-size", "32,64"],
        {
            "": "equal mismatches runs",
            "mismatches": "name size count index values",
            "runs": f"{LAUNCH} label opt seed fault origin",
            "runs.origin": "subject value text steps end nan infinity findings",
            "runs.origin.steps": "number file line source function pc instruction workgroup wave"
            " lane iteration name value expression operands folded",
            "runs.origin.steps.operands": OPERAND,
            "runs.origin.end": OPERAND,
        },
    ),
    "info": (
        ["info", SAXPY],
        {
            "": "file arch compiler kernels",
            "kernels": KERNEL,
            "kernels.arguments": "name type kind offset size",
        },
    ),
    "info of a shader": (
        ["info", VERSION_1 / "shader.toml"],
        {
            "kernels": f"{KERNEL} instrumented push_constants bindings specialisation_constants",
            "kernels.bindings": "set binding name kind used declarations",
            "kernels.specialisation_constants": "id name type value",
        },
    ),
    "disasm": (
        ["disasm", SAXPY],
        {"": "arch instructions", "instructions": "address size text symbol file line"},
    ),
    "decode-isa": (
        ["decode-isa", "0xbfb00000"],
        {"": "arch wave_size instructions", "instructions": "offset size words text error"},
    ),
    "run-isa": (
        ["run-isa", "--words", "0xbfb00000"],
        {"": "arch wave_size subset halted retired error pc scc exec vcc m0 sgpr vgpr"},
    ),
    "doctor": (
        ["doctor", "--device", "virtual"],
        {"": "device ready checks", "checks": "name verdict found fix"},
    ),
    "selftest": (
        ["selftest", "--device", "virtual", "--only", "step"],
        {
            "": "version wavedbg virtual arch pci_device pci_revision compute_units linux amdgpu"
            " complete lines",
            "lines": "name verdict found",
        },
    ),
    "bad input": (["run", "absent.cl"], {"": "error"}),
}


@pytest.fixture(autouse=True)
def _in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def spellings(command):
    options = (each for each in command.params if isinstance(each, click.Option))
    return {
        name + "=" * (not option.is_flag) + "..." * option.multiple
        for option in options
        for name in option.opts
    }


def test_commands_and_their_options():
    found = {name: spellings(command) for name, command in commands.wavedbg.commands.items()}
    assert found == {name: set(options.split()) for name, options in OPTIONS.items()}


def test_the_manual_names_every_option():
    page = (EXAMPLES.parent / "docs" / "cli.md").read_text()
    page += (EXAMPLES.parent / "docs" / "exec.md").read_text()
    words = set(page.translate(str.maketrans("`[]", "   ")).split())
    assert {option.rstrip("=.") for option in " ".join(OPTIONS.values()).split()} <= words


@pytest.mark.parametrize(("arguments", "objects"), FIELDS.values(), ids=FIELDS)
def test_json_fields(tmp_path, arguments, objects):
    write(tmp_path, "k.cl", RACY)
    whole = wavedbg(*arguments, "--json").json
    for path, fields in objects.items():
        part = whole
        for key in filter(None, path.split(".")):
            part = part[key][0] if isinstance(part[key], list) else part[key]
        assert set(part) == set(fields.split()), path


def test_json_is_strict_about_infinity():
    result = wavedbg("info", VERSION_1 / "shader.toml", "--spec", "LIMIT=inf", "--json")
    (kernel,) = json.loads(result.out, parse_constant=pytest.fail)["kernels"]
    assert [each["value"] for each in kernel["specialisation_constants"]] == [4, True, "inf"]


def test_a_launch_file_of_version_1():
    saves = each("--save", *(f"{name}={name}.npy" for name in ("out", "noise", "dice", "spare")))
    result = wavedbg("run", VERSION_1 / "every-key.toml", *saves, "--json").json
    shape = [result[key] for key in ("kernel", "arch", "wave_size", "groups", "group_size")]
    assert shape == ["gather<3>", "gfx1201", 64, [2, 1, 1], [4, 1, 1]]
    assert "gather.hip at -O1" in wavedbg("info", VERSION_1 / "every-key.toml").out
    i = np.arange(8).reshape(2, 4)
    assert np.array_equal(np.load("out.npy"), 3 * 10 * i + ord("a") + i + i * (i + 8) - 7 + 21000)
    # From NumPy 2's default_rng, seeded with the CRC-32 of each name.
    assert (np.load("noise.npy") * 2**24).tolist() == [4972577, 9039013]
    assert np.load("dice.npy").tolist() == [-19, 26, -100, -11]
    assert np.load("spare.npy").tolist() == [0xCD, 0xCD]


def test_a_shaders_launch_file_that_states_no_version():
    assert wavedbg("run", VERSION_1 / "shader.toml", "--save", "data=data.npy").status == 0
    assert np.load("data.npy").tolist() == [-10, -11, -12, -13]
