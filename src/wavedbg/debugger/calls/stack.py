"""A wave's stack as the user wrote it: inlined calls are frames, and library code is not."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

from wavedbg.debugger.calls.unwinding import Call, unwind
from wavedbg.debugger.code.image import AtSite, Image, Site
from wavedbg.debugger.code.listing import source_text
from wavedbg.program import is_shipped_header
from wavedbg.target import Execution


@dataclass(frozen=True)
class StackFrame(AtSite):
    level: int  # 0 for the innermost
    pc: int  # where the frame goes on: in a caller, the return address
    address: int  # where to look up its line and variables: in a caller, the call instruction
    site: Site
    depth: int  # its index among the inlined frames at `address`, innermost first
    inlined: bool  # into the next frame
    call: int  # how many real calls lie inside it
    frame_base: int | None  # s33 in this frame, if that can be recovered
    stack_pointer: int | None  # s32, likewise

    @property
    def function(self) -> str | None:
        return self.site.function

    @property
    def live(self) -> bool:
        """Whether the wave's registers are this frame's."""
        return self.call == 0


def backtrace(image: Image, execution: Execution, wave: int) -> list[StackFrame]:
    """Innermost first, and never empty."""
    calls = list(unwind(image, execution, wave))
    if len(calls) > 1 and image.in_stub(calls[-1].address):
        calls.pop()
    frames = [frame for index, call in enumerate(calls) for frame in _frames(image, index, call)]
    own = [frame for frame in frames if not is_shipped_header(frame.site.file or "")] or frames
    # A function without lines that the user's code has called is taken for a library's.
    shown = list(itertools.dropwhile(lambda frame: frame.site.line is None, own)) or own
    return renumbered(shown)


def renumbered(frames: list[StackFrame]) -> list[StackFrame]:
    return [replace(frame, level=level) for level, frame in enumerate(frames)]


def _frames(image: Image, index: int, call: Call) -> Iterator[StackFrame]:
    described = image.code.debug.frames(call.address - image.base)
    for depth, (function, place, inlined) in enumerate(described or [(None, None, False)]):
        file, line = (place.file, place.line) if place else (None, None)
        source = source_text(image.code, place.file, place.line) if place else None
        yield StackFrame(
            level=0,
            pc=call.pc,
            address=call.address,
            site=Site(call.pc, function, file, line, source),
            depth=depth,
            inlined=inlined,
            call=index,
            frame_base=call.frame_base,
            stack_pointer=call.stack_pointer,
        )
