"""The decoder against the installed LLVM. WAVEDBG_ISA_SAMPLES sets the length of a random run."""

import os
from pathlib import Path
from random import Random

import pytest

from scripts.isa_tables import samples
from scripts.isa_tables.goldens import listed
from scripts.isa_tables.llvm_mc import LlvmMc
from scripts.isa_tables.misprints import misprinted
from scripts.isa_tables.subject import blank
from tests.support import llvm
from tests.support.encodings import valid_samples
from wavedbg.isa import Arch, decode, disassemble
from wavedbg.isa.constants import LITERAL_CODE
from wavedbg.isa.pieces import OperandPiece

COUNT = int(os.environ.get("WAVEDBG_ISA_SAMPLES", "6000"))
# The inline floats as binary16, and the top halves of them as binary32 and binary64.
FLOAT_HALVES = (0x3118, 0x3800, 0x3C00, 0x4000, 0x4400, 0x3E22, 0x3F00, 0x3F80, 0x4080)
FLOAT_HALVES += (0x3FE0, 0x3FF0, 0x4010)
KERNELS = Path(__file__).with_name("kernels.cl")


def assert_agreement(codes, arch, wave_size):
    """We reject what LLVM rejects, and the bytes that we take are one instruction to LLVM."""
    ours = [listed(code, arch, wave_size) for code in codes]
    sizes = [next(disassemble(code, arch, wave_size)).size for code in codes]
    accepted = [
        (code[:size], text) for code, size, text in zip(codes, sizes, ours, strict=True) if text
    ]
    rejected = [(code, None) for code, text in zip(codes, ours, strict=True) if not text]
    assert len(accepted) > len(codes) // 50
    oracle = LlvmMc(arch, wave_size)
    theirs = oracle.whole([code for code, _ in accepted]) + oracle.first(
        [code for code, _ in rejected]
    )
    differences = [
        (code.hex(" ", 4), our_text, their_text)
        for (code, our_text), their_text in zip(accepted + rejected, theirs, strict=True)
        if our_text != their_text and not misprinted(code, our_text, their_text)
    ]
    assert differences[:10] == []


def test_opcode_sweep(arch, wave_size):
    assert_agreement(list(samples.opcode_sweep(arch)), arch, wave_size)


def test_the_sample_of_every_form_is_one_that_llvm_assembles(arch, wave_size):
    texts = [text for _, text in valid_samples(arch, wave_size) if not text.startswith("image_")]
    code = llvm.assemble("\n".join(texts), arch, wave_size)
    assert [line.text for line in disassemble(code, arch, wave_size)] == texts


def test_random_words(arch, wave_size):
    random = Random(f"words {arch} {wave_size}")
    assert_agreement(list(samples.random_words(random, COUNT)), arch, wave_size)


def test_mutations_of_valid_encodings(arch, wave_size):
    random = Random(f"mutants {arch} {wave_size}")
    forms = list(samples.forms(arch, wave_size))
    assert_agreement(list(samples.mutants(random, forms, COUNT)), arch, wave_size)


@pytest.mark.parametrize(
    "text",
    [
        "s_waitcnt 0",
        "s_waitcnt_depctr 0",
        "s_delay_alu 0",
        "s_sendmsg 0",
        "s_version 0",
        "s_getreg_b32 s0, 0",
        "ds_swizzle_b32 v0, v0",
    ],
)
def test_packed_immediates(arch, text):
    code = llvm.assemble(text, arch)
    values = [*range(512), *Random(text).sample(range(1 << 16), min(COUNT // 4, 1 << 16))]
    codes = [value.to_bytes(2, "little") + code[2:] for value in values]
    assert [listed(each, arch, 32) for each in codes] == LlvmMc(arch, 32).whole(codes)


def test_literals_near_inline_constants_for_each_type_of_operand(arch):
    halves = [*range(-18, 67), *FLOAT_HALVES, *(bits | 0x8000 for bits in FLOAT_HALVES)]
    literals = {
        value & 0xFFFFFFFF
        for half in halves
        for low in [half & 0xFFFF]
        for value in (half, low, low << 16, low * 0x10001, 0x12340000 | low)
    } | {0x3E22F983, 0x3FC45F30}
    codes = [
        encoded(form, piece.field.put(bits, LITERAL_CODE), literal)
        for form, bits, piece in one_operand_of_each_class(arch, 32)
        if piece.takes_literal
        for literal in literals
    ]
    assert_agreement(codes, arch, 32)


def test_every_code_for_each_type_of_operand(arch, wave_size):
    codes = [
        encoded(form, piece.field.put(bits, value * piece.field.scale), 0x1234)
        for form, bits, piece in one_operand_of_each_class(arch, wave_size)
        for value in range(1 << piece.field.width)
    ]
    assert_agreement(codes, arch, wave_size)


def one_operand_of_each_class(arch, wave_size):
    return {
        piece.operand_class: (form, samples.with_registers(form, blank(form.format, opcode)), piece)
        for form, opcode in samples.forms(arch, wave_size)
        for piece in form.pieces
        if isinstance(piece, OperandPiece) and not form.format.foreign
    }.values()


def encoded(form, bits, literal):
    return (samples.fitted(form, bits) | literal << 8 * form.spec.size).to_bytes(16, "little")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_compiled_kernels(arch, wave_size, level, tmp_path):
    path = tmp_path / "kernels.o"
    target = ["--target=amdgcn-amd-amdhsa", f"-mcpu={arch}", "-nogpulib", "-cl-std=CL2.0"]
    waves = "-mwavefrontsize64" if wave_size == 64 else "-mno-wavefrontsize64"
    llvm.output(["clang-22", *target, waves, level, "-c", KERNELS, "-o", path])
    expected = list(llvm.objdump(path, arch, wave_size))
    lines = list(disassemble(b"".join(code for _, code, _ in expected), arch, wave_size))
    assert len({text.split()[0] for _, _, text in expected}) > 80
    assert [(line.offset, line.text) for line in lines] == [(at, text) for at, _, text in expected]
    assert [line.decode().text for line in lines] == [line.text for line in lines]


@pytest.mark.parametrize(
    "text",
    [
        "v_rcp_f16_dpp v0.l, v1.l dpp8:[3,0,2,0,0,0,0,0]",
        "v_fma_mixlo_f16_e64_dpp v0, v1, v2, v3 quad_perm:[0,1,0,2] row_mask:0xf bank_mask:0xf",
        "v_fmamk_f32 v0, v1, 0x80, v2",
        "v_fmac_f32_e64_dpp v0, v1, 2.0 row_mirror row_mask:0xf bank_mask:0xf",
    ],
)
def test_where_llvm_misprints_we_print_what_it_assembled(text):
    code = llvm.assemble(text, Arch.GFX1201)
    (theirs,) = LlvmMc(Arch.GFX1201, 32).whole([code])
    assert decode(code, 0, Arch.GFX1201, 32).text == text != theirs
    assert misprinted(code, text, theirs)
