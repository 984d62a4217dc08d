"""What ROCm's runtime offers a running kernel, and wavedbg does not.

Each of these pointers leads to an empty extent of its own, so that a fault says what was wanted.
"""

from wavedbg.program.abi import layout
from wavedbg.program.dispatch import Extent
from wavedbg.program.kernel import Kernel

_PURPOSES = {
    "hidden_hostcall_buffer": "host calls (for printf, build with -mprintf-kind=buffered)",
    "hidden_heap_v1": "malloc and new",
    "hidden_multigrid_sync_arg": "synchronising a grid",
    "hidden_default_queue": "enqueueing kernels",
    "hidden_completion_action": "enqueueing kernels",
}


def absent_services(kernel: Kernel) -> list[Extent]:
    """Each is named as its hidden argument."""
    listed = {hidden.value_kind for hidden in kernel.hidden_arguments}
    return [
        Extent(f"the unsupported buffer for {purpose},", name, layout.service_address(index), 0)
        for index, (name, purpose) in enumerate(_PURPOSES.items())
        if name in listed
    ]
