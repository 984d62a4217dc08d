"""Lines about traps and commands to waves. Each returns what it found, or raises Failure."""

import time

from wavedbg.amdgpu.device import VmFault
from wavedbg.amdgpu.lease import HardwareWatch
from wavedbg.amdgpu.selftest.bench import BEATS, RESULT, Bench, Failure, Note, require
from wavedbg.amdgpu.traps.layout import CAUSES
from wavedbg.program import Dispatch
from wavedbg.program.abi import layout
from wavedbg.target import Access

UNMAPPED = layout.buffer_address(1)

_STILL = 0.2  # seconds for which a halted wave must not beat


def trap(bench: Bench) -> str:
    notes = bench.trapped(bench.dispatch("breakpoint"))
    require(notes, "s_trap does not enter the handler")
    first = notes[0]
    require(first.trap_id == 7, f"s_trap 7 has the id {first.trap_id}")
    distance = first.pc - bench.probes["breakpoint_trap"]
    require(distance == 0, f"the saved pc is {distance} bytes past the s_trap")
    require(bench.shared[RESULT] == 2, "the wave does not go on after the handler")
    return "s_trap enters the handler with its id and its own pc, and s_rfe returns"


def trap_memory(bench: Bench) -> str:
    found, given = _first_trap(bench, bench.dispatch("breakpoint")).tma, bench.page.address
    require(found % (1 << 40) == given >> 8, f"the handler gets {found:#x} for {given:#x}")
    return "the handler gets TMA, shifted right by 8"


def step(bench: Bench) -> str:
    note = _first_trap(bench, bench.dispatch("step"), "step")
    distance = note.pc - bench.probes["step_next"]
    require(distance == 0, f"the saved pc is {distance} bytes past the next instruction")
    require(note.v1 == 2, f"v1 is {note.v1} after a step that sets it to 2")
    return "the step bit traps after one instruction"


def code_patch(bench: Bench) -> str:
    job = bench.spin()
    bench.code.write(bench.probes["patched"], bench.probes.code("patch", 4))
    require(bench.beats() and bench.shared[RESULT] == 2, "the old code runs after s_icache_inv")
    bench.finish(job)
    return "a running wave sees patched code after s_icache_inv"


def interrupt(bench: Bench) -> str:
    bench.install_handler()
    job = bench.spin(traps=True)
    bench.lease.trap()
    require(bench.eventually(bench.notes), "SQ_CMD's trap does not enter the handler")
    require(bench.beats(), "the wave does not go on after the handler")
    bench.finish(job)
    return "SQ_CMD sends a running wave to the handler"


def halt(bench: Bench) -> str:
    job = bench.spin()

    def is_still() -> bool:
        beats = int(bench.shared[BEATS])
        time.sleep(_STILL)
        return bool(bench.shared[BEATS] == beats)

    bench.lease.halt()
    require(bench.eventually(is_still), "SQ_CMD does not halt a wave")
    bench.lease.resume()
    require(bench.beats(), "SQ_CMD does not resume a halted wave")
    bench.finish(job)
    return "SQ_CMD halts and resumes a wave"


def kill(bench: Bench) -> str:
    job = bench.spin()
    bench.lease.kill()
    require(bench.eventually(job.wait), "SQ_CMD does not kill a wave")
    return "SQ_CMD kills a wave, and its job ends"


def watch(bench: Bench) -> str:
    bench.lease.set_watches([HardwareWatch(bench.buffer.address, 128)])
    note = _first_trap(bench, bench.dispatch("watch"), "watch")
    require(note.v1 == 2, "a store beside the watched block traps")
    return "TCP_WATCH traps on a store to its block, and not beside it"


def fault_report(bench: Bench) -> str:
    bench.trapped(bench.dispatch("fault", UNMAPPED, last_trap=1))
    require(bench.eventually(bench.device.last_fault), "the kernel reports no fault")
    found = bench.device.last_fault()
    assert found
    seen = f"the kernel reports a {found.access} at {found.page:#x}"
    require(found == VmFault(UNMAPPED, Access.WRITE), f"{seen}, for a write at {UNMAPPED:#x}")
    return "the kernel reports the page of a stray store"


def fault_trap(bench: Bench) -> str:
    notes = bench.trapped(bench.dispatch("fault", UNMAPPED, last_trap=1))
    if not notes:
        fate = "goes on" if bench.shared[RESULT] else "is ended"
        raise Failure(f"after a stray store the wave {fate}, and never enters the handler")
    _require_cause(bench, notes[0], "memory")
    return f"the wave enters the handler {notes[0].pc - bench.probes['fault']} bytes into its code"


def illegal_instruction(bench: Bench) -> str:
    note = _first_trap(bench, bench.dispatch("illegal", last_trap=1), "illegal")
    return f"the wave enters the handler {note.pc - bench.probes['illegal']} bytes past the word"


def _first_trap(bench: Bench, dispatch: Dispatch, cause: str | None = None) -> Note:
    """Given a cause, it passes over those that the probe asked for with `s_trap`."""
    notes = [note for note in bench.trapped(dispatch) if not (cause and note.trap_id)]
    require(notes, f"the wave does not enter the handler for its {cause or 's_trap'}")
    if cause:
        _require_cause(bench, notes[0], cause)
    return notes[0]


def _require_cause(bench: Bench, note: Note, cause: str) -> None:
    expected = getattr(CAUSES[bench.probes.arch], cause)
    require(note.causes & expected, f"the causes are {note.causes:#x}, without the {cause} flag")
