"""Telling atomic loads and stores from plain ones.

Vector loads carry `glc` or a scope, and on gfx12 so do stores. An atomic store on gfx11, and any
atomic load or store of LDS, is encoded as a plain one, and is known only by its surroundings.
"""

import itertools
import re

from wavedbg import isa
from wavedbg.checks import registers
from wavedbg.checks.scene import Scene
from wavedbg.isa import Arch, Instruction

_INVALIDATES = ("buffer_gl0_inv", "buffer_gl1_inv", "global_inv")
_HINTS = ("s_wait", "s_delay_alu", "s_nop", "s_clause")
_STORE_WAITS = ("s_waitcnt_vscnt", "s_wait_storecnt", "s_wait_storecnt_dscnt", "s_wait_idle")
_NAMED_ATOMIC = re.compile(r"atomic_?(load|store)|atomic\w*(<.*>)?::(load|store)", re.I)
_LONGEST_POLL = 24  # instructions


def is_update(instruction: Instruction) -> bool:
    """Whether it reads, modifies and writes."""
    name = instruction.name
    return "_atomic_" in name or (name.startswith("ds_") and not re.match("ds_(load|store)_", name))


def is_store(instruction: Instruction) -> bool:
    return "_store_" in instruction.name


def is_fence(instruction: Instruction) -> bool:
    """Whether the wave's stores to global memory have landed after it."""
    count = instruction.fields.get("simm16", 0) >> 8 * instruction.name.endswith("_dscnt")
    return instruction.name in _STORE_WAITS and count == 0


def may_be_atomic_store(instruction: Instruction, arch: Arch) -> bool:
    data = instruction.operands.get("data")
    has_no_mark = arch is Arch.GFX1100 or instruction.encoding == "DS"
    is_single = data is not None and data.dwords <= 2 and "data1" not in instruction.operands
    return is_store(instruction) and has_no_mark and is_single


def is_marked(scene: Scene, instruction: Instruction, address: int) -> bool:
    fields, arch = instruction.fields, scene.dispatch.arch
    coherent = fields.get("dlc" if is_store(instruction) else "glc") and not fields.get("slc")
    if is_update(instruction) or coherent or fields.get("scope"):
        return True
    if instruction.name.startswith("ds_load") and not instruction.name.count("2addr"):
        if _acquires(scene, address) or _polls(scene, instruction, address):
            return True
    elif not may_be_atomic_store(instruction, arch):
        return False
    return _is_named_atomic(scene, address)


def follows_fence(scene: Scene, address: int) -> bool:
    before = (scene.instruction(address - distance) for distance in range(4, 20, 4))
    waits = itertools.takewhile(lambda each: each and each.name.startswith(_HINTS), before)
    return any(each and is_fence(each) for each in waits)


def _acquires(scene: Scene, address: int) -> bool:
    later = (each for _, each in itertools.islice(scene.following(address), 1, None))
    return next((i.name for i in later if not i.name.startswith(_HINTS)), "") in _INVALIDATES


def _polls(scene: Scene, load: Instruction, address: int) -> bool:
    """A compiler would have hoisted a plain load out of a loop that cannot change its result."""
    for end, instruction in itertools.islice(scene.following(address), _LONGEST_POLL):
        start = isa.branch_target(instruction, end)
        if start is not None and start <= address:
            loop = itertools.takewhile(lambda pair: pair[0] <= end, scene.following(start))  # noqa: B023
            return not any(_disturbs(each, load, scene.image.wave_size) for _, each in loop)
    return False


def _disturbs(instruction: Instruction, load: Instruction, wave_size: int) -> bool:
    written = registers.numbered(isa.writes(instruction, wave_size))
    moves = not written.isdisjoint(registers.of_roles(load, "addr"))
    return moves or is_store(instruction) or instruction.name.startswith(("s_barrier", "s_swappc"))


def _is_named_atomic(scene: Scene, address: int) -> bool:
    image = scene.image
    names = [frame.function for frame in image.code.debug.frames(address - image.base)]
    return any(map(_NAMED_ATOMIC.search, [*names, image.site(address).source or ""]))
