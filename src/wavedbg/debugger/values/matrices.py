"""The operands of WMMA instructions, gathered from their lanes into matrices."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavedbg.debugger.expressions.datum import Datum
from wavedbg.debugger.scope import Scope, Value
from wavedbg.errors import InputError
from wavedbg.isa import Instruction, Kind, decode, matrices
from wavedbg.isa.matrices import SIDE, Layout, Place, Product
from wavedbg.isa.operands import register_text
from wavedbg.program.datatypes import Array, Encoding, Number

ROLES = ("a", "b", "c", "d")
FACTORS = ("f16", "bf16", "i8", "u8", "i4", "u4", "fp8", "bf8")
SUMS = ("f32", "f16", "bf16", "i32")

_OPERANDS = {"a": "src0", "b": "src1", "c": "src2", "d": "dst"}


@dataclass(frozen=True, eq=False)
class Matrix:
    """D = A B + C. Floats of any width are given as float32, and integers as int32."""

    role: str
    source: str  # the registers or expression
    element: str  # such as `f16`
    values: NDArray[Any]  # by row, then column
    note: str = ""


def matrices_at_pc(scope: Scope) -> list[Matrix]:
    pc = scope.registers.pc
    products = dict(_products(scope))
    if pc in products:
        return [_operand(scope, products[pc], role) for role in "abc"]
    if earlier := [address for address in products if address < pc]:
        return [_operand(scope, products[max(earlier)], "d")]
    raise InputError("no WMMA instruction is at or before the pc; name a role and an expression")


def matrix_of(scope: Scope, role: str, expression: str, element: str | None) -> Matrix:
    """What the value does not say of its layout, the nearest instruction that it fits does."""
    if role not in ROLES:
        raise InputError(f"'{role}' is not a role; they are {', '.join(ROLES)}")
    value, pc = scope.value(expression), scope.registers.pc
    choices = FACTORS if role in "ab" else SUMS
    element = element or _float_element(value)
    if element not in (None, *choices):
        raise InputError(f"the elements of {role.upper()} are one of {', '.join(choices)}")
    for _, instruction in sorted(_products(scope), key=lambda found: abs(found[0] - pc)):
        own = _element(instruction, role)
        fits = 4 * instruction.operands[_OPERANDS["d" if role == "c" else role]].dwords
        if fits == value.type.size and _family(element or own) == _family(own):
            return _gather(value, expression, role, element or own, _layout(scope, instruction))
    element = element or choices[0]
    factor, total = (_family(element), "f32") if role in "ab" else ("f16", element)
    product = Product(factor, factor, total, SIDE, sparse=False)
    layout = Layout(product, scope.image.code.arch, scope.image.wave_size)
    return _gather(value, expression, role, element, layout)


def _products(scope: Scope) -> Iterator[tuple[int, Instruction]]:
    image = scope.image
    for function in image.launch.kernel.functions():
        for listed in image.instructions(image.base + function.address, image.base + function.end):
            if matrices.is_product(listed.text.partition(" ")[0]):
                yield listed.address, decode(listed.encoding, 0, image.code.arch, image.wave_size)


def _layout(scope: Scope, instruction: Instruction) -> Layout:
    return Layout.of(instruction, scope.image.code.arch, scope.image.wave_size)


def _element(instruction: Instruction, role: str) -> str:
    product = matrices.product(instruction.name)
    element = {"a": product.a, "b": product.b}.get(role, product.d)
    signed = instruction.fields.get("neg_lo", 0) >> ROLES.index(role) & 1
    return element.replace("iu", "i" if signed else "u")


def _family(element: str) -> str:
    """As mnemonics spell it."""
    return f"iu{element[1:]}" if element in ("i8", "u8", "i4", "u4") else element


def _float_element(value: Value) -> str | None:
    element = value.type.element if isinstance(value.type, Array) else None
    if not isinstance(element, Number) or not element.is_float:
        return None
    return f"{'b' * (element.encoding is Encoding.BFLOAT)}f{8 * element.size}"


def _operand(scope: Scope, instruction: Instruction, role: str) -> Matrix:
    layout, element = _layout(scope, instruction), _element(instruction, role)
    accumulates_in_place = layout.product.sparse and role == "c"
    operand = instruction.operands[_OPERANDS["d" if accumulates_in_place else role]]
    if operand.kind is not Kind.VECTOR:
        is_float = operand.kind is Kind.FLOAT
        number = np.uint64(operand.value).view(np.float64) if is_float else operand.value
        if element == "i32" or is_float:
            values = np.full((SIDE, SIDE), number, np.int32 if element == "i32" else np.float32)
        else:
            values = _decoded(
                np.full((SIDE, SIDE), number % (1 << matrices.width(element))), element
            )
        return Matrix(role, "a constant", element, values)
    source = register_text("$v", operand.value, operand.dwords)
    matrix = _gather(scope.value(source), source, role, element, layout)
    if layout.product.sparse and role == "a":
        indices = scope.value(f"$v{instruction.operands['src2'].value}")
        return _expanded(matrix, _fields(_lanes(indices), matrix.values.shape, layout.index, 2))
    return matrix


def _expanded(kept: Matrix, indices: NDArray[Any]) -> Matrix:
    """A sparse A, with its zeros."""
    rows, columns = np.indices(kept.values.shape)
    dense = np.zeros((SIDE, 2 * kept.values.shape[1]), kept.values.dtype)
    np.add.at(dense, (rows, columns // 2 * 4 + indices), kept.values)
    return Matrix(kept.role, kept.source, kept.element, dense)


def _gather(value: Value, source: str, role: str, element: str, layout: Layout) -> Matrix:
    product, width, lanes = layout.product, matrices.width(element), _lanes(value)
    shape, place = {
        "a": ((SIDE, product.kept), layout.a),
        "b": ((product.depth, SIDE), layout.b),
    }.get(role, ((SIDE, SIDE), layout.d))
    needed = 4 * (1 + max(place(*index).register for index in np.ndindex(shape)))
    if value.type.size != needed:
        raise InputError(
            f"{role.upper()} of {element} takes {needed} bytes a lane here, not {value.type.size}"
        )
    note = ""
    if role in "ab" and layout.is_replicated:
        differing = [lane for lane, bits in enumerate(lanes) if bits != lanes[lane % SIDE]]
        note = (
            f"lane {differing[0]} is not a copy of lane {differing[0] % SIDE}" if differing else ""
        )
    return Matrix(
        role, source, element, _decoded(_fields(lanes, shape, place, width), element), note
    )


def _lanes(value: Value) -> list[int]:
    """Each lane's bytes as one integer."""
    lanes = []
    for datum in value.read(range(value.scope.image.wave_size)).values():
        if not isinstance(datum, Datum):
            raise InputError(datum)
        lanes.append(datum.whole().unsigned)
    return lanes


def _fields(
    lanes: list[int], shape: tuple[int, ...], place: Callable[[int, int], Place], width: int
) -> NDArray[np.int64]:
    places = (place(*index) for index in np.ndindex(shape))
    fields = [lanes[lane] >> 32 * word + bit & (1 << width) - 1 for word, lane, bit in places]
    return np.array(fields, np.int64).reshape(shape)


def _decoded(bits: NDArray[Any], element: str) -> NDArray[Any]:
    width = matrices.width(element)
    match element:
        case "f32" | "bf16":
            return np.asarray(bits << 32 - width, np.uint32).view(np.float32)
        case "f16" | "bf8":  # which is the upper half of an f16
            return np.asarray(bits << 16 - width, np.uint16).view(np.float16).astype(np.float32)
        case "fp8":  # four bits of exponent and no infinity
            real = _decoded((bits & 0x80) << 8 | (bits & 0x7F) << 7, "f16") * np.float32(256)
            return np.where(bits & 0x7F == 0x7F, np.float32(math.nan), real)
    sign = bits >> width - 1 << width if element.startswith("i") else 0
    return np.asarray(bits - sign, np.int32)
