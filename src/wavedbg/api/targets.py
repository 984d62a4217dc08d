"""Choosing the GPU to compile for, and the device to run on."""

import re

from wavedbg.errors import InputError
from wavedbg.isa import Arch
from wavedbg.target import Target

DEFAULT_DEVICE = "soft"
VIRTUAL = "virtual"

_NODE = re.compile(r"/dev/dri/(by-path/)?\w[\w:.-]*")


def parse_arch(name: str) -> Arch:
    try:
        return Arch(name)
    except ValueError:
        raise InputError(f"the architecture is {' or '.join(Arch)}, not {name!r}") from None


def check_device(name: str) -> None:
    if name not in (DEFAULT_DEVICE, VIRTUAL) and not _NODE.fullmatch(str(name)):
        raise InputError(
            f"the device is {DEFAULT_DEVICE}, {VIRTUAL} or a render node such as"
            f" /dev/dri/renderD128, not {name!r}"
        )


def open_device(name: str = DEFAULT_DEVICE) -> Target:
    check_device(name)
    if name == DEFAULT_DEVICE:
        from wavedbg.softgpu import SoftGpu  # brings in LLVM

        return SoftGpu()
    from wavedbg.amdgpu.target import Radeon
    from wavedbg.api.cards import open_card

    return Radeon(lambda arch: open_card(name, arch))
