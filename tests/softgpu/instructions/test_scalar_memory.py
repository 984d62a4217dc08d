"""Scalar loads, by address and through a descriptor, and prefetches."""

import re

import pytest

from tests.support.llvm import assemble
from tests.support.memories import GLOBAL_SIZE, STARTS, benches, descriptor
from tests.support.models import WAVE_SIZES
from tests.support.rig import MEMORY, TARGETS, TIERS, refusal
from wavedbg.isa import Arch
from wavedbg.target.events import Space

KINDS = ("u8", "i8", "u16", "i16", "b32", "b64", "b96", "b128", "b256", "b512")
PREFETCHES = [
    *(f"s_prefetch_{what} s[0:1], 64, s4, 7" for what in ("data", "inst")),
    *(f"s_prefetch_{what}_pc_rel -64, null, 7" for what in ("data", "inst")),
    "s_buffer_prefetch_data s[0:3], 64, s4, 7",
    "s_atc_probe 7, s[0:1], s4 offset:64",
    "s_atc_probe_buffer 7, s[0:3], 64",
]
CACHE_CONTROL = ["buffer_gl0_inv", "buffer_gl1_inv", "s_gl1_inv", "s_dcache_inv"]
CACHE_CONTROL += [f"global_{what} scope:SCOPE_DEV" for what in ("inv", "wb", "wbinv")]

COVERED = {f"s_{prefix}load_{kind}" for prefix in ("", "buffer_") for kind in KINDS}
COVERED |= {text.split()[0] for text in PREFETCHES + CACHE_CONTROL}


def size_of(text):
    return int(re.search(r"[bui](\d+)\b", text)[1]) // 8


def texts(mnemonic, base, offset, kinds=KINDS):
    for kind in kinds:
        last = 15 + -(-size_of(kind) // 4)
        yield f"{mnemonic}_{kind} s[16:{last}], {base}, s4 offset:{offset}"


def check(bench, before, address, present=64):
    size = size_of(bench.text)
    value = before.read(address, min(size, present)) if present else 0
    if re.search(r"_i\d", bench.text) and value >= 256**size // 2:
        value -= 256**size
    after = before.copy()
    after.set_sgprs(16, -(-size // 4), value)
    bench.check(before, after, f"at {address:#x}")


@pytest.mark.parametrize("arch", Arch)
def test_loads_ignore_the_low_bits_of_each_part_of_the_address(arch):
    for bench in benches(texts("s_load", "s[0:1]", -5), arch, WAVE_SIZES[arch]):
        unit = min(size_of(bench.text), 4)
        for base, soffset in ((MEMORY + 3, 103), (MEMORY - 2**32 + 1002, 2**32 - 2), (MEMORY, 8)):
            before = bench.state(exec=0)
            before.set_sgprs(0, 2, base)
            before.set_sgprs(4, 1, soffset)
            check(bench, before, sum(part // unit * unit for part in (base, soffset, -5)))


def check_ranges(bench):
    unit = min(size_of(bench.text), 4)
    for records, stride in [
        *((n, 0) for n in (0, 20, 21, 24, 25, 36, 83, 84, 999)),
        (3, 12),
        (0, 8),
    ]:
        before = bench.state()
        before.set_sgprs(0, 5, descriptor(MEMORY + 40, records, 0, stride) | 18 << 128)
        position = (18 + 3) // unit * unit
        dwords = [at for at in range(position, position + 64, 4) if at < records * max(stride, 1)]
        check(bench, before, MEMORY + 40 + position, present=4 * len(dwords))


@pytest.mark.parametrize("arch", Arch)
def test_a_buffer_reads_as_zero_from_the_first_dword_past_its_end(arch):
    for bench in benches(texts("s_buffer_load", "s[0:3]", 3), arch, WAVE_SIZES[arch]):
        check_ranges(bench)


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize(("arch", "wave_size"), TARGETS)
def test_the_end_of_memory(arch, wave_size, tier):
    for bench in benches(texts("s_buffer_load", "s[0:3]", 3, ["b128"]), arch, wave_size, tier):
        check_ranges(bench)
        before, last = bench.state(), MEMORY + GLOBAL_SIZE - 8
        before.set_sgprs(0, 5, 0)
        check(bench, before, 0, present=0)
        before.set_sgprs(0, 5, descriptor(last, 8))
        check(bench, before, last, present=8)
        before.set_sgprs(0, 5, descriptor(last, 12))
        assert bench.fault(before).addresses == {None: last + 8}
    for bench in benches(texts("s_load", "s[0:1]", 0, ["b64"]), arch, wave_size, tier):
        for address in (MEMORY + GLOBAL_SIZE - 4, MEMORY - 4, STARTS[Space.LDS]):
            before = bench.state()
            before.set_sgprs(0, 5, address)
            assert bench.fault(before).addresses == {None: address}


def test_a_negative_offset_into_a_buffer_is_refused():
    code = assemble("s_buffer_load_b32 s0, s[0:3], 0xffffc", Arch.GFX1100)
    assert "negative" in refusal(code[:6] + bytes([code[6] | 0x10, code[7]]), Arch.GFX1100)


@pytest.mark.parametrize("arch", Arch)
def test_prefetches_and_cache_control_change_nothing_at_any_address(arch):
    for bench in benches(PREFETCHES + CACHE_CONTROL, arch, WAVE_SIZES[arch]):
        before = bench.state()
        bench.check(before, before)
