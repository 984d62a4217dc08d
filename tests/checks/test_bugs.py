"""Bugs that people have reported in public, each rebuilt small. `-D FIXED` gives its twin."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import wavedbg

BUGS = Path(__file__).parent / "bugs"
ARCHES = ("gfx1100", "gfx1201")


class Bug(NamedTuple):
    file: str
    kind: str
    message: str  # a pattern
    work_items: int
    arguments: tuple


def masks():
    return np.repeat(np.array([1, 0, 1, 1], np.int32), 4)


CASES = [
    Bug(
        "reused_lds.hip",
        "race",
        r"race on sdata\[0\]: wave \d reads at .*:13, wave 0 writes at .*:17, with no barrier",
        128,
        ("random:f32:128", "empty:f32:128"),
    ),
    Bug(
        "partial_tile.cl",
        "out-of-bounds",
        r"16-byte read 16 to 384 bytes past the end of argument B \(128 bytes\), lanes 8-31",
        32,
        ("random:f32:32", "empty:f32:32", 8),
    ),
    Bug(
        "wrapped_offset.cl",
        "out-of-bounds",
        r"(?s)before the start of argument x.*(65536 \* 32768|32768 \* 65536) wrapped",
        32,
        ("zeros:i8:32", "empty:i8:32", 65536, 32768, 2**31),
    ),
    Bug(
        "late_wait.hip",
        "missing-wait",
        r"v\d+ is read while the load at .*:12 is in flight; the wait comes one instruction too",
        32,
        ("zeros:i32:1", "empty:i32:32"),
    ),
    Bug(
        "partial_wait.hip",
        "missing-wait",
        r"(?s)s\d+ is read while .*scalar loads land in any order, so only .*cnt[( ]0\)? covers it",
        32,
        ("zeros:i32:2", "empty:i32:32"),
    ),
    Bug(
        "wide_shuffle.hip",
        "lane",
        r"out\[0\] depends on .* asks for lane 3\d of a 32-lane wave and gets lane \d",
        64,
        ("random:f32:64", "empty:f32:2"),
    ),
    Bug(
        "spare_slots.hip",
        "uninitialized",
        r"out\[0\] depends on tile\[15\], which nothing wrote",
        32,
        ("random:f32:16", "empty:f32:32", 15),
    ),
    Bug(
        "masked_row.cl",
        "nan",
        r"NaN in out\[4\] began at .*:12.*\(-inf\) - \(-inf\)",
        4,
        ("random:f32:16", masks, "empty:f32:16", 4),
    ),
    Bug(
        "half_sum.cl",
        "nan",
        r"infinity in out\[0\] began at .*:13, iteration 511.*65408 \+ 128",
        1,
        (lambda: np.full(600, 128, np.float16), "empty:f32:1", 600),
    ),
    Bug(
        "extra_barrier.hip",
        "barrier",
        r"wave 2 waits at .*:13 while wave 0 waits at .*:9; they parted at .*:6",
        128,
        ("zeros:i32:128", 64),
    ),
    Bug(
        "wave_lock.hip",
        "hang",
        r"(?s)lanes 1-31 of wave 0 spin at .*:11 on lock\[0\].*changed by lane 0 of wave 0",
        64,
        ("zeros:i32:1", "zeros:i32:1"),
    ),
]


def check(bug, arch, **options):
    kernel = wavedbg.load(BUGS / bug.file, arch=arch, **options).kernel()
    arguments = [value() if callable(value) else value for value in bug.arguments]
    return kernel.launch(*arguments, groups=1, group_size=bug.work_items).check()


def marked(bug, mark):
    lines = (BUGS / bug.file).read_text().splitlines()
    return {number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}")}


@pytest.mark.parametrize("arch", ARCHES)
@pytest.mark.parametrize("bug", CASES, ids=lambda bug: bug.file)
def test_it_is_found_on_its_line(bug, arch):
    findings = check(bug, arch)
    assert {finding.kind for finding in findings} == {bug.kind}
    first = findings[0]
    assert re.search(bug.message, first.message), first.report
    assert (Path(first.file).name, {first.line}) == (bug.file, marked(bug, "FOUND"))
    assert marked(bug, "ALSO") <= {note.line for note in first.notes}


@pytest.mark.parametrize("arch", ARCHES)
@pytest.mark.parametrize("bug", CASES, ids=lambda bug: bug.file)
def test_its_twin_is_silent(bug, arch):
    assert check(bug, arch, defines=["FIXED"]) == []
