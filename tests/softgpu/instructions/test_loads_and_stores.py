"""Vector loads and stores of every width, by every kind of address, against byte arrays."""

import re

import pytest

from tests.support.llvm import assemble_each
from tests.support.memories import (
    BUFFER,
    FLAT,
    GLOBAL,
    GLOBAL_BASED,
    LDS,
    SCRATCH,
    SCRATCH_BASED,
    SIZES,
    SOME_LANES,
    STARTS,
    benches,
    registers,
    scattered,
)
from tests.support.models import WAVE_SIZES
from tests.support.rig import MEMORY, TARGETS, TIERS, refusal
from wavedbg import isa
from wavedbg.isa import Arch
from wavedbg.target.events import Access, Space

_NAME = re.compile(r"([a-z]+)_((?:load|store)_(?:d16_(?:hi_)?)?[bui]\d+(?:_d16(?:_hi)?)?)")
NAMES = sorted(
    {match.groups() for arch in Arch for match in map(_NAME.fullmatch, isa.opcodes(arch)) if match}
)
EVERY_SPACE = (GLOBAL_BASED, FLAT, SCRATCH, LDS, BUFFER)
EVERY_SIZE = [
    *(f"load_{kind}" for kind in ("u8", "i16", "b32", "b64", "b96", "b128")),
    *(f"store_b{width}" for width in (8, 16, 32, 64, 96, 128)),
]
BY_LANE = ["global_load_addtid_b32 v8, s[0:1]", "global_store_addtid_b32 v4, s[0:1]"]
BY_LANE += ["ds_load_addtid_b32 v8", "ds_store_addtid_b32 v4"]

COVERED = {f"{p}_{name}" for p, name in NAMES if p != "s"} | {t.split()[0] for t in BY_LANE}


def size_of(text):
    return int(re.search(r"_[bui](\d+)", text)[1]) // 8


def texts(addressing, names):
    for name in names:
        count = -(-size_of(name) // 4)
        if name.startswith("load"):
            yield addressing.text(name, dst=registers(8, count))
        else:
            yield addressing.text(name, data=registers(4, count))


def transferred(text, before, addresses):
    """The state after a load or a store, from what its name says."""
    after, size = before.copy(), size_of(text)
    count, shift = -(-size // 4), 16 * ("d16_hi" in text)
    for lane in before.active:
        if "store" in text:
            after.write(addresses[lane], size, before.vgprs(4, count, lane) >> shift, lane)
            continue
        value = before.read(addresses[lane], size, lane)
        if re.search(r"_i\d", text) and value >= 256**size // 2:
            value -= 256**size
        if "d16" in text:
            value = before.vgprs(8, 1, lane) & 0xFFFF0000 >> shift | value % 2**16 << shift
        after.set_vgprs(8, count, lane, value)
    return after


@pytest.mark.parametrize("addressing", EVERY_SPACE, ids=lambda addressing: addressing.prefix)
@pytest.mark.parametrize("arch", Arch)
def test_every_mnemonic(arch, addressing):
    names = [name for prefix, name in NAMES if prefix == addressing.prefix]
    for bench in benches(texts(addressing, names), arch, WAVE_SIZES[arch]):
        before = bench.state(SOME_LANES)
        addresses = scattered(bench, before.lanes, addressing.spaces, size_of(bench.text))
        addressing.aim(before, addresses)
        bench.check(before, transferred(bench.text, before, addresses))


def patterns(bench, lanes, space, size):
    """Each is a way for lanes to lie that native code might treat by itself."""
    start, end = STARTS[space], STARTS[space] + SIZES[space]
    yield "uniform", [start + 16 for _ in lanes]
    yield "uniform, in the upper half of a dword", [start + 18 for _ in lanes]
    yield "uniform and unaligned", [start + 19 for _ in lanes]
    yield "uniform, at the very end", [end - size for _ in lanes]
    yield "scattered", scattered(bench, lanes, [space], size, alignment=min(size, 4))
    yield "scattered and unaligned", scattered(bench, lanes, [space], size)
    if space is not Space.SCRATCH:
        yield "contiguous", [start + lane * size for lane in lanes]
        yield "contiguous and unaligned", [start + 1 + lane * size for lane in lanes]
        yield "contiguous, to the very end", [end - (len(lanes) - n) * size for n in lanes]
        yield "backward", [end - (lane + 1) * size for lane in lanes]
        yield "rows", [start + lane // 16 * 1000 + lane % 16 * size for lane in lanes]
        yield "columns", [start + lane // 16 * 1000 for lane in lanes]


def check_pattern(bench, addressing, name, addresses, mask):
    before = bench.state(mask)
    if addresses[0] == addresses[1] and addresses[0] < STARTS[Space.SCRATCH]:
        before.registers.vgprs[4:8] = before.registers.vgprs[4:8, :1]  # whichever lane wins
    active = before.active
    addressing.aim(before, [a if n in active else 0xBAD << 28 for n, a in enumerate(addresses)])
    bench.check(before, transferred(bench.text, before, addresses), f"{name} under {mask:#x}")


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize("arch", Arch)
def test_patterns_of_every_size_in_every_space(arch, tier):
    """A site remembers its last span, so most patterns meet a warm one, and the first a cold."""
    wave_size = WAVE_SIZES[arch]
    for bench in benches(texts(FLAT, EVERY_SIZE), arch, wave_size, tier):
        lanes, size = range(wave_size), size_of(bench.text)
        masks = (-1, SOME_LANES, 1 << wave_size - 1) if tier == "handlers" else (SOME_LANES,)
        for space in Space:
            for name, addresses in patterns(bench, lanes, space, size):
                for mask in masks:
                    check_pattern(bench, FLAT, f"{name} in {space}", addresses, mask)
        for mask in (-1, 0):
            check_pattern(bench, FLAT, "mixed", scattered(bench, lanes, FLAT.spaces, size), mask)
        assert bench.used_handlers == (tier == "handlers")


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize(("arch", "wave_size"), TARGETS)
def test_every_kind_of_address(arch, wave_size, tier):
    for addressing in (GLOBAL, SCRATCH_BASED, *EVERY_SPACE):
        for bench in benches(texts(addressing, ["load_b64", "store_b32"]), arch, wave_size, tier):
            size, space = size_of(bench.text), addressing.spaces[-1]
            for name, addresses in patterns(bench, range(wave_size), space, size):
                check_pattern(bench, addressing, name, addresses, SOME_LANES)
            assert bench.used_handlers == (tier == "handlers")


@pytest.mark.parametrize("arch", Arch)
def test_scratch_without_a_vgpr(arch):
    loads = ["scratch_load_b64 v[8:9], off, s0 offset:-8", "scratch_load_b64 v[8:9], off, off"]
    stores = ["scratch_store_b16 off, v4, s0 offset:-8", "scratch_store_b16 off, v4, off"]
    offsets = (text if "s0" in text else f"{text} offset:40" for text in loads + stores)
    for bench in benches(offsets, arch, WAVE_SIZES[arch]):
        before = bench.state(SOME_LANES)
        before.set_sgprs(0, 1, 48)
        addresses = [STARTS[Space.SCRATCH] + 40 for _ in before.lanes]
        bench.check(before, transferred(bench.text, before, addresses))


@pytest.mark.parametrize(("arch", "wave_size"), TARGETS)
def test_addresses_from_the_number_of_the_lane(arch, wave_size):
    for bench in benches((f"{text} offset:20" for text in BY_LANE), arch, wave_size):
        before = bench.state(SOME_LANES)
        before.set_sgprs(0, 2, MEMORY + 100)
        before.set_sgprs(isa.Scalar.M0, 1, 0xABCD_0000 + 100)
        start = STARTS[Space.LDS if bench.text.startswith("ds") else Space.GLOBAL] + 120
        addresses = [start + 4 * lane for lane in before.lanes]
        bench.check(before, transferred(bench.text, before, addresses))


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize("arch", Arch)
def test_a_fault_names_its_lanes_and_changes_nothing(arch, tier):
    wave_size = WAVE_SIZES[arch]
    cases = [(FLAT, EVERY_SIZE), *((each, ["load_b64", "store_b32"]) for each in EVERY_SPACE)]
    for addressing, names in cases:
        for bench in benches(texts(addressing, names), arch, wave_size, tier):
            for space in addressing.spaces:
                check_fault(bench, addressing, space, wave_size)


def check_fault(bench, addressing, space, wave_size):
    size, last = size_of(bench.text), wave_size - 1
    addresses = scattered(bench, range(wave_size), [space], size)
    check_pattern(bench, addressing, "to warm the site", addresses, -1)
    before = bench.state()
    addresses[5] = STARTS[space] + SIZES[space] - size + 1
    addresses[last] = STARTS[space] + SIZES[space] + 4096
    addressing.aim(before, addresses)
    fault = bench.fault(before)
    origin = 0 if space is Space.GLOBAL else STARTS[space]
    access = Access.WRITE if "store" in bench.text else Access.READ
    assert (fault.space, fault.access, fault.size) == (space, access, size)
    assert fault.addresses == {lane: addresses[lane] - origin for lane in (5, last)}


@pytest.mark.parametrize(
    "address",
    [MEMORY - 1, MEMORY + 2**32, MEMORY - 2**32, 2**64 - 2, STARTS[Space.LDS], 0],
    ids=["before", "4 GiB above", "4 GiB below", "wrapping", "in LDS", "in read-only code"],
)
def test_a_global_store_reaches_only_what_it_may(address):
    for bench in benches(texts(GLOBAL, ["store_b32"]), Arch.GFX1201, 32):
        addresses = [MEMORY + 4 * lane for lane in range(32)]
        check_pattern(bench, GLOBAL, "to warm the site", addresses, -1)
        before = bench.state()
        GLOBAL.aim(before, [*addresses[:31], address])
        assert bench.fault(before).addresses == {31: address}


def test_a_negative_flat_offset_is_refused_on_gfx11():
    (code,) = assemble_each(["flat_load_b32 v8, v[0:1]"], Arch.GFX1100)
    assert "negative" in refusal(bytes([code[0], code[1] | 0x10]) + code[2:], Arch.GFX1100)
