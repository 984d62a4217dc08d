"""Where a function keeps its caller's registers, at each of its instructions.

The compilers give no unwind information, so this follows the few instructions that move a return
address or a stack pointer: copies and sums of SGPRs, and spills to VGPR lanes and to scratch.
A call spoils nothing here, since the compiler may know which registers its callee leaves alone.
"""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from wavedbg import isa
from wavedbg.isa import Instruction, Kind, Operand, Scalar
from wavedbg.program.flow import Graph

# The calling convention.
RETURN_ADDRESS = (30, 31)
STACK_POINTER = 32
FRAME_POINTER = 33
FOLLOWED_SGPRS = range(30, 56)  # those that a function may save and restore
_FIRST_PRESERVED_VGPR = 40

CALLS = ("s_swappc_b64", "s_call_b64")
_ADDS = ("s_add_i32", "s_add_u32", "s_add_co_i32", "s_add_co_u32")
_SHORT_ADDS = ("s_addk_i32", "s_addk_co_i32")


class Base(Enum):
    """What a sum starts from, if not from an SGPR as it was on entry."""

    ZERO = auto()
    ALIGNED = auto()  # a frame pointer that was rounded up


class Sum(NamedTuple):
    base: int | Base
    offset: int = 0

    def plus(self, more: int) -> "Sum":
        return Sum(self.base, (self.offset + more) % 2**32)


class Lane(NamedTuple):
    holder: int | Sum  # a VGPR, or the address of its copy in scratch
    lane: int


class Save(NamedTuple):
    """The store that keeps a VGPR for the caller."""

    pc: int
    address: Sum
    whole_wave: bool  # otherwise only the active lanes


Home = int | Lane  # an SGPR, or a lane
Facts = Mapping[Home, Sum]

_ALL_LANES = Sum(Base.ZERO, 2**32 - 1)


class Prologue:
    def __init__(self, code: Mapping[int, Instruction], graph: Graph, wave_size: int) -> None:
        self._code = code
        self._wave_size = wave_size
        self._facts: dict[int, Facts] = {graph.entry: {n: Sum(n) for n in FOLLOWED_SGPRS}}
        self._spread(graph)
        self.saves = self._find_saves()

    def facts(self, pc: int) -> Facts:
        """What holds before an instruction, by whichever path it is reached."""
        return self._facts.get(pc, {})

    def _spread(self, graph: Graph) -> None:
        pending = {graph.entry}
        while pending:
            pending.remove(pc := min(pending))
            after = self._apply(self._code[pc], self._facts[pc]) if pc in self._code else {}
            for successor in graph.successors(pc):
                known = self._facts.get(successor)
                common = after if known is None else dict(known.items() & after.items())
                if common != known:
                    self._facts[successor] = common
                    pending.add(successor)

    def _apply(self, instruction: Instruction, facts: Facts) -> Facts:
        made = _made(instruction, facts)
        written = isa.writes(instruction, self._wave_size)
        sgprs = {number for kind, number in written if kind is Kind.SCALAR}
        holders: set[int | Sum] = {number for kind, number in written if kind is Kind.VECTOR}
        lane = None
        if instruction.name == "v_writelane_b32":
            lane, holders = _lane(instruction, "dst"), set()
        elif instruction.name == "scratch_store_b32" and (slot := _slot(instruction, facts)):
            holders.add(slot)
        if FRAME_POINTER in sgprs and instruction.name.startswith("s_and_"):
            made = {FRAME_POINTER: Sum(Base.ALIGNED)}
        lost = {
            home
            for home in facts
            if (home in sgprs if isinstance(home, int) else home == lane or home.holder in holders)
        }
        if not lost and not made:
            return facts
        return {home: value for home, value in facts.items() if home not in lost} | made

    def _find_saves(self) -> dict[int, Save]:
        """A VGPR is saved if the first thing that the function does with it is to store it."""
        saves, used = {}, set[isa.Register]()
        for pc, instruction in self._code.items():
            facts = self.facts(pc)
            if instruction.name == "scratch_store_b32" and (slot := _slot(instruction, facts)):
                number = instruction.operands["data"].value
                if number >= _FIRST_PRESERVED_VGPR and (Kind.VECTOR, number) not in used:
                    saves[number] = Save(pc, slot, facts.get(Scalar.EXEC_LO) == _ALL_LANES)
                used.add(isa.Register(Kind.VECTOR, number))
            used |= isa.writes(instruction, self._wave_size)
        return saves


def _made(instruction: Instruction, facts: Facts) -> dict[Home, Sum]:
    name, operands = instruction.name, instruction.operands
    made: dict[Home, Sum | None] = {}
    if name in ("s_mov_b32", "s_mov_b64"):
        for index in range(operands["dst"].dwords):
            made[operands["dst"].value + index] = _value(operands["src0"], facts, index)
    elif name in _ADDS:
        first, second = (_value(operands[role], facts) for role in ("src0", "src1"))
        if first and second and second.base is Base.ZERO:
            made[operands["dst"].value] = first.plus(second.offset)
    elif name in _SHORT_ADDS and (first := facts.get(operands["dst"].value)):
        made[operands["dst"].value] = first.plus((instruction.fields["simm16"] ^ 0x8000) - 0x8000)
    elif name == "s_movk_i32":
        constant = (instruction.fields["simm16"] ^ 0x8000) - 0x8000
        made[operands["dst"].value] = Sum(Base.ZERO).plus(constant)
    elif name.startswith("s_or_saveexec") and _value(operands["src0"], facts) == _ALL_LANES:
        made[Scalar.EXEC_LO] = _ALL_LANES
    elif name == "v_writelane_b32" and (lane := _lane(instruction, "dst")):
        made[lane] = _value(operands["src0"], facts)
    elif name == "v_readlane_b32" and (lane := _lane(instruction, "src0")):
        made[operands["dst"].value] = facts.get(lane)
    elif name == "scratch_store_b32" and (slot := _slot(instruction, facts)):
        return _copied(facts, operands["data"].value, slot)
    elif name == "scratch_load_b32" and (slot := _slot(instruction, facts)):
        return _copied(facts, slot, operands["dst"].value)
    return {home: value for home, value in made.items() if value and _matters(home, value)}


def _matters(home: Home, value: Sum) -> bool:
    """Code at -O0 spills hundreds of constants and addresses, which would only slow this down."""
    return isinstance(home, int) or (isinstance(value.base, int) and value.offset == 0)


def _value(operand: Operand, facts: Facts, index: int = 0) -> Sum | None:
    if operand.kind is Kind.SCALAR:
        return facts.get(operand.value + index)
    if operand.kind in (Kind.INTEGER, Kind.LITERAL) and index == 0:
        return Sum(Base.ZERO).plus(operand.value)
    return None


def _lane(instruction: Instruction, role: str) -> Lane | None:
    selector = instruction.operands["src1"]
    vgpr = instruction.operands[role].value
    return Lane(vgpr, selector.value) if selector.kind is Kind.INTEGER else None


def _slot(instruction: Instruction, facts: Facts) -> Sum | None:
    """The scratch address of an access, if it is known and the same in every lane."""
    if "addr" in instruction.operands or "base" not in instruction.operands:
        return None
    base = _value(instruction.operands["base"], facts)
    return base.plus(instruction.fields.get("offset", 0)) if base else None


def _copied(facts: Facts, source: int | Sum, destination: int | Sum) -> dict[Home, Sum]:
    return {
        Lane(destination, home.lane): value
        for home, value in facts.items()
        if isinstance(home, Lane) and home.holder == source
    }
