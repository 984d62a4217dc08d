"""Handing the program's dispatches to the supervisor, as the card comes to them."""

import threading

from wavedbg.api.launch import launch_of
from wavedbg.errors import InputError
from wavedbg.hosts.supervisor import DeviceLost, Supervisor
from wavedbg.hosts.vulkan.commands import Bound
from wavedbg.hosts.vulkan.launches import prepare
from wavedbg.hosts.vulkan.layers import Layers
from wavedbg.hosts.vulkan.objects import Objects
from wavedbg.virtualcard import Job, Overseer
from wavedbg.virtualcard.chip import JobError, Launch, VmFault
from wavedbg.virtualcard.chip.mmu import ADDRESS_MASK
from wavedbg.virtualcard.shim import Call


class _Unsupported(JobError):
    """Being our own, it passes through the chip with its words unchanged."""


class _Explained(JobError):
    """The user has been told already."""


class _Ring(threading.local):
    bound: Bound


class VulkanOverseer(Overseer):
    def __init__(self, supervisor: Supervisor, layers: Layers) -> None:
        self._supervisor, self._layers = supervisor, layers
        self._tenants: dict[int, Objects] = {}  # by VMID
        self._ring = _Ring()

    def vulkan(self, call: Call) -> int:
        return self._layers.answer(call)

    def begin(self, job: Job, vmid: int) -> None:
        objects = self._tenants[vmid] = self._layers.of(job.process)
        self._ring.bound = Bound(objects)
        if not objects.is_lost:
            raise _Unsupported("the program submits work to the GPU other than through Vulkan")

    def write(self, address: int, data: bytes) -> None:
        if address & ADDRESS_MASK in self._ring.bound.objects.tag_addresses:
            try:
                self._ring.bound.follow(data)
            except InputError as error:
                raise _Unsupported(str(error)) from None

    def dispatch(self, launch: Launch) -> bool:
        bound, supervisor = self._ring.bound, self._supervisor
        if not bound.is_dispatching:
            return False
        try:
            prepared, aliases = prepare(bound, launch.dispatch, launch.mappings)
            names = prepared.kernel.name, *aliases
            if supervisor.settings.debug and supervisor.picker.fits(names):
                supervisor.note(prepared.kernel.caveat)
            supervisor.submit(launch_of(prepared), aliases)
        except InputError as error:
            raise _Unsupported(str(error)) from None
        except DeviceLost as error:
            raise _Explained(str(error)) from None
        return True

    def fault(self, fault: VmFault) -> None:
        self._supervisor.refuse(f"a command reaches {fault.address:#x}, where there is no memory")
        self._tenants[fault.vmid].lose_devices()

    def failed(self, job: Job, error: JobError) -> None:
        if not isinstance(error, _Explained):
            self._supervisor.refuse(str(error))
        self._ring.bound.objects.lose_devices()
