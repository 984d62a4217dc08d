"""FILE and LAUNCH as a front end collects them, before anything is compiled or loaded."""

from dataclasses import dataclass, fields, replace
from pathlib import Path

from wavedbg.api.arguments import Argument
from wavedbg.api.launch import Launch
from wavedbg.api.program import (
    DEFAULT_OPT,
    Kernel,
    Program,
    launch_with,
    load,
    program_of,
    specialised,
)
from wavedbg.api.targets import DEFAULT_DEVICE
from wavedbg.errors import InputError

_CUMULATIVE = ("defines", "includes", "flags", "spec", "arguments")


@dataclass(frozen=True)
class Request:
    """None stands for a setting that was not given."""

    file: Path
    kernel: str | None = None
    arch: str | None = None
    opt: int | str | None = None
    wave_size: int | None = None
    device: str | None = None
    lds: int | None = None
    groups: tuple[int, ...] | None = None
    group_size: tuple[int, ...] | None = None
    defines: tuple[str, ...] = ()
    includes: tuple[Path, ...] = ()
    flags: tuple[str, ...] = ()
    spec: tuple[str, ...] = ()  # ID=V or NAME=V
    arguments: tuple[tuple[Argument, ...], ...] = ()  # in layers, of which the last wins

    def overridden_by(self, other: "Request") -> "Request":
        """The same file, with the other's settings on top."""
        changes = {
            field.name: getattr(self, field.name) + value if field.name in _CUMULATIVE else value
            for field in fields(self)
            if field.name != "file" and (value := getattr(other, field.name)) is not None
        }
        changes["includes"] = other.includes + self.includes  # the first folder wins
        return replace(self, **changes)

    def program(self) -> Program:
        loaded = load(
            self.file,
            arch=self.arch,
            opt=DEFAULT_OPT if self.opt is None else self.opt,
            wave_size=self.wave_size,
            defines=self.defines,
            includes=self.includes,
            flags=self.flags,
            spec=self.spec,
        )
        return specialised(loaded, self.kernel, self.group_size, self.arguments)

    def launch(self, kernel: Kernel) -> Launch:
        device = DEFAULT_DEVICE if self.device is None else self.device
        if (program := program_of(kernel)).is_capture:
            if any((self.groups, self.group_size, self.lds is not None, *self.arguments)):
                raise InputError(f"{self.file} is a capture, which has its own grid and arguments")
            return program.captured(device=device)
        if self.groups is None:
            raise InputError("the number of workgroups is missing; give --groups X[,Y[,Z]]")
        shape = self.groups, self.group_size, self.lds or 0
        return launch_with(kernel, self.arguments, *shape, device)
