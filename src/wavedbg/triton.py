"""Import this, and Triton's kernels run on the software GPU, on CPU tensors.

import wavedbg.triton

with wavedbg.triton.record() as launches:
    add[grid](x, y, out, n, BLOCK=1024)
session = launches[0].debug()
"""

from wavedbg.hosts.triton.guest import require_known_triton

require_known_triton()

from wavedbg.hosts.triton.local import Local  # noqa: E402 - it imports Triton's insides

__all__ = ["disable", "enable", "record"]

_local = Local()
enable, disable, record = _local.enable, _local.disable, _local.record

enable()
