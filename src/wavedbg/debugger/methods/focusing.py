"""The typed methods that list waves and frames, and move the focus among them."""

from collections.abc import Sequence

from wavedbg.debugger.calls.stack import StackFrame, backtrace
from wavedbg.debugger.code.image import Image, Site
from wavedbg.debugger.focus import Focus
from wavedbg.debugger.stops import Position
from wavedbg.debugger.workitems import WorkItems
from wavedbg.errors import InputError
from wavedbg.program import Dim3, PreparedLaunch
from wavedbg.target import Execution, Progress, Wave


class Focusing:
    def __init__(self, launch: PreparedLaunch, execution: Execution) -> None:
        super().__init__()
        self.image = Image(launch)
        self._open: Execution | None = execution
        self._why_closed = "the session is closed"
        self._work_items = WorkItems(launch)
        self._focus = Focus(self.image, execution)

    def progress(self) -> Progress:
        """Safe from any thread."""
        return self._execution.progress()

    def close(self) -> None:
        """End the session, leaving the results so far in the caller's arrays."""
        execution, self._open = self._open, None
        if execution is not None:
            execution.close()

    # Waves and lanes

    def waves(self) -> Sequence[Wave]:
        """Those that have started and not ended."""
        return self._execution.waves()

    def wave_ids(self) -> Sequence[int]:
        """Of `waves`, in rising order, without fetching them."""
        return self._execution.wave_ids()

    @property
    def wave_count(self) -> int:
        """Of the whole launch, whether they are running or not."""
        return self._work_items.wave_count

    def find_wave(self, wave: int) -> Wave | None:
        """One of `waves`, without fetching the others. None if it has not started, or has ended."""
        if not self.has_started(wave):
            return None
        try:
            return self._execution.wave(wave)
        except InputError:
            return None

    @property
    def wave(self) -> int | None:
        """The id of the focused wave, or None if no wave is running."""
        return self._focus.wave

    @property
    def lane(self) -> int:
        return self._focus.lane

    def focus(self, wave: int | None = None, lane: int | None = None) -> None:
        """Focus a running wave, a lane, or both."""
        chosen = self._focused() if wave is None else self._find(wave)
        if lane is not None:
            self._focus.choose_lane(lane)
        if wave is not None:
            self._focus.move(chosen.id, lane)

    def has_started(self, wave: int) -> bool:
        if not 0 <= wave < self.wave_count:
            raise InputError(f"there is no wave {wave}; they are 0 to {self.wave_count - 1}")
        return wave < self.progress().groups_started * self.image.launch.dispatch.waves_per_group

    def find_work_item(self, work_item: int | Sequence[int]) -> tuple[int, int]:
        """The wave and lane that have a global id."""
        return self._work_items.find(work_item)

    def work_item(self, lane: int | None = None) -> Dim3 | None:
        """The global id of a lane of the focused wave; None if the workgroup ends before it."""
        return self._work_items.id_of(self._focused().id, self.lane if lane is None else lane)

    # Frames

    def backtrace(self) -> list[StackFrame]:
        """Of the focused wave, innermost first."""
        self._require_open()
        return self._focus.frames()

    @property
    def frame(self) -> StackFrame:
        """The one in which names are looked up. Any stop selects the innermost."""
        self._require_open()
        return self._focus.frame()

    def select_frame(self, level: int) -> StackFrame:
        frames = self.backtrace()
        if not 0 <= level < len(frames):
            raise InputError(f"there is no frame {level}; the outermost is {len(frames) - 1}")
        self._focus.level = level
        return frames[level]

    @property
    def position(self) -> Position | None:
        """Where the focused wave is."""
        self._require_open()
        return self._focus.position()

    @property
    def pc(self) -> int | None:
        return None if self.wave is None else self._focused().pc

    @property
    def file(self) -> str | None:
        """The source file of the focused wave."""
        return None if self.wave is None else self.backtrace()[0].site.file

    @property
    def line(self) -> int | None:
        """The source line of the focused wave."""
        return None if self.wave is None else self.backtrace()[0].site.line

    def site_of(self, wave: Wave) -> Site:
        if wave.id == self.wave:
            return self.backtrace()[0].site
        return backtrace(self.image, self._execution, wave.id)[0].site

    @property
    def _execution(self) -> Execution:
        return self._require_open()

    def _require_open(self) -> Execution:
        if self._open is None:
            raise InputError(self._why_closed)
        return self._open

    def _focused(self) -> Wave:
        self._require_open()
        return self._focus.current()

    def _find(self, number: int) -> Wave:
        if not self.has_started(number):
            raise InputError(f"wave {number} has not started")
        if (found := self.find_wave(number)) is None:
            raise InputError(f"wave {number} has ended")
        return found
