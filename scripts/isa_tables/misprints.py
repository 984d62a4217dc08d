"""The few instructions for which wavedbg does not follow LLVM 22, because LLVM is wrong.

Most come from one fault: in some instructions LLVM converts a number from 128 to 255 as if it
were an operand code, or leaves an operand code unconverted. docs/encodings.md lists them.
"""

import re

_MISPRINTED = re.compile(
    r"dpp8:\[\d,\d,[23],0,0,0,0,0\]"  # a lane control from 128 to 255
    r"|^v_(fma_mix(lo|hi)|cvt_(pk|sr)_(fp8|bf8))\S+ .* quad_perm:\[\d,\d,\d,[23]\]"  # the same
    r"|_fma(mk|ak)_f.* 0x[89a-f][0-9a-f]\b"  # a K from 128 to 255
    r"|^v_fmac_f\d+_e64_dpp \S+ \S+ \S*0x[89a-f][0-9a-f]\b"  # a constant shown as its code
    r"|^v_dual_fma(mk|ak).* :: v_dual_fma(mk|ak)_f32 \S+ lit\("  # a literal shown as inline
)
_GFX9_MIX = (b"\xa0\xd3", b"\xa1\xd3", b"\xa2\xd3")


def misprinted(code: bytes, ours: str | None, theirs: str | None) -> bool:
    if ours is None and theirs and theirs.startswith("v_fma_mix") and code[2:4] in _GFX9_MIX:
        return True  # An image atomic with a bad descriptor, which LLVM reads as gfx9 code.
    return any(_MISPRINTED.search(text) for text in (ours, theirs) if text)
