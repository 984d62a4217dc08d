"""DWARF locations in forms that compilers seldom give on demand, read in a real wave."""

import numpy as np
import pytest

from tests.support.sessions import kernel_of, saxpy
from wavedbg.debugger.names.dwarf import Context, locate
from wavedbg.debugger.names.lexical import LexicalScope
from wavedbg.debugger.names.storage import Storage
from wavedbg.debugger.scope import Value
from wavedbg.program.datatypes import BOOL, HALF, INT, LONG, UCHAR, array_of
from wavedbg.program.debuginfo.variables import Operation, Role, Variable

V1, V2, S20, S70 = 1537, 2562, 52, 1094  # v2 by its number in wave64
MARK = "const 5, swap, xderef"


@pytest.fixture(scope="module")
def session():
    with saxpy().debug() as session:
        session.assign("$v1 = -7 * $lane, $v2 = 0x3e000000", all_lanes=True)
        session.assign("$s20 = 8, $s21 = 0, $s70 = 9, *(private int *)12 = 44", all_lanes=True)
        session.assign("*(private int *)16 = 12", all_lanes=True)
        yield session


def read(session, kind, text):
    steps = [step.split() for step in text.split(",")]
    recipe = tuple(Operation(name, tuple(map(int, operands))) for name, *operands in steps)
    context = Context(0, (Operation("regx", (S20,)),))
    term = locate(Variable("v", kind, Role.LOCAL), recipe, context)
    return Value(session._scope(), term).datum(3)


@pytest.mark.parametrize(
    ("kind", "recipe", "expected"),
    [
        (INT, f"bregx {V1} 0, {MARK}", -21),
        (INT, f"bregx {V1} 1, const 3, div, {MARK}, stack_value", -6),
        (INT, f"bregx {V1} 0, const 1, shra, stack_value", -11),
        (INT, f"bregx {V1} 0, const 28, shr, stack_value", 15),
        (INT, f"bregx {V1} 0, bregx {S70} 0, mul, neg, stack_value", 189),
        (LONG, f"bregx {V1} 0, convert 32 1, convert 64 1, const 2, mul, stack_value", -42),
        (LONG, f"bregx {V1} 0, convert 32 0, convert 64 0, stack_value", 2**32 - 21),
        (UCHAR, f"bregx {V1} 0, convert 32 0, convert 8 0, stack_value", 235),
        (BOOL, f"bregx {V1} 0, const 0, lt, stack_value", True),
        (BOOL, f"bregx {S20} 0, convert 1 0, convert 8 0, stack_value", True),  # bit 3 of a mask
        (HALF, f"regx {V2}, bit_piece 16 16", 1.5),
        (LONG, f"regx {S70}, piece 4, const 1, stack_value, piece 4", 2**32 + 9),
        (INT, f"fbreg 4, {MARK}", 44),
        (INT, f"fbreg 4, deref, {MARK}", 44),  # spilled
        (INT, f"fbreg 8, {MARK}, deref", 44),  # behind a pointer
        (array_of(INT, 2), f"bregx {S70} 3, {MARK}", [44, 12]),  # too large to be the register
        (INT, "implicit_value 1 2 0 0", 513),
    ],
)
def test_a_location_gives_the_lanes_value(session, kind, recipe, expected):
    assert np.array_equal(read(session, kind, recipe).to_numpy(), expected)


@pytest.mark.parametrize(
    ("kind", "recipe", "reason"),
    [
        (LONG, f"piece 4, bregx {V1} 0, piece 4", "part of it is optimised out"),
        (LONG, f"bregx {V1} 0, {MARK}", "part of it is optimised out"),
        (INT, "entry_value, stack_value", "DW_OP_entry_value, which is not supported"),
        (INT, "regx 3000", "register 3000"),
        (INT, "plus", "malformed"),
    ],
)
def test_what_cannot_be_known_says_why(session, kind, recipe, reason):
    assert reason in read(session, kind, recipe).gap().reason


def test_a_location_that_covers_only_the_load_of_its_register_is_not_believed(tmp_path):
    source = 'kernel void k() { __asm__("v_mov_b32 v1, 5\\n v_add_nc_u32 v1, 1, v1" ::: "v1"); }'
    with kernel_of(tmp_path, "k.cl", source).launch(groups=1, group_size=1).debug() as session:
        image, code = session._scope().image, session.disassemble(session.pc, session.pc + 64)
        first = next(item.address for item in code if "v1, 5" in item.text) - image.base

    def is_missing(span):
        variable = Variable("v", INT, Role.LOCAL, ranges=((span, (Operation("regx", (V1,)),)),))
        return bool(Storage(LexicalScope(image, span.start, None), None).term(variable).absence)

    assert is_missing(range(first, first + 4))
    assert not is_missing(range(first + 4, first + 8))  # an update still holds the old value
