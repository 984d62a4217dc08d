"""`wavedbg doctor`, and `--device`. Every process here sees a virtual card and nothing else."""

import ctypes
import json

import numpy as np
import pytest

import wavedbg as api
from tests.support.cli import EXAMPLES, wavedbg
from tests.support.machines import device_on, state, system_of, wavedbg_on
from wavedbg.amdgpu import CardError, System, doctor
from wavedbg.amdgpu.selftest.bench import Probes
from wavedbg.amdgpu.target import Radeon
from wavedbg.isa import Arch
from wavedbg.virtualcard import Card, Machine

SAXPY = EXAMPLES / "saxpy.toml"


def failures(system, node):
    checks = doctor.examine(system, node)
    return {
        check.name: f"{check.found}; {check.fix}" for check in checks if check.verdict == "fail"
    }


@pytest.mark.parametrize("arch", list(Arch))
def test_a_machine_that_is_set_up(arch):
    result = wavedbg("doctor", "--device", "virtual", "--arch", arch, "--json")
    assert (result.status, result.json["ready"]) == (0, True)
    checks = {check["name"]: check for check in result.json["checks"]}
    assert {"root", "debugfs", "lockdown", "lockup_timeout", "isolation", "chip"} < checks.keys()
    assert {(check["verdict"], check["fix"]) for check in checks.values()} == {("pass", None)}
    assert checks["chip"]["found"].startswith(arch)


@pytest.mark.parametrize(
    ("machine", "fixes"),
    [
        (Machine(root=False), {"root": "sudo"}),
        (Machine(debugfs=False), {"debugfs": "mount -t debugfs"}),
        (Machine(lockdown="integrity"), {"lockdown": "Secure Boot", "debugfs": "lockdown off"}),
        (Machine(lockup_timeout=""), {"lockup_timeout": "amdgpu.lockup_timeout=10000,-1,"}),
        (Machine(command_line="ro quiet"), {"lockup_timeout": "only the first value, 10000,"}),
        (Machine(earlier_card="amdgpu"), {"lockup_timeout": "card alone, /dev/dri/renderD190"}),
        (Machine(enforce_isolation=True), {"isolation": "enforce_isolation"}),
        (Machine(gc_version=(10, 3, 0)), {"chip": "10.3.0 is neither gfx1100"}),
        (Machine(gc_version=(11, 0, 2)), {"chip": "11.0.2 is neither gfx1100"}),
    ],
)
def test_each_fault_is_named_with_its_fix_and_refused_before_any_write(machine, fixes):
    with Card(Arch.GFX1100, machine) as card:
        before, found = state(card), failures(system_of(card), card.node)
        assert found.keys() == fixes.keys()
        probes = Probes(card.arch)
        with pytest.raises(CardError, match="left alone") as refusal:
            Radeon(lambda _: device_on(card)).start(
                probes.dispatch("quiet", 0, 0), probes.mappings(), deterministic=True
            )
        for name, fix in fixes.items():
            assert fix in found[name]
            assert found[name] in str(refusal.value)
        assert (state(card), card.register_writes) == (before, [])


# As amdgpu_device_get_job_timeout_settings reads them in Linux 6.12.
@pytest.mark.parametrize(
    ("setting", "milliseconds"),
    [
        ("", 0),
        ("-1", 0),
        ("10000,-1", -1),
        ("0,0,-1,-1", 0),
        (",-1", 0),
        ("1,0x100", 256),
        ("1,010,5", 8),
        ("1,soon", 0),
    ],
)
def test_the_timeout_of_compute_jobs(setting, milliseconds):
    assert doctor.compute_timeout(setting) == milliseconds


@pytest.mark.parametrize(
    ("command_line", "is_fit"),
    [
        ('ro amdgpu.lockup-timeout="10000,-1" quiet', True),
        ("amdgpu.lockup_timeout=10000,-1 amdgpu.lockup_timeout=10000", False),
        ("amdgpu.lockup_timeout=5000,-1", False),  # the module has been loaded again since
        ("ro -- amdgpu.lockup_timeout=10000,-1", False),
    ],
)
def test_sysfs_keeps_one_timeout_so_the_rest_come_from_the_command_line(command_line, is_fit):
    with Card(Arch.GFX1100, Machine(command_line=command_line, earlier_card="i915")) as card:
        system = system_of(card)
        assert system.text("/sys/module/amdgpu/parameters/lockup_timeout") == "10000"
        assert list(failures(system, card.node)) == ([] if is_fit else ["lockup_timeout"])


def test_the_command_finds_the_card_and_says_what_to_do():
    with Card(Arch.GFX1201, Machine(lockup_timeout="10000,5000")) as card:
        result = wavedbg_on(card, "doctor")
    assert result.returncode == 1
    assert "FAIL  lockup_timeout  the kernel would kill a stopped job after 5 s\n" in result.stdout
    assert "Fix: add amdgpu.lockup_timeout=10000,-1,10000,10000 to" in result.stdout
    assert result.stdout.endswith(f"\n{card.node} fails 1 check.\n")


def test_no_libdrm():
    def load(name):
        return ctypes.CDLL(f"/nonexistent/{name}")

    found = failures(System(load), "/dev/dri/renderD191")
    assert list(found) == ["libdrm"]
    assert "libdrm-amdgpu1" in found["libdrm"]


def test_a_node_that_is_absent_or_no_card(tmp_path):
    with Card(Arch.GFX1100) as card, (tmp_path / "plain").open("w") as plain:
        system = system_of(card)
        assert (
            "there is no /dev/dri/renderD190" in failures(system, "/dev/dri/renderD190")["device"]
        )
        assert "not a GPU's render node" in failures(system, plain.fileno())["device"]


def test_code_for_another_chip():
    with Card(Arch.GFX1201) as card:
        result = wavedbg_on(card, "run", SAXPY, "--device", card.node, "--json")
        assert (result.returncode, card.register_writes) == (2, [])
    assert json.loads(result.stdout)["error"] == (
        f"{card.node} is a gfx1201, and the code is for gfx1100; build it with --arch gfx1201"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["doctor", "--device", "soft"], "needs no card"),
        (["selftest", "--device", "soft"], "needs no card"),
        (["doctor", "--device", "virtual", "--arch", "gfx900"], "gfx1100 or gfx1201"),
        (["doctor", "--device", "gpu", "--arch", "gfx1100"], "a real card has its own"),
        (["doctor", "--device", "gpu"], "soft, virtual or a render node"),
        (["selftest", "--device", "virtual", "--only", "luck"], "there is no line 'luck'"),
        (["selftest", "--device", "virtual", "--report", "/nonexistent/r"], "cannot write"),
    ],
)
def test_bad_usage(arguments, message):
    result = wavedbg(*arguments)
    assert result.status == 2
    assert message in result.err


@pytest.mark.parametrize("arch", list(Arch))
def test_the_virtual_card_is_the_chip_that_the_code_is_for(arch):
    x, y = np.arange(100, dtype=np.float32), np.ones(100, np.float32)
    kernel = api.load(EXAMPLES / "saxpy.cl", arch=arch)["saxpy"]
    kernel.launch(x, y, 2.0, 100, groups=2, group_size=64, device="virtual").run()
    assert np.array_equal(y, 2 * x + 1)
