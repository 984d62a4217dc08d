"""The host's side of the barriers that the handler keeps in the posts."""

from wavedbg.amdgpu.traps.layout import ENDED, Post
from wavedbg.amdgpu.traps.mailbox import Mailbox
from wavedbg.amdgpu.waves.parked import Parked
from wavedbg.amdgpu.waves.roles import Role
from wavedbg.amdgpu.waves.scalars import set_scalar
from wavedbg.isa import Instruction


class Barriers:
    def __init__(self, mailbox: Mailbox) -> None:
        self._posts = mailbox.posts

    def blocks(self, wave: Parked) -> bool:
        if not wave.is_waiting:
            return False
        own = int(wave.slot.post[Post.LAP]), int(wave.slot.post[Post.AWAITED])
        return min(self._stages(wave)) < own

    def perform(self, wave: Parked, instruction: Instruction, role: Role) -> bool:
        """Take the next step of a barrier instruction, and say whether that was its last."""
        post = wave.slot.post
        lap, number = int(post[Post.LAP]), int(post[Post.PASSED]) + 1
        if wave.is_waiting:
            post[Post.PASSED] = number
            return True
        if role in (Role.SIGNAL_FIRST, Role.BARRIER_STATE):
            live = [n for its_lap, n in self._stages(wave) if its_lap < lap or n != ENDED]
            arrived = live.count(number)
            registers = wave.copy_registers()
            if role is Role.SIGNAL_FIRST:
                registers.scc = int(not arrived)
            else:
                state = arrived % len(live) << 16 | len(live) << 4 | 1
                set_scalar(registers, instruction.operands["dst"], state)
            wave.set_registers(registers)
        if role in (Role.BARRIER, Role.SIGNAL, Role.SIGNAL_FIRST):
            post[Post.SIGNALS] = number
        if role in (Role.BARRIER, Role.WAIT):
            post[Post.AWAITED] = number
        return not wave.is_waiting

    def leave(self, wave: Parked, *, unsignal: bool) -> None:
        """The user has moved a wave that may have been waiting."""
        post = wave.slot.post
        if wave.is_waiting:
            post[Post.AWAITED] = post[Post.PASSED]
            if unsignal:
                post[Post.SIGNALS] = post[Post.PASSED]

    def _stages(self, wave: Parked) -> list[tuple[int, int]]:
        """Each sibling's lap and signals."""
        siblings = self._posts[wave.slot.place[0], :, : Post.LAP + 1].tolist()
        return [(lap, signals) for signals, lap in siblings]
