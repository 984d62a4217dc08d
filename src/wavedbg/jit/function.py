"""One LLVM function, collected as text while Python code that describes it runs."""

import hashlib
import itertools
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property

# Every function has this name, so that its text alone identifies it.
SYMBOL = "code"

_current: ContextVar["Function"] = ContextVar("function")


def current() -> "Function":
    """The function being traced."""
    return _current.get()


class Function:
    def __init__(self) -> None:
        self.result_type = "void"
        self.callees: dict[str, Function] = {}
        self._parameters: list[str] = []
        self._globals: dict[str, None] = {}
        self._slots: list[str] = []
        self._body: list[str] = []
        self._numbers = itertools.count()
        self._computed: ChainMap[str, str] = ChainMap()

    @contextmanager
    def tracing(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    @cached_property
    def text(self) -> str:
        # Without the alignment, spilled vectors straddle cache lines.
        header = (
            f"define {self.result_type} @{SYMBOL}({', '.join(self._parameters)}) "
            'nounwind alignstack(64) "min-legal-vector-width"="512" "prefer-vector-width"="512" {'
        )
        return "\n".join([*self._globals, header, *self._slots, *self._body, "unreachable", "}"])

    @cached_property
    def symbol(self) -> str:
        """The name by which other functions call this one."""
        return "f" + hashlib.sha256(self.text.encode()).hexdigest()[:40]

    def parameter(self, llvm_type: str) -> str:
        name = self._fresh("%")
        self._parameters.append(f"{llvm_type} {name}")
        return name

    def slot(self, llvm_type: str) -> str:
        """A pointer to stack memory."""
        name = self._fresh("%")
        self._slots.append(f"{name} = alloca {llvm_type}")
        return name

    def declare(self, declaration: str) -> None:
        self._globals[declaration] = None

    def constant(self, data: bytes) -> str:
        """A pointer to bytes that live as long as the code."""
        name = self._fresh("@")
        escaped = "".join(f"\\{byte:02x}" for byte in data)
        self.declare(f'{name} = private constant [{len(data)} x i8] c"{escaped}"')
        return name

    def do(self, operation: str) -> None:
        self._body.append(operation)

    def evaluate(self, operation: str) -> str:
        name = self._fresh("%")
        self._body.append(f"{name} = {operation}")
        return name

    def compute(self, operation: str) -> str:
        """Evaluate an operation without side effects, unless its result is already at hand."""
        name = self._computed.get(operation)
        if name is None:
            name = self._computed[operation] = self.evaluate(operation)
        return name

    @property
    def depth(self) -> int:
        """How many scopes are open."""
        return len(self._computed.maps) - 1

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Enclose code that may be skipped, and whose results are therefore not reused after it."""
        self._computed = self._computed.new_child()
        yield
        self._computed = self._computed.parents

    def label(self) -> str:
        return self._fresh("")

    def begin(self, label: str) -> None:
        """Start a block, into which the previous one falls."""
        self._body += [f"br label %{label}", f"{label}:"]

    def jump(self, label: str) -> None:
        self.end_block(f"br label %{label}")

    def jump_if(self, condition: str, label: str, *, likely: bool | None = None) -> None:
        weights = ""
        if likely is not None:
            self.declare('!0 = !{!"branch_weights", i32 1, i32 999}')
            self.declare('!1 = !{!"branch_weights", i32 999, i32 1}')
            weights = f", !prof !{likely:d}"
        onward = self.label()
        self._body += [f"br i1 {condition}, label %{label}, label %{onward}{weights}", f"{onward}:"]

    def switch(self, selector: str, cases: Mapping[int, str], default: str) -> None:
        table = " ".join(f"i32 {value}, label %{label}" for value, label in cases.items())
        self.end_block(f"switch i32 {selector}, label %{default} [{table}]")

    def end_block(self, terminator: str) -> None:
        """What follows is unreachable until the next `begin`."""
        self._body += [terminator, f"{self.label()}:"]

    def _fresh(self, sigil: str) -> str:
        return f"{sigil}v{next(self._numbers)}"
