"""Spell out the cases for a float instruction: its registers, and the modes to run it in."""

import itertools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from tests.support.exact_floats import Format, Mode
from tests.support.models import Case, check, covered
from wavedbg.isa import Arch

# The other half of a dual-issue pair leaves its register as it was.
IDLE_HALF = " :: v_dual_mov_b32 v9, v9"

# Each rounding direction and each setting for denormals, once, and then in every combination.
SOME_MODES = (
    {},
    {"rounding": 1, "denormals": 0, "ieee": False, "dx10_clamp": False},
    {"rounding": 2, "denormals": 1, "f16_overflow": True},
    {"rounding": 3, "denormals": 2, "ieee": False},
)
ALL_MODES = tuple(
    {"rounding": r, "denormals": d, "ieee": (r + d) % 2 == 1, "f16_overflow": d == (r + 1) % 4}
    for r, d in itertools.product(range(4), repeat=2)
)


@dataclass(frozen=True)
class Values:
    """What an operand takes, where the edges of a format will not do."""

    width: int
    edges: Sequence[int]


@dataclass(frozen=True)
class Operation:
    """The model takes a Mode and then each source's bits.

    `operands` is the text after the mnemonic, in which `{d}` is the result and `{0}` a source.
    A source that it does not mention starts in the result's register, or in VCC if it is one bit.
    """

    name: str
    result: Format | Values
    sources: Sequence[Format | Values]
    model: Callable
    operands: str = ""
    modes: Sequence[dict] = SOME_MODES
    limit: int = 128
    flag: str = ""  # a one-bit place that it writes
    accept: Callable = operator.eq
    archs: Sequence[Arch] = tuple(Arch)

    def cases(self, arch):
        is_scalar = self.name.startswith(("s_", "v_s_"))
        place = partial(_place, is_scalar)
        named = [f"{{{n}}}" for n, source in enumerate(self.sources) if source.width > 1]
        operands = self.operands or ", ".join(["{d}", *named])
        result = place(6, self.result.width)
        sources = [
            place(2 * n, source.width) if f"{{{n}}}" in operands or source.width == 1 else result
            for n, source in enumerate(self.sources)
        ]
        text = f"{self.name} {operands.format(*sources, d=result, vcc='{vcc}')}"
        inputs = {name: source.edges for name, source in zip(sources, self.sources, strict=True)}
        outputs = [result] * ("{d}" in operands) + [self.flag] * bool(self.flag)
        # A scalar instruction takes a run of its own for each input.
        limit = min(self.limit, 48 // len(self.modes) + 8) if is_scalar else self.limit
        for settings in self.modes:
            mode = Mode(arch, self.result.width, **settings)
            model = partial(self.model, mode)
            yield Case(
                f"{text} ; in mode {mode.register:#x}",
                inputs,
                outputs,
                model,
                mode.register,
                self.accept,
                self.archs,
                limit,
            )


def _place(is_scalar, number, width):
    if width == 1:
        return "vcc"
    if is_scalar:
        return f"s{number}"
    half = ".h" if number % 4 else ".l"
    return {16: f"v{number}{half}", 32: f"v{number}", 64: f"v[{number}:{number + 1}]"}[width]


def check_operations(operations, arch):
    """Dual issue needs wave32."""
    wave_size = 32 if any("::" in operation.operands for operation in operations) else None
    check([case for operation in operations for case in operation.cases(arch)], arch, wave_size)


def mnemonics(operations):
    cases = [(next(operation.cases(arch)), arch) for operation in operations for arch in Arch]
    return covered(case for case, arch in cases if case.exists_on(arch))
