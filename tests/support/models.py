"""Check an instruction against a model written in plain Python, on edge values."""

import itertools
import math
import operator
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from tests.support.llvm import assemble_each
from tests.support.rig import Rig
from wavedbg import isa
from wavedbg.isa import Arch, Scalar

# Each target in one wave size; the test of the tiers against each other runs all four.
WAVE_SIZES = {Arch.GFX1100: 64, Arch.GFX1201: 32}

BIT = (0, 1)


def integer_edges(width):
    top = 2 ** (width - 1)
    seeded = random.Random(width)
    small = (0, 1, 2, 7, 8, 15, 16, 31, 32, 33, 63, 64, 0x7F, 0x80, 0xFF, 0x7FFF, 0x8000, 0xFFFF)
    large = (
        0x7F_FFFF,
        0x80_0000,
        0xFF_FFFF,
        2**31,
        2**32 - 1,
        2**32,
        top - 1,
        top,
        top + 1,
        -2,
        -1,
    )
    values = (*small, *large, *(seeded.getrandbits(width) for _ in range(6)))
    return tuple(dict.fromkeys(value % 2**width for value in values))


@dataclass(frozen=True)
class Case:
    """A place is `v0`, `v0.l`, `v0.h`, `v[0:1]`, `s0`, `s[0:1]`, `m0`, `scc`, or `vcc` or `exec`,
    which stand for each lane's own bit. `{vcc}` in the text is VCC's name in the wave size.

    The model takes one unsigned number for each input. It gives one for each output, which is
    wrapped to the output's width and handed to `accept` together with the instruction's.
    """

    text: str
    inputs: dict[str, Sequence[int]]
    outputs: Sequence[str]
    model: Callable
    mode: int | None = None
    accept: Callable = operator.eq  # (actual, expected)
    archs: Sequence[Arch] = field(default=tuple(Arch))
    limit: int = 1024  # on the combinations of inputs; beyond it they are sampled

    @property
    def mnemonics(self):
        halves = (half.split()[0] for half in self.text.split("::"))
        return {re.sub(r"(_e32|_e64)?(_dpp)?$", "", name) for name in halves}

    def exists_on(self, arch):
        return arch in self.archs and self.mnemonics <= isa.opcodes(arch).keys()


def covered(cases):
    """The mnemonics that some cases check, for a test module's `COVERED`."""
    return set().union(*(case.mnemonics for case in cases))


def check(cases, arch, wave_size=None, tier="handlers"):
    """Run the cases that exist on a target. Whatever is not an output must stay as it was."""
    wave_size = wave_size or WAVE_SIZES[arch]
    cases = [case for case in cases if case.exists_on(arch)]
    assert cases
    vcc = "vcc" if wave_size == 64 else "vcc_lo"
    codes = assemble_each([case.text.replace("{vcc}", vcc) for case in cases], arch, wave_size)
    failures = []
    for case, code in zip(cases, codes, strict=True):
        rig = Rig(code, arch, wave_size, tier)
        failures += itertools.islice(_failures(case, rig, wave_size), 3)
        rig.close()
    assert not failures, "\n".join(failures)


def _failures(case, rig, wave_size):
    noise = np.random.default_rng(0).integers(0, 2**32, (32, wave_size), np.uint32)
    for batch in _batches(case, wave_size):
        mode = {} if case.mode is None else {"mode": case.mode}
        before = rig.registers(enumerate(noise[:, 0].tolist()), enumerate(noise), **mode)
        for place, values in zip(case.inputs, zip(*batch, strict=True), strict=True):
            _put(before, place, values)
        after, fault, _ = rig.run(before)
        if fault:
            yield f"{case.text}: {fault}"
            return
        actual = [_get(after, place) for place in case.outputs]
        for lane, inputs in enumerate(dict.fromkeys(batch)):
            expected = case.model(*inputs)
            expected = expected if isinstance(expected, tuple) else (expected,)
            for place, got, want in zip(case.outputs, actual, expected, strict=True):
                want = want % 2 ** _width(place) if isinstance(want, int) else want
                if not case.accept(got[lane], want):
                    shown = f"{want:#x}" if isinstance(want, int) else want
                    yield f"{case.text} on {[*map(hex, inputs)]}: {place} {got[lane]:#x} != {shown}"
        for place, values in zip(case.outputs, actual, strict=True):
            _put(before, place, values)
        same = (before.scalars == after.scalars).all() and (before.vgprs == after.vgprs).all()
        if not same or (before.scc, before.mode) != (after.scc, after.mode):
            yield f"{case.text} changed more than {case.outputs}"


def _batches(case, wave_size):
    """One tuple of inputs for each lane. Those that share a batch agree on the uniform inputs."""
    values = [tuple(dict.fromkeys(column)) for column in case.inputs.values()]
    if math.prod(map(len, values)) <= case.limit:
        combinations = list(itertools.product(*values))
    else:
        seeded = random.Random(case.text)
        sampled = (tuple(map(seeded.choice, values)) for _ in range(case.limit))
        combinations = list(dict.fromkeys(sampled))
    groups = {}
    for inputs in combinations:
        uniform = (v for place, v in zip(case.inputs, inputs, strict=True) if place[0] in "sm")
        groups.setdefault(tuple(uniform), []).append(inputs)
    for group in groups.values():
        for start in range(0, len(group), wave_size):
            batch = group[start : start + wave_size]
            yield batch + batch[-1:] * (wave_size - len(batch))


def _span(place):
    numbers = [Scalar.M0] if place == "m0" else [int(n) for n in re.findall(r"\d+", place)]
    return range(numbers[0], numbers[-1] + 1)


def _width(place):
    if place in ("scc", "vcc", "exec"):
        return 1
    return 16 if "." in place else 32 * len(_span(place))


def _get(registers, place):
    lanes = range(registers.vgprs.shape[1])
    if place == "scc":
        return [registers.scc for _ in lanes]
    if place in ("vcc", "exec"):
        return [getattr(registers, place) >> lane & 1 for lane in lanes]
    span = _span(place)
    if place[0] == "v":
        columns = registers.vgprs[span.start : span.stop].T
    else:
        columns = [registers.scalars[span.start : span.stop] for _ in lanes]
    shift = 16 * place.endswith(".h")
    whole = (int.from_bytes(column.tobytes(), "little") for column in columns)
    return [(value >> shift) % 2 ** _width(place) for value in whole]


def _put(registers, place, values):
    if place == "scc":
        registers.scc = values[0]
    elif place in ("vcc", "exec"):
        mask = sum(bit << lane for lane, bit in enumerate(values))
        first = Scalar.VCC_LO if place == "vcc" else Scalar.EXEC_LO
        for dword in range(len(values) // 32):
            registers.scalars[first + dword] = mask >> 32 * dword & 0xFFFF_FFFF
    elif "." in place:
        halves = registers.vgprs[_span(place).start].view(np.uint16)
        halves[place.endswith(".h") :: 2] = values
    else:
        for dword, number in enumerate(_span(place)):
            parts = [value >> 32 * dword & 0xFFFF_FFFF for value in values]
            if place[0] == "v":
                registers.vgprs[number] = parts
            else:
                registers.scalars[number] = parts[0]
