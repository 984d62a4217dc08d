"""What one process has made, as far as it says what a dispatch runs and what it reaches."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from wavedbg.hosts.vulkan.pipelines import Module, Pipeline
from wavedbg.hosts.vulkan.structures import Vk

DYNAMIC_TYPES = Vk.DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, Vk.DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC
BUFFER_TYPES = Vk.DESCRIPTOR_TYPE_UNIFORM_BUFFER, Vk.DESCRIPTOR_TYPE_STORAGE_BUFFER, *DYNAMIC_TYPES

Slot = tuple[int, int]  # a binding, and an element of its array


@dataclass(eq=False)
class Buffer:
    size: int
    is_addressed: bool  # shaders may hold pointers into it
    address: int = 0
    name: str = ""


class Descriptor(NamedTuple):
    buffer: Buffer
    offset: int
    size: int

    @property
    def address(self) -> int:
        return self.buffer.address + self.offset


@dataclass(frozen=True)
class SetLayout:
    bindings: tuple[tuple[int, int, int], ...]  # number, type and count, in order

    def slots(self, binding: int, element: int) -> Iterator[Slot]:
        """From that one on. An update that overruns a binding goes on in the next."""
        later = (
            (number, index)
            for number, _, count in self.bindings
            if number >= binding
            for index in range(count)
        )
        return itertools.islice(later, element, None)

    def dynamic_slots(self) -> Iterator[Slot]:
        """In the order that their offsets are given in."""
        for number, kind, count in self.bindings:
            if kind in DYNAMIC_TYPES:
                yield from ((number, index) for index in range(count))


@dataclass(eq=False)
class DescriptorSet:
    layout: SetLayout
    descriptors: dict[Slot, Descriptor | None] = field(default_factory=dict)


class Push(NamedTuple):
    """Descriptors that a command puts straight into a set."""

    set: int
    layout: SetLayout
    descriptors: tuple[tuple[Slot, Descriptor | None], ...]


class Update(NamedTuple):
    """Where in the program's memory some buffer descriptors are, and where they go."""

    binding: int
    element: int
    length: int
    address: int
    stride: int


@dataclass
class Objects:
    """By handle, where not said otherwise."""

    buffers: dict[int, Buffer] = field(default_factory=dict)
    modules: dict[int, Module] = field(default_factory=dict)
    pipelines: dict[int, Pipeline] = field(default_factory=dict)
    plans: dict[int, Pipeline] = field(default_factory=dict)  # those being made, by a number
    set_layouts: dict[int, SetLayout] = field(default_factory=dict)
    pipeline_layouts: dict[int, list[SetLayout]] = field(default_factory=dict)
    sets: dict[int, DescriptorSet] = field(default_factory=dict)
    templates: dict[int, list[Update]] = field(default_factory=dict)
    pushes: dict[int, Push] = field(default_factory=dict)  # by the number in their tag
    push_numbers: dict[Push, int] = field(default_factory=dict)
    tag_addresses: set[int] = field(default_factory=set)
    is_lost: dict[int, bool] = field(default_factory=dict)  # for each device
    next_number: Callable[[], int] = field(default_factory=lambda: itertools.count(1).__next__)

    def lose_devices(self) -> None:
        self.is_lost.update(dict.fromkeys(list(self.is_lost), True))
