"""What the user has asked to be done with a program's dispatches."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wavedbg.api.targets import DEFAULT_DEVICE, check_device, parse_arch
from wavedbg.checks.selection import Selection
from wavedbg.errors import InputError
from wavedbg.program.writing import check_destination

DEFAULT_ARCH = "gfx1100"


@dataclass(frozen=True)
class Settings:
    arch: str = DEFAULT_ARCH
    device: str = DEFAULT_DEVICE
    opt: int = 2  # at 0, a host may instrument shaders
    check: bool = False
    selection: dict[str, Any] = field(default_factory=dict)  # as `Launch.check` takes it
    debug: bool = False
    kernel: str | None = None  # a glob
    dispatch: int | None = None  # from 1, among those that `kernel` picks
    capture: Path | None = None
    first_config: bool = False  # of a Triton autotuner's

    def __post_init__(self) -> None:
        parse_arch(self.arch)
        check_device(self.device)
        if self.selection and not self.check:
            raise InputError(f"--{next(iter(self.selection))} goes with --check")
        if self.check and self.device != DEFAULT_DEVICE:
            raise InputError("checks need the software GPU; give --device soft")
        Selection.of(**self.selection)
        if self.dispatch is not None and self.dispatch < 1:
            raise InputError(f"dispatches count from 1, so there is no dispatch {self.dispatch}")
        if self.capture is not None:
            check_destination(self.capture)
