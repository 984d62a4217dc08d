"""VOP3P's four modifiers, whose bit for a source means what the source's type makes it mean.

                   op_sel          op_sel_hi         neg_lo        neg_hi
    Pair           the low half    the high half     negate low    negate high
    Float (mixed)  the F16's half  F16, not F32      negate        absolute value
    F32            -               -                 negate        only together with neg_lo

A meaning that gives a modifier another sense takes it as a field.
"""

from collections.abc import Mapping

from wavedbg.isa import Instruction, Kind
from wavedbg.softgpu.floats import BF16, F16, F32, Float
from wavedbg.softgpu.jit import U32
from wavedbg.softgpu.meaning import Meaning, Parameter, UnsupportedError
from wavedbg.softgpu.operands import Pair, Tile
from wavedbg.softgpu.state import Slot

FIELDS = {"op_sel", "op_sel_hi", "neg_lo", "neg_hi"}


def resolved(parameter: Parameter, fields: Mapping[str, int]) -> Parameter:
    """With the type that a source of mixed precision has in one instruction."""
    if parameter.kind is not Float:
        return parameter
    return parameter._replace(kind=F16 if _bit(fields, "op_sel_hi", parameter) else F32)


def adjust(slot: Slot, instruction: Instruction, parameter: Parameter, meaning: Meaning) -> None:
    """Finish a source's slot, and refuse the modifiers that its type has no use for."""
    has_modifiers = instruction.encoding == "VOP3P"
    source = instruction.operands[parameter.role].kind
    if parameter.kind is Tile and source is Kind.LITERAL:
        raise UnsupportedError(f"{instruction.name} is not supported with a literal")
    # An inline constant fills both halves, unless it is an F16 that op_sel_hi could repeat.
    repeated = (BF16,) if has_modifiers and parameter.kind is Pair else (BF16, F16)
    if source in (Kind.INTEGER, Kind.FLOAT) and parameter.element in repeated:
        slot.constant = (slot.constant & 0xFFFF) * 0x1_0001
    if has_modifiers:
        _modify(slot, instruction, parameter, meaning)


def _modify(slot: Slot, instruction: Instruction, parameter: Parameter, meaning: Meaning) -> None:
    fields = instruction.fields
    bits = {name: _bit(fields, name, parameter) for name in FIELDS}
    # Bytes and nibbles have op_sel_hi set. Nothing looks at an accumulator's or a matrix's.
    bits["op_sel_hi"] = parameter.kind is U32 and parameter.role != "src2" and not bits["op_sel_hi"]
    for field in meaning.fields:
        bits.pop("op_sel" if field.name == "index_key" else field.name, None)

    if parameter.kind is Pair:
        slot.shift = 16 * bits.pop("op_sel")
        slot.high_shift = 16 * _bit(fields, "op_sel_hi", parameter)
        if issubclass(parameter.element, Float):
            slot.flip = bits.pop("neg_lo") << 15 | bits.pop("neg_hi") << 31
    elif parameter.kind is Float:
        sign = resolved(parameter, fields).kind.format.sign
        slot.shift = 16 * bits.pop("op_sel")
        slot.keep, slot.flip = ~(sign * bits.pop("neg_hi")), sign * bits.pop("neg_lo")
    elif parameter.kind is F32 and bits.pop("neg_lo", False):
        slot.flip = F32.format.sign
        del bits["neg_hi"]

    if unused := [name for name, is_set in bits.items() if is_set]:
        modifier = f"this {min(unused)} on its {parameter.role}"
        raise UnsupportedError(f"{instruction.name} is not supported with {modifier}")


def _bit(fields: Mapping[str, int], name: str, parameter: Parameter) -> bool:
    return bool(fields[name] >> int(parameter.role.removeprefix("src")) & 1)
