"""A launch as the hardware sees it: registers and memory, with no ABI left in it."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from wavedbg.isa import Arch, Scalar

Dim3 = tuple[int, int, int]

# A flat address with one of these upper halves is in LDS or scratch, at its lower half.
# Linux gives these to every VMID that serves a render node.
SHARED_APERTURE = 0x2000_0000 << 32
PRIVATE_APERTURE = 0x1000_0000 << 32

# A global address has 48 bits. Drivers write those of the upper half with the sign extended, too.
UPPER_HALF = 1 << 47
SIGN_EXTENSION = 0xFFFF << 48

_GROUP_ID_ENABLES = (7, 8, 9)  # bits of RSRC2


def folded(address: int) -> int:
    """An address as mappings and extents give it: without the extension of its sign."""
    return address - SIGN_EXTENSION if address >= SIGN_EXTENSION + UPPER_HALF else address


@dataclass(frozen=True)
class Dispatch:
    arch: Arch
    wave_size: int
    entry: int
    rsrc1: int
    rsrc2: int
    rsrc3: int
    user_sgprs: tuple[int, ...]
    groups: Dim3
    group_size: Dim3
    lds_size: int  # bytes per workgroup, static and dynamic
    scratch_size: int  # bytes per lane
    first_group: Dim3 = (0, 0, 0)  # the id that `groups` count from

    @property
    def group_count(self) -> int:
        return math.prod(self.groups)

    @property
    def waves_per_group(self) -> int:
        return -(-math.prod(self.group_size) // self.wave_size)

    @property
    def vgpr_count(self) -> int:
        blocks = (self.rsrc1 & 0x3F) + 1
        return min(256, blocks * (8 if self.wave_size == 32 else 4))

    @property
    def group_id_places(self) -> list[tuple[int, int] | None]:
        """For x, y and z, the scalar register that gets the workgroup's id, and at which bit."""
        if self.arch is Arch.GFX1201:
            return [(Scalar.TTMP0 + 9, 0), (Scalar.TTMP0 + 7, 0), (Scalar.TTMP0 + 7, 16)]
        return [
            (self.system_sgpr(enable), 0) if self.rsrc2 >> enable & 1 else None
            for enable in _GROUP_ID_ENABLES
        ]

    def system_sgpr(self, enable: int) -> int:
        """Those that RSRC2 enables follow the user SGPRs, in the order of their bits."""
        ids = _GROUP_ID_ENABLES if self.arch is Arch.GFX1100 else ()
        return (self.rsrc2 >> 1 & 0x1F) + sum(self.rsrc2 >> bit & 1 for bit in ids if bit < enable)


@dataclass(frozen=True, eq=False)
class Mapping:
    """Memory that a kernel can reach. A target leaves its results in `data`."""

    address: int
    data: NDArray[np.uint8]  # one-dimensional and contiguous
    writable: bool = True
    executable: bool = False

    @property
    def end(self) -> int:
        return self.address + self.data.size


@dataclass(frozen=True)
class Extent:
    """Addresses that the user knows by a name. Extents may overlap."""

    kind: str  # "argument", "variable", or what else a message should call it
    name: str
    address: int
    size: int
    # One for each byte, true where a strided view passes over it.
    holes: NDArray[np.bool_] | None = field(default=None, compare=False, repr=False)
    note: str = ""  # what else the program says of it, such as its set and binding
    unwritten: bool = False  # what it holds at the start is not to be relied on
