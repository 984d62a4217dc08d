"""Telling atomic loads and stores from plain ones.

Vector loads carry `glc` or a scope, and on gfx12 so do stores. An atomic store on gfx11, and any
atomic load or store of LDS, is encoded as a plain one, and is known only by its surroundings.
"""

import itertools
import re
from collections.abc import Iterator

from wavedbg import isa
from wavedbg.checks import calls, registers
from wavedbg.checks.scene import Scene
from wavedbg.isa import Arch, Instruction

_INVALIDATES = ("buffer_gl0_inv", "buffer_gl1_inv", "global_inv")
_HINTS = ("s_wait", "s_delay_alu", "s_nop", "s_clause")
_STORE_WAITS = ("s_waitcnt_vscnt", "s_wait_storecnt", "s_wait_storecnt_dscnt", "s_wait_idle")
_NAMED_ATOMIC = re.compile(r"atomic_?(load|store)|atomic\w*(<.*>)?::(load|store)", re.I)
_COMPARES = re.compile("cmpswap|cmpstore")
_EXCHANGES = re.compile("swap_|xchg|cmpstore")
_SYSTEM_SCOPE = 3
_NEARBY = 400  # instructions, which unoptimised code spends on a few lines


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


def is_coherent(instruction: Instruction) -> bool:
    """Whether it passes the caches by, as atomic and volatile accesses do."""
    fields = instruction.fields
    bypasses = fields.get("dlc" if is_store(instruction) else "glc") and not fields.get("slc")
    return bool(bypasses or fields.get("scope"))


def may_be_atomic_store(instruction: Instruction, arch: Arch, *, in_lds: bool) -> bool:
    data = instruction.operands.get("data")
    has_no_mark = arch is Arch.GFX1100 or instruction.encoding == "DS"
    is_single = data is not None and data.dwords <= 2 and "data1" not in instruction.operands
    is_unsure = has_no_mark or (in_lds and _is_volatile(instruction))
    return is_store(instruction) and is_unsure and is_single


def is_marked(scene: Scene, instruction: Instruction, address: int, *, in_lds: bool) -> bool:
    """In LDS `volatile` is no mark, since it is mostly used by code that assumes lockstep."""
    is_unsure = in_lds and (instruction.encoding == "DS" or _is_volatile(instruction))
    if is_update(instruction) or (is_coherent(instruction) and not is_unsure):
        return True
    if is_unsure and not is_store(instruction) and "2addr" not in instruction.name:
        if _acquires(scene, address) or _polls(scene, instruction, address):
            return True
    elif not may_be_atomic_store(instruction, scene.dispatch.arch, in_lds=in_lds):
        return False
    return _is_named_atomic(scene, address)


def may_unlock(scene: Scene, store: int, update: int) -> bool:
    """Otherwise a store that meets an update is more likely the clearing of a counter."""
    before = (scene.instruction(store - distance) for distance in range(4, 20, 4))
    waits = itertools.takewhile(lambda each: each and each.name.startswith(_HINTS), before)
    if any(each and is_fence(each) for each in waits):
        return True
    partner, function = scene.instruction(update), scene.function(store)
    exchanges = [at + scene.image.base for at, i in function.items() if _EXCHANGES.search(i.name)]
    return bool(partner and _EXCHANGES.search(partner.name)) and min(exchanges, default=0) < store


def is_first_guess(scene: Scene, load: int, update: int) -> bool:
    """Whether a load only starts a compare-and-swap loop, which copes with a stale value."""
    first, partner = scene.instruction(load), scene.instruction(update)
    if not (first and partner and "_load_" in first.name):
        return False
    is_elsewhere = scene.image.function_at(load) is not scene.image.function_at(update)
    for address, later in _up_to_a_barrier(scene, load):
        if _COMPARES.search(later.name):
            is_partner = scene.place(address) == scene.place(update)
            if is_partner or _address_of(later) == _address_of(first):
                return True
        elif calls.is_call(later) and is_elsewhere and _COMPARES.search(partner.name):
            return True
    return False


def _is_volatile(instruction: Instruction) -> bool:
    return bool(instruction.fields.get("dlc")) or instruction.fields.get("scope") == _SYSTEM_SCOPE


def _address_of(instruction: Instruction) -> list[int]:
    return registers.of_roles(instruction, "addr", "base")


def _up_to_a_barrier(scene: Scene, address: int) -> Iterator[tuple[int, Instruction]]:
    nearby = itertools.islice(scene.following(address), _NEARBY)
    return itertools.takewhile(lambda pair: not pair[1].name.startswith("s_barrier"), nearby)


def _acquires(scene: Scene, address: int) -> bool:
    later = (each for _, each in itertools.islice(scene.following(address), 1, None))
    return next((i.name for i in later if not i.name.startswith(_HINTS)), "") in _INVALIDATES


def _polls(scene: Scene, load: Instruction, address: int) -> bool:
    loop = _loop_around(scene, address)
    if not loop:
        return False
    # A compiler would have hoisted a plain load out of a loop that cannot change its result.
    if not any(_disturbs(each, load, scene.image.wave_size) for each in loop.values()):
        return True
    # Unoptimised code stores and reloads everything, so there the source must say.
    condition = re.search(r"\bwhile\s*\((.*)\)", scene.image.site(address).source or "")
    if not condition:
        return False
    indices = " ".join(re.findall(r"\[.*?\]|\*\s*\w+|\w+->", condition[1]))
    body = "\n".join({scene.image.site(each).source or "" for each in loop})
    return not any(_changes(body, name) for name in re.findall(r"[A-Za-z_]\w*", indices))


def _loop_around(scene: Scene, address: int) -> dict[int, Instruction]:
    """The innermost, if it is short and has no barrier."""
    for end, instruction in _up_to_a_barrier(scene, address):
        start = isa.branch_target(instruction, end)
        if start is not None and start <= address:
            body = {at: each for at, each in _up_to_a_barrier(scene, start) if at <= end}
            return body if end in body else {}
    return {}


def _disturbs(instruction: Instruction, load: Instruction, wave_size: int) -> bool:
    if is_store(instruction) or calls.is_call(instruction):
        return True
    written = registers.numbered(isa.writes(instruction, wave_size))
    return not written.isdisjoint(registers.of_roles(load, "addr"))


def _changes(source: str, name: str) -> bool:
    step, assignment = r"(\+\+|--)", r"([-+*/%&|^]|<<|>>)?=(?!=)"
    return bool(re.search(rf"{step}\s*{name}\b|\b{name}\s*({step}|{assignment})", source))


def _is_named_atomic(scene: Scene, address: int) -> bool:
    image = scene.image
    names = [frame.function for frame in image.code.debug.frames(address - image.base)]
    return any(map(_NAMED_ATOMIC.search, [*names, image.site(address).source or ""]))
