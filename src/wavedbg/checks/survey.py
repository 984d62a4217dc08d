"""Running a launch under a choice of checks, and gathering what they find."""

from collections.abc import Callable
from dataclasses import replace

from wavedbg import target
from wavedbg.checks.barrier import Barrier
from wavedbg.checks.buffer_range import BufferRange
from wavedbg.checks.check import Check, ObservingCheck
from wavedbg.checks.hang import Hang
from wavedbg.checks.log import Sighting
from wavedbg.checks.missing_wait import MissingWait
from wavedbg.checks.nan import Nan
from wavedbg.checks.out_of_bounds import OutOfBounds
from wavedbg.checks.race import Race
from wavedbg.checks.scene import Scene
from wavedbg.checks.selection import Selection
from wavedbg.checks.taint.check import Taint
from wavedbg.debugger.findings import Finding
from wavedbg.debugger.stops import Fault
from wavedbg.errors import InputError
from wavedbg.program import PreparedLaunch
from wavedbg.target import Event, Execution
from wavedbg.target.protocol import pass_trap

# The first two look at where the run ended, before the others go back to explain themselves.
_CHECKS: tuple[type[Check], ...] = (
    Hang,
    Nan,
    OutOfBounds,
    BufferRange,
    Race,
    Taint,
    Barrier,
    MissingWait,
)

_KIND_OF_FAULT = {"read-only": "out-of-bounds"}


class Survey:
    def __init__(self, launch: PreparedLaunch, execution: Execution, selection: Selection) -> None:
        if execution.history is None:
            raise InputError("checks need the software GPU; give --device soft")
        self._scene, self._selection = Scene(launch, execution), selection
        self._execution, self._history = execution, execution.history
        self.was_interrupted = self.has_faulted = False

    def findings(self) -> list[Finding]:
        """In the order of their moments. It leaves the launch where its run ended."""
        scene, kinds = self._scene, self._selection.kinds
        scene.visit_moment(0)
        checks = [each(scene, kinds) for each in _CHECKS if not kinds.isdisjoint(each.KINDS)]
        event = self._observe([each for each in checks if isinstance(each, ObservingCheck)])
        self.was_interrupted = isinstance(event, target.Interrupted)
        self.has_faulted = isinstance(event, target.WaveFault)
        end = scene.moment
        found: list[Finding] = []
        for check in checks:
            scene.visit_moment(end)
            found += (each for each in check.findings() if self._selection.shows(each, check.KINDS))
        scene.visit_moment(end)
        return sorted(found, key=lambda finding: (finding.fatal, finding.moment))

    def finding_of(self, fault: Fault) -> Finding:
        """At the present moment. No choice of checks hides it, as the kernel has not finished."""
        scene, lanes = self._scene, sum(1 << lane for lane in fault.lanes)
        scene.visit_moment(scene.moment, fault.wave, lanes)
        sighting = Sighting(scene.moment, fault.wave, lanes)
        notes = scene.overflows_behind_address() if fault.is_of_access else []
        message = "\n".join([fault.message, *(f"at {n.place}, {n.message}" for n in notes)])
        finding = scene.finding(
            _KIND_OF_FAULT.get(fault.kind, fault.kind), message, sighting, notes
        )
        return replace(finding, fatal=True, fault=fault)

    def _observe(self, checks: list[ObservingCheck]) -> Event | None:
        while True:
            with self._history.survey(checks) as run:
                event = self._run_past_debugtraps(run)
            if not any(check.wants_another_run for check in checks):
                return event

    def _run_past_debugtraps(self, run: Callable[[], Event | None]) -> Event | None:
        while isinstance(event := run(), target.Trapped) and event.is_debugtrap:
            pass_trap(self._execution, event.wave)
        return event
