"""Host memory in traced code. An address is a uniform U64."""

import ctypes
from typing import Any

from wavedbg.jit.control import only_if
from wavedbg.jit.function import current
from wavedbg.jit.values import U32, U64, UNIFORM, UNSIGNED, Bool, Integer, N, V, Value


def load(kind: type[V], address: U64, lanes: int = UNIFORM) -> V:
    operation = f"load {kind.llvm_type(lanes)}, ptr {_pointer(address)}, align 1"
    return kind.named(current().evaluate(operation), lanes)


def store(address: U64, value: Value) -> None:
    # Volatile, or LLVM turns load, select and store into a masked store, which is far slower.
    current().do(f"store volatile {value}, ptr {_pointer(address)}, align 1")


def gather(kind: type[V], base: U64, offsets: U32) -> V:
    """Load each lane from its own byte offset, which is below 2**31."""
    function, lanes = current(), offsets.lanes
    if lanes == UNIFORM:
        return load(kind, base + U64(offsets))
    result, pointers, mask = kind.llvm_type(lanes), f"<{lanes} x ptr>", Bool(True).spread(lanes)
    callee = f"{result} @llvm.masked.gather.{kind.mangled(lanes)}.v{lanes}p0"
    function.declare(f"declare {callee}({pointers}, {mask.ir_type}, {result})")
    each = function.compute(f"getelementptr i8, ptr {_pointer(base)}, {offsets}")
    operation = f"call {callee}({pointers} align 1 {each}, {mask}, {result} poison)"
    return kind.named(function.evaluate(operation), lanes)


def spilled(value: Value) -> U64:
    """The address of a copy on the stack."""
    slot = current().slot(value.ir_type)
    address = U64.computed(f"ptrtoint ptr {slot} to i64", UNIFORM)
    store(address, value)
    return address


def reserved(size: int) -> U64:
    """The address of some bytes on the stack, starting on a cache line."""
    slot = current().slot(f"[{size} x i8], align 64")
    return U64.computed(f"ptrtoint ptr {slot} to i64", UNIFORM)


def permute(value: V, sources: U32) -> V:
    """Each lane takes the lane that `sources` names for it, wrapping around the lanes."""
    if value.lanes == UNIFORM:
        return value
    offsets = (sources & (value.lanes - 1)) * (value.width // 8)
    return gather(type(value), spilled(value), offsets)


def copy(destination: U64, source: U64, size: U64 | int) -> None:
    callee = "void @llvm.memcpy.p0.p0.i64"
    current().declare(f"declare {callee}(ptr, ptr, i64, i1)")
    pointers = f"ptr {_pointer(destination)}, ptr {_pointer(source)}"
    current().do(f"call {callee}({pointers}, {U64(size)}, i1 false)")


def clear(address: U64, size: U64 | int) -> None:
    callee = "void @llvm.memset.p0.i64"
    current().declare(f"declare {callee}(ptr, i8, i64, i1)")
    # For no bytes the C library makes a masked store, which is very slow on an untouched page.
    for _ in only_if(U64(size) != 0):
        current().do(f"call {callee}(ptr {_pointer(address)}, i8 0, {U64(size)}, i1 false)")


def compare_exchange(address: U64, expected: N, desired: N) -> Bool:
    """Atomically store `desired` if memory holds `expected`, and say whether it did."""
    operation = f"cmpxchg ptr {_pointer(address)}, {expected}, {desired} seq_cst seq_cst"
    outcome = current().evaluate(operation)
    return Bool.computed(f"extractvalue {{{expected.ir_type}, i1}} {outcome}, 1", UNIFORM)


def fetch_add(address: U64, amount: N) -> N:
    operation = f"atomicrmw add ptr {_pointer(address)}, {amount} seq_cst"
    return amount.named(current().evaluate(operation))


def prefetch(address: U64) -> None:
    """Of any address, even one that is not mapped."""
    callee = "void @llvm.prefetch.p0"
    current().declare(f"declare {callee}(ptr, i32, i32, i32)")
    current().do(f"call {callee}(ptr {_pointer(address)}, i32 0, i32 3, i32 1)")


def fence() -> None:
    current().do("fence seq_cst")


def embedded(data: bytes) -> U64:
    """The address of a copy that is kept with the code."""
    return U64.computed(f"ptrtoint ptr {current().constant(data)} to i64", UNIFORM)


def string(text: str) -> U64:
    return embedded(text.encode() + b"\0")


class View:
    """A ctypes structure or array at an address, whose members read and write as lane values."""

    layout: Any
    address: U64

    def __init__(self, layout: type, address: U64) -> None:
        vars(self).update(layout=layout, address=address)

    def __getattr__(self, name: str) -> Any:
        return self.member(name).get()

    def __setattr__(self, name: str, value: Integer | Bool | int) -> None:
        self.member(name).set(value)

    def __getitem__(self, index: Integer | int) -> Any:
        return self.element(index).get()

    def __setitem__(self, index: Integer | int, value: Integer | Bool | int) -> None:
        self.element(index).set(value)

    def member(self, name: str) -> "View":
        offset = getattr(self.layout, name).offset
        return View(dict(self.layout._fields_)[name], self.address + offset)

    def element(self, index: Integer | int) -> "View":
        layout = self.layout._type_
        return View(layout, self.address + U64(index) * ctypes.sizeof(layout))

    def in_lanes(self, lanes: int) -> Integer:
        """An array's first elements, one to a lane."""
        return load(_integer_for(self.layout._type_), self.address, lanes)

    def get(self) -> "Integer | View":
        if issubclass(self.layout, ctypes.Structure | ctypes.Array):
            return self
        return load(_integer_for(self.layout), self.address)

    def set(self, value: Integer | Bool | int) -> None:
        store(self.address, _integer_for(self.layout)(value))


class Constants:
    """A ctypes structure or array that reads as a View does, but is known while tracing."""

    def __init__(self, data: Any) -> None:
        self._data = data

    def __getattr__(self, name: str) -> Any:
        return self._wrap(getattr(self._data, name), dict(self._data._fields_)[name])

    def __getitem__(self, index: Integer | int) -> Any:
        position = U32(index).known
        return self._wrap(self._data[position], self._data._type_)

    def in_lanes(self, lanes: int) -> Integer:
        return _integer_for(self._data._type_).each(self._data[:lanes])

    @staticmethod
    def _wrap(member: Any, layout: type) -> "Integer | Constants":
        return _integer_for(layout)(member) if isinstance(member, int) else Constants(member)


def _integer_for(layout: Any) -> type[Integer]:
    return UNSIGNED[8 * ctypes.sizeof(layout)]


def _pointer(address: U64) -> str:
    return current().compute(f"inttoptr {address} to ptr")
