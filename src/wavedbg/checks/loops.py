"""Which registers decide what a loop goes on to do."""

import functools
from typing import NamedTuple

from wavedbg import isa
from wavedbg.checks import calls, registers
from wavedbg.debugger.image import Image
from wavedbg.isa.instruction import MEMORY, Scalar
from wavedbg.program.flow import Graph, closure
from wavedbg.target.observers import FIRST_VGPR

_CLOCKS = ("s_getreg", "s_sendmsg_rtn")


class Loop(NamedTuple):
    relevant: frozenset[int]  # at its backward branch
    calls: bool


class Loops:
    def __init__(self, image: Image) -> None:
        self._image = image
        self._analyse = functools.cache(self._relevant_in)

    def closed_by(self, instruction: isa.Instruction, address: int) -> Loop | None:
        """None unless it branches back, in a loop whose course cannot depend on the time."""
        image, target = self._image, isa.branch_target(instruction, address)
        function = image.function_at(address)
        if target is None or target > address or calls.is_call(instruction):
            return None
        everything = frozenset(range(FIRST_VGPR + image.launch.dispatch.vgpr_count))
        if function is None:
            return Loop(everything, calls=True)
        graph, decoded = image.code.flow.graph(function), image.decoded(function)
        body = _cycle_through(graph, address - image.base)
        if any(graph.mnemonics[each].startswith(_CLOCKS) for each in body):
            return None
        if not body or any(each not in decoded or calls.is_call(decoded[each]) for each in body):
            return Loop(everything, calls=True)
        return Loop(self._analyse(graph, body)[address - image.base] & everything, calls=False)

    def _relevant_in(self, graph: Graph, body: frozenset[int]) -> dict[int, frozenset[int]]:
        """Before each instruction, the registers that may reach a branch or a memory access."""
        image = self._image
        function = image.function_at(graph.entry + image.base)
        assert function is not None
        decoded, size = image.decoded(function), image.wave_size
        reads = {at: registers.numbered(isa.reads(decoded[at], size)) for at in body}
        writes = {at: registers.numbered(isa.writes(decoded[at], size)) for at in body}
        relevant = dict.fromkeys(body, frozenset[int]({Scalar.EXEC_LO, Scalar.EXEC_HI}))
        is_settled = False
        while not is_settled:
            is_settled = True
            for at in sorted(body, reverse=True):
                after = frozenset[int]().union(*(relevant.get(n, ()) for n in graph.successors(at)))
                acts = decoded[at].encoding in MEMORY or not writes[at]
                # A VGPR keeps its inactive lanes, so writing it does not end its relevance.
                before = after - {register for register in writes[at] if register < FIRST_VGPR}
                before |= reads[at] if acts or not after.isdisjoint(writes[at]) else set()
                if not before <= relevant[at]:
                    relevant[at] |= before
                    is_settled = False
        return relevant


def _cycle_through(graph: Graph, address: int) -> frozenset[int]:
    """Every instruction that lies on some way from an address back to it."""
    onward = closure(graph.successors(address), graph.successors)
    predecessors: dict[int, list[int]] = {each: [] for each in onward}
    for each in onward:
        for successor in graph.successors(each):
            predecessors[successor].append(each)
    return frozenset(closure([address], predecessors.__getitem__) if address in onward else ())
