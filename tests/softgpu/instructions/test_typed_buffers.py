"""Every buffer format, with a model that knows a format only by the name that llvm-mc gives it."""

import functools
import itertools
import math
import re
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest

from tests.support.memories import SOME_LANES, benches, descriptor, registers
from tests.support.models import WAVE_SIZES
from tests.support.programs import run_tool
from tests.support.rig import MEMORY, TARGETS, TIERS, refusal
from wavedbg import isa
from wavedbg.isa import Arch

COVERED = {
    name for arch in Arch for name in isa.opcodes(arch) if "buffer" in name and "_format_" in name
}

STRIDE = 20
RECORDS = 29
FLOATS = [
    0,
    1,
    0.5,
    0.25,
    1 / 3,
    0.999,
    0.002,
    1.5,
    2049,
    65519,
    65536,
    1e-5,
    3e-7,
    1e-40,
    math.inf,
]
INTEGERS = [0, 1, 2, 3, 4, 127, 128, 255, 256, 511, 512, 1024, 32767, 32768, 65536, 2**31]


class Format(NamedTuple):
    code: int
    widths: tuple[int, ...]  # from the lowest bits
    number: str

    @property
    def size(self):
        return sum(self.widths) // 8

    @property
    def is_integer(self):
        return self.number.endswith("INT")

    @property
    def is_signed(self):
        return self.number.startswith("S")

    def limits(self, width):
        return (-(2 ** (width - 1)), 2 ** (width - 1) - 1) if self.is_signed else (0, 2**width - 1)

    def clamp(self, value, width):
        lowest, highest = self.limits(width)
        return min(max(value, lowest), highest) % 2**width

    def integer(self, bits, width):
        return bits - 2**width if bits > self.limits(width)[1] else bits

    def load(self, element, half):
        starts = itertools.accumulate(self.widths, initial=0)
        fields = zip(starts, self.widths, strict=False)
        return [self._loaded((element >> at) % 2**width, width, half) for at, width in fields]

    def _loaded(self, bits, width, half):
        value = self.integer(bits, width)
        if self.is_integer:
            return self.clamp(value, 16 if half else 32)
        if self.number == "FLOAT" and width == 32:
            return truncated(bits, 10) if half else bits
        if self.number == "FLOAT":
            bits = widened(bits, 10 if width == 16 else width - 5)
            return truncated(bits, 10) if half else bits
        if self.number.endswith("NORM"):
            value = max(value / self.limits(width)[1], -1)
        return float_bits(np.float32(value), half)

    def store(self, values, half):
        starts = itertools.accumulate(self.widths, initial=0)
        fields = zip(values, starts, self.widths, strict=False)
        return sum(self._stored(value, width, half) << at for value, at, width in fields)

    def _stored(self, bits, width, half):
        if self.is_integer:
            return self.clamp(self.integer(bits, 16 if half else 32), width)
        bits = widened(bits, 10) if half else bits
        value = float(np.uint32(bits).view(np.float32))
        if self.number != "FLOAT":
            exact = 0 if math.isnan(value) else Fraction(min(max(value, -self.is_signed), 1))
            steps = math.floor(abs(exact) * self.limits(width)[1] + Fraction(1, 2))
            return (-steps if exact < 0 else steps) % 2**width
        if width >= 16:
            return bits if width == 32 else truncated(bits, 10)
        return 0 if value <= 0 else truncated(bits % 2**31, width - 5)


def float_bits(value, half):
    with np.errstate(over="ignore"):
        return int(np.float16(value).view(np.uint16) if half else np.float32(value).view(np.uint32))


def widened(bits, places):
    """From a float with five bits of exponent."""
    sign, exponent, fraction = bits >> places + 5, (bits >> places) % 32, bits % 2**places
    if exponent == 31:
        return sign << 31 | 0xFF << 23 | fraction << 23 - places
    value = math.ldexp(fraction + 2**places * (exponent > 0), max(exponent, 1) - 15 - places)
    return sign << 31 | float_bits(value, half=False)


@functools.cache
def finite_values(places):
    return np.array([widened(bits, places) for bits in range(31 << places)])


def truncated(bits, places):
    """The float with five bits of exponent that is next toward zero."""
    sign, magnitude = bits >> 31 << places + 5, bits % 2**31
    if magnitude >= 0xFF << 23:
        fraction = magnitude % 2**23
        return sign | 31 << places | fraction >> 23 - places | bool(fraction) << places - 1
    return sign | int(np.searchsorted(finite_values(places), magnitude, side="right")) - 1


@pytest.fixture(scope="module")
def formats(tmp_path_factory):
    source = tmp_path_factory.mktemp("formats") / "formats.s"
    lines = (f"tbuffer_load_format_x v0, off, s[0:3], s4 format:{code}" for code in range(2, 64))
    source.write_text("\n".join(lines))
    listings = {run_tool("llvm-mc-22", "-triple=amdgcn", f"-mcpu={arch}", source) for arch in Arch}
    (listing,) = listings
    names = ["8_UNORM", *re.findall(r"BUF_FMT_(\w+)", listing)]  # the default is not printed
    assert len(names) == 63
    return {
        name: Format(code, tuple(map(int, name.split("_")[-2::-1])), name.split("_")[-1])
        for code, name in enumerate(names, 1)
    }


def text(name, format=None):
    count = len(name.rpartition("_")[2])
    data = registers(4, -(-count // 2) if "d16" in name else count)
    field = f"format:{format.code}" if format else ""
    return f"{name} {data}, v0, s[0:3], s4 {field} idxen"


def start(bench, format, selects):
    before = bench.state(SOME_LANES)
    sel = sum("01??XYZW".index(letter) << 3 * k for k, letter in enumerate(selects))
    code = 20 if bench.text.startswith("t") else format.code
    before.set_sgprs(0, 5, descriptor(MEMORY, RECORDS, code << 12 | sel, STRIDE))
    before.set_each(0, 1, before.lanes)
    return before


def components(name, state):
    """Views of the registers, or of their halves, that an instruction uses."""
    count, vgprs = len(name.rpartition("_")[2]), state.registers.vgprs
    if "d16" not in name:
        return list(vgprs[4 : 4 + count])
    halves = [vgprs[4 + k // 2].view(np.uint16)[k % 2 :: 2] for k in range(4)]
    return halves["_hi_" in name :][:count]


def check_load(bench, format, selects):
    name = bench.text.split()[0]
    half, before = "d16" in name, start(bench, format, selects)
    for lane, byte in zip((1, 2, 4, 5, 7), (0, 0xFF, 0x80, 0x7F, 0x01), strict=True):
        before.write(MEMORY + lane * STRIDE, 16, int.from_bytes(bytes([byte]) * 16))
    after, one = before.copy(), 1 if format.is_integer else float_bits(1, half)
    for lane in before.active:
        element = before.read(MEMORY + lane * STRIDE, format.size) if lane < RECORDS else 0
        values = dict(zip("XYZW", itertools.cycle(format.load(element, half))))
        if name.startswith("t"):
            selects = "XYZW"[: len(format.widths)] + "000"
        for register, select in zip(components(name, after), selects, strict=False):
            register[lane] = (values | {"0": 0, "1": one})[select]
    bench.check(before, after, f"{format} {selects}")


def check_store(bench, arch, format, selects):
    name = bench.text.split()[0]
    half, before = "d16" in name, start(bench, format, selects)
    if format.is_integer:
        edges = [sign * n % 2 ** (16 if half else 32) for n in INTEGERS for sign in (1, -1)]
    else:
        edges = [float_bits(sign * x, half) for x in (*FLOATS, math.nan) for sign in (1.0, -1.0)]
    for register in components(name, before):
        register[:] = bench.random.permutation(edges * 2)[: len(register)]
    after = before.copy()
    for lane in (lane for lane in before.active if lane < RECORDS):
        values = [int(register[lane]) for register in components(name, before)]
        values += [values[0] * (arch is Arch.GFX1201)] * 3
        order = "XYZW" if name.startswith("t") else selects
        stored = [values[order.index(letter)] for letter in "XYZW"[: len(format.widths)]]
        after.write(MEMORY + lane * STRIDE, format.size, format.store(stored, half))
    bench.check(before, after, f"{format} {selects}")


def check(bench, arch, format, selects=None):
    selects = selects or "XYZW"[: len(format.widths)] + "0001"[len(format.widths) :]
    if "load" in bench.text:
        check_load(bench, format, selects)
    elif "SCALED" not in format.number:
        check_store(bench, arch, format, selects)


@pytest.mark.parametrize("arch", Arch)
def test_every_format(arch, formats):
    names = (
        f"buffer_{verb}_{d16}format_xyzw" for verb in ("load", "store") for d16 in ("", "d16_")
    )
    for bench in benches(map(text, names), arch, WAVE_SIZES[arch]):
        for format in formats.values():
            check(bench, arch, format)


@pytest.mark.parametrize("arch", Arch)
def test_every_mnemonic(arch, formats):
    some = [formats[name] for name in ("8_8_SNORM", "16_16_16_16_SINT")]
    for format in some:
        texts = (text(name, format if name[0] == "t" else None) for name in sorted(COVERED))
        for bench in benches(texts, arch, WAVE_SIZES[arch]):
            check(bench, arch, format)


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize(("arch", "wave_size"), TARGETS)
def test_selects(arch, wave_size, tier, formats):
    for bench in benches([text("buffer_load_format_xyzw")], arch, wave_size, tier):
        for name in ("8_UNORM", "16_16_UINT", "32_32_32_FLOAT", "2_10_10_10_SNORM"):
            for selects in ("XYZW", "WZYX", "10XX"):
                check(bench, arch, formats[name], selects)
        assert bench.used_handlers == (tier == "handlers")
    for bench in benches([text("buffer_store_format_xyz")], arch, wave_size, tier):
        check(bench, arch, formats["8_8_8_8_UNORM"], "ZYXW")
        check(bench, arch, formats["32_FLOAT"], "XYZW")
    format = formats["10_11_11_FLOAT"]
    for bench in benches([text("tbuffer_store_format_xyz", format)], arch, wave_size, tier):
        check(bench, arch, format, "0000")


@pytest.mark.parametrize("arch", Arch)
def test_an_element_is_all_in_range_or_all_out_and_unbound_is_out(arch, formats):
    format = formats["32_32_UINT"]
    names = ("buffer_load_format_xy", "buffer_store_format_xy", "tbuffer_load_format_xy")
    texts = (text(name, format if name[0] == "t" else None) for name in names)
    for bench in benches(texts, arch, WAVE_SIZES[arch]):
        too_short = descriptor(MEMORY, 7, 3 << 28 | format.code << 12 | 0o0054)
        for words in (too_short, descriptor(MEMORY, 64, 3 << 28 | 1 << 23 | 0o1154), 0):
            before = bench.state()
            before.set_sgprs(0, 5, words)
            after = before.copy()
            if "load" in bench.text:
                after.registers.vgprs[4:6] = 0
            bench.check(before, after, f"{words:#x}")


@pytest.mark.parametrize(
    ("name", "format", "selects", "soffset", "reason"),
    [
        ("buffer_load_format_x", "32_UINT", "X?01", 0, "reserved"),
        ("buffer_load_format_x", "16_16_UINT", "XY01", 2, "aligned"),
        ("buffer_store_format_x", "8_8_8_8_UINT", "YZWX", 0, "dst_sel"),
        ("buffer_store_format_x", "8_8_UINT", "XYZW", 0, "dst_sel"),
        ("buffer_store_format_x", "8_USCALED", "X001", 0, "scaled"),
    ],
)
def test_refusals(name, format, selects, soffset, reason, formats):
    for bench in benches([text(name)], Arch.GFX1201, 32):
        before = start(bench, formats[format], selects)
        before.set_sgprs(4, 1, soffset)
        assert reason in bench.fault(before).reason


@pytest.mark.parametrize("code", [0, 64])
def test_a_format_that_buffers_lack_is_refused(code):
    instruction = f"tbuffer_load_format_x v0, off, s[0:3], s4 format:{code}"
    assert "format" in refusal(instruction, Arch.GFX1100)
