"""Messages to the rest of the chip."""

from wavedbg.softgpu.meaning import UnsupportedError, instruction

_DEALLOC_VGPRS = 3


@instruction("s_sendmsg")
def send(*, simm16: int) -> None:
    if simm16 != _DEALLOC_VGPRS:
        raise UnsupportedError(f"message {simm16:#x} is not supported")
