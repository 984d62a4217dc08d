"""What can be known about a kernel's instructions without running them."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from wavedbg import isa
from wavedbg.debugger.code.image import Image, Site
from wavedbg.debugger.code.listing import source_text
from wavedbg.debugger.origin.flow import InRegister, Place, is_register
from wavedbg.isa import Instruction, Kind, Register
from wavedbg.isa.signatures import result_type, stem, written_bits
from wavedbg.program import Symbol, is_shipped_header


class Code:
    def __init__(self, image: Image) -> None:
        self.image = image
        self.instructions = {
            image.base + address: instruction
            for function in image.launch.kernel.functions()
            for address, instruction in image.decoded(function).items()
        }
        self.place = functools.cache(self._place)
        self._writers_of = functools.cache(self._find_writers)
        self.loops_around = functools.cache(self._loops_around)
        self._writers: dict[Register, list[tuple[int, Instruction]]] = defaultdict(list)
        self._indexed: list[int] = []  # these write a register that M0 chooses
        for address, instruction in self.instructions.items():
            for part in parts(instruction):
                for register in isa.writes(part, image.wave_size):
                    self._writers[register].append((address, part))
                if stem(part) == "movreld":
                    self._indexed.append(address)

    def writers(self, cell: InRegister) -> list[int]:
        """The instructions that may write some of a cell."""
        return self._writers_of(replace(cell, wave=0))

    def spills(self, cell: InRegister) -> list[int]:
        """The instructions that park a scalar in this very lane of a VGPR."""
        direct = self._writers[cell.register]
        return [address for address, part in direct if _named_lane(part) == cell.lane]

    def twins(self, address: int, name: str) -> set[int]:
        """The instructions that may be copies of an operation, as unrolling makes them."""
        place, function = self.place(address), self._function(address)
        kinds = {result_type(part) for part in parts(self.instructions[address])}
        loop = next((body for body, _ in self.loops_around(address)), set())

        def is_twin(other: int) -> bool:
            instruction = self.instructions[other]
            alike = (part for part in parts(instruction) if family(stem(part)) == family(name))
            if kinds.isdisjoint(map(result_type, alike)):
                return False
            if instruction.halves and other in loop:
                return True  # it has one line for two instructions
            there = self.place(other)
            return there is not None and place is not None and there.spot == place.spot

        return set(filter(is_twin, (self.image.base + at for at in self.image.decoded(function))))

    def _find_writers(self, cell: InRegister) -> list[int]:
        direct = self._writers[cell.register]
        return [*(address for address, part in direct if may_write(part, cell)), *self._indexed]

    def _place(self, address: int) -> Place | None:
        """None where no frame is the user's."""
        debug, offset = self.image.code.debug, address - self.image.base
        frames = debug.frames(offset)
        for depth, (function, location, _) in enumerate(frames):
            if location and not is_shipped_header(location.file):
                file, line, column = location.file, location.line, debug.column(location)
                site = Site(address, function, file, line, source_text(self.image.code, file, line))
                row = debug.row(offset)
                borrowed = not depth and (row is None or row.location is None)
                return Place(site, column, tuple(frames[depth + 1 :]), depth > 0, False, borrowed)
        return None

    def _loops_around(self, address: int) -> list[tuple[set[int], list[int]]]:
        """Innermost first: each loop's instructions, and those from which it is entered."""
        base, graph = self.image.base, self.image.code.flow.graph(self._function(address))
        loops = []
        for header, body in graph.loops.items():
            body = body | {header}
            if address - base in body:
                outside = graph.mnemonics.keys() - body
                entries = [base + at for at in outside if header in graph.successors(at)]
                loops.append(({base + at for at in body}, entries))
        return sorted(loops, key=lambda loop: len(loop[0]))

    def _function(self, address: int) -> Symbol:
        function = self.image.function_at(address)
        assert function is not None  # it is among `instructions`
        return function


def parts(instruction: Instruction) -> Iterator[Instruction]:
    yield from instruction.halves or (instruction,)


def family(name: str) -> str:
    """One name for the stems that a compiler chooses among freely."""
    return "fma" if name in ("fmac", "fmaak", "fmamk") else name


def may_write(part: Instruction, cell: InRegister) -> bool:
    """Given that it writes the cell's register."""
    if cell.register.kind is not Kind.VECTOR or stem(part) == "swap":
        return True
    bits = written_bits(part)
    overlaps = bits.start < cell.shift + cell.width and cell.shift < bits.stop
    return overlaps and _named_lane(part) in (None, cell.lane)


def _named_lane(part: Instruction) -> int | None:
    is_fixed = stem(part) == "writelane" and not is_register(part.operands["src1"])
    return part.operands["src1"].value if is_fixed else None
