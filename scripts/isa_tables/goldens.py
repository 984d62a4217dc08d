"""Record llvm-mc's answers, so that the decoder can be tested without it."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from random import Random

from wavedbg.isa.decoder import disassemble
from wavedbg.isa.instruction import Arch
from wavedbg.isa.tables import WAVE_SIZES

from .llvm_mc import LlvmMc
from .misprints import misprinted
from .samples import forms, mutants, plain_samples, random_words

_RANDOM_WORDS = 300
_MUTANTS = 1200


def golden_path(arch: Arch) -> Path:
    return Path(__file__).parents[2] / "tests" / "isa" / "goldens" / f"{arch}.json"


def record_goldens(arch: Arch) -> Mapping[str, object]:
    """Each row has dwords, the text in wave32, and the text in wave64 if that differs."""
    plain = dict.fromkeys(code for size in WAVE_SIZES for code in plain_samples(arch, size))
    random = Random(arch)
    varied = [
        *mutants(random, list(forms(arch, WAVE_SIZES[0])), _MUTANTS),
        *random_words(random, _RANDOM_WORDS),
    ]
    return {
        "forms": list(_rows(arch, list(plain))),
        "varied": list(_rows(arch, _trimmed(arch, varied))),
    }


def _trimmed(arch: Arch, samples: list[bytes]) -> list[bytes]:
    """Cut each sample to the size that LLVM gives its first instruction, if it has one."""
    llvm = LlvmMc(arch, WAVE_SIZES[0])
    trimmed = list(samples)
    for size in (4, 8, 12):
        for index, text in enumerate(llvm.whole([code[:size] for code in samples])):
            if text:
                trimmed[index] = samples[index][:size]
    return trimmed


def _rows(arch: Arch, samples: list[bytes]) -> Iterator[list[str | None]]:
    answers = (LlvmMc(arch, size).whole(samples) for size in WAVE_SIZES)
    for code, wave32, wave64 in zip(samples, *answers, strict=True):
        if not misprinted(code, listed(code, arch, WAVE_SIZES[0]), wave32):
            dwords = (code[start : start + 4][::-1].hex() for start in range(0, len(code), 4))
            yield [" ".join(dwords), *dict.fromkeys((wave32, wave64))]


def listed(code: bytes, arch: Arch, wave_size: int) -> str | None:
    """Our text for the first instruction of `code`, or None if we reject it."""
    text = next(disassemble(code, arch, wave_size)).text
    return None if text.startswith(".") else text
