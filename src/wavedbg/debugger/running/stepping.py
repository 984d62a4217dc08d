"""Moving one wave by lines, instructions and frames, in either direction."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from wavedbg.debugger.calls.prologues import STACK_POINTER
from wavedbg.debugger.calls.stack import StackFrame
from wavedbg.debugger.calls.unwinding import CALL_SIZE, Call, unwind
from wavedbg.debugger.code.image import Image
from wavedbg.debugger.code.lines import Chain, Lines, is_new_line, line_at, shared_level
from wavedbg.debugger.code.locations import Located, at_line
from wavedbg.debugger.focus import Focus
from wavedbg.debugger.running.runner import Runner
from wavedbg.errors import InputError
from wavedbg.target import Execution, Probe
from wavedbg.target.probes import Binary, Constant, ScalarRegister, Type


class Stepper:
    """Moves the focused wave. The runner cuts a move short if anything else stops the kernel.

    A depth counts the wave's real calls, with the kernel as 1.
    """

    def __init__(
        self,
        image: Image,
        execution: Execution,
        lines: Lines,
        focus: Focus,
        runner: Runner,
        *,
        backward: bool,
    ) -> None:
        self._image, self._execution, self._lines = image, execution, lines
        self._focus, self._runner, self._backward = focus, runner, backward
        self._wave = focus.current().id

    def instruction(self) -> None:
        self._move(None)
        self._focus.move(self._wave)

    def instruction_or_call(self) -> None:
        if not self._image.is_call(self._pc() - CALL_SIZE * self._backward):
            return self.instruction()
        depth = len(self._calls())
        self._move(None)
        self._leave_to(depth)
        return self._focus.move(self._wave)

    def line(self, *, into: bool, shunned: Collection[int] = ()) -> None:
        """To the next line that has an active lane, passing any that is among `shunned`."""
        if self._leave_inlined() or (into and not self._backward and self._focus.enter_inlined()):
            return None
        frame = self._focus.frames()[0]
        if frame.site.line is None:
            raise InputError("there is no line information here; use 'stepi' and 'nexti'")
        into = into or self._image.in_stub(frame.address)
        depth, origin = len(self._calls()) - frame.call, self._origin(frame)
        mid_line = self._leave_to(depth)
        while True:
            calls = self._calls()
            own = self._stops_in(calls[0], origin, into, mid_line)
            own = {address: chain for address, chain in own.items() if address not in shunned}
            if mid_line and self._is_at(own):
                return self._show(origin, into)
            callees = self._stops_in_callees(calls[0]) if into else {}
            way_out = self._way_out(calls)
            self._move(self._with_lanes({**callees, **own}) | way_out)
            now = len(self._calls())
            if now < depth and self._pc() in way_out:
                depth, origin, mid_line = now, self._lines.chain(calls[1].address), True
            elif (now > depth or not self._is_in(calls[0])) and self._is_at(callees):
                return self._show((), into)
            elif now <= depth and self._is_at(own):
                return self._show(origin, into)
            else:
                mid_line = self._leave_to(depth)

    def past_loop(self) -> None:
        self.line(into=False, shunned=self._lines.repeats(self._focus.frames()[0].address))

    def out_of(self, frame: StackFrame, outer: StackFrame) -> None:
        """Until a frame has returned to the next, or until just before it was called."""
        depth = len(self._calls()) - frame.call
        if outer.call != frame.call:
            self._leave_to(depth + frame.call - outer.call)
            return self._focus.move(self._wave)
        if self._backward and outer.line is not None:
            return self._back_to_line(outer, depth)
        inside, moved = self._origin(frame), self._leave_to(depth)
        while len(calls := self._calls()) == depth:
            points = self._points(calls[0]).items()
            outside = {at for at, chain in points if shared_level(inside, chain) < len(inside) - 1}
            if moved and self._is_at(outside):
                return self._show(inside[:-1], into=False)
            self._move(self._with_lanes(outside) | self._way_out(calls))
            self._leave_to(depth)
            moved = True
        return self._focus.move(self._wave)

    def to(self, located: Located, frame: StackFrame, *, any_depth: bool) -> None:
        """To a location, or until a frame's function returns."""
        stops = dict.fromkeys(located.addresses, located.lane_filter)
        calls = self._calls()[frame.call :]
        while True:
            self._move({**stops, **self._way_out(calls)})
            now = len(self._calls())
            if now < len(calls):
                break
            is_recursive = now > len(calls) and self._is_in(calls[0])
            if self._pc() in stops and (any_depth or not is_recursive):
                break
        self._focus.move(self._wave)
        self._focus.show_line(located.site)

    def _back_to_line(self, frame: StackFrame, depth: int) -> None:
        """To the start of a frame's line, which an optimiser may have mixed with others."""
        located = at_line(self._image, self._lines, frame.file, frame.line or 0)
        self._leave_to(depth)
        if not self._is_at(located.addresses):
            self.to(located, replace(frame, call=0), any_depth=False)
        self._focus.move(self._wave)
        self._focus.show_line(located.site)

    def _leave_inlined(self) -> bool:
        """Going backward, an inlined call that begins its line is left without moving."""
        frame, *outer = self._focus.frames()
        function = self._image.function_at(frame.pc)
        if not (self._backward and frame.inlined and frame.live and outer and function):
            return False
        if begins_line := frame.pc in self._lines.starts(function, self._origin(outer[0])):
            self._focus.show_depth(outer[0].depth)
        return begins_line

    def _origin(self, frame: StackFrame) -> Chain:
        """Empty in a prologue, from which every line is new."""
        debug, address = self._image.code.debug, frame.address - self._image.base
        if debug.in_prologue(address) and not frame.inlined:
            return ()
        return self._lines.chain(frame.address)[: len(debug.frames(address)) - frame.depth]

    def _points(self, call: Call) -> dict[int, Chain]:
        function = self._image.function_at(call.address)
        return self._lines.points(function) if function else {}

    def _stops_in(self, call: Call, origin: Chain, into: bool, mid_line: bool) -> dict[int, Chain]:
        function = self._image.function_at(call.address)
        if function is None or not self._backward:
            points = self._points(call).items()
            return {at: chain for at, chain in points if is_new_line(origin, chain, into=into)}
        starts = self._lines.starts(function, None if into else origin)
        if mid_line or call.pc not in starts:
            return starts
        level = len(origin) - 1
        return {
            address: chain
            for address, chain in starts.items()
            if line_at(chain, level) != line_at(origin, level) or (into and chain[level + 1 :])
        }

    def _stops_in_callees(self, call: Call) -> dict[int, Chain]:
        """A function that may call itself is among them, with the place where it does begin."""
        own = self._points(call)
        points = self._lines.all_points
        if self._backward:
            functions = self._image.launch.kernel.functions()
            points = {k: v for f in functions for k, v in self._lines.starts(f, None).items()}
        first = min(own, default=None)
        edge = max(own.keys() & points.keys(), default=None) if self._backward else first
        return {at: chain for at, chain in points.items() if at not in own or at == edge}

    def _way_out(self, calls: list[Call]) -> dict[int, Probe | None]:
        """Where the wave is as soon as it has left the first of some calls."""
        return {caller.address if self._backward else caller.pc: None for caller in calls[1:2]}

    def _leave_to(self, depth: int) -> bool:
        """Run until the wave is no deeper than this, and say whether it had to."""
        moved = False
        while len(calls := self._calls()) > depth:
            *inner, last, caller = calls[: len(calls) - depth + 1]
            is_recursive = any(call.pc == caller.pc for call in (*inner, last)[1:])
            is_recursive |= self._is_in(caller)
            condition = None
            if is_recursive and caller.stack_pointer is not None:
                limit = Constant(Type.U32, caller.stack_pointer)
                condition = Binary("<=", ScalarRegister(STACK_POINTER), limit)
            self._move(dict.fromkeys(self._way_out([last, caller]), condition))
            moved = True
        return moved

    def _show(self, origin: Chain, into: bool) -> None:
        """Focus the frame that the user expects, of those that are inlined here."""
        self._focus.move(self._wave)
        chain = self._lines.chain(pc := self._pc())
        level = shared_level(origin, chain)
        if into and self._backward:
            level = len(chain) - 1
        elif into and line_at(origin, level) == line_at(chain, level):
            level += 1
        inlined = self._image.code.debug.frames(pc - self._image.base)
        self._focus.show_depth(max(len(inlined) - 1 - level, 0))

    def _with_lanes(self, addresses: Collection[int]) -> dict[int, Probe | None]:
        return dict.fromkeys(addresses, self._lines.lane_filter)

    def _is_at(self, addresses: Collection[int]) -> bool:
        wave = self._execution.wave(self._wave)
        return wave.pc in addresses and (wave.exec != 0 or self._lines.lane_filter is None)

    def _is_in(self, call: Call) -> bool:
        return self._image.function_at(self._pc()) is self._image.function_at(call.address)

    def _move(self, stops: Mapping[int, Probe | None] | None) -> None:
        self._runner.follow(self._wave, stops)

    def _pc(self) -> int:
        return self._execution.wave(self._wave).pc

    def _calls(self) -> list[Call]:
        return list(unwind(self._image, self._execution, self._wave))
