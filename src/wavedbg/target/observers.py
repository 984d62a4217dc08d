"""Observers: native code that a target runs beside a kernel, to be told what its waves do.

An observer is written in the lane-value language, as the instructions are. Its methods are traced
into the kernel's code, and those that it does not override cost nothing. It changes no guest state.
"""

import functools
from collections.abc import Callable, Hashable, Iterator
from ctypes import Structure
from dataclasses import dataclass
from typing import Any, ClassVar, Concatenate, ParamSpec, Protocol, TypeVar, cast

from wavedbg.isa import Instruction
from wavedbg.jit import U32, U64, Bool, Value, View
from wavedbg.target.spaces import Access

# Registers in one numbering: the scalar operand codes, and then the VGPRs.
SCC = 124  # the code of `null`, which is no register
FIRST_VGPR = 128
REGISTERS = FIRST_VGPR + 256

# Memory is in areas. Those from 0 upward are the mappings that are not empty, in order of address.
LDS_AREA, SCRATCH_AREA = 2**32 - 2, 2**32 - 1


@dataclass(frozen=True)
class Accessed:
    """Lanes that use memory in one area, all legally. Like `before`, it may be repeated."""

    kind: Access
    size: int  # in each lane
    part: U32  # counts an instruction's accesses, such as the two of `ds_load_2addr`
    area: U32
    start: U64  # within the area
    offsets: U32  # from `start`, below 2**31; uniform for a scalar load, whose one lane is 0
    lanes: U64  # the others repeat the offset of the first of these
    changes: Callable[[U32], Bool]  # whether a lane alters a byte of global memory or LDS


class Cells(Protocol):
    def __getitem__(self, index: U32 | int) -> U64: ...

    def __setitem__(self, index: U32 | int, value: U64) -> None: ...


class Observed(Protocol):
    """A wave at an instruction, and the observer's own memory.

    Hot code may be abandoned half-way and run again. So `before` and `after` change nothing but
    cells, except in what they call `apart` or do `rarely`.
    """

    @property
    def size(self) -> int: ...

    @property
    def facts(self) -> Any:
        """The instruction's, which are constants in hot code."""

    @property
    def cells(self) -> Cells: ...

    @property
    def own(self) -> View:
        """Zero when the wave starts, as its cells are, unless the observer `RESETS_ITSELF`."""

    @property
    def group(self) -> View:
        """Zero when the workgroup starts."""

    @property
    def launch(self) -> View: ...

    @property
    def pc(self) -> U64: ...

    @property
    def exec(self) -> U64: ...

    @property
    def id(self) -> U64: ...

    @property
    def slot(self) -> U64:
        """Its workgroup's place among those that are resident."""

    @property
    def moment(self) -> U64:
        """That before the instruction. Not for hot code."""

    @property
    def scratch(self) -> tuple[U64, U32]:
        """Where it lies, and how many rows of a dword for each lane have been written."""

    def fill_cells(self, source: U64, count: U64) -> None:
        """Set the first so many from memory. Only when the wave starts."""

    def scalar(self, register: U32 | int) -> U32: ...

    def vector(self, register: U32 | int) -> U32: ...

    def rarely(self, condition: Bool) -> Iterator[None]:
        """In `before`, loop once if a condition holds. Hot code leaves that case to cold code."""

    def apart(self, body: Callable[..., Any], *arguments: Value, **constants: Hashable) -> Any: ...

    def address_of(self, register: U32) -> U64:
        """Where a register lies, to be changed for a rehearsal and put back. Only `rarely`."""

    def rehearse(self) -> None:
        """Do an instruction that only computes, without retiring it. Only `rarely`."""

    def end_survey(self) -> None:
        """Ask for the subscribers to be polled soon."""


class Nothing(Structure):
    _fields_ = ()


class Observer:
    Facts: ClassVar[type[Structure]] = Nothing
    Own: ClassVar[type[Structure]] = Nothing
    Group: ClassVar[type[Structure]] = Nothing
    Launch: ClassVar[type[Structure]] = Nothing
    CELLS: ClassVar[int] = 0
    # Zeroing kilobytes costs more than running a short wave, so `wave_starts` may be given the
    # cells and `Own` of the last wave in that place instead.
    RESETS_ITSELF: ClassVar[bool] = False

    def __init__(self, wave: Observed) -> None:
        self.wave = wave

    def group_starts(self) -> None: ...

    def wave_starts(self) -> None: ...

    def before(self) -> None:
        """It may come more than once for an instruction."""

    def after(self) -> None:
        """`pc` has moved on. After an instruction that may jump, it changes cells alone."""

    def access(self, accessed: Accessed) -> None:
        """Just before a load or store, and just after an atomic."""

    def signal(self) -> None:
        """The wave arrives at its workgroup's barrier."""

    def release(self) -> None:
        """The wave goes on from the barrier."""


_O = TypeVar("_O", bound=Observer)
_P = ParamSpec("_P")
_R = TypeVar("_R")


def apart(body: Callable[Concatenate[_O, _P], _R]) -> Callable[Concatenate[_O, _P], _R]:
    """Compile an observer's method by itself, as `routine` does a function. It is never redone."""

    @functools.wraps(body)
    def call(observer: _O, /, *arguments: Any, **constants: Any) -> Any:
        return observer.wave.apart(body, *arguments, **constants)

    return cast(Callable[Concatenate[_O, _P], _R], call)


class Subscriber(Protocol):
    """Python's side of an observer, for one launch."""

    @property
    def observer(self) -> type[Observer]: ...

    @property
    def identity(self) -> str:
        """Changes with whatever decides the facts, beside the instruction and its address."""

    def facts(self, instruction: Instruction, address: int) -> Structure: ...

    def begin(self, slots: int) -> Structure:
        """A fresh `Launch`, for a run in which at most so many workgroups are resident."""

    def poll(self, *, all_started: bool) -> bool:
        """Whether to end the survey. `all_started` if no workgroup can start until one ends."""
