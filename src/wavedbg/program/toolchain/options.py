"""What a user can say about how a file is built."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wavedbg.errors import InputError
from wavedbg.isa import Arch

_LEVELS = ("0", "1", "2", "3", "s", "z", "g", "fast")


@dataclass(frozen=True)
class Options:
    """Only `arch` bears on a binary file.

    None leaves the choice to the file, and otherwise means gfx1100 and wave32.
    """

    arch: Arch | None = None
    opt: int | str = 2
    wave_size: int | None = None
    defines: Sequence[str] = ()  # NAME or NAME=VALUE
    includes: Sequence[Path | str] = ()
    flags: Sequence[str] = ()
    spec: Sequence[tuple[str, object]] = ()  # a shader's specialisation constants, by id or name

    def __post_init__(self) -> None:
        if str(self.opt) not in _LEVELS:
            raise InputError(
                f"the optimisation level is one of {', '.join(_LEVELS)}, not {self.opt!r}"
            )
        if self.wave_size not in (None, 32, 64):
            raise InputError(f"the wave size is 32 or 64, not {self.wave_size!r}")
        if not all(self.defines):
            raise InputError("a macro definition needs a name")
