"""What the user has asked to be done with a program's dispatches."""

from dataclasses import dataclass
from pathlib import Path

from wavedbg.api.targets import DEFAULT_DEVICE, check_device, parse_arch
from wavedbg.errors import InputError
from wavedbg.program import npy

DEFAULT_ARCH = "gfx1100"


@dataclass(frozen=True)
class Settings:
    arch: str = DEFAULT_ARCH
    device: str = DEFAULT_DEVICE
    opt: int = 2  # at 0, a host may instrument shaders
    check: bool = False
    debug: bool = False
    kernel: str | None = None  # a glob
    dispatch: int | None = None  # from 1, among those that `kernel` picks
    capture: Path | None = None
    first_config: bool = False  # of a Triton autotuner's

    def __post_init__(self) -> None:
        parse_arch(self.arch)
        check_device(self.device)
        if self.dispatch is not None and self.dispatch < 1:
            raise InputError(f"dispatches count from 1, so there is no dispatch {self.dispatch}")
        if self.capture is not None:
            npy.check_destination(self.capture)
