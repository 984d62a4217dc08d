"""Where a memory instruction is about to go, worked out from a parked wave's registers."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from wavedbg.amdgpu.waves.scalars import scalar
from wavedbg.isa import Arch, Instruction, Scalar
from wavedbg.target import Access, Registers, Space, unflatten

Addresses = dict[int | None, int]  # by lane, or with the key None for a scalar load

_SPACES = {
    **dict.fromkeys(("global", "buffer", "tbuffer", "s", "s_buffer"), frozenset([Space.GLOBAL])),
    "ds": frozenset([Space.LDS]),
    "scratch": frozenset([Space.SCRATCH]),
    "flat": frozenset(Space),
}
_NAME = re.compile(r"(global|flat|scratch|t?buffer|s_buffer|s)_(load|store|atomic)_|(ds)_([a-z]+)")
_NOT_LDS = ("nop", "swizzle", "permute", "bpermute", "gws", "ordered", "bvh", "param", "direct")
_WIDTH = re.compile(r"_(?:[biuf]|bf)(\d+)")
_TRANSPOSING_LANES = 32


class Reach(NamedTuple):
    """What an instruction may do to memory, whatever the registers hold."""

    family: str
    spaces: frozenset[Space]
    access: Access
    size: int  # for each lane and address


class Use(NamedTuple):
    space: Space
    access: Access
    size: int
    addresses: Addresses


@functools.cache
def reach_of(name: str) -> Reach | None:
    if (match := _NAME.match(name)) is None or match[4] in _NOT_LDS:
        return None
    family, verb = match[1] or match[3], match[2] or match[4]
    access = {"load": Access.READ, "store": Access.WRITE}.get(verb, Access.ATOMIC)
    size = int(width[1]) // 8 if (width := _WIDTH.search(name)) and "_pk_" not in name else 4
    if "_format_" in name:  # at most: the format may be narrower
        size = 4 * len(name.rpartition("_")[2])
    return Reach(family, _SPACES[family], access, size)


def uses(
    instruction: Instruction, registers: Registers, arch: Arch, fold: Callable[[int], int]
) -> Iterator[Use]:
    if (reach := reach_of(instruction.name)) is None:
        return
    operands = _Operands(instruction, registers, reach, arch)
    for size, addresses in operands.places():
        by_space: dict[Space, Addresses] = defaultdict(dict)
        for lane, address in addresses.items():
            is_flat = reach.family == "flat"
            space, within = unflatten(address) if is_flat else (min(reach.spaces), address)
            by_space[space][lane] = (
                fold(within % 2**64) if space is Space.GLOBAL else within % 2**32
            )
        yield from (Use(space, reach.access, size, found) for space, found in by_space.items())


class _Operands:
    def __init__(
        self, instruction: Instruction, registers: Registers, reach: Reach, arch: Arch
    ) -> None:
        self._name, self._fields = instruction.name, instruction.fields
        self._operands, self._registers = instruction.operands, registers
        self._reach, self._arch = reach, arch
        mask = registers.exec
        self._lanes = [lane for lane in range(mask.bit_length()) if mask >> lane & 1]
        self._offset = instruction.fields.get("offset", 0)
        self._base = scalar(registers, instruction.operands.get("base"))
        self._soffset = scalar(registers, instruction.operands.get("soffset"))
        self._m0 = int(registers.scalars[Scalar.M0])

    def places(self) -> Iterator[tuple[int, Addresses]]:
        """Each piece's size and addresses. What a buffer's descriptor rules out is left out."""
        match self._reach.family:
            case "s" | "s_buffer":
                yield from self._scalar()
            case "buffer" | "tbuffer":
                yield from self._buffer()
            case _:
                starts = self._starts()
                for offset in self._offsets():
                    yield self._reach.size, {lane: at + offset for lane, at in starts.items()}

    def _vector(self, dword: int) -> list[int]:
        """One VGPR of the address."""
        vgprs, operand = self._registers.vgprs, self._operands.get("addr")
        if operand is None or dword >= operand.dwords or operand.value + dword >= len(vgprs):
            return [0] * vgprs.shape[1]
        return list(vgprs[operand.value + dword].tolist())

    def _starts(self) -> dict[int, int]:
        if "_addtid_" in self._name:
            base = self._m0 & 0xFFFF if self._reach.family == "ds" else self._base
            return {lane: base + 4 * lane for lane in self._lanes}
        low, high = self._vector(0), self._vector(1)
        lanes = [n for n in self._lanes if n < _TRANSPOSING_LANES or "_tr_" not in self._name]
        return {lane: self._base + (high[lane] << 32 | low[lane]) for lane in lanes}

    def _offsets(self) -> list[int]:
        if "_2addr_" in self._name:
            stride = self._reach.size * (64 if "_stride64_" in self._name else 1)
            return [self._fields["offset0"] * stride, self._fields["offset1"] * stride]
        if self._name.endswith("_block"):
            return [self._offset + 4 * number for number in range(32) if self._m0 >> number & 1]
        return [self._offset]

    def _scalar(self) -> Iterator[tuple[int, Addresses]]:
        size = self._reach.size
        aligned = -min(size, 4)
        if self._reach.family == "s":
            parts = (self._base, self._soffset, self._offset)
            yield size, {None: sum(part & aligned for part in parts)}
            return
        buffer, position = _Descriptor(self._base), self._soffset + self._offset & aligned
        room = buffer.records * max(buffer.stride, 1) - position
        if room > 0:
            yield min(size, room + -room % 4), {None: (buffer.base & aligned) + position}

    def _buffer(self) -> Iterator[tuple[int, Addresses]]:
        """Each dword is in range, or not, by itself."""
        buffer, indexed = _Descriptor(self._base), self._fields["idxen"]
        indices, offsets = self._vector(0), self._vector(indexed)
        by_size: dict[int, Addresses] = defaultdict(dict)
        for lane in self._lanes:
            index = indices[lane] * indexed + lane * buffer.field(119, 1)
            offset = (offsets[lane] * self._fields["offen"] + self._offset) % 2**32
            room = buffer.room(index, offset, self._soffset)
            size = self._reach.size
            if size > room:
                size = room & -4 if self._reach.access is not Access.ATOMIC else 0
            if size > 0:
                by_size[size][lane] = buffer.address(index, offset, self._soffset, self._arch)
        yield from by_size.items()


class _Descriptor:
    def __init__(self, bits: int) -> None:
        self._bits = bits
        self.base, self.stride = self.field(0, 48), self.field(48, 14)
        self.records, self._swizzle = self.field(64, 32), self.field(62, 2)

    def field(self, low: int, width: int) -> int:
        return self._bits >> low & (1 << width) - 1

    def room(self, index: int, offset: int, soffset: int) -> int:
        """How many bytes from an address are in range."""
        in_record = self.stride - offset if index < self.records else 0
        if not self.field(108, 6) and not self.field(119, 1):  # no format: it is unbound
            return 0
        match self.field(124, 2):
            case 0:
                return in_record
            case 1:
                return 2**32 if index < self.records else 0
            case 2:
                return 2**32 if self.records else 0
        return in_record if self._swizzle and self.stride else self.records - soffset - offset

    def address(self, index: int, offset: int, soffset: int, arch: Arch) -> int:
        stride = self.stride
        if arch is Arch.GFX1201:
            stride *= (1, 4, 8, 32)[self.field(114, 2)]
            offset, soffset = offset + soffset, 0
        if not self._swizzle:
            return self.base + soffset + index * stride + offset
        element, interleaved = 16 if self._swizzle == 3 else 4, 8 << self.field(117, 2)
        member, byte = index % interleaved, offset % element
        within = (index - member) * stride + (offset - byte) * interleaved
        return self.base + soffset + within + member * element + byte
