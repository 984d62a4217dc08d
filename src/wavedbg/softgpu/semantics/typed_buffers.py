"""Buffer loads and stores that convert, by the format in the descriptor or in the instruction."""

from enum import IntEnum
from typing import NamedTuple

from wavedbg.isa import Arch
from wavedbg.jit import U32, Bool
from wavedbg.softgpu.vocabulary import data_formats, memory
from wavedbg.softgpu.vocabulary.buffer_descriptor import Descriptor, Place, find
from wavedbg.softgpu.vocabulary.data_formats import ELEMENT_SIZES, FORMAT_COUNT, Layout, Number
from wavedbg.softgpu.vocabulary.meaning import APPROXIMATIONS, define
from wavedbg.softgpu.vocabulary.memory import Address
from wavedbg.softgpu.vocabulary.operands import Dwords
from wavedbg.softgpu.vocabulary.wave import Wave


class _Select(IntEnum):
    """What a descriptor's DST_SEL gives a register."""

    ZERO = 0
    ONE = 1
    X = 4
    Y = 5
    Z = 6
    W = 7


def _selects(*selects: _Select) -> int:
    return sum(select << 3 * index for index, select in enumerate(selects))


_IN_ORDER = _selects(_Select.X, _Select.Y, _Select.Z, _Select.W)
_X_AND_Z_SWAPPED = _selects(_Select.Z, _Select.Y, _Select.X, _Select.W)


class Shape(NamedTuple):
    """How components lie in registers."""

    components: int
    first_half: int | None = None  # if each has half a register, counting halves

    @property
    def half(self) -> bool:
        return self.first_half is not None

    def taken(self, data: Dwords) -> list[U32]:
        if self.first_half is None:
            return data
        halves = range(self.first_half, self.first_half + self.components)
        return [data[half // 2] >> 16 * (half % 2) for half in halves]

    def given(self, values: list[U32], old: Dwords) -> Dwords:
        if self.first_half is None:
            return Dwords(values)
        dwords = Dwords(old)
        for half, value in enumerate(values, self.first_half):
            shift = 16 * (half % 2)
            dwords[half // 2] = dwords[half // 2] & ~(0xFFFF << shift) | value << shift
        return dwords


def _view(wave: Wave, buffer: Descriptor, format: U32, typed: bool) -> tuple[Layout, U32]:
    """The layout of the elements, and which component goes with each register."""
    if not typed:
        reserved = buffer.selects & ~(buffer.selects >> 1) & 0o2222  # any that is 2 or 3
        wave.require(reserved == 0, "the descriptor's dst_sel has a reserved value")
        return Layout.of(buffer.format), buffer.selects
    wave.require((format != 0) & (format < FORMAT_COUNT), "the format is not one for buffers")
    layout = Layout.of(format)
    return layout, _IN_ORDER & (U32(1) << 3 * layout.components) - 1


def _accesses(wave: Wave, buffer: Descriptor, place: Place, size: U32) -> dict[int, Address]:
    """An access for each size that the element may have. Only the right one has any lanes."""
    address = place.if_room(size).only(buffer.format != 0)
    byte = address.offset.halves[0] + U32(address.base)
    misaligned = address.lanes & wave.active & (byte & size.min(4) - 1 != 0)
    wave.require(~misaligned.any(), "a formatted access must be aligned")
    return {
        each: address.only(size == each) for each in ELEMENT_SIZES if size.known in (None, each)
    }


def load(
    wave: Wave,
    dst: Dwords,
    addr: Dwords | None,
    base: Dwords,
    soffset: U32,
    *,
    offset: U32,
    format: U32,
    idxen: bool,
    offen: bool,
    typed: bool,
    shape: Shape,
) -> Dwords:
    """A selector that points past the format's last component wraps around to the first."""
    buffer = Descriptor(*base)
    layout, selects = _view(wave, buffer, format, typed)
    place = find(wave, buffer, addr, soffset, offset, idxen, offen, layout.size)
    element = [U32(0).spread(wave.size)] * 4
    for size, address in _accesses(wave, buffer, place, layout.size).items():
        for number, dword in enumerate(memory.load(wave, address, size)):
            element[number] = dword.where(address.lanes, element[number])

    def selected(select: U32) -> U32:
        _, component = divmod(select & 3, layout.components)
        value = data_formats.unpack(layout.word, component, *element, half=shape.half)
        constant = layout.one(half=shape.half).where(select == _Select.ONE, 0)
        return value.where(select >= _Select.X, constant).where(buffer.format != 0, 0)

    return shape.given([selected(selects.field(3 * k, 3)) for k in range(shape.components)], dst)


def store(
    wave: Wave,
    data: Dwords,
    addr: Dwords | None,
    base: Dwords,
    soffset: U32,
    *,
    offset: U32,
    format: U32,
    idxen: bool,
    offen: bool,
    typed: bool,
    shape: Shape,
) -> None:
    """The whole element is written. gfx11 fills it with zeros, and gfx12 with the first value."""
    buffer = Descriptor(*base)
    layout, selects = _view(wave, buffer, format, typed)
    swapped = (selects == _X_AND_Z_SWAPPED) & (layout.components == 4)
    wave.require(swapped | _in_order(layout, selects), "a store with this dst_sel is not supported")
    wave.require(~layout.holds(Number.USCALED, Number.SSCALED), "a scaled format is only for loads")
    place = find(wave, buffer, addr, soffset, offset, idxen, offen, layout.size)

    values = shape.taken(data)
    x, y, z, w = [*values, *[values[0] if wave.arch is Arch.GFX1201 else U32(0)] * 3][:4]
    element = [U32(0)] * 4
    for number, value in enumerate((z.where(swapped, x), y, x.where(swapped, z), w)):
        bits = data_formats.pack(layout.word, U32(number), value.spread(wave.size), half=shape.half)
        dword = layout.start(U32(number)) >> 5
        element = [sofar | bits.where(dword == k, 0) for k, sofar in enumerate(element)]
    for size, address in _accesses(wave, buffer, place, layout.size).items():
        memory.store(wave, address, size, element[: -(-size // 4)])


def _in_order(layout: Layout, selects: U32) -> Bool:
    """With two components and a selector for a third, hardware would store X and W."""
    stored = (U32(1) << 3 * layout.components) - 1
    plain_pair = (layout.components != 2) | (selects.field(6, 3) < _Select.X)
    return ((selects ^ _IN_ORDER) & stored == 0) & plain_pair


_COMPONENTS = {"x": 1, "xy": 2, "xyz": 3, "xyzw": 4}
_SHAPES = {
    f"{prefix}format_{letters}": Shape(count, first_half)
    for prefix, first_half in (("", None), ("d16_", 0))
    for letters, count in _COMPONENTS.items()
}

for prefix, typed, shapes in (
    ("tbuffer", True, _SHAPES),
    ("buffer", False, _SHAPES | {"d16_hi_format_x": Shape(1, first_half=1)}),
):
    for suffix, shape in shapes.items():
        for verb, function in (("load", load), ("store", store)):
            name = f"{prefix}_{verb}_{suffix}"
            define(name, function, typed=typed, shape=shape)
            APPROXIMATIONS[name] = "1 ulp for normalised formats and 10- and 11-bit floats"
