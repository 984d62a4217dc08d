"""Where a descriptor sends each lane, and what its range check lets through."""

import itertools
from typing import NamedTuple

import pytest

from tests.support.llvm import assemble
from tests.support.memories import (
    GLOBAL_SIZE,
    RAW,
    SOME_LANES,
    benches,
    descriptor,
    registers,
)
from tests.support.models import WAVE_SIZES
from tests.support.rig import MEMORY, TARGETS, TIERS, refusal
from wavedbg.isa import Arch

ACCESSES = {
    "load_i8": 1,
    "load_b32": 4,
    "load_b128": 16,
    "store_b16": 2,
    "store_b96": 12,
    "atomic_swap_b64": 8,
}
COVERED = {f"buffer_{name}" for name in ACCESSES}

TRITON = 0x31027000


class Buffer(NamedTuple):
    records: int
    stride: int = 0
    check: int = 3
    element: int = 0  # in bytes, if it is swizzled
    interleaved: int = 8
    adds_lane: bool = False
    format: int = 22
    scale: int = 1  # of the stride, on gfx12

    @property
    def words(self):
        flags = self.format << 12 | [1, 4, 8, 32].index(self.scale) << 18 | self.check << 28
        flags |= [8, 16, 32, 64].index(self.interleaved) << 21 | self.adds_lane << 23
        swizzle = {0: 0, 4: 1, 16: 3}[self.element]
        return descriptor(MEMORY + 16, self.records, flags, self.stride // self.scale, swizzle)

    def address(self, arch, index, offset, soffset):
        if not self.element:
            return MEMORY + 16 + soffset + index * self.stride + offset
        if arch is Arch.GFX1201:
            offset, soffset = offset + soffset, 0
        group, member = divmod(index, self.interleaved)
        piece, byte = divmod(offset, self.element)
        in_group = (piece * self.interleaved + member) * self.element + byte
        return MEMORY + 16 + soffset + group * self.interleaved * self.stride + in_group

    def has(self, index, end, soffset):
        if self.format == 0 and not self.adds_lane:
            return False
        if self.check == 0 or (self.check == 3 and self.element and self.stride):
            return index < self.records and end <= self.stride
        return self.records > {1: index, 2: 0, 3: soffset + end - 1}[self.check]


def text(name, arch, address="v[0:1]", enables="idxen offen"):
    data = registers(4, -(-ACCESSES[name] // 4))
    returns = "glc" if arch is Arch.GFX1100 else "th:TH_ATOMIC_RETURN"
    modifier = returns if "atomic" in name else ""
    return f"buffer_{name} {data}, {address}, s[0:3], s4 {enables} offset:8 {modifier}"


def check(bench, arch, buffer, indices, offsets, soffset=0, words=None):
    """The offsets include the instruction's own."""
    name = bench.text.split()[0].removeprefix("buffer_")
    size = ACCESSES[name]
    unit = size if "atomic" in name else min(size, 4)
    before = bench.state(SOME_LANES)
    before.set_sgprs(0, 5, (buffer.words if words is None else words) | soffset << 128)
    columns = {"idxen": indices, "offen": [offset - 8 for offset in offsets]}
    for number, enable in enumerate(word for word in columns if word in bench.text):
        before.set_each(number, 1, columns[enable])

    after = before.copy()
    for lane, at in itertools.product(before.active, range(0, size, unit)):
        index, count = indices[lane] + lane * buffer.adds_lane, -(-unit // 4)
        address = buffer.address(arch, index, offsets[lane], soffset) + at
        inside = buffer.has(index, offsets[lane] + at + unit, soffset)
        if "store" not in name:
            old = after.read(address, unit) if inside else 0
            after.set_vgprs(4 + at // 4, count, lane, old - 256 * (unit == 1 and old > 127))
        if "load" not in name and inside:
            after.write(address, unit, before.vgprs(4 + at // 4, count, lane))
    bench.check(before, after, f"{buffer} and soffset {soffset}")


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize(("arch", "wave_size"), TARGETS)
def test_raw_buffers_are_checked_dword_by_dword(arch, wave_size, tier):
    lanes = range(wave_size)
    texts = [text(name, arch, "v0", "offen") for name in ACCESSES]
    for bench in benches(texts, arch, wave_size, tier):
        zeros, offsets = [0] * wave_size, [16 * lane for lane in lanes]
        for records, soffset in itertools.product([0, *range(320, 337), 2**32 - 1], (0, 8)):
            check(bench, arch, Buffer(records), zeros, offsets, soffset)
        check(bench, arch, Buffer(320), zeros, offsets, soffset=2**32 - 16)

        masked = [0x8000_0000 if lane % 3 else 16 * lane for lane in lanes]
        masked[1:3] = 2**32 - 8, 2**31 - 2
        for flags in (RAW, TRITON):
            words = descriptor(MEMORY + 16, 2**31 - 2, flags)
            check(bench, arch, Buffer(2**31 - 2), zeros, masked, words=words)
            assert bench.used_handlers == (tier == "handlers")


def structured(arch, size):
    for check in range(4):
        yield from (Buffer(records, 48, check) for records in (0, 20, 28))
        yield Buffer(20, 24, check, format=0)
        yield Buffer(40, 48, check, adds_lane=True, format=0)
        for element, interleaved in ((4, 8), (4, 64), (16, 16), (16, 32)):
            if size <= element:
                yield Buffer(20, 32, check, element, interleaved)
        if arch is Arch.GFX1201:
            yield from (Buffer(20, 64, check, scale=scale) for scale in (4, 8, 32))


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize("arch", Arch)
def test_strides_swizzles_and_every_range_check(arch, tier):
    wave_size = WAVE_SIZES[arch]
    for name, size in ACCESSES.items():
        for bench in benches([text(name, arch)], arch, wave_size, tier):
            for buffer in structured(arch, size):
                order = bench.random.permutation(wave_size).tolist()
                indices = [7] * wave_size if buffer.adds_lane else order
                for offset in (0, 16, 32) if buffer.element else (8, 24, 40):
                    check(bench, arch, buffer, indices, [offset] * wave_size, soffset=16)


@pytest.mark.parametrize("arch", Arch)
def test_index_alone_and_no_vgpr_at_all(arch):
    wave_size = WAVE_SIZES[arch]
    eights = [8] * wave_size
    for bench in benches([text("load_b32", arch, "v0", "idxen")], arch, wave_size):
        check(bench, arch, Buffer(20, 12, check=0), range(wave_size), eights)
    for bench in benches([text("store_b16", arch, "off", "")], arch, wave_size):
        scratch = Buffer(1, 0, check=2, element=4, interleaved=wave_size, adds_lane=True)
        check(bench, arch, scratch, [0] * wave_size, eights, soffset=4)


@pytest.mark.parametrize("arch", Arch)
def test_a_null_descriptor_reads_zero_and_drops_stores(arch):
    wave_size = WAVE_SIZES[arch]
    for bench in benches([text(name, arch) for name in ACCESSES], arch, wave_size):
        check(bench, arch, Buffer(0, format=0), [0] * wave_size, [8] * wave_size, words=0)


def test_an_index_can_reach_past_4_gib():
    for bench in benches([text("load_b32", Arch.GFX1201)], Arch.GFX1201, 32):
        words = descriptor(MEMORY + 16 - 2**33, 2**32 - 1, 22 << 12 | 1 << 28, stride=64)
        before = bench.state(1)
        before.set_sgprs(0, 5, words)
        before.set_vgprs(0, 2, 0, 2**27)
        after = before.copy()
        after.set_vgprs(4, 1, 0, before.read(MEMORY + 24, 4))
        bench.check(before, after)


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize(
    ("base", "records", "offsets"),
    [(MEMORY, GLOBAL_SIZE + 4, [0, GLOBAL_SIZE - 4]), (MEMORY - 16, 108, [100, 0])],
    ids=["in the lane that straddles the end", "beside the lane that straddles the end"],
)
def test_absent_memory_within_range_faults_before_any_store(base, records, offsets, tier):
    for bench in benches([text("store_b96", Arch.GFX1201, "v0", "offen")], Arch.GFX1201, 32, tier):
        before = bench.state(0b11)
        before.set_sgprs(0, 5, descriptor(base, records))
        before.set_each(0, 1, [offset - 8 for offset in offsets] * 16)
        assert list(bench.fault(before).addresses) == [1]


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (descriptor(MEMORY, 64, RAW | 2 << 30), "ordinary"),
        (descriptor(MEMORY, 64, RAW | 3 << 26), "ordinary"),
        (descriptor(MEMORY, 64, swizzle=2), "ordinary"),
        (descriptor(MEMORY, 64, stride=16, swizzle=1), "wider than an element"),
    ],
    ids=["an image", "metadata", "reserved swizzle", "too wide"],
)
def test_odd_descriptors_are_refused(words, reason, tier):
    for bench in benches([text("store_b96", Arch.GFX1201)], Arch.GFX1201, 32, tier):
        before = bench.state()
        before.set_sgprs(0, 5, words)
        assert reason in bench.fault(before).reason


@pytest.mark.parametrize("arch", Arch)
def test_texel_fault_status_is_refused(arch):
    assert "tfe" in refusal("buffer_load_b32 v[0:1], off, s[0:3], s4 tfe", arch)


def test_a_negative_offset_is_refused():
    code = assemble("buffer_load_b32 v0, off, s[0:3], s4 offset:0x7ffffc", Arch.GFX1201)
    assert "cannot decode" in refusal(code[:-1] + b"\xff", Arch.GFX1201)
