"""Copies of single instructions, for a wave to run in place of the trap that covers them.

The trap stays where it is, so the other waves can run meanwhile and miss nothing.

A pad may first send out a *scout*: a load from the same addresses into a spare VGPR. The card
reports watches and faults late, and the scout makes it do so before the real access is made.
"""

import struct
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from wavedbg import isa
from wavedbg.amdgpu.device import Device
from wavedbg.amdgpu.traps.layout import Board, Trap
from wavedbg.amdgpu.traps.mailbox import Mailbox
from wavedbg.amdgpu.waves.accesses import reach_of
from wavedbg.amdgpu.waves.code import Code, trap
from wavedbg.isa import Arch, Instruction
from wavedbg.isa.formats import FORMATS
from wavedbg.program.dispatch import Dispatch

_PAD_BYTES = 64
_SPARE_PADS = 1024  # for instructions that come to light later, and for the card's prefetching
_LOADS = {1: "u8", 2: "u16", 4: "b32", 8: "b64", 12: "b96", 16: "b128"}
_UNSCOUTED = ("_addtid_", "_block", "_tr_", "_format_")
_CLEARED = ("vdata", "glc", "slc", "dlc", "th", "tfe")
# For each SIMD in wave32; a workgroup may have only two SIMDs.
_VGPR_FILE, _VGPR_GRANULE = 1536, 24


class Stage(Enum):
    OUTSIDE = auto()
    BEFORE = auto()  # an instruction that the host has already looked at
    SCOUTING = auto()
    AFTER = auto()


class _Pad(NamedTuple):
    address: int  # of the instruction
    size: int
    start: int  # of its copy, in the pad
    scouts: bool


class Pads:
    def __init__(self, device: Device, dispatch: Dispatch, code: Code, mailbox: Mailbox) -> None:
        """Everything is allocated now, since a job can use no buffer that comes later."""
        self._dispatch, self._code = dispatch, code
        self._capacity = 2 * len(code.instructions) + _SPARE_PADS
        size = (self._capacity + _SPARE_PADS) * _PAD_BYTES
        self._buffer = device.allocate(size, cached=False, writable=False, executable=True)
        self._span = range(min(code.instructions, default=0), max(code.instructions, default=0) + 4)
        self._table = device.allocate(2 * len(self._span), cached=False, writable=False)
        mailbox.set_address(Board.DETOURS, self._table.address - 2 * self._span.start)
        self._pads: list[_Pad] = []
        self._known: dict[tuple[int, bool], int] = {}
        self._spare: int | None = None
        self.version = 0

    def widened(self, dispatch: Dispatch, *, wanted: bool) -> Dispatch:
        """With one more block of VGPRs, for scouts, if a workgroup would still fit."""
        wider = replace(dispatch, rsrc1=dispatch.rsrc1 + 1)
        needed = dispatch.vgpr_count * dispatch.wave_size // 32 + 8
        needed += -needed % _VGPR_GRANULE
        needed *= -(-dispatch.waves_per_group // 2)
        fits = dispatch.vgpr_count < 256 and needed <= _VGPR_FILE
        self._spare = dispatch.vgpr_count if wanted and fits else None
        return dispatch if self._spare is None else wider

    def can_scout(self, address: int, instruction: Instruction) -> bool:
        reach = reach_of(instruction.name)
        return (
            self._spare is not None
            and address in self._span
            and reach is not None
            and reach.family in ("global", "flat", "buffer")
            and not any(word in instruction.name for word in _UNSCOUTED)
        )

    def plain(self, address: int) -> int:
        return self._pad(address, scouts=False)

    def lay_detour(self, address: int) -> None:
        """Have a DETOUR trap at an address lead to a pad with a scout."""
        if (address, True) not in self._known:
            pad = struct.pack("<Q", self._pad(address, scouts=True))
            self._table.write(2 * (address - self._span.start), pad)

    def forget(self) -> None:
        """The code has changed, and no wave is running."""
        self._pads.clear()
        self._known.clear()

    def locate(self, pc: int) -> tuple[int, Stage, int]:
        """Where a wave is in the kernel, how far through a pad, and which instruction's."""
        number, offset = divmod(pc - self._buffer.address, _PAD_BYTES)
        if not 0 <= number < len(self._pads):
            return pc, Stage.OUTSIDE, pc
        pad = self._pads[number]
        if offset > pad.start:
            return pad.address + pad.size, Stage.AFTER, pad.address
        return pad.address, Stage.SCOUTING if pad.scouts else Stage.BEFORE, pad.address

    def _pad(self, address: int, *, scouts: bool) -> int:
        if (known := self._known.get((address, scouts))) is not None:
            return known
        assert len(self._pads) < self._capacity
        offset, copy = len(self._pads) * _PAD_BYTES, self._code.copy_of(address)
        here, scout = self._buffer.address + offset, b""
        if scouts:  # the handler waits for it, and parks the wave if it has found anything
            scout = self._scout(self._code.at(address), copy)
            scout += _jump(here + len(scout) + len(_jump(0)))
        self._buffer.write(offset, scout + copy + _jump(address + len(copy)))
        self._pads.append(_Pad(address, len(copy), len(scout), scouts))
        self._known[address, scouts] = here
        self.version += 1
        self._code.version += scouts  # any wave may be sent there, without the host
        return here

    def _scout(self, instruction: Instruction, encoded: bytes) -> bytes:
        assert self._spare is not None
        return as_load(instruction, encoded, self._spare, self._dispatch.arch)


def as_load(instruction: Instruction, encoded: bytes, destination: int, arch: Arch) -> bytes:
    """A load of the bytes that a global, flat or buffer instruction would use."""
    reach = reach_of(instruction.name)
    assert reach is not None
    (opcode, *_) = isa.opcodes(arch)[f"{reach.family}_load_{_LOADS[reach.size]}"]
    layout = next(each for each in FORMATS[arch] if each.name == instruction.encoding)
    bits = layout.opcode.put(int.from_bytes(encoded, "little"), opcode.number)
    for name in layout.fields.keys() & _CLEARED:
        bits = layout.fields[name].put(bits, 0)
    bits = layout.fields["vdst" if "vdst" in layout.fields else "vdata"].put(bits, destination)
    return bits.to_bytes(len(encoded), "little")


def _jump(address: int) -> bytes:
    return trap(Trap.JUMP) + struct.pack("<Q", address)
