"""LDS variables by name, though DWARF gives them no address."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import wavedbg
from tests.support.sessions import kernel_of
from tests.support.variables import BUILDS, KERNELS, fixture, line_of, run_to
from wavedbg.program import Options, load
from wavedbg.program.toolchain import building, lds

EXCHANGE = line_of("shared.hip", "exchange")
ITEMS = np.arange(32)


@pytest.mark.parametrize(
    ("opt", "build"), [(0, BUILDS[0]), (2, BUILDS[0]), (2, BUILDS[1])], ids=str
)
def test_hip_variables_in_kernels_templates_and_dynamic_lds(opt, build):
    kernel = fixture("shared.hip", "shared", opt=opt, **build)
    with kernel.launch("zeros:f32:32", groups=1, group_size=32, lds=256).debug() as session:
        session.add_breakpoint(EXCHANGE)
        session.resume()
        assert_array_equal(session.array("slots"), 2 * ITEMS)
        assert session.type_of("words") == "uint [64]"
        assert session.read("words[6]").value == 3
        assert {"slots", "words"} <= {each.name for each in session.locals()}
        session.resume()
        assert_array_equal(session.array("slots"), ITEMS / 4)
        session.select_frame(1)
        assert_array_equal(session.array("first"), ITEMS.reshape(4, 8))
        assert_array_equal(session.array("second"), -ITEMS.reshape(4, 8))
        assert session.read("odd").text == "{10, 11, 12}"
        assert session.read("everywhere").text == "{50, 51, 52, 53}"
        assert session.read("pairs[31]").text == "{_0 = 31, _1 = 15.5}"  # no DWARF names them
        assert session.read("'exchange<int, 32>'::slots[4]").value == 8
        assert session.read("&second[1][2]").text.endswith("<second+40>")


@pytest.mark.parametrize("opt", [0, 2])
def test_each_kernel_has_its_own_layout(opt):
    kernel = fixture("shared.hip", "other", opt=opt)
    with kernel.launch("zeros:f64:32", groups=1, group_size=32, lds=128).debug() as session:
        session.add_breakpoint(EXCHANGE)
        for value in (7, 8):
            session.resume()
            assert session.read("slots").text == f"{{{value} <repeats 32 times>}}"
        assert_array_equal(session.array("other::mine"), ITEMS + 0.5)
        assert session.read("everywhere").missing


SPLIT = """
kernel void k(global int *out, int n) {
    local int pair[2], list[32];
    int i = get_local_id(0);
    pair[0] = n; pair[1] = 2 * n; list[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = pair[0] * pair[1] + list[i + n];
}
"""


@pytest.mark.parametrize("opt", [0, 2])
def test_opencl_variables_even_if_split_and_faults_name_them(tmp_path, opt):
    kernel = kernel_of(tmp_path, "k.cl", SPLIT, opt=opt)
    with kernel.launch("zeros:i32:32", 1000, groups=1, group_size=32).debug() as session:
        fault = session.resume().fault
        assert session.read("pair").text == "{1000, 2000}"
        assert_array_equal(session.array("list"), ITEMS)
        assert re.search(r"lane 0 is at .*(list\[1000\]|pair\[968\])", str(fault))


def test_a_file_that_came_compiled_says_why_it_cannot(tmp_path):
    (tmp_path / "k.cl").write_text(SPLIT)
    (tmp_path / "k.co").write_bytes(load(tmp_path / "k.cl", Options(opt=0)).kernels[0].code.image)
    launch = (
        wavedbg.load(tmp_path / "k.co").kernel().launch("zeros:i32:32", 0, groups=1, group_size=32)
    )
    with launch.debug() as session:
        run_to(session, 7)
        assert "debug its source" in session.read("list").missing


def test_asking_for_the_ir_does_not_change_the_code(tmp_path, monkeypatch):
    asked = building.build(KERNELS / "values.cl", Options())
    monkeypatch.setenv("WAVEDBG_CACHE", str(tmp_path))
    monkeypatch.setattr(lds, "DUMP_FLAGS", ())
    plain = building.build(KERNELS / "values.cl", Options())
    assert (asked.image, bool(asked.lds_ir), bool(plain.lds_ir)) == (plain.image, True, False)
