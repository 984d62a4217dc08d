"""What Triton's own intermediate form says of a kernel, which its DWARF does not."""

from dataclasses import replace

from wavedbg.program import datatypes
from wavedbg.program.datatypes import Number

_FLOATS = {
    "f16": datatypes.HALF,
    "bf16": datatypes.BFLOAT16,
    "f32": datatypes.FLOAT,
    "f64": datatypes.DOUBLE,
}


def element_type(name: str) -> Number:
    """From a name such as `fp16`, `f16` or `i32`. An eight-bit float is shown as its bits."""
    if found := _FLOATS.get(name.replace("fp", "f")):
        return found
    if name in ("i1", "u1"):
        return datatypes.BOOL
    if name[0] in "iu" and name[1:] in ("8", "16", "32", "64"):
        return (datatypes.SIGNED if name[0] == "i" else datatypes.UNSIGNED)[int(name[1:]) // 8]
    return replace(datatypes.UCHAR, name=name)
