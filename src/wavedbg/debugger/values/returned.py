"""What a function has just returned."""

from wavedbg.debugger.calls.stack import StackFrame
from wavedbg.debugger.expressions.datum import Datum
from wavedbg.debugger.scope import Scope
from wavedbg.program.datatypes import Number, Pointer


def result(scope: Scope, returned: StackFrame) -> Datum | None:
    """A number or pointer is in v0 and up, but an optimiser may drop it and leave no sign."""
    image = scope.image
    frames = image.code.debug.declarations.frames_at(returned.address - image.base)
    if returned.inlined or not frames or (function := frames[-1][0]).optimised:
        return None
    if not isinstance(kind := function.result, Number | Pointer):
        return None
    return Datum(kind, scope.registers.vgprs[:, scope.lane].tobytes()[: kind.size])
