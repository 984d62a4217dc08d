"""All the names of an expression: the program's, and those that begin with `$`."""

import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from wavedbg.debugger.code.image import Image
from wavedbg.debugger.expressions.datum import Datum
from wavedbg.debugger.expressions.terms import Term
from wavedbg.debugger.names import arguments, registers
from wavedbg.debugger.names.ids import Ids
from wavedbg.debugger.names.source import SourceNames
from wavedbg.errors import InputError
from wavedbg.program.datatypes import INT, LONG, DataType
from wavedbg.target.probes import LaneIndex, WaveId

_HISTORY = re.compile(r"(\$?)([0-9]{0,9})")
_ARGUMENT = re.compile(r"arg([0-9]{1,9})")
_IDS = {
    **dict.fromkeys(("lane", "_lane"), Term.of(INT, LaneIndex())),
    **dict.fromkeys(("wave", "_wave", "_thread"), Term.of(LONG, WaveId())),
}


class NotInScopeError(InputError):
    """As opposed to a variable that is there, but has no value."""


@dataclass
class SavedValues:
    """What a session remembers of values."""

    history: list[Datum] = field(default_factory=list)  # `$1` and on
    convenience: dict[str, Datum] = field(default_factory=dict)

    def recall(self, name: str) -> Datum:
        """`$3` by its number; `$`, `$$` and `$$2` counting back from the last."""
        relative, digits = name.startswith("$"), name.lstrip("$")
        number = len(self.history) - int(digits or 1) if relative else int(digits or 0)
        number = number if relative or number else len(self.history)
        if not 1 <= number <= len(self.history):
            raise InputError(f"no value has been printed as ${name}")
        return self.history[number - 1]


@dataclass(frozen=True)
class AllNames:
    image: Image
    source: SourceNames
    saved: SavedValues
    control: Callable[[str], int]  # the value of `pc` or `mode`

    @property
    def wave_size(self) -> int:
        return self.image.wave_size

    def has_variable(self, name: str) -> bool:
        term = self.source.variable(name)
        return term is not None and not self.image.functions_named(name)

    def variable(self, name: str) -> Term:
        if term := self.source.variable(name):
            return term
        if not self.source.has_debug_information():
            launch = self.image.launch
            known = ", ".join(launch.expression_for(p.name) for p in launch.parameters) or "none"
            raise InputError(
                f"'{name}' is not a kernel argument ({known}), and the code describes no variables"
            )
        close = difflib.get_close_matches(name, self.source.names(), 1, 0.7)
        hint = f"did you mean '{close[0]}'?" if close else "'info locals' lists those that are"
        raise NotInScopeError(f"no variable '{name}' is in scope here; {hint}")

    def as_launched(self, name: str) -> Term:
        if (term := self.source.argument(name)) is None:
            raise InputError(f"@entry needs an argument of the kernel, which '{name}' is not")
        return term

    def dollar(self, name: str) -> Term:
        launch = self.image.launch
        if name in ("pc", "mode"):
            return registers.control_term(name, self.control(name))
        if registers.is_register(name):
            return registers.register_term(name, launch.dispatch)
        if position := _ARGUMENT.fullmatch(name):
            if int(position[1]) >= len(launch.parameters):
                raise InputError(f"there is no argument at position {position[1]}")
            return arguments.argument(launch, launch.parameters[int(position[1])])
        if _HISTORY.fullmatch(name):
            return self.saved.recall(name).term()
        if name in self.saved.convenience:
            return self.saved.convenience[name].term()
        if name not in _IDS:
            raise InputError(f"there is no register or convenience variable ${name}")
        return _IDS[name]

    def is_convenience(self, name: str) -> bool:
        reserved = name in _IDS or registers.is_register(name) or _ARGUMENT.fullmatch(name)
        return name.isidentifier() and not reserved

    def type_named(self, name: str) -> DataType | None:
        return self.source.type_named(name)

    def work_item_function(self, name: str, arguments: list[Term]) -> Term | None:
        return Ids(self.image.launch).call(name, arguments)
