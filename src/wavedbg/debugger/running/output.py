"""What the kernel prints, shown once however often time goes back and forth over it."""

import copy

import numpy as np

from wavedbg.debugger.calls.prologues import CALLS
from wavedbg.debugger.code.image import Image
from wavedbg.program.printf import PrintfBuffer
from wavedbg.target import Execution, Space

_ATOMICS = ("global_atomic_", "flat_atomic_")
_ALLOCATOR = "__printf_alloc"
_HEADER_SIZE = 8


class Output:
    def __init__(self, image: Image, execution: Execution) -> None:
        self._image, self._execution = image, execution
        self._buffer = copy.copy(image.launch.printf)
        if self._buffer:  # for what `_fetch` brings, since the mapping is the target's to write
            self._start = next(
                m.address for m in image.launch.mappings if m.data is self._buffer.data
            )
            self._buffer.data = np.zeros(self._buffer.data.size, np.uint8)
        self._pending: list[str] = []
        self._last_line = ""
        self._shown = np.zeros(0, np.uint32)  # the records, as they were when they were shown

    def add(self, text: str) -> None:
        """Text of the debugger's own, to follow what the kernel has printed so far."""
        self._collect(finished=False)
        self._pending.append(text)

    def take(self, *, finished: bool) -> str:
        self._collect(finished)
        text, self._pending = "".join(self._pending), []
        return text

    def last_line(self) -> str:
        """Of what the kernel has printed. This is for a fault, so it waits for no other wave."""
        self._collect(finished=False, patient=False)
        return self._last_line

    def forget(self) -> None:
        """A new run prints everything anew."""
        self._shown = self._shown[:0]
        if self._buffer:
            self._buffer.rewind(0)

    def _collect(self, finished: bool, patient: bool = True) -> None:
        if (buffer := self._buffer) is None:
            return
        self._fetch(buffer)
        words = buffer.words()
        common = min(len(words), len(self._shown))
        differing = np.flatnonzero(words[:common] != self._shown[:common])
        if len(words) == common and not differing.size and not finished:
            return
        writing = not finished and self._is_writing()
        if writing:
            differing = differing[words[differing] != 0]
        if differing.size:  # an edit has started another future
            buffer.rewind(4 * int(differing[0]))
        elif len(words) < len(self._shown):
            return
        self._pending.append(text := buffer.drain(finished, writing=writing and patient))
        self._last_line = text.rstrip().rpartition("\n")[2] or self._last_line
        fresh = int(differing[0]) if differing.size else common
        self._shown = np.concatenate([self._shown[:fresh], words[fresh:]])[: buffer.drained // 4]

    def _fetch(self, buffer: PrintfBuffer) -> None:
        """A card has the records in memory of its own. The header says how many there are."""
        for _ in ("header", "records"):
            size = _HEADER_SIZE + buffer.words().nbytes
            fetched = self._execution.read(Space.GLOBAL, self._start, size)
            buffer.data[:size] = np.frombuffer(fetched, np.uint8)

    def _is_writing(self) -> bool:
        """Whether a wave may be between reserving a record and filling it."""
        return any(map(self._may_be_printing, {wave.pc for wave in self._execution.waves()}))

    def _may_be_printing(self, pc: int) -> bool:
        image = self._image
        function, place = image.function_at(pc), image.code.debug.location(pc - image.base)
        if function is None or place is None or image.site(pc).line is None:
            return True
        # A record is reserved by an atomic, which may be in a function of its own.
        reserves = (*_ATOMICS, *CALLS) if image.functions_named(_ALLOCATOR) else _ATOMICS
        return any(
            address < pc - image.base
            and name.startswith(reserves)
            and (image.code.debug.location(address) or ())[:2] == place[:2]
            for address, name in image.code.flow.graph(function).mnemonics.items()
        )
