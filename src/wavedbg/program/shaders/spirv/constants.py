"""The values of constants once they are specialised, which array lengths depend on."""

import operator
from collections.abc import Callable, Mapping

from wavedbg.errors import InputError
from wavedbg.program.shaders.spirv.module import Module
from wavedbg.program.shaders.spirv.numbers import Decoration, Op

Bits = int | tuple["Bits", ...]  # a scalar's bits, or the parts of a composite


def _quotient(a: int, b: int) -> int:
    """Towards zero. Division by zero is undefined, and Mesa makes it 0."""
    return b and abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


_UNSIGNED: dict[int, Callable[..., int]] = {
    Op.U_CONVERT: int,
    Op.I_ADD: operator.add,
    Op.I_SUB: operator.sub,
    Op.I_MUL: operator.mul,
    Op.U_DIV: _quotient,
    Op.U_MOD: lambda a, b: b and a % b,
    Op.NOT: operator.invert,
    Op.LOGICAL_NOT: operator.not_,
    Op.SELECT: lambda condition, a, b: a if condition else b,
    Op.SHIFT_RIGHT_LOGICAL: operator.rshift,
    Op.SHIFT_LEFT_LOGICAL: lambda a, b: a << b % 64,
    Op.BITWISE_XOR: operator.xor,
    Op.U_GREATER_THAN: operator.gt,
    Op.U_GREATER_THAN_EQUAL: operator.ge,
    Op.U_LESS_THAN: operator.lt,
    Op.U_LESS_THAN_EQUAL: operator.le,
    **dict.fromkeys((Op.BITWISE_OR, Op.LOGICAL_OR), operator.or_),
    **dict.fromkeys((Op.BITWISE_AND, Op.LOGICAL_AND), operator.and_),
    **dict.fromkeys((Op.I_EQUAL, Op.LOGICAL_EQUAL), operator.eq),
    **dict.fromkeys((Op.I_NOT_EQUAL, Op.LOGICAL_NOT_EQUAL), operator.ne),
}
_SIGNED: dict[int, Callable[..., int]] = {
    Op.S_CONVERT: int,
    Op.S_NEGATE: operator.neg,
    Op.S_DIV: _quotient,
    Op.S_REM: lambda a, b: b and a - b * _quotient(a, b),
    Op.S_MOD: lambda a, b: b and a % b,
    Op.SHIFT_RIGHT_ARITHMETIC: lambda a, b: a >> b % 64,
    Op.S_GREATER_THAN: operator.gt,
    Op.S_GREATER_THAN_EQUAL: operator.ge,
    Op.S_LESS_THAN: operator.lt,
    Op.S_LESS_THAN_EQUAL: operator.le,
}


class Constants:
    def __init__(self, module: Module, specialised: Mapping[int, bytes]) -> None:
        self._module = module
        self._specialised = specialised
        self._values: dict[int, Bits] = {}
        for constant, definition in module.definitions.items():  # each follows its operands
            if Op.CONSTANT_TRUE <= definition.op <= Op.SPEC_CONSTANT_OP:
                value = self._evaluate(constant)
                self._values |= {} if value is None else {constant: value}

    def get(self, constant: int) -> Bits | None:
        """None for what is no constant, or is one that we cannot work out."""
        return self._values.get(constant)

    def integer(self, constant: int) -> int:
        if not isinstance(value := self.get(constant), int):
            raise InputError(f"a size depends on constant %{constant}, which cannot be worked out")
        return value

    def _evaluate(self, constant: int) -> Bits | None:
        op, (kind, _, *operands) = self._module.definitions[constant]
        spec_id = self._module.decoration(constant, Decoration.SPEC_ID)
        if spec_id is not None and spec_id in self._specialised:
            given = int.from_bytes(self._specialised[spec_id], "little")
            return int(bool(given)) if self._width(kind) == 1 else given % 2 ** self._width(kind)
        match op:
            case Op.CONSTANT_TRUE | Op.SPEC_CONSTANT_TRUE:
                return 1
            case Op.CONSTANT_FALSE | Op.SPEC_CONSTANT_FALSE:
                return 0
            case Op.CONSTANT_NULL if self._module.definitions[kind].op < Op.TYPE_VECTOR:
                return 0
            case Op.CONSTANT | Op.SPEC_CONSTANT:
                bits = sum(word << 32 * index for index, word in enumerate(operands))
                return bits % (1 << self._width(kind))
            case Op.CONSTANT_COMPOSITE | Op.SPEC_CONSTANT_COMPOSITE:
                parts = tuple(self._values[each] for each in operands if each in self._values)
                return parts if len(parts) == len(operands) else None
            case Op.SPEC_CONSTANT_OP:
                return self._operate(operands[0], kind, operands[1:])
        return None

    def _operate(self, op: int, kind: int, operands: list[int]) -> Bits | None:
        if op == Op.COMPOSITE_EXTRACT:
            whole = self.get(operands[0])
            for index in operands[1:]:
                whole = whole[index] if isinstance(whole, tuple) else None
            return whole
        if op == Op.VECTOR_SHUFFLE:
            a, b = map(self.get, operands[:2])
            if isinstance(a, tuple) and isinstance(b, tuple):
                return tuple((a + b)[index % len(a + b)] for index in operands[2:])
        function = _UNSIGNED.get(op) or _SIGNED.get(op)
        if function is None or not all(operand in self._values for operand in operands):
            return None
        columns = [self._components(operand, signed=op in _SIGNED) for operand in operands]
        count = max(map(len, columns))
        rows = zip(*(column * (count // len(column)) for column in columns), strict=True)
        results = tuple(function(*row) % (1 << self._width(kind)) for row in rows)
        return results if count > 1 else results[0]

    def _components(self, constant: int, signed: bool) -> list[int]:
        value = self._values[constant]
        sign = 1 << self._width(self._module.type_of(constant)) - 1 if signed else 0
        parts = value if isinstance(value, tuple) else (value,)
        return [(part ^ sign) - sign for part in parts if isinstance(part, int)]

    def _width(self, kind: int) -> int:
        op, words = self._module.definitions[kind]
        if op == Op.TYPE_VECTOR:
            return self._width(words[1])
        return min(words[1], 64) if op in (Op.TYPE_INT, Op.TYPE_FLOAT) else 1
