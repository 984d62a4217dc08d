"""`buffer-range`: an access that a descriptor's range check discards.

Compilers mask lanes that way on purpose, so this is off unless asked for. Vulkan checks every
access so, and a shader's overrun shows only here.
"""

import re
from ctypes import Structure, c_uint32

from wavedbg.checks import registers
from wavedbg.checks.check import ObservingCheck
from wavedbg.checks.log import Log, Sighting, sight
from wavedbg.debugger.findings import Finding
from wavedbg.isa import Instruction, Kind
from wavedbg.jit import U64, Variable, only_if
from wavedbg.target.observers import Observer
from wavedbg.text import format_count

_NONE = 0xFFFF
_ACCESS = re.compile(r"(?:s_)?buffer_(load|store|atomic)_(?:\w+_)?[biuf](\d+)")
_VERBS = {"load": "read", "store": "write", "atomic": "atomic"}


class _Facts(Structure):
    _fields_ = tuple((n, c_uint32) for n in ("size", "descriptor", "vector", "scalar", "offset"))


class _Launch(Structure):
    _fields_ = (("log", Log),)


class _Ranges(Observer):
    Facts, Launch = _Facts, _Launch

    def before(self) -> None:
        wave, facts = self.wave, self.wave.facts
        for _ in only_if(facts.size != 0):
            low, high, records = (wave.scalar(facts.descriptor + dword) for dword in range(3))
            offsets, lanes = Variable(facts.offset.spread(wave.size)), Variable(U64(1))
            for _ in only_if(facts.scalar != _NONE):
                offsets.value = offsets.value.saturating_add(wave.scalar(facts.scalar))
            for _ in only_if(facts.vector != _NONE):
                offsets.value = offsets.value.saturating_add(wave.vector(facts.vector))
                lanes.value = wave.exec
            outside = (records.saturating_sub(offsets.value) < facts.size).mask(wave.size)
            is_linear = high >> 16 == 0
            for _ in wave.rarely(is_linear & (outside & lanes.value != 0)):
                offset = offsets.value.lane((outside & lanes.value).trailing_zeros())
                shown = (outside & lanes.value).where(facts.vector != _NONE, 0)
                sight(wave, 0, shown, U64.join(low, high), records, offset, facts.size)


class BufferRange(ObservingCheck):
    KINDS = ("buffer-range",)
    observer = _Ranges

    def facts(self, instruction: Instruction, address: int) -> Structure:
        access, fields = _ACCESS.fullmatch(instruction.name), instruction.fields
        if access is None or fields.get("idxen"):
            return _Facts()
        vector = registers.of_roles(instruction, "addr") if fields.get("offen") else []
        scalar, soffset = (
            registers.of_roles(instruction, "soffset"),
            instruction.operands.get("soffset"),
        )
        constant = soffset.value if soffset and soffset.kind is Kind.INTEGER else 0
        return _Facts(
            size=4 if "_pk_" in instruction.name else int(access[2]) // 8,
            descriptor=instruction.operands["base"].value,
            vector=next(iter(vector), _NONE),
            scalar=next(iter(scalar), _NONE),
            offset=fields.get("offset", 0) + constant,
        )

    def explain(self, sighting: Sighting) -> Finding:
        scene = self.scene
        base, records, offset, size = sighting.details
        instruction = scene.instruction(scene.address_of_site(sighting.site))
        access = _ACCESS.fullmatch(instruction.name) if instruction else None
        extent = scene.image.extent_at(base)
        title = f"{extent.kind} {extent.name}" if extent else f"the buffer at {base:#x}"
        distance = f"{format_count(offset + size - records, 'byte')} past the end"
        if offset >= 2**31:
            distance = f"{format_count(2**32 - offset, 'byte')} before the start"
        message = (
            f"{size}-byte {_VERBS[access[1]] if access else 'access'} {distance} of {title}"
            f" ({format_count(records, 'byte')})\nthe descriptor's range check discards it"
        )
        return scene.finding("out-of-bounds", message, sighting)
