"""The child process, which makes a pipeline and dispatches it once. The driver may crash it."""

import ctypes
import os
import pickle
import resource
import signal
import sys
from pathlib import Path
from typing import Any

from wavedbg.errors import InputError
from wavedbg.radv import tracers
from wavedbg.radv.device import Binding, Device
from wavedbg.radv.line_table import find_line_table

_DISABLE_OPTIMIZATION, _KEEP_INTERNALS = 0x1, 0x80  # a pipeline's flags
_PARENT_DEATH_SIGNAL = 1  # for prctl
# SPIR-V extensions that some or all releases of RADV lack, with what Vulkan calls them.
_OPTIONAL = {
    "SPV_KHR_cooperative_matrix": "VK_KHR_cooperative_matrix",
    "SPV_NV_cooperative_matrix": "VK_NV_cooperative_matrix",
    "SPV_NV_cooperative_matrix2": "VK_NV_cooperative_matrix2",
    "SPV_NV_cooperative_vector": "VK_NV_cooperative_vector",
    "SPV_NV_shader_sm_builtins": "VK_NV_shader_sm_builtins",
    "SPV_NV_shader_subgroup_partitioned": "VK_NV_shader_subgroup_partitioned",
    "SPV_KHR_bfloat16": "VK_KHR_shader_bfloat16",
    "SPV_EXT_float8": "VK_EXT_shader_float8",
    "SPV_KHR_subgroup_rotate": "VK_KHR_shader_subgroup_rotate",
    "SPV_KHR_untyped_pointers": "VK_KHR_shader_untyped_pointers",
}


def build(request: dict[str, Any]) -> dict[str, Any]:
    """The request has the fields of a `Pipeline`, and `wants_lines`."""
    device = Device()
    for name in request["extensions"]:
        if name in _OPTIONAL and _OPTIONAL[name] not in device.extensions:
            raise InputError(f"it needs {_OPTIONAL[name]}, which {device.driver} lacks on this GPU")
    buffer = device.buffer(tracers.buffer_size(len(request["buffers"])))
    bindings = {
        slot: Binding(is_uniform, buffer, tracers.buffer_size(index))
        for index, (slot, is_uniform) in enumerate(request["buffers"].items())
    }
    layout = device.layout(bindings, request["push_size"])
    flags = 0 if request["optimise"] else _DISABLE_OPTIMIZATION
    flags |= _KEEP_INTERNALS if request["wants_lines"] else 0
    settings = {key: request[key] for key in ("spirv", "entry", "constants", "wave_size")}
    pipeline = device.pipeline(layout, flags=flags, **settings)
    pushed = tracers.push_constants(request["push_size"])
    device.dispatch(pipeline, layout, bindings, pushed, tracers.GROUPS)
    rows = find_line_table(pipeline, len(request["spirv"])) if request["wants_lines"] else []
    return {"driver": device.driver, "rows": rows}


def main(exchange: Path) -> None:
    """The answer replaces the request. Standard output is the driver's to chatter on."""
    ctypes.CDLL(None).prctl(_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        answer = build(pickle.loads(exchange.read_bytes()))
    except InputError as error:
        answer = {"error": str(error)}
    exchange.write_bytes(pickle.dumps(answer))
    os._exit(0)  # the card is thrown away, so nothing needs to be freed


if __name__ == "__main__":
    main(Path(sys.argv[1]))
