"""Learn which field each operand comes from, what it accepts, and which bits modify it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from wavedbg.isa.constants import FLOAT_CODES, LITERAL_CODE, SPELLINGS
from wavedbg.isa.operands import FIRST_VGPR, GROUPS, OperandClass

from .inquiry import Inquiry
from .subject import LITERAL, Subject

_REGISTER = re.compile(r"([sv])\[?(\d+)(?::(\d+)\])?(\.[lh])?")
_MARK = 8  # a register number that no base encoding has, and that suits every alignment
_TELLING_LITERALS = (0, 1, 0x3C00, 0x3F80, 0x3F800000, 0x3C003C00, 0x12340001, LITERAL)


@dataclass
class LearnedOperand:
    source: str  # a field, or a key of FIXED_CODES
    operand_class: OperandClass
    options: list[str] = field(default_factory=list)
    role: str = ""


class Classes(dict[str, OperandClass]):
    """Names each operand class by what it accepts: VGPRs, SGPRs, inline constants, a literal."""

    def name(self, wanted: OperandClass) -> str:
        letters = {"v": "vgpr", "s": "sgpr", "i": "integer", "k": "literal"}
        stem = "".join(letter for letter, group in letters.items() if group in wanted.accepts)
        stem = (stem or "r") + str(16 if wanted.half else 32 * wanted.dwords)
        if wanted.spelling != "b32":
            stem += f".{wanted.spelling}"
        name, count = stem, 1
        while self.setdefault(name, wanted) != wanted:
            count += 1
            name = f"{stem}#{count}"
        return name


def learn_operands(subject: Subject, fields: list[str]) -> Inquiry[dict[int, LearnedOperand]]:
    """The register and literal operands, by their position among the words of the text."""
    marked = {name: _with_mark(subject, name) for name in fields}
    yield from subject.observe(marked.values())
    found = dict(_fixed_operands(subject))
    for name, bits in marked.items():
        number = subject.format.fields[name].get(bits) % FIRST_VGPR
        for position, word in enumerate(subject.words(bits)):
            register = _REGISTER.fullmatch(word)
            if register and int(register[2]) == number:
                dwords = int(register[3] or number) - number + 1
                accepts = ("vgpr",) if register[1] == "v" else ()
                found[position] = LearnedOperand(
                    _narrowed(subject, name), OperandClass(dwords, accepts, half=bool(register[4]))
                )
    probes = {position: _probes(subject, operand) for position, operand in found.items()}
    yield from subject.observe(bits for each in probes.values() for bits in each.values())
    for position, operand in found.items():
        _classify(subject, position, operand, probes[position])
        operand.options = list(_modifying_bits(subject, position))
    return found


def _with_mark(subject: Subject, name: str) -> int:
    field = subject.format.fields[name]
    return field.put(subject.base, field.get(subject.base) + _MARK)


def _narrowed(subject: Subject, name: str) -> str:
    """The field without the bit that selects VGPRs, if LLVM ignores that bit."""
    field = subject.format.fields[name]
    flip = field.put(subject.base, field.get(subject.base) ^ FIRST_VGPR)
    ignored = flip != subject.base and subject.seen.get(flip) == subject.text
    return f"vgpr.{name}" if ignored else name


def _fixed_operands(subject: Subject) -> Iterator[tuple[int, LearnedOperand]]:
    for position, word in enumerate(subject.words(subject.base)):
        if word in ("vcc", "vcc_lo"):
            yield position, LearnedOperand("vcc", OperandClass(1 + (word == "vcc"), ("vcc_lo",)))
        elif word in (hex(LITERAL), hex(LITERAL & 0xFFFF)):
            yield position, LearnedOperand("literal", OperandClass(1, ("literal",)))


def _probes(subject: Subject, operand: LearnedOperand) -> dict[tuple[int, int], int]:
    """The bits to try for each operand code and literal that the operand's field can hold."""
    literals = {
        (LITERAL_CODE, value): subject.literal.put(subject.base, value)
        for value in _TELLING_LITERALS
    }
    if operand.source not in subject.format.fields:
        return literals if operand.source == "literal" else {}
    field = subject.format.fields[operand.source]
    first = FIRST_VGPR if field.width <= 8 and operand.operand_class.accepts else 0
    codes = [*(group[0] for group in GROUPS.values()), FLOAT_CODES[-1]]
    wanted = {(code, LITERAL): subject.base for code in codes} | literals
    return {
        (code, literal): field.put(bits, code - first)
        for (code, literal), bits in wanted.items()
        if code - first in range(0, field.scale << field.width, field.scale)
    }


def _classify(
    subject: Subject, position: int, operand: LearnedOperand, probes: Mapping[tuple[int, int], int]
) -> None:
    if not probes:
        return
    texts = {key: words[position] for key, bits in probes.items() if (words := subject.words(bits))}
    accepts = tuple(name for name, codes in GROUPS.items() if (codes[0], LITERAL) in texts)
    # LLVM misprints the constants of v_fmac with DPP as their codes, and reads no literal.
    for key in [key for key, text in texts.items() if text == hex(key[0])]:
        del texts[key], subject.seen[probes[key]]
    if (LITERAL_CODE, LITERAL) not in texts:
        accepts = tuple(name for name in accepts if name != "literal")
    constants = {key: text for key, text in texts.items() if key[0] in (*FLOAT_CODES, LITERAL_CODE)}
    for spelling in SPELLINGS:
        candidate = replace(operand.operand_class, accepts=accepts, spelling=spelling)
        if all(candidate.text(*key, high=False) == text for key, text in constants.items()):
            operand.operand_class = candidate
            return
    raise subject.unexplained(f"the constants of {operand.source}: {constants}")


def _modifying_bits(subject: Subject, position: int) -> Iterator[str]:
    plain = subject.words(subject.base)[position]
    effects = {f"-{plain}": "neg", f"|{plain}|": "abs"}
    effects |= {f"|{plain}": "abs_left", f"{plain}|": "abs_right"}
    if plain.endswith(".l"):
        effects[plain.replace(".l", ".h")] = "high"
    for bit in subject.free_bits:
        words = subject.words(subject.base ^ 1 << bit)
        if words and words[position] in effects:
            yield f"{effects[words[position]]}@{bit}"
