"""printf and assert, from the kernel's call to the text."""

import ctypes
import itertools
import math
import struct

import numpy as np
import pytest

from tests.support.programs import line_of, load_source
from tests.support.running import started
from wavedbg import program
from wavedbg.program import cformat, limits
from wavedbg.program.printf import PrintfBuffer
from wavedbg.target.events import Finished, Trapped

BUILDS = pytest.mark.parametrize(
    "options", [{"opt": 0}, {"opt": 2, "arch": "gfx1201", "wave_size": 64}], ids=str
)
OPENCL = r"""
kernel void scalars(float x, int n) {
  printf("%d:%5.1f|%-4s|%c%s%%\t%lx %hhd\n", n, x, "ab", 'z', "four", -1L, (char)n);
}
kernel void vectors(float x, int n) {
  printf("%.1v3hlf %#v4hhx %v2hd %v2lg\n", (float3)(x, 1, 2), (uchar4)n, (short2)n, (double2)x);
}
kernel void strings(constant char *text, int n) {
  printf("%s, %3d", n ? text : "", 7);
  printf("\n");
}
kernel void checked(int n) {
  assert(get_global_id(0) % 100 != n);
}
"""
HIP = r"""
#include <cassert>
#include <cstdio>
__global__ void scalars(float x, int n) {
  printf("%d:%5.1f|%-4s|%c%s%%\t%lx %hhd\n", n, x, "ab", 'z', "four", -1L, (char)n);
}
__global__ void strings(const char *text, int n) {
  std::printf(n ? "%s, %*d\n" : "%s\n", text, n, 7);
}
__global__ void checked(int n) {
  assert(threadIdx.x % 100 != n);
}
__global__ void flood(const char *text) {
  for (int i = 0; i < 100; i++) printf("%s\n", text);
}
"""
SOURCES = {"k.cl": OPENCL, "k.hip": HIP}


def output(folder, file, name, *values, group_size=1, ending=Finished, **options):
    kernel = load_source(folder, file, SOURCES[file], **options).kernel(name)
    launch = program.prepare(kernel, dict(enumerate(values)), 1, group_size)
    with started(launch) as execution:
        event = execution.resume()
        assert isinstance(event, ending)
        if ending is Trapped:
            address = execution.registers(event.wave).pc - launch.load_address
            assert kernel.code.debug.location(address).line == line_of(SOURCES[file], "assert(")
    return launch.printf.drain()


def c_string(text):
    return np.frombuffer(bytearray(text.encode() + b"\0"), np.uint8)


@BUILDS
@pytest.mark.parametrize("file", SOURCES)
def test_every_work_item_prints(tmp_path, file, options):
    text = output(tmp_path, file, "scalars", 2.5, -3, group_size=70, **options)
    assert text == "-3:  2.5|ab  |zfour%\tffffffffffffffff -3\n" * 70


@BUILDS
def test_opencl_vectors(tmp_path, options):
    text = output(tmp_path, "k.cl", "vectors", 2.5, -3, **options)
    assert text == "2.5,1.0,2.0 0xfd,0xfd,0xfd,0xfd -3,-3 2.5,2.5\n"


@BUILDS
@pytest.mark.parametrize("file", SOURCES)
def test_strings_chosen_at_run_time(tmp_path, file, options):
    assert output(tmp_path, file, "strings", c_string("größer"), 3, **options) == "größer,   7\n"


@BUILDS
@pytest.mark.parametrize("file", SOURCES)
def test_a_failed_assert_reports_and_traps_on_its_line(tmp_path, file, options):
    assert output(tmp_path, file, "checked", 99, group_size=64, **options) == ""
    text = output(tmp_path, file, "checked", 5, group_size=64, ending=Trapped, **options)
    assert f"{file}:{line_of(SOURCES[file], 'assert(')}: assertion `" in text
    assert " % 100 != n' failed in " in text
    assert text.endswith("(5,0,0)\n")
    assert text.count("\n") == 1


@pytest.mark.parametrize("file", SOURCES)
def test_ndebug_removes_asserts(tmp_path, file):
    assert output(tmp_path, file, "checked", 0, defines=("NDEBUG",)) == ""


def test_overflow_is_reported(tmp_path):
    line = "x" * (limits.PRINTF // 50)
    *lines, notice = output(tmp_path, "k.hip", "flood", c_string(line)).splitlines()
    assert lines == [line] * 49
    assert "the buffer is full" in notice


def filled(*words, size=64):
    buffer = PrintfBuffer([r"1:1:4:n\72 %d\n"], [], size)
    struct.pack_into(f"<I4x{len(words)}I", buffer.data, 0, 4 * len(words), *words)
    struct.pack_into("<I", buffer.data, 4, size)
    return buffer


def test_a_record_that_is_not_yet_written_is_waited_for():
    buffer = filled(1, 10, 0, 0, 1, 30)
    assert buffer.drain(finished=False) == "n: 10\n"
    assert buffer.drain(finished=False) == ""
    assert buffer.drain() == "n: 30\n"
    assert buffer.drain() == ""


def test_a_buffer_that_rocms_allocator_filled_is_reported():
    assert "the buffer is full" in filled(*[1, 10] * 7).drain()
    assert filled(*[1, 10] * 6).drain() == "n: 10\n" * 6


@pytest.mark.parametrize("rest", [(2, 0), (1,)])
def test_a_damaged_record_is_reported(rest):
    first, notice = filled(1, 10, *rest).drain().splitlines()
    assert first == "n: 10"
    assert "damaged" in notice


@pytest.mark.parametrize("formats", [["1:2:4:8:%*s %v3hf %a", "2:9:x"], ["0:0:1,%*.*f %s"]])
def test_any_bytes_give_text(formats):
    random = np.random.default_rng(0)
    for _ in range(300):
        buffer = PrintfBuffer(formats, [], 256)
        words = buffer.data.view(np.uint32)
        words[:] = random.choice([0, 1, 1, 2, 0x7325, 4 * 28 + 2, 4 * 20, 2**31, 2**32 - 1], 64)
        assert len(buffer.drain()) < 64 * cformat.FIELD_LIMIT


def rendered(template, *arguments):
    rest = iter(arguments)
    return cformat.render(template.encode(), lambda _: next(rest, None)).decode()


@pytest.mark.parametrize(
    ("kinds", "c_type", "values"),
    [
        (["d", "u", "x", "X", "o", "hd", "hhu"], ctypes.c_int, [0, 8, -1, 70000, -(2**31)]),
        (["ld", "llu", "zx"], ctypes.c_long, [0, -(2**63), 2**40]),
        ("fFeEgGaA", ctypes.c_double, [0.0, -0.0, 1.5, -1 / 3, 1e21, 5e-324, math.inf, math.nan]),
    ],
)
def test_formats_are_those_of_c(kinds, c_type, values):
    text = ctypes.create_string_buffer(100)
    flags = ["", "-", "+", " ", "#", "0", "+0", "-0", "#0"]
    for *parts, value in itertools.product(
        flags, ["", "12"], ["", ".", ".3", ".15"], kinds, values
    ):
        template = "%" + "".join(parts)
        ctypes.CDLL(None).snprintf(text, len(text), template.encode(), c_type(value))
        assert rendered(template, bytes(c_type(value))) == text.value.decode(), template


@pytest.mark.parametrize("template", ["%d", "%y", "%"])
def test_what_cannot_be_formatted_is_shown_as_written(template):
    assert rendered(template) == template


def test_an_absurd_width_is_shown_as_written():
    assert rendered("%999999999d", bytes(4)) == "%999999999d"
