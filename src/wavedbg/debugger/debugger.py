"""One launch under control: the typed methods behind every command and front end."""

from dataclasses import replace

from wavedbg.debugger.image import Site
from wavedbg.debugger.listing import Listed
from wavedbg.debugger.origin.methods import Origins
from wavedbg.debugger.results import result
from wavedbg.debugger.scope import Scope
from wavedbg.debugger.stops import Reason, Stop
from wavedbg.errors import InputError


class Debugger(Origins):
    def finish(self, *, reverse: bool = False) -> Stop:
        """Run until the selected frame has returned, or back to where it was called."""
        frame = self.frame
        stop = super().finish(reverse=reverse)
        if stop.reason is Reason.STEP and not reverse and (datum := result(self._scope(), frame)):
            self._memory.history.append(datum)
            shown = f"Value returned is ${len(self._memory.history)} = {self.read('$').text}"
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

    def _scope(self) -> Scope:
        frame = None if self.wave is None else self.frame
        return Scope(self.image, self._execution, self.wave, frame, self.lane, self._memory)
