"""The wave that an instruction's meaning is written against. Each tier supplies a subclass."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

from wavedbg.isa import Arch, Scalar
from wavedbg.jit import U32, U64, UNIFORM, Bool, Integer, N, V, View, lanes_of
from wavedbg.jit.memory import string
from wavedbg.softgpu.runtime.patterns import Pattern
from wavedbg.softgpu.runtime.state import MODE, SCC, Machine, Status, WaveHeader, Worker
from wavedbg.softgpu.vocabulary.audience import Audience
from wavedbg.softgpu.vocabulary.float_mode import FloatMode
from wavedbg.softgpu.vocabulary.registers import ALL_LANES, RegisterFile


class Wave(ABC):
    """Reads see the state from before the instruction; its writes land together when it retires.

    An instruction that stops therefore changes no register, and dual issue needs no special care.
    """

    pc: U64
    next_pc: U64
    profile: U64 | None = None  # where a handler notes the pattern of the instruction's lanes
    pattern: Pattern | None = None  # and what a region expects
    audience: Audience | None = None
    facts: U64  # the address of the instruction's, for the audience

    def __init__(
        self, arch: Arch, size: int, worker: U64, header: U64, known_mode: int | None = None
    ) -> None:
        self.arch = arch
        self.size = size
        self.worker = View(Worker, worker)
        self.header = View(WaveHeader, header)
        known = {} if known_mode is None else {MODE: U32(known_mode)}
        self._registers = RegisterFile(self.header, size, known)
        self._writes: list[Callable[[], None]] = []
        self.accesses = 0  # that the instruction has announced
        self.destination: tuple[U64, Bool] | None = None  # where it jumps to, and whether
        self.status = Status.OK  # what the scheduler is told when the instruction has retired

    @abstractmethod
    def stop_if(self, condition: Bool, status: Status, detail: U64 | None = None) -> None:
        """Stop before this instruction.

        A region acts on this only at the next `effect`, so until then the code that follows must
        be harmless whatever values it meets.
        """

    @abstractmethod
    def effect(self) -> None:
        """Announce something that cannot be undone or repeated, such as a store to memory."""

    @abstractmethod
    def rarely(self, usual: V, condition: Bool, exact: Callable[[], V]) -> V:
        """The usual value, but the exact one in the few active lanes where a condition holds.

        `exact` must have no effect.
        """

    @abstractmethod
    def unusually(self, condition: Bool, action: Callable[[], None]) -> None:
        """Act if a condition holds in an active lane. A region leaves that case to the handlers."""

    def require(self, condition: Bool, reason: str) -> None:
        """Refuse to go on with values that we do not support."""
        self.stop_if(~condition, Status.REFUSED, string(reason))

    def audience_for(self, event: str) -> Audience | None:
        """If anyone listens for an event, get ready to tell them."""
        if self.audience is None or not self.audience.listening(event):
            return None
        self.effect()
        return self.audience

    def tell(self, event: str) -> None:
        """Of an event that has no arguments, and follows an effect."""
        if self.audience is not None:
            self.audience.tell(event, self.worker.address, self.header.address, self.facts)

    def jump(self, target: U64, condition: Bool = ALL_LANES) -> None:
        self.destination = target, condition

    @property
    def machine(self) -> View:
        return View(Machine, self.worker.machine)

    @property
    def lane(self) -> U32:
        return U32.each(range(self.size))

    @property
    def mask_type(self) -> type[Integer]:
        return U32 if self.size == 32 else U64

    @property
    def exec(self) -> U64:
        return U64(self.scalar(self.mask_type, Scalar.EXEC_LO))

    @property
    def active(self) -> Bool:
        return lanes_of(self.scalar(self.mask_type, Scalar.EXEC_LO), self.size)

    @property
    def vcc(self) -> U64:
        return U64(self.scalar(self.mask_type, Scalar.VCC_LO))

    @property
    def scc(self) -> Bool:
        return self.scalar(U32, SCC) != 0

    @property
    def m0(self) -> U32:
        return self.scalar(U32, Scalar.M0)

    @property
    def mode(self) -> FloatMode:
        return FloatMode(self.scalar(U32, MODE), self.arch, self.rarely)

    @property
    def clock(self) -> U64:
        """Time is counted in instructions, so that it is the same on every run."""
        self.effect()
        retired: U64 = self.header.retired
        return retired

    def scalar(self, kind: type[N], index: U32 | int) -> N:
        first = self._index(index)
        low = self._registers.scalar(first)
        return kind(U64.join(low, self._registers.scalar(first + 1)) if kind.width == 64 else low)

    def vector(self, index: U32 | int, lanes: Bool = ALL_LANES) -> U32:
        """A VGPR, which is right in `lanes` and arbitrary in the others."""
        return self._registers.vector(self._index(index), lanes)

    def vector_address(self, index: U32) -> U64:
        """Where a VGPR lies, for a routine that works in place: its writes do not wait."""
        self.effect()
        return self._registers.release(index)

    def set_scalar(self, index: U32 | int, value: Integer) -> None:
        if value.lanes != UNIFORM:
            raise TypeError("a scalar register cannot hold a value for each lane")
        dwords = U64(value).halves if value.width == 64 else (U32(value),)
        for offset, dword in enumerate(dwords):
            self._writes.append(
                partial(self._registers.set_scalar, self._index(index) + offset, dword)
            )

    def set_vector(self, index: U32 | int, value: U32, lanes: Bool) -> None:
        self._writes.append(partial(self._registers.set_vector, self._index(index), value, lanes))

    def _index(self, index: U32 | int) -> U32:
        number = U32(index)
        if number.known is None:
            self.effect()
        return number

    def _land_writes(self) -> None:
        for write in self._writes:
            write()
        self._writes.clear()
