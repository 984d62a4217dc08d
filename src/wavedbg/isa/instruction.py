"""A decoded instruction, in the same terms for every encoding and both targets."""

from collections.abc import Mapping
from enum import Enum, IntEnum, StrEnum, auto
from typing import NamedTuple


class Arch(StrEnum):
    GFX1100 = "gfx1100"
    GFX1201 = "gfx1201"


class Scalar(IntEnum):
    """Operand codes with names. Codes below VCC_LO are s0 to s105."""

    VCC_LO = 106
    VCC_HI = 107
    TTMP0 = 108
    NULL = 124
    M0 = 125
    EXEC_LO = 126
    EXEC_HI = 127
    SHARED_BASE = 235
    SHARED_LIMIT = 236
    PRIVATE_BASE = 237
    PRIVATE_LIMIT = 238
    SCC = 253


class Kind(Enum):
    """What an operand's `value` is."""

    SCALAR = auto()  # a code from 0 to 127: an SGPR, VCC, a trap temporary, null, M0 or EXEC
    VECTOR = auto()  # a VGPR number
    SPECIAL = auto()  # the code of a read-only source, such as SCC or an aperture
    INTEGER = auto()  # an inline constant from -16 to 64
    FLOAT = auto()  # an inline float constant, as the bits of a binary64
    LITERAL = auto()  # the 32 bits that follow the instruction


class Operand(NamedTuple):
    kind: Kind
    value: int
    dwords: int = 1
    high: bool = False  # a 16-bit operand that is bits 31:16, whether by `.h` or by op_sel
    neg: bool = False
    abs: bool = False
    half: bool = False  # a VGPR that the text writes with `.l` or `.h`


VECTOR_MEMORY = frozenset({"FLAT", "GLOBAL", "SCRATCH", "MUBUF", "MTBUF", "VBUFFER"})
MEMORY = VECTOR_MEMORY | {"SMEM", "DS"}  # encodings


class Instruction(NamedTuple):
    """One instruction, independent of its address.

    `name` is llvm-mc's mnemonic without an encoding suffix such as `_e32` or `_e64_dpp`.

    `operands` is keyed by role. An operand that is `off` or absent has no key.

    - Arithmetic has `dst`, then `src0` to `src2` in the order of the assembly text, so a
      fixed constant or the VCC of a short encoding is a source like any other. `sdst` is the
      lane mask that a compare or carry writes: VCC in a short encoding, EXEC for `v_cmpx`.
    - Memory has `dst`, `addr` (VGPRs), `data` and `data1` (stored or combined), `base` (scalar
      address or buffer descriptor) and `soffset`. An atomic has `dst` only when it returns.

    `fields` holds every other field by llvm-mc's name for it, as a number: `offset` (with its
    sign), `offset0`, `offset1`, `simm16` (unsigned), `clamp`, `omod`, `op_sel`, `op_sel_hi`,
    `neg_lo`, `neg_hi`, `dpp_ctrl`, `row_mask`, `bank_mask`, `bound_ctrl`, `fi`, `dpp8`, `offen`,
    `idxen`, `format` and so on. Only DPP forms have `dpp_ctrl` or `dpp8`.

    A dual-issue instruction has no operands of its own, but two `halves` that issue together.
    """

    name: str
    encoding: str  # such as "SOP2", "VOP3P", "GLOBAL"
    size: int  # in bytes
    operands: Mapping[str, Operand]
    fields: Mapping[str, int]
    halves: tuple["Instruction", ...] = ()
    text: str = ""  # as llvm-objdump prints it
