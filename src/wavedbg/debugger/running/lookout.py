"""The user's triggers during a run: planting them, and judging each wave that arrives."""

from collections import defaultdict
from collections.abc import Iterator

from wavedbg import target
from wavedbg.debugger.focus import Focus
from wavedbg.debugger.running.output import Output
from wavedbg.debugger.stopping.breakpoints import Breakpoint
from wavedbg.debugger.stopping.registry import Registry
from wavedbg.debugger.stopping.triggers import Verdict, merged
from wavedbg.debugger.stopping.watchpoints import Sighting, Watchpoint
from wavedbg.debugger.stops import Reason, Stop
from wavedbg.target import Execution, Places, Probe, Watch, Wave
from wavedbg.text import format_ranges


class Lookout:
    def __init__(
        self, execution: Execution, focus: Focus, triggers: Registry, output: Output
    ) -> None:
        self._execution, self._focus = execution, focus
        self._triggers, self._output = triggers, output
        self._backward = False
        self._places: Places = {}
        self.watches: set[Watch] = set()  # those that the target has
        self._passed: dict[int, list[int]] = {}

    @property
    def passed(self) -> dict[int, tuple[int, ...]]:
        """The waves that have hit each breakpoint since `begin`, and were not heeded."""
        return {number: tuple(waves) for number, waves in self._passed.items()}

    def begin(self, *, backward: bool) -> None:
        self._backward, self._passed = backward, defaultdict(list)
        self.arm()
        for watchpoint in self._triggers.watchpoints:
            watchpoint.look()

    def arm(self, wanted: Places | None = None) -> None:
        """Going back to places that are `wanted`, nothing else counts."""
        heeds_user = not (wanted and self._backward)
        watchpoints = self._triggers.watchpoints if heeds_user else []

        def traps() -> Iterator[tuple[int, Probe | None]]:
            yield from (wanted or {}).items()
            for breakpoint in self._breakpoints() if heeds_user else ():
                yield from breakpoint.traps()
            for watchpoint in watchpoints:
                yield from watchpoint.traps(backward=self._backward)

        # A launch that only runs has no use for either, and its target may refuse both.
        if (places := merged(traps())) != self._places:
            self._execution.set_breakpoints(places)
            self._places = places
        watches = {watch for each in watchpoints if each.enabled and (watch := each.watch)}
        if watches != self.watches:
            self._execution.set_watches(watches)
            self.watches = watches

    def stop_at(self, event: target.WaveEvent, wave: Wave, heeded: set[int] | None) -> Stop | None:
        """Breakpoints stop only the waves that are `heeded`, by default all."""
        backward = self._backward
        watchpoints = self._triggers.watchpoints
        seen = [(each, each.observe(event, wave, backward=backward)) for each in watchpoints]
        sightings = [found for each, found in seen if found and each.count_hit()]
        ended = [each for each in watchpoints if each.ends_at(wave, backward=backward)]
        self._triggers.remove(each.number for each in ended if not each.enabled)
        is_followed = wave.id in (heeded or ())
        # After a watch, the target has yet to report a breakpoint here, but not to a step.
        is_due = isinstance(event, target.WatchHit) and not backward
        hits = [] if is_due and (sightings or not is_followed) else list(self._hits(wave))
        if heeded is not None and not is_followed:
            for breakpoint, _ in hits:
                self._passed[breakpoint.number].append(wave.id)
            hits = []
        ended = [each for each in ended if each.enabled]
        return (
            self._stop_for(wave.id, hits, sightings, ended) if hits or sightings or ended else None
        )

    def _breakpoints(self) -> Iterator[Breakpoint]:
        for breakpoint in self._triggers.breakpoints:
            if breakpoint.enabled and not (breakpoint.message and self._backward):
                yield breakpoint

    def _hits(self, wave: Wave) -> Iterator[tuple[Breakpoint, Verdict]]:
        for breakpoint in self._breakpoints():
            if (verdict := breakpoint.test(wave)) and breakpoint.count_hit():
                if breakpoint.message and not verdict.failure:
                    self._output.add(breakpoint.format(wave, verdict.lanes))
                else:
                    yield breakpoint, verdict

    def _stop_for(
        self,
        wave: int,
        hits: list[tuple[Breakpoint, Verdict]],
        sightings: list[Sighting],
        ended: list[Watchpoint],
    ) -> Stop:
        changes = tuple(each.change for each in sightings)
        causes = [*(each for each, _ in hits), *(self._triggers[c.watchpoint] for c in changes)]
        remarks = [each.failure for each in sightings if each.failure]
        decisive = [verdict for breakpoint, verdict in hits if breakpoint.condition]
        for verdict in decisive[:1]:
            holds = f"The condition holds in {format_ranges('lane', verdict.lanes)}."
            remarks.append(verdict.failure or holds)
        lanes = [*(change.lane for change in changes), *(each.lanes[0] for each in decisive)]
        self._focus.move(wave, next(iter(lanes), None))
        if hits:
            self._focus.show_line(hits[0][0].site)
        stop = Stop(
            Reason.BREAKPOINT if hits else Reason.WATCHPOINT,
            self._focus.position(),
            tuple(each.number for each in causes),
            changes=changes,
            remarks=(*remarks, *(each.obituary(backward=self._backward) for each in ended)),
            temporary=bool(hits) and all(each.temporary for each, _ in hits),
            commands=tuple(each.commands for each in causes),
        )
        self._triggers.remove(
            each.number for each in (*causes, *ended) if each in ended or each.temporary
        )
        return stop
