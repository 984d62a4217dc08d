"""From the bytes at an address to something that either tier can run, or to a refusal."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from wavedbg import isa
from wavedbg.softgpu.runtime.state import Record
from wavedbg.softgpu.tiers import handlers, subsets
from wavedbg.softgpu.tiers.forms import Lowered, lower
from wavedbg.softgpu.vocabulary.audience import Audience
from wavedbg.softgpu.vocabulary.meaning import Flow, UnsupportedError

LONGEST_INSTRUCTION = 20


class Rules(NamedTuple):
    """All that decides, beside its bytes, whether and how an instruction runs."""

    arch: isa.Arch
    wave_size: int
    vgpr_count: int
    subset: str | None
    on_card: bool = False


class Fetched(NamedTuple):
    instruction: isa.Instruction
    lowered: Lowered

    def successors(self, address: int) -> Iterator[tuple[int, bool]]:
        """Where control is known to go next, and whether a block must start there."""
        flow = self.lowered.flow
        if flow is Flow.WAIT:
            yield address, True
        if (target := isa.branch_target(self.instruction, address)) is not None:
            yield target, True
        if flow is not Flow.JUMP:
            yield address + self.instruction.size, flow is Flow.BRANCH


@functools.lru_cache(maxsize=2**16)
def fetch(code: bytes, rules: Rules) -> Fetched:
    """The instruction that `code` starts with. Raises UnsupportedError."""
    try:
        instruction = isa.decode(code, 0, rules.arch, rules.wave_size)
    except isa.DecodeError as error:
        raise UnsupportedError(str(error)) from None
    subsets.check(instruction, rules.subset)
    lowered = lower(instruction, rules.on_card)
    if lowered.vgprs > rules.vgpr_count:
        raise UnsupportedError(
            f"it uses v{lowered.vgprs - 1}, but the kernel allocates {rules.vgpr_count} VGPRs"
        )
    return Fetched(instruction, lowered)


@functools.lru_cache(maxsize=2**16)
def record(code: bytes, rules: Rules, audience: Audience | None = None) -> Record:
    """The same, with its handler compiled."""
    instruction, lowered = fetch(code, rules)
    handler = handlers.handler(lowered.forms, rules.arch, rules.wave_size, audience)
    return Record(handler, instruction.size, lowered.parameters)


def refusal(instruction: isa.Instruction, arch: isa.Arch, wave_size: int) -> str | None:
    try:
        handlers.vet(lower(instruction).forms, arch, wave_size)
    except UnsupportedError as error:
        return str(error)
    return None
