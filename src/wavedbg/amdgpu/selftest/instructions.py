"""Every scalar and vector ALU instruction, on the card and on the software GPU.

The instructions are found in the opcode tables, and given the registers that probes.s loads.
"""

import itertools
import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from wavedbg import isa
from wavedbg.amdgpu.mirror import Mirror
from wavedbg.amdgpu.selftest.bench import Bench, Failure, require
from wavedbg.isa import Arch, Instruction, Kind, Opcode, Register, Scalar
from wavedbg.program import Mapping
from wavedbg.program.abi import layout
from wavedbg.target import Finished, Interrupted

_GROUPS, _ITEMS = 16, 16 * 64
_OPERANDS, _RESULTS = 6, ("v20", "v21", "s20", "s21", "scc")
_CODE, _INPUT, _OUTPUT = map(layout.buffer_address, range(3))
_MOST_NAMED = 40

_S, _V, _DESTINATION = (10, 12, 14), (256 + 10, 256 + 12, 256 + 14), 20
_WRITABLE = {
    *(Register(kind, _DESTINATION + i) for kind in (Kind.SCALAR, Kind.VECTOR) for i in (0, 1)),
    Register(Kind.SPECIAL, Scalar.SCC),
}
_NOT_ARITHMETIC = re.compile(
    r"s_(\w+pc_|rfe|sendmsg|barrier|get_barrier|wakeup|alloc|sleep)|.*(movrel|swaprel)"
    r"|v_(nop|pipeflush|illegal|interp|wmma|swmmac)"
)
_APPROXIMATE = re.compile(r"v_(s_)?(rcp|rsq|sqrt|exp|log|sin|cos)_|v_dot\w+_b?f(8|16|32)")

# As binary32, as two binary16, or as the upper half of a binary64.
_EDGES = (
    *(0, 1, 2, 7, 31, 32, 63, 0xFF, 0xFFFF, 0x7F_FFFF, 0x80_0000, 0x7FFF_FFFF, 0xFFFF_FFFF),
    *(0x8000_0000, 0x3F80_0000, 0xBFC0_0000, 0x4020_0000, 0x7F7F_FFFF, 0x7F80_0000, 0xFF80_0000),
    *(0x7FC0_0000, 0x7F80_0001, 0x4F00_0000, 0x3FF0_0000, 0xC004_0000, 0x7FF0_0000, 0x7FF8_0000),
    *(0x3C00_BC00, 0x7C00_FC00, 0x7E00_7C01, 0x7BFF_0400, 0x8000_03FF),
)


@dataclass(frozen=True)
class Case:
    name: str
    code: bytes


def exact(bench: Bench) -> str:
    chosen = [case for case in cases(bench) if not _APPROXIMATE.match(case.name)]
    return agreement(bench, chosen)


def agreement(bench: Bench, chosen: Sequence[Case]) -> str:
    wrong = [
        f"{case.name} {_first_difference(ours, theirs)}"
        for case, ours, theirs in _run(bench, chosen)
        if not np.array_equal(ours, theirs)
    ]
    more = [f"and {len(wrong) - _MOST_NAMED} more"] * (len(wrong) > _MOST_NAMED)
    lines = [f"{len(wrong)} of {len(chosen)} differ:", *wrong[:_MOST_NAMED], *more]
    require(not wrong, "\n".join(lines))
    return f"{len(chosen)} instructions give the software GPU's bits for {_ITEMS} operands each"


def approximate(bench: Bench) -> str:
    """Nobody documents the last bits of these, so a difference is a finding and no failure."""
    chosen = [case for case in cases(bench) if _APPROXIMATE.match(case.name)]
    wrong = [
        f"{case.name} in {count} of {_ITEMS}, such as {_first_difference(ours, theirs)}"
        for case, ours, theirs in _run(bench, chosen)
        if (count := np.count_nonzero((ours != theirs).any(axis=1)))
    ]
    return "\n".join([f"{len(wrong)} of {len(chosen)} differ from the software GPU", *wrong])


def cases(bench: Bench) -> Iterator[Case]:
    arch = bench.probes.arch
    for name, opcodes in isa.opcodes(arch).items():
        if _NOT_ARITHMETIC.match(name):
            continue
        for code in (code for opcode in opcodes for code in _encodings(opcode)):
            instruction = _decoded(code, arch)
            if instruction and not bench.reference.refusal(instruction, arch, 32):
                yield Case(name, code)
                break


def _encodings(opcode: Opcode) -> Iterator[bytes]:
    """Candidates, with the most operands first. The decoder says which is an instruction."""
    number, (s0, s1, s2), (v0, v1, v2), dst = opcode.number, _S, _V, _DESTINATION
    scalar = {
        "SOP2": 0b10 << 30 | number << 23 | dst << 16 | s1 << 8 | s0,
        "SOP1": 0b1_0111_1101 << 23 | dst << 16 | number << 8 | s0,
        "SOPC": 0b1_0111_1110 << 23 | number << 16 | s1 << 8 | s0,
    }
    if opcode.encoding in scalar:
        yield struct.pack("<I", scalar[opcode.encoding])
    if not opcode.encoding.startswith("VOP3"):
        return
    # What follows a packed instruction's sources takes each upper half from an upper half.
    packed = opcode.encoding == "VOP3P"
    first = (0b1100_1100 << 24 if packed else 0b11_0101 << 26) | number << 16 | dst
    extras = [(1 << 14, 3 << 27), (0, 3 << 27)] if packed else [(dst << 8, 0)]
    for low, high in (*extras, (0, 0)):
        for a, b, c in (
            (v0, v1, v2),
            (v0, v1, s2),
            (v0, s1, s2),
            (v0, v1, 0),
            (v0, 0, 0),
            (s0, 0, 0),
        ):
            yield struct.pack("<II", first | low, a | b << 9 | c << 18 | high)


def _decoded(code: bytes, arch: Arch) -> Instruction | None:
    """If it is an instruction that keeps to the registers that it is given."""
    try:
        instruction = isa.decode(code, 0, arch, 32)
    except isa.DecodeError:
        return None
    written = isa.writes(instruction, 32)
    modified = any(operand.abs or operand.high for operand in instruction.operands.values())
    return instruction if written and written <= _WRITABLE and not modified else None


def _operands() -> NDArray[np.uint32]:
    """A third each of edge cases, everyday floats and random bits."""
    generator, shape = np.random.default_rng(0), (_ITEMS, _OPERANDS)
    kinds = (
        generator.choice(np.array(_EDGES, np.uint32), shape),
        generator.normal(0, 10, shape).astype(np.float32).view(np.uint32),
        generator.integers(0, 1 << 32, shape, np.uint32),
    )
    return np.choose(generator.integers(0, len(kinds), shape), kinds)


def _run(
    bench: Bench, chosen: Sequence[Case]
) -> Iterator[tuple[Case, NDArray[np.uint32], NDArray[np.uint32]]]:
    """Each case with the software GPU's results and the card's, a row for each work-item."""
    probes = bench.probes
    labels = ("cases_start", "case_start", "case_end", "cases_end")
    start, before, after = (
        probes.code(label, probes[following] - probes[label])
        for label, following in itertools.pairwise(labels)
    )
    code = b"".join([start, *(before + c.code + after for c in chosen), probes.code(labels[-1], 4)])
    stride = _ITEMS * len(_RESULTS) * 4
    dispatch = probes.dispatch(labels[0], _INPUT, _OUTPUT, stride=stride)
    dispatch = replace(dispatch, entry=_CODE, groups=(_GROUPS, 1, 1), group_size=(64, 1, 1))
    inputs = [
        Mapping(_CODE, np.frombuffer(code, np.uint8), writable=False, executable=True),
        Mapping(_INPUT, _operands().view(np.uint8).ravel(), writable=False),
    ]
    ours, theirs = np.zeros((2, len(chosen), _ITEMS, len(_RESULTS)), np.uint32)

    def mappings(results: NDArray[np.uint32]) -> list[Mapping]:
        return [*inputs, Mapping(_OUTPUT, results.view(np.uint8).ravel())]

    with closing(bench.reference.start(dispatch, mappings(ours), deterministic=False)) as execution:
        if not isinstance(event := execution.resume(), Finished):
            raise KeyboardInterrupt if isinstance(event, Interrupted) else Failure(str(event))
    mirror = Mirror(bench.device, mappings(theirs), cached=True)
    bench.run(dispatch)
    mirror.download()
    return zip(chosen, ours, theirs, strict=True)


def _first_difference(ours: NDArray[np.uint32], theirs: NDArray[np.uint32]) -> str:
    item, result = (int(index) for index in np.argwhere(ours != theirs)[0])
    operands = " ".join(f"{operand:08x}" for operand in _operands()[item])
    return (
        f"[{operands}]: {_RESULTS[result]} is {theirs[item, result]:08x},"
        f" not {ours[item, result]:08x}"
    )
