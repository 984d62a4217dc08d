"""Telling a shader's file from any other, without importing what compiles one."""

import contextlib
from pathlib import Path

MAGIC = b"\x03\x02\x23\x07"  # of SPIR-V

SOURCES = (".comp", ".glsl", ".hlsl")
CONVERTERS = {".wgsl": "naga", ".spvasm": "spirv-as"}  # what makes SPIR-V of these
STAGES = {
    ".vert": "vertex",
    ".frag": "fragment",
    ".geom": "geometry",
    ".mesh": "mesh",
    **dict.fromkeys((".tesc", ".tese"), "tessellation"),
}


def is_shader(path: Path) -> bool:
    if path.suffix.lower() in (".spv", *SOURCES, *CONVERTERS, *STAGES):
        return True
    with contextlib.suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(MAGIC)) == MAGIC
    return False
