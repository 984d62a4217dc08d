"""The hardware back end's lower half, on a virtual card that the test hosts."""

import os
import subprocess
from contextlib import ExitStack, contextmanager

from tests.support import kernel_headers
from tests.support.cli import COMMAND
from wavedbg.amdgpu import System
from wavedbg.amdgpu.device import Device
from wavedbg.amdgpu.selftest.bench import Bench, Probes
from wavedbg.softgpu import SoftGpu
from wavedbg.virtualcard.chip import Bank

PER_VMID = (
    *(f"SQ_SHADER_{base}_{half}" for base in ("TBA", "TMA") for half in ("LO", "HI")),
    "SPI_GDBG_PER_VMID_CNTL",
)
WATCHES = tuple(
    f"{unit}_WATCH{slot}_{part}"
    for unit in ("TCP", "SQ")
    for slot in range(4)
    for part in ("ADDR_H", "ADDR_L", "CNTL")
)


def system_of(card):
    return System(card.load, card.environment, lambda: card.log)


def device_on(card):
    return Device(system_of(card), card.node)


@contextmanager
def bench_on(card):
    with ExitStack() as stack:
        yield Bench(lambda: device_on(card), Probes(card.arch), SoftGpu(), 120, stack)


def address_of(card, name):
    """In dwords, by the kernel's headers."""
    gc = kernel_headers.registers(card.arch)
    return card.chip.design.segments[gc[f"reg{name}_BASE_IDX"]] + gc[f"reg{name}"]


def poke(card, name, value, vmid=0):
    card.chip.write_register(address_of(card, name), value, Bank(vmid=vmid))


def peek(card, name, vmid=0):
    return card.chip.read_register(address_of(card, name), Bank(vmid=vmid))


def state(card):
    """All that a debugger might leave changed."""
    return {
        "reserved": card.reserved_vmid,
        "gfxoff": card.gfxoff_holds,
        **{(name, vmid): peek(card, name, vmid) for name in PER_VMID for vmid in range(16)},
        **{name: peek(card, name) for name in WATCHES},
    }


def wavedbg_on(card, *arguments, **options):
    """As a user of a real card would run it. The process sees this card and no other."""
    command = [*COMMAND, *map(str, arguments)]
    environment = os.environ | card.environment
    return subprocess.run(command, env=environment, capture_output=True, text=True, **options)


def used(card):
    """Leave something in the registers, so that zeroing them is not restoring them."""
    for vmid in range(16):
        for index, name in enumerate(PER_VMID[:4]):
            poke(card, name, 16 * index + vmid + 1, vmid)
    poke(card, "TCP_WATCH0_ADDR_H", 0x77)
    return card


def vmids_written(card, writes):
    """By the bank, and by the fields of the registers that serve all VMIDs."""
    gc, found = kernel_headers.registers(card.arch), set()
    for offset, bank, value in writes:
        found.add(bank)
        if offset == 4 * address_of(card, "SQ_CMD"):
            assert value & gc["SQ_CMD__CHECK_VMID_MASK"]
            found.add(value >> gc["SQ_CMD__VM_ID__SHIFT"])
        if offset == 4 * address_of(card, "TCP_WATCH0_CNTL") and value:
            found.add(value >> gc["TCP_WATCH0_CNTL__VMID__SHIFT"] & 15)
    return found
