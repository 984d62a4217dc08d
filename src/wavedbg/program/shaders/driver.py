"""What we ask of a Vulkan driver, and what it tells us."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

from wavedbg.isa import Arch
from wavedbg.program.dispatch import Dispatch

MOST_SETS = 32  # of descriptors, in RADV

Slot = tuple[int, int, int]  # a set, a binding, and an element of its array


class Pipeline(NamedTuple):
    spirv: bytes
    entry: str
    constants: dict[int, bytes]
    buffers: dict[Slot, bool]  # whether each is a uniform buffer
    push_size: int
    wave_size: int | None  # by default the driver chooses
    optimise: bool
    extensions: list[str]  # of SPIR-V, that it declares


class Source(StrEnum):
    """What a user SGPR is given. Each but the last two goes with a number."""

    CONSTANT = "constant"
    SET = "set"  # the low half of a descriptor set's address
    PUSH = "push"  # a word of the push constants
    GROUPS = "groups"  # the size of the grid along an axis
    SET_TABLE = "set table"  # the address of the sets' addresses
    PUSH_TABLE = "push table"  # the address of the push constants


class Linkage(NamedTuple):
    """Where a compiled shader looks for its arguments. Captures hold the fields in this order."""

    user_sgprs: Sequence[tuple[Source, int]]
    descriptors: Sequence[tuple[Slot, int, int]]  # the offset of each in its set, and its last word


class LineTable(NamedTuple):
    """The driver's own, unchecked, for a build of the shader that is not scheduled."""

    memory: bytes
    rows: Sequence[tuple[int, int, int]]  # an offset in the code, one in the SPIR-V, and a line


class Compiled(NamedTuple):
    dispatch: Dispatch
    memory: bytes  # from its entry on
    linkage: Linkage
    driver: str  # its name and version
    lines: LineTable | None


class Compiler(Protocol):
    def identity(self, arch: Arch) -> str:
        """Changes whenever the code might. Raises InputError if there is no driver."""

    def compile(self, arch: Arch, pipeline: Pipeline) -> Compiled: ...
