"""Going through a submission before the card does, and stopping at the picked dispatches."""

import dataclasses
from collections.abc import Callable

from wavedbg.amdgpu.pm4 import Opcode
from wavedbg.amdgpu.programs.execution import in_program
from wavedbg.amdgpu.programs.guest import Guest
from wavedbg.amdgpu.programs.pieces import Pieces
from wavedbg.amdgpu.programs.program import Program
from wavedbg.amdgpu.programs.requests import Submission
from wavedbg.amdgpu.programs.stream import DISPATCHES, Packet, QueueState, packets
from wavedbg.amdgpu.uapi import HW_IP_COMPUTE
from wavedbg.api.launch import launch_of
from wavedbg.hosts.supervisor import Supervisor
from wavedbg.hosts.vulkan.commands import Bound
from wavedbg.hosts.vulkan.launches import prepare
from wavedbg.hosts.vulkan.objects import Objects
from wavedbg.hosts.vulkan.pipelines import MOST_CODE
from wavedbg.isa import Arch
from wavedbg.program.abi import layout
from wavedbg.program.dispatch import Dispatch, Mapping


class Submitter:
    def __init__(
        self, supervisor: Supervisor, objects: Objects, program: Program, enter: Callable[[], Guest]
    ) -> None:
        self._supervisor, self._program, self._enter = supervisor, program, enter
        self._objects, self._bound = objects, Bound(objects)

    def submit(self, submission: Submission, arch: Arch) -> int | None:
        """The number of its last job if we have run it, or None if it is to go as it is."""
        read = self._program.space.dwords
        if submission.queue.engine > HW_IP_COMPUTE:  # copy and video engines run no shaders
            return None
        stream = list(packets(read, submission.commands))
        tags = {index: tag for index, each in enumerate(stream) if (tag := self._tag(each))}
        if not tags:
            return None
        rehearsal = Bound(self._objects)  # which refuses an unsupported command before any has run
        for tag in tags.values():
            rehearsal.follow(tag)
        state = QueueState(arch, read)
        pieces = Pieces(submission, state, self._enter)
        for index, packet in enumerate(stream):
            state.follow(packet)
            if index in tags:
                self._bound.follow(tags[index])
            is_programs = packet.opcode in DISPATCHES and self._bound.is_dispatching
            if not (is_programs and self._take(packet, state, pieces)):
                pieces.add(packet)
        return pieces.finish() if pieces.is_cut else None

    def _tag(self, packet: Packet) -> bytes | None:
        is_write = packet.opcode == Opcode.WRITE_DATA
        if is_write and packet.address(1) in self._objects.tag_addresses:
            return b"".join(word.to_bytes(4, "little") for word in packet.body[3:])
        return None

    def _take(self, packet: Packet, state: QueueState, pieces: Pieces) -> bool:
        """Whether the dispatch has now run, under the trap handler."""
        supervisor, settings = self._supervisor, self._supervisor.settings
        is_indirect = packet.opcode == Opcode.DISPATCH_INDIRECT
        # Its size is known only once the commands before it have run, and if that is zero it
        # does not count. That is worth waiting for only where dispatches are told by number.
        is_sized = not is_indirect or settings.debug or settings.capture is not None
        if is_indirect and is_sized and not state.is_conditional:
            pieces.cut()
        original = state.dispatch(packet)
        if is_sized and not original.group_count:
            return False
        prepared, aliases = prepare(self._bound, *self._with_own_code(original))
        if supervisor.lets_pass(prepared, aliases):
            return False
        guest = pieces.cut()
        if settings.debug:
            supervisor.note(prepared.kernel.caveat)
        mappings = [_copied(each) if each.executable else each for each in prepared.mappings]
        prepared = dataclasses.replace(prepared, mappings=tuple(mappings))
        with in_program(guest, prepared) as target:  # on this thread, which Ctrl-C cannot reach
            supervisor.submit(launch_of(prepared, target), aliases)
        pieces.account_for(packet, original.entry)
        return True

    def _with_own_code(self, dispatch: Dispatch) -> tuple[Dispatch, list[Mapping]]:
        """RADV's code finds its constants relative to itself, and so runs at any address."""
        space = self._program.space
        data = space.rest(dispatch.entry)[:MOST_CODE]
        code = Mapping(layout.CODE, data, writable=False, executable=True)
        return dataclasses.replace(dispatch, entry=code.address), [code, *space.mappings]


def _copied(mapping: Mapping) -> Mapping:
    return dataclasses.replace(mapping, data=mapping.data.copy())
