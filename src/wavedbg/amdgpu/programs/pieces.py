"""A submission, cut into jobs so that something else can happen between two of its packets.

No job of the program's is then on the card while the user looks at stopped waves. That matters on
the graphics ring, which the display needs and the kernel soon resets.
"""

import errno
from collections.abc import Callable, Iterator, Sequence

from wavedbg.amdgpu import pm4, uapi
from wavedbg.amdgpu.libdrm import DriverError
from wavedbg.amdgpu.pm4 import Opcode
from wavedbg.amdgpu.programs.guest import Guest
from wavedbg.amdgpu.programs.requests import Chunk, Span, Submission
from wavedbg.amdgpu.programs.stream import Packet, QueueState
from wavedbg.amdgpu.registers import Compute
from wavedbg.amdgpu.system import CardError
from wavedbg.amdgpu.vmid import S_ENDPGM

_MOST_DWORDS = 0xF_FF00  # in one command buffer, with room to pad it
_AWAIT_COPIES = 1 << 31 | 3 << 29 | 3 << 20, 0, 0, 0, 0, 0  # a DMA_DATA of no bytes, with CP_SYNC
_NOTHING = [S_ENDPGM] * (8 << 10)  # as far as any shader's INST_PREF_SIZE reaches


class Pieces:
    def __init__(
        self, submission: Submission, state: QueueState, enter: Callable[[], Guest]
    ) -> None:
        self._submission, self._state, self._enter = submission, state, enter
        self._start: list[Packet] = []  # the state that the pending packets begin in
        self._pending: list[Packet] = []
        self._stand_in: tuple[Packet, int] | None = None  # a dispatch, and the code that it had
        self.is_cut = False

    def add(self, packet: Packet) -> None:
        self._pending.append(packet)

    def cut(self) -> Guest:
        """Run what has been added, and wait for it."""
        if not self._submission.is_plain:
            raise CardError("the driver submits a dispatch in a form that cannot be cut into jobs")
        if self._state.is_conditional:
            raise CardError("under conditional rendering, a dispatch cannot be stopped on a card")
        self._run(())
        return self._enter()

    def account_for(self, packet: Packet, entry: int) -> None:
        """A dispatch has run on another queue, and a query on this one may be counting it."""
        if self._state.counts_invocations:
            self._stand_in = packet, entry

    def finish(self) -> int:
        """Run the rest, which signals what the whole would have. Gives that job's number."""
        return self._run(self._submission.signals)

    def _run(self, signals: Sequence[Chunk]) -> int:
        guest, submission = self._enter(), self._submission
        guest.borrowed = submission.buffers
        chunks = [*(() if self.is_cut else submission.waits), *signals]
        with guest.scope():
            spans = [Span(guest.put(words).address, len(words)) for words in self._buffers(guest)]
            try:
                number = guest.program.file.submit(submission.queue, spans, guest.handles, chunks)
            except DriverError as error:
                if error.code != errno.EPERM:
                    raise
                raise CardError(
                    "the program has imported host memory, which Linux lets no other process"
                    " submit, so its dispatches cannot be stopped on a card"
                ) from None
            self.is_cut = True
            guest.program.finish(submission.queue, number)
        self._start, self._pending, self._stand_in = self._state.restoration(), [], None
        return number

    def _buffers(self, guest: Guest) -> Iterator[list[int]]:
        is_compute = self._submission.queue.engine == uapi.HW_IP_COMPUTE

        def ours(opcode: Opcode, *body: int) -> Packet:
            return Packet(pm4.header(opcode, len(body), is_compute=is_compute), body)

        def code(entry: int) -> Packet:
            return ours(Opcode.SET_SH_REG, Compute.PGM_LO, *pm4.shifted(entry))

        flush = ours(Opcode.ACQUIRE_MEM, *pm4.EVERY_CACHE)
        idle = ours(Opcode.EVENT_WRITE, pm4.CS_PARTIAL_FLUSH), ours(Opcode.DMA_DATA, *_AWAIT_COPIES)
        stand_in: tuple[Packet, ...] = ()
        if self._stand_in:
            dispatch, entry = self._stand_in
            stand_in = code(guest.put(_NOTHING).address), dispatch, code(entry)
        words: list[int] = []
        for packet in (flush, *self._start, *stand_in, *self._pending, *idle, flush):
            if len(words) + len(packet.body) >= _MOST_DWORDS:
                yield pm4.padded(words)
                words = []
            words += packet.words
        yield pm4.padded(words)
