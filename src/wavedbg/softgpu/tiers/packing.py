"""VOP3P's four modifiers, whose bit for a source means what the source's type makes it mean.

                   op_sel          op_sel_hi         neg_lo        neg_hi
    Pair           the low half    the high half     negate low    negate high
    Float (mixed)  the F16's half  F16, not F32      negate        absolute value
    F32            -               -                 negate        only together with neg_lo

A meaning that gives a modifier another sense takes it as a field.
"""

from collections.abc import Mapping

from wavedbg.isa import Instruction, Kind
from wavedbg.jit import U32
from wavedbg.softgpu.runtime.state import Slot
from wavedbg.softgpu.vocabulary.floats import BF16, F16, F32, Float
from wavedbg.softgpu.vocabulary.meaning import Meaning, Parameter, UnsupportedError
from wavedbg.softgpu.vocabulary.operands import Pair, Tile

FIELDS = {"op_sel", "op_sel_hi", "neg_lo", "neg_hi"}


def resolved(parameter: Parameter, fields: Mapping[str, int]) -> Parameter:
    """With the type that a source of mixed precision has in one instruction."""
    if parameter.kind is not Float:
        return parameter
    return parameter._replace(kind=F16 if _bit(fields, "op_sel_hi", parameter) else F32)


def adjust(slot: Slot, instruction: Instruction, parameter: Parameter, meaning: Meaning) -> None:
    """Finish a source's slot, and refuse the modifiers that its type has no use for."""
    source = instruction.operands[parameter.role].kind
    if parameter.kind is Tile and source is Kind.LITERAL:
        raise UnsupportedError(f"{instruction.name} is not supported with a literal")
    if source in (Kind.INTEGER, Kind.FLOAT) and _repeats_constants(instruction, parameter):
        slot.constant = (slot.constant & 0xFFFF) * 0x1_0001
    if instruction.encoding == "VOP3P":
        _modify(slot, instruction, parameter, meaning)
    elif parameter.kind is Pair and _bit(instruction.fields, "op_sel", parameter):
        raise UnsupportedError(f"op_sel on its {parameter.role} is not supported")


def _repeats_constants(instruction: Instruction, parameter: Parameter) -> bool:
    """Whether an inline constant fills both halves of a source, rather than the low one."""
    if parameter.kind is Pair and parameter.element is F16:
        return instruction.encoding != "VOP3P" and instruction.name != "v_dot2acc_f32_f16"
    return parameter.element in (F16, BF16)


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
    return bool(fields.get(name, 0) >> int(parameter.role.removeprefix("src")) & 1)
