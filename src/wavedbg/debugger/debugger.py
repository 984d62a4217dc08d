"""One launch under control: the typed methods behind every command and front end."""

from dataclasses import replace

from wavedbg.debugger.code.image import Site
from wavedbg.debugger.code.listing import Listed
from wavedbg.debugger.expressions.compiler import Assignment
from wavedbg.debugger.expressions.datum import Datum
from wavedbg.debugger.expressions.terms import Term
from wavedbg.debugger.methods.origins import Origins
from wavedbg.debugger.methods.plotting import Plotting
from wavedbg.debugger.methods.tensors import Tensors
from wavedbg.debugger.running.coverage import Coverage
from wavedbg.debugger.scope import Scope
from wavedbg.debugger.stops import Reason, Stop
from wavedbg.debugger.values import editing
from wavedbg.debugger.values.outlines import Outline, outline
from wavedbg.debugger.values.returned import result
from wavedbg.errors import InputError
from wavedbg.program import datatypes
from wavedbg.target import Space, unflatten


class Debugger(Origins, Plotting, Tensors):
    def finish(self, *, reverse: bool = False) -> Stop:
        """Run until the selected frame has returned, or back to where it was called."""
        frame = self.frame
        stop = super().finish(reverse=reverse)
        if stop.reason is Reason.STEP and not reverse and (datum := result(self._scope(), frame)):
            self._saved.history.append(datum)
            shown = f"Value returned is ${len(self._saved.history)} = {self.read('$').text}"
            self._stop = replace(
                stop, returned=datum.to_numpy()[()], remarks=(*stop.remarks, shown)
            )
        return self.stop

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

    def site_at(self, address: int) -> Site:
        """The function and source line of an instruction."""
        return self.image.site(address)

    def function_range(self, address: int) -> range | None:
        """The addresses of the function that holds one. Inlined calls are part of their caller."""
        function, base = self.image.function_at(address), self.image.base
        return range(base + function.address, base + function.end) if function else None

    def outline(self, expression: str) -> Outline:
        """What lies within an expression's value, in the focused lane."""
        return outline(self._scope().value(expression))

    def write_memory(self, address: int, data: bytes, space: str = Space.GLOBAL) -> None:
        """As `read_memory`. It writes all or nothing, and starts a new future."""
        kind = datatypes.array_of(datatypes.UCHAR, len(data))
        target = Term.at(kind, *unflatten(Space(space).aperture + address))
        editing.assign(self._scope(), [Assignment(target, Datum(kind, data).term())], [self.lane])

    def coverage(self) -> dict[str, dict[int, bool]]:
        """For each line with code, by file, whether it runs from here on.

        This runs until every line has, or to the end or a fault, and passes every breakpoint.
        """
        coverage = Coverage(self.image, self._lines)

        def motion() -> Stop:
            for wave in self.waves():
                coverage.note(wave)
            while places := coverage.pending():
                self._runner.reach(places, coverage.note)
            return Stop(Reason.STEP, self.position)

        while self._perform(motion, reverse=False).reason is Reason.DEBUGTRAP:
            pass
        return coverage.by_file()

    def _scope(self) -> Scope:
        frame = None if self.wave is None else self.frame
        return Scope(self.image, self._execution, self.wave, frame, self.lane, self._saved)
