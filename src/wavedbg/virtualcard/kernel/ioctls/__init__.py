"""The render node's ioctls. Importing this fills the table in `client`."""

from wavedbg.virtualcard.kernel.ioctls import buffers, identity, submission, synchronisation

__all__ = ["buffers", "identity", "submission", "synchronisation"]
