"""LDS and scratch, which only a wave can reach, and so copies for us."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from wavedbg.amdgpu.traps.layout import ROW_LANES, Command
from wavedbg.amdgpu.traps.mailbox import Mailbox
from wavedbg.amdgpu.waves.fleet import Fleet
from wavedbg.amdgpu.waves.parked import Parked
from wavedbg.errors import InputError
from wavedbg.program.abi.layout import align
from wavedbg.program.dispatch import Dispatch
from wavedbg.target import Space

Bytes = NDArray[np.uint8]

_BLOCK = {Space.LDS: 4096, Space.SCRATCH: 256}  # bytes of addresses in one request
_READS = {Space.LDS: Command.READ_LDS, Space.SCRATCH: Command.READ_SCRATCH}
_WRITES = {Space.LDS: Command.WRITE_LDS, Space.SCRATCH: Command.WRITE_SCRATCH}


class PrivateMemory:
    """Blocks are kept until `forget`, so that a variable costs one request for all lanes."""

    def __init__(self, dispatch: Dispatch, mailbox: Mailbox, fleet: Fleet) -> None:
        self._dispatch, self._window, self._fleet = dispatch, mailbox.window, fleet
        self._sizes = {Space.LDS: dispatch.lds_size, Space.SCRATCH: dispatch.scratch_size}
        self._blocks: dict[tuple[Space, int, int], Bytes] = {}

    def forget(self) -> None:
        self._blocks.clear()

    def read(self, wave: Parked, space: Space, address: int, size: int, lane: int) -> bytes:
        pieces = self._pieces(wave, space, address, size, lane)
        return b"".join(block[places].tobytes() for _, block, places in pieces)

    def write(self, wave: Parked, space: Space, address: int, data: bytes, lane: int) -> None:
        rest = np.frombuffer(data, np.uint8)
        for span, block, places in self._pieces(wave, space, address, len(data), lane):
            block[places], rest = rest[: places.size], rest[places.size :]
            self._in_window(space, span)[:] = block
            self._fleet.command(wave, _WRITES[space], span.start, span.stop)

    def _pieces(
        self, wave: Parked, space: Space, address: int, size: int, lane: int
    ) -> Iterator[tuple[range, Bytes, NDArray[np.int64]]]:
        """Each block's addresses and bytes, and where the wanted ones are among those."""
        if not 0 <= lane < self._dispatch.wave_size:
            raise InputError(f"there is no lane {lane} in a wave of {self._dispatch.wave_size}")
        step, end = _BLOCK[space], address + size
        for start in range(address - address % step, end, step):
            span = range(start, min(start + step, align(self._sizes[space], 4)))
            places = np.arange(max(address, start), min(end, span.stop), dtype=np.int64) - start
            if space is Space.SCRATCH:
                places = (places // 4 * ROW_LANES + lane) * 4 + places % 4
            yield span, self._block(wave, space, span), places

    def _block(self, wave: Parked, space: Space, span: range) -> Bytes:
        owner = wave.id // self._dispatch.waves_per_group if space is Space.LDS else wave.id
        if (block := self._blocks.get(key := (space, owner, span.start))) is None:
            self._fleet.command(wave, _READS[space], span.start, span.stop)
            block = self._blocks[key] = self._in_window(space, span).copy()
        return block

    def _in_window(self, space: Space, span: range) -> Bytes:
        if space is Space.LDS:
            return self._window[span.start : span.stop]
        return self._window[: len(span) * ROW_LANES]
