"""Split an instruction into its form, which decides what code runs, and its parameters.

A handler is compiled for a form and reads the parameters. A region has them as constants.
"""

from collections.abc import Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

from wavedbg.isa import Instruction, Kind, Operand, Scalar
from wavedbg.isa.constants import narrowed
from wavedbg.isa.lanes import has_dpp
from wavedbg.jit import I64, Bool
from wavedbg.program.dispatch import PRIVATE_APERTURE, SHARED_APERTURE
from wavedbg.softgpu.runtime.state import OPERAND_CODES, SCC, SINK, ZERO, Parameters, Slot
from wavedbg.softgpu.semantics import MEANINGS, refusals
from wavedbg.softgpu.tiers import packing
from wavedbg.softgpu.vocabulary import dpp
from wavedbg.softgpu.vocabulary.floats import BF16, F16, F64, Float
from wavedbg.softgpu.vocabulary.meaning import (
    CARD_MEANINGS,
    Flow,
    Meaning,
    Parameter,
    UnsupportedError,
)
from wavedbg.softgpu.vocabulary.operands import Dwords, Pair, Register

# Cache policy changes no result here, where all memory is coherent.
_HINTS = {"glc", "slc", "dlc", "th", "scope", "nv"}
_OUTPUT_MODIFIERS = {"clamp", "omod"}

_APERTURES = {
    Scalar.SHARED_BASE: SHARED_APERTURE,
    Scalar.SHARED_LIMIT: SHARED_APERTURE + 0xFFFF_FFFF,
    Scalar.PRIVATE_BASE: PRIVATE_APERTURE,
    Scalar.PRIVATE_LIMIT: PRIVATE_APERTURE + 0xFFFF_FFFF,
}


class File(Enum):
    SCALAR = auto()  # or a constant
    VECTOR = auto()
    EITHER = auto()  # the slot says which, so that one handler serves both


class Shape(NamedTuple):
    role: str
    file: File
    dwords: int
    signed: bool  # whether to apply the slot's masks for `abs` and `neg`
    kind: Any = None  # of a source of mixed precision


class Form(NamedTuple):
    name: str
    shapes: tuple[Shape, ...]  # in the order of their slots
    settings: tuple[tuple[str, int], ...]  # the fields that are known while tracing
    on_card: bool = False  # and means something else there

    @property
    def meaning(self) -> Meaning:
        return (CARD_MEANINGS if self.on_card else MEANINGS)[self.name]


class Lowered(NamedTuple):
    """An instruction as the engine runs it. Dual issue has two forms and two parameter sets."""

    forms: tuple[Form, ...]
    parameters: tuple[Parameters, ...]
    vgprs: int  # how many a wave must have to run it

    @property
    def flow(self) -> Flow:
        return self.forms[0].meaning.flow


def lower(instruction: Instruction, on_card: bool = False) -> Lowered:
    halves = instruction.halves or (instruction,)
    forms, parameters = zip(*(_lower_half(half, on_card) for half in halves), strict=True)
    vectors = [o for half in halves for o in half.operands.values() if o.kind is Kind.VECTOR]
    return Lowered(forms, parameters, max((o.value + o.dwords for o in vectors), default=0))


def is_setting(field: Parameter) -> bool:
    return field.kind in (int, bool)


def _lower_half(instruction: Instruction, on_card: bool) -> tuple[Form, Parameters]:
    on_card &= instruction.name in CARD_MEANINGS
    meaning = (CARD_MEANINGS if on_card else MEANINGS).get(instruction.name)
    if meaning is None:
        reason = refusals.reason_for(instruction.name)
        raise UnsupportedError(f"{instruction.name} is not supported: {reason}")
    taken = {parameter.role: parameter for parameter in meaning.operands}
    _check_operands(instruction, taken)

    parameters = Parameters()
    shapes = []
    for slot, (role, operand) in zip(parameters.slots, instruction.operands.items(), strict=False):
        declared = taken.get(role, Parameter(role, role, Dwords))
        parameter = packing.resolved(declared, instruction.fields)
        _place(slot, operand, parameter, is_result=role in ("dst", "sdst"))
        if role.startswith("src"):
            packing.adjust(slot, instruction, declared, meaning)
        file = _file(instruction, role, taken)
        signed = _is_float(parameter) or slot.flip != 0 or operand.abs
        mixed = None if parameter is declared else parameter.kind
        shapes.append(Shape(role, file, operand.dwords, signed, mixed))

    values = [instruction.fields.get(f.name, 0) for f in meaning.fields if not is_setting(f)]
    parameters.fields[: len(values)] = values
    settings = _settings(instruction, meaning)
    return Form(instruction.name, tuple(shapes), settings, on_card), parameters


def _check_operands(instruction: Instruction, taken: Mapping[str, Parameter]) -> None:
    required = {role for role, parameter in taken.items() if not parameter.optional}
    present = instruction.operands.keys()
    if odd := (required - present) | (present - taken.keys() - {"dst", "sdst"}):
        raise UnsupportedError(f"{instruction.name} is not supported with this {min(odd)}")


def _settings(instruction: Instruction, meaning: Meaning) -> tuple[tuple[str, int], ...]:
    fields = instruction.fields
    settings = {f.name: fields.get(f.name, 0) for f in meaning.fields if is_setting(f)}
    understood = _HINTS | dpp.FIELDS | _OUTPUT_MODIFIERS | {f.name for f in meaning.fields}
    understood |= packing.FIELDS  # each operand has accounted for its own bits
    for name, value in fields.items():
        if value and name not in understood:
            raise UnsupportedError(f"{instruction.name} is not supported with {name}")
        if value and name in _OUTPUT_MODIFIERS:
            settings[name] = value
    if has_dpp(fields):
        settings |= {name: fields[name] for name in dpp.FIELDS if name in fields}
    return tuple(sorted(settings.items()))


def _file(instruction: Instruction, role: str, taken: Mapping[str, Parameter]) -> File:
    operands = instruction.operands
    per_lane = "sdst" in operands or ("dst" in operands and operands["dst"].kind is Kind.VECTOR)
    by_value = all(parameter.kind not in (Register, Dwords) for parameter in taken.values())
    if per_lane and by_value and role.startswith("src") and taken[role].kind is not Bool:
        return File.EITHER
    return File.VECTOR if operands[role].kind is Kind.VECTOR else File.SCALAR


def _place(slot: Slot, operand: Operand, parameter: Parameter, *, is_result: bool) -> None:
    slot.scalar = ZERO.start
    if operand.kind is Kind.VECTOR:
        slot.is_vector, slot.vector = True, operand.value
    elif operand.kind is Kind.SCALAR and operand.value == Scalar.NULL:
        slot.scalar = SINK if is_result else ZERO.start
    elif operand.kind is Kind.SCALAR and operand.value + operand.dwords <= OPERAND_CODES:
        slot.scalar = operand.value
    elif operand.kind is Kind.SPECIAL and operand.value == Scalar.SCC and not is_result:
        slot.scalar = SCC
    elif is_result or parameter.kind is Register:
        raise UnsupportedError(f"its {parameter.role} must be a register")
    else:
        slot.constant = _constant(operand, parameter.element or parameter.kind)

    width = getattr(parameter.kind, "width", 32)
    if operand.high and width != 16 and not is_result and parameter.kind is not Register:
        raise UnsupportedError(f"op_sel on its {parameter.role} is not supported")
    sign = 0x8000_8000 if parameter.kind is Pair else 1 << (min(width, 32) - 1)
    slot.keep = ~sign if operand.abs else -1
    slot.flip = sign if operand.neg else 0
    slot.shift, slot.high_shift = 16 * operand.high, 16


def _constant(operand: Operand, kind: Any) -> int:
    """The bits that a constant has for an operand of a type."""
    value = operand.value
    if operand.kind is Kind.INTEGER:
        return value
    if operand.kind is Kind.LITERAL:
        return value << 32 if kind is F64 else value - (value >> 31 << 32) * (kind is I64)
    if operand.kind is Kind.FLOAT:
        is_wide = operand.dwords == 2 and kind not in (Dwords, F16, BF16)
        return value if is_wide else narrowed(value, {F16: "f16", BF16: "bf16"}.get(kind, "f32"))
    if operand.kind is Kind.SPECIAL and value in _APERTURES:
        return _APERTURES[Scalar(value)]
    raise UnsupportedError(f"source operand {value} is not supported")


def _is_float(parameter: Parameter) -> bool:
    return issubclass(parameter.element or parameter.kind, Float)
