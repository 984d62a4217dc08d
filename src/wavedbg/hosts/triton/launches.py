"""From a call of a Triton kernel to a launch."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavedbg import program
from wavedbg.api import Launch, arrays
from wavedbg.api.launch import launch_of
from wavedbg.errors import InputError
from wavedbg.hosts.triton.guest.calls import Argument, Binary, Call, Tensor
from wavedbg.program import Extent, Mapping, Parameter, ParameterKind, View, datatypes, limits
from wavedbg.program.abi import layout
from wavedbg.program.abi.adoption import with_empty_printf
from wavedbg.program.datatypes import DataType, Number
from wavedbg.program.kernel import kernels_of
from wavedbg.program.triton.ir import element_type

Bytes = NDArray[np.uint8]

_KEPT_ALIGNMENT = 256  # Triton compiles for how well each pointer is aligned
_ADDED = 2  # the scratch pointers after the script's own arguments


def load(binary: Binary) -> program.Kernel:
    code = program.CodeObject(binary.code, triton_ir=binary.ir)
    texts = {file: text.encode(errors="replace") for file, text in binary.sources.items()}
    code.debug.supply_sources(texts)
    (kernel,) = kernels_of(code)
    return kernel


def make_launch(
    kernel: program.Kernel, call: Call, regions: Sequence[Bytes], device: str
) -> Launch:
    """All of a tensor's storage can be reached, as on a GPU, but only its view has its name."""
    passed = [each for each in call.arguments if each.type != "constexpr"]
    slots = kernel.parameters
    if [slot.size for slot in slots] != [_type_of(each).size for each in passed]:
        raise InputError(f"{kernel.name} does not take its arguments as Triton 3.9's kernels do")
    blank: dict[str | int, object] = {slot.position: _blank(slot) for slot in slots}
    base = program.prepare(kernel, blank, call.groups, call.warps * kernel.wave_size, call.lds)
    memory = _Memory(call.regions, regions, keeps_addresses=bool(call.pointees))
    kernarg = _Kernarg(base)
    for argument, slot in zip(passed, slots, strict=True):
        kernarg.put(argument, slot.offset, memory.add(argument))
    for pointee in call.pointees:
        memory.add(pointee)
    constants = [each for each in call.arguments if each.type == "constexpr"]
    for constant in filter(_is_number, constants):
        kernarg.append(constant)
    shown = call.arguments[:-_ADDED]
    others = (mapping for mapping in base.mappings if mapping.address != base.kernarg_address)
    prepared = program.adopt(
        kernel,
        base.dispatch,
        (*others, kernarg.mapping(), *memory.mappings),
        (*memory.extents, *base.extents),
        kernarg_address=base.kernarg_address,
        parameters=kernarg.parameters([each.name for each in shown]),
        views=memory.views,
        labels={**{each.name: str(each.value) for each in constants}, **call.labels},
    )
    if base.printf is None:
        return launch_of(prepared, device)
    return Launch(lambda: with_empty_printf(prepared, layout.PRINTF), device)


class _Kernarg:
    """Constants are in the code. They go after the real arguments too, to be printed by name."""

    def __init__(self, launch: program.PreparedLaunch) -> None:
        self._address = launch.kernarg_address
        self._data = bytearray(next(m.data for m in launch.mappings if m.address == self._address))
        self._places: dict[str, tuple[int, DataType]] = {}

    def put(self, argument: Argument, offset: int, pointer: int | None = None) -> None:
        kind = _type_of(argument)
        data = _encoded(argument, kind) if isinstance(kind, Number) else _u64(pointer or 0)
        self._data[offset : offset + len(data)] = data
        self._places.setdefault(argument.name, (offset, kind))

    def append(self, constant: Argument) -> None:
        self._data += bytes(8)
        self.put(constant, len(self._data) - 8)

    def mapping(self) -> Mapping:
        return Mapping(self._address, np.frombuffer(self._data, np.uint8), writable=False)

    def parameters(self, names: list[str]) -> list[Parameter]:
        placed = ((name, *self._places[name]) for name in names if name in self._places)
        return [
            Parameter(name, position, offset, _kind_of(kind), kind)
            for position, (name, offset, kind) in enumerate(placed)
        ]


class _Memory:
    """Storage lies far apart, unless the data holds its addresses in the program."""

    def __init__(
        self, spans: Sequence[tuple[int, int]], regions: Sequence[Bytes], *, keeps_addresses: bool
    ) -> None:
        if len(regions) > limits.BUFFERS:
            raise InputError(f"{len(regions):,} tensors are over the limit of {limits.BUFFERS:,}")
        self._starts = [start for start, _ in spans]
        apart = [layout.buffer_address(n) + s % _KEPT_ALIGNMENT for n, s in enumerate(self._starts)]
        addresses = self._starts if keeps_addresses else apart
        self.mappings = [Mapping(*each) for each in zip(addresses, regions, strict=True)]
        self.extents: list[Extent] = []
        self.views: dict[str, View] = {}

    def add(self, argument: Argument) -> int | None:
        """If it is a tensor, name its bytes and give its address."""
        if not isinstance(tensor := argument.value, Tensor):
            return None
        address, size = self._address(tensor), tensor.span
        element = element_type(argument.type.lstrip("*k"))
        shape, strides = tuple(tensor.shape), tuple(s * tensor.item_size for s in tensor.strides)
        if element.size == tensor.item_size:
            self.views[argument.name] = View(_dtype(element), shape, strides if size else None)
        note = "" if _is_in_c_order(tensor) else f"strides {tuple(tensor.strides)}"
        self.extents.append(Extent("argument", argument.name, address, size, holes(tensor), note))
        return address

    def _address(self, tensor: Tensor) -> int:
        for start, mapping in zip(self._starts, self.mappings, strict=True):
            if tensor.span and start <= tensor.address <= start + mapping.data.size - tensor.span:
                return mapping.address + tensor.address - start
        if tensor.span:
            raise InputError("a tensor reaches past the end of its storage")
        return layout.buffer_address(len(self.mappings) + len(self.extents))


def holes(tensor: Tensor) -> NDArray[np.bool_] | None:
    """The bytes that lie between a view's elements, if any do."""
    axes = sorted((step, size) for size, step in zip(tensor.shape, tensor.strides, strict=True))
    axes, covered = [(step, size) for step, size in axes if step and size > 1], 1
    while axes and axes[0][0] <= covered:  # this axis only lengthens an unbroken run
        step, size = axes.pop(0)
        covered += step * (size - 1)
    if not axes or not tensor.span:
        return None
    missed = np.ones(tensor.span, np.bool_)
    shape = [size for _, size in axes] + [covered * tensor.item_size]
    strides = [step * tensor.item_size for step, _ in axes] + [1]
    np.lib.stride_tricks.as_strided(missed, shape, strides)[...] = False
    return missed


def _is_in_c_order(tensor: Tensor) -> bool:
    shape = tensor.shape
    return all(
        size == 1 or step == math.prod(shape[axis + 1 :])
        for axis, (size, step) in enumerate(zip(shape, tensor.strides, strict=True))
    )


def _blank(slot: Parameter) -> object:
    return None if slot.kind is ParameterKind.BUFFER else bytes(slot.size)


def _is_number(constant: Argument) -> bool:
    value = constant.value
    return isinstance(value, float) or (isinstance(value, int) and -(2**63) <= value < 2**63)


def _type_of(argument: Argument) -> DataType:
    if argument.type.startswith("*"):
        return datatypes.pointer_to(element_type(argument.type.lstrip("*k")))
    if argument.type != "constexpr":
        return element_type(argument.type)
    if isinstance(value := argument.value, bool):
        kind = datatypes.BOOL
    elif isinstance(value, int):
        kind = datatypes.INT if -(2**31) <= value < 2**31 else datatypes.LONG
    else:
        kind = datatypes.DOUBLE
    return replace(kind, name=f"constexpr {kind.name}")


def _kind_of(kind: DataType) -> ParameterKind:
    return ParameterKind.VALUE if isinstance(kind, Number) else ParameterKind.BUFFER


def _dtype(element: Number) -> np.dtype[Any]:
    if element.encoding is datatypes.Encoding.BFLOAT:
        return arrays.BF16
    letter = "i" if element.encoding is datatypes.Encoding.SIGNED else element.encoding[0]
    return np.dtype(f"{letter}{element.size}")


def _encoded(argument: Argument, kind: Number) -> bytes:
    assert isinstance(argument.value, int | float)
    if kind.is_float:
        return arrays.narrowed(np.array([argument.value], float), _dtype(kind)).tobytes()
    return _u64(int(argument.value))[: kind.size]


def _u64(number: int) -> bytes:
    return (number % 2**64).to_bytes(8, "little")
