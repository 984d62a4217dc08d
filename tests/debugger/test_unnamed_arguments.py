"""What is printed for an argument that has no name is an expression for it."""

import re

import numpy as np
import pytest

from tests.support.programs import assembly
from tests.support.sessions import kernel_of
from wavedbg import Fault, InputError
from wavedbg.ui.cli import main

# Lane n copies element n of the second buffer to the first.
COPY = assembly(
    """\
s_load_b128 s[4:7], s[0:1], 0
v_lshlrev_b32 v0, 2, v0
s_waitcnt lgkmcnt(0)
global_load_b32 v1, v0, s[6:7]
s_waitcnt vmcnt(0)
global_store_b32 v0, v1, s[4:5]
s_endpgm""",
    directives=".amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_kernarg_size 16",
)
# Every lane stores its id in element 2.
CLASH = assembly(
    """\
s_load_b64 s[4:5], s[0:1], 0
v_mov_b32 v1, 8
s_waitcnt lgkmcnt(0)
global_store_b32 v1, v0, s[4:5]
s_endpgm""",
    directives=".amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_kernarg_size 8",
)
ROWS = """\
#include <hip/hip_runtime.h>
struct Table { int *rows[2]; };
__global__ void fill(Table table) { table.rows[1][threadIdx.x] = 7; }
"""
BLOCKS = """\
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer In { float gain; float data[]; } inputs[2];
layout(binding = 1) buffer Out { float y[]; };
void main() { y[gl_LocalInvocationID.x] = 2 * inputs[1].data[gl_LocalInvocationID.x]; }
"""


@pytest.fixture
def copy(folder):
    return kernel_of(folder, "copy.s", COPY)


def launch(kernel, *arguments):
    return kernel.launch(*arguments, groups=1, group_size=5)


def counting(count):
    return np.arange(10, 10 + count, dtype=np.int32)


@pytest.mark.precise_memory
def test_a_name_of_the_callers_own_takes_up_a_position(folder, copy):
    arguments = "--arg", "to=zeros:i32:5", "--arg", "arange:i32:5"
    saved = folder / "second.npy"
    grid = "--groups", "1", "--group-size", "5"
    assert main(["run", str(folder / "copy.s"), *grid, *arguments, "--save", f"1={saved}"]) == 0
    assert np.load(saved).tolist() == [0, 1, 2, 3, 4]


def test_an_unknown_space_is_refused_by_name(copy):
    with launch(copy, counting(5), counting(5)).debug() as session:
        with pytest.raises(InputError, match="no space 'local'; they are global, lds, scratch"):
            session.read_memory(0, 4, "local")
        with pytest.raises(InputError, match="no space 'local'"):
            session.write_memory(0, b"1", "local")


@pytest.mark.precise_memory
def test_a_fault_names_the_element(copy):
    with pytest.raises(Fault, match=r"lane 4 is at \$arg1\[4\],") as caught:
        launch(copy, counting(5), counting(4)).run()
    assert caught.value.argument == "1"


@pytest.mark.history
def test_a_finding_names_the_element(folder):
    kernel = kernel_of(folder, "clash.s", CLASH)
    (finding,) = kernel.launch(counting(5), groups=1, group_size=64).check()
    assert finding.kind == "race"
    assert "$arg0[2]" in finding.message


@pytest.mark.history
def test_an_origin_names_the_element(copy):
    with launch(copy, np.zeros(5, np.int32), counting(5)).debug() as session:
        session.resume()
        assert "$arg1[3]" in session.execute("origin $arg0[3]")


def test_the_names_that_commands_show_can_be_typed(copy):
    with launch(copy, np.zeros(5, np.int32), counting(5)).debug() as session:
        assert [each.name for each in session.arguments()] == ["$arg0", "$arg1"]
        assert re.findall(r"^\S+", session.execute("info buffers"), re.M)[1:] == ["$arg0", "$arg1"]
        assert session.execute("info symbol &$arg1[2]").endswith("<$arg1+8>")
        assert session.read("$arg1[2]").value == 12
        assert session.array("$arg1").tolist() == [10, 11, 12, 13, 14]
        with pytest.raises(InputError, match=r"not a kernel argument \(\$arg0, \$arg1\)"):
            session.read("x")


@pytest.mark.precise_memory
def test_a_pointer_in_an_array_has_an_index(folder):
    kernel = kernel_of(folder, "rows.hip", ROWS, opt=0)
    filling = launch(kernel, {"rows": [counting(5), counting(4)]})
    with filling.debug() as session:
        assert session.read("table.rows[1][3]").value == 13
        assert "lane 4 is at table.rows[1][4]," in session.resume().fault.message


@pytest.mark.history
def test_a_block_in_an_array_is_named_by_its_member(folder):
    inputs = [np.zeros(5, np.float32), np.arange(10, 15, dtype=np.float32)]
    kernel = kernel_of(folder, "blocks.comp", BLOCKS, opt=0)
    with kernel.launch(inputs, np.zeros(4, np.float32), groups=1).debug() as session:
        session.resume()
        end = session.origin("y[3]").end
        assert (end.name, end.value) == ("inputs[1].data[3]", 14)
        assert session.read(end.name).value == 14
