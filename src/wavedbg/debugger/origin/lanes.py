"""Instructions that carry a value from one lane to another."""

from dataclasses import replace

from wavedbg.debugger.origin.flow import Cause, Datum, InRegister, Operation, Role
from wavedbg.debugger.origin.past import Past, Write
from wavedbg.isa import Instruction, Kind, Operand, lanes
from wavedbg.isa.signatures import stem

_ZERO = Operand(Kind.INTEGER, 0)


def is_shuffle(part: Instruction) -> bool:
    name = stem(part)
    stems = ("readlane", "readfirstlane", "permlane", "bpermute", "permute", "swizzle")
    return name.startswith(stems) or (name == "mov" and lanes.has_dpp(part.fields))


def explain(past: Past, write: Write, datum: Datum, cell: InRegister) -> Cause:
    visit, part, _ = write
    operands, name, lane = part.operands, stem(part), cell.lane or 0
    operand = operands.get("data") or operands.get("addr") or operands["src0"]
    kind = f"u{cell.width}"
    if name == "permlane64" and past.image.wave_size == 32:  # where it does nothing
        return visit.read(operands["dst"], kind, lane, cell.shift)
    source, warning = _source(past, write, lane)
    if source is not None and not (visit.is_active(source) or _reads_inactive(part)):
        if name.startswith("permlane") and not part.fields.get("op_sel", 0) & 2:
            return visit.read(operands["dst"], kind, lane, cell.shift)
        source, warning = None, f"lane {source} is inactive, so lane {lane} gets 0 from it"
    taken = visit.read(_ZERO if source is None else operand, kind, source, cell.shift)
    if isinstance(taken.cell, InRegister) and name == "readlane" and past.code.spills(taken.cell):
        return _unspilled(past, taken, taken.cell)
    label = "" if source is None else f"lane {source}"
    taken = replace(taken, number=datum.number, label=label)
    return Operation(
        visit, cell.lane, name, datum.number, "{0}", [taken], Role.SHUFFLES, warning=warning
    )


def _unspilled(past: Past, taken: Datum, cell: InRegister) -> Datum:
    """Go straight to where a scalar was parked, past all the times that its VGPR was spilled."""
    moment = past.latest(cell.wave, taken.moment, dict.fromkeys(past.code.spills(cell)))
    if moment is None or past.was_edited(taken, None):
        return taken
    visit = past.visit(moment, cell.wave)
    reader = taken.reader.registers.pc if taken.reader else 0
    scalar = visit.read(visit.instruction.operands["src0"], taken.number.type, None, cell.shift)
    is_ours = past.image.function_at(visit.registers.pc) is past.image.function_at(reader)
    return scalar if is_ours and scalar.bits == taken.bits else taken


def _reads_inactive(part: Instruction) -> bool:
    name = stem(part)
    if name.startswith(("permlane16", "permlanex16")):
        return bool(part.fields.get("op_sel", 0) & 1)
    return name.startswith(("read", "permlane", "bpermute_fi")) or bool(part.fields.get("fi"))


def _source(past: Past, write: Write, lane: int) -> tuple[int | None, str]:
    """The lane that a lane reads, and what may be surprising about that."""
    visit, part, _ = write
    name, size = stem(part), past.image.wave_size
    reach = lanes.permute_reach(past.image.code.arch, size)

    def value(role: str, of: int = lane) -> int:
        return visit.read(part.operands[role], "u32", of).bits

    def addressed(by: int) -> tuple[int, int]:
        asked = (value("addr", by) + part.fields["offset"]) % 2**32 // 4
        return asked, by & -reach | asked % reach

    match name:
        case "readlane":
            asked, source = value("src1"), value("src1") % size
        case "bpermute" | "bpermute_fi":
            asked, source = addressed(lane)
        case "permute":
            senders = [n for n in range(size) if visit.is_active(n) and addressed(n)[1] == lane]
            return max(senders, default=None), "" if senders else f"no lane sends to lane {lane}"
        case "readfirstlane":
            return next(filter(visit.is_active, range(size)), 0), ""
        case "swizzle":
            return lanes.swizzle_source(part.fields["offset"], lane), ""
        case "permlane64":
            return lane ^ 32, ""
        case "mov":
            other = lanes.dpp_source(part.fields, lane)
            return other, "" if other is not None else f"lane {lane} reads past its row, and gets 0"
        case _:
            is_shared = not name.endswith("_var")
            selectors = value("src2" if is_shared and lane & 8 else "src1")
            selector = selectors >> 4 * (lane % 8) * is_shared & 15
            return (lane & ~15 | selector) ^ 16 * ("x16" in name), ""
    if asked != source and asked >= reach:
        return (
            source,
            f"the shuffle asks for lane {asked} of a {size}-lane wave and gets lane {source}",
        )
    is_own = name == "bpermute" and source == lane and reach == size
    return source, f"the shuffle gives lane {lane} its own value, in a wave of {size}" * is_own
