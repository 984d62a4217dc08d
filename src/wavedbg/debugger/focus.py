"""The wave, lane and frame that commands speak of."""

from collections.abc import Callable
from dataclasses import replace

from wavedbg.debugger.calls.stack import StackFrame, backtrace, renumbered
from wavedbg.debugger.code.image import Image, Site
from wavedbg.debugger.stops import Position
from wavedbg.debugger.workitems import lanes_in
from wavedbg.errors import InputError
from wavedbg.target import Execution, Space, Wave


class Focus:
    def __init__(self, image: Image, execution: Execution) -> None:
        self._image, self._execution = image, execution
        self.wave: int | None = 0
        self.lane = 0
        self.level = 0
        # The lane that was chosen last. The focus leaves it only for as long as it is inactive.
        self._chosen = 0
        # A line that begins with an inlined call is shown first, with that many frames unentered.
        self._unentered = 0

    def current(self) -> Wave:
        if self.wave is None:
            raise InputError("the kernel has finished, so no wave is running")
        return self._execution.wave(self.wave)

    def clear(self) -> None:
        self.wave, self.lane, self.level = None, 0, 0

    def move(self, wave: int, lane: int | None = None) -> None:
        """Without a lane, to an active one."""
        among = lanes_in(self._execution.wave(wave).exec) or [self.lane]
        if lane is not None or wave != self.wave:
            self._chosen = among[0] if lane is None else lane
        if lane is None:
            lane = next(each for each in (self._chosen, self.lane, among[0]) if each in among)
        self.wave, self.lane, self.level, self._unentered = wave, lane, 0, 0

    def bookmark(self) -> Callable[[], None]:
        """A function that brings the focus back to where it is now."""
        state = vars(self).copy()
        return lambda: vars(self).update(state)

    def choose_lane(self, lane: int) -> None:
        if not 0 <= lane < self._image.wave_size:
            raise InputError(f"there is no lane {lane}; they are 0 to {self._image.wave_size - 1}")
        self.lane = self._chosen = lane

    def show_depth(self, depth: int) -> None:
        """Make one of the frames that are inlined at the program counter the innermost."""
        self._unentered, self.level = depth, 0

    def show_line(self, site: Site) -> None:
        """Likewise, the one that is on a line."""
        on_line = (f for f in self.frames() if (f.site.file, f.site.line) == (site.file, site.line))
        self.show_depth(next((frame.depth for frame in on_line if frame.live), 0))

    def enter_inlined(self) -> bool:
        """Go one frame into an inlined call that the wave is about to start, if there is one."""
        everything = backtrace(self._image, self._execution, self.current().id)
        unentered = [frame for frame in everything if self._is_unentered(frame)]
        if unentered:
            self.show_depth(unentered[-1].depth)
        return bool(unentered)

    def frames(self) -> list[StackFrame]:
        everything = backtrace(self._image, self._execution, self.current().id)
        return renumbered([f for f in everything if not self._is_unentered(f)] or everything)

    def frame(self) -> StackFrame:
        frames = self.frames()
        return frames[min(self.level, len(frames) - 1)]

    def position(self) -> Position | None:
        if self.wave is None:
            return None
        wave, image = self.current(), self._image
        listed = image.instruction(wave.pc)
        return Position(
            site=replace(self.frames()[0].site, address=wave.pc),
            instruction=listed.text if listed else None,
            label=image.label(Space.GLOBAL, wave.pc),
            workgroup=wave.workgroup,
            wave=wave.id,
            wave_size=image.wave_size,
            exec=wave.exec,
        )

    def _is_unentered(self, frame: StackFrame) -> bool:
        return frame.live and frame.depth < self._unentered
