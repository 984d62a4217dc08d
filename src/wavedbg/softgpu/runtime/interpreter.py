"""The native loop that runs one wave, through regions where they exist and handlers elsewhere."""

from ctypes import sizeof

from wavedbg.isa import Scalar
from wavedbg.jit import (
    U32,
    U64,
    Bool,
    Variable,
    View,
    first_of,
    forever,
    give_if,
    replaced,
    routine,
    when,
)
from wavedbg.jit.control import call_address
from wavedbg.jit.memory import clear, load
from wavedbg.softgpu.runtime.addressing import each_watcher
from wavedbg.softgpu.runtime.barriers import complete_if_due
from wavedbg.softgpu.runtime.state import (
    ALWAYS,
    MODE,
    WINDOW_BUCKETS,
    WINDOW_BYTES,
    WINDOW_WORDS,
    Group,
    Machine,
    Record,
    Region,
    Status,
    WaveHeader,
    Window,
    Worker,
)

SAMPLE_PERIOD = 1021  # a prime, so that no loop keeps in step with it
_LEASH = 2**13  # how many instructions a region may run between looks for Ctrl-C


@routine
def run_wave(worker_address: U64, header_address: U64, horizon: U64) -> U32:
    """Run until something happens. Exactly `horizon` retired instructions give YIELDED."""
    worker, header = View(Worker, worker_address), View(WaveHeader, header_address)
    machine, group = View(Machine, worker.machine), View(Group, header.group)
    worker.wave, group.changed = header_address, True
    before, clock = header.retired, worker.clock
    header.born = clock.where((before == 0) & (header.at_barrier == 0), header.born)
    with when(machine.greeter != 0, likely=False):
        worker.clock_offset = clock - before
        call_address(machine.greeter, worker_address, header_address)

    bound = horizon.min(before + (worker.deadline - clock))
    status = _run(worker_address, header_address, bound, clock - before)
    ticks = header.retired - before
    header.last_tick = (clock + ticks - 1).where(ticks != 0, header.last_tick)
    worker.clock = clock + ticks + U64(status == Status.BLOCKED)

    with when(status == Status.ENDED):
        header.ended = True
        group.live -= 1
        complete_if_due(machine.address, group.address)
        followed = (header.id == machine.followed) & (machine.scanning == 0)
        give_if(followed, U32(Status.FOLLOWED_ENDED))
    give_if((status == Status.DEADLINE) & (header.retired >= horizon), U32(Status.YIELDED))
    return status


@routine
def _run(worker_address: U64, header_address: U64, bound: U64, clock_offset: U64) -> U32:
    run = _Run(worker_address, header_address, clock_offset)
    header, status = run.header, Variable(U32(Status.OK))
    followed = header.id == run.machine.followed
    run.choose_watchers()
    with forever() as running:
        pc, retired = header.pc, header.retired
        window, word = _find_window(run.machine, pc), pc >> 2 & (WINDOW_WORDS - 1)
        with when(followed, likely=False):
            run.check_arrival(window, word)
        give_if(retired >= bound, U32(Status.DEADLINE))
        give_if(window.address == 0, U32(Status.UNDECODED))
        with when(followed | (window.breakpoints[word] != 0), likely=False):
            run.check_breakpoint(window, word, followed)

        with first_of() as case:
            # Between backward branches a region retires at most a window of instructions.
            allowed = (retired + WINDOW_WORDS < bound) & (status.value != Status.REDO) & ~followed
            region = View(Region, window.region)
            with when(allowed & (region.address != 0)), case(run.can_enter(region, word)):
                run.heed_ctrl_c()
                status.value = run.call(region.code, bound.min(retired + _LEASH) - WINDOW_WORDS)
                with when(status.value == Status.REDO, likely=False):
                    window.redone += 1
            record = View(Record, window.records[word])
            give_if(record.address == 0, U32(Status.UNDECODED))
            run.sample(window)
            status.value = run.call(record.handler, record.address)
            with when(status.value == Status.MEMORY_FAULT, likely=False):
                give_if(run.worker.touched == 0, status.value)
                status.value = run.pass_watched(record)
        running.leave_if(status.value > Status.REDO)
    return status.value


class _Run:
    def __init__(self, worker: U64, header: U64, clock_offset: U64) -> None:
        self.worker, self.header = View(Worker, worker), View(WaveHeader, header)
        self.machine = View(Machine, self.worker.machine)
        self._clock_offset = clock_offset

    def call(self, code: U64, argument: U64) -> U32:
        return call_address(code, self.worker.address, self.header.address, argument)

    def can_enter(self, region: View, word: U64) -> Bool:
        can: Bool = (region.entries[word] != 0) & (region.mode == self.header.scalars[MODE])
        return can

    def heed_ctrl_c(self) -> None:
        give_if(self.machine.interrupted != 0, U32(Status.INTERRUPTED))

    def sample(self, window: View) -> None:
        worker = self.worker
        with when(worker.until_sample == 0, likely=False):
            self.heed_ctrl_c()
            worker.until_sample = SAMPLE_PERIOD
            window.heat += SAMPLE_PERIOD
            give_if(window.heat >= self.machine.hot, U32(Status.HOT))
        worker.until_sample -= 1

    def check_arrival(self, window: View, word: U64) -> None:
        """Going forward, the followed wave stops as soon as an instruction brings it to a stop."""
        machine, retired = self.machine, self.header.retired
        with when((machine.scanning == 0) & (retired != machine.followed_at)):
            give_if(machine.stops_anywhere != 0, U32(Status.ARRIVED))
            give_if(window.address == 0, U32(Status.UNDECODED))
            give_if(self._holds(window.stops[word], self._exec()), U32(Status.ARRIVED))
            machine.followed_at = retired

    def check_breakpoint(self, window: View, word: U64, followed: Bool) -> None:
        machine, header = self.machine, self.header
        stop = window.stops[word].where(followed & (machine.scanning != 0), 0)
        with when(self._holds(stop, self._exec())):
            self._hit(Status.ARRIVED, header.retired)
        mark = header.retired + machine.epoch
        fresh = (header.reported != mark) & (header.at_barrier == 0)
        condition = window.breakpoints[word].where(fresh & (machine.heeds_breakpoints != 0), 0)
        with when(self._holds(condition, self._exec())):
            header.reported = mark
            self._hit(Status.BREAKPOINT, header.retired)

    def choose_watchers(self) -> None:
        """A watch that cannot fire for this wave costs it nothing, wherever it reads or writes."""
        sites = self.worker.sites
        with each_watcher(self.machine) as watcher:
            in_range = self.header.id - watcher.first_wave < watcher.wave_count
            applies = self._holds(watcher.foresight.where(in_range, 0), watcher.lanes)
            with when(applies & (watcher.applies == 0)):
                clear(sites.address, sizeof(sites.layout))  # they were aimed without it
            watcher.applies = applies

    def pass_watched(self, record: View) -> U32:
        """Run an instruction that a watch held back, then ask the watches that it touched."""
        worker, header = self.worker, self.header
        with each_watcher(self.machine) as watcher:
            watcher.hit_lanes = 0
        worker.touch_pc, worker.touch_count = header.pc, 0
        worker.touched, worker.passing = False, True
        status = self.call(record.handler, record.address)
        worker.passing = False
        give_if(status != Status.OK, status)
        fired = Variable(Bool(False))
        with each_watcher(self.machine) as watcher, when(watcher.hit_lanes != 0):
            holds = self._holds(watcher.condition, watcher.hit_lanes)
            watcher.hit_lanes = watcher.hit_lanes.where(holds, 0)
            fired.value |= holds
        with when(fired.value):
            self._hit(Status.WATCH, header.retired - 1)
        return status

    def _hit(self, status: Status, retired: U64) -> None:
        give_if(self.machine.scanning == 0, U32(status))
        worker, clock = self.worker, self._clock_offset + retired
        is_first = worker.hit_count == 0
        worker.first_hit_clock = clock.where(is_first, worker.first_hit_clock)
        worker.hit_count += U64(is_first | (clock != worker.hit_clock))  # it may be tried twice
        worker.hit, worker.hit_wave, worker.hit_clock = status, self.header.id, clock

    def _holds(self, condition: U64, lanes: U64) -> Bool:
        compiled = condition > ALWAYS
        return replaced(condition == ALWAYS, compiled, lambda: self.call(condition, lanes) != 0)

    def _exec(self) -> U64:
        return load(U64, self.header.scalars.element(Scalar.EXEC_LO).address)


def _find_window(machine: View, pc: U64) -> View:
    """Its address is 0 if there is none."""
    # Keeping the lowest bits makes a misaligned address match no window.
    wanted = pc & ~(WINDOW_BYTES - 4)
    bucket = pc >> (WINDOW_BYTES.bit_length() - 1) & (WINDOW_BUCKETS - 1)
    candidate = Variable(machine.buckets[bucket])
    with forever() as search:
        window = View(Window, candidate.value)
        search.leave_if(window.address == 0)
        search.leave_if(window.start == wanted)
        candidate.value = window.next
    return View(Window, candidate.value)
