"""Every atomic in every kind of memory, against Python's integers and NumPy's floats."""

import itertools
import math
import re
from typing import NamedTuple

import ml_dtypes
import numpy as np
import pytest

from tests.support.memories import (
    BUFFER,
    FLAT,
    GLOBAL_BASED,
    LDS,
    SIZES,
    SOME_LANES,
    STARTS,
    benches,
    registers,
    scattered,
)
from tests.support.models import WAVE_SIZES
from tests.support.rig import TARGETS, TIERS
from wavedbg import isa
from wavedbg.isa import Arch
from wavedbg.target.events import Access, Space


def condxchg32(old, new):
    low = new & 0x7FFF_FFFF if new >> 31 & 1 else old & 0xFFFF_FFFF
    high = new >> 32 & 0x7FFF_FFFF if new >> 63 else old >> 32
    return high << 32 | low


INTEGER = {
    "add": lambda old, a: old + a,
    "sub": lambda old, a: old - a,
    "rsub": lambda old, a: a - old,
    "inc": lambda old, a: 0 if old >= a else old + 1,
    "dec": lambda old, a: old - 1 if 0 < old <= a else a,
    "min": min,
    "max": max,
    "and": lambda old, a: old & a,
    "or": lambda old, a: old | a,
    "xor": lambda old, a: old ^ a,
    "swap": lambda old, a: a,
    "storexchg": lambda old, a: a,
    "cond_sub": lambda old, a: old if a > old else old - a,
    "sub_clamp": lambda old, a: max(old - a, 0),
    "csub": lambda old, a: max(old - a, 0),
    "condxchg32": condxchg32,
    "cmpswap": lambda old, a, b: a if old == b else old,
    "cmpstore": lambda old, a, b: a if old == b else old,
    "mskor": lambda old, a, b: old - (old & a) | b,
    "wrap": lambda old, a, b: old + b if a > old else old - a,
}
TWO_OPERANDS = ("cmpswap", "cmpstore", "mskor", "wrap")
DTYPES = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}


class Floats:
    """The bits of one type, and the rules for a result, given which denormals are kept."""

    def __init__(self, kind, keeps_inputs=True, keeps_outputs=True):
        self.dtype = np.dtype(DTYPES[kind])
        self.sign = 1 << 8 * self.dtype.itemsize - 1
        self.normal = 1 << ml_dtypes.finfo(self.dtype).nmant
        self.infinity, self.quiet = self.sign - self.normal, self.normal // 2
        self.keeps_inputs, self.keeps_outputs = keeps_inputs, keeps_outputs

    def edges(self):
        one, half_ulp = self.bits(1), self.bits(float(ml_dtypes.finfo(self.dtype).eps) / 2)
        some = (0, 1, self.normal - 1, self.normal, self.normal + 1, one, one + 1, half_ulp)
        special = (-1, 0, 5, self.quiet + 9)
        magnitudes = (*some, *(self.infinity + step for step in special))
        return [*magnitudes, *(magnitude | self.sign for magnitude in magnitudes)]

    def bits(self, value):
        with np.errstate(over="ignore"):
            return int.from_bytes(np.array(value).astype(self.dtype).tobytes(), "little")

    def flushed(self, bits, keep):
        return bits if keep or bits % self.sign >= self.normal else bits & self.sign

    def value(self, bits):
        if self.is_nan(bits):
            return math.nan
        data = self.flushed(bits, self.keeps_inputs).to_bytes(self.dtype.itemsize, "little")
        return float(np.frombuffer(data, self.dtype)[0])

    def is_nan(self, bits):
        return bits % self.sign > self.infinity

    def rank(self, bits):
        return self.value(bits), bits < self.sign

    def add(self, old, a):
        if nans := [bits for bits in (old, a) if self.is_nan(bits)]:
            return nans[0] | self.quiet
        total = self.value(old) + self.value(a)
        if math.isnan(total):
            return self.sign | self.infinity | self.quiet
        return self.flushed(self.bits(total), self.keeps_outputs)

    def extreme(self, choose, *both):
        if signalling := [bits for bits in both if self.is_nan(bits) and not bits & self.quiet]:
            return signalling[0] | self.quiet
        return choose(itertools.filterfalse(self.is_nan, both), key=self.rank, default=both[0])

    def extreme_number(self, choose, *both):
        numbers = itertools.filterfalse(self.is_nan, both)
        chosen = choose(numbers, key=self.rank, default=both[0] | self.quiet)
        return self.flushed(chosen, self.keeps_inputs)

    def compare_and_swap(self, old, a, b):
        return self.flushed(a if self.value(old) == self.value(b) else old, self.keeps_inputs)


class Atomic(NamedTuple):
    prefix: str
    name: str  # without the prefix
    operation: str
    kind: str

    @property
    def size(self):
        return 8 if self.kind.endswith("64") else 4

    @property
    def arity(self):
        return 1 + (self.operation in TWO_OPERANDS)

    def text(self, addressing, arch, returns):
        count = self.size // 4
        if self.prefix == "ds":
            data = ", ".join(registers(4 + count * k, count) for k in range(self.arity))
            return LDS.text(self.name, registers(8, count) if returns else None, data)
        modifier = "glc" if arch is Arch.GFX1100 else "th:TH_ATOMIC_RETURN"
        data = registers(4, count * self.arity)
        if returns:
            return addressing.text(self.name, registers(8, count), data, modifier)
        return addressing.text(self.name, None, data)

    def edges(self):
        if self.kind in DTYPES:
            edges = Floats(self.kind).edges()
            packed = self.operation == "pk_add"
            return (
                [a | b << 16 for a, b in zip(edges, edges[::-1], strict=True)] if packed else edges
            )
        top = 256**self.size // 2
        return sorted({0, 1, 2, 2**31 - 1, 2**31, 2**32 - 1, top - 1, top, top + 5, 2 * top - 1})

    def modes(self):
        """Beside each setting for denormals, rounding is upward and f16 saturates, to no effect."""
        if self.kind not in DTYPES:
            return [0x3F0]
        return [1 << 23 | 0b0101 | denormals << 4 for denormals in (0b1111, 0b1001, 0b0110)]

    def model(self, arch, mode):
        if self.kind[0] == "i":
            top = 256**self.size // 2
            return lambda *both: INTEGER[self.operation](both, key=lambda bits: bits ^ top)
        if self.kind not in DTYPES:
            return INTEGER[self.operation]
        floats = Floats(self.kind, *self._kept(arch, mode))
        choose = min if self.operation.startswith("min") else max
        match self.operation:
            case "add":
                return floats.add
            case "pk_add":
                return lambda old, a: sum(
                    floats.add(old >> at & 0xFFFF, a >> at & 0xFFFF) << at for at in (0, 16)
                )
            case "min" | "max":
                return lambda *both: floats.extreme(choose, *both)
            case "min_num" | "max_num":
                return lambda *both: floats.extreme_number(choose, *both)
        return floats.compare_and_swap

    def _kept(self, arch, mode):
        setting = mode >> (4 if self.kind == "f32" else 6)
        if self.prefix != "ds" and arch is Arch.GFX1201:
            return True, True
        if self.prefix != "ds" and self.operation == "add":
            return False, True
        return setting & 1, setting & 2


def atomics(arch):
    operations = "|".join([*INTEGER, "pk_add", "min_num", "max_num"])
    pattern = rf"([a-z]+(?=_atomic)|ds)_((?:atomic_)?({operations})(?:_rtn)?_([a-z]+\d\d))"
    matches = (re.fullmatch(pattern, name) for name in isa.opcodes(arch))
    return [Atomic(*match.groups()) for match in matches if match and match[1] != "image"]


def named(arch, prefix, name):
    (atomic,) = (each for each in atomics(arch) if each[:2] == (prefix, name))
    return atomic


COVERED = {f"{atomic.prefix}_{atomic.name}" for arch in Arch for atomic in atomics(arch)}


def check(bench, atomic, addressing, arch, before, addresses, returns):
    """Lanes take their turns from the lowest."""
    addressing.aim(before, addresses)
    after, count = before.copy(), atomic.size // 4
    model = atomic.model(arch, before.registers.mode)
    for lane in before.active:
        old = after.read(addresses[lane], atomic.size, lane)
        operands = (before.vgprs(4 + count * k, count, lane) for k in range(atomic.arity))
        after.write(addresses[lane], atomic.size, model(old, *operands), lane)
        if returns:
            after.set_vgprs(4 if addressing is BUFFER else 8, count, lane, old)
    bench.check(before, after, f"in mode {before.registers.mode:#x}")


def spaces_for(atomic, addressing):
    return [s for s in addressing.spaces if s is not Space.SCRATCH or atomic.size == 4]


def check_edges(bench, atomic, addressing, arch, returns, thorough):
    wave_size, count, edges = WAVE_SIZES[arch], atomic.size // 4, atomic.edges()
    pairs = bench.random.permutation(np.array(list(itertools.product(edges, edges)), np.uint64))
    starts = range(0, len(pairs) if thorough else 64, wave_size)
    for mode, start in itertools.product(atomic.modes(), starts):
        before = bench.state()
        before.registers.mode = mode
        spaces = spaces_for(atomic, addressing)
        addresses = scattered(bench, before.lanes, spaces, atomic.size, atomic.size)
        for lane, address in enumerate(addresses):
            old, last = pairs[(start + lane) % len(pairs)].tolist()
            before.write(address, atomic.size, old, lane)
            before.set_vgprs(4, count, lane, edges[bench.random.integers(len(edges))])
            before.set_vgprs(4 + count * (atomic.arity - 1), count, lane, last)
        check(bench, atomic, addressing, arch, before, addresses, returns)


@pytest.mark.parametrize("addressing", [GLOBAL_BASED, FLAT, BUFFER, LDS], ids=lambda a: a.prefix)
@pytest.mark.parametrize("arch", Arch)
def test_every_atomic_on_edge_values(arch, addressing):
    """All pairs of edges are tried in global memory and in LDS, and a sample in the others."""
    mine = [atomic for atomic in atomics(arch) if atomic.prefix == addressing.prefix]
    returning = [addressing is not LDS or "rtn" in atomic.name for atomic in mine]
    cases = list(zip(mine, returning, strict=True))
    texts = [atomic.text(addressing, arch, returns) for atomic, returns in cases]
    for bench, (atomic, returns) in zip(benches(texts, arch, WAVE_SIZES[arch]), cases, strict=True):
        thorough = returns and addressing in (GLOBAL_BASED, LDS)
        check_edges(bench, atomic, addressing, arch, returns, thorough)


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize(("arch", "wave_size"), TARGETS)
def test_lanes_that_contend(arch, wave_size, tier):
    for addressing, name, returns in (
        (GLOBAL_BASED, "atomic_add_u64", True),
        (GLOBAL_BASED, "atomic_add_f32", False),
        (FLAT, "atomic_swap_b32", True),
        (BUFFER, "atomic_max_i32", False),
        (LDS, "rsub_rtn_u32", True),
    ):
        atomic = named(arch, addressing.prefix, name)
        for bench in benches([atomic.text(addressing, arch, returns)], arch, wave_size, tier):
            before = bench.state(SOME_LANES)
            few = scattered(bench, range(5), addressing.spaces, atomic.size, atomic.size)
            addresses = [few[lane % 5] for lane in before.lanes]
            check(bench, atomic, addressing, arch, before, addresses, returns)


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize("arch", Arch)
def test_a_misaligned_or_stray_atomic_changes_nothing(arch, tier):
    for addressing, name in ((FLAT, "atomic_add_u64"), (BUFFER, "atomic_or_b32"), (LDS, "inc_u32")):
        atomic, space = named(arch, addressing.prefix, name), addressing.spaces[0]
        for bench in benches([atomic.text(addressing, arch, False)], arch, WAVE_SIZES[arch], tier):
            for offset, misaligned in ((atomic.size // 2, True), (SIZES[space], False)):
                before = bench.state()
                addressing.aim(before, [STARTS[space] + offset * (n == 9) for n in before.lanes])
                fault = bench.fault(before)
                assert (fault.access, fault.misaligned) == (Access.ATOMIC, misaligned)
                assert list(fault.addresses) == [9]


def test_scratch_has_no_64_bit_atomics():
    arch = Arch.GFX1201
    for bench in benches([named(arch, "flat", "atomic_add_u64").text(FLAT, arch, True)], arch, 32):
        before = bench.state()
        FLAT.aim(before, [STARTS[Space.SCRATCH]] * 32)
        assert len(bench.fault(before).addresses) == 32
