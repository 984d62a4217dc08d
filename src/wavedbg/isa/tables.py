"""The generated opcode tables in `data`, read when a target is first used."""

import json
from collections.abc import Mapping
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


class Table:
    def __init__(self, arch: Arch) -> None:
        document = json.loads(table_path(arch).read_bytes())
        self.provenance = Provenance(**document["provenance"])
        self._shapes = document["shapes"]
        # A row is an opcode, its mnemonic, and its shape in each wave size.
        self._rows: Mapping[str, Mapping[int, list[str]]] = {
            encoding: {number: row for number, *row in rows}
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
        if number not in self._rows[format.name]:
            return []
        name, *shapes = self._rows[format.name][number]
        return [
            Form(
                name,
                format,
                FormSpec(suffix, size, int(mask, 16), int(match, 16), syntax),
                self._vocabulary,
            )
            for suffix, size, mask, match, syntax in self._shapes.get(
                shapes[WAVE_SIZES.index(wave_size)], ()
            )
        ]

    def opcodes(self, format: Format) -> list[Opcode]:
        return [
            Opcode(
                name,
                format.name,
                number,
                tuple(size for size, shape in zip(WAVE_SIZES, shapes, strict=True) if shape),
            )
            for number, (name, *shapes) in self._rows[format.name].items()
        ]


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
