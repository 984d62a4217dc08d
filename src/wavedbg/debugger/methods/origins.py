"""The session's methods for origins."""

import re
from functools import cached_property
from typing import TYPE_CHECKING

from wavedbg.debugger.methods.breaking import Breaking
from wavedbg.debugger.origin.results import DEPTH, Options, Origin
from wavedbg.debugger.stops import Reason, Stop
from wavedbg.errors import InputError

if TYPE_CHECKING:
    from wavedbg.debugger.origin.inquiry import Inquirer

_OPERAND = re.compile(r"#([0-9]{1,9})([a-z])")


class Origins(Breaking):
    def origin(
        self,
        expression: str | None = None,
        *,
        depth: int = DEPTH,
        every_iteration: bool = False,
        instructions: bool = False,
    ) -> Origin:
        """Follow a value backwards through at most `depth` lines. The session stays where it is.

        With no expression it is the address at fault, and `#2b` is an operand of the latest
        origin. Ctrl-C raises KeyboardInterrupt.
        """
        options, scope = Options(depth, every_iteration, instructions), self._scope()
        with self._runner.interruptible():
            if operand := _OPERAND.fullmatch(text := (expression or "").strip()):
                return self._inquirer.of_operand(int(operand[1]), operand[2], options)
            if text:
                return self._inquirer.of_expression(scope, text, options)
            if (fault := self.stop.fault) is None or not fault.is_of_access:
                raise InputError("origin needs an expression, except at a memory fault")
            is_at_fault = scope.wave == fault.wave and scope.lane in fault.lanes
            lane = scope.lane if is_at_fault else min(fault.lanes, default=0)
            return self._inquirer.of_address(fault.wave, lane, options)

    def go_to_origin(self, step: int) -> Stop:
        """Go to the last instruction of a step of the latest origin, in its wave and lane."""
        self._require_open()
        with self._runner.interruptible():
            moment, wave, lane = self._inquirer.destination(step)

        def motion() -> Stop:
            self._inquirer.seek(moment)
            self._focus.move(wave, lane)
            return Stop(Reason.STEP, self.position, by_instruction=True)

        return self._perform(motion, reverse=True)

    @cached_property
    def _inquirer(self) -> "Inquirer":
        from wavedbg.debugger.origin.inquiry import Inquirer  # only now, for a quick start

        return Inquirer(self.image, self._execution, lambda: self._runner.interrupted)
