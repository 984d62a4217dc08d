"""Where the fields of each encoding lie.

The table generator takes these layouts as hypotheses, and fails unless they explain what
llvm-mc prints. What follows the last dot of a field's name is its key in `Instruction.fields`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from wavedbg.isa.fields import Field, OppositeParityField, SplitField
from wavedbg.isa.instruction import Arch


@dataclass(frozen=True, eq=False)
class Format:
    name: str
    mask: int  # of the bits in the first dword that identify the format
    match: int
    size: int  # in bytes, without a literal or a DPP dword
    opcode: Field
    fields: Mapping[str, Field]
    always: tuple[str, ...] = ()  # fields that are reported even where the text omits them
    packed: bool = False  # source modifiers are reported as fields, not on the operands
    foreign: bool = False  # another GPU's encoding, which LLVM prints for these too


def _prefix(digits: str) -> tuple[int, int]:
    """The mask and match for a first dword that begins with these binary digits."""
    rest = 32 - len(digits)
    return (1 << len(digits)) - 1 << rest, int(digits, 2) << rest


def _dpp(src0: int, dword: int) -> dict[str, Field]:
    """The fields of a DPP dword at bit `dword`, announced by the source field at bit `src0`."""
    return {
        "dpp.src0": Field(dword, 8),
        "dpp_ctrl": Field(dword + 8, 9),
        "dpp16.fi": Field(dword + 18),
        "bound_ctrl": Field(dword + 19),
        "bank_mask": Field(dword + 24, 4),
        "row_mask": Field(dword + 28, 4),
        "dpp8": Field(dword + 8, 24),
        "dpp8.fi": Field(src0 + 1),
    }


def _bytes(low: int, *names: str) -> dict[str, Field]:
    return {name: Field(low + 8 * index, 8) for index, name in enumerate(names)}


def _flags(**positions: int) -> dict[str, Field]:
    return {name: Field(position) for name, position in positions.items()}


_SDST = {"sdst": Field(16, 7)}
_SIMM16 = {"simm16": Field(0, 16)}
_SSRC = _bytes(0, "ssrc0", "ssrc1")
_SOP1 = _SDST | _bytes(0, "ssrc0") | _bytes(0, "simm16")
_SCALAR = (
    Format("SOP1", *_prefix("101111101"), 4, Field(8, 8), _SOP1),
    Format("SOPC", *_prefix("101111110"), 4, Field(16, 7), _SSRC),
    Format("SOPP", *_prefix("101111111"), 4, Field(16, 7), _SIMM16, ("simm16",)),
    Format("SOPK", *_prefix("1011"), 4, Field(23, 5), _SDST | _SIMM16, ("simm16",)),
    Format("SOP2", *_prefix("10"), 4, Field(23, 7), _SDST | _SSRC),
)

_SRC0 = {"src0": Field(0, 9)} | _dpp(src0=0, dword=32)
_VSRC1 = {"vsrc1": Field(9, 8)}
_VDST = {"vdst": Field(17, 8)}
_LONG = {
    "vdst": Field(0, 8),
    "clamp": Field(15),
    "src0": Field(32, 9),
    "src1": Field(41, 9),
    "src2": Field(50, 9),
}
_VOP3 = (
    _LONG
    | _dpp(src0=32, dword=64)
    | {"sdst": Field(8, 7), "op_sel": Field(11, 4), "omod": Field(59, 2)}
    | {"src.byte_sel": SplitField(12, top=11), "dst.byte_sel": Field(13, 2)}
)
_VOP3P = (
    _LONG
    | _dpp(src0=32, dword=64)
    | {"op_sel": Field(11, 3), "op_sel_hi": SplitField(59, 2, top=14)}
    | {"neg_lo": Field(61, 3), "neg_hi": Field(8, 3)}
    | {"index_key": Field(11, 2)}
)
_PACKED = ("clamp", "op_sel", "op_sel_hi", "neg_lo", "neg_hi")
_VOP3P_FORMAT = Format("VOP3P", *_prefix("11001100"), 8, Field(16, 8), _VOP3P, _PACKED, packed=True)
_VINTERP = (
    _LONG
    | {"wait_exp": Field(8, 3), "op_sel": Field(11, 4)}
    | {"vgpr.src0": Field(32, 8), "vgpr.src2": Field(50, 8)}
)
_VECTOR = (
    Format("VOP1", *_prefix("0111111"), 4, Field(9, 8), _VDST | _SRC0),
    Format("VOPC", *_prefix("0111110"), 4, Field(17, 8), _SRC0 | _VSRC1),
    Format("VOP2", *_prefix("0"), 4, Field(25, 6), _VDST | _SRC0 | _VSRC1),
    Format("VOP3", *_prefix("110101"), 8, Field(16, 10), _VOP3, ("clamp", "omod", "op_sel")),
    _VOP3P_FORMAT,
    Format("VINTERP", *_prefix("11001101"), 8, Field(16, 5), _VINTERP, ("op_sel",)),
)
_GFX9_VOP3P = Format("GFX9_VOP3P", *_prefix("110100111"), 8, Field(16, 7), _VOP3P, foreign=True)

# Each half of a dual-issue instruction is described as a format of its own.
_X = {"src0": Field(0, 9), "vsrc1": Field(9, 8), "vdst": Field(56, 8)}
_Y = {
    "src0": Field(32, 9),
    "vsrc1": Field(41, 8),
    "vdst": OppositeParityField(49, 7, scale=2, partner=56),
}
DUAL_X = Format("VOPDX", *_prefix("110010"), 8, Field(22, 4), _X)
DUAL_Y = Format("VOPDY", *_prefix("110010"), 8, Field(17, 5), _Y)

_DS = (
    _bytes(0, "offset0", "offset1")
    | {"offset": Field(0, 16), "gds": Field(17)}
    | _bytes(32, "vaddr", "vdata", "vdata1", "vdst")
)
_LDSDIR = {
    "vdst": Field(0, 8),
    "channel": Field(8, 2),
    "attribute": Field(10, 6),
    "wait_vdst": Field(16, 4),
    "wait_va_vdst": Field(16, 4),
    "wait_vm_vsrc": Field(23),
}
_EXPORT = (
    {"enable": Field(0, 4), "target": Field(4, 6)}
    | _flags(done=11, row_en=13)
    | _bytes(32, "vsrc0", "vsrc1", "vsrc2", "vsrc3")
)
_SHARED = (
    *_SCALAR,
    *_VECTOR,
    DUAL_X,
    DUAL_Y,
    Format("DS", *_prefix("110110"), 8, Field(18, 8), _DS),
    Format("LDSDIR", *_prefix("11001110"), 4, Field(20, 2), _LDSDIR),
    Format("EXP", *_prefix("111110"), 8, Field(0, 0), _EXPORT, ("enable",)),
)

_SMEM = {"sbase": Field(0, 6, scale=2), "sdata": Field(6, 7), "soffset": Field(57, 7)}


def _segments(flat: Format, segment: Field) -> list[Format]:
    """The three address spaces that share a layout."""
    return [
        replace(flat, name=name, mask=flat.mask | segment.mask, match=segment.put(flat.match, code))
        for code, name in enumerate(("FLAT", "SCRATCH", "GLOBAL"))
    ]


def _rdna3() -> tuple[Format, ...]:
    smem = _SMEM | _flags(dlc=13, glc=14) | {"offset": Field(32, 21, signed=True)}
    flat = (
        {"offset": Field(0, 13, signed=True), "flat.offset": Field(0, 13), "saddr": Field(48, 7)}
        | _flags(dlc=13, glc=14, returns=14, slc=15, sve=55)
        | _bytes(32, "vaddr", "vdata")
        | _bytes(56, "vdst")
    )
    buffer = (
        {"offset": Field(0, 12), "srsrc": Field(48, 5, scale=4), "soffset": Field(56, 8)}
        | _flags(slc=12, dlc=13, glc=14, returns=14, tfe=53, offen=54, idxen=55)
        | _bytes(32, "vaddr", "vdata")
    )
    image = (
        {"dim": Field(2, 3), "dmask": Field(8, 4)}
        | {"srsrc": Field(48, 5, scale=4), "ssamp": Field(58, 5, scale=4)}
        | _flags(nsa=0, unorm=7, slc=12, dlc=13, glc=14, r128=15, a16=16, d16=17)
        | _flags(tfe=53, lwe=54)
        | _bytes(32, "vaddr0", "vdata")
        | _bytes(64, "vaddr1", "vaddr2", "vaddr3", "vaddr4")
    )
    return (
        Format("SMEM", *_prefix("111101"), 8, Field(18, 8), smem),
        *_segments(Format("FLAT", *_prefix("110111"), 8, Field(18, 7), flat), Field(16, 2)),
        Format("MUBUF", *_prefix("111000"), 8, Field(18, 8), buffer),
        Format("MTBUF", *_prefix("111010"), 8, Field(15, 4), buffer | {"format": Field(19, 7)}),
        Format("MIMG", *_prefix("111100"), 8, Field(18, 8), image),
    )


def _rdna4() -> tuple[Format, ...]:
    smem = (
        _SMEM
        | {"scope": Field(21, 2), "th": Field(23, 2), "offset": Field(32, 24, signed=True)}
        | _flags(nv=20, scale_offset=56)
    )
    policy = {"scope": Field(50, 2), "th": Field(52, 3)} | _flags(nv=7, returns=52)
    address = {"vaddr": Field(64, 8), "offset": Field(72, 24, signed=True)}
    flat = (
        policy
        | address
        | {"saddr": Field(0, 7), "vdst": Field(32, 8), "vdata": Field(55, 8)}
        | _flags(scale_offset=48, sve=49)
    )
    resource = policy | {"vdata": Field(32, 8), "srsrc": Field(41, 9)}
    buffer = (
        resource
        | address
        | {"soffset": Field(0, 7), "srsrc": Field(41, 7), "format": Field(55, 7)}
        | _flags(tfe=22, offen=62, idxen=63)
    )
    texture = (
        resource
        | {"dim": Field(0, 3), "dmask": Field(22, 4)}
        | _flags(r128=4, d16=5, a16=6)
        | _bytes(64, "vaddr0", "vaddr1", "vaddr2", "vaddr3")
    )
    image = texture | _flags(tfe=55) | _bytes(56, "vaddr4")
    sample = texture | _flags(tfe=3, unorm=13, lwe=40) | {"ssamp": Field(55, 9)}
    return (
        Format("SMEM", *_prefix("111101"), 8, Field(13, 6), smem),
        *_segments(Format("FLAT", *_prefix("111011"), 12, Field(14, 8), flat), Field(24, 2)),
        Format("VBUFFER", *_prefix("110001"), 12, Field(14, 8), buffer),
        Format("VIMAGE", *_prefix("110100"), 12, Field(14, 8), image),
        Format("VSAMPLE", *_prefix("111001"), 12, Field(14, 8), sample),
    )


# In the order to try them: one format's prefix may be an unused opcode of a later one.
FORMATS: Mapping[Arch, tuple[Format, ...]] = {
    Arch.GFX1100: (*_SHARED, *_rdna3(), _GFX9_VOP3P),
    Arch.GFX1201: (*_SHARED, *_rdna4(), _GFX9_VOP3P),
}
