"""Instructions and operations as C expressions."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from wavedbg.debugger.origin.numbers import Number
from wavedbg.isa import Instruction, Operand
from wavedbg.isa.signatures import stem

_TEMPLATES = {
    name: template
    for names, template in (
        ("add addk addc", "{0} + {1}"),
        ("sub subb", "{0} - {1}"),
        ("subrev", "{1} - {0}"),
        ("mul mulk mul_lo", "{0} * {1}"),
        ("div_fixup", "{0} / {1}"),
        ("fma fmaak fmamk fma_mix fma_mixlo fma_mixhi mad", "{0} * {1} + {2}"),
        ("fmac", "{2} + {0} * {1}"),
        ("dot2 dot2acc", "{4} + {0} * {2} + {1} * {3}"),
        ("add3", "{0} + {1} + {2}"),
        ("and", "{0} & {1}"),
        ("or", "{0} | {1}"),
        ("xor", "{0} ^ {1}"),
        ("not", "~{0}"),
        ("and_not1", "{0} & ~{1}"),
        ("or_not1", "{0} | ~{1}"),
        ("or3", "{0} | {1} | {2}"),
        ("xor3", "{0} ^ {1} ^ {2}"),
        ("and_or", "{0} & {1} | {2}"),
        ("lshl", "{0} << {1}"),
        ("lshlrev", "{1} << {0}"),
        ("lshr ashr", "{0} >> {1}"),
        ("lshrrev ashrrev", "{1} >> {0}"),
        ("lshl_add", "({0} << {1}) + {2}"),
        ("lshl_or", "{0} << {1} | {2}"),
        ("add_lshl", "({0} + {1}) << {2}"),
        *((f"lshl{n}_add", f"({{0}} << {n}) + {{1}}") for n in range(1, 5)),
        ("rcp rcp_iflag", "1 / {0}"),
        ("rsq", "rsqrt({0})"),
        ("exp", "exp2({0})"),
        ("log", "log2({0})"),
        ("rndne", "rint({0})"),
        ("mov", "{0}"),
    )
    for name in names.split()
}
_RELATIONS = {
    "eq": "==",
    "ne": "!=",
    "neq": "!=",
    "lg": "!=",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
}
_TYPE_NAMES = {"f16": "half", "bf16": "bfloat16", "f32": "float", "f64": "double"}
_NOISE = re.compile(r"^pk_|_(nc|co|ci|num|dx9|zero)(?=_|$)")
_OUTPUT_SCALES = {1: "2 * ({})", 2: "4 * ({})", 3: "({}) / 2"}
_SLOT = re.compile(r"\{(\d+)\}")


class Text(NamedTuple):
    text: str
    binding: int  # how tightly it holds together: LOOSE, PRODUCT or ATOM


LOOSE, PRODUCT, ATOM = range(3)


def template(part: Instruction, operands: Sequence[Operand], result: Number) -> str:
    name = _NOISE.sub("", stem(part))
    slots = [modified(f"{{{index}}}", operand) for index, operand in enumerate(operands)]
    text = _plain(name, len(slots), result).format(*slots).replace("+ -{", "- {")
    if name in ("add", "sub") and len(slots) == 3:
        text += f" {'+' if name == 'add' else '-'} {{2}}"  # the carry
    text = _OUTPUT_SCALES.get(part.fields.get("omod", 0), "{}").format(text)
    return f"saturate({text})" if part.fields.get("clamp") else text


def call(name: str, count: int) -> str:
    return f"{name}({', '.join(f'{{{index}}}' for index in range(count))})"


def modified(text: str, operand: Operand) -> str:
    return "-" * operand.neg + (f"fabs({text})" if operand.abs else text)


def slots_of(template: str) -> list[int]:
    """The inputs that a template shows, from left to right."""
    return [int(number) for number in _SLOT.findall(template)]


def literal(number: Number) -> Text:
    text = str(number)
    return Text(text, LOOSE if text.startswith("-") else ATOM)


def filled(template: str, parts: dict[int, Text]) -> Text:
    """With parentheses where C, or a reader, needs them."""
    if _SLOT.fullmatch(template):
        return parts[slots_of(template)[0]]

    def fill(slot: re.Match[str]) -> str:
        before, after = template[: slot.start()], template[slot.end() :]
        sides = {before.rstrip()[-1:], after.lstrip()[:1]} - set("(,)?:") - {""}
        in_sum = (
            sides <= set("+-<>=!")
            and not re.search(r"(<<|>>) $|-$", before)
            and after[1:3] not in ("<<", ">>")
        )
        needed = LOOSE if not sides else PRODUCT if in_sum else ATOM
        text, binding = parts[int(slot[1])]
        return text if binding >= needed else f"({text})"

    outside = re.sub(r"\(.*\)", "()", template)
    operators = set(re.findall(r" (\S+) ", outside)) - {"{1}"} | set(re.findall("^-", outside))
    binding = ATOM if not operators else PRODUCT if operators <= set("*/%") else LOOSE
    return Text(_SLOT.sub(fill, template), binding)


def _plain(name: str, count: int, result: Number) -> str:
    if compare := re.fullmatch(r"cmp[xk]?_(\w+)", name):
        relation = compare[1]
        if relation in _RELATIONS:
            return f"{{0}} {_RELATIONS[relation]} {{1}}"
        if relation[1:] in _RELATIONS and relation[0] == "n":
            return f"!({{0}} {_RELATIONS[relation[1:]]} {{1}})"
        name = {"o": "isordered", "u": "isunordered"}.get(relation, name)
    if name in ("cvt", "cvt_pk", "cvt_pk_rtz"):
        integer = "uint" if result.type[0] == "u" else "int"
        return call(_TYPE_NAMES.get(result.type, integer), count)
    known = _TEMPLATES.get(name, "")
    return known if known and max(slots_of(known)) < count else call(name, count)
