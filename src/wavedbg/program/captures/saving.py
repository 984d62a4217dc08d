"""Writing a launch to a capture file. Keys are spelt out, so that no renaming can change one."""

from pathlib import Path
from typing import IO, Any

import numpy as np

from wavedbg.program.abi.adoption import View
from wavedbg.program.abi.launch import PreparedLaunch
from wavedbg.program.captures.container import Writer
from wavedbg.program.captures.types import TypeTable
from wavedbg.program.dispatch import Dispatch, Extent, Mapping
from wavedbg.program.parameters import Parameter
from wavedbg.program.writing import check_destination, write_whole

_NUMBER_KINDS = "biufc"


def save(launch: PreparedLaunch, path: Path) -> None:
    """With its memory as it is now. The file is written whole or not at all."""

    def write(file: IO[bytes]) -> None:
        writer = Writer(file)
        writer.finish(_manifest(launch, writer))

    check_destination(path)
    write_whole(path, write)


def _manifest(launch: PreparedLaunch, writer: Writer) -> dict[str, Any]:
    code, types = launch.kernel.code, TypeTable()
    parameters = [_parameter(parameter, types) for parameter in launch.parameters]
    printed = (m.address for m in launch.mappings if launch.printf and m.data is launch.printf.data)
    return {
        "kernel": launch.kernel.linkage_name,
        "code": writer.blob(code.image),
        "lds_ir": writer.blob(code.lds_ir),
        "triton_ir": writer.blob(code.triton_ir.encode()),
        "sources": {
            file: writer.blob(source.data)
            for file in code.debug.files
            if (source := code.debug.source(file)) is not None
        },
        "dispatch": _dispatch(launch.dispatch),
        "dimensions": launch.grid.dimensions,
        "global_offset": launch.grid.offsets,
        "kernarg": launch.kernarg_address,
        "printf": next(printed, None),
        "parameters": parameters,
        "types": types.records(),
        "memory": [_mapping(mapping, writer) for mapping in launch.mappings],
        "extents": [_extent(extent, launch, writer) for extent in launch.extents],
        "labels": launch.labels,
    }


def _dispatch(dispatch: Dispatch) -> dict[str, Any]:
    return {
        "arch": dispatch.arch,
        "wave_size": dispatch.wave_size,
        "entry": dispatch.entry,
        "rsrc1": dispatch.rsrc1,
        "rsrc2": dispatch.rsrc2,
        "rsrc3": dispatch.rsrc3,
        "user_sgprs": dispatch.user_sgprs,
        "groups": dispatch.groups,
        "group_size": dispatch.group_size,
        "lds_size": dispatch.lds_size,
        "scratch_size": dispatch.scratch_size,
        "first_group": dispatch.first_group,
    }


def _parameter(parameter: Parameter, types: TypeTable) -> dict[str, Any]:
    return {
        "name": parameter.name,
        "offset": parameter.offset,
        "kind": parameter.kind,
        "type": types.index(parameter.type),
    }


def _mapping(mapping: Mapping, writer: Writer) -> dict[str, Any]:
    return {
        "address": mapping.address,
        "writable": bool(mapping.writable and mapping.data.flags.writeable),
        "executable": bool(mapping.executable),
        "data": writer.blob(mapping.data),
    }


def _extent(extent: Extent, launch: PreparedLaunch, writer: Writer) -> dict[str, Any]:
    array = launch.buffers.get(extent.name) if extent.kind == "argument" else None
    holes = extent.holes
    return {
        "kind": extent.kind,
        "name": extent.name,
        "address": extent.address,
        "size": extent.size,
        "note": extent.note,
        "unwritten": extent.unwritten,
        "holes": None if holes is None else writer.blob(np.packbits(holes, bitorder="little")),
        "view": None if array is None else _view(View.of(array)),
    }


def _view(view: View) -> dict[str, Any]:
    dtype = view.dtype
    if "bfloat16" in (dtype.name, *(dtype.names or ())) and dtype.itemsize == 2:
        element = "bf2"
    else:
        element = f"{dtype.kind if dtype.kind in _NUMBER_KINDS else 'V'}{dtype.itemsize}"
    return {"element": element, "shape": view.shape, "strides": view.strides}
