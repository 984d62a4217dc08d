"""Lines that debug one kernel in the same way on the card and on the software GPU."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

import numpy as np

from wavedbg.amdgpu.registers import COMPUTE_PGM_RSRC2__SCRATCH_EN
from wavedbg.amdgpu.selftest.bench import Bench, require
from wavedbg.amdgpu.target import Radeon
from wavedbg.amdgpu.uapi import PAGE
from wavedbg.program import Mapping
from wavedbg.program.abi import layout
from wavedbg.target import (
    Access,
    BreakpointHit,
    Execution,
    MemoryFault,
    Space,
    Target,
    Watch,
    WatchHit,
)
from wavedbg.target.interruption import ctrl_c_calls

# It is given the address of the breakpoint, and yields what it sees, each thing with its name.
Script = Callable[[Execution, int], Iterator[tuple[str, object]]]

_OUTPUT = layout.buffer_address(0)
_ITEM_BYTES = 16
_PESTER = 0.1  # seconds


def stops_and_steps(bench: Bench) -> str:
    def script(execution: Execution, stop: int) -> Iterator[tuple[str, object]]:
        yield "the pc at the start", execution.registers(0).pc
        yield "the work-item ids", execution.registers(1).vgprs[0].tolist()
        execution.set_breakpoints({stop: None})
        yield "the stop at a breakpoint", execution.advance(1, {stop: None})
        yield "the pc at a breakpoint", execution.registers(1).pc
        execution.set_breakpoints({})
        for _ in range(3):  # the first is over the breakpoint, and the others over loads
            yield "the stop after a step", execution.step(1)
            after = execution.registers(1)
            yield "the state after a step", (after.pc, after.exec, after.vgprs[4].tolist())
        yield "the values that were loaded", after.vgprs[5:7].tolist()

    _compare(bench, script)
    return "a wave stops at its start and at a breakpoint, and steps"


def edits(bench: Bench) -> str:
    def script(execution: Execution, stop: int) -> Iterator[tuple[str, object]]:
        execution.advance(0, {stop: None})
        yield "LDS", execution.read(Space.LDS, 0, 64)
        yield "scratch", execution.read(Space.SCRATCH, 0, 4, lane=9)
        registers = execution.registers(0)
        registers.scalars[20], registers.vgprs[1, 3] = 1000, 77
        execution.set_registers(0, registers)
        execution.write(Space.LDS, 8, b"edit")
        execution.write(Space.SCRATCH, 0, b"more", lane=5)

    for wave_size in (32, 64):
        _compare(bench, script, wave_size=wave_size)
    return "SGPRs, VGPRs, LDS and scratch are read and written, in wave32 and wave64"


def many_waves(bench: Bench) -> str:
    def script(execution: Execution, stop: int) -> Iterator[tuple[str, object]]:
        execution.set_breakpoints({stop: None})
        seen = []
        while isinstance(event := execution.resume(), BreakpointHit):
            seen.append((event.wave, int(execution.registers(event.wave).vgprs[1, 0])))
        yield "the waves that stopped", sorted(seen)

    _compare(bench, script, groups=32)
    return "each of 64 waves stops once at a breakpoint, with its own registers"


def watchpoint(bench: Bench) -> str:
    def script(execution: Execution, stop: int) -> Iterator[tuple[str, object]]:
        watched = _OUTPUT + 70 * _ITEM_BYTES
        execution.set_watches([Watch(Space.GLOBAL, watched, 4, frozenset({Access.WRITE}))])
        event = execution.resume()
        yield "the stop at a watchpoint", event if isinstance(event, WatchHit) else type(event)
        execution.set_watches([])

    _compare(bench, script, groups=2)
    return "a store is traced to its instruction and lane"


def memory_fault(bench: Bench) -> str:
    def script(execution: Execution, stop: int) -> Iterator[tuple[str, object]]:
        event = execution.resume()
        yield "the fault", event if isinstance(event, MemoryFault) else type(event)

    _compare(bench, script, unmapped=32 * _ITEM_BYTES)
    return "a stray store is traced to its wave, lanes and addresses"


def _compare(
    bench: Bench, script: Script, groups: int = 1, wave_size: int = 32, unmapped: int = 0
) -> None:
    """The last `unmapped` bytes of the output lie past the end of its last page."""
    size = groups * 64 * _ITEM_BYTES - unmapped
    address = _OUTPUT + (-size % PAGE if unmapped else 0)
    single = bench.probes.dispatch("subject", 0, address)
    dispatch = replace(
        single,
        wave_size=wave_size,
        rsrc2=single.rsrc2 | COMPUTE_PGM_RSRC2__SCRATCH_EN(1),
        groups=(groups, 1, 1),
        group_size=(64, 1, 1),
        lds_size=256,
        scratch_size=4,
    )

    def transcript(target: Target) -> list[tuple[str, object]]:
        output = Mapping(address, np.zeros(size, np.uint8))
        mappings = [*bench.probes.mappings(), output]
        execution = target.start(dispatch, mappings, deterministic=True)
        with closing(execution), _interrupted_after(bench.patience, execution):
            seen = list(script(execution, bench.probes["subject_stop"]))
            if unmapped:
                return seen
            seen.append(("the last stop", execution.resume()))
        return [*seen, ("the kernel's results", output.data.tobytes())]

    expected = transcript(bench.reference)
    found = transcript(Radeon(lambda _: bench.open_device()))
    for (what, ours), (_, theirs) in zip(expected, found, strict=True):
        require(ours == theirs, f"the card and the software GPU differ in {what}")


@contextmanager
def _interrupted_after(seconds: float, execution: Execution) -> Iterator[None]:
    """Once time is up or Ctrl-C is pressed, every call that runs waves returns soon."""
    deadline, done, pressed = time.monotonic() + seconds, threading.Event(), threading.Event()

    def pester() -> None:
        while not done.wait(_PESTER):
            if pressed.is_set() or time.monotonic() > deadline:
                execution.interrupt()

    threading.Thread(target=pester, daemon=True).start()
    try:
        with ctrl_c_calls(pressed.set):
            yield
    finally:
        done.set()
        if pressed.is_set():
            raise KeyboardInterrupt
