"""How the meaning of an instruction is declared: as a function, read through its signature.

    @family(v_add_f16=F16, v_add_f32=F32)
    def add(a: F, b: F) -> F:
        return a + b

Positional parameters are the operands `src0`, `src1` and `src2`, unless they are named for
another role, such as `dst` or `addr`, or are the `wave` itself. Each arrives as its annotation
says, with modifiers and DPP applied. A `Bool` is a lane mask; `| None` allows an absent operand.
A plain `Float` is an F16 or an F32, as `op_sel_hi` says.

Keyword parameters are the instruction's fields. An `int` or a `bool` is known while tracing, at
the price of a handler for each of its values. Any other is a lane value.

A `Bool` result goes to `sdst`, or to SCC where there is none. Any other result goes to `dst`.
An operand or a field that nothing takes makes the instruction unsupported.
"""

import inspect
import types
import typing
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from wavedbg.errors import Error

_NAMED_ROLES = {"dst", "addr", "data", "data1", "base", "soffset"}


class UnsupportedError(Error):
    """We have no meaning for an instruction. A meaning raises it for fields that it refuses."""


class Flow(Enum):
    """What may follow an instruction, which is how regions find their blocks."""

    NEXT = auto()
    BRANCH = auto()  # the next instruction or another, or the scheduler
    JUMP = auto()  # never the next instruction
    WAIT = auto()  # the same instruction again, later


class Parameter(NamedTuple):
    name: str
    role: str  # of an operand, or the name of a field
    kind: Any
    element: Any = None  # of a Pair
    optional: bool = False


@dataclass(frozen=True, eq=False)
class Meaning:
    function: Callable[..., Any]
    kind: type | None  # what type variables in the signature stand for
    flow: Flow
    constants: dict[str, Any] = field(repr=False)

    @cached_property
    def takes_wave(self) -> bool:
        return "wave" in self._signature

    @cached_property
    def operands(self) -> tuple[Parameter, ...]:
        sources = (f"src{number}" for number in range(3))
        return tuple(
            self._describe(p, p.name if p.name in _NAMED_ROLES else next(sources))
            for p in self._open_parameters()
            if p.kind is not p.KEYWORD_ONLY
        )

    @cached_property
    def fields(self) -> tuple[Parameter, ...]:
        keywords = (p for p in self._open_parameters() if p.kind is p.KEYWORD_ONLY)
        return tuple(self._describe(p, p.name) for p in keywords)

    @cached_property
    def _signature(self) -> dict[str, inspect.Parameter]:
        return dict(inspect.signature(self.function).parameters)

    def _open_parameters(self) -> Iterator[inspect.Parameter]:
        """Those that the instruction must supply."""
        for name, parameter in self._signature.items():
            if name not in ("wave", *self.constants) and parameter.default is parameter.empty:
                yield parameter

    def _describe(self, parameter: inspect.Parameter, role: str) -> Parameter:
        annotation = parameter.annotation
        optional = typing.get_origin(annotation) in (typing.Union, types.UnionType)
        if optional:
            annotation = typing.get_args(annotation)[0]
        kind = typing.get_origin(annotation) or annotation
        (element,) = typing.get_args(annotation) or (None,)
        kind, element = (self.kind if isinstance(k, TypeVar) else k for k in (kind, element))
        return Parameter(parameter.name, role, kind, element, optional)


MEANINGS: dict[str, Meaning] = {}

# What replaces or adds to those on a card, which has trap handlers.
CARD_MEANINGS: dict[str, Meaning] = {}

# Where hardware is not specified to the bit: how far our result may be from the true value.
APPROXIMATIONS: dict[str, str] = {}

# The mnemonics that disregard MODE's setting for denormals, so that it cannot switch `omod` off.
ALWAYS_FLUSHING: set[str] = set()

_Function = TypeVar("_Function", bound=Callable[..., Any])


def define(
    name: str,
    function: Callable[..., Any],
    kind: type | None = None,
    /,
    flow: Flow = Flow.NEXT,
    **constants: Any,
) -> None:
    """Give a mnemonic its meaning. `constants` fix keyword parameters of the function."""
    if name in MEANINGS:
        raise ValueError(f"{name} has two meanings")
    MEANINGS[name] = Meaning(function, kind, flow, constants)


def instruction(*names: str, flow: Flow = Flow.NEXT) -> Callable[[_Function], _Function]:
    """Define a mnemonic, under each name that the targets have for it."""

    def register(function: _Function) -> _Function:
        for name in names:
            define(name, function, flow=flow)
        return function

    return register


def on_card(
    *names: str, flow: Flow = Flow.NEXT, kind: type | None = None
) -> Callable[[_Function], _Function]:
    """Define what a mnemonic means on a card. `kind` also fixes the parameter of that name."""

    def register(function: _Function) -> _Function:
        constants = {} if kind is None else {"kind": kind}
        CARD_MEANINGS.update(dict.fromkeys(names, Meaning(function, None, flow, constants)))
        return function

    return register


def family(**kinds: type) -> Callable[[_Function], _Function]:
    """Define mnemonics that differ only in their type."""

    def register(function: _Function) -> _Function:
        for name, kind in kinds.items():
            define(name, function, kind)
        return function

    return register
