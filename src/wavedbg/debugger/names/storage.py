"""Where a variable is at one address, or why it is nowhere."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from wavedbg import isa
from wavedbg.debugger.calls.stack import StackFrame
from wavedbg.debugger.code.listing import Listed
from wavedbg.debugger.expressions import building
from wavedbg.debugger.expressions.terms import Computed, Missing, Term
from wavedbg.debugger.names import arguments, dwarf, shared
from wavedbg.debugger.names.lexical import LexicalScope
from wavedbg.program.datatypes import Array
from wavedbg.program.debuginfo.variables import Role, Variable
from wavedbg.target.probes import VectorRegister

_UPDATE = r"(?:\+\+|--|(?:[-+*/%&|^]|<<|>>)?=(?!=))"


@dataclass(frozen=True)
class Storage:
    scope: LexicalScope
    frame: StackFrame | None

    def term(self, variable: Variable) -> Term:
        own = self._located(variable)
        if variable.role is Role.PARAMETER and self.scope.in_kernel:
            return self._argument(variable, own)
        return own

    def _argument(self, variable: Variable, own: Term) -> Term:
        """The kernel's copy where there is one, and otherwise what it was launched with."""
        image = self.scope.image
        launched = arguments.argument_named(image.launch, variable.name)
        if launched is None or launched.type.size != own.type.size:
            return own
        if self._context.in_prologue or image.in_stub(image.base + (self.scope.address or 0)):
            return launched
        if not any(isinstance(piece, Missing) for piece in own.pieces):
            return replace(own, type=launched.type)
        if self._may_change(variable):
            note = f"{variable.name} as launched; the kernel's own copy is optimised out here"
            return replace(launched, note=note)
        return launched

    def _may_change(self, parameter: Variable) -> bool:
        """A glance at the source, so that the usual argument goes without a warning."""
        text = "\n".join(self.scope.source(parameter.line)).partition("\n}")[0]
        name = re.escape(parameter.name)
        assigned = rf"(?<!\*)\b{name}(?:\.\w+)*\s*{_UPDATE}"
        lent = rf"(?:\+\+|--|[(,=]\s*&)\s*{name}\b(?!\s*\[)"
        return not text or bool(re.search(f"{assigned}|{lent}", text))

    def _located(self, variable: Variable) -> Term:
        if isinstance(variable.type, Array) and not variable.type.count:
            return _missing(variable, "arrays of unknown length are not supported")
        recipe = variable.recipe_at(self.scope.address or 0)
        if recipe and not dwarf.is_in_lds(recipe):
            term = dwarf.locate(variable, recipe, self._context)
            if not self._is_premature(variable, term):
                return term
            return _missing(variable, "the instruction at the pc has yet to compute it")
        if variable.role is not Role.PARAMETER and not variable.ranges:
            is_global = variable.role is Role.STATIC and not variable.function
            function = "" if is_global else variable.function or self.scope.function
            if stored := shared.static(self.scope.image.launch, variable, function):
                return stored
        return _missing(variable, self._why_missing(variable))

    def _is_premature(self, variable: Variable, term: Term) -> bool:
        """LLVM sometimes starts a location just before the instruction that fills its register.

        It then also ends it just after, where it sees the register being overwritten.
        """
        image, address = self.scope.image, self.scope.address or 0
        span = next((span for span, _ in variable.ranges if span.start == address), None)
        listed = span and image.instruction(image.base + address)
        if not span or not listed or len(span) != len(listed.encoding):
            return False
        needed = {
            node.number
            for piece in term.pieces
            if isinstance(piece, Computed)
            for node in building.nodes(piece.probe)
            if isinstance(node, VectorRegister)
        }
        return bool(needed & self._freshly_written(listed))

    def _freshly_written(self, listed: Listed) -> set[int]:
        arch, size = self.scope.image.code.arch, self.scope.image.wave_size
        try:
            instruction = isa.decode(listed.encoding, 0, arch, size)
        except isa.DecodeError:
            return set()
        fresh = set(isa.writes(instruction, size)) - set(isa.reads(instruction, size))
        return {register.number for register in fresh if register.kind is isa.Kind.VECTOR}

    def _why_missing(self, variable: Variable) -> str:
        image, function = self.scope.image, self.scope.real_function
        optimised = function is None or function.optimised
        if image.code.is_shader and optimised:
            return "the driver does not say where it is in optimised code; use -O 0"
        if image.code.is_shader and variable.type.name.startswith("coopmat"):
            return "it lies across the wave's registers, which `matrix` shows at a WMMA"
        if image.code.is_shader:
            return "it is very large or aliased, so the driver keeps it where it likes"
        if variable.ranges or variable.role is Role.PARAMETER:
            return dwarf.OPTIMISED_OUT if optimised else "the compiler lost its location here"
        may_be_shared = not optimised or variable.role is Role.STATIC
        if may_be_shared and image.launch.kernel.lds_size and shared.layout(image.launch) is None:
            return "DWARF does not say where in LDS it is; if this is a binary, debug its source"
        return "optimised out" if optimised else "the kernel never uses it, so it has no storage"

    @cached_property
    def _context(self) -> dwarf.Context:
        image, function = self.scope.image, self.scope.real_function
        if function is None or self.scope.address is None:
            return dwarf.Context(image.base)
        in_prologue = image.code.debug.in_prologue(self.scope.address)
        return dwarf.Context(image.base, function.frame_base, self.frame, in_prologue)


def _missing(variable: Variable, reason: str) -> Term:
    return Term(variable.type, (Missing(variable.type.size, variable.name, reason),))
