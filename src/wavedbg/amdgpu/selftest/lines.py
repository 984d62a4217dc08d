"""The self-test's lines, from the most harmless to those that provoke the card."""

import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from wavedbg.amdgpu.device import Device
from wavedbg.amdgpu.doctor import Check, Verdict
from wavedbg.amdgpu.selftest import basics, instructions, questions, sessions, traps
from wavedbg.amdgpu.selftest.bench import Bench, Failure, Probes
from wavedbg.errors import InputError
from wavedbg.target import Target

PATIENCE = 30  # seconds


@dataclass(frozen=True)
class Line:
    probe: Callable[[Bench], str | bool | None]
    needs: tuple[str, ...] = ("dispatch",)  # it is skipped unless these have passed
    verdict: Verdict = Verdict.PASS  # if the probe returns


def _question(probe: Callable[[Bench], str | bool | None], *needs: str) -> Line:
    return Line(probe, needs or ("dispatch",), Verdict.NOTE)


_DEBUGGER = ("trap-memory", "step", "code-patch", "kill", "vram-mailbox", "lds", "scratch")

LINES = {
    "vmid": Line(basics.vmid, ()),
    "dispatch": Line(basics.dispatch, ("vmid",)),
    "lds": Line(basics.lds),
    "scratch": Line(basics.scratch),
    "apertures": Line(basics.apertures),
    "instructions": Line(instructions.exact),
    "approximate-instructions": _question(instructions.approximate),
    "system-mailbox": Line(basics.system_mailbox),
    "vram-mailbox": Line(basics.vram_mailbox),
    "page-walk": Line(basics.page_walk, ("system-mailbox",)),
    "code-patch": Line(traps.code_patch, ("vram-mailbox", "system-mailbox")),
    "restore": Line(basics.restore),
    "kill": Line(traps.kill, ("system-mailbox",)),
    "halt": Line(traps.halt, ("kill",)),
    "trap": Line(traps.trap, ("restore",)),
    "trap-memory": Line(traps.trap_memory, ("trap",)),
    "step": Line(traps.step, ("trap",)),
    "interrupt": Line(traps.interrupt, ("trap", "system-mailbox")),
    "watch": Line(traps.watch, ("trap",)),
    "debug-step": Line(sessions.stops_and_steps, _DEBUGGER),
    "debug-edit": Line(sessions.edits, ("debug-step",)),
    "debug-many-waves": Line(sessions.many_waves, ("debug-step",)),
    "debug-watchpoint": Line(sessions.watchpoint, ("debug-step", "watch")),
    "traps-need-spi-enable": _question(questions.traps_need_spi_enable, "trap"),
    "traps-need-trap-present": _question(questions.traps_need_trap_present, "trap"),
    "spi-traps-on-start": _question(questions.spi_traps_on_start, "trap"),
    "spi-traps-on-end": _question(questions.spi_traps_on_end, "trap"),
    "rsrc3-traps-on-start": _question(questions.rsrc3_traps_on_start, "trap"),
    "debug-mode-steps": _question(questions.debug_mode_steps, "trap"),
    "step-traps-after-endpgm": _question(questions.step_traps_after_endpgm, "step"),
    "step-waits-for-loads": _question(questions.step_waits_for_loads, "step"),
    "ttmps-hold-group-ids": _question(questions.ttmps_hold_group_ids, "trap"),
    "waves-keep-their-seats": _question(questions.waves_keep_their_seats, "interrupt"),
    "sq-watch-sees-scalar-loads": _question(questions.sq_watch_sees_scalar_loads, "trap"),
    "physical-reads-see-cached-writes": _question(
        questions.physical_reads_see_cached_writes, "page-walk"
    ),
    "tba-survives-gfxoff": _question(questions.tba_survives_gfxoff, "restore"),
    "system-memory-has-atomics": _question(questions.system_memory_has_atomics),
    "fault-report": Line(traps.fault_report, ("trap", "kill")),
    "fault-trap": Line(traps.fault_trap, ("trap", "kill")),
    "debug-fault": Line(sessions.memory_fault, ("debug-step", "fault-trap")),
    "illegal-instruction": Line(traps.illegal_instruction, ("trap", "kill")),
}


def run(
    open_device: Callable[[], Device],
    probes: Probes,
    reference: Target,
    only: Collection[str] = (),
    patience: float = PATIENCE,
) -> Iterator[Check]:
    """Given `only` some lines, the others are taken to have passed."""
    broken: set[str] = set()
    for name, line in LINES.items():
        if only and name not in only:
            continue
        if lacking := [need for need in line.needs if need in broken]:
            broken.add(name)
            yield Check(name, Verdict.SKIP, f"needs {lacking[0]}")
            continue
        try:
            with ExitStack() as stack:
                found = line.probe(Bench(open_device, probes, reference, patience, stack))
        except Exception as error:  # a card may go wrong in any way, and the other lines matter
            broken.add(name)
            yield Check(name, Verdict.FAIL, _reason(error))
        else:
            yield _outcome(name, line, found)


def _reason(error: Exception) -> str:
    """For the report, so without the paths that other exceptions may hold."""
    if isinstance(error, Failure | InputError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {frame.name}, {Path(frame.filename).name}:{frame.lineno}"


def _outcome(name: str, line: Line, found: str | bool | None) -> Check:
    if found is None:
        return Check(name, Verdict.SKIP, "does not apply")
    return Check(name, line.verdict, found if isinstance(found, str) else "yes" if found else "no")
