"""The decoder against llvm-mc's recorded answers. These tests need no LLVM."""

import pytest

from tests.support.encodings import golden_file, golden_samples, valid_samples
from wavedbg.isa import Arch, DecodeError, decode, disassemble, opcodes, provenance


@pytest.mark.parametrize("section", ["forms", "varied"])
def test_listing_has_the_recorded_text_and_size(arch, wave_size, section):
    samples = list(golden_samples(arch, wave_size, section))
    assert len(samples) > 1000
    for code, text in samples:
        line = next(disassemble(code, arch, wave_size))
        if text is None:
            assert (line.size, line.text) == (4, f".long 0x{code[:4][::-1].hex()}")
        else:
            assert (line.size, line.text) == (len(code), text)


def test_nothing_that_llvm_rejects_decodes(arch, wave_size):
    rejected = [code for code, text in golden_samples(arch, wave_size, "varied") if text is None]
    assert len(rejected) > 100
    for code in rejected:
        with pytest.raises(DecodeError):
            decode(code, 0, arch, wave_size)


def test_every_opcode_has_a_sample_that_decodes(arch, wave_size):
    seen = set()
    for code, text in valid_samples(arch, wave_size):
        instruction = decode(code, 0, arch, wave_size)
        assert (instruction.text, instruction.size) == (text, len(code))
        seen |= {(part.name, part.encoding) for part in instruction.halves or [instruction]}
    assert seen == {
        (opcode.name, "VOPD" if opcode.encoding.startswith("VOPD") else opcode.encoding)
        for each in opcodes(arch).values()
        for opcode in each
        if wave_size in opcode.wave_sizes
    }


def test_every_cut_of_an_instruction_is_refused(arch):
    for code, _ in valid_samples(arch, 32):
        for size in range(2, len(code), 2):
            with pytest.raises(DecodeError, match="cut short"):
                decode(code[:size], 0, arch, 32)


@pytest.mark.parametrize(("target", "least"), [(Arch.GFX1100, 1153), (Arch.GFX1201, 1270)])
def test_the_whole_instruction_set_is_there(target, least):
    assert len(opcodes(target)) >= least


def test_tables_and_goldens_say_where_they_came_from(arch):
    origin = provenance(arch)
    assert origin._asdict() == golden_file(arch)["provenance"]
    assert origin.tool == "llvm-mc-22"
    assert origin.version.startswith("22.")
    assert f"--mcpu={arch}" in origin.command
