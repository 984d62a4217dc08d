"""Encodings and their text, as llvm-mc gave them when the goldens were recorded."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

GOLDENS = Path(__file__).parents[1] / "isa" / "goldens"


class Sample(NamedTuple):
    code: bytes
    text: str | None  # None if LLVM rejects the code


def words(*dwords):
    return b"".join(dword.to_bytes(4, "little") for dword in dwords)


@cache
def golden_file(arch):
    return json.loads((GOLDENS / f"{arch}.json").read_text())


def golden_samples(arch, wave_size, section):
    """Section "forms" has each form once; "varied" has random operands and rejected words."""
    for dwords, *texts in golden_file(arch)[section]:
        code = words(*(int(dword, 16) for dword in dwords.split()))
        yield Sample(code, texts[0] if wave_size == 32 else texts[-1])


def valid_samples(arch, wave_size):
    """Every mnemonic in each of its forms, with distinct low registers and no modifiers."""
    return (sample for sample in golden_samples(arch, wave_size, "forms") if sample.text)
