"""What `decode` reports for instructions that llvm-mc assembles."""

import struct

import pytest

from tests.support import llvm
from tests.support.encodings import valid_samples
from wavedbg.isa import Arch, Kind, Operand, Scalar, branch_target, decode


def v(number, dwords=1, **modifiers):
    return Operand(Kind.VECTOR, number, dwords, **modifiers)


def s(number, dwords=1, **modifiers):
    return Operand(Kind.SCALAR, number, dwords, **modifiers)


def literal(value):
    return Operand(Kind.LITERAL, value)


def decoded(text, arch=Arch.GFX1201, wave_size=32):
    return decode(llvm.assemble(text, arch, wave_size), 0, arch, wave_size)


VCC, EXEC, NULL = Scalar.VCC_LO, Scalar.EXEC_LO, Scalar.NULL
MINUS_TWO = int.from_bytes(struct.pack("<d", -2.0), "little")

# Text that both targets accept: its operands, and some of its fields.
RECORDS = {
    "s_mov_b64 exec, -16": ({"dst": s(EXEC, 2), "src0": Operand(Kind.INTEGER, -16, 2)}, {}),
    "s_mov_b32 ttmp3, src_scc": (
        {"dst": s(Scalar.TTMP0 + 3), "src0": Operand(Kind.SPECIAL, Scalar.SCC)},
        {},
    ),
    "s_movk_i32 s3, -2": ({"dst": s(3)}, {"simm16": 0xFFFE}),
    "s_setreg_b32 hwreg(1, 2, 3), s4": ({"src0": s(4)}, {"simm16": 1 | 2 << 6 | 2 << 11}),
    "s_setreg_imm32_b32 hwreg(1), 0x777": ({"src0": literal(0x777)}, {"simm16": 0xF801}),
    "s_sendmsg_rtn_b64 s[2:3], 131": ({"dst": s(2, 2)}, {"simm16": 131}),
    "s_endpgm": ({}, {"simm16": 0}),
    "s_load_b128 s[4:7], s[2:3], -8": (
        {"dst": s(4, 4), "base": s(2, 2), "soffset": s(NULL)},
        {"offset": -8},
    ),
    "s_buffer_load_b32 s1, s[8:11], m0": (
        {"dst": s(1), "base": s(8, 4), "soffset": s(Scalar.M0)},
        {"offset": 0},
    ),
    "v_readlane_b32 s1, v2, s3": ({"dst": s(1), "src0": v(2), "src1": s(3)}, {}),
    "v_fmamk_f32 v1, v2, 0x1234, v3": (
        {"dst": v(1), "src0": v(2), "src1": literal(0x1234), "src2": v(3)},
        {},
    ),
    "v_fmaak_f32 v1, v2, v3, 0x1234": (
        {"dst": v(1), "src0": v(2), "src1": v(3), "src2": literal(0x1234)},
        {},
    ),
    "v_fmac_f32_e64 v1, -2.0, -|v3| clamp div:2": (
        {"dst": v(1), "src0": Operand(Kind.FLOAT, MINUS_TWO), "src1": v(3, neg=True, abs=True)},
        {"clamp": 1, "omod": 3},
    ),
    "v_add_co_ci_u32_e32 v1, vcc_lo, v2, v3, vcc_lo": (
        {"dst": v(1), "sdst": s(VCC), "src0": v(2), "src1": v(3), "src2": s(VCC)},
        {},
    ),
    "v_add_co_u32 v1, s104, v2, v3": (
        {"dst": v(1), "sdst": s(104), "src0": v(2), "src1": v(3)},
        {"op_sel": 0},
    ),
    "v_mov_b16_e32 v1.h, v127.h": (
        {"dst": v(1, high=True, half=True), "src0": v(127, high=True, half=True)},
        {},
    ),
    "v_mad_u16 v200.h, s1, v201.l, v202.h op_sel:[1,0,1,1]": (
        {
            "dst": v(200, high=True, half=True),
            "src0": s(1, high=True),
            "src1": v(201, half=True),
            "src2": v(202, high=True, half=True),
        },
        {"op_sel": 0b1101},
    ),
    "v_fma_mix_f32 v1, -v2, |v3|, v4 op_sel:[0,1,0] op_sel_hi:[0,1,1]": (
        {"dst": v(1), "src0": v(2), "src1": v(3), "src2": v(4)},
        {"op_sel": 0b010, "op_sel_hi": 0b110, "neg_lo": 0b001, "neg_hi": 0b010},
    ),
    "v_cndmask_b32_dpp v1, -v2, |v3|, vcc_lo row_shl:2 row_mask:0x3 bank_mask:0x5 fi:1": (
        {"dst": v(1), "src0": v(2, neg=True), "src1": v(3, abs=True), "src2": s(VCC)},
        {"dpp_ctrl": 0x102, "row_mask": 3, "bank_mask": 5, "bound_ctrl": 0, "fi": 1},
    ),
    "v_mov_b32_dpp v1, v2 dpp8:[1,2,3,4,5,6,7,0] fi:1": (
        {"dst": v(1), "src0": v(2)},
        {"dpp8": 0o07654321, "fi": 1},
    ),
    "ds_store_2addr_b64 v1, v[2:3], v[4:5] offset0:6 offset1:7": (
        {"addr": v(1), "data": v(2, 2), "data1": v(4, 2)},
        {"offset0": 6, "offset1": 7},
    ),
    "global_load_b96 v[1:3], v[4:5], off offset:-12": (
        {"dst": v(1, 3), "addr": v(4, 2)},
        {"offset": -12},
    ),
    "global_atomic_add_u32 v1, v2, s[4:5]": ({"addr": v(1), "data": v(2), "base": s(4, 2)}, {}),
    "scratch_store_b32 off, v1, s33 offset:4": ({"data": v(1), "base": s(33)}, {"offset": 4}),
    "tbuffer_load_format_xy v[1:2], v3, s[4:7], s8 format:22 idxen": (
        {"dst": v(1, 2), "addr": v(3), "base": s(4, 4), "soffset": s(8)},
        {"format": 22, "idxen": 1, "offen": 0, "offset": 0},
    ),
}


@pytest.mark.parametrize("text", RECORDS)
def test_roles_and_fields(arch, text):
    operands, fields = RECORDS[text]
    instruction = decoded(text, arch)
    assert instruction.operands == operands
    assert fields.items() <= instruction.fields.items()


def test_lane_masks_are_as_wide_as_the_wave(arch, wave_size):
    dwords = wave_size // 32
    for text, mask in [("v_cmp_lt_f32_e32 v1, v2", VCC), ("v_cmpx_lt_f32_e64 v1, v2", EXEC)]:
        operands = decoded(text, arch, wave_size).operands
        assert operands == {"sdst": s(mask, dwords), "src0": v(1), "src1": v(2)}


def test_only_a_returning_buffer_atomic_has_a_destination(arch):
    text = "buffer_atomic_cmpswap_b64 v[2:5], off, s[4:7], s8"
    returns = " glc" if arch is Arch.GFX1100 else " th:TH_ATOMIC_RETURN"
    operands = {"data": v(2, 4), "base": s(4, 4), "soffset": s(8)}
    assert decoded(text, arch).operands == operands
    assert decoded(text + returns, arch).operands == {**operands, "dst": v(2, 2)}


def test_dual_issue(arch):
    pair = decoded("v_dual_cndmask_b32 v1, v2, v3 :: v_dual_mul_f32 v4, 0x1234, v6", arch)
    assert (pair.encoding, pair.size, pair.operands) == ("VOPD", 12, {})
    assert [(half.name, half.operands) for half in pair.halves] == [
        ("v_dual_cndmask_b32", {"dst": v(1), "src0": v(2), "src1": v(3), "src2": s(VCC)}),
        ("v_dual_mul_f32", {"dst": v(4), "src0": literal(0x1234), "src1": v(6)}),
    ]


def test_names_have_no_suffix_and_only_dpp_forms_have_lane_controls(arch):
    for code, text in valid_samples(arch, 32):
        instruction = decode(code, 0, arch, 32)
        assert not instruction.name.endswith(("_e32", "_e64", "_dpp"))
        assert ("dpp_ctrl" in instruction.fields) == ("row_mask" in text)
        assert ("dpp8" in instruction.fields) == ("dpp8" in text)


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("s_branch 0", 0x1004),
        ("s_cbranch_execz -1", 0x1000),
        ("s_call_b64 s[30:31], 32767", 0x1004 + 4 * 32767),
        ("s_setpc_b64 s[30:31]", None),
        ("s_nop 3", None),
    ],
)
def test_branch_target(text, target):
    assert branch_target(decoded(text), 0x1000) == target
