"""Running SPIR-V on lavapipe, Mesa's driver for CPUs. This module is the child process too."""

import ctypes
import os
import pickle
import subprocess
import sys
import time
from pathlib import Path

from wavedbg.radv.device import Binding, Device
from wavedbg.radv.structures import record


def run(spirv, buffers, groups, *, uniforms=(), push=b"", constants=None, entry="main", repeats=1):
    """`buffers` has bytes by (set, binding, element).

    Gives what they hold afterwards, and the CPU seconds of the quickest dispatch.
    """
    from tests.support import mesa

    buffers = {slot: bytes(data) for slot, data in buffers.items()}
    job = spirv, entry, constants or {}, buffers, uniforms, push, groups, repeats
    done = subprocess.run(
        [sys.executable, "-m", __name__],
        cwd=Path(__file__).parents[2],
        env=os.environ | mesa.lavapipe(),
        input=pickle.dumps(job),
        stdout=subprocess.PIPE,
        check=True,
    )
    return pickle.loads(done.stdout)


def _serve(spirv, entry, constants, buffers, uniforms, push, groups, repeats):
    device, bindings, addresses = Device(), {}, {}
    for slot, data in buffers.items():
        buffer, address = device.buffer(len(data)), record("Q", 0)
        device.call("MapMemory", device.handle, buffer.memory, 0, len(data), 0, address)
        bindings[slot] = Binding(slot in uniforms, buffer, len(data))
        (addresses[slot],) = address.read("Q")
    layout = device.layout(bindings, len(push))
    pipeline, seconds = device.pipeline(layout, spirv, entry, constants), []
    for _ in range(repeats):
        for slot, data in buffers.items():
            ctypes.memmove(addresses[slot], data, len(data))
        began = time.process_time()
        device.dispatch(pipeline, layout, bindings, push, (*groups, 1, 1)[:3])
        seconds.append(time.process_time() - began)
    results = {slot: ctypes.string_at(addresses[slot], len(buffers[slot])) for slot in buffers}
    return results, min(seconds)


if __name__ == "__main__":
    sys.stdout.buffer.write(pickle.dumps(_serve(*pickle.load(sys.stdin.buffer))))
    sys.stdout.flush()
    os._exit(0)
