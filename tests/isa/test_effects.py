"""What instructions read and write.

llvm-mca prints no register lists. But an instruction waits for an earlier one only if it reads
what that one writes, so the cycles of a pair, beside those of an unrelated pair, show what LLVM
believes. That does not reveal M0, or half-register merges, which have examples instead.
"""

import re

import pytest

from tests.support import llvm
from tests.support.encodings import valid_samples, words
from wavedbg.isa import Arch, Kind, Register, Scalar, decode, reads, writes

NAMED = {
    "scc": Register(Kind.SPECIAL, Scalar.SCC),
    **{code.name.lower(): Register(Kind.SCALAR, code) for code in Scalar if code < 128},
}
# For each register, an instruction that writes it and one that reads it.
PARTNERS = {
    "scc": ("s_cmp_eq_u32 0, 0", "s_cselect_b32 s100, 0, 0"),
    "vcc_lo": ("s_mov_b32 vcc_lo, 0", "s_mov_b32 s100, vcc_lo"),
    "exec_lo": ("s_mov_b32 exec_lo, 0", "s_mov_b32 s100, exec_lo"),
}
UNRELATED = ("s_mov_b32 s100, 0", "s_mov_b32 s100, s101")

# llvm-mca does not follow jumps, and crashes on d16 buffer loads. Graphics is left out.
UNMODELLED = re.compile(r"s_(endpgm|setpc|swappc|call|rfe)|buffer_load_d16|image_|exp")
DISAGREEMENTS = {
    # LLVM uses these reads only to keep instructions in order.
    "reads exec_lo in LLVM only": r"s_sendmsg|v_nop|v_pipeflush|v_illegal",
    "reads scc in LLVM only": r"s_barrier_signal_isfirst",
    # These write only the active lanes, like the other relative moves.
    "reads exec_lo here only": r"v_movrelsd_2_b32|v_swaprel_b32",
    # The text names VCC as the carry out, but llvm-mca gives it no latency.
    "writes vcc_lo here only": r"v_\w+_co_ci_u32",
}


def registers(names):
    kinds = {"s": Kind.SCALAR, "v": Kind.VECTOR}
    return {NAMED.get(name) or Register(kinds[name[0]], int(name[1:])) for name in names.split()}


def cycles(pairs, arch):
    source = "".join(f"# LLVM-MCA-BEGIN\n{a}\n{b}\n# LLVM-MCA-END\n" for a, b in pairs)
    target = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={arch}", "-mattr=+real-true16"]
    views = ["-iterations=1", "-all-views=false", "-summary-view", "-disable-cb"]
    report = llvm.output(["llvm-mca-22", *target, *views], source)
    return dict(zip(pairs, map(int, re.findall(r"Total Cycles: +(\d+)", report)), strict=True))


def chosen_instructions(arch):
    """One form of every mnemonic."""
    instructions = {}
    for code, text in valid_samples(arch, 32):
        if "dpp" not in text and "row_" not in text and not UNMODELLED.match(text):
            instruction = decode(code, 0, arch, 32)
            instructions.setdefault(instruction.name, instruction)
    return list(instructions.values())


def test_implicit_registers_agree_with_llvm_mca(arch):
    """For all scalar instructions, all that we say read VCC, and a tenth of the others."""
    instructions = [
        each
        for index, each in enumerate(chosen_instructions(arch))
        if each.name.startswith("s_") or NAMED["vcc_lo"] in reads(each, 32) or index % 10 == 0
    ]
    pairs = [
        pair
        for each in instructions
        for writer, reader in (*PARTNERS.values(), UNRELATED)
        for pair in ((writer, each.text), (each.text, reader))
    ]
    took = cycles(list(dict.fromkeys(pairs)), arch)
    unexplained = []
    for each in instructions:
        text = each.text
        for name, (writer, reader) in PARTNERS.items():
            for effect, theirs in (
                (reads, took[writer, text] > took[UNRELATED[0], text]),
                (writes, took[text, reader] > took[text, UNRELATED[1]]),
            ):
                if theirs != (NAMED[name] in effect(each, 32)):
                    finding = f"{effect.__name__} {name} {'in LLVM' if theirs else 'here'} only"
                    if not re.match(DISAGREEMENTS.get(finding, "$"), text):
                        unexplained.append(f"{text}: {finding}")
    assert len(instructions) > 250
    assert unexplained == []


def test_accumulators_agree_with_llvm_mca(arch):
    """Among the vector arithmetic that writes whole registers, in the lanes that EXEC says."""
    instructions = [
        each
        for each in chosen_instructions(arch)
        if re.match(r"v_(?!cmp|movrel|permlane)\w+ v(0|\[0:\d+\]),", each.text)
    ]
    related, unrelated = "v_mov_b32 v0, 0", "v_mov_b32 v200, 0"
    took = cycles([(w, each.text) for each in instructions for w in (related, unrelated)], arch)
    theirs = {i.name for i in instructions if took[related, i.text] > took[unrelated, i.text]}
    ours = {i.name for i in instructions if registers("v0") <= reads(i, 32)}
    assert ours == theirs | {"v_pk_fmac_f16"}  # LLVM does not record that one's accumulator.


@pytest.mark.parametrize(
    ("text", "wave_size", "read", "written"),
    [
        ("s_and_saveexec_b32 s0, s1", 64, "s1 exec_lo", "s0 exec_lo scc"),
        ("s_cmov_b64 s[0:1], 5", 32, "s0 s1 scc", "s0 s1"),
        ("s_movrels_b32 s0, s1", 32, "s1 m0", "s0"),
        ("s_load_b64 s[0:1], s[2:3], 8", 32, "s2 s3", "s0 s1"),
        ("v_cmpx_eq_u32 v0, v1", 64, "v0 v1 exec_lo exec_hi", "exec_lo exec_hi"),
        ("v_add_co_u32 v0, null, 1, v1", 32, "v1 exec_lo", "v0"),
        ("v_mov_b16 v0.l, v1.h", 32, "v0 v1 exec_lo", "v0"),
        ("v_swap_b32 v0, v1", 32, "v0 v1 exec_lo", "v0 v1"),
        ("v_writelane_b32 v0, s1, 3", 32, "v0 s1", "v0"),
        ("v_dual_fmac_f32 v0, v1, v2 :: v_dual_mov_b32 v3, s4", 32, "v0 v1 v2 s4 exec_lo", "v0 v3"),
        ("ds_load_u8_d16_hi v0, v1", 32, "v0 v1 exec_lo", "v0"),
        ("ds_load_addtid_b32 v0", 32, "m0 exec_lo", "v0"),
        ("global_load_d16_b16 v0, v1, s[2:3]", 32, "v0 v1 s2 s3 exec_lo", "v0"),
        ("buffer_load_d16_format_xy v0, off, s[0:3], null", 32, "s0 s1 s2 s3 exec_lo", "v0"),
    ],
)
def test_examples(text, wave_size, read, written):
    instruction = decode(llvm.assemble(text, Arch.GFX1201, wave_size), 0, Arch.GFX1201, wave_size)
    assert reads(instruction, wave_size) == registers(read)
    assert writes(instruction, wave_size) == registers(written)


def test_a_zero_test_reads_its_mask():
    instruction = decode(words(0xBE8000FB), 0, Arch.GFX1201, 64)  # LLVM does not assemble it.
    assert instruction.text == "s_mov_b32 s0, src_vccz"
    assert reads(instruction, 64) == registers("vcc_lo vcc_hi")
