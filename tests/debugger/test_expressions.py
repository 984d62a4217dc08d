"""Expected values are C's."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tests.support.sessions import STORE_LINE, kernel_of, saxpy
from wavedbg import InputError


@pytest.fixture(scope="module")
def session():
    """In the last wave, where lanes 0-3 are work-items 96-99 and the rest are inactive."""
    with saxpy().debug() as session:
        session.add_breakpoint(STORE_LINE, "$_wave == 3")
        session.resume()
        yield session


@pytest.mark.parametrize(
    ("expression", "dtype", "expected"),
    [
        ("1 + 2 * 3", "i4", 7),
        ("(1 + 2) * 3", "i4", 9),
        ("10 - 3 - 2", "i4", 5),
        ("-7 / 2", "i4", -3),
        ("-7 % 2", "i4", -1),
        ("7 / -2", "i4", -3),
        ("1 << 2 + 1", "i4", 8),
        ("-8 >> 1", "i4", -4),
        ("1 | 2 ^ 3 & 1", "i4", 3),
        ("2 == 2 < 3", "i4", 0),
        ("-1 < 1u", "i4", 0),
        ("-1L < 1u", "i4", 1),
        ("0u - 1", "u4", 2**32 - 1),
        ("0xffffffff + 1", "u4", 0),
        ("4294967295 + 1", "i8", 2**32),
        ("0xffffffffffffffff", "u8", 2**64 - 1),
        ("010 + 0b11", "i4", 11),
        ("0x1e+1", "i4", 31),
        ("~0 + !0 + !5", "i4", 0),
        ("1 / 2.0", "f8", 0.5),
        ("1e1f / 4", "f4", 2.5),
        ("1.0f / 0", "f4", np.inf),
        ("(uchar)300 + (char)200", "i4", 44 - 56),
        ("(unsigned long long)-1", "u8", 2**64 - 1),
        ("(int)-2.9", "i4", -2),
        ("(bool)256", "?", True),
        ("(half)0.1", "f2", np.float16(0.1)),
        ("(bfloat16)3.14159f", "f4", 3.140625),
        ("as_float(0x3fc00000)", "f4", 1.5),
        ("as_uchar4(0x04030201).z", "u1", 3),
        ("0 ? 1 : 0 ? 2 : 3.5f", "f4", 3.5),
        ("0 && 1 / 0", "i4", 0),
        ("1 || *(int *)0", "i4", 1),
        ("a * n", "f4", 200),
        ("$arg3", "i4", 100),
        ("x[3] + *(x + 4) + *(1 + x)", "f4", 8),
        ("&x[7] - x", "i8", 7),
        ("(char *)&x[7] - (char *)x", "i8", 28),
        ("*(uint *)&x[1]", "u4", 0x3F800000),
        ("((float4 *)x)[1].y", "f4", 5),
        ("((float3 *)x)[1][2]", "f4", 6),
        ("(x[2]@3)[1]", "f4", 3),
        ("x != y && x != 0", "i4", 1),
        ("$exec", "u4", 0b1111),
    ],
)
def test_arithmetic_is_that_of_c(session, expression, dtype, expected):
    value = session.evaluate(expression)
    assert (value.dtype, value[0]) == (np.dtype(dtype), expected)


def test_inactive_lanes_are_masked_and_read_no_memory(session):
    value = session.evaluate("x[96 + $_lane]")
    assert value.tolist() == [96, 97, 98, 99] + [None] * 28


def test_an_array_gains_an_axis(session):
    value = session.evaluate("x[$_lane]@2")
    assert value.shape == (32, 2)
    assert_array_equal(value.compressed(), [0, 1, 1, 2, 2, 3, 3, 4])


def test_registers_join_into_pairs_and_split_into_lanes(session):
    scalars, vgprs = session.registers().scalars.tolist(), session.registers().vgprs.tolist()
    assert session.evaluate("$s[30:31]")[0] == scalars[31] << 32 | scalars[30]
    assert session.evaluate("$v[0:1]")[2] == vgprs[1][2] << 32 | vgprs[0][2]
    assert session.evaluate("$v1[3]")[0] == vgprs[1][3]


def test_scratch_differs_from_lane_to_lane(session):
    """At -O0 the variable `i` is somewhere in the frame."""
    frame = session.evaluate("*(private int *)$s33@12")[:4]
    assert [96, 97, 98, 99] in frame.T.tolist()


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("", "incomplete"),
        ("1 +", "incomplete"),
        ("1 ` 2", "syntax error at '` 2'"),
        ("n = 3", "assignment is not allowed"),
        ('__import__("os")', "syntax error"),
        ("exit(1)", "cannot call 'exit'"),
        ("nope", "no variable 'nope' is in scope"),
        ("$v300", r"this wave has \$v0 to"),
        ("$s106", r"\$s0 to \$s105"),
        ("$what", "no register"),
        ("n / 0", "division by zero"),
        ("a % 2", "needs integers"),
        ("x * 2", "to a pointer"),
        ("x[0.5]", "must be an integer"),
        ("x[100]", "0x"),
        ("n[0]", "cannot index"),
        ("$v0[32]", "outside 0 to 31"),
        ("*a", "not a pointer"),
        ("*(void *)x", "void pointer"),
        ("&1", "in memory"),
        ("n.x", "no member 'x'"),
        ("(unsigned float)1", "not a type"),
        ("as_double(1)", "4 bytes"),
        ("09", "octal"),
        ("99999999999999999999", "64 bits"),
        ("*x@0", "positive"),
        ("*x@1000000000", "limit"),
        ("-" * 1900 + "1", "nested too deeply"),
        ("1+" * 2000 + "1", "at most"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_expression_says_why(session, expression, reason):
    with pytest.raises(InputError, match=reason):
        session.evaluate(expression)


TOKENS = """x n a i 0 1 -1 2.5 $v0 $s[0:3] $pc $ ( ) [ ] * & @ + - / % << ? : . , (float4)
(local int*) (void) (half) (int[0]) sizeof threadIdx abs( get_local_id( as_float4( {int} .xy"""


@settings(max_examples=500, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(TOKENS.split()), min_size=1, max_size=6),
    st.sampled_from(["p", "x", "lanes", "ptype"]),
)
def test_any_expression_gives_text_or_a_one_line_reason(session, tokens, command):
    try:
        assert session.execute(f"{command} {' '.join(tokens)}")
    except InputError as error:
        assert len(str(error).splitlines()) == 1


def test_struct_arguments_have_members(tmp_path):
    source = """
    struct Job { float *data; short size[2]; int low : 3; unsigned high : 5; };
    __global__ void k(Job job, int local) { job.data[0] = local; }
    """
    job = {"data": np.array([1.5], np.float32), "size": [3, -4], "low": -2, "high": 17}
    launch = kernel_of(tmp_path, "k.hip", source).launch(job, 9, groups=1, group_size=1)
    with launch.debug() as session:
        assert session.evaluate("*job.data + job.size[1] + local")[0] == 6.5
        assert session.evaluate("job.low * 100 + (int)job.high")[0] == -183
        assert session.evaluate("job")["high"].tolist() == [17] + [None] * 31
        assert "size = {3, -4}, low = -2, high = 17}" in session.execute("print job")
