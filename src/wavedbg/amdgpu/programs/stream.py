"""Reading the packets that a program submits, and the state that they leave in its queue."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from wavedbg.amdgpu import pm4, registers
from wavedbg.amdgpu.pm4 import Opcode
from wavedbg.amdgpu.programs.requests import Span
from wavedbg.amdgpu.registers import Compute
from wavedbg.amdgpu.system import CardError
from wavedbg.isa import Arch
from wavedbg.program.dispatch import Dim3, Dispatch

Read = Callable[[int, int], Sequence[int]]  # so many dwords at a GPU address

_CHAIN = 1 << 20
_UNEVEN = 1 << 1 | 1 << 5  # of an initiator: PARTIAL_TG_EN, USE_THREAD_DIMENSIONS
_START_STATISTICS, _STOP_STATISTICS, _SAMPLE_STATISTICS = 0x19, 0x1A, 0x1E  # events


DISPATCHES = Opcode.DISPATCH_DIRECT, Opcode.DISPATCH_INDIRECT

_KNOWN = frozenset(Opcode)
_PAIRS = frozenset(each for each in Opcode if each.name.endswith("_PAIRS"))
_RUNS = frozenset(each for each in Opcode if each.name.endswith(("_REG", "_REG_INDEX")))


class Packet(NamedTuple):
    header: int
    body: Sequence[int]

    @property
    def opcode(self) -> int:
        return self.header >> 8 & 0xFF

    @property
    def words(self) -> list[int]:
        return [self.header, *self.body]

    def address(self, index: int) -> int:
        return self.body[index] | (self.body[index + 1] & 0xFFFF) << 32


def packets(read: Read, spans: Iterable[Span]) -> Iterator[Packet]:
    """In the order in which they run, with called and chained buffers put in their places."""
    for span in spans:
        words, at = read(*span), 0
        while at < len(words):
            header = words[at]
            if header >> 30 != 3:
                raise CardError(f"the program submits {header:#010x}, which is no type 3 packet")
            length = 0 if header == pm4.PADDING else (header >> 16 & 0x3FFF) + 1
            packet, at = Packet(header, words[at + 1 : at + 1 + length]), at + 1 + length
            if packet.opcode != Opcode.INDIRECT_BUFFER:
                yield packet
                continue
            target = Span(packet.address(0), packet.body[2] & 0xF_FFFF)
            if packet.body[2] & _CHAIN:
                words, at = read(*target), 0
            else:
                yield from packets(read, [target])


class _Load(NamedTuple):
    """A register's value that is in memory, where earlier packets may have yet to put it."""

    address: int


class QueueState:
    def __init__(self, arch: Arch, read: Read) -> None:
        self._arch, self._read = arch, read
        self._registers: dict[int, int | _Load] = {}
        self._settings: dict[Hashable, Packet] = {}  # the latest for each thing that is set
        self._base = self._skippable = 0
        self._is_predicated = False
        self.is_conditional = False  # the card may pass over the latest packet
        self.counts_invocations = False

    def follow(self, packet: Packet) -> None:
        opcode, body = packet.opcode, packet.body
        if opcode not in _KNOWN:
            raise CardError(f"the driver sends packet {opcode:#04x}, which wavedbg cannot follow")
        self.is_conditional = self._skippable > 0 or bool(self._is_predicated and packet.header & 1)
        self._skippable -= 1 + len(body)
        match opcode:
            case Opcode.SET_SH_REG | Opcode.SET_SH_REG_INDEX:
                self._registers.update(enumerate(body[1:], body[0] & 0xFFFF))
            case Opcode.SET_SH_REG_PAIRS:
                self._registers.update(zip(body[::2], body[1::2], strict=True))
            case Opcode.LOAD_SH_REG_INDEX:
                loads = (_Load(packet.address(0) + 4 * index) for index in range(body[3]))
                self._registers.update(enumerate(loads, body[2] & 0xFFFF))
            case Opcode.SET_BASE:
                self._base = packet.address(1)
            case Opcode.COND_EXEC:
                self._skippable = body[3] & 0x3FFF
            case Opcode.SET_PREDICATION:
                self._is_predicated = bool(body[0] >> 16 & 7)
            case Opcode.EVENT_WRITE if body[0] & 0x3F == _SAMPLE_STATISTICS:
                self.counts_invocations = True
        if (subject := _subject(packet)) is not None:
            self._settings.pop(subject, None)
            self._settings[subject] = packet

    def restoration(self) -> list[Packet]:
        """What puts a queue in this state. It keeps none between jobs, since others share it."""
        return list(self._settings.values())

    def dispatch(self, packet: Packet) -> Dispatch:
        """An indirect one is right only once the packets before it have run."""
        *ends, initiator = packet.body
        if packet.opcode == Opcode.DISPATCH_INDIRECT:
            where = packet.address(0) if len(ends) == 2 else self._base + ends[0]
            ends = list(self._read(where, 3))
        if initiator & _UNEVEN:
            raise CardError("the program makes a dispatch with partial workgroups")
        from_zero = registers.COMPUTE_DISPATCH_INITIATOR__FORCE_START_AT_000.of(initiator)
        first = _triple((0, 0, 0) if from_zero else self._values(Compute.START_X, 3))
        wave_size = 32 if registers.COMPUTE_DISPATCH_INITIATOR__CS_W32_EN.of(initiator) else 64
        low, high = self._values(Compute.PGM_LO, 2)
        rsrc1, rsrc2 = self._values(Compute.PGM_RSRC1, 2)
        (rsrc3,), (ring,) = self._values(Compute.PGM_RSRC3), self._values(Compute.TMPRING_SIZE)
        scratch = registers.COMPUTE_TMPRING_SIZE__WAVESIZE[self._arch].of(ring)
        scratch *= pm4.SCRATCH_GRANULE * registers.COMPUTE_PGM_RSRC2__SCRATCH_EN.of(rsrc2)
        user_sgprs = registers.COMPUTE_PGM_RSRC2__USER_SGPR.of(rsrc2)
        return Dispatch(
            arch=self._arch,
            wave_size=wave_size,
            entry=(high & 0xFF) << 40 | low << 8,
            rsrc1=rsrc1,
            rsrc2=rsrc2,
            rsrc3=rsrc3,
            user_sgprs=tuple(self._values(Compute.USER_DATA_0, user_sgprs)),
            groups=_triple(max(end - start, 0) for start, end in zip(first, ends, strict=True)),
            group_size=_triple(size & 0x7FF for size in self._values(Compute.NUM_THREAD_X, 3)),
            lds_size=registers.COMPUTE_PGM_RSRC2__LDS_SIZE.of(rsrc2) * pm4.LDS_GRANULE,
            scratch_size=scratch // wave_size,
            first_group=first,
        )

    def _values(self, first: int, count: int = 1) -> list[int]:
        found = (self._registers.get(first + index, 0) for index in range(count))
        return [self._read(x.address, 1)[0] if isinstance(x, _Load) else x for x in found]


def _subject(packet: Packet) -> Hashable:
    """The same for two packets if the later undoes all of the earlier. None if it sets nothing."""
    opcode, body = packet.opcode, packet.body
    if opcode == Opcode.LOAD_SH_REG_INDEX:
        return opcode, *body[2:]
    if opcode in _RUNS or opcode == Opcode.SET_BASE:
        return opcode, body[0], len(body)
    if opcode in _PAIRS:
        return opcode, *body[::2]
    if opcode == Opcode.SET_CONTEXT_REG_PAIRS_PACKED:
        return opcode, *body[1::3]
    if opcode in (Opcode.CLEAR_STATE, Opcode.CONTEXT_CONTROL, Opcode.SET_PREDICATION):
        return opcode
    if opcode == Opcode.EVENT_WRITE and body[0] & 0x3F in (_START_STATISTICS, _STOP_STATISTICS):
        return opcode
    return None


def _triple(values: Iterable[int]) -> Dim3:
    x, y, z = values
    return x, y, z
