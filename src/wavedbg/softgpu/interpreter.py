"""The native loop that runs one wave, through regions where they exist and handlers elsewhere."""

from wavedbg.softgpu.barriers import complete_if_due
from wavedbg.softgpu.jit import (
    U32,
    U64,
    Bool,
    Variable,
    View,
    first_of,
    forever,
    give,
    give_if,
    routine,
    when,
)
from wavedbg.softgpu.jit.control import call_address
from wavedbg.softgpu.state import (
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


@routine
def run_wave(worker_address: U64, header_address: U64, horizon: U64) -> U32:
    """Run until something happens, or YIELDED when exactly `horizon` instructions have retired."""
    worker, header = View(Worker, worker_address), View(WaveHeader, header_address)
    machine = View(Machine, worker.machine)
    worker.wave = header_address
    status = Variable(U32(Status.OK))

    with forever() as running:
        pc, retired = header.pc, header.retired
        give_if(retired >= horizon, U32(Status.YIELDED))
        window, word = _find_window(machine, pc), pc >> 2 & (WINDOW_WORDS - 1)
        with when((window.breakpoints[word] != 0) & (header.reported != retired + 1), likely=False):
            header.reported = retired + 1
            give(U32(Status.BREAKPOINT))

        with first_of() as case:
            # Between backward branches a region retires at most a window of instructions.
            spare = (retired + WINDOW_WORDS < horizon) & (status.value != Status.REDO)
            region = View(Region, window.region)
            with when(spare & (region.address != 0)), case(_enters(region, word, header)):
                arguments = worker_address, header_address, horizon - WINDOW_WORDS
                status.value = call_address(region.code, *arguments)
            record = View(Record, window.records[word])
            give_if(record.address == 0, U32(Status.UNDECODED))
            _sample(worker, machine, window)
            status.value = call_address(
                record.handler, worker_address, header_address, record.address
            )
        running.leave_if(status.value > Status.REDO)

    with when(status.value == Status.ENDED):
        header.ended = 1
        View(Group, header.group).live -= 1
        complete_if_due(machine.address, header.group)
    return status.value


def _find_window(machine: View, pc: U64) -> View:
    # Keeping the lowest bits makes a misaligned address match no window.
    wanted = pc & ~(WINDOW_BYTES - 4)
    bucket = pc >> (WINDOW_BYTES.bit_length() - 1) & (WINDOW_BUCKETS - 1)
    candidate = Variable(machine.buckets[bucket])
    with forever() as search:
        window = View(Window, candidate.value)
        give_if(window.address == 0, U32(Status.UNDECODED))
        search.leave_if(window.start == wanted)
        candidate.value = window.next
    return View(Window, candidate.value)


def _enters(region: View, word: U64, header: View) -> Bool:
    enters: Bool = (region.entries[word] != 0) & (region.mode == header.scalars[MODE])
    return enters


def _sample(worker: View, machine: View, window: View) -> None:
    with when(worker.until_sample == 0, likely=False):
        worker.until_sample = SAMPLE_PERIOD
        window.heat += SAMPLE_PERIOD
        give_if(window.heat >= machine.hot, U32(Status.HOT))
    worker.until_sample -= 1
