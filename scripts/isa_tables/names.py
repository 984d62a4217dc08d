"""Learn the symbolic names of hardware registers, messages, buffer formats and the like."""

import re
from collections.abc import Mapping

from wavedbg.isa.fields import Field
from wavedbg.isa.formats import FORMATS
from wavedbg.isa.instruction import Arch
from wavedbg.isa.styles import Names

from .inquiry import Inquiry, Oracle, conduct

# For each kind of name: the formats and field that may hold it, its bits there, and its text.
_SOURCES = {
    "hwreg": ("SOPK", "simm16", Field(0, 6), r"hwreg\((HW_\w+)"),
    "version": ("SOPK", "simm16", Field(0, 8), r" (UC_VERSION_\w+)"),
    "message": ("SOPP", "simm16", Field(0, 8), r"sendmsg\((MSG_\w+)"),
    "instid": ("SOPP", "simm16", Field(0, 4), r"instid0\((\w+)"),
    "instskip": ("SOPP", "simm16", Field(4, 3), r"instskip\((\w+)"),
    "format": ("MTBUF VBUFFER", "format", Field(0, 7), r"format:\[(\w+)"),
    "dim": ("MIMG VIMAGE", "dim", Field(0, 3), r"dim:(\w+)"),
    "target": ("EXP", "target", Field(0, 6), r"^\w+ (?!invalid)(\w+)"),
}


def _learn(arch: Arch, kind: str) -> Inquiry[Mapping[int, str]]:
    formats, field, part, pattern = _SOURCES[kind]
    (format,) = (format for format in FORMATS[arch] if format.name in formats.split())
    probes = [
        (value, format.fields[field].put(format.opcode.put(format.match, op), part.put(0, value)))
        for value in range(1 << part.width)
        for op in range(1 << format.opcode.width)
    ]
    texts = yield [bits for _, bits in probes]
    return {
        value: found[1]
        for (value, _), text in zip(probes, texts, strict=True)
        if (found := re.search(pattern, text or ""))
    }


def learn_names(arch: Arch, oracle: Oracle) -> Names:
    learned = conduct((_learn(arch, kind) for kind in _SOURCES), oracle)
    return dict(zip(_SOURCES, learned, strict=True))
