"""The program's own names at one place in its code, found by C's rules of scope."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from wavedbg.debugger.calls.stack import StackFrame
from wavedbg.debugger.code.image import Image
from wavedbg.debugger.expressions import operators, typenames
from wavedbg.debugger.expressions.syntax import TypeName
from wavedbg.debugger.expressions.terms import Term
from wavedbg.debugger.names import arguments, shared
from wavedbg.debugger.names.ids import Ids
from wavedbg.debugger.names.lexical import LexicalScope
from wavedbg.debugger.names.resources import Resources
from wavedbg.debugger.names.storage import Storage
from wavedbg.errors import InputError
from wavedbg.program import datatypes, names
from wavedbg.program.datatypes import DataType, Pointer, Struct
from wavedbg.program.debuginfo.variables import Role, Variable
from wavedbg.program.toolchain.lds import dynamic_lds
from wavedbg.target import Space

if TYPE_CHECKING:
    from wavedbg.debugger.tensors.names import TensorNames

_VOID_POINTER = datatypes.pointer_to(datatypes.VOID)
_CONSTANTS: dict[str, tuple[DataType, int | float]] = {
    "true": (datatypes.BOOL, 1),
    "false": (datatypes.BOOL, 0),
    **dict.fromkeys(("NULL", "nullptr"), (_VOID_POINTER, 0)),
    **dict.fromkeys(("NAN", "nan"), (datatypes.FLOAT, math.nan)),
    **dict.fromkeys(("INFINITY", "inf"), (datatypes.FLOAT, math.inf)),
}


class SourceNames:
    """At `address`, in the inlined frame at `depth`, by default the innermost that is the user's.

    With no address, there are the kernel's arguments, its static variables and the globals.
    """

    def __init__(
        self,
        image: Image,
        address: int | None,
        depth: int | None = None,
        frame: StackFrame | None = None,
    ) -> None:
        self._image, self._launch, self._debug = image, image.launch, image.code.debug
        self._scope = LexicalScope(image, None if address is None else address - image.base, depth)
        self._term = Storage(self._scope, frame).term

    def variable(self, name: str) -> Term | None:
        resources = Resources(self._launch)
        if self._tensors and (tensor := self._tensors.variable(name)):
            return tensor
        searches = (
            *(self._local, self._member_of_this, resources.variable, self._own_argument),
            *(self._global, self._dynamic, self.argument, resources.fallback),
            *(Ids(self._launch).variable, self._of_function, self._symbol),
        )
        return next(filter(None, (search(name) for search in searches)), None)

    def argument(self, name: str) -> Term | None:
        """As the kernel was launched."""
        return arguments.argument_named(self._launch, name)

    def type_named(self, name: str) -> DataType | None:
        for types in (self._scope.statics.types, self._debug.declarations.globals.types):
            if (found := self._best_match(name, types)) is not None:
                return types[found]
        return None

    def parameters(self) -> list[tuple[str, Term]]:
        """The frame's; in the kernel's own, its arguments even where DWARF lists none."""
        if self._tensors and self._tensors.is_in_helper:
            return []
        if self._scope.in_kernel:
            declared = {v.name: v for v in self._scope.variables if v.role is Role.PARAMETER}
            return [
                (name, self._term(declared[name]) if name in declared else launched)
                for name, launched in arguments.as_launched(self._launch)
            ]
        listed = (v for block in self._scope.blocks[:1] for v in block.variables)
        return [(v.name, self._term(v)) for v in listed if v.role is Role.PARAMETER]

    def locals(self) -> list[tuple[str, Term]]:
        """Innermost first, hidden ones included."""
        if self._tensors:
            return self._tensors.locals()
        own = (v for v in self._scope.variables if v.role in (Role.LOCAL, Role.STATIC))
        found = [(variable.name, self._term(variable)) for variable in own]
        first_line = self._scope.blocks[0].line if self._scope.blocks else 1
        for name in self._dynamic_declarations(first_line):
            found += [(name, term)] if (term := self._dynamic(name)) else []
        return found

    def globals(self) -> list[tuple[str, Term]]:
        variables = self._debug.declarations.globals.variables
        return [(v.name, self._term(v)) for v in variables if v.role is Role.STATIC]

    def lasting(self) -> list[tuple[str, Term]]:
        """The globals, the static variables of every function, and the dynamic LDS."""
        found = self.globals() + [(v.name, self._term(v)) for v in self._all_statics()]
        for array in dynamic_lds(self._image.code.lds_ir):
            found += [(array.name, term)] if (term := self._dynamic(array.name)) else []
        return found

    def names(self) -> list[str]:
        """Those worth suggesting."""
        declared = (*self._scope.variables, *self._debug.declarations.globals.variables)
        given = [self._launch.expression_for(each.name) for each in self._launch.parameters]
        given += [name for name, _ in Resources(self._launch).declared()]
        given += self._tensors.names() if self._tensors else []
        return [each.name for each in declared] + given

    def has_variables(self) -> bool:
        return bool(self._tensors) or any(True for _ in self._scope.variables)

    def has_debug_information(self) -> bool:
        return bool(self._tensors or self._debug.declarations.functions)

    @cached_property
    def _tensors(self) -> "TensorNames | None":
        if not self._image.code.triton_ir:
            return None
        from wavedbg.debugger.tensors.names import TensorNames

        return TensorNames(self._scope)

    def _all_statics(self, name: str | None = None) -> Iterator[Variable]:
        for namespace in self._debug.declarations.statics.values():
            for variable in (*namespace.variables, *namespace.unplaced):
                if name in (None, variable.name) and (
                    variable.role is Role.STATIC
                    or shared.static(self._launch, variable, variable.function)
                ):
                    yield variable

    def _local(self, name: str) -> Term | None:
        """A variable hides another only from its declaration on."""
        named = [v for v in self._scope.variables if name in (v.name, v.name.rpartition("::")[2])]
        line = self._scope.place.line if self._scope.place else math.inf
        declared = [v for v in named if v.line <= line]
        chosen = max(declared, key=lambda v: v.line) if declared else next(iter(named), None)
        return self._term(chosen) if chosen else None

    def _member_of_this(self, name: str) -> Term | None:
        """A lambda's captures are members too, and one of them may be another `this`."""
        this = self._local("this")
        while this and isinstance(this.type, Pointer) and isinstance(this.type.target, Struct):
            kind = this.type.target
            if (member := kind.member(name) or kind.member("__this")) is None:
                return None
            if this.absence:
                this = Term(member.type, (this.absence.cut(0, member.type.size),))
            else:
                this = operators.dereference(this).member(member)
            if member.name == name:
                return this
        return None

    def _own_argument(self, name: str) -> Term | None:
        return self.argument(name) if self._scope.in_kernel else None

    def _global(self, name: str) -> Term | None:
        variables = {v.name: v for v in self._debug.declarations.globals.variables}
        for variable in self._debug.declarations.globals.variables:
            if variable.recipe:  # a definition, rather than a class's declaration of it
                variables[variable.name] = variable
        found = self._best_match(name, variables)
        if found is None or (not self._is_in_scope(name, found) and self.argument(name)):
            return None
        return self._term(variables[found])

    def _dynamic(self, name: str) -> Term | None:
        def declared() -> DataType | None:
            text = self._dynamic_declarations(1).get(name, "")
            words = tuple(re.findall(r"[\w:]+(?:<.*>)?", text))
            with suppress(InputError):
                return typenames.resolve(
                    TypeName(words, (None,) * text.count("*")), self.type_named
                )
            return None

        return shared.dynamic(self._launch, name, declared)

    def _dynamic_declarations(self, first_line: int) -> dict[str, str]:
        place = self._scope.place
        return shared.dynamic_declarations(self._scope.source(first_line, place and place.line))

    def _of_function(self, name: str) -> Term | None:
        """gdb's `function::variable`. The kernel's own are found from anywhere without it."""
        function, _, plain = name.rpartition("::")
        for variable in self._all_statics(plain):
            in_kernel = variable.function == self._launch.kernel.linkage_name
            if (
                names.matches(function, names.demangle(variable.function))
                if function
                else in_kernel
            ):
                return self._term(variable)
        return self.argument(plain) if function == self._launch.kernel.name else None

    def _symbol(self, name: str) -> Term | None:
        if functions := self._image.functions_named(name):
            return Term.literal(_VOID_POINTER, self._image.base + functions[0].address)
        for extent in self._launch.extents:
            if extent.kind == "variable" and extent.name == name:
                return Term.at(arguments.bytes_type(extent.size), Space.GLOBAL, extent.address)
        return Term.literal(*_CONSTANTS[name]) if name in _CONSTANTS else None

    def _best_match(self, name: str, qualified: Iterable[str]) -> str | None:
        """The nearest in scope; or else the only one that ends so, such as an enumerator."""
        wanted = _squeezed(name.removeprefix("::"))
        fitting = [q for q in qualified if f"::{_squeezed(q)}".endswith(f"::{wanted}")]
        if near := [each for each in fitting if self._is_in_scope(name, each)]:
            return max(near, key=len)
        return fitting[0] if len(fitting) == 1 and not name.startswith("::") else None

    def _is_in_scope(self, name: str, qualified: str) -> bool:
        prefix = _squeezed(qualified).removesuffix(_squeezed(name.removeprefix("::")))
        here = (
            ""
            if name.startswith("::")
            else names.qualified_name(names.demangle(self._scope.function))
        )
        return _squeezed(here).startswith(prefix)


def _squeezed(name: str) -> str:
    return name.replace(" ", "")
