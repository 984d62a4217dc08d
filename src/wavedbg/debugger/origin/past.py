"""Questions about the recorded run, each answered by a replay in native code."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from wavedbg import isa
from wavedbg.debugger.calls.stack import backtrace
from wavedbg.debugger.origin.code import Code, may_write, parts
from wavedbg.debugger.origin.flow import Cell, Datum, InMemory, InRegister, Place, Visit
from wavedbg.errors import InputError
from wavedbg.isa import Instruction, Kind, Scalar, lanes
from wavedbg.isa.signatures import stem
from wavedbg.target import (
    Access,
    Edit,
    Event,
    Execution,
    History,
    HistoryStart,
    Interrupted,
    MemoryEdit,
    Places,
    Probe,
    RegisterEdit,
    Registers,
    Space,
    Tally,
    Touch,
    Watch,
    WatchHit,
    WaveEvent,
    probes,
)

_WRITES = frozenset({Access.WRITE})
_ALL = frozenset({Access.READ, Access.WRITE})


class Write(NamedTuple):
    visit: Visit
    part: Instruction  # the half of a dual issue that did it, with any indexing by M0 resolved
    lanes: tuple[int, ...] = ()  # that wrote to memory


class Past:
    def __init__(
        self, code: Code, execution: Execution, history: History, interrupted: Callable[[], bool]
    ) -> None:
        self.code, self.image, self.execution = code, code.image, execution
        self.searches = 0
        self._history, self._interrupted = history, interrupted
        self._visits: dict[int, Visit] = {}
        self._known: dict[Cell, list[tuple[range, Write | None]]] = defaultdict(list)

    def go(self, moment: int) -> None:
        if self._history.now != moment:
            self._checked(self._history.seek(moment))

    def visit(self, moment: int, wave: int) -> Visit:
        """Of the instruction that a wave is at, at a moment."""
        if moment not in self._visits:
            self.go(moment)
            registers = self.execution.registers(wave)
            if (instruction := self.code.instructions.get(registers.pc)) is None:
                raise InputError(f"the code at {registers.pc:#x} is in no function of the kernel")
            place = self.code.place(registers.pc) or self._place_of_call(wave, registers.pc)
            self._visits[moment] = Visit(moment, wave, instruction, registers, place)
        return self._visits[moment]

    def after(self, visit: Visit) -> Registers:
        self.go(visit.moment + 1)
        return self.execution.registers(visit.wave)

    def last_write(self, datum: Datum) -> Write | None:
        cell = datum.cell
        assert cell is not None
        for moments, write in self._known[cell]:
            if datum.moment in moments:
                return write
        if isinstance(cell, InRegister):
            write = self._register_write(cell, datum.moment)
        else:
            write = self.memory_write(cell, datum.moment)
        self._known[cell].append(
            (range(write.visit.moment + 1 if write else 0, datum.moment + 1), write)
        )
        return write

    def was_edited(self, datum: Datum, write: Write | None) -> bool:
        """Whether the user changed a datum after the last instruction that wrote it."""
        moments = range(write.visit.moment + 1 if write else 0, datum.moment + 1)
        edits = (edit for edit in self._history.edits if edit.moment in moments)
        return any(self._changes(edit, datum.cell) for edit in edits)

    def touches(self, visit: Visit, lane: int | None) -> list[Touch]:
        """The memory that one lane of an instruction used, in the order of its registers."""
        dispatch, fields = self.image.launch.dispatch, visit.instruction.fields
        extents = [(Space.GLOBAL, m.address, m.data.size) for m in self.image.launch.mappings]
        extents += [(Space.LDS, 0, dispatch.lds_size), (Space.SCRATCH, 0, dispatch.scratch_size)]
        self.go(visit.moment)
        found = self._history.observe([Watch(*e, _ALL, lane=lane) for e in extents if e[2]])
        backward = fields.get("offset0", 0) > fields.get("offset1", 0)
        return sorted(found, key=lambda touch: touch.address, reverse=backward)

    def latest(self, wave: int, before: int, stops: Places) -> int | None:
        """The last moment at which a wave was at a stop."""
        return None if self._search(before, wave, stops, ()) is None else self._history.now

    def memory_write(
        self, cell: InMemory, before: int, condition: Probe | None = None
    ) -> Write | None:
        wave = cell.wave if cell.space is Space.SCRATCH else None
        event = self._search(before, wave, {}, [replace(self.watch(cell), condition=condition)])
        if not isinstance(event, WatchHit):
            return None
        visit = self.visit(self._history.now, event.wave)
        return Write(visit, visit.instruction, tuple(sorted({t.lane or 0 for t in event.touches})))

    def tally(
        self,
        moments: range,
        wave: int | None,
        stops: Places,
        watches: Collection[Watch] = (),
    ) -> Tally:
        self.go(moments.start)
        tally = self._history.tally(moments.stop, wave, stops, watches)
        if self._history.now != moments.stop:
            raise KeyboardInterrupt
        return tally

    def watch(self, cell: InMemory) -> Watch:
        lane = cell.lane if cell.space is Space.SCRATCH else None
        addresses = cell.addresses
        return Watch(
            cell.space, addresses.start, len(addresses), _WRITES, self._sharers(cell), lane
        )

    def _register_write(self, cell: InRegister, before: int) -> Write | None:
        writers = self.code.writers(cell)
        stops: dict[int, Probe | None] = dict.fromkeys(writers)
        while (moment := self.latest(cell.wave, before, stops)) is not None:
            visit = self.visit(moment, cell.wave)
            for part in parts(visit.instruction):
                if _writes(visit, part := _indexed(part, visit.registers), cell):
                    return Write(visit, part)
            # A condition has to be compiled, so it is worth having only once the lane is missed.
            if cell.lane is not None:
                masked = (at for at in writers if stem(self.code.instructions[at]) != "writelane")
                stops |= in_lane(masked, cell.lane)
            before = moment
        return None

    def _search(
        self,
        before: int,
        wave: int | None,
        stops: Places,
        watches: Collection[Watch],
    ) -> WaveEvent | None:
        if not (before and (stops or watches)):
            return None
        self.searches += 1
        self.go(before)
        event = self._checked(self._history.search(wave, stops, watches))
        return (
            event if isinstance(event, WaveEvent) and not isinstance(event, HistoryStart) else None
        )

    def _checked(self, event: Event) -> Event:
        if isinstance(event, Interrupted) or self._interrupted():
            raise KeyboardInterrupt
        return event

    def _place_of_call(self, wave: int, pc: int) -> Place:
        """The user's line that called a library, or else the bare address."""
        if self.image.code.debug.has_lines and not self.image.in_kernel(pc):
            caller = self.code.place(backtrace(self.image, self.execution, wave)[0].address)
            if caller:
                return caller._replace(library=True, called=True)
        return Place(self.image.site(pc))

    def _sharers(self, cell: InMemory) -> range | None:
        """The waves to which a cell's address means the same bytes."""
        if cell.space is Space.GLOBAL:
            return None
        count = self.image.launch.dispatch.waves_per_group if cell.space is Space.LDS else 1
        first = cell.wave - cell.wave % count
        return range(first, first + count)

    def _changes(self, edit: Edit, cell: Cell | None) -> bool:
        if isinstance(edit, RegisterEdit) and isinstance(cell, InRegister):
            return edit.wave == cell.wave and cell.read(edit.before) != cell.read(edit.after)
        if not (isinstance(edit, MemoryEdit) and isinstance(cell, InMemory)):
            return False
        watch = self.watch(cell)
        return (
            edit.space is cell.space
            and any(address in edit.addresses for address in cell.addresses)
            and (watch.waves is None or edit.wave in watch.waves)
            and watch.lane in (None, edit.lane)
        )


def in_lane(
    addresses: Iterable[int], lane: int | None, condition: Probe | None = None
) -> dict[int, Probe | None]:
    """Stops that hold where a lane is active and meets a condition."""
    if lane is not None:
        mine = probes.Binary("==", probes.LaneIndex(), probes.Constant(probes.Type.U32, lane))
        condition = probes.Binary("&", mine, condition) if condition else mine
    return dict.fromkeys(addresses, condition)


def _indexed(part: Instruction, registers: Registers) -> Instruction:
    if (role := {"movreld": "dst", "movrels": "src0"}.get(stem(part))) is None:
        return part
    operand = part.operands[role]
    moved = operand._replace(value=operand.value + int(registers.scalars[Scalar.M0]))
    return part._replace(operands={**part.operands, role: moved})


def _writes(visit: Visit, part: Instruction, cell: InRegister) -> bool:
    wave_size = len(visit.registers.vgprs[0])
    if cell.register not in isa.writes(part, wave_size) or not may_write(part, cell):
        return False
    if cell.register.kind is not Kind.VECTOR or cell.lane is None:
        return True
    if stem(part) == "writelane":
        return cell.lane == visit.read(part.operands["src1"], "u32", None).bits % wave_size
    fields = part.fields
    if "dpp_ctrl" in fields:
        source = lanes.dpp_source(fields, cell.lane)
        readable = source is not None and (fields.get("fi") or visit.is_active(source))
        if not (lanes.dpp_enables(fields, cell.lane) and (readable or fields.get("bound_ctrl"))):
            return False
    return visit.is_active(cell.lane)
