"""WMMA and SWMMAC, against NumPy.

Operands are laid out as programmers are taught to, with each lane holding neighbouring elements.
For 16-bit factors on gfx12 that numbers k differently from `isa.matrices`, which no sum can see.
"""

import itertools
import re
from fractions import Fraction

import numpy as np
import pytest

from tests.support.exact_floats import NEAREST, TOWARD_ZERO
from tests.support.narrow_floats import SATURATE, TYPES, encoded, rounded, unsigned, value
from tests.support.rig import TARGETS, TIERS, Rig, refusal
from wavedbg import isa
from wavedbg.isa import Arch

NAMES = {arch: sorted(n for n in isa.opcodes(arch) if "_16x16x" in n) for arch in Arch}
COVERED = {*itertools.chain(*NAMES.values())}
A, B, C, D, INDICES = 0, 8, 16, 24, 32  # the operands' first registers
UNHEEDED = 0x0F  # a MODE that rounds toward zero and flushes denormals
LARGEST = 2**31 - 1


def bits_in(kind):
    return int(re.sub(r"\D", "", kind))


def to_bits(matrix, kind):
    if kind in TYPES:
        matrix = np.asarray(matrix, float).astype(TYPES[kind]).view(unsigned(kind))
    return matrix.astype(np.int64) % 2 ** bits_in(kind)


class Instruction:
    """One mnemonic on one target, with small whole numbers for operands until a test sets them."""

    def __init__(self, name, arch, wave_size):
        self.name, self.arch, self.wave_size = name, arch, wave_size
        _, family, self.d_kind, shape, *kinds = name.split("_")
        self.a_kind, self.b_kind = kinds[0], kinds[-1]
        self.is_sparse, depth = family == "swmmac", int(shape.split("x")[-1])
        self.random = np.random.default_rng(depth)
        self.a = self.random.integers(-3, 4, (16, depth // (1 + self.is_sparse))).astype(float)
        self.b = self.random.integers(-3, 4, (depth, 16)).astype(float)
        self.c = self.random.integers(-99, 99, (16, 16)).astype(float)
        self.indices = self.random.integers(0, 4, self.a.shape)
        self.signs = "neg_lo:[1,1,0]" if self.d_kind == "i32" else ""

    def terms(self):
        """Every product, by row, k and column."""
        k = np.arange(self.a.shape[1])
        partners = self.b[k // 2 * 4 + self.indices] if self.is_sparse else self.b
        return self.a[:, :, None] * partners

    def expected(self):
        return self.terms().sum(axis=1) + self.c

    def spread(self, lines, width, groups=None):
        """Registers for a matrix that has a row for each of 16 lanes."""
        if self.arch is Arch.GFX1100:
            lanes = np.tile(lines, (self.wave_size // 16, 1))
        else:
            groups = groups or min(self.wave_size // 16, lines.shape[1] * width // 32)
            chunks = np.split(lines, groups, axis=1)
            lanes = np.concatenate(chunks[0::2] + chunks[1::2])
            lanes = np.pad(lanes, ((0, self.wave_size - len(lanes)), (0, 0)), constant_values=1)
        words = lanes.reshape(self.wave_size, -1, min(32 // width, lanes.shape[1]))
        return (words << width * np.arange(words.shape[2])).sum(axis=2).T

    def accumulator(self, matrix, high=False, rest=0):
        """On gfx11 a 16-bit element leaves the other half of its register to `rest`."""
        bits, width = to_bits(matrix, self.d_kind), bits_in(self.d_kind)
        if self.arch is not Arch.GFX1100:
            return self.spread(bits.T, width)
        words = bits.reshape(-1, self.wave_size)
        return words if width == 32 else words << 16 * high | rest << 16 * (not high)

    def prepared(self, modifiers="", *, c=None, d=D, high=False, key=0):
        """The text and the VGPRs."""
        width = bits_in(self.a_kind)
        operands = {
            A: self.spread(to_bits(self.a, self.a_kind), width),
            B: self.spread(to_bits(self.b.T, self.b_kind), width),
            D: self.accumulator(self.c if self.is_sparse else self.b[:16], high, rest=0x1234),
            C: self.accumulator(self.c, high, rest=0x5678),
        }
        texts = {first: span(first, len(words)) for first, words in operands.items()}
        if self.is_sparse:
            groups = min(self.wave_size // 16, self.a.shape[1] * width // 32)
            self.set_bits = 2 * self.a.shape[1] // groups
            operands[INDICES] = self.spread(self.indices, 2, groups) << key * self.set_bits
            c = f"v{INDICES}" + f" index_key:{key}" * (key > 0)
        text = f"{self.name} {span(d, len(operands[D]))}, {texts[A]}, {texts[B]}, {c or texts[C]}"
        vgprs = {first + i: w for first, words in operands.items() for i, w in enumerate(words)}
        return f"{text} {'op_sel:[0,0,1]' * high} {modifiers or self.signs}", vgprs

    def check(self, expected, modifiers="", *, tier="handlers", state=None, **options):
        """D must be as expected, and nothing else may change."""
        text, vgprs = self.prepared(modifiers, **options)
        rig = Rig(text, self.arch, self.wave_size, tier)
        before = rig.registers(vgprs=vgprs, **{"mode": UNHEEDED} | (state or {}))
        after, fault, used_handlers = rig.run(before)
        rig.close()
        assert fault is None and used_handlers == (tier == "handlers")
        words = self.accumulator(expected + 0, options.get("high", False), rest=0x1234)
        first = options.get("d", D)
        before.vgprs[first : first + len(words)] = words
        np.testing.assert_array_equal(after.vgprs, before.vgprs, text)


def span(first, count):
    return f"v[{first}:{first + count - 1}]" if count > 1 else f"v{first}"


def each(pattern, wave_sizes=(32, 64)):
    """Give a test every instruction whose name matches."""
    found = [
        (name, arch, wave_size)
        for arch, wave_size in TARGETS
        for name in NAMES[arch]
        if re.search(pattern, name) and wave_size in wave_sizes
    ]
    assert found
    return pytest.mark.parametrize("form", found, ids=lambda form: "-".join(map(str, form)))


@each("")
def test_a_product_of_small_numbers_is_exact(form):
    m = Instruction(*form)
    m.check(m.expected())


@each("swmmac_(f32.*_f16|f32.*fp8_bf8|i32)")
def test_index_key_chooses_the_set_of_indices(form):
    m = Instruction(*form)
    m.prepared()
    m.check(m.expected(), key=32 // m.set_bits - 1)


@each("(wmma_f16|swmmac_f32.*_bf16)", wave_sizes=[32])
@pytest.mark.parametrize(
    ("lo", "hi"), [((1, 0, 1), (0, 0, 0)), ((1, 1, 0), (0, 1, 1)), ((0, 1, 1), (1, 0, 1))]
)
def test_negation_is_by_even_and_odd_products(form, lo, hi):
    m = Instruction(*form)
    lo, hi = ([*bits[:2], bits[2] * (not m.is_sparse)] for bits in (lo, hi))
    even, odd = (m.terms()[:, start::2].sum(axis=1) for start in (0, 1))
    c = (abs(m.c) if hi[2] else m.c) * (-1) ** lo[2]
    expected = even * (-1) ** (lo[0] + lo[1]) + odd * (-1) ** (hi[0] + hi[1]) + c
    m.check(expected, f"neg_lo:{lo} neg_hi:{hi}")


@each("wmma_i32_16x16x16|x64", wave_sizes=[32])
@pytest.mark.parametrize("signed", [(0, 0), (0, 1), (1, 0)])
def test_integers_are_signed_on_request_and_wrap(form, signed):
    m = Instruction(*form)
    size = 2 ** bits_in(m.a_kind)
    m.a = m.random.integers(0, size, m.a.shape) - size // 2 * signed[0]
    m.b = m.random.integers(0, size, m.b.shape) - size // 2 * signed[1]
    m.c = m.random.choice([0, LARGEST, -LARGEST], m.c.shape)
    m.check(m.expected(), f"neg_lo:{[*signed, 0]}")


@each("i32")
def test_clamp_saturates_after_each_group_of_products(form):
    m = Instruction(*form)
    m.c = total = m.random.choice([0, LARGEST - 3, 3 - LARGEST], m.c.shape)
    groups = bits_in(m.a_kind) if m.arch is Arch.GFX1100 else 2
    for group in np.split(m.terms(), groups, axis=1):
        total = np.clip(total + group.sum(axis=1), -LARGEST - 1, LARGEST)
    m.check(total, "neg_lo:[1,1,0] clamp")


@each("wmma_(f32.*_f16|f16|bf16|i32.*iu8)")
def test_c_can_be_a_constant(form):
    m = Instruction(*form)
    m.c = np.full_like(m.c, -7 if m.d_kind == "i32" else 2)
    expected, constant = m.expected(), "-7" if m.d_kind == "i32" else "2.0"
    m.c *= 0
    for tier in TIERS:
        m.check(expected, c=constant, tier=tier)


@pytest.mark.parametrize("wave_size", [32, 64])
@pytest.mark.parametrize("kind", ["f16", "bf16"])
def test_gfx11_can_accumulate_in_the_high_halves(kind, wave_size):
    m = Instruction(f"v_wmma_{kind}_16x16x16_{kind}", Arch.GFX1100, wave_size)
    m.check(m.expected(), high=True)


@each("wmma_f32.*_f16")
def test_d_may_overlap_any_source_and_exec_is_ignored(form):
    m = Instruction(*form)
    for d in (A, B, C, C + 1):
        m.check(m.expected(), d=d, state={"exec": d})


@each("wmma_f32.*_f16", wave_sizes=[32])
def test_a_region_sees_the_registers_on_either_side(form):
    m = Instruction(*form)
    text, vgprs = m.prepared()
    code = f"v_mov_b32 v{C}, 1.0\nv_mov_b32 v{D}, 4.0\n{text}\nv_add_f32 v40, v{D}, v{D}"
    rig = Rig(code, m.arch, m.wave_size, "regions")
    after, fault, used_handlers = rig.run(rig.registers(vgprs=vgprs))
    rig.close()
    m.c = np.ones_like(m.c)
    assert fault is None and not used_handlers
    assert (after.vgprs[40] == m.accumulator(2 * m.expected())[0]).all()


def stepwise(terms, total, kind, length):
    """One element, with an F32's rounding for each product and a narrowing for each step."""
    for count, term in enumerate(terms, 1):
        total = rounded(Fraction(total) + Fraction(term), "f32")
        if count % length == 0:
            total = rounded(Fraction(total), kind, TOWARD_ZERO if kind == "bf16" else NEAREST)
    return total


@each("wmma_(f32.*_f16|f32.*bf8_fp8|f16|bf16)", wave_sizes=[32])
def test_rounding(form):
    m = Instruction(*form)
    scales = 2.0 ** np.linspace(-14, 4, 16)[:, None]  # the first rows reach an F16's denormals
    m.a = (m.random.normal(size=m.a.shape) * scales).astype(TYPES[m.a_kind]).astype(float)
    m.b = m.random.normal(size=m.b.shape).astype(TYPES[m.b_kind]).astype(float)
    m.c = (m.random.normal(size=m.c.shape) * scales).astype(TYPES[m.d_kind]).astype(float)
    terms, length = m.terms(), 2 if m.arch is Arch.GFX1100 else 4
    if m.arch is Arch.GFX1201 and bits_in(m.a_kind) == 16:  # the half-waves take turns
        terms = terms.reshape(16, 2, 2, 4, 16).swapaxes(1, 2).reshape(terms.shape)
    places = itertools.product(range(16), repeat=2)
    expected = [stepwise(terms[i, :, j], m.c[i, j], m.d_kind, length) for i, j in places]
    m.check(np.reshape(expected, (16, 16)))


@each("wmma_(f32.*_f16|f16|bf16)", wave_sizes=[32])
def test_infinities_nans_and_zeros(form):
    m = Instruction(*form)
    m.a[0, 0], m.a[1, 5], m.c[2, 3], m.c[3] = np.inf, np.nan, np.nan, -np.inf
    m.a[4], m.b[:, 4], m.c[4] = -0.0, 1, -0.0
    with np.errstate(invalid="ignore"):
        expected = m.expected()
    m.check(np.where(np.isnan(expected), -np.nan, expected))


@each("wmma_f16", wave_sizes=[32])
@pytest.mark.parametrize(("mode", "limit"), [(0, np.inf), (SATURATE, 65504)])
def test_an_f16_overflows_as_the_mode_says(form, mode, limit):
    m = Instruction(*form)
    m.a[:], m.b[:], m.c[:] = 0, 1, 0
    m.a[:4, 0], m.c[:4] = (16, -16, 15, 1), np.c_[[65504, -65504, 65504, np.inf]]
    expected = np.zeros_like(m.c)
    expected[:4] = np.c_[[limit, -limit, 65504, np.inf]]
    m.check(expected, state={"mode": mode})


@each("wmma_f32.*_bf16", wave_sizes=[32])
def test_only_gfx12_keeps_denormals_of_eight_bit_exponents(form):
    m = Instruction(*form)
    m.a[:], m.b[:], m.c[:] = 0, 2.0**100, 0
    m.a[0, 0], m.c[1] = value(1, "bf16"), value(1, "f32")
    m.check(m.expected() * (m.arch is Arch.GFX1201))


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize(("wave_size", "register", "lane"), [(32, A, 16), (64, B + 7, 63)])
def test_gfx11_refuses_copies_that_disagree(tier, wave_size, register, lane):
    m = Instruction("v_wmma_f32_16x16x16_f16", Arch.GFX1100, wave_size)
    text, vgprs = m.prepared()
    vgprs[register][lane] = encoded(9, "f16")
    assert "same A and B" in refusal(text, m.arch, wave_size, tier, vgprs=vgprs)


@pytest.mark.parametrize(
    ("name", "arch", "modifiers", "reason"),
    [
        ("v_wmma_f16_16x16x16_f16", Arch.GFX1100, "op_sel:[1,0,0]", "op_sel"),
        ("v_wmma_i32_16x16x16_iu8", Arch.GFX1100, "neg_lo:[0,0,1]", "negate"),
        ("v_wmma_i32_16x16x16_iu8", Arch.GFX1100, "neg_hi:[1,0,0]", "negate"),
        ("v_wmma_f32_16x16x16_fp8_fp8", Arch.GFX1201, "neg_lo:[0,0,1]", "negate"),
    ],
)
def test_modifiers_without_a_meaning_are_refused(name, arch, modifiers, reason):
    text, _ = Instruction(name, arch, 32).prepared(modifiers)
    assert reason in refusal(text, arch)
