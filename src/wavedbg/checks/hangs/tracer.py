"""The observer behind `hang`. When shared memory stops changing, it takes traces."""

from ctypes import Structure, c_uint8, c_uint32, c_uint64, sizeof

from wavedbg.checks import registers
from wavedbg.checks.log import Log, words
from wavedbg.jit import (
    U32,
    U64,
    Variable,
    View,
    counting,
    each_bit,
    first_of,
    forever,
    give,
    lanes_of,
    only_if,
    when,
)
from wavedbg.target import Access
from wavedbg.target.observers import FIRST_VGPR, SCRATCH_AREA, Accessed, Observer, apart

_PERIOD = 2**10  # backward branches, after which a wave looks at the time
_PROMPT_TRACES = 64  # any more wait for the next regular poll
_BRANCHES, _WANTED, _DONE = range(3)  # cells; the last two are numbers of attempts
_PRIME = 0x100_0000_01B3


class Facts(Structure):
    _fields_ = (*words("loops", "read_lanes"), ("reads", c_uint64 * registers.WORDS))


class Step(Structure):
    """One instruction of a trace, and the first lane's access if it makes one."""

    _fields_ = (
        *words("pc", "exec", "inputs", "offset"),  # `inputs` is a digest
        ("area", c_uint32),
        ("size", c_uint8),
        ("uses_scratch", c_uint8),
        ("is_uniform", c_uint8),  # it makes one access, to the same offset in every lane
    )


class Trace(Structure):
    _fields_ = words("attempt", "wave", "lanes")  # set once it is complete


class Change(Structure):
    _fields_ = words("area", "offset", "pc", "wave", "lane")


class _Own(Structure):
    _fields_ = words("lanes", "attempt", "count", "step", "moment")


class Launch(Structure):
    _fields_ = (
        ("log", Log),
        # The version counts changes to shared memory, and workgroups that start.
        *words("version", "quiet_version", "quiet_since", "patience", "is_overdue"),
        *words("attempt", "length", "steps", "traces", "completed", "waves_per_group"),
        ("change", Change),
    )


class Tracer(Observer):
    """Python starts an attempt by numbering it, and ends it by making its `length` zero."""

    Facts, Own, Launch, CELLS = Facts, _Own, Launch, 3

    def group_starts(self) -> None:
        self.wave.launch.version += 1

    def wave_starts(self) -> None:
        self.wave.own.lanes = self.wave.exec

    def before(self) -> None:
        wave = self.wave
        for _ in wave.rarely(wave.cells[_WANTED] != wave.cells[_DONE]):
            self._record()
        for _ in only_if(wave.facts.loops != 0):
            for _ in wave.rarely(wave.cells[_BRANCHES] & (_PERIOD - 1) == _PERIOD - 1):
                self._look_at_the_time()

    def after(self) -> None:
        wave = self.wave
        if wave.facts.loops.known != 0:
            wave.cells[_BRANCHES] += wave.facts.loops
            wave.cells[_WANTED] = wave.launch.attempt.where(
                wave.facts.loops != 0, wave.cells[_WANTED]
            )

    def access(self, accessed: Accessed) -> None:
        with when(self.wave.own.step != 0, likely=False):
            step, offsets = View(Step, self.wave.own.step), accessed.offsets
            step.is_uniform = (step.size == 0) & (offsets == offsets.lane(0)).all()
            step.uses_scratch = (step.uses_scratch != 0) | (accessed.area == SCRATCH_AREA)
            step.area, step.size = accessed.area, accessed.size
            step.offset = accessed.start + U64(offsets.lane(accessed.lanes.trailing_zeros()))
        if accessed.kind is not Access.READ:
            with when(accessed.area != SCRATCH_AREA):
                self._note_change(accessed)

    def _note_change(self, accessed: Accessed) -> None:
        wave, left = self.wave, Variable(accessed.lanes)
        with forever() as search:
            search.leave_if(left.value == 0)
            lane = U32(left.value.trailing_zeros())
            left.value &= left.value - 1
            with when(accessed.changes(lane)):
                wave.launch.version += 1
                change = wave.launch.change
                change.area, change.lane = accessed.area, lane
                change.offset = accessed.start + U64(accessed.offsets.lane(lane))
                change.pc, change.wave = wave.pc, wave.id
                left.value = U64(0)

    @apart
    def _look_at_the_time(self) -> None:
        wave, launch = self.wave, self.wave.launch
        with first_of() as case:
            with case(launch.version != launch.quiet_version):
                launch.quiet_version, launch.quiet_since = launch.version, wave.moment
                launch.length = 0
            with when((launch.length == 0) & (wave.moment - launch.quiet_since >= launch.patience)):
                launch.is_overdue = True
                wave.end_survey()

    @apart
    def _record(self) -> None:
        wave, own, launch = self.wave, self.wave.own, self.wave.launch
        place = wave.slot * launch.waves_per_group + divmod(wave.id, launch.waves_per_group)[1]
        with when(own.attempt != launch.attempt):
            own.attempt, own.count, own.moment = launch.attempt, 0, 0
        own.count -= U64(own.moment == wave.moment)  # the same instruction again
        with when(own.count >= launch.length):
            own.step = 0
            wave.cells[_WANTED] = wave.cells[_DONE] = launch.attempt
            with when(launch.length != 0):
                trace = View(Trace, launch.traces + place * sizeof(Trace))
                trace.attempt, trace.wave, trace.lanes = launch.attempt, wave.id, own.lanes
                launch.completed += 1
                with when(launch.completed <= _PROMPT_TRACES):
                    wave.end_survey()
            give()
        own.step = launch.steps + (place * launch.length + own.count) * sizeof(Step)
        own.count, own.moment = own.count + 1, wave.moment
        step = View(Step, own.step)
        step.pc, step.exec, step.inputs, step.size = wave.pc, wave.exec, self._digest(), 0

    def _digest(self) -> U64:
        wave, facts = self.wave, self.wave.facts
        lanes = lanes_of(wave.exec.where(facts.read_lanes == 0, facts.read_lanes), wave.size)
        mixed = Variable(U64(0).spread(wave.size))
        with (
            counting(registers.WORDS) as word,
            each_bit(facts.reads[word]) as bit,
            first_of() as case,
        ):
            register = word * 64 + bit
            with case(register < FIRST_VGPR):
                mixed.value = _mix(mixed.value, U64(wave.scalar(register)))
            mixed.value = _mix(mixed.value, U64(wave.vector(register).where(lanes, 0)))
        digest = Variable(U64(0))
        with counting(wave.size) as lane:
            digest.value = _mix(digest.value, mixed.value.lane(lane))
        return digest.value


def _mix(digest: U64, value: U64) -> U64:
    return (digest ^ digest >> 29 ^ value) * _PRIME
