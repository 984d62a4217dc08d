"""One frame's place in the source, and the declarations that surround it."""

from dataclasses import dataclass
from functools import cached_property

from wavedbg.debugger.code.image import Image
from wavedbg.program import Location, is_shipped_header, names
from wavedbg.program.debuginfo.variables import Block, Namespace, Variable


@dataclass(frozen=True)
class LexicalScope:
    image: Image
    address: int | None  # as in the file; None for nowhere in particular in the kernel
    wanted_depth: int | None  # among inlined frames; by default the innermost of the user's

    @cached_property
    def real_function(self) -> Block | None:
        """The one that the frame was inlined into, or else its own."""
        return self._frames[-1][0] if self._frames else None

    @cached_property
    def blocks(self) -> list[Block]:
        """Outermost first."""
        return self._frames[self._depth] if self._depth < len(self._frames) else []

    @cached_property
    def place(self) -> Location | None:
        return self._places[self._depth] if self._depth < len(self._places) else None

    @cached_property
    def function(self) -> str:
        """Its symbol."""
        if self.blocks:
            return self.blocks[0].symbol or ""
        symbol = self.address and self.image.code.symbols.function_at(self.address)
        own = symbol.linkage_name if symbol else self.image.launch.kernel.linkage_name
        return own.removeprefix(names.OPENCL_BODY_PREFIX)

    @property
    def in_kernel(self) -> bool:
        return self.function == self.image.launch.kernel.linkage_name

    @property
    def statics(self) -> Namespace:
        return self.image.code.debug.declarations.statics.get(self.function) or Namespace()

    @cached_property
    def variables(self) -> list[Variable]:
        """Innermost first, hidden ones included."""
        inner = [variable for block in reversed(self.blocks) for variable in block.variables]
        listed = {(variable.name, variable.line) for variable in inner}
        unplaced = [v for v in self.statics.unplaced if (v.name, v.line) not in listed]
        return inner + unplaced + self.statics.variables

    def source(self, first_line: int = 1, last_line: int | None = None) -> list[str]:
        """Lines of the frame's file. Empty if it cannot be read."""
        debug = self.image.code.debug
        place = self.place or debug.declaration(self.image.launch.kernel.entry)
        lines = (place and debug.source_lines(place.file)) or []
        return lines[max(first_line - 1, 0) : last_line]

    @cached_property
    def _depth(self) -> int:
        own = (i for i, at in enumerate(self._places) if at and not is_shipped_header(at.file))
        return next(own, 0) if self.wanted_depth is None else self.wanted_depth

    @cached_property
    def _places(self) -> list[Location | None]:
        frames = [] if self.address is None else self.image.code.debug.frames(self.address)
        return [frame.location for frame in frames]

    @cached_property
    def _frames(self) -> list[list[Block]]:
        declarations = self.image.code.debug.declarations
        return [] if self.address is None else declarations.frames_at(self.address)
