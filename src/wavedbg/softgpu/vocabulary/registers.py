"""A wave's registers while code is traced.

Values pass from one instruction to the next without going through memory, and writes wait for
`flush`. A VGPR read under the EXEC that wrote it sees the bare result, so merging with the
inactive lanes is paid once, at the flush, and uniform results stay uniform until then.
"""

from typing import NamedTuple

from wavedbg.jit import U32, U64, Bool, View
from wavedbg.jit.function import current
from wavedbg.jit.memory import load, store
from wavedbg.softgpu.runtime.state import OPERAND_CODES, VGPR_OFFSET, ZERO

ALL_LANES = Bool(True)


class _Layer(NamedTuple):
    value: U32
    lanes: Bool

    def covers(self, lanes: Bool) -> bool:
        return self.lanes.ref in (ALL_LANES.ref, lanes.ref)


class RegisterFile:
    """Flush before using an index that is not known while tracing: it could be any register."""

    def __init__(self, header: View, wave_size: int, known: dict[int, U32]) -> None:
        self._header = header
        self._wave_size = wave_size
        self._depth = current().depth
        self._scalars = dict.fromkeys(ZERO, U32(0)) | known
        self._vectors: dict[int, list[_Layer]] = {}  # the latest write is last
        self._stale_scalars: set[int] = set()
        self._stale_vectors: set[int] = set()

    @property
    def in_branch(self) -> bool:
        """Whether the code being traced may be skipped, so that nothing later can rely on it."""
        return current().depth > self._depth

    def scalar(self, index: U32) -> U32:
        if index.known in self._scalars:
            return self._scalars[index.known]
        value: U32 = self._header.scalars[index]
        if index.known is not None and not self.in_branch:
            self._scalars[index.known] = value
        return value

    def vector(self, index: U32, lanes: Bool = ALL_LANES) -> U32:
        """A VGPR, which is right in `lanes` and arbitrary in the others."""
        layers = [] if index.known is None else self._vectors.get(index.known, [])
        if layers and layers[-1].covers(lanes):
            return layers[-1].value
        if not layers or not layers[0].covers(ALL_LANES):
            layers = [_Layer(load(U32, self._address(index), self._wave_size), ALL_LANES), *layers]
            if index.known is not None and not self.in_branch:
                self._vectors[index.known] = layers
        merged = layers[0].value
        for layer in layers[1:]:
            merged = layer.value.where(layer.lanes, merged)
        return merged

    def set_scalar(self, index: U32, value: U32) -> None:
        if index.known is None:
            self.flush()
            self._header.scalars[index] = value
            self._scalars = {i: v for i, v in self._scalars.items() if i >= OPERAND_CODES}
        else:
            self._scalars[index.known] = value
            self._stale_scalars.add(index.known)

    def set_vector(self, index: U32, value: U32, lanes: Bool) -> None:
        if index.known is None:
            self.flush()
            self._store_vector(index, value.where(lanes, self.vector(index)))
            self._vectors.clear()
        else:
            layer = _Layer(value, lanes)
            older = self._vectors.get(index.known, [])
            self._vectors[index.known] = [*(o for o in older if not layer.covers(o.lanes)), layer]
            self._stale_vectors.add(index.known)

    def flush(self) -> None:
        for index in sorted(self._stale_scalars):
            self._header.scalars[index] = self._scalars[index]
        for index in sorted(self._stale_vectors):
            self._store_vector(U32(index), self.vector(U32(index)))
        self._stale_scalars.clear()
        self._stale_vectors.clear()

    def release(self, index: U32) -> U64:
        """The address of a VGPR, after which any VGPR may change without our knowing."""
        self.flush()
        self._vectors.clear()
        return self._address(index)

    def _store_vector(self, index: U32, value: U32) -> None:
        store(self._address(index), value.spread(self._wave_size))

    def _address(self, index: U32) -> U64:
        return self._header.address + (U64(index) * (4 * self._wave_size) + VGPR_OFFSET)
