"""Running two builds of one launch, and explaining the first result on which they differ."""

import contextlib
import math
from collections.abc import Sized
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavedbg.api.launch import Launch
from wavedbg.api.session import Session
from wavedbg.debugger.expressions.datum import to_numpy
from wavedbg.debugger.names import arguments
from wavedbg.debugger.names.places import name_of
from wavedbg.debugger.origin.results import Origin
from wavedbg.debugger.stops import Fault, Reason
from wavedbg.errors import InputError
from wavedbg.program import datatypes
from wavedbg.program.datatypes import Array, Number, Struct
from wavedbg.target import Space

_CHUNK = 2**20  # elements compared at a time, which bounds the memory that comparing takes
_PLAIN = {
    (number.encoding, number.size): number
    for family in (datatypes.SIGNED, datatypes.UNSIGNED, datatypes.FLOATS, {2: datatypes.BFLOAT16})
    for number in family.values()
}


@dataclass(frozen=True)
class Mismatch:
    """A buffer on which two runs differ, and its first element that does."""

    name: str
    index: int  # among the buffer's numbers, counting each of a vector's or struct's
    values: tuple[int | float, int | float]
    count: int  # of the elements that differ
    size: int  # of all its elements


@dataclass(frozen=True)
class Comparison:
    """What `diff` found. Each pair is of the first run and the second."""

    mismatches: tuple[Mismatch, ...]  # in the order of the arguments; empty if a run faulted
    faults: tuple[Fault | None, Fault | None]
    origins: tuple[Origin | None, Origin | None]  # of the first mismatch, or of a bad address

    @property
    def equal(self) -> bool:
        return not self.mismatches and not any(self.faults)


def diff(
    first: Launch,
    second: Launch,
    *,
    seeds: tuple[int, int] = (0, 0),
    rtol: float = 0,
    atol: float = 0,
) -> Comparison:
    """Run both on copies of their arrays, which must hold the same, and compare the results.

    Elements are equal if both are NaN, or are within `atol + rtol * abs(second)` of each other.
    """
    for name, tolerance in (("rtol", rtol), ("atol", atol)):
        if not (math.isfinite(tolerance) and tolerance >= 0):
            raise InputError(f"{name} must be a number that is not negative, not {tolerance}")
    if not isinstance(seeds, Sized) or len(seeds) != 2:
        raise InputError(f"seeds must be a pair, one for each launch, not {seeds!r}")
    _require_same_inputs(first, second)
    launches = first.copy(), second.copy()
    with contextlib.ExitStack() as stack:
        one, other = (
            stack.enter_context(launch.debug(seed=seed))
            for launch, seed in zip(launches, seeds, strict=True)
        )
        faults = _finish(one), _finish(other)
        if any(faults):
            return Comparison((), faults, (_of_fault(one), _of_fault(other)))
        kinds = {name: _scalar(one, name) for name in first.buffers}
        compared = (
            _compare(name, kind, [launch.buffers[name] for launch in launches], rtol, atol)
            for name, kind in kinds.items()
        )
        if not (mismatches := tuple(filter(None, compared))):
            return Comparison((), faults, (None, None))
        kind = kinds[mismatches[0].name]
        origins = (_of_element(session, mismatches[0], kind) for session in (one, other))
        return Comparison(mismatches, faults, (next(origins), next(origins)))


def _require_same_inputs(first: Launch, second: Launch) -> None:
    ours, theirs = first.buffers, second.buffers
    if list(ours) != list(theirs):
        raise InputError(
            f"the launches have different buffers: {', '.join(ours)} and {', '.join(theirs)}"
        )
    for name, array in ours.items():
        if array.dtype != theirs[name].dtype or not np.array_equal(
            _bytes(array), _bytes(theirs[name])
        ):
            raise InputError(f"the launches start with different contents in {name}")


def _finish(session: Session) -> Fault | None:
    stop = session.resume()
    if stop.reason not in (Reason.FINISHED, Reason.FAULT):
        raise KeyboardInterrupt(stop.report)
    return stop.fault


def _of_fault(session: Session) -> Origin | None:
    fault = session.stop.fault
    return session.origin() if fault and fault.is_of_access else None


def _of_element(session: Session, mismatch: Mismatch, kind: Number) -> Origin:
    image = session.image
    start = next(extent.address for extent in image.launch.extents if extent.name == mismatch.name)
    address = start + mismatch.index * kind.size
    origin = session.origin(f"*({kind.name} *){address:#x}")
    return replace(
        origin, subject=name_of(image, Space.GLOBAL, address, kind.size) or origin.subject
    )


def _scalar(session: Session, name: str) -> Number:
    """The numbers that the kernel takes a buffer to hold; failing that, those of the array."""
    launch = session.image.launch
    kind = arguments.element_of_buffer(launch, name)
    while True:
        inner = {m.type for m in kind.members} if isinstance(kind, Struct) else set()
        if len(inner := {kind.element} if isinstance(kind, Array) else inner) != 1:
            break
        kind = inner.pop()
    if not isinstance(kind, Number):
        kind = arguments.element_type(launch.buffers[name]) or datatypes.UCHAR
    return _PLAIN.get((kind.encoding, kind.size), datatypes.UCHAR)


def _compare(
    name: str, kind: Number, pair: list[NDArray[Any]], rtol: float, atol: float
) -> Mismatch | None:
    size = pair[0].nbytes // kind.size
    rows = [_bytes(array)[: size * kind.size].reshape(size, kind.size) for array in pair]
    count, first = 0, None
    for start in range(0, size, _CHUNK):
        a, b = (to_numpy(kind, each[start : start + _CHUNK]) for each in rows)
        differs = (a != b) & ((a == a) | (b == b))
        if rtol or atol:
            with np.errstate(all="ignore"):
                differs &= ~np.isclose(a.astype(float), b.astype(float), rtol, atol)
        count += int(np.count_nonzero(differs))
        if count and first is None:
            at = int(differs.argmax())
            first = start + at, (a[at].item(), b[at].item())
    return Mismatch(name, *first, count, size) if first else None


def _bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)
