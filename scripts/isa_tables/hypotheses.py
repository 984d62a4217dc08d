"""What to try for each format. Only what agrees with llvm-mc reaches the tables."""

from collections.abc import Mapping, Sequence
from itertools import product
from types import MappingProxyType
from typing import NamedTuple

from wavedbg.isa.instruction import Scalar
from wavedbg.isa.operands import FIRST_VGPR

Values = Mapping[str, int]


class Variant(NamedTuple):
    """Field values that may give an opcode another syntax."""

    selectors: Values
    extra_size: int = 0
    modifiers: str = ""  # after the format's own
    evidence: str = ""  # what the text has if the variant exists
    seed: Values = MappingProxyType({})


class Hypotheses(NamedTuple):
    registers: Mapping[str, str]  # the usual role of each field that may hold one
    modifiers: str = ""  # in the order of the text, with | between rivals; [name] is a bit list
    immediates: str = ""  # rivals for an operand that is not a register
    variants: Sequence[Variant] = (Variant({}),)  # the most specific first
    seeds: Sequence[Values] = ({},)  # one of these should make any opcode valid
    stem: str = ""  # how the mnemonics begin, where two formats overlap


def _each(**choices: Sequence[int]) -> list[Values]:
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def _variants(**choices: Sequence[int]) -> list[Variant]:
    return [Variant(values) for values in _each(**choices)]


def _or_null(field: str, variants: Sequence[Variant]) -> list[Variant]:
    return [Variant({**variant.selectors, field: Scalar.NULL}) for variant in variants] + [
        *variants
    ]


_BIT = (0, 1)
_SOURCE = (FIRST_VGPR, 0)
_DPP16 = "dpp_ctrl:dpp16 row_mask:named_hex bank_mask:named_hex bound_ctrl:named? dpp16.fi:named?"
_DPP8 = "dpp8:dpp8 dpp8.fi:named?"
# The seeds keep clear of controls from 128 to 255, some of which LLVM misprints.
_DPP = (
    Variant({"src0": 0xFA}, 4, _DPP16, "row_mask", {"dpp_ctrl": 0x151}),
    Variant({"src0": 0xE9}, 4, _DPP8, "dpp8", {"dpp8": 0o76543210}),
    Variant({"src0": 0xEA}, 4, _DPP8, "dpp8", {"dpp8": 0o76543210}),
    Variant({}),
)
_SIMM16 = "|".join(
    f"simm16:{style}"
    for style in (
        *("decimal", "hex", "small_decimal", "waitcnt", "depctr", "delay"),
        *("message", "hwreg", "version", "decimal?"),
    )
)
_POLICY = "glc:flag slc:flag dlc:flag"
_POLICY += " th+scope:load_hint|th+scope:store_hint|th+scope:atomic_hint scope:scope"

_SALU = Hypotheses({"sdst": "dst", "ssrc0": "src", "ssrc1": "src"}, _SIMM16, _SIMM16)
_SHORT = Hypotheses(
    {"vdst": "dst", "src0": "src", "dpp.src0": "src", "vsrc1": "src"},
    variants=_DPP,
    seeds=_each(src0=_SOURCE),
)
_LONG = {"vdst": "dst", "sdst": "sdst"} | dict.fromkeys(("src0", "dpp.src0", "src1", "src2"), "src")
_LONG_SEEDS = _each(src0=_SOURCE, src1=_SOURCE, src2=_SOURCE)
_VOP3P = Hypotheses(
    _LONG,
    "[op_sel] [op_sel_hi] index_key:named? [neg_lo] [neg_hi] clamp:flag",
    variants=_DPP,
    seeds=_each(op_sel_hi=(7, 0, 4, 3), src0=_SOURCE, src1=_SOURCE, src2=_SOURCE),
)
_DUAL = Hypotheses({"vdst": "dst", "src0": "src", "vsrc1": "src"})
_FLAT = Hypotheses(
    {"vdst": "dst", "vaddr": "addr", "vdata": "data", "saddr": "base"},
    f"offset:named?|flat.offset:named? scale_offset:flag {_POLICY} nv:flag",
    variants=_or_null("saddr", _variants(sve=_BIT, returns=_BIT)),
)
_BUFFER = Hypotheses(
    {"vdata": "data", "vaddr": "addr", "srsrc": "base", "soffset": "soffset"},
    f"format:format idxen:flag offen:flag offset:named? {_POLICY} nv:flag tfe:flag",
    variants=_variants(tfe=_BIT, idxen=_BIT, offen=_BIT, returns=_BIT),
    seeds=({}, {"format": 1}),
)
_IMAGE = Hypotheses(
    {"srsrc": "base", "ssamp": "sampler"},
    f"dmask:named_hex? dim:dim unorm:flag {_POLICY} nv:flag"
    " r128:flag a16:flag tfe:flag lwe:flag d16:flag",
    variants=[
        Variant({"a16": a16, "nsa": nsa}, extra_size=4 * nsa) for nsa in _BIT for a16 in _BIT
    ],
    seeds=({}, {"dmask": 15, "unorm": 1, "r128": 1}),
    stem="image_",
)

HYPOTHESES: Mapping[str, Hypotheses] = {
    **dict.fromkeys(("SOP1", "SOP2", "SOPC", "SOPK", "SOPP"), _SALU),
    "SMEM": Hypotheses(
        {"sdata": "dst", "sbase": "base", "soffset": "soffset"},
        f"offset:named_hex|offset:named_hex? scale_offset:flag {_POLICY} nv:flag",
        "offset:hex|offset:hex_or_null|sdata:decimal|sdata:small_decimal",
        _or_null("soffset", [Variant({})]),
    ),
    **dict.fromkeys(("VOP1", "VOP2", "VOPC"), _SHORT),
    "VOP3": Hypotheses(
        _LONG,
        "[op_sel] src.byte_sel:named?|dst.byte_sel:named? clamp:flag omod:omod",
        variants=_DPP,
        seeds=_LONG_SEEDS,
    ),
    "VOP3P": _VOP3P,
    "GFX9_VOP3P": _VOP3P._replace(stem="v_"),
    "VOPDX": _DUAL,
    "VOPDY": _DUAL,
    "VINTERP": Hypotheses(_LONG, "clamp:flag [op_sel] wait_exp:named", seeds=_LONG_SEEDS),
    "LDSDIR": Hypotheses(
        {"vdst": "dst"},
        "wait_vdst:named|wait_va_vdst:named wait_vm_vsrc:named",
        "attribute+channel:attribute",
    ),
    "EXP": Hypotheses(
        dict.fromkeys(("vsrc0", "vsrc1", "vsrc2", "vsrc3"), "src"),
        "done:flag row_en:flag",
        "target:target",
        _variants(enable=range(16)),
    ),
    "DS": Hypotheses(
        {"vdst": "dst", "vaddr": "addr", "vdata": "data", "vdata1": "data1"},
        "offset:named?|offset:swizzle offset0:named? offset1:named? gds:flag",
        seeds=_each(gds=_BIT),
    ),
    **dict.fromkeys(("FLAT", "GLOBAL", "SCRATCH"), _FLAT),
    **dict.fromkeys(("MUBUF", "MTBUF", "VBUFFER"), _BUFFER),
    "MIMG": _IMAGE,
    **dict.fromkeys(("VIMAGE", "VSAMPLE"), _IMAGE._replace(variants=_variants(a16=_BIT))),
}

# Runs of tokens that many forms share.
PHRASES: Mapping[str, str] = {"$dpp16": _DPP16, "$dpp8": _DPP8}
