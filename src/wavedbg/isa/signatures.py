"""The types of an arithmetic instruction's sources and result, as its mnemonic spells them."""

import re
from typing import NamedTuple

from wavedbg.isa.constants import narrowed
from wavedbg.isa.instruction import Instruction, Kind, Operand

BOOL = "b1"  # SCC, or one lane's bit of a mask

_TYPE = re.compile(r"(?:bf|[fiub])(?:16|24|32|64)")
_MASK_SOURCE = re.compile(r"cndmask|\w+_co_ci$")
_ACCUMULATES = re.compile(r"fmac|dot2acc|addk|mulk|bitset")
_SECOND_IS_INTEGER = re.compile(r"ldexp|cmpx?_class|trig_preop|(lshl|lshr|ashr|bfe)$")


class Source(NamedTuple):
    operand: Operand  # with `high`, `neg` and `abs` as they apply to this element
    type: str  # such as "f16", "i32", "b64" or BOOL


def width(element_type: str) -> int:
    return int(element_type.lstrip("bfipu"))


def stem(instruction: Instruction) -> str:
    """The mnemonic without its unit and types: `add` for `v_dual_add_f32` and `s_add_u32`."""
    words = instruction.name.split("_")[1:]
    return "_".join(w for w in words if not _TYPE.fullmatch(w) and w not in ("dual", "s"))


def result_type(instruction: Instruction) -> str:
    """Of each element, if the result is packed."""
    return BOOL if "cmp" in stem(instruction) else _types(instruction)[0]


def written_bits(instruction: Instruction) -> range:
    """Those of each register of `dst`; a 16-bit result leaves a VGPR's other half alone."""
    name, destination = instruction.name, instruction.operands["dst"]
    if "_d16" in name:
        is_half = not name.endswith(("_xy", "_xyz", "_xyzw"))
    else:
        is_arithmetic = name.startswith("v_") and not re.search("_pk_|pack|mma", name)
        is_half = is_arithmetic and width(result_type(instruction)) == 16
    if not is_half or destination.kind is not Kind.VECTOR:
        return range(32)
    return range(16, 32) if destination.high or re.search("d16_hi|mixhi", name) else range(16)


def sources(instruction: Instruction, high: bool = False) -> list[Source]:
    """In the order of the text, but for an accumulator. `high` picks a packed result's element."""
    name = stem(instruction)
    roles = sorted(role for role in instruction.operands if role.startswith("src"))
    if name.startswith("cvt_pk") and len(roles) == 2:
        roles = [roles[high]]
    roles += ["dst"] * bool(_ACCUMULATES.search(name))
    found = []
    for role in roles:
        kind = _source_type(instruction, role)
        if name.startswith("fma_mix"):
            found.append(_mixed(instruction, role))
        elif name.startswith("dot2") and role in ("src0", "src1"):
            found += [Source(_element(instruction, role, half), kind) for half in (False, True)]
        elif name.startswith("pk_"):
            found.append(Source(_element(instruction, role, high), kind))
        else:
            found.append(Source(instruction.operands[role], kind))
    if (bits := instruction.fields.get("simm16")) is not None:
        kind = _types(instruction)[0]
        number = bits - 2 * (bits & 0x8000) if kind == "i32" else bits
        found.append(Source(Operand(Kind.INTEGER, number), kind))
    return found


def constant_bits(operand: Operand, kind: str) -> int:
    """What an inline constant or literal is to a source of a type."""
    size, value = width(kind), operand.value
    if operand.kind is Kind.FLOAT and size < 64:
        value = narrowed(value, kind)
    elif operand.kind is Kind.LITERAL and kind == "f64":
        value <<= 32
    elif operand.kind is Kind.LITERAL and kind == "i64":
        value -= value >> 31 << 32
    return (value >> 16 * operand.high) % (1 << size)


def _types(instruction: Instruction) -> list[str]:
    words = instruction.name.split("_")
    return [word.replace("24", "32") for word in words if _TYPE.fullmatch(word)] or ["b32"]


def _source_type(instruction: Instruction, role: str) -> str:
    name, types, operand = stem(instruction), _types(instruction), instruction.operands[role]
    if role == "src2" and _MASK_SOURCE.match(name):
        return BOOL
    if (role == "src1" and _SECOND_IS_INTEGER.match(name)) or (role == "src0" and "shlrev" in name):
        return "i16" if width(types[-1]) == 16 else "i32"
    kind = types[0] if role in ("src2", "dst") else types[-1]
    if re.match(r"cvt_(\w*ubyte|fp8|bf8|off)", name):
        return "u32"
    if (width(kind) == 64) != (operand.dwords == 2):
        return f"b{32 * min(operand.dwords, 2)}"
    return kind


def _element(instruction: Instruction, role: str, high: bool) -> Operand:
    operand = instruction.operands[role]
    if instruction.encoding != "VOP3P" or role == "dst":
        return operand._replace(high=high)
    half, neg = ("op_sel_hi", "neg_hi") if high else ("op_sel", "neg_lo")
    return operand._replace(high=_bit(instruction, half, role), neg=_bit(instruction, neg, role))


def _mixed(instruction: Instruction, role: str) -> Source:
    operand = _element(instruction, role, high=False)._replace(
        abs=_bit(instruction, "neg_hi", role)
    )
    if _bit(instruction, "op_sel_hi", role):
        return Source(operand, "f16")
    return Source(operand._replace(high=False), "f32")


def _bit(instruction: Instruction, field: str, role: str) -> bool:
    return bool(instruction.fields.get(field, 0) >> int(role[-1]) & 1)
