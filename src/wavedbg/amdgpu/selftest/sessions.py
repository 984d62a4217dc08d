"""Lines that debug one kernel in the same way on the card and on the software GPU."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np

from wavedbg.amdgpu.registers import COMPUTE_PGM_RSRC2__SCRATCH_EN
from wavedbg.amdgpu.selftest.bench import Bench, require
from wavedbg.amdgpu.target import Radeon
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

# It is given the address of the breakpoint, and yields what it sees, each thing with its name.
Script = Callable[[Execution, int], Iterator[tuple[str, object]]]

_OUTPUT = layout.buffer_address(0)
_ITEM_BYTES = 16


def stops_and_steps(bench: Bench) -> str:
    def script(execution: Execution, stop: int) -> Iterator[tuple[str, object]]:
        yield "the pc at the start", execution.registers(0).pc
        yield "the work-item ids", execution.registers(1).vgprs[0].tolist()
        execution.set_breakpoints({stop: None})
        yield "the stop at a breakpoint", execution.advance(1, {stop: None})
        yield "the pc at a breakpoint", execution.registers(1).pc
        execution.set_breakpoints({})
        yield "the stop after a step", execution.step(1)
        after = execution.registers(1)
        yield "the state after a step", (after.pc, after.exec, after.vgprs[4].tolist())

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
        execution.advance(0, {stop: None})
        registers = execution.registers(0)
        registers.vgprs[2, 5] = 1 << 30
        execution.set_registers(0, registers)
        event = execution.resume()
        yield "the fault", event if isinstance(event, MemoryFault) else type(event)

    _compare(bench, script, finishes=False)
    return "a stray store is traced to its lane and address"


def _compare(
    bench: Bench, script: Script, groups: int = 1, wave_size: int = 32, *, finishes: bool = True
) -> None:
    single = bench.probes.dispatch("subject", 0, _OUTPUT)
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
        output = Mapping(_OUTPUT, np.zeros(groups * 64 * _ITEM_BYTES, np.uint8))
        mappings = [*bench.probes.mappings(), output]
        with closing(target.start(dispatch, mappings, deterministic=True)) as execution:
            alarm = threading.Timer(bench.patience, execution.interrupt)
            alarm.start()
            try:
                seen = list(script(execution, bench.probes["subject_stop"]))
                if not finishes:
                    return seen
                seen.append(("the last stop", execution.resume()))
            finally:
                alarm.cancel()
        return [*seen, ("the kernel's results", output.data.tobytes())]

    expected = transcript(bench.reference)
    found = transcript(Radeon(lambda _: bench.open_device()))
    for (what, ours), (_, theirs) in zip(expected, found, strict=True):
        require(ours == theirs, f"the card and the software GPU differ in {what}")
