import json
import re

import pytest

from tests.support.programs import assembly, clang_opencl, line_of, load_source, run_tool, write
from wavedbg.errors import InputError
from wavedbg.program import load

HIP = """\
#include <hip/hip_runtime.h>
namespace math {
__device__ __forceinline__ float square(float x) {
    return __builtin_floorf(x * x);  // square
}
}
__device__ __noinline__ float outlined(float x) {
    return math::square(x) + 1;  // outlined
}
__global__ void first(float *x, int n) {
    int i = threadIdx.x;  // index
    // blank
    for (int j = 0; j < n; j++)
        x[i] += math::square(x[j]);  // loop
    atomicAdd(x, outlined(x[i]));  // atomic
}
__global__ void second(float *x) {
    x[0] = 2;  // second
}
"""
OPENCL = """\
float half_of(float x) { return x / 2; }
kernel void k(global float *x) {  // header
    x[1] = half_of(x[0]);  // body
}
"""


@pytest.fixture(params=[0, 2], ids=["O0", "O2"])
def opt(request):
    return request.param


@pytest.fixture
def kernel(tmp_path_factory, opt):
    return load_source(tmp_path_factory.getbasetemp(), "lines.hip", HIP, opt=opt).kernel("first")


def addresses_of(code):
    return [
        at for function in code.symbols.functions for at in range(function.address, function.end, 4)
    ]


@pytest.mark.parametrize("dwarf", [4, 5])
def test_frames_agree_with_llvm_symbolizer(tmp_path, opt, dwarf):
    code = load_source(tmp_path, "a.hip", HIP, opt=opt, flags=[f"-gdwarf-{dwarf}"]).code_objects[0]
    addresses = addresses_of(code)
    image = write(tmp_path, "a.hsaco", code.image)
    answers = run_tool(
        "llvm-symbolizer-22", "--output-style=JSON", f"--obj={image}", *map(hex, addresses)
    )
    for address, answer in zip(addresses, json.loads(answers), strict=True):
        frames, row = code.debug.frames(address), code.debug.row(address)
        places = [row and row.location, *(frame.location for frame in frames[1:])]
        assert len(frames) == len(answer["Symbol"])
        for frame, place, theirs in zip(frames, places, answer["Symbol"], strict=True):
            assert frame.function in theirs["FunctionName"]
            file = str((tmp_path / theirs["FileName"]).resolve())
            assert place == ((file, theirs["Line"], theirs["Column"]) if theirs["Line"] else None)


def test_statements_agree_with_llvm_dwarfdump(tmp_path, kernel):
    table = run_tool("llvm-dwarfdump-22", "--debug-line", write(tmp_path, "a", kernel.code.image))
    rows = [
        (int(at, 16), rest) for at, rest in re.findall(r"^0x(\w{16}) (.*)", table, re.MULTILINE)
    ]
    ours = {kernel.code.debug.row(address) for address in addresses_of(kernel.code)} - {None}
    for flag, marked in [
        ("is_stmt", {row.address for row in ours if row.is_statement}),
        ("prologue_end", {row.address for row in ours if row.ends_prologue}),
    ]:
        assert marked == {at for at, rest in rows if flag in rest and "end_sequence" not in rest}


def test_every_address_of_a_kernel_shows_one_of_the_users_lines(kernel):
    function = kernel.code.symbols.function_at(kernel.entry)
    places = {kernel.code.debug.location(at) for at in range(function.address, function.end, 4)}
    assert {place.file.rpartition("/")[2] for place in places} == {"lines.hip"}
    assert {line_of(HIP, "// atomic"), line_of(HIP, "// square")} <= {p.line for p in places}


@pytest.mark.parametrize("marker", ["// loop", "// atomic", "// square", "// outlined"])
def test_a_lines_addresses_are_on_that_line(kernel, marker):
    debug, line = kernel.code.debug, line_of(HIP, marker)
    found = debug.line_addresses(kernel.entry, line, "lines.hip")
    assert found.location.line == line
    assert {debug.location(address).line for address in found.addresses} == {line}


def test_a_line_without_code_moves_to_the_next(kernel):
    found = kernel.code.debug.line_addresses(kernel.entry, line_of(HIP, "// blank"))
    assert found.location.line == line_of(HIP, "// blank") + 1


def test_functions_by_name(kernel):
    debug = kernel.code.debug
    (outlined,) = debug.function_addresses(kernel.entry, "outlined")
    assert debug.row(outlined).ends_prologue
    copies = [debug.frames(at) for at in debug.function_addresses(kernel.entry, "square")]
    assert {tuple(frame.function for frame in frames) for frames in copies} == {
        ("math::square", "first"),
        ("math::square", "outlined"),
    }
    assert {"first", "outlined"} <= {f.name for f in kernel.functions()} - {"second"}


def test_places_that_the_kernel_cannot_reach(kernel):
    debug, entry = kernel.code.debug, kernel.entry
    for ask, message in [
        (lambda: debug.line_addresses(entry, line_of(HIP, "// second")), "is in second, which"),
        (lambda: debug.line_addresses(entry, 99), "no code at or after line 99"),
        (lambda: debug.line_addresses(entry, 1, "ines.hip"), "no source file named ines.hip"),
        (lambda: debug.function_addresses(entry, "second"), "never calls second"),
        (lambda: debug.function_addresses(entry, "third"), "no function named third"),
    ]:
        with pytest.raises(InputError, match=message):
            ask()


def test_an_opencl_kernel_and_its_body_are_one_function(tmp_path, opt):
    kernel = load_source(tmp_path, "a.cl", OPENCL, opt=opt).kernel()
    debug = kernel.code.debug
    (body,) = debug.line_addresses(kernel.entry, line_of(OPENCL, "// body")).addresses
    assert debug.line_addresses(kernel.entry, line_of(OPENCL, "// header")).addresses == (body,)
    assert debug.function_addresses(kernel.entry, "k") == (body,)
    assert [frame.function for frame in debug.frames(body)] == ["k"]
    assert kernel.code.symbols.function_at(body) in kernel.functions()
    assert len(debug.function_addresses(kernel.entry, "half_of")) == 1


def test_labels_in_assembly(tmp_path):
    text = assembly("s_nop 0\nagain:\ns_cbranch_scc1 again\ns_endpgm")
    kernel = load_source(tmp_path, "a.s", text).kernel()
    debug = kernel.code.debug
    assert debug.function_addresses(kernel.entry, "again") == (kernel.entry + 4,)
    assert debug.line_addresses(kernel.entry, line_of(text, "again:")).addresses == (
        kernel.entry + 4,
    )
    assert debug.frames(kernel.entry + 8)[0].function == "k"


@pytest.mark.parametrize("damaged", [False, True])
def test_without_usable_dwarf_symbols_remain(tmp_path, damaged):
    path = clang_opencl(tmp_path, OPENCL, *["-g"] * damaged)
    if damaged:
        junk = write(tmp_path, "junk", b"\x7f" * 40)
        run_tool("llvm-objcopy-22", f"--update-section=.debug_abbrev={junk}", path)
    kernel = load(path).kernel()
    debug = kernel.code.debug
    assert debug.frames(kernel.entry) == [("k", None, False)]
    assert debug.function_addresses(kernel.entry, "k") == (kernel.entry,)
    with pytest.raises(InputError, match="no line information"):
        debug.line_addresses(kernel.entry, 3)
