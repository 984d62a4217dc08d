"""`out-of-bounds`, where the memory is there and yet is not the access's to use.

Beyond a mapping the engine faults by itself. Within one, each byte has an owner: an argument, a
variable in LDS, or none, as in the gaps of a strided tensor.
"""

import ctypes
from collections.abc import Hashable, Sequence
from ctypes import Structure, c_uint32
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wavedbg import cache
from wavedbg.checks.allocations import array_meant
from wavedbg.checks.check import ObservingCheck
from wavedbg.checks.log import Log, Sighting, sight, words
from wavedbg.debugger.findings import Finding, Severity
from wavedbg.debugger.names.places import lds_objects
from wavedbg.isa.instruction import Instruction
from wavedbg.jit import U8, U32, U64, UNIFORM, View, first_of, when
from wavedbg.jit.host import zeroed
from wavedbg.jit.memory import gather, load
from wavedbg.program.datatypes import Array, DataType
from wavedbg.target import Access, Space
from wavedbg.target.observers import LDS_AREA, SCRATCH_AREA, Accessed, Observer
from wavedbg.text import format_count

_MOST_OWNERS = 255
_NO_REGISTER = 255
_ACCESSES = list(Access)


class _Cause(IntEnum):
    STRAYED = auto()  # from the array that the source names
    UNOWNED = auto()
    SPILT = auto()  # from one owner to the next, lane by lane


class _Block(NamedTuple):
    """Bytes of an area that have a name."""

    title: str
    start: int
    size: int
    holes: NDArray[np.bool_] | None = None

    @property
    def end(self) -> int:
        return self.start + self.size


class _Facts(Structure):
    _fields_ = tuple((n, c_uint32) for n in ("area", "register", "start", "size", "leaf"))


class _Area(Structure):
    """With no owners if one has all of it. A run is what an owner has without a gap."""

    _fields_ = (*words("owners"), ("runs", ctypes.c_uint64 * 2 * (_MOST_OWNERS + 1)))


class _Launch(Structure):
    _fields_ = (("log", Log), ("lds", _Area), *words("areas"))


class _Bounds(Observer):
    Facts, Launch = _Facts, _Launch

    def access(self, accessed: Accessed) -> None:
        wave, facts = self.wave, self.wave.facts
        with first_of() as case:
            with case((facts.size != 0) & (facts.area == accessed.area)):
                self._keep_within_array(accessed)
            with when(accessed.area != SCRATCH_AREA):
                listed = wave.launch.areas + U64(accessed.area) * ctypes.sizeof(_Area)
                area = View(_Area, wave.launch.lds.address.where(accessed.area == LDS_AREA, listed))
                with when(area.owners != 0):
                    self._keep_within_owner(accessed, area)

    def _keep_within_array(self, accessed: Accessed) -> None:
        wave, facts, size = self.wave, self.wave.facts, accessed.size
        frame = wave.scalar(facts.register & 127).where(facts.register != _NO_REGISTER, 0)
        offsets = accessed.offsets - (facts.start + frame)
        outside = (offsets >= facts.size) | (offsets + _essential(accessed) > facts.size)
        with when(outside.any(), likely=False):
            # Neighbours at fixed addresses may be moved together.
            is_merged = (offsets == offsets.lane(0)).all() & (facts.leaf < size)
            overlaps = (offsets + (size - 1) < facts.size + (size - 1)).all()
            with when(~(is_merged & overlaps)):
                lanes = outside.mask(wave.size) & accessed.lanes
                self._sight(_Cause.STRAYED, accessed, lanes, offsets.lane(lanes.trailing_zeros()))

    def _keep_within_owner(self, accessed: Accessed, area: View) -> None:
        offsets, owners = accessed.offsets, area.owners + accessed.start
        run = area.runs[load(U8, owners + U64(offsets.lane(0)))]
        first = U32(run[0].saturating_sub(accessed.start))
        end = U32(run[1].saturating_sub(accessed.start).min(2**31 + 64))
        with when(((offsets < first) | (offsets + _needed(accessed) > end)).any()):
            starts = gather(U8, owners, offsets)
            ends = gather(U8, owners, offsets + (_needed(accessed) - 1))
            unowned = ((starts == 0) | (ends == 0)).mask(self.wave.size) & accessed.lanes
            with when(unowned != 0, likely=False):
                self._sight(_Cause.UNOWNED, accessed, unowned)
            if offsets.lanes != UNIFORM:
                previous = [0, *range(offsets.lanes - 1)]
                follows = offsets - offsets.shuffle(previous) == accessed.size
                crosses = follows & (U32(starts) != U32(starts).shuffle(previous))
                lanes = crosses.mask(self.wave.size) & accessed.lanes & accessed.lanes << 1
                with when((lanes != 0) & (unowned == 0), likely=False):
                    self._sight(_Cause.SPILT, accessed, lanes & -lanes)

    def _sight(self, cause: _Cause, accessed: Accessed, lanes: U64, within: U32 | int = 0) -> None:
        offset = accessed.start + U64(accessed.offsets.lane(lanes.trailing_zeros()))
        request = _ACCESSES.index(accessed.kind) << 8 | accessed.size
        shown = lanes if accessed.offsets.lanes != UNIFORM else 0
        sight(self.wave, cause, shown, accessed.area, offset, request, within)


def _essential(accessed: Accessed) -> int:
    """Compilers widen a load of three dwords from LDS or scratch to four."""
    return 12 if (accessed.kind, accessed.size) == (Access.READ, 16) else accessed.size


def _needed(accessed: Accessed) -> int:
    """Compilers widen a scalar load of a byte or a short to a dword."""
    if accessed.kind is Access.READ and accessed.offsets.lanes == UNIFORM:
        return max(accessed.size - 3, 1)
    return accessed.size


class OutOfBounds(ObservingCheck):
    KINDS = ("out-of-bounds",)
    observer = _Bounds

    @property
    def identity(self) -> str:
        debug = self.scene.image.code.debug
        sources = [debug.source_lines(file) for file in debug.files]
        return cache.digest(super().identity, repr((self._blocks(LDS_AREA), sources)))

    def facts(self, instruction: Instruction, address: int) -> Structure:
        may_be_local = instruction.encoding in ("DS", "SCRATCH", "FLAT")
        if may_be_local and (meant := array_meant(self.scene.image, instruction, address)):
            array, area = meant.array, LDS_AREA if meant.space is Space.LDS else SCRATCH_AREA
            register = _NO_REGISTER if meant.register is None else meant.register
            return _Facts(area, register, array.address, array.type.size, _leaf(array.type).size)
        return _Facts()

    def prepare(self, slots: int) -> None:
        scene = self.scene
        lds_size = scene.dispatch.lds_size
        self._divide(self.state.lds, self._blocks(LDS_AREA), lds_size, owns_gaps=True)
        areas = self.table(_Area, len(scene.areas))
        for number, mapping in enumerate(scene.areas):
            self._divide(areas[number], self._blocks(number), mapping.data.size, owns_gaps=False)
        self.state.areas = ctypes.addressof(areas)

    def fold(self, sighting: Sighting) -> Hashable | None:
        """Lanes may choose between two arrays, which then seem to run into each other."""
        source = self.scene.image.site(self.scene.address_of_site(sighting.site)).source
        may_choose = source is None or "?" in source or "else" in source
        return None if sighting.cause == _Cause.SPILT and may_choose else super().fold(sighting)

    def explain(self, sighting: Sighting) -> Finding:
        scene, severity = self.scene, Severity.ERROR
        area, offset, request, within = sighting.details
        size = request & 0xFF
        landing = scene.name(*scene.locate_area(area, offset), size)
        if sighting.cause == _Cause.STRAYED:
            block, element = self._strayed_from(sighting, offset, within)
            detail = f"that is {element}, which lands on {landing}"
        else:
            severity = Severity.WARNING if sighting.cause == _Cause.SPILT else severity
            block = self._nearest(area, offset - (sighting.cause == _Cause.SPILT))
            detail = f"it lands on {landing}" * (sighting.cause == _Cause.SPILT)
        if offset < block.start:
            relation = f"{format_count(block.start - offset, 'byte')} before the start of"
        elif offset + size > block.end:
            relation = f"{format_count(offset + size - block.end, 'byte')} past the end of"
        else:
            relation = f"at byte {offset - block.start}, in a gap between the elements of"
        title = f"{block.title} ({format_count(block.size, 'byte')})"
        message = f"{size}-byte {_ACCESSES[request >> 8]} {relation} {title}\n{detail}".strip()
        return scene.finding("out-of-bounds", message, sighting, severity=severity)

    def _strayed_from(self, sighting: Sighting, offset: int, within: int) -> tuple[_Block, str]:
        scene, address = self.scene, self.scene.address_of_site(sighting.site)
        instruction = scene.instruction(address)
        meant = instruction and array_meant(scene.image, instruction, address)
        assert meant
        array = meant.array._replace(address=offset - ((within + 2**31) % 2**32 - 2**31))
        element = array.part_at(offset, sighting.details[2] & 0xFF)
        return _Block(array.name, array.address, array.type.size), element

    def _nearest(self, area: int, offset: int) -> _Block:
        return min(self._blocks(area), key=lambda b: max(b.start - offset, offset + 1 - b.end, 0))

    def _blocks(self, area: int) -> list[_Block]:
        if area == LDS_AREA:
            return [_Block(o.name, o.address, o.type.size) for o in lds_objects(self.scene.image)]
        mapping = self.scene.areas[area]
        return [
            _Block(f"argument {each.name}", each.address - mapping.address, each.size, each.holes)
            for each in self.scene.launch.extents
            if each.kind == "argument" and mapping.address <= each.address < mapping.end
        ]

    def _divide(self, area: _Area, blocks: Sequence[_Block], size: int, *, owns_gaps: bool) -> None:
        """What no name covers in LDS may be a variable of the compiler's or of a library."""
        if not blocks or any(b.start == 0 and b.size >= size and b.holes is None for b in blocks):
            return
        owners = zeroed(size + 64)
        if owns_gaps:
            owners[:] = _MOST_OWNERS
        for number, group in enumerate(_overlapping(blocks), 1):
            owner = min(number, _MOST_OWNERS - 1)
            for block in group:
                own = owners[block.start : block.end]
                own[slice(None) if block.holes is None else ~block.holes[: own.size]] = owner
            if all(block.holes is None for block in group):
                area.runs[owner][:] = group[0].start, max(block.end for block in group)
        area.owners = self.keep(owners)


def _overlapping(blocks: Sequence[_Block]) -> list[list[_Block]]:
    """An access to where two overlap could be meant for either."""
    groups: list[list[_Block]] = []
    for block in sorted(blocks, key=lambda block: block.start):
        if groups and block.start < max(each.end for each in groups[-1]):
            groups[-1].append(block)
        else:
            groups.append([block])
    return groups


def _leaf(kind: DataType) -> DataType:
    return _leaf(kind.element) if isinstance(kind, Array) else kind
