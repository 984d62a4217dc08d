"""Choose the immediates and modifiers that explain what flipping each bit does to the text."""

import re
from collections.abc import Iterator

from wavedbg.isa.errors import BadOperand
from wavedbg.isa.forms import Vocabulary
from wavedbg.isa.pieces import Piece

from .subject import Subject


def rivals(subject: Subject, vocabulary: Vocabulary, tokens: str) -> Iterator[Piece]:
    """The pieces among `a|b|c` whose fields the format has."""
    for token in filter(None, tokens.split("|")):
        if all(name in subject.format.fields for name in token.partition(":")[0].split("+")):
            yield vocabulary.piece(token, subject.format, subject.size)


def prediction(piece: Piece, bits: int) -> str | None:
    try:
        return piece.text(bits)
    except BadOperand:
        return None


def choose_immediate(
    subject: Subject, vocabulary: Vocabulary, tokens: str, position: int
) -> Piece | None:
    for piece in rivals(subject, vocabulary, tokens):
        if all(
            prediction(piece, bits) == subject.words(bits)[position]
            for bits in _accepted(subject, piece)
        ):
            return piece
    return None


def choose_modifier(
    subject: Subject, vocabulary: Vocabulary, tokens: str, skipped_words: int
) -> Piece | None:
    if tokens.startswith("["):
        token = _bit_list(subject, tokens.strip("[]"))
        return vocabulary.piece(token, subject.format, subject.size) if token else None
    for piece in rivals(subject, vocabulary, tokens):
        predicted = {bits: prediction(piece, bits) for bits in _accepted(subject, piece)}
        # Keeping a selector's flag while it is clear lets this form merge with its twin.
        shows = any(predicted.values()) or not piece.mask & ~subject.selector.mask
        if shows and all(
            text == "" or f" {text} " in f" {' '.join(subject.words(bits)[skipped_words:])} "
            for bits, text in predicted.items()
        ):
            return piece
    return None


def _accepted(subject: Subject, piece: Piece) -> list[int]:
    """What LLVM has accepted that differs from the base encoding in the piece's bits alone."""
    return [
        bits
        for bits, text in subject.seen.items()
        if text and not (bits ^ subject.base) & ~piece.mask
    ]


def _bit_list(subject: Subject, label: str) -> str | None:
    pattern = re.compile(rf" {label}:\[([01,]+)\]")
    lists = {
        bit: found[1].split(",")
        for bit in subject.free_bits
        if (found := pattern.search(subject.seen.get(subject.base ^ 1 << bit) or ""))
    }
    if not lists:
        return None
    if shown := pattern.search(subject.text):
        base, default = shown[1].split(","), "0"
    else:
        default = "1" if label == "op_sel_hi" else "0"
        base = [default] * len(next(iter(lists.values())))
    items = [
        next((f"@{bit}" for bit, digits in lists.items() if digits[index] != digit), digit)
        for index, digit in enumerate(base)
    ]
    return f"{label}:[{','.join(items)}]!{default}"
