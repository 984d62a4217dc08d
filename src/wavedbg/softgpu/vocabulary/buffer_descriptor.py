"""The four SGPRs that describe a buffer, and where in it each lane's index and offset lead."""

from enum import IntEnum
from typing import NamedTuple

from wavedbg.isa import Arch
from wavedbg.jit import U32, U64, Bool, Variable, routine, when
from wavedbg.softgpu.runtime.state import Spaces
from wavedbg.softgpu.vocabulary.memory import Address
from wavedbg.softgpu.vocabulary.operands import Dwords
from wavedbg.softgpu.vocabulary.wave import Wave


class _Check(IntEnum):
    """OOB_SELECT: what must be in range."""

    INDEX_AND_OFFSET = 0
    INDEX = 1
    NOTHING = 2  # but the buffer must not be empty
    BYTES = 3  # or as the first, if the buffer is swizzled


class _Swizzle(IntEnum):
    NONE = 0
    DWORDS = 1
    RESERVED = 2
    QUADS = 3


class Descriptor(NamedTuple):
    low: U32
    high: U32
    records: U32
    flags: U32

    @property
    def base(self) -> U64:
        return U64.join(self.low, self.high.field(0, 16))

    @property
    def unscaled_stride(self) -> U32:
        return self.high.field(16, 14)

    def stride(self, arch: Arch) -> U32:
        if arch is Arch.GFX1100:
            return self.unscaled_stride
        return self.unscaled_stride * U32.each((1, 4, 8, 32)).lane(self.flags.field(18, 2))

    @property
    def swizzle(self) -> U32:
        return self.high.field(30, 2)

    @property
    def element_size(self) -> U32:
        """A swizzled buffer interleaves its records in pieces of this many bytes."""
        return U32(16).where(self.swizzle == _Swizzle.QUADS, 4)

    @property
    def index_stride(self) -> U32:
        """How many records are interleaved."""
        return U32(8) << self.flags.field(21, 2)

    @property
    def selects(self) -> U32:
        return self.flags.field(0, 12)

    @property
    def format(self) -> U32:
        return self.flags.field(12, 6)

    @property
    def adds_lane(self) -> Bool:
        return self.flags.bit(23)

    @property
    def check(self) -> U32:
        return self.flags.field(28, 2)

    @property
    def is_unbound(self) -> Bool:
        return (self.format == 0) & ~self.adds_lane

    def is_ordinary(self, arch: Arch) -> Bool:
        """Neither an image, nor a view of compressed data or of its metadata."""
        compressed = self.flags.field(26, 2) != 0 if arch is Arch.GFX1201 else Bool(False)
        return (self.flags.field(30, 2) == 0) & ~compressed & (self.swizzle != _Swizzle.RESERVED)

    def is_plain(self, arch: Arch) -> Bool:
        """Just so many bytes, which is what compilers and drivers nearly always describe."""
        linear = (self.high >> 16 == 0) & (self.check == _Check.BYTES)
        return linear & (self.format != 0) & self.is_ordinary(arch)


class Place(NamedTuple):
    address: Address
    room: U32  # how many bytes from each lane's address are in range

    def if_room(self, size: U32 | int) -> Address:
        return self.address.only(self.room >= size)


def find(
    wave: Wave,
    buffer: Descriptor,
    addr: Dwords | None,
    soffset: U32,
    offset: U32,
    idxen: bool,
    offen: bool,
    size: U32 | int,
) -> Place:
    """Where an access of some size goes. `addr` has the index, the offset, or both."""
    index = (addr[0] if addr and idxen else U32(0)).spread(wave.size)
    within = ((addr[-1] if addr and offen else U32(0)) + offset).spread(wave.size)

    start = Variable(buffer.base + U64(soffset))
    low, high = Variable(within), Variable(U32(0).spread(wave.size))
    room = Variable(_room_in_bytes(buffer, soffset, within))
    with when(~buffer.is_plain(wave.arch), likely=False):
        _refuse_oddities(wave, buffer, size)
        arguments = (*buffer, soffset, index + wave.lane.where(buffer.adds_lane, 0), within)
        start.value = buffer.base
        low.value, high.value = _position(*arguments, arch=wave.arch).halves
        room.value = _room(*arguments, arch=wave.arch)
    return Place(Address(Spaces.GLOBAL, start.value, U64.join(low.value, high.value)), room.value)


def _refuse_oddities(wave: Wave, buffer: Descriptor, size: U32 | int) -> None:
    wave.require(buffer.is_ordinary(wave.arch), "the descriptor is not that of an ordinary buffer")
    fits = (buffer.swizzle == _Swizzle.NONE) | (buffer.element_size >= size)
    wave.require(fits, "the access is wider than an element of the swizzled buffer")


def _room_in_bytes(buffer: Descriptor, soffset: U32, offset: U32) -> U32:
    return buffer.records.saturating_sub(soffset).saturating_sub(offset)


@routine
def _position(
    low: U32,
    high: U32,
    records: U32,
    flags: U32,
    soffset: U32,
    index: U32,
    offset: U32,
    *,
    arch: Arch,
) -> U64:
    """The distance from the buffer's base."""
    buffer = Descriptor(low, high, records, flags)
    stride = U64(buffer.stride(arch))
    linear = U64(index) * stride + U64(offset) + U64(soffset)
    if arch is Arch.GFX1201:  # which swizzles the scalar offset too
        offset, soffset = offset + soffset, U32(0)
    member, byte = index & (buffer.index_stride - 1), offset & (buffer.element_size - 1)
    swizzled = (
        U64(index - member) * stride
        + U64(offset - byte) * U64(buffer.index_stride)
        + U64(member * buffer.element_size + byte)
        + U64(soffset)
    )
    return linear.where(buffer.swizzle == _Swizzle.NONE, swizzled)


@routine
def _room(
    low: U32,
    high: U32,
    records: U32,
    flags: U32,
    soffset: U32,
    index: U32,
    offset: U32,
    *,
    arch: Arch,
) -> U32:
    buffer = Descriptor(low, high, records, flags)
    stride, plenty = buffer.stride(arch), U32(U32.highest())
    in_record = stride.saturating_sub(offset).where(index < records, 0)
    has_records = (buffer.swizzle != _Swizzle.NONE) & (stride != 0)
    room = in_record.where(has_records, _room_in_bytes(buffer, soffset, offset))
    for check, other in {
        _Check.INDEX_AND_OFFSET: in_record,
        _Check.INDEX: plenty.where(index < records, 0),
        _Check.NOTHING: plenty.where(records != 0, 0),
    }.items():
        room = other.where(buffer.check == check, room)
    return room.where(~buffer.is_unbound, 0)
