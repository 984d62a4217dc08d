"""From a target's bare account of a fault to one in the user's terms."""

import re
from collections import defaultdict
from dataclasses import dataclass

from wavedbg.debugger.code.image import Image
from wavedbg.debugger.names.arguments import element_of_buffer
from wavedbg.debugger.names.places import lds_objects
from wavedbg.debugger.stops import Fault, Position
from wavedbg.debugger.workitems import lanes_in
from wavedbg.program import Extent, ParameterKind
from wavedbg.program.datatypes import Array
from wavedbg.target import (
    Access,
    Deadlock,
    IllegalInstruction,
    MemoryFault,
    Space,
    Trapped,
    WaveFault,
)
from wavedbg.text import format_count, format_ranges

# Further than this from every buffer, an address says nothing about where it came from.
_REACH = 1 << 35
# With no null argument to blame, only a small address passes for null plus an offset.
_NEAR_NULL = 1 << 24
_ASSERTION = re.compile(r":(\d+): (assertion `.*' failed)")
_TRITON_ASSERTION = re.compile(r"device (assertion failed: '.*'), in .* at .*:\d+")
_TRAPS = {
    2: "the kernel called abort or __builtin_trap, or an assertion failed",
    3: "the kernel called __builtin_debugtrap",
}


def explain(event: WaveFault, position: Position, image: Image, printed: str) -> Fault:
    """`printed` is the kernel's latest line of output, which may be a failed assertion's."""
    active = tuple(lanes_in(position.exec))
    match event:
        case MemoryFault(late=True):
            return Fault("out-of-bounds", _late(event, image), position, ())
        case MemoryFault():
            return _explain_access(event, position, image)
        case IllegalInstruction(reason=reason):
            return Fault("illegal-instruction", _illegal(reason, position, image), position, active)
        case Trapped(trap_id=None):
            return Fault("trap", "the wave halted itself", position, active)
        case Trapped(trap_id=int(trap)):
            cause = _TRAPS.get(trap, "the kernel raised it")
            if (failed := _ASSERTION.search(printed)) and int(failed[1]) == position.site.line:
                cause = failed[2]
            elif failed := _TRITON_ASSERTION.fullmatch(printed):
                cause = failed[1]
            lanes = f", {format_ranges('lane', active)}" if active else ""
            return Fault("trap", f"trap {trap}: {cause}{lanes}", position, active)
    assert isinstance(event, Deadlock)
    return Fault("barrier", "the wave waits at a barrier that can never complete", position, active)


def _illegal(reason: str, position: Position, image: Image) -> str:
    address = position.site.address
    if (listed := image.instruction(address)) is None:
        return f"cannot execute at {address:#x}: {reason}"
    return f"cannot execute the word 0x{listed.words.split()[0]} at {address:#x}: {reason}"


def _late(event: MemoryFault, image: Image) -> str:
    what = "an access went wrong"
    if (page := event.addresses.get(None)) is not None:
        relation = _classify(event, page, image)[0].relation
        what = f"a {event.access} went to the page at {page:#x}, {relation}"
    return (
        f"{what}\n  The card says so late: the instruction is an earlier one."
        " From now on, the wave stops before such an access."
    )


@dataclass(frozen=True)
class _Miss:
    """How an access went wrong. Lanes that went wrong alike are reported together."""

    kind: str
    relation: str  # what follows the distance in a report
    extent: Extent | None = None


def _explain_access(event: MemoryFault, position: Position, image: Image) -> Fault:
    misses: dict[_Miss, dict[int | None, int]] = defaultdict(dict)
    for lane in sorted(event.addresses, key=lambda lane: lane or 0):
        miss, distance = _classify(event, event.addresses[lane], image)
        misses[miss][lane] = distance
    lines = [_describe(event, miss, distances, image) for miss, distances in misses.items()]
    first = next(iter(misses))
    argument = first.extent.name if first.extent and first.extent.kind == "argument" else None
    lanes = tuple(sorted(lane for lane in event.addresses if lane is not None))
    return Fault(first.kind, "\n".join(lines), position, lanes, argument)


def _classify(event: MemoryFault, address: int, image: Image) -> tuple[_Miss, int]:
    if event.misaligned:
        extent = image.extent_at(address) if event.space is Space.GLOBAL else None
        return _Miss("misaligned", "at a misaligned address", extent), 0
    if event.space is not Space.GLOBAL:
        return _outside_segment(event, address, image)
    mapping = image.mapping_at(address)
    if mapping and address + event.size <= mapping.end and event.access is not Access.READ:
        extent = image.extent_at(address)
        name = _titled(extent) if extent else "the kernel's code or constants"
        return _Miss("read-only", f"to {name}, which is read-only", extent), 0
    return _outside_buffers(event, _signed(address, 64), image)


def _outside_segment(event: MemoryFault, address: int, image: Image) -> tuple[_Miss, int]:
    dispatch = image.launch.dispatch
    if event.space is Space.LDS:
        owner, size = "the workgroup's LDS", dispatch.lds_size
    else:
        owner, size = "the lane's scratch", dispatch.scratch_size
    title = f"{owner} ({format_count(size, 'byte')})"
    if (offset := _signed(address, 32)) < 0:
        return _Miss("out-of-bounds", f"before the start of {title}"), -offset
    return _Miss("out-of-bounds", f"past the end of {title}"), offset + event.size - size


def _outside_buffers(event: MemoryFault, address: int, image: Image) -> tuple[_Miss, int]:
    def gap(extent: Extent) -> int:
        return max(extent.address - address, address + event.size - extent.address - extent.size)

    nearest = min(image.launch.extents, key=lambda e: (gap(e), e.kind != "argument"), default=None)
    if nearest and gap(nearest) <= 0:  # as in a sparse buffer
        return _Miss("out-of-bounds", f"in a part of {_titled(nearest)} with no memory", nearest), 0
    if nearest and gap(nearest) <= min(abs(address), _REACH):
        side = "before the start" if address < nearest.address else "past the end"
        return _Miss("out-of-bounds", f"{side} of {_titled(nearest)}", nearest), gap(nearest)
    culprits = _null_arguments(image)
    if abs(address) <= (_REACH if culprits else _NEAR_NULL):
        return _Miss("out-of-bounds", f"through a null pointer{culprits}"), 0
    return _Miss("out-of-bounds", "through a wild pointer, far from every buffer"), 0


def _describe(
    event: MemoryFault, miss: _Miss, distances: dict[int | None, int], image: Image
) -> str:
    low, high = min(distances.values()), max(distances.values())
    distance = format_count(low, "byte") if low == high else f"{low} to {high} bytes"
    first = next(iter(distances))
    lanes = [lane for lane in distances if lane is not None]
    who = format_ranges("lane", lanes) if lanes else "a scalar access for the whole wave"
    relation = f"{distance} {miss.relation}" if high else miss.relation
    summary = f"{event.size}-byte {event.access} {relation}, {who}"
    address = event.addresses[first]
    where = image.label(event.space, address) if miss.extent is None else f"{address:#x}"
    subject = "the address is" if first is None else f"lane {first} is at"
    if event.space is Space.LDS:
        return f"{summary}\n  {subject} {_lds_element(address, event.size, image)}{where}"
    return f"{summary}\n  {subject} {_element(miss.extent, address, image)}{where}"


def _lds_element(address: int, size: int, image: Image) -> str:
    """Counted from the nearest variable. The access may have set out from another."""
    objects, offset = lds_objects(image), _signed(address, 32)
    nearest = min(objects, key=lambda o: max(o.address - offset, offset - o.end), default=None)
    if nearest is None or not isinstance(nearest.type, Array):
        return ""
    return f"{'what would be ' * (len(objects) > 1)}{nearest.part_at(offset, size)}, "


def _element(extent: Extent | None, address: int, image: Image) -> str:
    """Such as `x[1000], `, to stand ahead of an address."""
    if extent is None:
        return ""
    name, offset = image.launch.expression_for(extent.name), address - extent.address
    if extent.name in image.launch.buffers:
        index, rest = divmod(offset, element_of_buffer(image.launch, extent.name).size)
        if not rest:
            return f"{name}[{index}], "
    return f"byte {offset} of {name}, "


def _null_arguments(image: Image) -> str:
    launch = image.launch
    kernarg = image.mapping_at(launch.kernarg_address)
    names = [
        parameter.name
        for parameter in launch.parameters
        if parameter.kind is ParameterKind.BUFFER
        and kernarg is not None
        and not kernarg.data[parameter.offset :][: parameter.size].any()
    ]
    if len(names) > 1:
        return f" (arguments {', '.join(names)} are null)"
    return f" (argument {names[0]} is null)" if names else ""


def _titled(extent: Extent) -> str:
    return f"{extent.kind} {extent.name} ({format_count(extent.size, 'byte')})"


def _signed(number: int, bits: int) -> int:
    half = 1 << bits - 1
    return (number + half) % (2 * half) - half
