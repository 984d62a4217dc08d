"""Showing values: lanes, formats, history, displays, printf, dumps and matrices."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.sessions import SCALE_LINE, STORE_LINE, kernel_of, saxpy
from tests.support.variables import BUILDS, run_to
from wavedbg import InputError


@pytest.fixture
def session():
    """In the last wave, where lanes 0-3 are work-items 96-99 and the rest are inactive."""
    with saxpy().debug() as session:
        session.add_breakpoint(STORE_LINE, "i == 96")
        session.resume()
        yield session


@pytest.mark.parametrize(
    ("expression", "lines"),
    [
        ("i", ["lanes 0-3 96 ... 99, step 1", "lanes 4-31 (inactive) 100 ... 127, step 1"]),
        ("n", ["lanes 0-3 100", "lanes 4-31 (inactive) 100"]),
        (
            "$lane < 4 ? i * i : i % 2",
            [
                "lanes 0-3 9216, 9409, 9604, 9801",
                "lanes 4, 6 ... 30 (inactive) 0",
                "lanes 5, 7 ... 31 (inactive) 1",
            ],
        ),
        ("x[i] / 2", ["lanes 0-3 48 ... 49.5, step 0.5", "lanes 4-31 (inactive) <lane 4: "]),
    ],
)
def test_lanes_are_folded_and_inactive_ones_marked(session, expression, lines):
    shown = [" ".join(line.split()) for line in session.execute(f"lanes {expression}").splitlines()]
    assert [line[: len(start)] for line, start in zip(shown, lines, strict=True)] == lines


def test_history_and_convenience_variables(session):
    for command, text in [
        ("print x[2]@3", "$1 = {2, 3, 4}"),
        ("print i", "$2 = 96"),
        ("print $$[1] + $", "$3 = 99"),
        ("set pagination off", ""),
        ("set $k = 7", ""),
        ("print x[$k++] + $$2[0]", "$4 = 9"),
        ("set var x[2] = -1", ""),
        ("output/x $k + (int)$1[0]", "0xa"),
    ]:
        assert session.execute(command) == text
    assert session.evaluate("$1[$lane % 3]")[:4].tolist() == [2, 3, 4, 2]
    with pytest.raises(InputError, match="outside 0 to 2"):
        session.evaluate("$1[$lane]")


def test_registers_can_be_set(session):
    session.execute("set $v[0:1] = 0x500000007")
    session.execute("set lanes $v2 = i")
    session.execute("set $v3[9] = 4, $s20 = 6, $scc = 1, $exec = 3")
    state = session.registers()
    assert (state.vgprs[:2, 0].tolist(), state.vgprs[2, :4].tolist()) == ([7, 5], [96, 97, 98, 99])
    assert (state.vgprs[3, 9], state.scalars[20], state.scc, state.exec) == (4, 6, 1, 3)


def test_displays_follow_stops_while_in_scope():
    with saxpy().debug() as session:
        run_to(session, SCALE_LINE)
        session.focus(lane=3)
        assert session.execute("display/x i + 16") == "1: /x i + 16 = 0x13"
        session.execute("display scaled")
        assert session.execute("next").endswith("1: /x i + 16 = 0x13\n2: scaled = 6")
        session.execute("undisplay 1")
        assert session.execute("info display") == "2: scaled"
        assert "scaled" not in session.execute("continue")


def test_printf_converts_to_suit_the_format(session):
    text = session.printf(r'"%d|%5.1f|%#lx|%v2hlf|%*d%%\n", scaled, i, 255, *(float2 *)x, 3, n')
    assert text == "192| 96.0|0xff|0.000000,1.000000|100%\n"
    session.assign("*(int *)y = 0x6968")
    assert session.printf('"%s", y') == "hi"
    assert session.read("(char *)y", "s").text == '"hi"'
    for arguments, reason in [
        ('"%d"', "1 value, not 0"),
        ("i", "quotes"),
        ('"%d", i = 1', "assign"),
    ]:
        with pytest.raises(InputError, match=reason):
            session.printf(arguments)


def test_dump_writes_buffers_and_arrays_whole_or_not_at_all(tmp_path):
    x = np.arange(100, dtype=np.float32).reshape(10, 10)
    path = tmp_path / "a b.npy"
    with saxpy(x).debug() as session:
        session.resume()
        session.execute(f'dump "{path}" x')
        assert_array_equal(np.load(path), x, strict=True)
        session.execute(f'dump value "{path}" y[10]@3')
        for expression, reason in [
            ("*y@101", "0x"),
            ("y + 1", "how much"),
            ("nope", "no variable"),
        ]:
            with pytest.raises(InputError, match=reason):
                session.dump(path, expression)
        with pytest.raises(InputError, match="cannot write"):
            session.dump(tmp_path / "missing" / "y.npy", "y")
    assert np.load(path).tolist() == [20.5, 22.5, 24.5]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "expression",
    [
        "(half)(float)" * 40 + "i",
        "abs(" * 60 + "i" + ")" * 60,
        "(" * 30 + "i" + " += 1)" * 30,
        "*(char (*)[4000000000][4000000000])x",
        "*x@0x7fffffffffffffff",
    ],
    ids=lambda text: text[:12],
)
def test_work_is_bounded(session, expression):
    with pytest.raises(InputError, match=r"too complex|limit"):
        session.read(expression)


def test_long_values_are_cut_short():
    with saxpy(np.arange(2**18, dtype=np.float32)).debug() as session:
        assert session.read("*x@262144").text.endswith(" 199...}")
        assert len(session.read("*(float (*)[64][64][64])x").text) < 10_000


@pytest.fixture(scope="module")
def start():
    with saxpy().debug() as session:
        yield session


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.floats(width=32) | st.floats(-70000, 70000, width=32) | st.floats(0, 2**-13, width=32))
def test_narrowing_is_that_of_numpy(start, real):
    operand = f"as_float({np.float32(real).view(np.uint32)}u)"
    for name, dtype in (("half", np.float16), ("bfloat16", ml_dtypes.bfloat16)):
        with np.errstate(all="ignore"):
            expected = np.float32(real).astype(dtype).astype(np.float32)
        assert_array_equal(start.read(f"({name}){operand}").value, expected)


WMMA = """
template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));
#ifdef __gfx1100__
constexpr int FACTORS = 16, ROWS = 8;
#define WMMA __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
#else
constexpr int FACTORS = 4, ROWS = 4;
#define WMMA __builtin_amdgcn_wmma_f32_16x16x16_f16_w64_gfx12
#endif
extern "C" __global__ void k(const _Float16 *a, const _Float16 *b, Vector<float, ROWS> *out) {
    int lane = threadIdx.x % 16, first = FACTORS == 16 ? 0 : threadIdx.x / 16 * 4;
    Vector<_Float16, FACTORS> x, y;
    Vector<float, ROWS> sum = 0;
    for (int i = 0; i < FACTORS; i++)
        x[i] = a[16 * lane + first + i], y[i] = b[16 * (first + i) + lane];
    sum = WMMA(x, y, sum);
    out[threadIdx.x] = sum;
}
"""


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize("build", BUILDS, ids=lambda build: build["arch"])
def test_wmma_operands_are_matrices(tmp_path, build, opt):
    a, b = np.random.default_rng(1).integers(-9, 9, (2, 16, 16)).astype(np.float16)
    kernel = kernel_of(tmp_path, "k.hip", WMMA, opt=opt, **build)
    launch = kernel.launch(a, b, "zeros:f32:256", groups=1, group_size=build["wave_size"])
    with launch.debug() as session:
        with pytest.raises(InputError, match="no WMMA"):
            session.matrices()
        code = session.disassemble(session.pc, session.pc + 4096)
        run_to(session, f"*{next(each.address for each in code if 'wmma' in each.text)}")
        first, second, third = (each.values for each in session.matrices())
        assert_array_equal(first @ second + third, a @ b)
        assert_array_equal(np.sort(first), np.sort(a))  # the order along k is free
        session.step_instruction()
        (result,) = session.matrices()
        assert_array_equal(result.values, a @ b)
        assert_array_equal(session.matrix("d", result.source).values, a @ b)
        assert session.execute("matrix").splitlines()[3].split()[1:] == [
            f"{v:g}" for v in (a @ b)[1]
        ]
        if opt == 0:
            run_to(session, 17)
            assert_array_equal(session.matrix("d", "sum").values, a @ b)
            assert_array_equal(session.matrix("a", "x").values, first)
            with pytest.raises(InputError, match="bytes a lane"):
                session.matrix("a", "lane")


@pytest.mark.parametrize(
    ("arch", "instruction"),
    [
        ("gfx1100", "v_wmma_f16_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7] op_sel:[0,0,1]"),
        ("gfx1100", "v_wmma_i32_16x16x16_iu4 v[0:7], v[8:9], v[16:17], 3 neg_lo:[1,0,0]"),
        ("gfx1201", "v_wmma_f32_16x16x16_fp8_bf8 v[0:7], v[8:9], v[16:17], 0.5"),
        ("gfx1201", "v_wmma_i32_16x16x16_iu8 v[0:7], v[8:9], v[16:17], v[0:7] neg_lo:[0,1,0]"),
        ("gfx1201", "v_swmmac_f32_16x16x32_bf16 v[0:7], v[8:11], v[16:23], v24 index_key:1"),
    ],
    ids=lambda text: text.split()[0],
)
def test_the_matrices_shown_multiply_to_the_result(tmp_path, arch, instruction):
    source = f'kernel void k() {{ __asm__("{instruction}" ::: "v24"); }}'
    launch = kernel_of(tmp_path, "k.cl", source, arch=arch).launch(groups=1, group_size=32)
    with launch.debug() as session:
        code = session.disassemble(session.pc, session.pc + 64)
        address = next(each.address for each in code if "16x16" in each.text)
        while session.pc != address:
            session.step_instruction()
        noise = "($lane % 16 + {0}) * ($lane % 16 + 7u) * 2654435761u & 0xbfffbfff & ~0x4040"
        session.assign(
            ", ".join(f"$v{n} = {noise.format(3 * n)}" for n in range(24)), all_lanes=True
        )
        session.assign("$v24 = $lane & 1 ? 0x4e8d9c48 : 0xd84c9ee4", all_lanes=True)
        a, b, c = (each.values.astype(float) for each in session.matrices())
        session.step_instruction()
        assert np.count_nonzero(a @ b) > 128
        assert_allclose(session.matrices()[0].values, a @ b + c, rtol=2e-3, atol=1e-3)
