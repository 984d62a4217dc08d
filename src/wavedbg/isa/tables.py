"""The generated opcode tables in `data`, read when a target is first used."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from wavedbg.isa.formats import FORMATS, Format
from wavedbg.isa.forms import Form, FormSpec, Vocabulary
from wavedbg.isa.instruction import Arch
from wavedbg.isa.operands import OperandClass

WAVE_SIZES = (32, 64)


class Provenance(NamedTuple):
    """How a table was obtained."""

    tool: str
    version: str
    command: str  # what the tool was run as
    regenerate: str  # the command that writes the table


class Opcode(NamedTuple):
    name: str
    encoding: str
    number: int
    wave_sizes: tuple[int, ...]  # in which it decodes


def table_path(arch: Arch) -> Path:
    return Path(__file__).with_name("data") / f"{arch}.json"


class _Row(NamedTuple):
    name: str
    shapes: Mapping[int, str]  # for each wave size in which the opcode decodes

    @classmethod
    def read(cls, name: str, *shapes: str) -> "_Row":
        return cls(name, {size: shape for size in WAVE_SIZES if (shape := _for_wave(shapes, size))})


class Table:
    def __init__(self, arch: Arch) -> None:
        document = json.loads(table_path(arch).read_bytes())
        self.provenance = Provenance(**document["provenance"])
        self._shapes = document["shapes"]
        self._phrases: Mapping[str, str] = document["phrases"]
        self._rows = {
            encoding: {number: _Row.read(*row) for number, *row in rows}
            for encoding, rows in document["opcodes"].items()
        }
        classes = {
            name: OperandClass(dwords, tuple(accepts.split()), spelling, half)
            for name, (dwords, half, spelling, accepts) in document["classes"].items()
        }
        names = {
            kind: {int(number): name for number, name in numbered.items()}
            for kind, numbered in document["names"].items()
        }
        self._vocabulary = Vocabulary(classes, names)

    def forms(self, format: Format, number: int, wave_size: int) -> list[Form]:
        """The forms of an opcode, in the order to try them."""
        row = self._rows[format.name].get(number)
        if row is None or wave_size not in row.shapes:
            return []
        specs = self._specs(row.shapes[wave_size], wave_size)
        return [Form(row.name, format, spec, self._vocabulary) for spec in specs]

    def opcodes(self, format: Format) -> list[Opcode]:
        return [
            Opcode(row.name, format.name, number, tuple(row.shapes))
            for number, row in self._rows[format.name].items()
        ]

    def _specs(self, shape: str, wave_size: int) -> Iterator[FormSpec]:
        for suffix, size, mask, matches, syntax in self._shapes[shape]:
            tokens = (_for_wave(token.split("|"), wave_size) for token in syntax.split())
            expanded = " ".join(self._phrases.get(token, token) for token in tokens)
            for match in matches.split():
                yield FormSpec(suffix, size, int(mask, 16), int(match, 16), expanded)


def _for_wave(choices: Sequence[str], wave_size: int) -> str:
    """Pick from a choice for each wave size, or from a single one for both."""
    return choices[0] if wave_size == WAVE_SIZES[0] else choices[-1]


@cache
def table(arch: Arch) -> Table:
    return Table(arch)


def opcodes(arch: Arch) -> Mapping[str, tuple[Opcode, ...]]:
    """Every mnemonic of a target, with its opcode in each encoding that has it."""
    found: dict[str, tuple[Opcode, ...]] = {}
    for format in FORMATS[arch]:
        if not format.foreign:
            for opcode in table(arch).opcodes(format):
                found[opcode.name] = (*found.get(opcode.name, ()), opcode)
    return found


def provenance(arch: Arch) -> Provenance:
    return table(arch).provenance
