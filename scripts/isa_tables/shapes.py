"""Share lists of forms between opcodes, and write them briefly. `wavedbg.isa.tables` reads them."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from wavedbg.isa.forms import FormSpec

from .hypotheses import PHRASES

Forms = tuple[FormSpec, ...]
Row = tuple[str, int, str, str, str]


class Shapes(dict[tuple[Row, ...], str]):
    """Names each shape after the first opcode that has it."""

    def names(self, stem: str, wave32: Forms, wave64: Forms) -> list[str | None]:
        """The name of an opcode's shape in each wave size, or just one if it serves both."""
        if wave32 and (both := _combined(wave32, wave64)):
            return [self.setdefault(_rows(both), stem)]
        return [
            self.setdefault(_rows(forms), f"{stem}.wave{size}") if forms else None
            for size, forms in ((32, wave32), (64, wave64))
        ]


def _combined(wave32: Forms, wave64: Forms) -> Forms | None:
    """One shape in which `a|b` is a token that depends on the wave size, if that is enough."""
    if list(map(_outline, wave32)) != list(map(_outline, wave64)):
        return None
    return tuple(
        narrow._replace(syntax=" ".join(map(_either, narrow.syntax.split(), wide.syntax.split())))
        for narrow, wide in zip(wave32, wave64, strict=True)
    )


def _outline(form: FormSpec) -> tuple[FormSpec, int]:
    return form._replace(syntax=""), len(form.syntax.split())


def _either(narrow: str, wide: str) -> str:
    return narrow if narrow == wide else f"{narrow}|{wide}"


def _rows(forms: Sequence[FormSpec]) -> tuple[Row, ...]:
    """Neighbours that differ only in the value of their fixed bits share a row."""
    return tuple(
        (form.suffix, form.size, f"{form.mask:x}", _matches(run), _abbreviated(form.syntax))
        for form, run in groupby(forms, lambda form: form._replace(match=0))
    )


def _matches(forms: Iterable[FormSpec]) -> str:
    return " ".join(f"{form.match:x}" for form in forms)


def _abbreviated(syntax: str) -> str:
    for name, phrase in PHRASES.items():
        syntax = syntax.replace(phrase, name)
    return syntax
