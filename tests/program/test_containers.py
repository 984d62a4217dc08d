import hashlib
import random
import re
import struct
import zlib

import numpy as np
import pytest
import zstandard

from tests.support.programs import clang_hip, clang_opencl, run_tool, write
from wavedbg.errors import InputError
from wavedbg.isa import Arch
from wavedbg.program import Options, load, prepare

OPENCL = """\
constant int table[4] = {1, 2, 3, 4};
constant int *constant entries[2] = {table, table + 2};
typedef struct { int count; float weights[2]; } Settings;
int pick(int i) { return *entries[i]; }
kernel void scale(global int *x, Settings settings) {
    local int shared[8];
    for (int i = 0; i < settings.count; i++)
        shared[x[i]] = pick(x[i + 1]);
    x[0] = shared[x[1]];
}
"""
HIP = """\
namespace ops { template <class T> __global__ void add(T *x, T y) { *x += y; } }
template __global__ void ops::add<float>(float *, float);
template __global__ void ops::add<unsigned>(unsigned *, unsigned);
__global__ void fill(int *x) { *x = 1; }
__global__ void fill(float *x) { *x = 1; }
extern "C" __global__ void plain(short) {}
"""
HOST = "host-x86_64-unknown-linux-gnu-"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("containers")


@pytest.fixture(scope="module")
def objects(folder):
    processors = ("gfx1100", "gfx1201", "gfx11-generic", "gfx12-generic", "gfx90a")
    return {
        name: clang_opencl(folder, OPENCL, "-g", processor=name, output=name) for name in processors
    }


@pytest.fixture
def bundle(tmp_path, objects):
    def make(*processors, version=None):
        targets = [HOST, *(f"hipv4-amdgcn-amd-amdhsa--{name}" for name in processors)]
        inputs = [write(tmp_path, "empty", ""), *(objects[name] for name in processors)]
        run_tool(
            *("clang-offload-bundler-22", "--type=o", f"--targets={','.join(targets)}"),
            *(f"--input={path}" for path in inputs),
            *(["--compress"] if version else []),
            f"--output={tmp_path / 'bundle'}",
            env={"COMPRESSED_BUNDLE_FORMAT_VERSION": str(version or 3)},
        )
        return tmp_path / "bundle"

    return make


def compressed(plain, version, method):
    """The forms that today's bundler reads and no longer writes."""
    stream = zstandard.compress(plain) if method else zlib.compress(plain)
    sizes = {
        1: struct.pack("<I", len(plain)),
        2: struct.pack("<II", 24 + len(stream), len(plain)),
        3: struct.pack("<QQ", 32 + len(stream), len(plain)),
    }[version]
    return (
        b"CCOB"
        + struct.pack("<HH", version, method)
        + sizes
        + hashlib.md5(plain).digest()[:8]
        + stream
    )


def image_of(path, arch=None):
    (code,) = load(path, Options(arch=arch)).code_objects
    return code.image


@pytest.mark.parametrize("version", [4, 5, 6])
def test_code_objects_agree_with_readelf(tmp_path, version):
    path = clang_opencl(tmp_path, OPENCL, f"-mcode-object-version={version}", processor="gfx1201")
    kernel = load(path).kernel()
    report = run_tool("llvm-readelf-22", "--notes", "--symbols", path)

    def stated(key):
        return int(re.search(rf"\.{key}: +(\d+)", report)[1])

    assert (kernel.code.version, kernel.code.arch) == (version, Arch.GFX1201)
    assert kernel.lds_size == stated("group_segment_fixed_size")
    assert kernel.kernarg_size == stated("kernarg_segment_size")
    assert kernel.max_group_size == stated("max_flat_workgroup_size")
    assert (kernel.sgpr_count, kernel.vgpr_count) == (stated("sgpr_count"), stated("vgpr_count"))
    listed = re.findall(r"([0-9a-f]{16}) +(\d+) (?:FUNC|OBJECT) +\w+ +\w+ +\d+ (\S+)", report)
    symbols = {name: (int(address, 16), int(size)) for address, size, name in listed}
    assert kernel.entry == symbols["scale"][0]
    assert symbols == {
        symbol.linkage_name: (symbol.address, symbol.size)
        for symbol in kernel.code.symbols
        if symbol.kind != "label"
    }


@pytest.mark.parametrize(
    "flags", [["-c", "-g"], ["-Wl,--strip-all"], ["-g", "-gz=zlib"], ["-g", "-gz=zstd"]]
)
def test_relocatable_stripped_and_compressed_objects(tmp_path, flags):
    kernel = load(clang_opencl(tmp_path, OPENCL, *flags)).kernel("scale")
    assert [parameter.size for parameter in kernel.parameters] == [8, 12]
    assert kernel.code.debug.has_lines == ("-g" in flags)


@pytest.mark.parametrize("version", [None, 2, 3])
def test_bundles_give_the_entry_for_the_arch(bundle, objects, version):
    path = bundle("gfx90a", "gfx11-generic", "gfx1100", "gfx12-generic", version=version)
    assert image_of(path) == objects["gfx1100"].read_bytes()
    assert image_of(path, Arch.GFX1201) == objects["gfx12-generic"].read_bytes()


def test_a_bundle_for_one_gpu_needs_no_arch(bundle):
    assert load(bundle("gfx90a", "gfx1201")).arch is Arch.GFX1201


@pytest.mark.parametrize("method", [0, 1], ids=["zlib", "zstd"])
@pytest.mark.parametrize("version", [1, 2, 3])
def test_every_compressed_form(tmp_path, bundle, objects, version, method):
    packed = compressed(bundle("gfx1100").read_bytes(), version, method)
    path = write(tmp_path, "packed", packed)
    assert "gfx1100" in run_tool(
        "clang-offload-bundler-22", "--type=o", "--list", f"--input={path}"
    )
    twice = load(write(tmp_path, "twice", packed + bytes(5) + packed))
    assert [code.image for code in twice.code_objects] == [objects["gfx1100"].read_bytes()] * 2
    assert twice.kernel().name == "scale"


@pytest.fixture(scope="module")
def parts(folder):
    both = ("gfx1100", "gfx1201")
    second = "__global__ void second(int *x) { *x = 2; }\nint main() {}"
    return (
        clang_hip(folder, HIP, "-fPIC", processors=both, output="first.o"),
        clang_hip(
            folder, second, "-fPIC", "--offload-compress", processors=both, output="second.o"
        ),
    )


class TestFatBinaries:
    @pytest.mark.parametrize("kind", ["-shared", "-r", "--unresolved-symbols=ignore-all"])
    def test_linked_from_many_sources(self, tmp_path, parts, kind):
        run_tool("ld.lld-22", kind, *parts, "-o", tmp_path / "host")
        program = load(tmp_path / "host", Options(arch=Arch.GFX1201))
        assert [code.arch for code in program.code_objects] == [Arch.GFX1201] * 2
        assert [kernel.name for kernel in program.kernels][-2:] == ["plain", "second"]

    def test_windows_library(self, tmp_path):
        part = clang_hip(tmp_path, HIP, "--target=x86_64-pc-windows-msvc")
        run_tool(
            "lld-link-22", "/dll", "/noentry", "/force:unresolved", part, f"/out:{tmp_path}/a.dll"
        )
        assert load(tmp_path / "a.dll").kernel("plain").parameters[0].size == 2

    @pytest.mark.parametrize(
        ("name", "symbol"),
        [
            ("add<float>", "_ZN3ops3addIfEEvPT_S1_"),
            ("ops::add<unsigned>", "_ZN3ops3addIjEEvPT_S1_"),
            ("void ops::add<float>(float*, float)", "_ZN3ops3addIfEEvPT_S1_"),
            ("fill(int *)", "_Z4fillPi"),
            ("_Z4fillPf", "_Z4fillPf"),
        ],
    )
    def test_names_select_kernels_without_dwarf(self, parts, name, symbol):
        assert load(parts[0]).kernel(name).linkage_name == symbol

    def test_ambiguous_names_list_the_choices(self, parts):
        with pytest.raises(InputError, match=r"name one of fill\(int\*\), fill\(float\*\)"):
            load(parts[0]).kernel("fill")
        with pytest.raises(InputError, match="no kernel 'dd<float>'"):
            load(parts[0]).kernel("dd<float>")


class TestRefusals:
    def test_another_gpu(self, objects, bundle):
        with pytest.raises(InputError, match="built for gfx90a; wavedbg runs gfx1100 and gfx1201"):
            load(objects["gfx90a"])
        with pytest.raises(InputError, match="built for gfx1100, not gfx1201"):
            load(objects["gfx1100"], Options(arch=Arch.GFX1201))
        with pytest.raises(InputError, match="holds code for gfx1100, gfx90a, not gfx1201"):
            load(bundle("gfx90a", "gfx1100"), Options(arch=Arch.GFX1201))

    def test_files_without_machine_code(self, tmp_path):
        for path, message in [
            (clang_hip(tmp_path, HIP, "-fgpu-rdc"), "LLVM bitcode"),
            (clang_hip(tmp_path, "", "--offload-host-only", output="host.o"), "no AMD GPU code"),
            (
                clang_opencl(tmp_path, "kernel void k() {}", "--target=amdgcn-mesa-mesa3d", "-c"),
                "not an HSA",
            ),
            (write(tmp_path, "notes.txt", "hello"), "not a code object"),
            (write(tmp_path, "nothing", ""), "is empty"),
        ]:
            with pytest.raises(InputError, match=message):
                load(path)

    @pytest.mark.parametrize("version", ["object", None, 3])
    def test_cut_files(self, tmp_path, objects, bundle, version):
        whole = objects["gfx1100"] if version == "object" else bundle("gfx1100", version=version)
        data = whole.read_bytes()
        for size in (30, 100, len(data) // 2, len(data) - 1):
            with pytest.raises(InputError, match="cut short"):
                load(write(tmp_path, f"cut{size}", data[:size]))

    @pytest.mark.parametrize("method", [0, 1])
    def test_decompression_is_bounded(self, tmp_path, method):
        bomb = bytearray(compressed(bytes(1 << 22), 3, method))
        for size, message in [(1 << 40, "the limit is 4 GiB"), (100, "does not expand to its 100")]:
            struct.pack_into("<Q", bomb, 16, size)
            with pytest.raises(InputError, match=message):
                load(write(tmp_path, f"bomb{size}", bytes(bomb)))

    @pytest.mark.parametrize(("name", "limit"), [("a.cl", "256 MiB"), ("a.so", "16 GiB")])
    def test_huge_files(self, tmp_path, name, limit):
        with (tmp_path / name).open("wb") as sparse:
            sparse.truncate(17 << 30)
        with pytest.raises(InputError, match=f"the limit is {limit}"):
            load(tmp_path / name)


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 3, 20])):
        # The headers and tables lie near the two ends.
        at = rng.choice(
            [rng.randrange(len(data)), rng.randrange(400), len(data) - rng.randrange(1, 1600)]
        )
        patch = rng.choice([rng.randbytes(1), rng.randbytes(4), b"\xff" * 8, bytes(4)])
        data[at : at + len(patch)] = patch
    return bytes(data)


def use_everything(path):
    for kernel in load(path).kernels:
        debug = kernel.code.debug
        kernel.code.text_sections()
        for address in range(kernel.entry, kernel.entry + 64, 8):
            debug.location(address)
        values = {p.position: np.zeros(p.size % 64, np.uint8) for p in kernel.parameters}
        prepare(kernel, values, 1, 1)
        debug.function_addresses(kernel.entry, "pick")
        debug.line_addresses(kernel.entry, 8)


@pytest.mark.parametrize("kind", ["object", "bundle", "compressed", "fat"])
def test_damaged_files_give_a_result_or_an_input_error(
    tmp_path, monkeypatch, objects, bundle, kind
):
    monkeypatch.setenv("WAVEDBG_CACHE", str(tmp_path))
    make = {
        "object": lambda: objects["gfx1100"],
        "bundle": lambda: bundle("gfx1100"),
        "compressed": lambda: bundle("gfx1100", "gfx1201", version=3),
        "fat": lambda: clang_hip(tmp_path, HIP),
    }
    data = make[kind]().read_bytes()
    rng = random.Random(kind)
    refused = 0
    for index in range(150):
        try:
            use_everything(write(tmp_path, f"mutant{index}", mutated(data, rng)))
        except InputError:
            refused += 1
    assert refused
