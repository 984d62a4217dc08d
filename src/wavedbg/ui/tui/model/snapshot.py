"""All that is on the screen at one moment, copied out of the session."""

from dataclasses import dataclass

from wavedbg.api import Position, Session, Stop
from wavedbg.ui.tui.model.code import CodeReader, Disassembly, Source
from wavedbg.ui.tui.model.lanes import LaneReader, Lanes
from wavedbg.ui.tui.model.variables import VariableReader, Variables


@dataclass(frozen=True)
class WaveRow:
    state: str
    exec: int | None = None  # None unless it is running
    place: str = ""


@dataclass(frozen=True)
class Waves:
    count: int
    rows: dict[int, WaveRow]  # only those on screen


@dataclass(frozen=True)
class Snapshot:
    stop: Stop
    position: Position | None
    lane: int
    work_item: tuple[int, ...] | None
    frame: int
    source: Source
    disassembly: Disassembly
    variables: Variables
    lanes: Lanes
    waves: Waves
    awaits_end: bool


class Camera:
    def __init__(self, session: Session) -> None:
        self.variables = VariableReader(session)
        self.lanes = LaneReader(session)
        self._code = CodeReader(session)
        self._session = session

    def moved_to(self, session: Session) -> "Camera":
        """For another dispatch, with the user's choices."""
        camera = Camera(session)
        camera.variables.wants_registers = self.variables.wants_registers
        camera.lanes.choose(*self.lanes.choice)
        return camera

    def snapshot(self, window: range) -> Snapshot:
        session, variables = self._session, self.variables.read()
        running = session.wave is not None
        return Snapshot(
            stop=session.stop,
            position=session.position,
            lane=session.lane,
            work_item=session.work_item() if running else None,
            frame=session.frame.level if running else 0,
            source=self._code.source(),
            disassembly=self._code.disassembly(),
            variables=variables,
            lanes=self.lanes.read(variables),
            waves=self.waves(window),
            awaits_end=session.awaits_end,
        )

    def waves(self, window: range) -> Waves:
        count = self._session.wave_count
        return Waves(count, {wave: self._row(wave) for wave in window if wave < count})

    def _row(self, number: int) -> WaveRow:
        session = self._session
        if (wave := session.find_wave(number)) is None:
            return WaveRow("ended" if session.has_started(number) else "not started")
        line = session.site_of(wave).line
        place = f"line {line}" if line else f"{wave.pc:#x}"
        return WaveRow(wave.state.removeprefix("at "), wave.exec, place)
