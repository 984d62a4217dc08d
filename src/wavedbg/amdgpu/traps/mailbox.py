"""The host's end of the handler's memory: the board, a post for each wave, and their contexts."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wavedbg.amdgpu import registers
from wavedbg.amdgpu.device import Device
from wavedbg.amdgpu.traps import binary, layout
from wavedbg.amdgpu.traps.layout import Board, Command, Context, Order, Post
from wavedbg.errors import InputError
from wavedbg.isa import Arch
from wavedbg.program.dispatch import Dispatch

Words = NDArray[np.uint32]

MOST_GROUPS = 2**32 - 1

_LANE_REGISTERS_PER_SLOT = 3072  # a SIMD's VGPRs, shared out among its 16 wave slots
_GROUP_IDS = 0b111 << 7  # bits of RSRC2
_GROUP_INFO = 1 << 10
_ARITHMETIC_TRAPS = 0x7F << 24


class Mailbox:
    """There are seats for as many workgroups as can be resident, each with a post for each wave."""

    def __init__(self, device: Device, dispatch: Dispatch) -> None:
        if dispatch.group_count > MOST_GROUPS:
            raise InputError(f"a card runs at most {MOST_GROUPS:,} workgroups in one dispatch")
        if dispatch.rsrc2 & _ARITHMETIC_TRAPS:
            raise InputError(
                "the kernel enables traps on arithmetic exceptions, which we do not handle"
            )
        self._dispatch = dispatch
        self.seats = _power_of_two(min(dispatch.group_count, _resident_groups(device, dispatch)))
        width = _power_of_two(dispatch.waves_per_group)
        post_bytes = 4 * layout.POST_DWORDS
        code = binary.handler(dispatch.arch)
        self._handler = device.allocate(len(code), vram=True, writable=False, executable=True)
        self._handler.write(0, code)

        table_bytes = self.seats * width * post_bytes
        shared = device.allocate(layout.POSTS_OFFSET + table_bytes, cached=False)
        self.tba, self.tma = self._handler.address + layout.HANDLER_OFFSET, shared.address
        self._board = shared.data.view(np.uint32)
        posts = shared.data[layout.POSTS_OFFSET :][:table_bytes]
        self.posts = posts.view(np.uint32).reshape(self.seats, width, -1)
        self.posts = self.posts[:, : dispatch.waves_per_group]

        stride = 4 * (Context.VGPRS + dispatch.vgpr_count * layout.ROW_LANES)
        count = self.seats * dispatch.waves_per_group
        contexts = device.allocate(count * stride, cached=False)
        self.contexts = contexts.data[: count * stride].view(np.uint32)
        self.contexts = self.contexts.reshape(*self.posts.shape[:2], -1)
        addresses = contexts.address + stride * np.arange(count, dtype=np.uint64)
        self.posts[..., Post.CONTEXT :] = addresses.view(np.uint32).reshape(self.seats, -1, 2)

        window = device.allocate(layout.WINDOW_BYTES, cached=False)
        self.window = window.data
        self.set_address(Board.WINDOW, window.address)
        self.set_address(Board.ENTRY, dispatch.entry)
        self[Board.GROUP_BYTES] = dispatch.waves_per_group * post_bytes
        self[Board.SEAT_MASK] = -width * post_bytes % 2**32
        (columns, rows, _), (x, y, z) = dispatch.groups, dispatch.first_group
        self[Board.GROUPS_X], self[Board.GROUPS_Y] = columns, rows
        self[Board.FIRST_GROUP] = (x + columns * (y + rows * z)) % 2**32
        self[Board.SEAT_BITS] = self.seats.bit_length() - 1
        self[Board.WAVE_BITS] = width.bit_length() - 1
        self[Board.USER_SGPRS] = dispatch.system_sgpr(0)
        self[Board.RSRC2] = dispatch.rsrc2
        self[Board.VGPRS] = dispatch.vgpr_count
        self.clear()

    def __setitem__(self, field: Board, value: int) -> None:
        self._board[field] = value

    def set_address(self, field: Board, address: int) -> None:
        self._board[field + 1], self._board[field] = divmod(address % 2**64, 2**32)

    def clear(self) -> None:
        """For a dispatch that is about to start, with the gate shut."""
        self.posts[..., : Post.CONTEXT] = 0
        self.posts[..., Post.SIGNALS] = layout.ENDED
        self[Board.ORDER], self[Board.GATE], self[Board.PATCHED] = Order.STOP, 0, False

    def through_stub(self, dispatch: Dispatch) -> Dispatch:
        """The dispatch, changed so that each wave begins in the handler and can tell its id."""
        wanted = _GROUP_IDS | (_GROUP_INFO if dispatch.arch is Arch.GFX1100 else 0)
        # The card would fetch as much ahead as suits the kernel, which is past the handler's end.
        prefetch = registers.COMPUTE_PGM_RSRC3__INST_PREF_SIZE[dispatch.arch].mask
        return replace(
            dispatch,
            entry=self._handler.address,
            rsrc2=dispatch.rsrc2 | wanted,
            rsrc3=dispatch.rsrc3 & ~prefetch,
        )

    def place_of(self, wave: int) -> tuple[int, int]:
        group, index = divmod(wave, self._dispatch.waves_per_group)
        return group % self.seats, index


class Slot:
    """One wave's post and context."""

    def __init__(self, mailbox: Mailbox, wave: int) -> None:
        self.place = mailbox.place_of(wave)
        self.post: Words = mailbox.posts[self.place]
        self.context: Words = mailbox.contexts[self.place]

    @property
    def is_calling(self) -> bool:
        return bool(self.post[Post.CALLS] != self.post[Post.ANSWERS])

    def answer(self, command: Command, start: int = 0, end: int = 0) -> None:
        self.context[Context.COMMAND : Context.END + 1] = command, start, end
        self.post[Post.ANSWERS] = self.post[Post.CALLS]


def _resident_groups(device: Device, dispatch: Dispatch) -> int:
    taken = max(dispatch.vgpr_count * dispatch.wave_size, _LANE_REGISTERS_PER_SLOT)
    waves = device.wave_capacity * _LANE_REGISTERS_PER_SLOT // taken
    return -(-waves // dispatch.waves_per_group)


def _power_of_two(count: int) -> int:
    """The least that is at least `count`."""
    return 1 << (count - 1).bit_length()
