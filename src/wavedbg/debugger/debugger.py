"""One launch under control: the typed methods behind every command and front end."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wavedbg.debugger import breakpoints, faults
from wavedbg.debugger.breakpoints import Breakpoint, Breakpoints, Places
from wavedbg.debugger.image import Image, Site
from wavedbg.debugger.inspection import Inspection
from wavedbg.debugger.interrupts import on_ctrl_c
from wavedbg.debugger.listing import Listed
from wavedbg.debugger.scope import Scope, condition_at
from wavedbg.debugger.stack import backtrace
from wavedbg.debugger.stops import Position, Reason, Stop
from wavedbg.errors import InputError
from wavedbg.program import PreparedLaunch
from wavedbg.target import (
    BreakpointHit,
    Event,
    Execution,
    Finished,
    Interrupted,
    Progress,
    Space,
    Stepped,
    Wave,
    WaveEnded,
    WaveFault,
)

_RETURN_ADDRESS = slice(30, 32)  # the SGPRs that hold it, by the calling convention
_LINE = re.compile(r"(?:(.+):)?([0-9]{1,9})")


class Debugger(Inspection):
    def __init__(self, launch: PreparedLaunch, execution: Execution) -> None:
        self.image = Image(launch)
        super().__init__()
        self._open: Execution | None = execution
        self._breakpoints = Breakpoints()
        self._wave: int | None = 0
        self._lane = 0
        self._stop: Stop | None = None
        self._interrupted = False

    # Running

    @property
    def stop(self) -> Stop:
        """The latest stop."""
        if self._stop is None:
            self._stop = Stop(Reason.START, self.position)
        return self._stop

    @property
    def finished(self) -> bool:
        return self._stop is not None and self._stop.reason is Reason.FINISHED

    def resume(self) -> Stop:
        """Run until a breakpoint, a fault, Ctrl-C or the end."""
        return self._run(self._execution.resume, steps=0)

    def step_instruction(self, count: int = 1) -> Stop:
        """Run instructions of the focused wave. Others run only while it waits at a barrier."""
        if count < 1:
            raise InputError("the number of steps must be positive")
        return self._run(lambda: self._execution.step(self._focused().id), steps=count)

    def interrupt(self) -> None:
        """Stop a running kernel. Safe from any thread."""
        self._interrupted = True  # in case the target is between two runs
        self._execution.interrupt()

    def progress(self) -> Progress:
        """Safe from any thread."""
        return self._execution.progress()

    def close(self) -> None:
        """End the session, leaving the results so far in the caller's arrays."""
        execution, self._open = self._open, None
        if execution is not None:
            execution.close()

    # Breakpoints

    @property
    def breakpoints(self) -> list[Breakpoint]:
        return list(self._breakpoints)

    def add_breakpoint(self, location: int | str, condition: str | None = None) -> Breakpoint:
        """At LINE, FILE:LINE, FUNCTION or *ADDRESS. It stops where `condition` holds in a lane."""
        site, addresses = self.locate(str(location))
        for address in addresses if condition else ():
            condition_at(self.image, condition or "", address, memory=self._memory)
        added = self._breakpoints.add(site, addresses, condition)
        self._execution.set_breakpoints(self._breakpoints.addresses())
        return added

    def delete_breakpoints(self, *numbers: int) -> None:
        self._breakpoints.remove(set(numbers))
        self._execution.set_breakpoints(self._breakpoints.addresses())

    def locate(self, location: str) -> Places:
        """A bare line is in the file of the focused wave, or else in the kernel's."""
        if location.startswith("*"):
            return breakpoints.at_address(self.image, self.address_of(location[1:])[1])
        if line := _LINE.fullmatch(location):
            return breakpoints.at_line(self.image, line[1] or self.file, int(line[2]))
        return breakpoints.at_function(self.image, location.strip("'\""))

    # Waves and lanes

    def waves(self) -> Sequence[Wave]:
        """Those that have started and not ended."""
        return self._execution.waves()

    @property
    def wave(self) -> int | None:
        """The id of the focused wave, or None if no wave is running."""
        return self._wave

    @property
    def lane(self) -> int:
        return self._lane

    def focus(self, wave: int | None = None, lane: int | None = None) -> None:
        """A wave given without a lane has its first active lane focused."""
        chosen = self._focused() if wave is None else self._find(wave)
        if lane is not None and not 0 <= lane < self.image.wave_size:
            raise InputError(f"there is no lane {lane}; they are 0 to {self.image.wave_size - 1}")
        self._wave = chosen.id
        self._lane = int(self._mask(chosen.exec).argmax()) if lane is None else lane

    @property
    def position(self) -> Position | None:
        """Where the focused wave is."""
        if self._wave is None:
            return None
        wave = self._focused()
        listed = self.image.instruction(wave.pc)
        return Position(
            site=self.site_of(wave),
            instruction=listed.text if listed else None,
            label=self.image.label(Space.GLOBAL, wave.pc),
            workgroup=wave.group,
            wave=wave.id,
            wave_size=self.image.wave_size,
            exec=wave.exec,
        )

    @property
    def pc(self) -> int | None:
        return None if self._wave is None else self._focused().pc

    @property
    def file(self) -> str | None:
        """The source file of the focused wave."""
        return None if self._wave is None else self.site_of(self._focused()).file

    @property
    def line(self) -> int | None:
        """The source line of the focused wave."""
        return None if self._wave is None else self.site_of(self._focused()).line

    def site_of(self, wave: Wave) -> Site:
        link = self._execution.registers(wave.id).scalars[_RETURN_ADDRESS]
        return self.image.site(wave.pc, int.from_bytes(link.tobytes(), "little"))

    # Code

    def source(self, file: str) -> list[str]:
        """The lines of a source file, which may be named by the end of its path."""
        path = self.image.code.debug.find_file(file)
        if (lines := self.image.code.debug.source_lines(path)) is None:
            raise InputError(f"cannot read {path}")
        return lines

    def disassemble(self, start: int, end: int) -> list[Listed]:
        """The instructions that begin from `start` and before `end`."""
        if self.image.mapping_at(start) is None:
            raise InputError(f"there is no memory at {start:#x}")
        return self.image.instructions(start, end)

    @property
    def _execution(self) -> Execution:
        if self._open is None:
            raise InputError("the session is closed")
        return self._open

    def _scope(self) -> Scope:
        execution, wave = self._execution, self._wave
        frame = None if wave is None else backtrace(self.image, execution, wave)[0]
        return Scope(self.image, execution, wave, frame, self._lane, self._memory)

    def _edited(self) -> None:
        pass

    def _mask(self, bits: int) -> NDArray[np.bool_]:
        return np.array([bits >> lane & 1 for lane in range(self.image.wave_size)], np.bool_)

    def _focused(self) -> Wave:
        if self._wave is None:
            raise InputError("the kernel has finished" if self.finished else "no wave is running")
        return self._find(self._wave)

    def _find(self, number: int) -> Wave:
        for wave in self.waves():
            if wave.id == number:
                return wave
        raise InputError(f"wave {number} is not running; 'info waves' lists those that are")

    def _run(self, advance: Callable[[], Event], steps: int) -> Stop:
        if self.finished:
            raise InputError("the kernel has finished")
        stop, self._interrupted = None, False
        with on_ctrl_c(self.interrupt):
            while stop is None and not self._interrupted:
                event = advance()
                steps -= isinstance(event, Stepped)
                stop = self._react(event, last_step=steps == 0)
            stop = stop or self._stop_anywhere(Reason.INTERRUPT)
        if printf := self.image.launch.printf:
            stop = replace(stop, output=printf.drain(finished=stop.reason is Reason.FINISHED))
        self._stop = stop
        return stop

    def _react(self, event: Event, last_step: bool) -> Stop | None:
        """The stop that an event amounts to, or None to go on."""
        match event:
            case Finished():
                self._wave, self._lane = None, 0
                return Stop(
                    Reason.FINISHED, None, note=f"{self.image.launch.kernel.name} finished."
                )
            case WaveEnded(wave):
                return self._stop_anywhere(Reason.WAVE_ENDED, f"Wave {wave} ended.")
            case Interrupted(wave):
                self._wave = wave
                return self._stop_anywhere(Reason.INTERRUPT)
            case WaveFault():
                return self._stop_at_fault(event)
            case BreakpointHit(wave):
                return self._stop_at_breakpoint(self._find(wave))
        stop = self._stop_at_breakpoint(self._find(event.wave))
        return stop or (Stop(Reason.STEP, self.position) if last_step else None)

    def _stop_anywhere(self, reason: Reason, note: str = "") -> Stop:
        """In the focused wave if that still runs, or else in any."""
        running = [wave.id for wave in self.waves()]
        if not running:
            self._wave = None
            return Stop(reason, None, note=note or "Interrupted.")
        self.focus(self._wave if self._wave in running else running[0])
        return Stop(reason, self.position, note=note)

    def _stop_at_fault(self, event: WaveFault) -> Stop:
        self.focus(event.wave)
        position = self.position
        assert position is not None
        fault = faults.explain(event, position, self.image)
        self.focus(lane=min(fault.lanes, default=self._lane))
        return Stop(Reason.FAULT, position, fault=fault)

    def _stop_at_breakpoint(self, wave: Wave) -> Stop | None:
        scope = Scope(self.image, self._execution, wave.id, memory=self._memory)
        hits = self._breakpoints.hit(wave.pc, scope)
        if not hits:
            return None
        telling = next((hit for hit in hits if hit.note), hits[0])
        self.focus(wave.id, telling.lane)
        numbers = tuple(hit.number for hit in hits)
        return Stop(Reason.BREAKPOINT, self.position, numbers, note=telling.note)
