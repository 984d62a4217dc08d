"""Which of our two GPUs runs code that was built for a named processor."""

import re

from wavedbg.isa import Arch

ARCH_OF_PROCESSOR = {
    "gfx1100": Arch.GFX1100,
    "gfx11-generic": Arch.GFX1100,
    "gfx1201": Arch.GFX1201,
    "gfx12-generic": Arch.GFX1201,
}

# The low byte of an ELF file's flags.
PROCESSOR_OF_MACHINE = {
    0x41: "gfx1100",
    0x54: "gfx11-generic",
    0x4E: "gfx1201",
    0x59: "gfx12-generic",
}

SUPPORTED = f"wavedbg runs {' and '.join(Arch)}"


def processor_in(target: str) -> str | None:
    """The processor in a string such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`."""
    match = re.search(r"\bgfx[0-9a-f]+(?:(?:-\d+)?-generic)?|\bamdgcnspirv", target)
    return match[0] if match else None
