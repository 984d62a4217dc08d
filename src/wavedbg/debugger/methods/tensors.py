"""The session's method for a Triton kernel's tensors."""

from wavedbg.debugger.methods.breaking import Breaking
from wavedbg.debugger.tensors.tensor import Tensor


class Tensors(Breaking):
    def tensor(self, subject: str | int) -> Tensor:
        """What a name or [FILE:]LINE last came to in the focused wave. The session stays put."""
        from wavedbg.debugger.tensors.recall import recall

        with self._runner.interruptible():
            return recall(self._scope(), str(subject).strip(), lambda: self._runner.interrupted)
