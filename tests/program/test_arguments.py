import ctypes
import struct

import ml_dtypes
import numpy as np
import pytest

from tests.support.programs import assembly, clang_hip, clang_opencl, load_source, run_tool, write
from wavedbg.errors import InputError
from wavedbg.program import Local, Offset, Options, ParameterKind, datatypes, load, prepare

OPENCL = """\
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef struct { char tag; float3 at; } Point;
typedef uint index;
kernel void numbers(char c, ushort s, index i, long l, half h, float f, double d) {}
kernel void buffers(global float *x, constant int *y, global char *z) {}
kernel void shapes(int3 v, Point p) {}
kernel void locals(local char *a, local double4 *b, global int *x) {
    local int fixed[3];
    fixed[x[0]] = 1;
    x[1] = fixed[x[2]];
}
kernel void image(read_only image2d_t picture) {}
__attribute__((reqd_work_group_size(8, 4, 1))) kernel void fixed() {}
"""

STRUCT = """\
enum class Mode : short { Off = -1, On = 7 };
struct Base { char tag; };
struct Inner { bool flag; double weight; };
struct Settings : Base {
    static constexpr int ignored = 3;
    Mode mode;
    Inner inner[2];
    int grid[2][3];
    unsigned low : 3;
    int high : 11;
    union { float real; unsigned bits; };
    _Float16 half;
    __bf16 brain;
    Settings *next;
};
"""
INITIALISER = """{
    {'a'}, Mode::Off, {{true, 1.5}, {false, -2}}, {{1, 2, 3}, {4, 5, 6}}, 5, -300, {0.1f}, 0.1, 0.1
}"""
SETTINGS = {
    "tag": 97,
    "mode": "Off",
    "inner": [{"flag": True, "weight": 1.5}, (False, -2)],
    "grid": np.arange(1, 7).reshape(2, 3),
    "low": 5,
    "high": -300,
    "real": 0.1,
    "half": 0.1,
    "brain": 0.1,
    "next": None,
}
HIP = f"""\
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
#include <hip/hip_bf16.h>
{STRUCT}
struct View {{ float *data; }};
struct Empty {{}};
__global__ void settings(char before, Settings s) {{}}
__global__ void view(View v, float *tail) {{}}
__global__ void narrow(__half h, __hip_bfloat16 b, float2 pair) {{}}
__global__ void sparse(int, Empty, int last) {{}}
template <class... T> __global__ void pack(T... items) {{}}
template __global__ void pack(int, float);
"""


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arguments")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WAVEDBG_DEVICE_LIBS", "builtin")
        return load_source(folder, "a.cl", OPENCL), load_source(folder, "a.hip", HIP)


@pytest.fixture
def opencl(programs):
    return programs[0].kernel


@pytest.fixture
def hip(programs):
    return programs[1].kernel


def launch(kernel, *values, **named):
    return prepare(kernel, {**dict(enumerate(values)), **named}, 1, 1)


def mapping_at(prepared, address):
    (mapping,) = (m for m in prepared.mappings if m.address <= address < m.end)
    return mapping


def kernarg(prepared):
    return mapping_at(prepared, prepared.kernarg_address).data.tobytes()


def test_numbers_take_the_parameters_types(opencl):
    prepared = launch(
        opencl("numbers"), -1, np.int64(65535), 7, -(2**63), 0.1, d=3, f=np.float16(2)
    )
    assert kernarg(prepared).startswith(struct.pack("@bHIqefd", -1, 65535, 7, -(2**63), 0.1, 2, 3))


def test_vectors_and_structs_in_opencl(opencl):
    prepared = launch(opencl("shapes"), [1, 2, 3], {"tag": 4, "at": {"x": 5, "y": 6, "2": 7}})
    assert kernarg(prepared).startswith(struct.pack("<3i4xb15x3f4x", 1, 2, 3, 4, 5, 6, 7))


@pytest.mark.parametrize("flags", [[], ["-gdwarf-4"]])
def test_a_dict_packs_as_the_compiler_would(tmp_path, flags):
    source = write(tmp_path, "b.cpp", f"{STRUCT}Settings s = {INITIALISER};")
    run_tool(
        "clang-22",
        "--target=x86_64-linux-gnu",
        "-w",
        "-Wno-c++11-narrowing",
        "-c",
        source,
        "-o",
        tmp_path / "b.o",
    )
    run_tool("llvm-objcopy-22", "-Obinary", "-j.data", tmp_path / "b.o", tmp_path / "b.bin")
    kernel = load(write(tmp_path, "a.hip", HIP), Options(opt=0, flags=flags)).kernel("settings")
    assert kernarg(launch(kernel, 0, SETTINGS))[8:].startswith((tmp_path / "b.bin").read_bytes())


@pytest.mark.parametrize("number", [0.1, -0.0, 1 + 2**-8, 1 + 3 * 2**-8, 3e-40, 3.3e38, np.inf])
def test_bfloat16_rounds_to_nearest_even(hip, number):
    prepared = launch(hip("narrow"), 0.5, number, (1, 2))
    expected = np.float16(0.5).tobytes() + ml_dtypes.bfloat16(number).tobytes()
    assert kernarg(prepared).startswith(expected + struct.pack("<4x2f", 1, 2))


def test_hip_names_come_from_dwarf(hip):
    assert [(p.name, p.type.name) for p in hip("view").parameters] == [
        ("v", "View"),
        ("tail", "float*"),
    ]
    assert [p.name for p in hip("pack").parameters] == ["0", "1"]
    assert hip("sparse").parameters[0].name == "0"
    assert hip("sparse").parameters[-1].name == "last"
    assert kernarg(launch(hip("sparse"), 1, last=2)).startswith(struct.pack("@ixi", 1, 2))


def test_without_dwarf_types_come_from_the_mangled_name_or_are_unknown(tmp_path):
    text = """struct S { int a, b; };
        __global__ void k(float, S) {}
        extern "C" __global__ void c(int) {}"""
    program = load(clang_hip(tmp_path, text))
    assert kernarg(launch(program.kernel("k"), 2, struct.pack("<ii", 3, 4))).startswith(
        struct.pack("<fii", 2, 3, 4)
    )
    kernel = program.kernel("c")
    assert isinstance(kernel.parameters[0].type, datatypes.Unknown)
    assert kernarg(launch(kernel, np.int32(-2))).startswith(struct.pack("<i", -2))
    with pytest.raises(InputError, match=r"does not give the type of argument 0.*i32:5"):
        launch(kernel, 5)
    with pytest.raises(InputError, match="takes 4 bytes"):
        launch(kernel, np.int64(5))


def test_assembly_without_metadata_takes_arguments_as_they_come(tmp_path):
    kernel = load_source(tmp_path, "a.s", assembly(directives=".amdhsa_kernarg_size 20")).kernel()
    prepared = launch(kernel, np.uint16(1), out=np.zeros(2), n=np.float32(3))
    assert kernarg(prepared).startswith(struct.pack("@HQf", 1, prepared.extents[0].address, 3))
    assert list(prepared.buffers) == ["out"]
    with pytest.raises(InputError, match="takes 20 bytes of them, and those given fill 8"):
        launch(kernel, None)
    with pytest.raises(InputError, match=r"f32:1.5"):
        launch(kernel, 1.5)


def test_assembly_without_metadata_takes_positions_in_any_order(tmp_path):
    kernel = load_source(tmp_path, "a.s", assembly(directives=".amdhsa_kernarg_size 8")).kernel()
    prepared = prepare(kernel, {"1": np.int32(20), "0": np.int32(10)}, 1, 1)
    assert kernarg(prepared).startswith(struct.pack("<ii", 10, 20))
    with pytest.raises(InputError, match="k is missing argument 1"):
        prepare(kernel, {"0": np.int32(10), "2": np.int32(30)}, 1, 1)


class TestBuffers:
    def test_are_exact_views_far_apart(self, opencl):
        x, y, z = np.zeros((3, 5), np.float32), bytes(7), (ctypes.c_char * 3)()
        prepared = launch(opencl("buffers"), x, y, z)
        addresses = struct.unpack_from("<3Q", kernarg(prepared))
        mappings = [mapping_at(prepared, address) for address in addresses]
        assert [(m.address, m.data.size, m.writable) for m in mappings] == list(
            zip(addresses, (60, 7, 3), (True, False, True), strict=True)
        )
        mappings[0].data[:] = mappings[2].data[:] = 255
        assert np.isnan(x).all() and z.raw == b"\xff" * 3
        assert min(np.diff([0, *addresses])) >= 2**36 and max(addresses) < 2**47
        assert [(e.kind, e.name, e.address) for e in prepared.extents[:3]] == [
            ("argument", name, address) for name, address in zip("xyz", addresses, strict=True)
        ]
        assert kernarg(launch(opencl("buffers"), x.copy(), bytes(1), np.zeros(9))) == kernarg(
            prepared
        )

    def test_overlap_on_the_host_is_kept(self, opencl):
        whole = np.arange(40, dtype=np.uint8)
        prepared = launch(opencl("buffers"), whole[8:20], whole[:12], whole[20:])
        x, y, z = struct.unpack_from("<3Q", kernarg(prepared))
        assert x - y == 8
        assert mapping_at(prepared, y).data.tolist() == list(range(20))
        assert mapping_at(prepared, z).address == z

    def test_null_empty_and_offsets(self, opencl, hip):
        prepared = launch(opencl("buffers"), Offset("z", 4), None, np.zeros(1))
        x, y, z = struct.unpack_from("<3Q", kernarg(prepared))
        assert (x - z, y) == (4, 0)
        prepared = launch(hip("view"), {"data": np.zeros(4)}, Offset("0.data", 32))
        data, tail = struct.unpack_from("<2Q", kernarg(prepared))
        assert (tail - data, list(prepared.buffers)) == (32, ["v.data"])
        empty = launch(opencl("buffers"), np.zeros(0), None, None).extents[0]
        assert empty.address and not empty.size


def test_local_arguments_follow_static_and_dynamic_lds(opencl):
    kernel = opencl("locals")
    assert kernel.parameters[0].kind is ParameterKind.LOCAL
    prepared = prepare(kernel, {"a": Local(5), "b": Local(64), "x": None}, 1, 1, lds=4)
    assert struct.unpack_from("<2I", kernarg(prepared)) == (kernel.lds_size + 4, 32)
    assert prepared.dispatch.lds_size == 96


NUMBERS = dict.fromkeys("csilhfd", 0)
BUFFERS = dict.fromkeys("xyz")


@pytest.mark.parametrize(
    ("kernel", "arguments", "message"),
    [
        ("buffers", {"x": None}, r"missing arguments y \(int\*\), z \(char\*\)"),
        ("buffers", {**BUFFERS, "w": 1}, "no parameter 'w'; it has x, y, z"),
        ("buffers", {**BUFFERS, 0: None}, "argument x is given twice"),
        ("buffers", dict.fromkeys(range(4)), "takes 3 arguments, not 4"),
        ("buffers", {**BUFFERS, "x": 3}, r"x \(float\*\) needs a buffer, not a number"),
        ("buffers", {**BUFFERS, "x": np.float32(3)}, "needs a buffer, not a number"),
        ("buffers", {**BUFFERS, "x": [1, 2]}, "needs a buffer, not a list"),
        ("buffers", {**BUFFERS, "x": Local(4)}, "needs a buffer"),
        ("buffers", {**BUFFERS, "x": np.zeros(8)[::2]}, "not contiguous"),
        ("buffers", {**BUFFERS, "x": np.array([None])}, "Python objects"),
        ("buffers", {**BUFFERS, "x": np.zeros(1, ">f4")}, "big-endian"),
        ("buffers", {**BUFFERS, "x": Offset("y")}, "points into y, which is not a buffer"),
        ("buffers", {**BUFFERS, "x": Offset("y"), "y": Offset("x")}, "not a buffer"),
        ("buffers", {**BUFFERS, "x": Offset("y", 9), "y": bytes(8)}, "9 bytes into y, which has 8"),
        ("numbers", {**NUMBERS, "c": 128}, "128 is not from -128 to 127"),
        ("numbers", {**NUMBERS, "i": -1}, "-1 is not from 0 to 4294967295"),
        ("numbers", {**NUMBERS, "l": 10**5000}, "out of range"),
        ("numbers", {**NUMBERS, "d": 10**5000}, "out of range"),
        ("numbers", {**NUMBERS, "h": 1e6}, "would become infinite"),
        ("numbers", {**NUMBERS, "l": 2.5}, r"l \(long\) needs an integer, not 2.5"),
        ("numbers", {**NUMBERS, "f": np.zeros(2)}, "needs a number, not a buffer"),
        ("numbers", {**NUMBERS, "f": None}, "needs a number, not null"),
        ("shapes", {"v": [1, 2], "p": {}}, "needs 3 elements, not 2"),
        ("shapes", {"v": [1, 2, 3], "p": {"tag": 1}}, "missing argument p.at"),
        ("shapes", {"v": [1, 2, 3], "p": {"tog": 1}}, "no field 'tog'; it has tag, at"),
        ("shapes", {"v": [1, 2, 3], "p": 1}, r"needs its fields \(tag, at\), not a number"),
        ("locals", {"a": np.zeros(1), "b": Local(1), "x": None}, "needs a size"),
        ("locals", {"a": Local(-1), "b": Local(1), "x": None}, "negative"),
        ("locals", {"a": Local(1 << 40), "b": Local(1), "x": None}, "the limit is 64 KiB"),
        ("image", {"picture": None}, "is an image"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arguments(opencl, kernel, arguments, message):
    with pytest.raises(InputError, match=message):
        prepare(opencl(kernel), arguments, 1, 1)


class TestGrid:
    def test_a_fixed_group_size_need_not_be_given(self, opencl):
        dispatch = prepare(opencl("fixed"), {}, np.array([3, 2])).dispatch
        assert (dispatch.groups, dispatch.group_size) == ((3, 2, 1), (8, 4, 1))
        with pytest.raises(InputError, match="requires a group size of 8,4,1, not 32,1,1"):
            prepare(opencl("fixed"), {}, 1, 32)

    @pytest.mark.parametrize(
        ("groups", "size", "lds", "message"),
        [
            (1, None, 0, "does not fix its group size"),
            (0, 1, 0, "positive whole numbers"),
            ((1, 1, 1, 1), 1, 0, "one to three"),
            (1, 1.5, 0, "positive whole numbers"),
            (1, (32, 33), 0, "1056 is over the GPU's limit of 1024"),
            (2**26, 64, 0, "4,294,967,295 in a dimension"),
            ((2**20, 2**20, 2), 1, 0, "1,099,511,627,776 in all"),
            (1, 1, 65537, "the limit is 64 KiB"),
            (1, 1, -1, "number of bytes"),
        ],
    )
    def test_impossible_launches(self, opencl, groups, size, lds, message):
        with pytest.raises(InputError, match=message):
            prepare(opencl("buffers"), BUFFERS, groups, size, lds)

    def test_limits_of_the_code(self, tmp_path):
        kernel = load(clang_opencl(tmp_path, "kernel void k() {}", processor="gfx1201")).kernel()
        with pytest.raises(InputError, match="512 is over the 256 that k was compiled for"):
            prepare(kernel, {}, 1, 512)
        with pytest.raises(InputError, match="65,536 in y and z"):
            prepare(kernel, {}, (1, 65537), 1)
        text = assembly(directives=".amdhsa_private_segment_fixed_size 300000")
        with pytest.raises(InputError, match=r"scratch .* the limit is 256 KiB"):
            launch(load_source(tmp_path, "a.s", text).kernel())
