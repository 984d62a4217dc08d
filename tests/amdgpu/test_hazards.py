"""What a card would get wrong in the trap handler, and the virtual card cannot."""

import re

import wavedbg
from wavedbg.amdgpu.traps import binary, layout
from wavedbg.isa import Arch

SCALAR = re.compile(r"\b(s|ttmp)\[?(\d+)(?::(\d+))?")
WRITES_NO_SGPR = ("s_cmp", "s_bitcmp", "s_setreg", "s_load", "s_sendmsg")  # by the scalar ALU


def pairs(operands):
    """The hazard is tracked for aligned pairs of registers."""
    return {
        (kind, number // 2)
        for kind, first, last in SCALAR.findall(operands)
        for number in range(int(first), int(last or first) + 1)
    }


def test_gfx12_never_writes_an_sgpr_that_the_vector_alu_has_lately_read():
    """The rule is that of `valu_sgpr_hazard` in Linux's handler: eight ds_nop come between."""
    listing = wavedbg.disassemble(binary.handler(Arch.GFX1201), arch="gfx1201", wave_size=32)
    code = {each.offset: each for each in listing}
    pending, seen, returns = [(layout.HANDLER_OFFSET, frozenset(), 0)], set(), 0
    while pending:
        if (state := pending.pop()) in seen:
            continue
        seen.add(state)
        offset, read, nops = state
        text, following = code[offset].text, offset + code[offset].size
        name, _, operands = text.partition(" ")
        destination, _, sources = operands.partition(",")
        nops = nops + 1 if name == "ds_nop" else 0
        if nops == 8:
            read = frozenset()
        elif name.startswith("v_"):
            read |= pairs(operands if name.startswith("v_cmpx") else sources)
        elif name == "s_rfe_b64":
            assert not read, "the kernel's compiler does not know of these reads"
            returns += 1
        elif name.startswith("s_") and not name.startswith(WRITES_NO_SGPR):
            assert not read & pairs(destination), f"{offset:#x}: {text}"
        if name.startswith(("s_branch", "s_cbranch")):
            pending.append((following + 4 * ((int(operands) + 2**15) % 2**16 - 2**15), read, 0))
        if name not in ("s_branch", "s_rfe_b64", "s_endpgm"):
            pending.append((following, read, nops))
    assert returns
