"""`lane`: a value that is used was read from an inactive lane, or from one beyond the wave."""

import functools
import re

from wavedbg import isa
from wavedbg.checks import registers
from wavedbg.checks.log import Sighting
from wavedbg.checks.scene import Scene
from wavedbg.checks.taint.state import NO_REGISTER, Crossing, Facts, Origin, Source
from wavedbg.debugger.findings import Finding, Severity
from wavedbg.isa import Instruction, Kind, Scalar, lanes
from wavedbg.program import Symbol

SOURCES = (Source.INACTIVE_LANE, Source.MISSING_LANE)

_BY_REGISTER = 2**32 - 1
_ROW_PERMUTES = re.compile("v_permlanex?16")


class Crossings:
    """Which lanes each instruction reads, where the program may not have meant it."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._whole = functools.cache(self._whole_wave_registers)

    def describe(self, facts: Facts, instruction: Instruction, address: int) -> None:
        name, fields, size = instruction.name, instruction.fields, self._scene.dispatch.wave_size
        if name.startswith("ds_bpermute"):
            facts.crossing, facts.offset = Crossing.ADDRESS, fields.get("offset", 0)
            facts.selector = registers.of_roles(instruction, "addr")[0]
            facts.spares_inactive = "_fi_" in name
            facts.keeps_to_half = lanes.permute_reach(self._scene.dispatch.arch, size) < size
            facts.means_to = facts.keeps_to_half and self._exchanges_halves(address)
        elif _ROW_PERMUTES.match(name) and not fields.get("op_sel", 0) & 1:
            _describe_rows(facts, instruction, size)
        elif name == "v_readlane_b32":
            lane, function = instruction.operands["src1"], self._scene.image.function_at(address)
            facts.crossing = Crossing.SCALAR
            facts.selector = lane.value if lane.kind is Kind.SCALAR else 0
            facts.offset = _BY_REGISTER if lane.kind is Kind.SCALAR else lane.value % 2**32
            source = registers.of_roles(instruction, "src0")[0]
            facts.spares_inactive = function is None or source in self._whole(function)
        elif name == "ds_swizzle_b32":
            facts.crossing = Crossing.PATTERN
            facts.sources[:size] = [lanes.swizzle_source(fields["offset"], n) for n in range(size)]
        elif _zeroes_inactive(instruction):
            facts.crossing = Crossing.PATTERN
            facts.sources[:size] = [_dpp_source(instruction, lane) for lane in range(size)]

    def _exchanges_halves(self, address: int) -> bool:
        return any(
            each.name == "v_permlane64_b32" for each in self._scene.function(address).values()
        )

    def _whole_wave_registers(self, function: Symbol) -> set[int]:
        """Those that the compiler fills whatever EXEC is, for spills and reductions."""
        found: set[int] = set()
        is_whole, size = False, self._scene.dispatch.wave_size
        for instruction in self._scene.image.decoded(function).values():
            written = registers.numbered(isa.writes(instruction, size))
            if Scalar.EXEC_LO in written:
                source = instruction.operands.get("src0")
                is_whole = source is not None and (source.kind, source.value) == (Kind.INTEGER, -1)
            elif is_whole or instruction.name == "v_writelane_b32":
                found |= written
        return found


def explain(scene: Scene, sighting: Sighting, subject: str, origin: Origin) -> Finding:
    address, size = scene.address_of_site(origin.site), scene.dispatch.wave_size
    instruction = scene.instruction(address)
    asked, reader = divmod(origin.detail, 256)
    is_scalar = instruction is not None and instruction.name == "v_readlane_b32"
    who = "the wave" if is_scalar else f"lane {reader}"
    if origin.source is Source.MISSING_LANE and asked < size:
        misread = (
            f"{who} asks for lane {asked} and gets lane {asked ^ 32}, since on"
            f" {scene.dispatch.arch} ds_bpermute keeps to each half of the wave"
        )
    elif origin.source is Source.MISSING_LANE:
        signed = asked - 2**30 * (2**29 <= asked < 2**30)
        reach = size if is_scalar else lanes.permute_reach(scene.dispatch.arch, size)
        given = reader & -reach | asked % reach
        misread = f"{who} asks for lane {signed} of a {size}-lane wave and gets lane {given}"
    else:
        misread = f"{who} reads lane {asked}, which is inactive"
    message = f"{subject} depends on the shuffle at {scene.place(address)}, where {misread}"
    # These say what an inactive lane gives, which may be the identity of a reduction.
    is_defined = instruction and (
        _zeroes_inactive(instruction) or _ROW_PERMUTES.match(instruction.name)
    )
    severity = Severity.WARNING if is_defined else Severity.ERROR
    is_elsewhere = scene.place(address) != scene.place(scene.address_of_site(sighting.site))
    notes = [scene.note(address, misread)] * is_elsewhere
    return scene.finding("lane", message, sighting, notes, severity)


def _describe_rows(facts: Facts, instruction: Instruction, size: int) -> None:
    across = 16 * ("x16" in instruction.name)
    facts.sources[:size] = [lane & ~15 ^ across for lane in range(size)]
    if "_var_" in instruction.name:
        facts.crossing, facts.selector = Crossing.ROW, registers.of_roles(instruction, "src1")[0]
        return
    facts.crossing = Crossing.ROW_TABLE
    for index, role in enumerate(("src1", "src2")):
        facts.table_registers[index] = next(
            iter(registers.of_roles(instruction, role)), NO_REGISTER
        )
        operand = instruction.operands[role]
        facts.tables[index] = operand.value % 2**32 * (operand.kind is not Kind.SCALAR)


def _zeroes_inactive(instruction: Instruction) -> bool:
    """Without `bound_ctrl` such a lane is left alone, and with `fi` it is read on purpose."""
    fields = instruction.fields
    return ("dpp8" in fields or bool(fields.get("bound_ctrl"))) and not fields.get("fi")


def _dpp_source(instruction: Instruction, lane: int) -> int:
    fields = instruction.fields
    is_enabled = "dpp8" in fields or lanes.dpp_enables(fields, lane)
    source = lanes.dpp_source(fields, lane) if is_enabled else None
    return lane if source is None else source
