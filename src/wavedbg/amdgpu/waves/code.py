"""The kernel's instructions as they were written, and the traps that the card finds among them."""

import functools
import struct
from collections.abc import Collection
from typing import Protocol

from wavedbg import isa
from wavedbg.amdgpu.atlas import Atlas
from wavedbg.amdgpu.traps.layout import Trap
from wavedbg.amdgpu.waves.jumps import INDIRECT_JUMPS
from wavedbg.amdgpu.waves.roles import BARRIER_ROLES, Role, role_of
from wavedbg.isa import Arch, DecodeError, Instruction
from wavedbg.program.dispatch import Dispatch

NOP = struct.pack("<I", 0xBF80_0000)

_LONGEST = 16  # bytes
_LAST_IN_BLOCK = ("s_endpgm", "s_branch", "s_setpc_b64", "s_code_end")
_TRAPS = {
    Role.END: Trap.END,
    Role.BARRIER: Trap.BARRIER,
    Role.SIGNAL: Trap.SIGNAL,
    Role.WAIT: Trap.WAIT,
}


class Memory(Protocol):
    """The dispatch's global memory, as the card has it."""

    def read(self, address: int, size: int) -> bytes: ...

    def write(self, address: int, data: bytes) -> None: ...


def trap(which: Trap) -> bytes:
    return struct.pack("<I", 0xBF90_0000 | which)


class Code:
    """Patches change only while no wave runs. Each replaces the first word of an instruction."""

    def __init__(self, dispatch: Dispatch, atlas: Atlas, memory: Memory, *, debugged: bool) -> None:
        self._dispatch, self._atlas, self._memory = dispatch, atlas, memory
        self.instructions: dict[int, Instruction] = {}
        self.version = 0  # of what the card may have in its caches
        self._originals: dict[int, bytes] = {}  # of the words that are patched
        self._patches: dict[int, bytes] = {}
        self._standing: dict[int, bytes] = {}  # the patches that are always there
        self._roots: set[int] = set()
        self._ignored: frozenset[Role] = frozenset()  # which are then left to the card
        self._dropped = {Role.DEALLOCATION, Role.CLAUSE, *([] if debugged else [Role.DEBUGTRAP])}
        self.explore(dispatch.entry)

    def take_control(self, *, whole: bool) -> None:
        """Before a launch. Short of `whole` control, barriers and clauses are left to the card."""
        self._ignored = frozenset()
        roles = [role_of(each) for each in self.instructions.values()]
        # Compilers pair the halves of a barrier. Other code may deadlock, which we want to see.
        is_paired = roles.count(Role.WAIT) <= roles.count(Role.SIGNAL)
        if self._dispatch.waves_per_group == 1 or (is_paired and not whole):
            self._ignored |= BARRIER_ROLES
        if not whole:
            self._ignored |= {Role.CLAUSE}
        self._choose_standing()
        self.plant((), ())

    @property
    def leaves_barriers_to_card(self) -> bool:
        return Role.BARRIER in self._ignored and self._dispatch.waves_per_group > 1

    def role(self, instruction: Instruction) -> Role:
        role = role_of(instruction)
        return Role.PLAIN if role in self._ignored or role in self._dropped else role

    def at(self, address: int) -> Instruction:
        """Raises DecodeError."""
        if (instruction := self.instructions.get(address)) is not None:
            return instruction
        mapping = self._atlas.at(address)
        if mapping is None or not mapping.executable or address % 4:
            raise DecodeError(0, "there is no code at this address")
        data = self.read(address, min(_LONGEST, mapping.end - address))
        return _decode(data, self._dispatch.arch, self._dispatch.wave_size)

    def copy_of(self, address: int) -> bytes:
        """An instruction, as it may run somewhere else."""
        if self._standing.get(address) == NOP:
            return NOP
        return self.read(address, self.at(address).size)

    def is_patched(self, address: int) -> bool:
        """With a trap, that is."""
        return self._patches.get(address, NOP) != NOP

    def explore(self, root: int) -> bool:
        """Find the instructions that a wave can reach from an address. Were any of them new?"""
        if is_new := root not in self.instructions:
            self._roots.add(root)
            self._follow(root)
            self._choose_standing()
        return is_new

    def plant(self, breaks: Collection[int], detours: Collection[int]) -> None:
        wanted = self._standing | dict.fromkeys(detours, trap(Trap.DETOUR))
        wanted |= {address: trap(Trap.BREAK) for address in breaks if address in self.instructions}
        self._patch(wanted)

    def unpatch(self) -> None:
        self._patch({})

    def read(self, address: int, size: int) -> bytes:
        """Any global memory, without the patches."""
        data = self._memory.read(address, size)
        if not self._overlaps_code(address, size):
            return data
        original = bytearray(data)
        for at, word in self._originals.items():
            for offset, byte in enumerate(word, at - address):
                if 0 <= offset < size:
                    original[offset] = byte
        return bytes(original)

    def write(self, address: int, data: bytes) -> bool:
        """Any global memory. Was it code?"""
        if is_code := self._overlaps_code(address, len(data)):
            self.unpatch()
        self._memory.write(address, data)
        self.version += 1  # a wave may yet start beside a cache that no parked wave will empty
        if is_code:
            self.reconsider()
            self.plant((), ())
        return is_code

    def reconsider(self) -> None:
        """The instructions may have changed."""
        self.version += 1
        self.instructions.clear()
        for root in self._roots:
            self._follow(root)
        self._choose_standing()

    def _overlaps_code(self, address: int, size: int) -> bool:
        return any(map(self._atlas.has_code_at, (address, address + size - 1)))

    def _follow(self, root: int) -> None:
        """Data may lie among code. Past an indirect jump, all of the mapping is taken for code."""
        mapping = self._atlas.at(root)
        if mapping is None or not mapping.executable or root % 4:
            return
        arch, wave_size = self._dispatch.arch, self._dispatch.wave_size
        data, pending = self.read(mapping.address, mapping.data.size), [root]
        found: dict[int, Instruction] = {}
        while pending:
            address = pending.pop()
            if address in found or not mapping.address <= address < mapping.end:
                continue
            try:
                offset = address - mapping.address
                instruction = _decode(data[offset : offset + _LONGEST], arch, wave_size)
            except DecodeError:
                continue
            found[address] = instruction
            if instruction.name in INDIRECT_JUMPS:
                found |= {mapping.address + at: each for at, each in _sweep(data, arch, wave_size)}
                break
            if (target := isa.branch_target(instruction, address)) is not None:
                pending.append(target)
            if instruction.name not in _LAST_IN_BLOCK:
                pending.append(address + instruction.size)
        self.instructions |= found

    def _choose_standing(self) -> None:
        self._standing = {}
        for address, instruction in self.instructions.items():
            if (role := role_of(instruction)) is not Role.PLAIN and role not in self._ignored:
                word = NOP if role in self._dropped else trap(_TRAPS.get(role, Trap.BREAK))
                self._standing[address] = word

    def _patch(self, wanted: dict[int, bytes]) -> None:
        if wanted == self._patches:
            return
        for address in self._patches.keys() - wanted.keys():
            self._memory.write(address, self._originals.pop(address))
        for address, word in wanted.items() - self._patches.items():
            if address not in self._originals:
                self._originals[address] = self._memory.read(address, 4)
            self._memory.write(address, word)
        self._patches = wanted
        self.version += 1


@functools.lru_cache(maxsize=2**16)
def _decode(data: bytes, arch: Arch, wave_size: int) -> Instruction:
    return isa.decode(data, 0, arch, wave_size)


@functools.lru_cache(maxsize=8)
def _sweep(data: bytes, arch: Arch, wave_size: int) -> list[tuple[int, Instruction]]:
    found, offset = [], 0
    while offset < len(data):
        try:
            instruction = _decode(data[offset : offset + _LONGEST], arch, wave_size)
        except DecodeError:
            offset += 4
        else:
            found.append((offset, instruction))
            offset += instruction.size
    return found
