"""Learn the forms of one opcode: flip every bit, try every kind of operand, explain it all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import NamedTuple

from wavedbg.isa.errors import BadOperand
from wavedbg.isa.formats import Format
from wavedbg.isa.forms import Form, FormSpec, Vocabulary
from wavedbg.isa.pieces import STRAY_OP_SEL, STRAY_TFE, OperandPiece, Piece

from .hypotheses import HYPOTHESES
from .images import learn_image
from .inquiry import Inquiry
from .modifiers import choose_immediate, choose_modifier, prediction
from .operands import Classes, LearnedOperand, learn_operands
from .roles import assign_roles, hidden_operands
from .subject import Pattern, Subject, split


class LearnedOpcode(NamedTuple):
    name: str  # empty if the opcode is unused
    forms: tuple[FormSpec, ...]


@dataclass(frozen=True)
class Learner:
    classes: Classes
    vocabulary: Vocabulary
    wave_size: int

    def opcode(self, format: Format, opcode: int) -> Inquiry[LearnedOpcode]:
        hypotheses = HYPOTHESES[format.name]
        shadows: list[Pattern] = []
        forms: list[FormSpec] = []
        names = set()
        for variant in hypotheses.variants:
            subject = Subject(format, opcode, variant, tuple(shadows))
            if (yield from subject.find_base(hypotheses)):
                forms += yield from self._forms(subject)
                shadows.append(subject.selector)
                names.add(subject.name)
                if len(names) > 1:
                    raise subject.unexplained(f"one opcode has the names {names}")
        # Only the forms that LLVM falls back on overlap with others, so only they must stay last.
        forms.sort(key=lambda form: STRAY_OP_SEL in form.syntax)
        return LearnedOpcode(min(names, default=""), _simplified(forms))

    def _forms(self, subject: Subject) -> Inquiry[list[FormSpec]]:
        """The variant's form, then the one without halves that LLVM may fall back on."""
        yield from subject.vary()
        strays = _stray_op_sel(subject)
        subject.seen.update(dict.fromkeys(strays))
        form = yield from self._form(subject)
        if not strays:
            return [form]
        base = min(strays)
        shadows = (*subject.shadows, Pattern(form.mask, form.match))
        fallback = replace(subject, shadows=shadows, base=base, seen={base: strays[base]})
        yield from fallback.vary()
        second = yield from self._form(fallback)
        return [form, second._replace(syntax=f"{second.syntax} {STRAY_OP_SEL}")]

    def _form(self, subject: Subject) -> Inquiry[FormSpec]:
        registers = HYPOTHESES[subject.format.name].registers
        fields = [name for name in registers if name in subject.free_fields]
        operands = yield from learn_operands(subject, fields)
        in_order = [operands[position] for position in sorted(operands)]
        assign_roles(subject, in_order, registers)
        tokens = self._printed_tokens(subject, operands)
        if "dmask" in subject.format.fields:
            tokens[:2] = [(yield from learn_image(subject)) + ","]
        tokens += map(self._token, hidden_operands(subject, in_order, self.wave_size))
        if "buffer_store" in subject.name and subject.variant.selectors["tfe"]:
            tokens.append(STRAY_TFE)  # LLVM prints it, but will not assemble it.
        pieces = [
            self.vocabulary.piece(token.rstrip(","), subject.format, subject.size)
            for token in tokens
        ]
        mask = subject.selector.mask | _fixed_bits(subject, pieces)
        form = FormSpec(subject.suffix, subject.size, mask, subject.base & mask, " ".join(tokens))
        self._verify(subject, form)
        return form

    def _printed_tokens(
        self, subject: Subject, operands: Mapping[int, LearnedOperand]
    ) -> list[str]:
        hypotheses = HYPOTHESES[subject.format.name]
        words = split(subject.text)
        after_commas = [index + 1 for index, word in enumerate(words) if word.endswith(",")]
        count = max([*operands, *after_commas], default=-1) + 1
        tokens = []
        for position, word in enumerate(words[:count]):
            if position in operands:
                token = self._token(operands[position])
            else:
                piece = choose_immediate(subject, self.vocabulary, hypotheses.immediates, position)
                token = piece.token if piece else word.rstrip(",")
            tokens.append(token + "," * word.endswith(","))
        for rivals in f"{hypotheses.modifiers} {subject.variant.modifiers}".split():
            if piece := choose_modifier(subject, self.vocabulary, rivals, count):
                tokens.append(piece.token)
        return tokens

    def _token(self, operand: LearnedOperand) -> str:
        name = self.classes.name(operand.operand_class)
        return "/".join([f"{operand.role}={operand.source}:{name}", *operand.options])

    def _verify(self, subject: Subject, spec: FormSpec) -> None:
        form = Form(subject.name, subject.format, spec, self.vocabulary)
        for bits, text in subject.seen.items():
            try:
                ours = form.text(bits) if bits & form.mask == form.match else None
            except BadOperand:
                ours = None
            if ours != text:
                raise subject.unexplained(f"{bits:#x} is {text!r}, not {ours!r}")


def _stray_op_sel(subject: Subject) -> dict[int, str]:
    """The flips of an op_sel bit that make the halves vanish from the text."""
    op_sel = subject.format.fields.get("op_sel")
    if op_sel is None or ".l" not in subject.text:
        return {}
    return {
        bits: text
        for bits, text in subject.seen.items()
        if text and (bits ^ subject.base) & op_sel.mask and "." not in text
    }


def _fixed_bits(subject: Subject, pieces: Sequence[Piece]) -> int:
    """The bits that LLVM rejects a change of, where no piece accounts for that."""
    operand_bits = sum({piece.field.mask for piece in pieces if isinstance(piece, OperandPiece)})
    fixed = 0
    for bit in subject.free_bits:
        flip = subject.base ^ 1 << bit
        if subject.seen.get(flip, "") is None and not operand_bits >> bit & 1:
            fixed |= all(prediction(piece, flip) is not None for piece in pieces) << bit
    return fixed


def _simplified(forms: list[FormSpec]) -> tuple[FormSpec, ...]:
    """Merge forms that differ in one fixed bit only, and drop those that a later one repeats."""
    for first, second in permutations(forms, 2):
        if first._replace(mask=second.mask, match=second.match) != second:
            continue
        rest = [form for form in forms if form is not first]
        difference = first.match ^ second.match
        if first.mask == second.mask and difference.bit_count() == 1:
            merged = second._replace(
                mask=second.mask ^ difference, match=first.match & second.match
            )
            return _simplified([merged if form is second else form for form in rest])
        if not second.mask & ~first.mask and not difference & second.mask:
            return _simplified(rest)
    return tuple(forms)
