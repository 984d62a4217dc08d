"""From a DWARF location to the pieces of a term.

Upstream LLVM has no way to say "this lane of this register", so its locations cannot be taken
literally. It appends `constant, swap, xderef` to name an address space, which makes every location
look like one in memory. With that mark removed, what was computed from the frame base or from a
symbol is an address, and anything else is the value itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from wavedbg.debugger.calls.prologues import FRAME_POINTER, STACK_POINTER
from wavedbg.debugger.calls.stack import StackFrame
from wavedbg.debugger.expressions import building
from wavedbg.debugger.expressions.terms import Computed, InMemory, Known, Missing, Piece, Term
from wavedbg.program.datatypes import Array, DataType, Struct
from wavedbg.program.debuginfo.variables import Operation, Recipe, Variable
from wavedbg.target import Probe, Space
from wavedbg.target.probes import Constant, LaneIndex, Load, ScalarRegister, Type, VectorRegister

OPTIMISED_OUT = "optimised out here"
PART_MISSING = "part of it is optimised out here"

_STACK_POINTER, _FRAME_BASE = ScalarRegister(STACK_POINTER), ScalarRegister(FRAME_POINTER)
_LDS_MARK = Operation("const", (3,))
_LDS = Constant(Type.U64, *_LDS_MARK.operands)
_UNSIGNED = {
    "plus": "+",
    "minus": "-",
    "mul": "*",
    "mod": "%",
    "and": "&",
    "or": "|",
    "xor": "^",
    "shl": "<<",
    "shr": ">>",
}
_SIGNED = {
    "div": "/",
    "shra": ">>",
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
}


class Unavailable(Exception):
    """Carries the reason."""


@dataclass(frozen=True)
class Context:
    """What a location is relative to."""

    load_address: int
    frame_base: Recipe = ()
    frame: StackFrame | None = None  # None for whichever wave arrives, as in a condition
    in_prologue: bool = False


def register_of(number: int) -> ScalarRegister | VectorRegister | None:
    if 32 <= number < 96 or 1088 <= number < 1130:
        return ScalarRegister(number - (32 if number < 96 else 1024))
    if 1536 <= number < 1792 or 2560 <= number < 2816:  # in wave32, and in wave64
        return VectorRegister(number % 256)
    return None


def is_in_lds(recipe: Recipe) -> bool:
    """The address in such a location is a placeholder."""
    return len(recipe) > 1 and recipe[0].name == "addr" and recipe[1] == _LDS_MARK


def locate(variable: Variable, recipe: Recipe, context: Context) -> Term:
    size, name = variable.type.size, variable.name
    # What is too large for its register, and not in pieces, is in the scratch that it points to.
    indirect = _is_large(variable.type) and not any("piece" in step.name for step in recipe)
    pieces: list[Piece] = []
    for steps, wanted, skipped in _split(recipe, size):
        try:
            found = _Machine(context).run(steps, wanted + skipped, indirect) if steps else None
        except Unavailable as why:
            found = Missing(wanted + skipped, name, str(why))
        got = max(0, found.size - skipped) if found else 0
        pieces += [found.cut(skipped, got)] if found and got else []
        pieces += [Missing(wanted - got, name, PART_MISSING)] if got < wanted else []
    if rest := max(0, size - sum(piece.size for piece in pieces)):
        pieces.append(Missing(rest, name, PART_MISSING))
    return Term(variable.type, tuple(pieces)).part(variable.type, 0)


def _is_large(kind: DataType) -> bool:
    is_aggregate = isinstance(kind, Struct) or (isinstance(kind, Array) and not kind.is_vector)
    return is_aggregate and kind.size > Type.U32.size


def _split(recipe: Recipe, size: int) -> Iterator[tuple[Recipe, int, int]]:
    """Each piece's steps, its size, and the bytes to skip at the start of what they locate."""
    first = 0
    for index, (name, operands) in enumerate(recipe):
        if name == "piece":
            yield recipe[first:index], operands[0], 0
        elif name == "bit_piece" and not operands[0] % 8 and not operands[1] % 8:
            yield recipe[first:index], operands[0] // 8, operands[1] // 8
        else:
            continue
        first = index + 1
    if not first:
        yield recipe, size, 0


@dataclass(frozen=True)
class _Entry:
    probe: Probe  # a U64
    bits: int | None = None  # how many are known, if it came from a register
    space: Space | None = None  # if it is an address
    register: Probe | None = None  # if it is just that

    def signed(self) -> Probe:
        return building.convert(building.field(self.probe, 0, self.bits or 64, True), Type.I64)


class _Machine:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._stack: list[_Entry] = []
        self._marked = False

    def run(self, steps: Recipe, size: int, indirect: bool) -> Piece:
        if steps[0].name == "implicit_value":
            return Known(bytes(steps[0].operands)[:size])
        try:
            for step in steps:
                self._step(step)
            top = self._stack.pop()
        except (IndexError, ValueError):
            raise Unavailable("its DWARF location is malformed") from None
        if Operation("stack_value") in steps:
            return self._value(top, size)
        if top.space or indirect or top.bits is None:  # a kernel's own frame is at address 0
            return InMemory(size, top.space or Space.SCRATCH, top.probe)
        return self._value(top, size)

    def _value(self, entry: _Entry, size: int) -> Piece:
        if entry.space is Space.SCRATCH and size == Type.U64.size:
            return Computed(size, building.binary(entry.probe, "+", Space.SCRATCH.aperture))
        return Computed(min(size, (entry.bits or 64) // 8), entry.register or entry.probe)

    def _step(self, step: Operation) -> None:
        stack = self._stack
        match step:
            case "const", (value,):
                stack.append(_Entry(Constant(Type.U64, value % 2**64)))
            case "addr", (address,):
                probe = Constant(Type.U64, self._context.load_address + address)
                stack.append(_Entry(probe, space=Space.GLOBAL))
            case "fbreg", (offset,):
                stack.append(_plus(self._frame_base(), offset))
            case "regx", (number,):
                stack.append(self._register(number))
            case "bregx", (number, offset):
                stack.append(_plus(self._register(number), offset))
            case "plus_uconst", (offset,):
                stack.append(_plus(stack.pop(), offset))
            case "convert", (bits, signed):
                stack.append(_converted(stack.pop(), bits, bool(signed)))
            case "swap", _:
                stack += stack.pop(), stack.pop()
            case "dup" | "over", _:
                stack.append(stack[-1 if step.name == "dup" else -2])
            case "xderef", _:
                if stack.pop(-2).probe == _LDS and stack[-1].bits is None:
                    stack.append(replace(stack.pop(), space=Space.LDS))
                self._marked = True
            case "deref" | "deref_size", sizes:
                stack.append(self._load(stack.pop(), *sizes))
            case "not" | "neg", _:
                top = stack.pop()
                inverted = building.binary(top.probe, "^", 2**64 - 1)
                stack.append(_plus(_Entry(inverted, top.bits), step.name == "neg"))
            case name, _ if name in _UNSIGNED or name in _SIGNED:
                stack.append(_combined(stack.pop(-2), name, stack.pop()))
            case name, _ if name != "stack_value":
                raise Unavailable(f"its location needs DW_OP_{name}, which is not supported")

    def _load(self, address: _Entry, size: int = 4) -> _Entry:
        """After the mark it follows a pointer to the variable; before, it reads a spill slot."""
        if size not in building.UNSIGNED:
            raise ValueError(size)
        space = address.space or Space.SCRATCH
        loaded = building.bits_of(Load(building.UNSIGNED[size], space, address.probe))
        return _Entry(loaded, space=Space.SCRATCH) if self._marked else _Entry(loaded, 8 * size)

    def _frame_base(self) -> _Entry:
        if self._context.in_prologue:
            raise Unavailable("the prologue has not finished")
        match self._context.frame_base:
            case []:
                return _Entry(Constant(Type.U64, 0), space=Space.SCRATCH)
            case [("regx", (number,))]:
                return replace(self._register(number), space=Space.SCRATCH)
        raise Unavailable("its function's frame base is of an unsupported kind")

    def _register(self, number: int) -> _Entry:
        register, frame = register_of(number), self._context.frame
        if register is None:
            raise Unavailable(f"it is in DWARF register {number}, which is not supported")
        if frame and register in (_FRAME_BASE, _STACK_POINTER):
            recovered = frame.frame_base if register == _FRAME_BASE else frame.stack_pointer
            if recovered is not None and self._context.frame_base == (("regx", (number,)),):
                return _Entry(Constant(Type.U64, recovered), 32)
        if frame and not frame.live:
            raise Unavailable("its register is not live in an outer frame")
        return _Entry(building.bits_of(register), 32, register=register)


def _plus(entry: _Entry, offset: int) -> _Entry:
    if not offset:
        return entry
    return _Entry(building.binary(entry.probe, "+", offset % 2**64), entry.bits, entry.space)


def _converted(entry: _Entry, bits: int, signed: bool) -> _Entry:
    probe = entry.probe
    if bits == 1 and isinstance(entry.register, ScalarRegister):  # a truth value is a lane mask
        upper = building.bits_of(ScalarRegister(entry.register.code + 1))
        mask = building.binary(probe, "|", building.binary(upper, "<<", 32))
        probe = building.binary(mask, ">>", building.bits_of(LaneIndex()))
    if entry.bits is not None and entry.bits < min(bits, 64):  # its upper half is elsewhere
        return entry
    return _Entry(building.field(probe, 0, min(bits, 64), signed), 64)


def _combined(left: _Entry, name: str, right: _Entry) -> _Entry:
    bits = max((entry.bits for entry in (left, right) if entry.bits), default=None)
    if name in _SIGNED:
        a, b = (replace(entry, bits=entry.bits or bits).signed() for entry in (left, right))
        return _Entry(building.convert(building.binary(a, _SIGNED[name], b), Type.U64), bits)
    a = building.field(left.probe, 0, bits or 64) if name in ("shr", "mod") else left.probe
    return _Entry(building.binary(a, _UNSIGNED[name], right.probe), bits, left.space or right.space)
