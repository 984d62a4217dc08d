"""The program's own names at one place in its code, found by C's rules of scope."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from wavedbg.debugger.expressions import operators, typenames
from wavedbg.debugger.expressions.syntax import TypeName
from wavedbg.debugger.expressions.terms import Missing, Term
from wavedbg.debugger.image import Image
from wavedbg.debugger.names import arguments, locations, shared
from wavedbg.debugger.names.workitems import WorkItems
from wavedbg.debugger.stack import StackFrame
from wavedbg.errors import InputError
from wavedbg.program import Location, datatypes, is_shipped_header, names
from wavedbg.program.datatypes import DataType, Pointer, Struct
from wavedbg.program.debuginfo.variables import Block, Namespace, Role, Variable
from wavedbg.target import Space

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
        self._address = None if address is None else address - image.base
        self._wanted_depth, self._frame = depth, frame

    def variable(self, name: str) -> Term | None:
        searches = (
            *(self._local, self._member_of_this, self._own_argument, self._global, self._dynamic),
            *(self.argument, WorkItems(self._launch).variable, self._of_function, self._symbol),
        )
        return next(filter(None, (search(name) for search in searches)), None)

    def argument(self, name: str) -> Term | None:
        """As the kernel was launched."""
        named = (p for p in self._launch.parameters if p.name == name)
        return next((arguments.argument(self._launch, parameter) for parameter in named), None)

    def type_named(self, name: str) -> DataType | None:
        for types in (self._statics.types, self._debug.declarations.globals.types):
            if (found := self._best_match(name, types)) is not None:
                return types[found]
        return None

    def parameters(self) -> list[tuple[str, Term]]:
        """The frame's; in the kernel's own, its arguments even where DWARF lists none."""
        if self._in_kernel:
            declared = {v.name: v for v in self._visible if v.role is Role.PARAMETER}
            return [
                (p.name, self._term(declared[p.name]))
                if p.name in declared
                else (p.name, arguments.argument(self._launch, p))
                for p in self._launch.parameters
            ]
        listed = (v for block in self._blocks[:1] for v in block.variables)
        return [(v.name, self._term(v)) for v in listed if v.role is Role.PARAMETER]

    def locals(self) -> list[tuple[str, Term]]:
        """Innermost first, hidden ones included."""
        own = (v for v in self._visible if v.role in (Role.LOCAL, Role.STATIC))
        found = [(variable.name, self._term(variable)) for variable in own]
        for name in shared.dynamic_declarations(self._lines(since_declaration=True)):
            found += [(name, term)] if (term := self._dynamic(name)) else []
        return found

    def globals(self) -> list[tuple[str, Term]]:
        variables = self._debug.declarations.globals.variables
        return [(v.name, self._term(v)) for v in variables if v.role is Role.STATIC]

    def lasting(self) -> list[tuple[str, Term]]:
        """The globals, the static variables of every function, and the dynamic LDS."""
        found = self.globals() + [(v.name, self._term(v)) for v in self._all_statics()]
        for array in shared.layout(self._launch).dynamic:
            found += [(array.name, term)] if (term := self._dynamic(array.name)) else []
        return found

    def has_debug_information(self) -> bool:
        return bool(self._debug.declarations.functions)

    # Where we are

    @cached_property
    def _depth(self) -> int:
        if self._wanted_depth is not None or self._address is None:
            return self._wanted_depth or 0
        places = (frame.location for frame in self._debug.frames(self._address))
        own = (i for i, place in enumerate(places) if place and not is_shipped_header(place.file))
        return next(own, 0)

    @cached_property
    def _frames(self) -> list[list[Block]]:
        return [] if self._address is None else self._debug.declarations.frames_at(self._address)

    @cached_property
    def _blocks(self) -> list[Block]:
        """Outermost first."""
        return self._frames[self._depth] if self._depth < len(self._frames) else []

    @cached_property
    def _place(self) -> Location | None:
        frames = [] if self._address is None else self._debug.frames(self._address)
        return frames[self._depth].location if self._depth < len(frames) else None

    @cached_property
    def _function(self) -> str:
        if self._blocks:
            return self._blocks[0].symbol or ""
        symbol = self._address and self._image.code.symbols.function_at(self._address)
        own = symbol.linkage_name if symbol else self._launch.kernel.linkage_name
        return own.removeprefix(names.OPENCL_BODY_PREFIX)

    @property
    def _in_kernel(self) -> bool:
        return self._function == self._launch.kernel.linkage_name

    @property
    def _statics(self) -> Namespace:
        return self._debug.declarations.statics.get(self._function) or Namespace()

    @cached_property
    def _visible(self) -> list[Variable]:
        inner = [variable for block in reversed(self._blocks) for variable in block.variables]
        listed = {(variable.name, variable.line) for variable in inner}
        unplaced = [v for v in self._statics.unplaced if (v.name, v.line) not in listed]
        return inner + unplaced + self._statics.variables

    def _all_statics(self) -> Iterator[Variable]:
        for namespace in self._debug.declarations.statics.values():
            yield from (v for v in namespace.variables if v.role is Role.STATIC)
            yield from (v for v in namespace.unplaced if shared.static(self._launch, v, v.function))

    def _lines(self, *, since_declaration: bool) -> list[str]:
        """The frame's source as far as its current line."""
        kernel = self._launch.kernel
        place = self._place or self._debug.declaration(kernel.entry)
        lines = (place and self._debug.source_lines(place.file)) or []
        first = self._blocks[0].line - 1 if since_declaration and self._blocks else 0
        return lines[max(first, 0) : self._place.line if self._place else None]

    # Searches

    def _local(self, name: str) -> Term | None:
        """A variable hides another only from its declaration on."""
        named = [v for v in self._visible if name in (v.name, v.name.rpartition("::")[2])]
        line = self._place.line if self._place else math.inf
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
        return self.argument(name) if self._in_kernel else None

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
            text = shared.dynamic_declarations(self._lines(since_declaration=False)).get(name, "")
            words = tuple(re.findall(r"[\w:]+(?:<.*>)?", text))
            with suppress(InputError):
                return typenames.resolve(
                    TypeName(words, (None,) * text.count("*")), self.type_named
                )
            return None

        return shared.dynamic(self._launch, name, declared)

    def _of_function(self, name: str) -> Term | None:
        """gdb's `function::variable`. The kernel's own are found from anywhere without it."""
        function, _, plain = name.rpartition("::")
        for variable in self._all_statics():
            if variable.name == plain and (
                names.matches(function, names.demangle(variable.function))
                if function
                else variable.function == self._launch.kernel.linkage_name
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
        here = "" if name.startswith("::") else names.qualified_name(names.demangle(self._function))
        return _squeezed(here).startswith(prefix)

    # From a variable to its value

    def _term(self, variable: Variable) -> Term:
        if variable.role is Role.PARAMETER and self._in_kernel:
            return self._parameter(variable)
        return self._located(variable)

    def _parameter(self, variable: Variable) -> Term:
        """The kernel's copy where there is one, and otherwise what it was launched with."""
        launched, own = self.argument(variable.name), self._located(variable)
        assert self._address is not None
        if launched is None:
            return own
        if self._context.in_prologue or self._image.in_stub(self._image.base + self._address):
            return launched
        if not any(isinstance(piece, Missing) for piece in own.pieces):
            return replace(own, type=launched.type) if own.type.size == launched.type.size else own
        if self._may_change(variable):
            note = f"{variable.name} as launched; the kernel's own copy is optimised out here"
            return replace(launched, note=note)
        return launched

    def _may_change(self, parameter: Variable) -> bool:
        lines = self._place and self._debug.source_lines(self._place.file)
        name = rf"\b{re.escape(parameter.name)}\b"
        update = r"(?:\+\+|--|(?:[-+*/%&|^]|<<|>>)?=(?!=))"
        change = rf"(?<!\*){name}(?:\.\w+)*\s*{update}|(?:\+\+|--|[(,=]\s*&)\s*{name}(?!\s*\[)"
        return not lines or bool(re.search(change, "\n".join(lines[parameter.line - 1 :])))

    def _located(self, variable: Variable) -> Term:
        recipe = variable.recipe_at(self._address or 0)
        if recipe and not locations.is_in_lds(recipe):
            return locations.locate(variable, recipe, self._context)
        if variable.role is not Role.PARAMETER and not variable.ranges:
            is_global = variable.role is Role.STATIC and not variable.function
            function = "" if is_global else variable.function or self._function
            if stored := shared.static(self._launch, variable, function):
                return stored
        missing = Missing(variable.type.size, variable.name, self._why_missing(variable))
        return Term(variable.type, (missing,))

    def _why_missing(self, variable: Variable) -> str:
        optimised = not self._frames or self._frames[-1][0].optimised
        if variable.ranges or variable.role is Role.PARAMETER:
            return locations.OPTIMISED_OUT
        may_be_shared = not optimised or variable.role is Role.STATIC
        if may_be_shared and self._image.code.lds_ir is None and self._launch.kernel.lds_size:
            return "DWARF gives no place in LDS; debug the source file instead of its binary"
        return "optimised out" if optimised else "the kernel never uses it, so it has no storage"

    @cached_property
    def _context(self) -> locations.Context:
        function = self._frames[-1][0] if self._frames else None
        if function is None or self._address is None:
            return locations.Context(self._image.base)
        in_prologue = self._debug.in_prologue(self._address)
        return locations.Context(self._image.base, function.frame_base, self._frame, in_prologue)


def _squeezed(name: str) -> str:
    return name.replace(" ", "")
