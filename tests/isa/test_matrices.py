"""The layouts of matrix operands. What they mean for a product is tested on the software GPU."""

import itertools

import pytest

from wavedbg.isa import Arch, matrices, opcodes
from wavedbg.isa.matrices import Layout


@pytest.mark.parametrize("wave_size", [32, 64])
@pytest.mark.parametrize("arch", Arch)
def test_no_two_elements_share_a_place(arch, wave_size):
    names = list(filter(matrices.is_product, opcodes(arch)))
    assert len(names) == {Arch.GFX1100: 6, Arch.GFX1201: 22}[arch]
    for name in names:
        product = matrices.product(name)
        it = Layout(product, arch, wave_size)
        operands = [(it.a, 16, product.kept), (it.b, product.depth, 16), (it.d, 16, 16)]
        for place, rows, columns in operands + [(it.index, 16, product.kept)] * product.sparse:
            places = {place(*at) for at in itertools.product(range(rows), range(columns))}
            assert len(places) == rows * columns
            assert all(lane < wave_size and bit < 32 for _, lane, bit in places)


# Worked out from the RDNA4 manual's rules, and for gfx11 from AMD's matrix instruction calculator.
@pytest.mark.parametrize(
    ("name", "arch", "wave_size", "operand", "element", "place"),
    [
        ("wmma_f32_16x16x16_f16", Arch.GFX1100, 32, "a", (3, 13), (6, 3, 16)),
        ("wmma_i32_16x16x16_iu4", Arch.GFX1100, 64, "b", (13, 3), (1, 3, 20)),
        ("wmma_f32_16x16x16_f16", Arch.GFX1100, 32, "d", (5, 2), (2, 18, 0)),
        ("wmma_f16_16x16x16_f16", Arch.GFX1100, 64, "d", (7, 2), (1, 50, 0)),
        ("wmma_f32_16x16x16_f16", Arch.GFX1201, 32, "a", (3, 5), (0, 19, 16)),
        ("wmma_f32_16x16x16_f16", Arch.GFX1201, 32, "b", (10, 3), (3, 3, 0)),
        ("wmma_f32_16x16x16_f16", Arch.GFX1201, 64, "a", (3, 11), (1, 35, 16)),
        ("wmma_i32_16x16x16_iu8", Arch.GFX1201, 32, "a", (3, 6), (1, 3, 16)),
        ("wmma_i32_16x16x16_iu8", Arch.GFX1201, 64, "a", (3, 6), (0, 35, 16)),
        ("wmma_i32_16x16x16_iu4", Arch.GFX1201, 64, "b", (14, 3), (0, 19, 24)),
        ("wmma_i32_16x16x32_iu4", Arch.GFX1201, 64, "a", (3, 9), (0, 35, 4)),
        ("wmma_f16_16x16x16_f16", Arch.GFX1201, 32, "d", (11, 2), (1, 18, 16)),
        ("wmma_f32_16x16x16_f16", Arch.GFX1201, 64, "d", (6, 2), (2, 34, 0)),
    ],
)
def test_known_places(name, arch, wave_size, operand, element, place):
    product = matrices.product(f"v_{name}")
    assert getattr(Layout(product, arch, wave_size), operand)(*element) == place
