"""Our end of tap.c: the programs that have the card open, and what they ask of it."""

import errno
import os
import socket
import threading
from pathlib import Path

from wavedbg.amdgpu.device import Device
from wavedbg.amdgpu.libdrm import Libdrm
from wavedbg.amdgpu.programs import requests
from wavedbg.amdgpu.programs.guest import Guest
from wavedbg.amdgpu.programs.program import Abandoned, Program, made_visible
from wavedbg.amdgpu.programs.requests import File, Request, Submission
from wavedbg.errors import InputError
from wavedbg.hosts.supervisor import DeviceLost, Supervisor
from wavedbg.hosts.vulkan.cards.submitting import Submitter
from wavedbg.hosts.vulkan.layers import Layers
from wavedbg.virtualcard.shim import Call, Operation, Refusal

SOURCE = Path(__file__).with_name("tap.c")
VARIABLE = "WAVEDBG_TAP"

_GO_ON, _DONE = range(2)

_Key = tuple[int, int]  # a process, and one of its descriptors


class Tap:
    def __init__(self, supervisor: Supervisor, layers: Layers, card: Device) -> None:
        self._supervisor, self._layers = supervisor, layers
        self._system = card.system
        self._node, self._arch = card.node, card.arch
        self._lock = threading.Lock()  # held all the while that a dispatch is stopped
        self._closing = threading.Lock()  # for those who use a descriptor without the other
        self._posts: dict[_Key, socket.socket] = {}  # through which descriptors are to come
        self._programs: dict[_Key, Program] = {}
        self._elsewhere: dict[_Key, str | None] = {}  # the nodes of other cards
        self._guest: Guest | None = None

    def answer(self, call: Call) -> int:
        if call.operation is Operation.VULKAN:
            if call.text == "is lost":
                self._look_for_failure(call.process)
            return self._layers.answer(call)
        key = call.process, call.words[0]
        with self._lock:
            if call.operation is Operation.OPEN:
                return self._expect(call, key)
            if post := self._posts.pop(key, None):
                self._receive(post, key)
            if call.text == "close":
                self._release(key)
                return _GO_ON
            return self._overhear(call, key, Request.numbered(call.words[1]), call.words[2])

    def close(self) -> None:
        with self._lock:
            for key in [*self._posts, *self._programs]:
                self._release(key)

    def _overhear(self, call: Call, key: _Key, request: Request, address: int) -> int:
        if (program := self._programs.get(key)) is None:
            if request is Request.CS and self._layers.of(call.process).is_lost:
                other = self._elsewhere.get(key) or "another card"
                self._supervisor.refuse(f"the program uses {other}, and --device is {self._node}")
                raise self._loss(call.process)
            return _GO_ON
        match request:
            case Request.GEM_CREATE:
                creation = call.fetch(address, requests.CREATION.size)
                call.store(address, made_visible(creation, always=self._supervisor.settings.debug))
            case Request.GEM_VA:
                program.space.follow(call.fetch(address, requests.MAP_REQUEST.size))
            case Request.GEM_CLOSE:
                program.space.forget(int.from_bytes(call.fetch(address, 4), "little"))
            case Request.CS:
                if (number := self._submit(call, program, address)) is not None:
                    call.store(address, number.to_bytes(8, "little"))
                    return _DONE
        return _GO_ON

    def _submit(self, call: Call, program: Program, address: int) -> int | None:
        submission = Submission.fetched(call.fetch, address)
        program.queues.add(submission.queue)
        objects = self._layers.of(call.process)
        submitter = Submitter(self._supervisor, objects, program, lambda: self._enter(program))
        try:
            return submitter.submit(submission, self._arch)
        except (Abandoned, DeviceLost):
            pass
        except InputError as error:
            if not self._look_for_failure(call.process):
                self._supervisor.refuse(str(error))
        loss = self._loss(call.process)
        self._leave()  # which ends whatever is left of our jobs
        raise loss

    def _loss(self, process: int) -> Refusal:
        self._layers.of(process).lose_devices()
        return Refusal(errno.ECANCELED)

    def _look_for_failure(self, process: int) -> bool:
        """Of a job that had no trap handler. RADV would not notice, and nor would the program."""
        if all((objects := self._layers.of(process)).is_lost.values()):
            return False
        with self._closing:
            programs = [each for key, each in self._programs.copy().items() if key[0] == process]
            failures = (self._failure(each) for each in programs if not each.is_stopped)
            if failure := next(filter(None, failures), None):
                self._supervisor.faulted = True
                self._supervisor.note(failure)
                objects.lose_devices()
        return failure is not None

    def _failure(self, program: Program) -> str | None:
        has_hung = program.has_hung  # first, or a fault between the two would pass for a hang
        if (page := program.new_fault()) is not None:
            return (
                f"The card reports a memory fault in the page at {page:#x}, in work that ran with"
                " no trap handler. With --debug, a picked dispatch stops at its faults."
            )
        if has_hung:
            cause = self._system.latest_complaint()
            return f"The kernel ended a job that hung or outlasted amdgpu.lockup_timeout; {cause}."
        return None

    def _enter(self, program: Program) -> Guest:
        if self._guest is None or self._guest.program is not program:
            self._leave()
            self._guest = Guest(program)
        return self._guest

    def _leave(self) -> None:
        guest, self._guest = self._guest, None
        if guest is not None:
            guest.close()

    # Descriptors

    def _expect(self, call: Call, key: _Key) -> int:
        for old in [each for each in self._programs if each == key or not _is_alive(each[0])]:
            self._release(old)
        self._posts[key], theirs = socket.socketpair()
        with theirs:
            return call.give(theirs.fileno())

    def _receive(self, post: socket.socket, key: _Key) -> None:
        with post:
            _, descriptors, *_ = socket.recv_fds(post, 1, 1)
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
            if (node := Libdrm(self._system).render_node(descriptor)) == self._node:
                file = File(self._system, descriptor)
                self._programs[key] = Program(file, self._supervisor.ended.is_set)
            else:
                self._elsewhere[key] = node
                self._system.close(descriptor)

    def _release(self, key: _Key) -> None:
        """Our copy would keep the program's memory allocated."""
        self._elsewhere.pop(key, None)
        if post := self._posts.pop(key, None):
            post.close()
        if program := self._programs.pop(key, None):
            if self._guest and self._guest.program is program:
                self._leave()
            with self._closing:
                self._system.close(program.file.descriptor)


def _is_alive(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True
