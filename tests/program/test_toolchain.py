import os
import re
import time
from pathlib import Path

import pytest

from tests.support.programs import assembly, line_of, load_source, run_tool, write
from wavedbg.errors import InputError
from wavedbg.isa import Arch
from wavedbg.program import Options, load
from wavedbg.program.toolchain import zig

OPENCL = "kernel void fill(global int *x) { x[get_global_id(0)] = 1; }\n"
HIP = "#include <hip/hip_runtime.h>\n__global__ void fill(int *x) { x[threadIdx.x] = 1; }\n"
SIZED = "__attribute__((reqd_work_group_size(SIZE, 1, 1))) kernel void k() {}\n"

TEMPLATES = """\
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
namespace norm {
template <typename T, int N = 64> __global__ void rms(T *x) {
    x[N] = x[0];  // body
}
template <typename T> __device__ T twice(T x) { return x + x; }
}
using norm::rms;
using real = float;
template __global__ void norm::rms<float>(float *);
"""


def size_of(program):
    return program.kernel().required_group_size[0]


@pytest.fixture
def no_compiling(monkeypatch):
    def forbid():
        monkeypatch.setattr(zig, "run", lambda *_: pytest.fail("the cache was not used"))

    return forbid


def settle():
    """A file that changed in the same clock tick as a build began is not trusted."""
    time.sleep(0.02)


@pytest.mark.parametrize("wave_size", [32, 64])
@pytest.mark.parametrize("arch", Arch)
@pytest.mark.parametrize(("name", "text"), [("a.cl", OPENCL), ("a.hip", HIP)], ids=["cl", "hip"])
def test_compiles_with_nothing_on_the_path(tmp_path, monkeypatch, name, text, arch, wave_size):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        program = load_source(tmp_path, name, text, arch=arch, wave_size=wave_size)
    kernel = program.kernel()
    assert (kernel.name, kernel.wave_size, program.arch) == ("fill", wave_size, arch)
    assert re.fullmatch(r"clang 22\S+ \(ziglang\) with wavedbg's device headers", program.compiler)
    report = run_tool("llvm-readelf-22", "-hnS", write(tmp_path, "out", kernel.code.image))
    assert re.search(rf"Flags: .*\b{arch}\b", report)
    assert re.search(rf"\.wavefront_size: +{wave_size}\n", report)
    assert ".debug_line" in report


@pytest.mark.parametrize("opt", [0, 1, 3, "s"])
def test_optimisation_level_reaches_the_compiler(tmp_path, opt):
    text = f"#if defined(__OPTIMIZE__) != {int(opt != 0)}\n#error\n#endif\n{OPENCL}"
    assert (load_source(tmp_path, "a.cl", text, opt=opt).kernel().scratch_size > 0) == (opt == 0)


def test_defines_includes_and_flags(tmp_path):
    write(tmp_path, "some headers/size.h", "#define SIZE (A + B + C)\n")
    options = {"defines": ["A=4", "B"], "includes": [tmp_path / "some headers"], "flags": ["-DC=2"]}
    assert size_of(load_source(tmp_path, "a.cl", f"#include <size.h>\n{SIZED}", **options)) == 7


def test_host_code_beside_kernels(tmp_path):
    text = """\
#include <iostream>
#include <vector>
#include <hip/hip_runtime.h>
template <int N> __global__ void fill(int *x) { x[threadIdx.x] = N; }
int main() {
    std::vector<int> host(64);
    int *x;
    hipMalloc(&x, host.size() * sizeof(int));
    fill<3><<<1, 64>>>(x);
    std::cout << host[0] << std::endl;
}
"""
    assert load_source(tmp_path, "main.cpp", text).kernel("fill").name == "fill<3>"


@pytest.mark.parametrize("name", ["-dash.cl", "@at.cl", "two words/é #1 $x.cl", 'quo"te.cl'])
def test_awkward_paths_and_encodings(tmp_path, monkeypatch, name):
    write(tmp_path, name, b"\xef\xbb\xbf// caf\xe9\x0c\r\n\r\n" + OPENCL.encode())
    monkeypatch.chdir(tmp_path)
    kernel = load(Path(name)).kernel()
    place = kernel.code.debug.declaration(kernel.entry)
    assert (place.file, place.line) == (str(tmp_path / name), 3)
    assert kernel.code.debug.source_lines(place.file)[2] == OPENCL.strip()


class TestTemplates:
    @pytest.fixture
    def program(self, tmp_path):
        return load_source(tmp_path, "my é dir/a.hip", "\ufeff" + TEMPLATES.replace("\n", "\r\n"))

    def test_instantiated_on_demand_with_the_lines_unmoved(self, program):
        kernel = program.kernel("rms<half,256>")
        assert kernel.name == "norm::rms<__half, 256>"
        place = kernel.code.debug.location(kernel.entry)
        assert (place.file, place.line) == (str(program.path), line_of(TEMPLATES, "// body"))

    @pytest.mark.parametrize("name", ["rms", "norm::rms<float,64>", "rms<real>"])
    def test_any_spelling_finds_an_existing_instance(self, program, name):
        assert program.kernel(name).linkage_name == "_ZN4norm3rmsIfLi64EEEvPT_"

    @pytest.mark.parametrize(
        ("name", "message"),
        [
            ("rms<nonesuch>", "cannot instantiate rms<nonesuch>.*\n.*nonesuch"),
            ("norm::twice<int>", "is not a kernel"),
            ("rms<int>; int x = rms<int>", "not a template kernel's name"),
            ("other", "no kernel 'other'; it has norm::rms<float, 64>"),
        ],
    )
    def test_bad_names(self, program, name, message):
        with pytest.raises(InputError, match=message):
            program.kernel(name)


class TestAssembly:
    @pytest.mark.parametrize("arch", Arch)
    def test_byte_order_mark_crlf_and_register_halves(self, tmp_path, arch):
        target = f'\ufeff.amdgcn_target "amdgcn-amd-amdhsa--{arch}"'
        text = assembly("v_mov_b16 v0.h, v1.l ; it's a half\ns_endpgm", before=target)
        kernel = load_source(tmp_path, "a.s", text.replace("\n", "\r\n")).kernel()
        place = kernel.code.debug.location(kernel.entry)
        assert (kernel.code.arch, place.file) == (arch, str(tmp_path / "a.s"))
        assert place.line == line_of(text, "v0.h")

    def test_takes_target_and_wave_size_from_the_file(self, tmp_path):
        target = '.amdgcn_target "amdgcn-amd-amdhsa--gfx1201"'
        text = assembly("v_cmp_eq_u32 vcc, 0, v0\ns_endpgm", ".amdhsa_wavefront_size32 0", target)
        kernel = load_source(tmp_path, "a.s", text).kernel()
        assert (kernel.code.arch, kernel.wave_size) == (Arch.GFX1201, 64)
        assert not kernel.declares_parameters
        assert kernel.code.debug.location(kernel.entry + 4).line == line_of(text, "s_endpgm")
        with pytest.raises(InputError, match="written for gfx1201, not gfx1100"):
            load(tmp_path / "a.s", Options(arch=Arch.GFX1100))

    @pytest.mark.parametrize("name", ["a.s", "a.S"])
    def test_defines(self, tmp_path, name):
        text = assembly(directives=".amdhsa_group_segment_fixed_size BYTES")
        assert load_source(tmp_path, name, text, defines=["BYTES=48"]).kernel().lds_size == 48

    @pytest.mark.parametrize("name", ["a.s", "a.S"])
    def test_sees_changes_to_an_included_file(self, tmp_path, name):
        text = assembly(directives=".amdhsa_group_segment_fixed_size N", before='.include "n.inc"')
        path = write(tmp_path, name, text)
        for size in (16, 32):
            write(tmp_path, "n.inc", f".set N, {size}\n")
            settle()
            assert load(path).kernel().lds_size == size


class TestErrors:
    def test_diagnostics_are_short(self, tmp_path):
        text = "kernel void k() {\n" + "".join(f"  missing{n} = 1;\n" for n in range(100)) + "}\n"
        with pytest.raises(InputError, match=r"a\.cl:2:3: error: .*'missing0'") as caught:
            load_source(tmp_path, "a.cl", text)
        assert len(str(caught.value).splitlines()) < 20

    @pytest.mark.parametrize(
        ("name", "text"),
        [
            ("a.cl", "int helper(int); kernel void k(global int *x) { *x = helper(1); }"),
            ("a.hip", "__device__ int helper(int); __global__ void k(int *x) { *x = helper(1); }"),
            ("a.s", assembly("s_add_u32 s0, s0, helper@rel32@lo+4")),
        ],
    )
    def test_an_undefined_function_is_named(self, tmp_path, name, text):
        with pytest.raises(InputError, match="used but never defined: helper"):
            load_source(tmp_path, name, text)

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"opt": 7}, "optimisation level"),
            ({"wave_size": 16}, "32 or 64"),
            ({"defines": [""]}, "needs a name"),
            ({"flags": ["--no-such-flag"]}, "no-such-flag"),
            ({"flags": ["-mwavefrontsize64"], "wave_size": 32}, "asks for wave64, not wave32"),
            ({"flags": ["--offload-arch=gfx1201"]}, "with --arch"),
            ({"flags": ["-E"]}, "no object file"),
            ({"flags": ["a\0b"]}, "null byte"),
        ],
    )
    def test_bad_options(self, tmp_path, options, message):
        with pytest.raises(InputError, match=message):
            load_source(tmp_path, "a.cl", OPENCL, **options)

    @pytest.mark.parametrize("name", ["a.cl", "a.hsaco"])
    def test_files_that_cannot_be_read(self, tmp_path, name):
        with pytest.raises(InputError, match="No such file"):
            load(tmp_path / name)
        os.mkfifo(tmp_path / name)
        with pytest.raises(InputError, match="not a regular file"):
            load(tmp_path / name)

    def test_choosing_among_kernels(self, tmp_path):
        program = load_source(tmp_path, "a.cl", "kernel void one() {} kernel void two() {}")
        assert program.kernel("two").name == "two"
        with pytest.raises(InputError, match="has 2 kernels; name one of one, two"):
            program.kernel()
        with pytest.raises(InputError, match=r"has no kernel$"):
            load_source(tmp_path, "b.cl", "").kernel()


class TestCache:
    @pytest.fixture(autouse=True)
    def cache(self, tmp_path, monkeypatch):
        monkeypatch.setenv("WAVEDBG_CACHE", str(tmp_path / "cache"))
        return tmp_path / "cache"

    @pytest.mark.parametrize(
        ("name", "text"), [("é $#.cl", OPENCL), ("a.hip", HIP), ("a.s", assembly())]
    )
    def test_a_second_load_compiles_nothing(self, tmp_path, no_compiling, name, text):
        path = write(tmp_path, name, text)
        first = load(path)
        no_compiling()
        second = load(path)
        assert (second.kernel().code.image, second.compiler) == (
            first.kernel().code.image,
            first.compiler,
        )

    def test_follows_headers_that_change_or_come_to_hide_others(self, tmp_path):
        path = write(tmp_path, "a.cl", f'#include "size.h"\n{SIZED}')
        options = Options(includes=[tmp_path / "near", tmp_path / "far"])
        headers = ["far/size.h", "far/size.h", "near/size.h", "size.h"]
        for size, header in enumerate(headers, 1):
            os.utime(write(tmp_path, header, f"#define SIZE {size}\n"), (0, 0))
            settle()
            assert size_of(load(path, options)) == size

    def test_is_keyed_on_options(self, tmp_path):
        path = write(tmp_path, "a.cl", SIZED)
        assert [size_of(load(path, Options(defines=[f"SIZE={n}"]))) for n in (1, 2)] == [1, 2]

    def test_damage_is_rebuilt(self, tmp_path, cache):
        path = write(tmp_path, "a.cl", OPENCL)
        image = load(path).kernel().code.image
        (entry,) = (cache / "builds").iterdir()
        entry.write_bytes(entry.read_bytes()[:-100])
        assert load(path).kernel().code.image == image
