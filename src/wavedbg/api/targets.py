"""Choosing the GPU to compile for, and the device to run on."""

from wavedbg.errors import InputError
from wavedbg.isa import Arch
from wavedbg.target import Target

DEFAULT_DEVICE = "soft"


def parse_arch(name: str) -> Arch:
    try:
        return Arch(name)
    except ValueError:
        raise InputError(f"the architecture is {' or '.join(Arch)}, not {name!r}") from None


def check_device(name: str) -> None:
    if name != DEFAULT_DEVICE:
        raise InputError(f"the device {name!r} is not supported; only 'soft', the software GPU, is")


def open_device(name: str = DEFAULT_DEVICE) -> Target:
    check_device(name)
    from wavedbg.softgpu import SoftGpu  # brings in LLVM

    return SoftGpu()
