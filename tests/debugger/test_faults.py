import pickle

import numpy as np
import pytest

from tests.support.programs import assembly
from tests.support.sessions import SCALE_LINE, STORE_LINE, kernel_of, saxpy
from wavedbg import Fault

COPY = """\
kernel void copy(global const int *from, global int *to, long shift)
{
    long i = get_global_id(0);
    to[i] = from[i + shift];
}
"""


def fault_of(launch):
    with pytest.raises(Fault) as caught:
        launch.run()
    return caught.value


def ints(count):
    return np.zeros(count, np.int32)


@pytest.mark.precise_memory
@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize(("arch", "wave_size"), [("gfx1100", 32), ("gfx1201", 64)])
def test_an_overrun_names_line_instruction_workgroup_lanes_and_argument(arch, wave_size, opt):
    x = np.zeros(70, np.float32)
    fault = fault_of(saxpy(x=x, n=80, arch=arch, wave_size=wave_size, opt=opt))
    assert (fault.kind, fault.line, fault.argument) == ("out-of-bounds", SCALE_LINE, "x")
    assert (fault.workgroup, fault.lanes) == ((1, 0, 0), tuple(range(6, 16)))
    report = str(fault)
    assert "saxpy.cl:6, workgroup (1,0,0)" in report
    assert "float scaled = a * x[i];" in report
    assert "global_load_b32" in report
    assert "4-byte read 4 to 40 bytes past the end of argument x (280 bytes), lanes 6-15" in report
    assert "lane 6 is at x[70]" in report
    assert str(pickle.loads(pickle.dumps(fault))) == report


@pytest.mark.precise_memory
@pytest.mark.parametrize(
    ("source", "shift", "expected"),
    [
        (ints(8), -2, "4 to 8 bytes before the start of argument from (32 bytes), lanes 0-1"),
        (ints(8), -(2**31), "to 8589934592 bytes before the start of argument from"),
        (np.zeros(31, np.uint8), 0, "1 byte past the end of argument from (31 bytes), lane 7"),
        (ints(0), 0, "4 to 32 bytes past the end of argument from (0 bytes), lanes 0-7"),
        (None, 0, "read through a null pointer (argument from is null), lanes 0-7"),
        (None, -4, "read through a null pointer (argument from is null), lanes 0-7"),
        (ints(8), 2**42, "read through a wild pointer"),
    ],
)
def test_where_a_read_went(tmp_path, source, shift, expected):
    kernel = kernel_of(tmp_path, "copy.cl", COPY)
    assert (
        expected in fault_of(kernel.launch(source, ints(8), shift, groups=1, group_size=8)).message
    )


@pytest.mark.parametrize(("address", "kind"), [(0x40, "null"), (0x1_2340_0000, "wild")])
def test_a_pointer_that_is_no_argument_is_null_only_near_zero(tmp_path, address, kind):
    kernel = kernel_of(tmp_path, "poke.cl", "kernel void poke(long at) { *(global int *)at = 1; }")
    fault = fault_of(kernel.launch(address, groups=1, group_size=1))
    assert f"write through a {kind} pointer" in fault.message


@pytest.mark.precise_memory
def test_lanes_that_miss_on_both_sides_are_reported_apart(tmp_path):
    launch = kernel_of(tmp_path, "copy.cl", COPY).launch(
        ints(4), ints(8), -1, groups=1, group_size=8
    )
    message = fault_of(launch).message
    assert "4 bytes before the start of argument from (16 bytes), lane 0\n" in message
    assert "4 to 12 bytes past the end of argument from (16 bytes), lanes 5-7\n" in message


@pytest.mark.sampled
def test_a_write_to_a_read_only_array():
    y = np.zeros(100, np.float32)
    y.flags.writeable = False
    fault = fault_of(saxpy(y=y))
    assert (fault.kind, fault.line) == ("read-only", STORE_LINE)
    assert "4-byte write to argument y (400 bytes), which is read-only" in fault.message
    assert not y.any()


@pytest.mark.precise_memory
def test_a_scalar_read_has_no_lanes(tmp_path):
    source = "kernel void k(constant int *table, global int *out, int i) { *out = table[i]; }"
    launch = kernel_of(tmp_path, "k.cl", source).launch(ints(4), ints(1), 5, groups=1, group_size=1)
    fault = fault_of(launch)
    assert fault.lanes == ()
    assert "8 bytes past the end of argument table (16 bytes), a scalar access" in fault.message


@pytest.mark.precise_memory
@pytest.mark.parametrize(
    ("declaration", "index", "expected"),
    [
        ("local", 17, "write 8 bytes past the end of the workgroup's LDS (64 bytes), lane 0"),
        ("local", -3, "write 12 bytes before the start of the workgroup's LDS (64 bytes), lane 0"),
        ("private", 9000, "past the end of the lane's scratch"),
    ],
)
def test_lds_and_scratch_overruns(tmp_path, declaration, index, expected):
    source = f"kernel void k(int i) {{\n volatile {declaration} int a[16];\n a[i] = 1;\n}}"
    fault = fault_of(kernel_of(tmp_path, "k.cl", source).launch(index, groups=1, group_size=1))
    assert fault.line == 3
    assert expected in fault.message


@pytest.mark.precise_memory
@pytest.mark.parametrize("library", ["builtin", ""])
@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("k.cl", "kernel void k(global int *p) {\n\n atomic_add(p + 4, 1);\n}"),
        ("k.cl", "kernel void k(global int *p) {\n\n vstore4((int4)(1), 1, p);\n}"),
        ("k.hip", "__global__ void k(int *p) {\n\n atomicAdd(p + 4, 1);\n}"),
    ],
    ids=["atomic_add", "vstore4", "atomicAdd"],
)
def test_a_fault_in_a_built_in_is_on_the_users_line(
    monkeypatch, tmp_path, name, source, opt, library
):
    monkeypatch.setenv("WAVEDBG_DEVICE_LIBS", library)
    kernel = kernel_of(tmp_path, name, source, opt=opt)
    fault = fault_of(kernel.launch(ints(4), groups=1, group_size=1))
    assert (fault.file, fault.line, fault.argument) == (str(tmp_path / name), 3, "p")


@pytest.mark.sampled
def test_an_illegal_instruction_gives_its_word_and_address(tmp_path):
    kernel = kernel_of(tmp_path, "k.s", assembly("s_nop 0\n.long 0xffffffff\ns_endpgm"))
    fault = fault_of(kernel.launch(groups=1, group_size=1))
    address = 0x10_0000_0000 + kernel.describe()["entry"] + 4
    assert fault.kind == "illegal-instruction"
    assert f"0xffffffff at {address:#x}" in fault.message
    assert kernel.unsupported == [".long 0xffffffff"]


@pytest.mark.sampled
def test_a_jump_out_of_the_code(tmp_path):
    kernel = kernel_of(tmp_path, "k.s", assembly("s_mov_b64 s[0:1], 64\ns_setpc_b64 s[0:1]"))
    fault = fault_of(kernel.launch(groups=1, group_size=1))
    assert (fault.kind, fault.instruction) == ("illegal-instruction", None)
    assert "at 0x40" in fault.message


@pytest.mark.sampled
def test_a_failed_assertion_is_a_trap_on_its_line(tmp_path, capsys):
    source = "#include <cassert>\n__global__ void k() {\n assert(threadIdx.x != 2);\n}"
    fault = fault_of(kernel_of(tmp_path, "k.hip", source).launch(groups=1, group_size=4))
    assert (fault.kind, fault.line, fault.lanes) == ("trap", 3, (2,))
    assert "threadIdx.x != 2" in capsys.readouterr().out


def test_an_opencl_assertion_takes_any_scalar(tmp_path):
    source = "kernel void k(global float *x) {\n assert(x); assert(x[get_global_id(0)]);\n}"
    x = np.float32([0.5, -1, 0, 256])
    fault = fault_of(kernel_of(tmp_path, "k.cl", source).launch(x, groups=1, group_size=4))
    assert (fault.kind, fault.line, fault.lanes) == ("trap", 2, (2,))


@pytest.mark.sampled
@pytest.mark.precise_memory
def test_debug_stops_at_a_fault_with_the_state_from_before(tmp_path):
    to = np.full(6, -1, np.int32)
    launch = kernel_of(tmp_path, "copy.cl", COPY).launch(ints(8), to, 0, groups=1, group_size=8)
    with launch.debug() as session:
        report = session.execute("continue")
        assert "write 4 to 8 bytes past the end of argument to (24 bytes), lanes 6-7" in report
        assert (session.line, session.lane) == (4, 6)
        assert "global_store_b32" in session.execute("x/i $pc")
        assert session.execute("print *to@6") == "$1 = {-1, -1, -1, -1, -1, -1}"
        assert session.execute("continue") == session.execute("stepi") == report


@pytest.mark.sampled
@pytest.mark.precise_memory
def test_a_misaligned_atomic_names_its_argument_and_address(tmp_path):
    source = "kernel void k(global char *p) {\n atomic_inc((global int *)(p + 6));\n}"
    fault = fault_of(kernel_of(tmp_path, "k.cl", source).launch(ints(4), groups=1, group_size=1))
    assert (fault.kind, fault.line, fault.argument) == ("misaligned", 2, "p")
    assert fault.message.startswith("4-byte atomic at a misaligned address, lane 0")
    assert "lane 0 is at p[6]" in fault.message


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("instruction", "kind", "message"),
    [
        ("s_barrier_wait 0xffff", "barrier", "the wave waits at a barrier that can never complete"),
        ("s_sethalt 1", "trap", "the wave halted itself"),
    ],
)
def test_a_wave_that_can_never_go_on(tmp_path, instruction, kind, message):
    kernel = kernel_of(tmp_path, "k.s", assembly(f"{instruction}\ns_endpgm"), arch="gfx1201")
    launch = kernel.launch(groups=1, group_size=64)
    with launch.debug() as session:
        for fault in (fault_of(launch), session.resume().fault, session.next().fault):
            assert (fault.kind, fault.message) == (kind, message)
            assert (fault.line, fault.instruction) == (6, instruction)
