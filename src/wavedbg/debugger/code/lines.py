"""The addresses at which stepping by lines may stop, and which of them begin a new line."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from wavedbg.debugger.code.image import Image
from wavedbg.isa import Instruction, Scalar
from wavedbg.program import Frame, Symbol, is_shipped_header
from wavedbg.program.debuginfo.passes import early_lookups, is_plain_scalar
from wavedbg.program.flow import closure
from wavedbg.program.toolchain import Language
from wavedbg.target import Probe
from wavedbg.target.probes import Constant, Type

# The function at an address, then each of the user's that is inlined into the one before.
Chain = tuple[Frame, ...]


class Lines:
    """Addresses here are those of the running kernel."""

    def __init__(self, image: Image) -> None:
        self._image = image
        self.points = functools.cache(self._find_points)
        self._predecessors = functools.cache(self._find_predecessors)

    @functools.cached_property
    def lane_filter(self) -> Probe | None:
        """Holds if a lane is active. In assembly a line is an instruction, and needs none."""
        return None if self._image.language is Language.ASSEMBLY else Constant(Type.I32, 1)

    def chain(self, address: int) -> Chain:
        frames = self._image.code.debug.frames(address - self._image.base)[::-1]
        while frames and (not (place := frames[-1].location) or is_shipped_header(place.file)):
            frames.pop()
        return tuple(frames)

    @functools.cached_property
    def all_points(self) -> dict[int, Chain]:
        functions = self._image.launch.kernel.functions()
        return {at: chain for each in functions for at, chain in self.points(each).items()}

    def starts(self, function: Symbol, origin: Chain | None) -> dict[int, Chain]:
        """The points that may come straight after another line.

        Given an `origin`, the calls that are inlined into its frames count as their lines' own.
        """

        def begins_line(chain: Chain, earlier: Chain) -> bool:
            if origin is None:
                return is_new_line(earlier, chain, into=True)
            level = shared_level(origin, chain)
            return line_at(earlier, level) != line_at(chain, level)

        before = self._predecessors(function)
        return {
            address: chain
            for address, chain in self.points(function).items()
            if any(begins_line(chain, earlier) for earlier in before[address])
        }

    def repeats(self, address: int) -> set[int]:
        """The code that can only follow an address by going round its loop again."""
        function, base = self._image.function_at(address), self._image.base
        if function is None:
            return set()
        graph = self._image.code.flow.graph(function)
        if (header := graph.loop_around(address - base)) is None:
            return set()
        ahead = closure([address - base], lambda at: set(graph.successors(at)) - {header})
        return {base + at for at in graph.loops[header] - ahead}

    def after_rejoining(self, address: int) -> int:
        """A line may begin by waking the lanes that a branch left out. Stop once it has."""
        if (function := self._image.function_at(address)) is None or self.lane_filter is None:
            return address
        code, debug = self._image.decoded(function), self._image.code.debug
        loops = self._image.code.flow.graph(function).loops
        chosen = at = address - self._image.base
        line = _line_of(debug.frames(at))
        while (instruction := code.get(at)) and is_plain_scalar(instruction.name):
            at += instruction.size
            if at in loops or _line_of(debug.frames(at)) != line:
                break
            if _wakes_lanes(instruction):
                chosen = at
        return self._image.base + chosen

    def _find_points(self, function: Symbol) -> dict[int, Chain]:
        base = self._image.base
        if self._image.in_stub(base + function.address):
            return {}
        return {
            self.after_rejoining(base + address): chain
            for address in self._statements(function)
            if (chain := self.chain(base + address))
        }

    def _statements(self, function: Symbol) -> Iterator[int]:
        rows = self._image.code.debug.rows(function)
        first = next((index for index, row in enumerate(rows) if row.ends_prologue), 0)
        optimised = self._image.code.debug.is_optimised(function)
        early = early_lookups(self._image.code.flow.graph(function), rows, optimised=optimised)
        statements = [r for r in rows[first:] if r.is_statement and r.location and r not in early]
        lines = [row.location[:2] for row in statements if row.location]
        code, seen = self._image.decoded(function), set()
        for index, (row, line) in enumerate(zip(statements, lines, strict=True)):
            # Even at -O0, a line's scalar result may be copied again in the middle of a later line.
            is_echo = line in seen and lines[index - 1 : index] == lines[index + 1 : index + 2]
            work = (code[at].name for at in range(row.address, row.end, 4) if at in code)
            if not (is_echo and all(map(is_plain_scalar, work))):
                yield row.address
            seen.add(line)

    def _find_predecessors(self, function: Symbol) -> dict[int, set[Chain]]:
        graph, base = self._image.code.flow.graph(function), self._image.base
        points, before = self.points(function), defaultdict(set)

        def onward(at: int) -> list[int]:
            return [] if base + at in points else graph.successors(at)

        sources = [(graph.successors(at - base), chain) for at, chain in points.items()]
        for following, chain in [([graph.entry], ()), *sources]:
            for at in closure(following, onward):
                if base + at in points:
                    before[base + at].add(chain)
        return before


def shared_level(first: Chain, second: Chain) -> int:
    """The innermost frame that two places in one function have in common."""
    level = 0
    while (
        level + 1 < min(len(first), len(second))
        and first[level] == second[level]
        and first[level + 1].function == second[level + 1].function
    ):
        level += 1
    return level


def line_at(chain: Chain, level: int) -> object:
    """Equal for two chains if they are on one line of one copy of the function at a level."""
    return (chain[:level], _line_of(chain[level : level + 1])) if level < len(chain) else None


def is_new_line(origin: Chain, chain: Chain, *, into: bool) -> bool:
    """What is left of a line after one of its calls has returned is not new."""
    level = shared_level(origin, chain)
    return line_at(origin, level) != line_at(chain, level) or (into and len(chain) > level + 1)


def _line_of(frames: Sequence[Frame]) -> list[object]:
    return [(function, place and place[:2]) for function, place, _ in frames]


def _wakes_lanes(instruction: Instruction) -> bool:
    is_or = instruction.name in ("s_or_b32", "s_or_b64")
    return is_or and instruction.operands["dst"].value == Scalar.EXEC_LO
