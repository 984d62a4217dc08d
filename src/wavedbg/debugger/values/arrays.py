"""A value of any size, or a whole buffer, copied into a NumPy array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavedbg.debugger.expressions.datum import Datum
from wavedbg.debugger.expressions.terms import Term
from wavedbg.debugger.names import arguments
from wavedbg.debugger.scope import MemoryPlace, Scope, Value
from wavedbg.errors import InputError
from wavedbg.program import datatypes
from wavedbg.program.datatypes import Pointer
from wavedbg.target import Space


def whole_value(scope: Scope, expression: str) -> NDArray[Any]:
    launch, text = scope.image.launch, expression.strip()
    for name in launch.buffers:
        if text in (name, launch.expression_for(name)):
            return _buffer(scope, name)
    value = scope.value(expression)
    if isinstance(value.type, Pointer):
        raise InputError(f"say how much lies behind the pointer, as in *{text}@100")
    return _contents(value)


def _buffer(scope: Scope, name: str) -> NDArray[Any]:
    """In the shape of the caller's array, if its elements are those of the kernel."""
    launch = scope.image.launch
    given = launch.buffers[name]
    element = arguments.element_type(given) or arguments.element_of_buffer(launch, name)
    extent = next(extent for extent in launch.extents if extent.name == name)
    size = given.nbytes if given.flags.c_contiguous else extent.size
    whole = datatypes.array_of(element, size // element.size)
    flat = _contents(Value(scope, Term.at(whole, Space.GLOBAL, extent.address)))
    if not given.flags.c_contiguous and given.itemsize == element.size:
        steps = [step // given.itemsize * flat.itemsize for step in given.strides]
        return np.ndarray(given.shape, flat.dtype, flat.copy(), strides=steps).copy()
    return flat.reshape(given.shape) if flat.size == given.size else flat


def _contents(value: Value) -> NDArray[Any]:
    scope = value.scope
    if value.term.memory is None:
        return value.datum(scope.lane).to_numpy()
    (place,) = value.places(scope.lane)
    assert isinstance(place, MemoryPlace)
    return Datum(value.type, scope.read(*place, scope.lane)).to_numpy()
