"""Which source lines a launch runs."""

from collections import defaultdict
from collections.abc import Iterator

from wavedbg.debugger.code.image import Image
from wavedbg.debugger.code.lines import Lines
from wavedbg.program import Symbol, is_shipped_header
from wavedbg.program.names import OPENCL_BODY_PREFIX
from wavedbg.target import Places, Wave

_Line = tuple[str, int]


class Coverage:
    """A line has run once a wave with an active lane has come to any of its statements."""

    def __init__(self, image: Image, lines: Lines) -> None:
        self._condition = lines.lane_filter
        self._statements = {
            address: {place[:2] for _, place, _ in chain if place}
            for function in _written(image)
            for address, chain in lines.points(function).items()
        }
        self._reachable = lines.all_points.keys() & self._statements.keys()
        self._run: set[_Line] = set()

    def note(self, wave: Wave) -> bool:
        """Whether the wave is on a line that had not run."""
        is_active = wave.exec or self._condition is None
        new = self._statements.get(wave.pc, set()) - self._run if is_active else set()
        self._run |= new
        return bool(new)

    def pending(self) -> Places:
        """Where there is still something to learn, so that each line costs one stop at most."""
        new = (at for at in self._reachable if not self._statements[at] <= self._run)
        return dict.fromkeys(new, self._condition)

    def by_file(self) -> dict[str, dict[int, bool]]:
        files: dict[str, dict[int, bool]] = defaultdict(dict)
        for file, line in sorted(set[_Line]().union(*self._statements.values())):
            if not is_shipped_header(file):
                files[file][line] = (file, line) in self._run
        return dict(files)


def _written(image: Image) -> Iterator[Symbol]:
    """An OpenCL kernel is two functions: a stub that calls the body, or else has a copy of it."""
    code = image.code
    spare = set()
    for function in code.symbols.functions:
        if body := code.symbols.get(OPENCL_BODY_PREFIX + function.linkage_name):
            spare.add(function if body in code.flow.reachable(function.address) else body)
    return (function for function in code.symbols.functions if function not in spare)
