"""Bytes that are not instructions."""

import pickle
from itertools import accumulate, islice
from random import Random

import pytest

from scripts.isa_tables import samples
from tests.support.encodings import words
from wavedbg.errors import InputError
from wavedbg.isa import Arch, DecodeError, decode, disassemble, reads, writes

S_ENDPGM = 0xBFB00000


@pytest.mark.parametrize(
    ("dwords", "reason"),
    [
        ([0xFFFFFFFF], "unknown encoding"),
        ([0xBFFF0000], "unknown opcode 127 of SOPP"),
        ([0xBE8000D1], "bad operand of s_mov_b32: operand code 209"),
        ([0xD8D80000, 0x00000100], "bad operand of ds_load_b32: a field that it does not use"),
        ([0x7E0002FA, 0xFF010001], "bad operand of v_mov_b32: dpp_ctrl cannot be 0x100"),
        ([0xBE8000FF], "cut short: s_mov_b32 takes 8 bytes, and 4 are left"),
    ],
)
def test_the_error_names_the_word_and_the_cause(arch, dwords, reason):
    with pytest.raises(DecodeError, match=f"{dwords[0]:#010x}: {reason}") as caught:
        decode(words(S_ENDPGM, *dwords), 4, arch, 32)
    assert caught.value.word == dwords[0]
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    ("dwords", "text", "reason"),
    [
        ([0x7E001FFF], "v_cvt_f32_f64_e32 v0, v[255:256]", "there is no v"),
        ([0xBE800103], "s_mov_b64 s[0:1], s[2:3]", "cannot begin at code 3"),
        ([0xD4342000, 0x00020100], "v_cmp_gt_i16_e64 s0, v0, v0", "op_sel selects"),
        ([0xD41100FD, 0x00020100], "v_cmp_lt_f32_e64 src_scc, v0, v0", "cannot be written"),
        ([0x7E00047C], "v_readfirstlane_b32 s0, null", "cannot stand for a VGPR"),
        ([0xD5010000, 0x040E0501], "v_cndmask_b32_e64 v0, v1, v2, v3", "lane mask"),
        ([0xC4468008, 0x800, 0], "buffer_store_b32 v[0:1], off, s[4:7], s8 tfe", "for a store"),
        ([0xD3A00000, 0x04020100], "v_fma_mix_f32 v0, v0, v0, v0", "another GPU's"),
        ([0xF4000000, 0xF9000000], "s_load_b32 s0, s[0:1], 0x0 scale_offset", "no meaning"),
    ],
)
def test_what_llvm_prints_but_the_target_lacks_is_listed_and_never_decoded(dwords, text, reason):
    (line,) = disassemble(words(*dwords), Arch.GFX1201, 32)
    assert line.text == text
    with pytest.raises(DecodeError, match=reason):
        line.decode()


def test_dual_issue_is_for_wave32_only(arch):
    with pytest.raises(DecodeError, match="wave64"):
        decode(words(0xCA100080, 0x00000080), 0, arch, 64)


def test_a_listing_goes_on_after_a_bad_word_and_keeps_the_last_bytes(arch):
    code = memoryview(words(0xFFFFFFFF, S_ENDPGM, 0xBE8000FF) + b"\x01\xfe")
    assert [(line.offset, line.size, line.text) for line in disassemble(code, arch, 32)] == [
        (0, 4, ".long 0xffffffff"),
        (4, 4, "s_endpgm"),
        (8, 4, ".long 0xbe8000ff"),
        (12, 2, ".byte 0x01, 0xfe"),
    ]


def test_a_listing_is_lazy(arch):
    code = bytearray(words(S_ENDPGM, 0))
    lines = disassemble(code, arch, 32)
    next(lines)
    code[4:] = words(S_ENDPGM)
    assert [line.text for line in islice(lines, 1)] == ["s_endpgm"]


@pytest.mark.parametrize("offset", [-4, -8, 8, 100])
def test_an_offset_outside_the_code_is_refused(arch, offset):
    with pytest.raises(DecodeError, match="outside the code"):
        decode(words(S_ENDPGM, S_ENDPGM), offset, arch, 32)


def test_a_wave_size_that_does_not_exist(arch):
    with pytest.raises(InputError, match="32 or 64 lanes, not 16"):
        disassemble(b"", arch, 16)


def test_any_bytes_give_an_instruction_or_a_decode_error(arch, wave_size):
    random = Random(f"fuzz {arch} {wave_size}")
    pieces = [
        *samples.random_words(random, 1000),
        *samples.mutants(random, list(samples.forms(arch, wave_size)), 2000),
    ]
    code = b"".join(pieces) + random.randbytes(4003)
    lines = list(disassemble(code, arch, wave_size))
    ends = list(accumulate(line.size for line in lines))
    assert [*(line.offset for line in lines), len(code)] == [0, *ends]
    for line in lines:
        try:
            instruction = line.decode()
        except DecodeError:
            continue
        assert (instruction.size, instruction.text) == (line.size, line.text)
        registers = reads(instruction, wave_size) | writes(instruction, wave_size)
        assert all(0 <= register.number < 256 for register in registers)
