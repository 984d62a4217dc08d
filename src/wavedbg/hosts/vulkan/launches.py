"""A dispatch as the card sees it, put into the words of the program and its shader."""

import dataclasses
import struct
from collections.abc import Sequence

from wavedbg.debugger.expressions.datum import Datum
from wavedbg.debugger.values.formats import format_value
from wavedbg.errors import InputError
from wavedbg.hosts.vulkan.commands import Bound
from wavedbg.hosts.vulkan.objects import Buffer, Descriptor
from wavedbg.program import PreparedLaunch
from wavedbg.program.abi.adoption import View, adopt
from wavedbg.program.dispatch import Dispatch, Extent, Mapping
from wavedbg.program.shaders import ShaderKernel, describe_launch

_USES_ADDRESSES = struct.pack("<II", 2 << 16 | 17, 5347)  # OpCapability, for buffer addresses


def prepare(
    bound: Bound, dispatch: Dispatch, mappings: Sequence[Mapping]
) -> tuple[PreparedLaunch, list[str]]:
    """The launch, and the other names that the user may know its kernel by."""
    if (pipeline := bound.pipeline) is None:
        raise InputError("the program dispatches with no compute pipeline bound")
    kernel = pipeline.kernel(dispatch, mappings)
    descriptors = bound.descriptors()
    ranges = {place: (each.address, each.size) for place, each in descriptors.items()}
    files = [path.rpartition("/")[2] for path in kernel.shader.sources.files]
    labels = {
        "pipeline": pipeline.name,
        "module": pipeline.module.name,
        "shader": "".join(files[:1]),
    }
    aliases = [kernel.shader.entry, *filter(None, labels.values())]
    labels["push constants"] = _constants(kernel, bound.constants)
    shown = {key: text for key, text in labels.items() if text}
    launch = describe_launch(kernel, dispatch, mappings, ranges, bytes(bound.constants), shown)
    by_range = {ranges[place]: each for place, each in descriptors.items()}
    extents = [_noted(each, by_range.get((each.address, each.size))) for each in launch.extents]
    launch = dataclasses.replace(launch, extents=tuple(extents))
    if _USES_ADDRESSES in kernel.shader.spirv:
        launch = _with_addressed(launch, list(bound.objects.buffers.values()))
    return launch, aliases


def _constants(kernel: ShaderKernel, constants: bytearray) -> str:
    if kernel.push is None:
        return ""
    block = Datum(kernel.push.type, bytes(constants[: kernel.push.size]))
    return format_value(block, None, lambda _, address: f"{address:#x}")


def _noted(extent: Extent, descriptor: Descriptor | None) -> Extent:
    if descriptor is None or not descriptor.buffer.name:
        return extent
    offset = f" + {descriptor.offset}" if descriptor.offset else ""
    return dataclasses.replace(extent, note=f"{extent.note}: {descriptor.buffer.name!r}{offset}")


def _with_addressed(launch: PreparedLaunch, buffers: Sequence[Buffer]) -> PreparedLaunch:
    """A shader that holds pointers may reach any buffer whose address the program can take."""
    extents = {extent.name: extent for extent in launch.extents}
    for buffer in buffers:
        if buffer.is_addressed and buffer.address:
            is_free = buffer.name and buffer.name not in extents
            name = buffer.name if is_free else f"{buffer.address:#x}"
            extents[name] = Extent("argument", name, buffer.address, buffer.size, note="by address")
    return adopt(
        launch.kernel,
        launch.dispatch,
        launch.mappings,
        extents.values(),
        kernarg_address=launch.kernarg_address,
        views={name: View.of(array) for name, array in launch.buffers.items()},
        labels=launch.labels,
    )
