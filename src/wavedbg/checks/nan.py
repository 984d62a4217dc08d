"""`nan`: an output holds a NaN or an infinity that the kernel made.

Nothing watches the arithmetic, since masks and maxima use infinities on purpose. Instead a few
bad elements of each output are followed back through the recorded run to where they began.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavedbg.checks.check import Check
from wavedbg.checks.log import Sighting
from wavedbg.checks.scene import Scene
from wavedbg.debugger.findings import Finding, Severity
from wavedbg.debugger.names.arguments import element_of_buffer
from wavedbg.program import Extent
from wavedbg.program.datatypes import Array, DataType, Encoding, Number, Struct
from wavedbg.target import Space

_SAMPLES = 3  # of each kind of bad value in each buffer
_DEPTH = 2000
_EXPONENTS = {"f2": 0x7C00, "b2": 0x7F80, "f4": 0x7F80_0000, "f8": 0x7FF << 52}
_BLOCK = 2**17  # elements that are looked at in one go, while they are in the cache


@dataclass
class _Column:
    """The floats at one place in each element of a buffer."""

    extent: Extent
    number: Number
    bits: NDArray[Any]
    offset: int
    pitch: int

    def not_finite(self) -> NDArray[np.intp]:
        exponent, size = self._exponent, self.number.size
        found, sign = [np.zeros(0, np.intp)], 1 << 8 * size - 1
        for start in range(0, self.bits.size, _BLOCK):
            block = self.bits[start : start + _BLOCK]
            if block.max() >= sign | exponent or block.view(f"i{size}").max() >= exponent:
                found.append(start + np.flatnonzero(~block & exponent == 0))
        return np.concatenate(found)

    def is_nan(self, indices: NDArray[np.intp]) -> NDArray[np.bool_]:
        mantissa = (self._exponent & -self._exponent) - 1
        return np.asarray(self.bits[indices] & mantissa != 0)

    @property
    def _exponent(self) -> int:
        letter = "b" if self.number.encoding is Encoding.BFLOAT else "f"
        return _EXPONENTS[f"{letter}{self.number.size}"]


class Nan(Check):
    KINDS = ("nan",)

    def __init__(self, scene: Scene, kinds: Collection[str]) -> None:
        """The scene must be at the start."""
        super().__init__(scene, kinds)
        self._columns = list(_columns(scene))
        self._given = [(bad := each.not_finite(), each.bits[bad]) for each in self._columns]

    def findings(self) -> Iterator[Finding]:
        end = self.scene.moment
        found: dict[object, Finding] = {}
        for column, indices in list(self._made()):
            # Elements that an input's NaN has spoilt are the likeliest to hide one that was made.
            spoilt = np.concatenate([bad for bad, _ in self._given])
            fresh = np.setdiff1d(indices, spoilt, assume_unique=True) if spoilt.size else indices
            pool = fresh if fresh.size else indices
            picks = np.unique(np.linspace(0, pool.size - 1, _SAMPLES).astype(np.intp))
            for index in pool[picks].tolist():
                self.scene.visit_moment(end)
                if finding := self._explain(column, index):
                    key = finding.at.place, finding.severity
                    found.setdefault(key, replace(finding, count=pool.size))
        yield from found.values()

    def _made(self) -> Iterator[tuple[_Column, NDArray[np.intp]]]:
        for column, (given, bits) in zip(self._columns, self._given, strict=True):
            kept = given[column.bits[given] == bits]
            indices = np.setdiff1d(column.not_finite(), kept, assume_unique=True)
            is_nan = column.is_nan(indices)
            yield from ((column, each) for each in (indices[is_nan], indices[~is_nan]) if each.size)

    def _explain(self, column: _Column, index: int) -> Finding | None:
        scene, number = self.scene, column.number
        address = column.extent.address + column.offset + index * column.pitch
        name = scene.name(Space.GLOBAL, address, number.size)
        origin = scene.origin_at(name, address, number, _DEPTH)
        step = origin.nan if np.isnan(origin.value) else origin.infinity
        if step is None and origin.end.kind not in ("constant", "limit", "unknown"):
            return None  # it was given, or is another check's business
        noun = "NaN" if np.isnan(origin.value) else "infinity"
        if step is not None:
            # An overflow is the cause of the NaN that it leads to.
            first = origin.infinity or step
            births = [_plain(line) for line in origin.findings if " began at " in line]
            summary = births[0].replace(f"the {noun}", f"the {noun} in {name}", 1)
            message = "\n".join([summary, *births[1:]])
            severity, notes = Severity.ERROR, [first] * (first is not step)
            scene.go_to_origin(step.number)
        else:
            message = f"{name} is {origin.text}; {_plain(origin.findings[-1])}"
            severity, notes = Severity.WARNING, []
            if not scene.visit_store(address, number.size):
                return None
        assert scene.wave is not None
        sighting = Sighting(scene.moment, scene.wave, 1 << scene.lane)
        causes = [scene.note(each.pc, "the infinity began here") for each in notes]
        return scene.finding("nan", message, sighting, causes, severity)


def _plain(sentence: str) -> str:
    """Without the numbers of the steps of a report that is not shown."""
    return re.sub(r" \(#\d+\)", "", sentence[0].lower() + sentence[1:]).removesuffix(".")


def _columns(scene: Scene) -> Iterator[_Column]:
    for extent in scene.launch.extents:
        mapping = scene.image.mapping_at(extent.address)
        if extent.name not in scene.launch.buffers or not mapping or not mapping.writable:
            continue
        element = element_of_buffer(scene.launch, extent.name)
        while isinstance(element, Array):
            element = element.element
        data = mapping.data[extent.address - mapping.address :][: extent.size]
        for offset, number in _floats(element, 0):
            count = (data.size - offset - number.size) // element.size + 1
            if count > 0:
                bits = np.ndarray(count, f"u{number.size}", data, offset, element.size)
                yield _Column(extent, number, bits, offset, element.size)


def _floats(kind: DataType, offset: int) -> Iterator[tuple[int, Number]]:
    if isinstance(kind, Number) and kind.is_float and kind.size > 1:
        yield offset, kind
    elif isinstance(kind, Array):
        for index in range(min(kind.count, 64)):
            yield from _floats(kind.element, offset + index * kind.step)
    elif isinstance(kind, Struct) and not kind.heading.startswith("union"):
        for member in kind.members:
            yield from _floats(member.type, offset + member.offset)
