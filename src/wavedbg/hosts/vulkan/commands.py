"""What is bound as a job runs, followed through the tags that the layer left in its commands."""

import struct

from wavedbg.errors import InputError
from wavedbg.hosts.vulkan.objects import Descriptor, DescriptorSet, Objects, Slot
from wavedbg.hosts.vulkan.pipelines import Pipeline

Place = tuple[int, int, int]  # set, binding, element

_TAG = struct.Struct("40sQQ")  # as in layer_tags.c; data follows
_MOST_CONSTANTS = 256  # bytes

# Why a command is refused, by a word in its name.
_REFUSALS = {
    "Render": "draws are not supported, only compute",
    "Image": "images are not supported, only buffers",
    "Rays": "ray tracing is not supported",
    "Shaders": "shader objects are not supported, only pipelines",
    "Generated": "device-generated commands are not supported",
    "DescriptorBuffer": "descriptor buffers are not supported, only descriptor sets",
}


class Bound:
    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self.pipeline: Pipeline | None = None
        self.constants = bytearray(_MOST_CONSTANTS)
        self.is_dispatching = False  # outside that, dispatches are the driver's own
        self._sets: dict[int, tuple[DescriptorSet, dict[Slot, int]]] = {}  # with dynamic offsets
        self._pushed: DescriptorSet | None = None

    def follow(self, tag: bytes) -> None:
        """Raises InputError at a command that is not supported."""
        label, first, second = _TAG.unpack_from(tag)
        name, data = label.rstrip(b"\0").decode(), tag[_TAG.size :]
        match name:
            case "dispatch":
                self.is_dispatching = bool(first)
            case "pipeline":
                self.pipeline = self.objects.pipelines.get(first)
            case "constants":
                self.constants[first : first + len(data)] = data
            case "sets":
                self._bind(first, second, memoryview(data))
            case "descriptors":
                self._push(first)
            case _:
                why = next(why for word, why in _REFUSALS.items() if word in name)
                raise InputError(f"the program calls {name}: {why}")

    def descriptors(self) -> dict[Place, Descriptor]:
        return {
            (number, *slot): found._replace(offset=found.offset + offsets.get(slot, 0))
            for number, (bound, offsets) in self._sets.items()
            for slot, found in bound.descriptors.copy().items()  # others may be updating it
            if found is not None
        }

    def _bind(self, first: int, count: int, data: memoryview) -> None:
        offsets = iter(data[8 * count :].cast("I"))
        for number, handle in enumerate(data[: 8 * count].cast("Q"), first):
            if bound := self.objects.sets.get(handle):
                dynamic = dict(zip(bound.layout.dynamic_slots(), offsets, strict=False))
                self._sets[number] = bound, dynamic

    def _push(self, number: int) -> None:
        push = self.objects.pushes[number]
        if self._pushed is None or self._pushed.layout != push.layout:
            self._pushed = DescriptorSet(push.layout)
        self._pushed.descriptors.update(push.descriptors)
        self._sets[push.set] = self._pushed, {}
