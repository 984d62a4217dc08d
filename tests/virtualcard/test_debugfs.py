"""Registers and GFXOFF through debugfs, and the settings of the machine."""

import fcntl
import os
import struct

import pytest

from tests.support.drm import File, array, refusal
from tests.support.machines import address_of, peek
from wavedbg.isa import Arch
from wavedbg.virtualcard import Card, Machine
from wavedbg.virtualcard.kernel.uapi import OtherIoctl

DEBUGFS = "/sys/kernel/debug/dri/191"
SELECT = OtherIoctl.AMDGPU_DEBUGFS_REGS2_IOC_SET_STATE_V2
HOLD, ALLOW, VALUE = (struct.pack("I", number) for number in (0, 1, 0x1234))


@pytest.fixture
def registers(card):
    File(card, f"{DEBUGFS}/amdgpu_gfxoff").write(0, HOLD)
    return File(card, f"{DEBUGFS}/amdgpu_regs2")


def select_vmid(registers, vmid, request=SELECT):
    registers.call("ioctl", registers.fd, request, array("I", 1, *[0] * 8, vmid, 0))


def test_each_open_file_has_its_own_bank(card, registers):
    tba = 4 * address_of(card, "SQ_SHADER_TBA_LO")
    select_vmid(registers, 3)
    registers.write(tba, VALUE)
    assert [peek(card, "SQ_SHADER_TBA_LO", vmid) for vmid in (0, 3)] == [0, 0x1234]
    assert registers.read(tba, 8) == VALUE + bytes(4)
    assert File(card, f"{DEBUGFS}/amdgpu_regs2").read(tba, 4) == bytes(4)
    assert card.register_writes == [(tba, 3, 0x1234)]


def test_the_older_ioctl_forgets_the_vmid(card, registers):
    select_vmid(registers, 3, OtherIoctl.AMDGPU_DEBUGFS_REGS2_IOC_SET_STATE)
    registers.write(4 * address_of(card, "SQ_SHADER_TBA_LO"), VALUE)
    assert [peek(card, "SQ_SHADER_TBA_LO", vmid) for vmid in (0, 3)] == [0x1234, 0]


def test_bad_accesses_are_refused(card, registers):
    tba = 4 * address_of(card, "SQ_SHADER_TBA_LO")
    assert refusal(registers.read, tba + 2, 4) == refusal(registers.read, tba, 4100) == "EINVAL"
    assert refusal(registers.write, 0, VALUE) == "EIO"
    assert "no register" in card.log[-1]
    assert refusal(File(card, f"{DEBUGFS}/amdgpu_regs2", os.O_RDONLY).write, tba, VALUE) == "EBADF"
    registers.call("ioctl", registers.fd, SELECT, array("I", 0, 1, 0, 6, *[0] * 7))
    assert refusal(registers.read, tba, 4) == "EINVAL"  # there are six shader engines
    vram = File(card, f"{DEBUGFS}/amdgpu_vram")
    assert refusal(vram.read, 2, 4) == "EINVAL"
    assert refusal(vram.read, card.chip.memory.vram.size, 4) == "ENXIO"


def test_gfxoff_is_a_counter_that_closing_does_not_undo(card):
    tba, registers = 4 * address_of(card, "SQ_SHADER_TBA_LO"), File(card, f"{DEBUGFS}/amdgpu_regs2")
    registers.write(tba, VALUE)
    assert (registers.read(tba, 4), peek(card, "SQ_SHADER_TBA_LO")) == (b"\xff" * 4, 0)
    for word, holds in (HOLD, 1), (HOLD, 2), (ALLOW, 1), (ALLOW, 0), (ALLOW, 0):
        gfxoff = File(card, f"{DEBUGFS}/amdgpu_gfxoff")
        assert gfxoff.call("write", gfxoff.fd, word, 4) == 4
        gfxoff.close()
        assert card.gfxoff_holds == holds


def test_a_lock_lasts_until_its_file_is_closed(card, registers):
    other, at_once = File(card, f"{DEBUGFS}/amdgpu_regs2"), fcntl.LOCK_EX | fcntl.LOCK_NB
    registers.call("flock", registers.fd, at_once)
    assert refusal(other.call, "flock", other.fd, at_once) == "EAGAIN"
    registers.close()
    assert refusal(other.call, "flock", other.fd, at_once) is None


@pytest.mark.parametrize(
    ("machine", "name", "error"),
    [
        (Machine(root=False), "amdgpu_regs2", "EACCES"),
        (Machine(debugfs=False), "amdgpu_regs2", "ENOENT"),
        (Machine(lockdown="integrity"), "amdgpu_regs2", "ENOENT"),
        (Machine(lockdown="integrity"), "amdgpu_vram", "EPERM"),
    ],
)
def test_debugfs_depends_on_the_machine(machine, name, error):
    with Card(Arch.GFX1100, machine) as card:
        assert refusal(File, card, f"{DEBUGFS}/{name}") == error


def test_sysfs_shows_the_machine():
    machine = Machine(lockup_timeout="5000", enforce_isolation=True, gc_version=(10, 3, 0))
    device = "/sys/dev/char/226:191/device"
    expected = {
        "/sys/module/amdgpu/parameters/lockup_timeout": "5000\n",
        "/sys/module/amdgpu/parameters/enforce_isolation": "Y\n",
        f"{device}/enforce_isolation": "1\n",
        f"{device}/ip_discovery/die/0/GC/0/major": "10\n",
        f"{device}/ip_discovery/die/0/11/0/base_addr": "0x00001260\n0x0000A000\n",
    }
    with Card(Arch.GFX1100, machine) as card:
        files = {path: File(card, path, os.O_RDONLY) for path in expected}
        assert {path: file.read(0, 99).decode() for path, file in files.items()} == expected
        assert refusal(File, card, f"{device}/enforce_isolation") == "EACCES"
