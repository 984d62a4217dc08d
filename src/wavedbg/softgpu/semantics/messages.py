"""Messages to the rest of the chip."""

from wavedbg.jit import U32, U64, N
from wavedbg.softgpu.vocabulary.meaning import UnsupportedError, define, instruction
from wavedbg.softgpu.vocabulary.wave import Wave

_INTERRUPT = 0x01
DEALLOC_VGPRS = 0x03
_GET_DOORBELL = 0x80
_GET_REALTIME = 0x83


@instruction("s_sendmsg")
def send(*, simm16: int) -> None:
    """No host listens for interrupts, and a wave keeps its VGPRs for the debugger to show."""
    if simm16 not in (_INTERRUPT, DEALLOC_VGPRS):
        raise UnsupportedError(f"message {simm16:#x} is not supported")


def ask(wave: Wave, *, simm16: int, kind: type[N]) -> N:
    if simm16 == _GET_REALTIME:
        return kind(wave.clock)
    if simm16 == _GET_DOORBELL:
        return kind(0)  # of the only queue
    raise UnsupportedError(f"message {simm16:#x} is not supported")


define("s_sendmsg_rtn_b32", ask, kind=U32)
define("s_sendmsg_rtn_b64", ask, kind=U64)
