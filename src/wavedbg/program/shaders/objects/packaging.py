"""One pipeline's machine code, as a code object."""

import msgpack

from wavedbg.program import limits
from wavedbg.program.codeobject import SHADER_SECTION, CodeObject
from wavedbg.program.descriptor import DESCRIPTOR_SUFFIX, Descriptor, Property
from wavedbg.program.dispatch import Dispatch
from wavedbg.program.kernel import kernels_of
from wavedbg.program.shaders.driver import LineTable, Linkage
from wavedbg.program.shaders.kernel import ShaderKernel
from wavedbg.program.shaders.objects.describing import describe_instrumented, describe_shipped
from wavedbg.program.shaders.objects.driver_lines import carry_lines
from wavedbg.program.shaders.objects.elf import DESCRIPTOR_ADDRESS, ENTRY, Text, write_elf
from wavedbg.program.shaders.objects.markers import Code, decode_shader, find_markers
from wavedbg.program.shaders.objects.record import Record
from wavedbg.program.shaders.shader import Shader

_MOST_CONSTANTS = 16 * limits.MIB


def make_kernel(
    shader: Shader,
    dispatch: Dispatch,
    memory: bytes,
    *,
    instrumented: bool,
    name: str | None = None,
) -> ShaderKernel:
    """`memory` starts at the dispatch's entry, and may go on past the shader."""
    image = package(shader, dispatch, memory, instrumented=instrumented, name=name)
    (kernel,) = kernels_of(CodeObject(image))
    assert isinstance(kernel, ShaderKernel)
    return kernel


def package(
    shader: Shader,
    dispatch: Dispatch,
    memory: bytes,
    *,
    instrumented: bool,
    name: str | None = None,
    linkage: Linkage | None = None,
    lines: LineTable | None = None,
) -> bytes:
    """With a linkage, the code object can be launched by itself."""
    name = (name or shader.entry).replace("\0", "").removesuffix(DESCRIPTOR_SUFFIX) or "main"
    code = decode_shader(memory, dispatch.arch, dispatch.wave_size)
    text = _text(code, memory, with_constants=linkage is not None)
    span = range(ENTRY, ENTRY + len(text.code))
    if instrumented:
        markers = find_markers(code, dispatch.wave_size, shader.instrumentation.entry.count)
        sections = describe_instrumented(shader, name, span, code, markers)
    else:
        rows = carry_lines(shader, lines, code, dispatch.arch, dispatch.wave_size) if lines else []
        moved = [row._replace(address=ENTRY + row.address, end=ENTRY + row.end) for row in rows]
        sections = describe_shipped(shader, name, span, moved)
    record = Record(shader.spirv, shader.entry, shader.specialised, instrumented, linkage)
    sections[SHADER_SECTION] = record.pack()
    metadata = _metadata(name, dispatch, shader)
    return write_elf(dispatch.arch, name, _descriptor(dispatch), text, metadata, sections)


def _text(code: Code, memory: bytes, with_constants: bool) -> Text:
    """Nothing says where the constants end, so all that follows the code is kept."""
    last = max(code)
    end = last + code[last].size
    has_constants = with_constants and any(each.name == "s_getpc_b64" for each in code.values())
    rest = memory[end : end + _MOST_CONSTANTS] if has_constants else b""
    return Text(memory[:end], rest.rstrip(b"\0"), end + len(rest))


def _descriptor(dispatch: Dispatch) -> bytes:
    return Descriptor(
        lds_size=dispatch.lds_size,
        scratch_size=dispatch.scratch_size,
        kernarg_size=0,
        entry_offset=ENTRY - DESCRIPTOR_ADDRESS,
        rsrc3=dispatch.rsrc3,
        rsrc1=dispatch.rsrc1,
        rsrc2=dispatch.rsrc2,
        properties=Property.WAVEFRONT_SIZE32 if dispatch.wave_size == 32 else 0,
        kernarg_preload=0,
    ).pack()


def _metadata(name: str, dispatch: Dispatch, shader: Shader) -> bytes:
    kernel = {
        ".name": name,
        ".symbol": name + DESCRIPTOR_SUFFIX,
        ".reqd_workgroup_size": shader.group_size,
        ".vgpr_count": dispatch.vgpr_count,
        ".wavefront_size": dispatch.wave_size,
    }
    root = {"amdhsa.target": f"amdgcn-amd-amdhsa--{dispatch.arch}", "amdhsa.kernels": [kernel]}
    packed: bytes = msgpack.packb(root, unicode_errors="replace")
    return packed
