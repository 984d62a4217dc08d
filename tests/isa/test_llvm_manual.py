"""The tables against LLVM's AMDGPUUsage and the instruction lists that it refers to."""

import re
import subprocess
from functools import cache
from pathlib import Path

from scripts.isa_tables.llvm_mc import LlvmMc
from tests.support import llvm
from tests.support.encodings import valid_samples
from wavedbg.isa import Arch, decode, disassemble, opcodes

MANUAL = Path("/usr/share/doc/llvm-22-doc/html/_sources")
PAGES = {Arch.GFX1100: "AMDGPUAsmGFX11", Arch.GFX1201: "AMDGPUAsmGFX12"}
OUR_ENCODINGS = {
    "FLAT GLOBAL": "GLOBAL",
    "FLAT SCRATCH": "SCRATCH",
    "VDS": "DS",
    "VDSDIR": "LDSDIR",
    "VEXPORT": "EXP",
    "VFLAT": "FLAT",
    "VGLOBAL": "GLOBAL",
    "VSCRATCH": "SCRATCH",
}
# llvm-mc decodes these, but its manual omits them or has only an older spelling.
UNLISTED = {
    Arch.GFX1100: {
        *("s_atc_probe", "s_atc_probe_buffer", "s_endpgm_ordered_ps_done", "v_illegal"),
        *("v_cvt_pk_norm_i16_f32", "v_cvt_pk_norm_u16_f32", "v_dual_dot2acc_f32_bf16"),
        *("v_mov_b16", "v_swap_b16"),
    },
    Arch.GFX1201: set(),
}


def page(name):
    return (MANUAL / f"{name}.rst.txt").read_text()


@cache
def documented(arch):
    """The encoding, mnemonic and operand descriptions of each line of a target's list."""
    _, *parts = re.split(r"^(\w[\w ]*)\n-+\n", page(f"AMDGPU/{PAGES[arch]}"), flags=re.M)
    return [
        (OUR_ENCODINGS.get(title, title.split()[0]), name, operands)
        for title, body in zip(parts[::2], parts[1::2], strict=True)
        for name, operands in re.findall(r"^    (\w+?)(?:_e32|_e64)?(?:_dpp)?( .*|$)", body, re.M)
    ]


def test_our_mnemonics_are_documented_under_the_same_encodings(arch):
    ours = opcodes(arch)
    listed = {(name, encoding) for encoding, name, _ in documented(arch) if name in ours}
    assert listed <= {(each.name, each.encoding) for name in ours for each in ours[name]}
    assert ours.keys() - {name for name, _ in listed} == UNLISTED[arch]


@cache
def documented_dwords(operand_page):
    size = re.search(r"\*Size:\* (\d+) dwords?\.\n", page(f"AMDGPU/{operand_page}"))
    return size and int(size[1])


def test_vector_destinations_have_the_documented_size(arch):
    ours = {}
    for code, _ in valid_samples(arch, 32):
        instruction = decode(code, 0, arch, 32)
        if "dst" in instruction.operands:
            ours.setdefault(instruction.name, set()).add(instruction.operands["dst"].dwords)
    sizes = [
        (name, documented_dwords(vdst[1]))
        for _, name, operands in documented(arch)
        if name in ours and (vdst := re.match(r" +:ref:`vdst<amdgpu_synid_(\w+)>", operands))
    ]
    assert len(sizes) > 400
    assert [(name, size) for name, size in sizes if size and size not in ours[name]] == []


def test_the_examples_in_amdgpu_usage_decode_as_llvm_reads_them(arch):
    """Those, that is, which assemble for the target: many were written for older GPUs."""
    section = page("AMDGPUUsage").partition("\nInstruction Examples\n")[2]
    examples = re.findall(r"^ +((?:[sv]|ds|flat|buffer)_\w+ ?[^;\n]*)", section, re.M)
    command = ["llvm-mc-22", "--triple=amdgcn-amd-amdhsa", f"--mcpu={arch}", "--mattr=+real-true16"]
    accepted = subprocess.run(command, input="\n".join(examples), capture_output=True, text=True)
    texts = re.findall(r"^\t(\w[^@\n]*)$", accepted.stdout, re.M)
    assert len(texts) > 30
    code = llvm.assemble("\n".join(texts), arch)
    lines = list(disassemble(code, arch, 32))
    codes = [code[line.offset : line.offset + line.size] for line in lines]
    assert len(lines) == len(texts)
    assert [line.text for line in lines] == LlvmMc(arch, 32).whole(codes)
