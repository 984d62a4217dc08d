"""What a scalar or vector ALU instruction made a register's value from."""

import re
from dataclasses import replace

from wavedbg.debugger.origin import spelling
from wavedbg.debugger.origin.flow import (
    Cause,
    Datum,
    End,
    EndKind,
    InRegister,
    Operation,
    Visit,
    is_register,
)
from wavedbg.debugger.origin.numbers import Number
from wavedbg.debugger.origin.past import Past, Write
from wavedbg.isa import Instruction, Kind, Operand, Scalar, lanes, routing, signatures
from wavedbg.isa.signatures import BOOL, Source, stem, width

_COPIES = ("mov", "movk", "movreld", "movrels", "writelane")
_MAKE_CONSTANTS = ("getpc", "bfrev", "brev", "not", "bfm")
_SCC = Operand(Kind.SPECIAL, Scalar.SCC)
_MASK_LOGIC = re.compile(r"(n?and|x?n?or|not)(_not1)?$")
_PICKS = re.compile(r"(pk_)?(min|max|med)")
_CARRIES_UP = re.compile(r"(add|sub|subrev)(_nc)?$|mul_lo")  # low bits depend on low bits alone
_SIGN_MASKS = {"xor": (0x8000_0000, "neg", "-{0}"), "and": (0x7FFF_FFFF, "abs", "fabs({0})")}
_SHUFFLE = re.compile(r"\w*(shfl|shuffle|broadcast)")
_SIGNLESS = re.compile(r"(add|sub|mad|mul_lo|mul$|lshl|and|or|xor|not|cmpx?_(eq|ne|lg))")


def explain(past: Past, write: Write, datum: Datum, cell: InRegister) -> Cause:
    visit, part, _ = write
    name, destination = stem(part), part.operands.get("dst")
    bit = _position(destination, cell)
    if name == "swap":
        other, mine = ("src0", "dst") if bit is not None else ("dst", "src0")
        start = cell.shift - 16 * part.operands[mine].high
        return visit.read(part.operands[other], f"b{cell.width}", cell.lane, start)
    if bit is None:
        return _flag(write, datum, cell)
    assert destination is not None
    bit -= signatures.written_bits(part).start
    if "saveexec" in name:
        return visit.read(Operand(Kind.SCALAR, Scalar.EXEC_LO), f"b{cell.width}", None, bit)
    found = signatures.sources(part, high=bit >= 16)
    if name in _MAKE_CONSTANTS and not any(is_register(source.operand) for source in found):
        return End(EndKind.CONSTANT, place=visit.place)
    if name in _COPIES and not _is_modified(found[0].operand):
        return _copied(visit, found[0].operand, cell, bit)
    if name in ("cndmask", "cselect"):
        return _selected(write, datum, cell, bit)
    if cell.width == 1 and cell.lane is None and _MASK_LOGIC.match(name):
        masks = [Source(source.operand, BOOL) for source in found]
        return _short_circuited(_operation(write, bit, Number(BOOL, datum.bits), masks))
    if idiom := (
        _unpacked_double(write, datum, cell, bit)
        or _sign_changed(write, datum, cell, found)
        or _routed(write, datum, cell, found)
    ):
        return idiom
    result = _result(past, write, datum, cell, bit)
    if (
        bit == 0
        and cell.width < min(result.width, 32)
        and _CARRIES_UP.match(name)
        and not result.is_float
    ):
        result = Number(f"u{cell.width}", datum.bits).like(datum.number)
        found = [Source(source.operand, result.type) for source in found]
    operation = _operation(write, cell.lane, result, found)
    if datum.number.type == "f64" and result.width == 32:  # it sets the sign or the exponent
        operation.result = datum.number
    first, *others = operation.inputs or [datum]
    is_idle = _PICKS.match(name) and all(other.cell == first.cell for other in others)
    # Compilers take the maximum of a number and itself to make a NaN quiet.
    return first if is_idle and first.number == result and first.bits == datum.bits else operation


def fetch(visit: Visit, part: Instruction, source: Source, lane: int | None) -> Datum:
    """A source's value, from the lane that DPP says if it applies."""
    if lanes.has_dpp(part.fields) and source.operand is part.operands["src0"]:
        other = lanes.dpp_source(part.fields, lane or 0)
        if other is None or not (part.fields.get("fi") or visit.is_active(other)):
            return visit.read(Operand(Kind.INTEGER, 0), source.type, lane)
        return replace(visit.read(source.operand, source.type, other), label=f"lane {other}")
    return visit.read(source.operand, source.type, lane)


def _position(operand: Operand | None, cell: InRegister) -> int | None:
    """Which of an operand's bits a cell begins at."""
    if operand is None or operand.kind is not cell.register.kind:
        return None
    index = cell.register.number - operand.value
    return 32 * index + cell.shift if 0 <= index < operand.dwords else None


def _is_modified(operand: Operand) -> bool:
    return operand.neg or operand.abs


def _copied(visit: Visit, operand: Operand, cell: InRegister, bit: int) -> Datum:
    kind = f"b{cell.width}" if cell.width > 1 else "u1"
    if operand.kind is Kind.FLOAT and operand.dwords == 1:
        operand = Operand(Kind.LITERAL, signatures.constant_bits(operand, "f32"))
    return visit.read(operand, kind, cell.lane, bit)


def _flag(write: Write, datum: Datum, cell: InRegister) -> Cause:
    """A compare's or carry's mask, or SCC."""
    part = write.part
    name, lane = stem(part), _position(part.operands.get("sdst"), cell)
    if lane is not None and cell.width > 1:
        return _ballot(write, datum)
    if lane is not None and not write.visit.is_active(lane):
        return End(EndKind.CONSTANT, place=write.visit.place)
    operation = _operation(write, lane, Number(BOOL, datum.bits & 1), signatures.sources(part))
    if "cmp" not in name:
        operation.template = f"{'flag' if lane is None else 'carry'}({operation.template})"
    return operation


def _short_circuited(logic: Operation) -> Cause:
    """Masks are merged with stale bits, which must not be followed where they do not count."""
    name, _, negation = logic.name.partition("_")
    if name not in ("and", "or") or logic.result.bits != (name == "or"):
        return logic
    deciding = logic.inputs[:1] if negation else logic.inputs
    fallback = End(EndKind.CONSTANT, place=logic.visit.place)
    return next((each for each in deciding if each.bits == logic.result.bits), fallback)


def _ballot(write: Write, datum: Datum) -> Operation:
    """A mask that is used as a number. Its first lane that holds speaks for it."""
    mask = datum.bits or write.visit.registers.exec
    lane = max((mask & -mask).bit_length() - 1, 0)
    operation = _operation(write, lane, datum.number, signatures.sources(write.part))
    operation.template = f"ballot({operation.template}, ...)"
    return operation


def _selected(write: Write, datum: Datum, cell: InRegister, bit: int) -> Cause:
    visit, part, _ = write
    condition = visit.read(part.operands.get("src2", _SCC), BOOL, cell.lane)
    is_first = bool(condition.bits) != ("src2" in part.operands)
    operand = part.operands["src0" if is_first else "src1"]
    taken = _copied(visit, operand, cell, bit)
    if lanes.has_dpp(part.fields) and is_first:
        taken = fetch(visit, part, Source(operand, f"b{cell.width}"), cell.lane)
    if _is_modified(operand) and cell.width == datum.number.width:
        taken = replace(taken, number=taken.number.like(datum.number))
    else:
        taken = replace(taken, number=datum.number)
    if _SHUFFLE.match(visit.place.text):
        return taken  # how a library spans lanes that one instruction cannot
    side = spelling.modified("{0}", operand)
    template = f"{{1}} ? {side} : ..." if condition.bits else f"{{1}} ? ... : {side}"
    return Operation(
        visit, cell.lane, "select", datum.number, template, [taken, condition], chosen=[0]
    )


def _unpacked_double(write: Write, datum: Datum, cell: InRegister, bit: int) -> Datum | None:
    """At -O0, a 64-bit shift copies a double's upper half into a call or out of it."""
    visit, part, _ = write
    if datum.number.type != "f64" or part.name != "v_lshrrev_b64" or bit:
        return None
    is_half = visit.read(part.operands["src0"], "b32", cell.lane).bits == 32
    return visit.read(part.operands["src1"], "b32", cell.lane, 32) if is_half else None


def _sign_changed(
    write: Write, datum: Datum, cell: InRegister, found: list[Source]
) -> Operation | None:
    """Negation and magnitude are logic on the dword that has a float's sign."""
    visit, part, _ = write
    number, name = datum.number, stem(part)
    if number.type not in ("f32", "f64") or name not in _SIGN_MASKS or lanes.has_dpp(part.fields):
        return None
    mask, meaning, template = _SIGN_MASKS[name]
    sources = (visit.read(*source, cell.lane) for source in found)
    others = [each for each in sources if each.number.bits != mask]
    if len(others) != 1 or others[0].number.width != 32:
        return None
    before = Number(number.type, number.bits ^ (others[0].bits ^ datum.bits) << number.width - 32)
    inputs = [replace(others[0], number=before)]
    return Operation(visit, cell.lane, meaning, number, template, inputs)


def _routed(write: Write, datum: Datum, cell: InRegister, found: list[Source]) -> Cause | None:
    """Packing and unpacking are copies of the narrow values that they move."""
    visit, part, _ = write
    is_widening = datum.number.type == "f32" and datum.bits and not datum.bits & 0xFFFF
    if not (8 <= cell.width < 32 or is_widening) or part.operands["dst"].dwords > 1:
        return None
    if any(_is_modified(source.operand) for source in found) or lanes.has_dpp(part.fields):
        return None
    shift, count = (16, 16) if cell.width == 32 else (cell.shift, cell.width)
    values = [visit.read(*source, cell.lane).bits for source in found]
    start = signatures.written_bits(part).start
    if (route := routing.route(stem(part), values, shift - start, count)) is None:
        return None
    operand = found[route.source].operand
    if cell.width < 32:
        return visit.read(operand, f"b{count}", cell.lane, route.position)
    if stem(part) in ("and", "or") and 0xFFFF_0000 not in values:
        return None
    narrow = visit.read(operand, "bf16", cell.lane, route.position)
    return Operation(visit, cell.lane, "cvt", datum.number, "float({0})", [narrow])


def _result(past: Past, write: Write, datum: Datum, cell: InRegister, bit: int) -> Number:
    """The whole of the result that a cell holds some of."""
    visit, part, _ = write
    kind = signatures.result_type(part)
    is_pair = width(kind) == 16 and cell.width > 16
    is_cut_short = stem(part).startswith("mad") and bit == 0 and datum.number.width == 32
    if is_pair or is_cut_short:  # a wide multiply-add stands in for the narrow one that is lacking
        kind = f"b{cell.width}"
    if width(kind) == cell.width:
        result = Number(kind, datum.bits)
    else:
        after = replace(visit, registers=past.after(visit))
        start = signatures.written_bits(part).start + bit - bit % width(kind)
        result = after.read(
            part.operands["dst"]._replace(high=False), kind, cell.lane, start
        ).number
    if kind[0] == "u" and _SIGNLESS.match(stem(part)):
        result = Number(f"b{result.width}", result.bits)
    return result if result.is_float else result.like(datum.number)


def _operation(write: Write, lane: int | None, result: Number, found: list[Source]) -> Operation:
    visit, part, _ = write
    name = stem(part)
    if _SIGNLESS.match(name) and not (result.type[0] == "u" and result.width <= 32):
        found = [Source(o, f"b{width(kind)}" if kind[0] == "u" else kind) for o, kind in found]
    elif result.type[0] == "u":
        found = [
            Source(o, kind.replace("b", "u") if kind[1:] == "32" else kind) for o, kind in found
        ]
    if name == "div_fixup":
        found = found[:0:-1]  # the estimate that it corrects says nothing that these do not
    inputs = [fetch(visit, part, source, lane) for source in found]
    template = spelling.template(part, [source.operand for source in found], result)
    operation = Operation(visit, lane, name, result, template, inputs)
    if _PICKS.match(name):
        operation.chosen = [i for i, each in enumerate(inputs) if each.number.bits == result.bits]
    operation.warning = _wrapping(operation)
    return operation


def _wrapping(operation: Operation) -> str:
    """Of a 32-bit product, which may have become a shift."""
    name, is_product = operation.name, operation.visit.place.text.startswith("*")
    if operation.result.type not in ("b32", "i32") or len(operation.inputs) < 2:
        return ""
    a, b, *_ = (Number("i32", each.number.bits % 2**32).value for each in operation.inputs)
    if is_product and name in ("lshl", "lshlrev"):
        a, b = (a, 2 ** (b % 32)) if name == "lshl" else (b, 2 ** (a % 32))
    elif name not in ("mul", "mul_lo", "mad", "mad_co"):
        return ""
    return "" if -(2**31) <= a * b < 2**31 else f"{a} * {b} wrapped: it does not fit 32 bits"
