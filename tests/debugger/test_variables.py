"""Source variables at -O0. Expected values are what the fixtures' source means."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.support.sessions import kernel_of
from tests.support.variables import BUILDS, fixture, line_of, run_to
from wavedbg import InputError

LANE = 5


def hip_launch(**build):
    kernel = fixture("values.hip", "values", **build)
    return kernel.launch(np.full(32, 77, np.int32), 3, groups=1, group_size=32)


def opencl_launch(**build):
    arguments = np.zeros(32, np.float32), "local:128", np.array([8, 9], np.float32), [1, 2, 3, 4]
    return fixture("values.cl", "values", **build).launch(*arguments, groups=1, group_size=32)


def stopped(launch, file, marker):
    session = launch.debug()
    run_to(session, line_of(file, marker))
    session.focus(lane=LANE)
    return session


@pytest.fixture(scope="module", params=BUILDS, ids=lambda build: build["arch"])
def hip(request):
    with stopped(hip_launch(**request.param), "values.hip", "calls") as session:
        yield session


@pytest.fixture(scope="module", params=BUILDS, ids=lambda build: build["arch"])
def opencl(request):
    with stopped(opencl_launch(**request.param), "values.cl", "end") as session:
        yield session


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("i", "5"),
        ("n", "13"),
        ("n@entry", "3"),
        ("mode", "Fast"),
        ("mode == Mode::Fast && (int)Slow == 1", "1"),
        ("flags", "(READ | RUN)"),
        ("(Flags)8", "8"),
        ("(Count)-1 + count", "65550"),
        ("bits", "{real = 1.5, whole = 1069547520}"),
        ("packed", "{low = -2, high = 300}"),
        ("packed.low * 1000 + (int)packed.high", "-1700"),
        ("row", "{items = {4, -5}}"),
        ("((Row<short, 2> *)&row)->items[1]", "-5"),
        ("h", "2.5"),
        ("b * h", "-7.5"),
        ("quad", "{x = 5, y = 1, z = 2, w = 3}"),
        ("grid", "{{0, 1, 2}, {3, 4, 5}}"),
        ("grid[1][1]@2", "{4, 5}"),
        ("*(int (*)[3][2])grid", "{{0, 1}, {2, 3}, {4, 5}}"),
        ("{int}&grid[1]", "3"),
        ("wide >> 38", "20"),
        ("first.next->weight + first.next.weight", "40"),
        ("!last.next && first.next == &last", "1"),
        ("alias + (&alias == &total)", "101"),
        ("*flat", "100"),
        ("counter * 100 + outer::counter", "709"),
        ("table", "{1, 2, 3}"),
        ("LIMIT + Node::BIAS", "8"),
        ("sizeof(Node) * 100 + sizeof grid", "1624"),
        ("sizeof(struct Packed) * 2", "8"),
        ("threadIdx", "{x = 5, y = 0, z = 0}"),
    ],
)
def test_hip_values(hip, expression, text):
    assert hip.read(expression).text == text


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("v.wzyx * 2", "{8, 6, 4, 2}"),
        ("v.hi + v.lo", "{4, 6}"),
        ("eight.s70", "{5, 0}"),
        ("eight.odd", "{1, 3, 5, 5}"),
        ("point", "{5, 0.5, -1}"),
        ("sizeof(point)", "16"),
        ("v[i % 4]", "2"),
        ("cursor[-1]@3", "{5, 6, 7}"),
        ("*slot + (slot - ring)", "10"),
        ("*(float *)slot", "5"),
        ("ring != 0 && (float *)ring == ring", "1"),
        ("extra[i] + weights[1] + steps[1]", "24"),
    ],
)
def test_opencl_values(opencl, expression, text):
    assert opencl.read(expression).text == text


def test_pointers_name_what_they_point_into(opencl):
    assert opencl.read("slot").text == "(local float *) local#0x14 <ring+20>"
    assert opencl.read("cursor").text.endswith("<mine+4>")
    assert opencl.execute("x/2f extra + 1") == "local#0x84 <extra+4>:  2  4"


def test_a_flat_pointer_reaches_another_space_in_each_lane(hip):
    assert hip.evaluate("*flat")[:4].tolist() == [2, 100, 2, 100]


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("whatis count", "Count"),
        ("ptype count", "ushort"),
        ("whatis &grid", "private int (*)[2][3]"),
        ("whatis grid[0]", "int [3]"),
        ("whatis i * 2.0f", "float"),
        ("whatis first.next", "Node *"),
        ("ptype Packed", "struct Packed {\n    int low : 3;\n    unsigned int high : 9;\n}"),
        ("ptype bits", "union Bits {\n    float real;\n    unsigned int whole;\n}"),
        ("ptype mode", "enum Mode : short {Slow = 1, Fast = -2}"),
    ],
)
def test_types(hip, command, text):
    assert hip.execute(command) == f"type = {text}"


def test_scopes_and_frames():
    with stopped(hip_launch(), "values.hip", "before shadow") as session:
        assert session.read("x").text == "1"
        run_to(session, line_of("values.hip", "shadow"))
        assert [each.text for each in session.locals() if each.name == "x"] == ["2.5", "1"]
        assert session.read("x").text == "2.5"

        run_to(session, line_of("values.hip", "method"))
        assert session.evaluate("total + weight + this->next->weight + BIAS")[LANE] == 133
        assert [each.name for each in session.arguments()] == ["this", "total"]
        with pytest.raises(InputError, match="no variable 'quad' is in scope"):
            session.read("quad")
        session.select_frame(1)
        assert session.evaluate("quad.x + total")[LANE] == 110

        run_to(session, line_of("values.hip", "inlined"))
        assert session.evaluate("x + product + N + sizeof(T)")[LANE] == 33
        session.select_frame(1)
        assert session.read("x").text == "1"

        run_to(session, line_of("values.hip", "lambda"))
        assert session.evaluate("k + total + (wide >> 40)")[LANE] == 116


@pytest.mark.parametrize("launch", [hip_launch, opencl_launch])
@pytest.mark.parametrize("opt", [0, 2])
def test_arguments_hold_from_before_the_first_instruction_until_after_the_last(launch, opt):
    expression, expected = ("n", 3) if launch is hip_launch else ("v.w + weights[0]", 12)
    with launch(opt=opt).debug() as session:
        body = session.add_breakpoint(34 if launch is hip_launch else 12).addresses
        while session.pc not in body:
            assert session.evaluate(expression).compressed().tolist() == [expected] * 32
            session.step_instruction()
        session.delete_breakpoints(1)
        session.resume()
        assert session.finished
        assert session.read(expression).value == expected
        assert not any(each.missing for each in session.arguments())


def test_a_local_has_no_value_in_the_prologue():
    with hip_launch().debug() as session:
        assert session.execute("print i") == "$1 = <the prologue has not finished>"
        with pytest.raises(InputError, match="'i' has no value: the prologue"):
            session.evaluate("i")


@pytest.mark.parametrize("build", BUILDS, ids=str)
def test_built_in_ids_are_the_kernels_own(tmp_path, build):
    calls = [f"get_{f}({axis})" for f in ("global_id", "local_id", "group_id") for axis in range(3)]
    calls += ["get_global_size(1)", "get_num_groups(2)", "get_local_size(0)", "get_work_dim()"]
    source = f"kernel void k() {{\n ulong ids[] = {{{', '.join(calls)}}};\n ids[0]++;\n}}"
    launch = kernel_of(tmp_path, "k.cl", source, opt=0, **build).launch(
        groups=(2, 3, 2), group_size=(5, 3, 6), global_offset=(100, 0, 7)
    )
    with launch.debug() as session:
        session.add_breakpoint(3, "blockIdx.x == 1 && blockIdx.y == 2 && threadIdx.z == 5")
        session.resume()
        assert session.evaluate("get_global_id(2)").max() == 12
        for index, call in enumerate(calls):
            assert_array_equal(session.evaluate(call), session.evaluate(f"ids[{index}]"), call)


@pytest.mark.parametrize(
    ("condition", "lane"),
    [
        ("h == 3.5", 7),
        ("packed.low + i == 9", 11),
        ("grid[1][2] == 13 && first.next->weight == 20", 13),
        ("*flat == 100 && i > 16", 17),
        ("(half)(i + 0.001f) == 19", 19),
        ("$v0[3] == $v0[3] && max(i, 3) == 23", 23),
    ],
)
def test_conditions_run_natively_over_variables(condition, lane):
    with hip_launch().debug() as session:
        session.add_breakpoint(line_of("values.hip", "calls"), f"({condition}) && i > 99")
        session.add_breakpoint(line_of("values.hip", "calls"), condition)
        assert (session.resume().breakpoints, session.lane) == ((2,), lane)


@pytest.mark.sampled
def test_assignment_changes_what_the_kernel_computes():
    launch = hip_launch()
    with stopped(launch, "values.hip", "end") as session:
        before = session.array("out")
        session.execute("set var packed.low = 11")  # which wraps to 3
        session.execute("set lanes out[i] += $lane")
        assert session.execute("print counter++") == "$1 = 7"
        session.execute("set var table[0] = table[1], table[1] = table[0]")
        assert session.read("packed").text == "{low = 3, high = 300}"
        session.resume()
    low = np.where(np.arange(32) == LANE, 3, -2)
    expected = before + np.arange(32) + 8 + 9 + np.array([2, 1, 3])[np.arange(32) % 3] + 5 + low
    assert_array_equal(launch.buffer("out"), expected)


def test_assignment_converts():
    with stopped(hip_launch(), "values.hip", "end") as session:
        for assignment, text in [
            ("h = 0.1", "0.1"),
            ("b = 1.00390625", "1"),  # a tie, to even
            ("mode = Slow", "Slow"),
            ("alias = 2.9", "2"),
            ("last = first", "weight = 5}"),
            ("flat = &grid[1][1]", "<grid+16>"),
            ("packed.low = 1, packed.high = 2", "2"),
        ]:
            session.assign(assignment)
            assert session.read(assignment.rpartition(",")[2].split("=")[0]).text.endswith(text)
        assert session.read("packed").text == "{low = 1, high = 2}"
        assert session.evaluate("total")[LANE - 1 : LANE + 2].tolist() == [104, 2, 106]


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("set var LIMIT = 1", "no place"),
        ("set var i + 1 = 2", "syntax error"),
        ("set var threadIdx.x = 1", "no place"),
        ("set var n@entry = 1", "syntax error"),
        ("set var $arg1 = 1", "only before the first instruction"),
        ("set var i = 1, out[1000] = 2", "0x"),
        ("set var i = 1, nope = 2", "no variable 'nope'"),
        ("set var quad = 1", "cannot convert"),
        ("set var i", "assigns nothing"),
        ("set lanes counter = i", "different values"),
        ("print 0 && (i = 1)", "cannot depend"),
        ("break 60 if i = 1", "=="),
        ("print totl", "did you mean 'total'"),
        ("print first.size", "it has next, weight"),
    ],
)
def test_a_refusal_changes_nothing(hip, command, reason):
    with pytest.raises(InputError, match=reason):
        hip.execute(command)
    assert (hip.read("i").text, hip.read("counter").text) == ("5", "7")


@pytest.mark.sampled
def test_an_argument_can_be_changed_before_the_start_and_restart_forgets_it():
    with opencl_launch(opt=2).debug() as session:
        session.execute("set var v.y = 1000")
        session.resume()
        assert session.read("out[0]").value == 1 + 4 + 1 + 0 + 9 + 1000
        session.restart()
        assert session.read("v.y").value == 2
