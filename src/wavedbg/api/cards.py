"""Cards, real or virtual: reaching one, examining its machine, and testing it."""

import json
import os
import platform
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

from wavedbg.amdgpu import System, doctor
from wavedbg.amdgpu.device import Device
from wavedbg.amdgpu.doctor import Check, Verdict
from wavedbg.api.targets import DEFAULT_DEVICE, VIRTUAL, check_device, open_device, parse_arch
from wavedbg.errors import InputError
from wavedbg.isa import Arch
from wavedbg.program.writing import check_destination, write_whole

__all__ = ["Check", "Verdict", "examine", "open_card", "reach", "self_test"]

_REPORT_VERSION = 1


def open_card(name: str, arch: Arch) -> Device:
    """A virtual card is made for `arch`, and lasts until the device is closed."""
    with ExitStack() as stack:
        system, node = reach(name, arch, stack)
        return Device(system, node, stack.pop_all())


def examine(name: str | None, arch: str | None) -> tuple[str, list[Check]]:
    """The device's name, and the doctor's checks. Given no name, it looks for a card."""
    with ExitStack() as stack:
        system, node = _choose(name, arch, stack)
        return name or node, doctor.examine(system, node)


def self_test(
    name: str | None, arch: str | None, only: Sequence[str], path: Path, report: dict[str, Any]
) -> Iterator[Check]:
    """Yield each line, and keep `report` and its file up to date in case the next one hangs."""
    from wavedbg.amdgpu.selftest import lines
    from wavedbg.amdgpu.selftest.bench import Probes

    if unknown := [line for line in only if line not in lines.LINES]:
        raise InputError(f"there is no line {unknown[0]!r}; they are {', '.join(lines.LINES)}")
    check_destination(path)
    with ExitStack() as stack:
        system, node = _choose(name, arch, stack)
        with Device(system, node) as device:
            doctor.require(device)
            report |= {**_describe(device, virtual=name == VIRTUAL), "complete": False, "lines": []}
            probes = Probes(device.arch)
        _save(report, path)
        for check in lines.run(lambda: Device(system, node), probes, open_device(), only):
            report["lines"].append(
                {key: asdict(check)[key] for key in ("name", "verdict", "found")}
            )
            _save(report, path)
            yield check
    report["complete"] = True
    _save(report, path)


def _choose(name: str | None, arch: str | None, stack: ExitStack) -> tuple[System, str]:
    if name == DEFAULT_DEVICE:
        raise InputError(f"the software GPU needs no card; name a render node, or {VIRTUAL}")
    if arch is not None and name != VIRTUAL:
        raise InputError(f"--arch chooses the chip of --device {VIRTUAL}; a real card has its own")
    return reach(name, parse_arch(arch or Arch.GFX1100), stack)


def reach(name: str | None, arch: Arch, stack: ExitStack) -> tuple[System, str]:
    """The machine that a card is in, and its node. A virtual one lasts as long as the stack."""
    if name == VIRTUAL:
        from wavedbg.virtualcard import Card

        card = stack.enter_context(Card(arch))
        return System(card.load, card.environment, lambda: card.log), card.node
    if name is not None:
        check_device(name)
    if platform.system() != "Linux":
        raise InputError("a card can be used only under Linux")
    system = System()
    return system, name or doctor.find_node(system)


def _describe(device: Device, *, virtual: bool) -> dict[str, Any]:
    """The kind of card and software, and nothing that tells one machine or user from another."""
    release = re.match(r"[0-9.]*", os.uname().release)  # what follows is the builder's own choice
    return {
        "version": _REPORT_VERSION,
        "wavedbg": metadata.version("wavedbg"),
        "virtual": virtual,
        "arch": device.arch,
        "pci_device": f"{device.info.device_id:#06x}",
        "pci_revision": f"{device.info.pci_rev:#04x}",
        "compute_units": device.info.cu_active_number,
        "linux": release and release[0],
        "amdgpu": "{}.{}".format(*device.interface),
    }


def _save(report: dict[str, Any], path: Path) -> None:
    write_whole(path, lambda file: file.write(json.dumps(report, indent=1).encode() + b"\n"))
