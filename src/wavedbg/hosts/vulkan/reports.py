"""Keeping track of a program's objects, from what the layer reports of its calls.

Each method takes a call's arguments as whole words, and reads the rest from the program's memory.
"""

import ctypes
import struct
from collections.abc import Callable, Iterable
from typing import TypeVar

from wavedbg.hosts.vulkan import structures
from wavedbg.hosts.vulkan.objects import (
    BUFFER_TYPES,
    Buffer,
    Descriptor,
    DescriptorSet,
    Objects,
    Push,
    SetLayout,
    Slot,
    Update,
)
from wavedbg.hosts.vulkan.pipelines import Module, Pipeline
from wavedbg.hosts.vulkan.structures import Vk
from wavedbg.virtualcard.chip.mmu import ADDRESS_MASK
from wavedbg.virtualcard.shim import Call

_U32 = 0xFFFFFFFF  # the upper half of a narrow argument's word is undefined
_RANGE_SIZE = ctypes.sizeof(structures.BufferRange)
_COMPUTE_STAGE = 0x20
# Vulkan 1.4's VkPushDescriptorSetInfo and VkPushDescriptorSetWithTemplateInfo.
_PUSH_INFO = struct.Struct("16xIQIIQ")
_TEMPLATE_PUSH_INFO = struct.Struct("16xQQIQ")

F = TypeVar("F", bound=Callable[..., int | None])
_methods: dict[str, Callable[..., int | None]] = {}


def _on(subject: str) -> Callable[[F], F]:
    def register(method: F) -> F:
        _methods[subject] = method
        return method

    return register


class Report:
    def __init__(self, objects: Objects, call: Call, instrument: bool) -> None:
        self._objects = objects
        self._call = call
        self._instrument = instrument

    def answer(self) -> int:
        method = _methods[self._call.text]
        return method(self, *self._call.words[: method.__code__.co_argcount - 1]) or 0

    # Devices and buffers

    @_on("vkCreateDevice")
    def device(self, device: int, tag_address: int) -> None:
        self._objects.is_lost[device] = False
        self._objects.tag_addresses.add(tag_address & ADDRESS_MASK)

    @_on("vkDestroyDevice")
    def device_gone(self, tag_address: int) -> None:
        self._objects.tag_addresses.discard(tag_address & ADDRESS_MASK)

    @_on("is lost")
    def is_lost(self, device: int) -> int:
        return self._objects.is_lost.get(device, True)

    @_on("vkCreateBuffer")
    def buffer(self, device: int, info: int, allocator: int, result: int) -> None:
        wanted = self._call.fetch_one(structures.BufferInfo, info)
        is_addressed = bool(wanted.usage & Vk.BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT)
        self._objects.buffers[self._handle(result)] = Buffer(wanted.size, is_addressed)

    @_on("buffer address")
    def buffer_address(self, buffer: int, address: int) -> None:
        self._objects.buffers[buffer].address = address & ADDRESS_MASK

    @_on("vkDestroyBuffer")
    def buffer_gone(self, device: int, buffer: int) -> None:
        self._objects.buffers.pop(buffer, None)

    @_on("vkSetDebugUtilsObjectNameEXT")
    def name(self, device: int, info: int) -> None:
        given, objects = self._call.fetch_one(structures.NameInfo, info), self._objects
        kinds: dict[int, dict[int, Buffer] | dict[int, Module] | dict[int, Pipeline]] = {
            Vk.OBJECT_TYPE_BUFFER: objects.buffers,
            Vk.OBJECT_TYPE_SHADER_MODULE: objects.modules,
            Vk.OBJECT_TYPE_PIPELINE: objects.pipelines,
        }
        if given.objectHandle in kinds.get(given.objectType, ()):
            name = self._call.fetch_text(given.pObjectName) if given.pObjectName else ""
            kinds[given.objectType][given.objectHandle].name = name

    # Pipelines

    @_on("vkCreateShaderModule")
    def module(self, device: int, info: int, allocator: int, result: int) -> None:
        self._objects.modules[self._handle(result)] = self._module_at(info)

    @_on("vkDestroyShaderModule")
    def module_gone(self, device: int, module: int) -> None:
        self._objects.modules.pop(module, None)

    @_on("plan pipeline")
    def plan(self, info: int, result: int) -> int:
        stage = self._call.fetch_one(structures.PipelineInfo, info).stage
        module = self._objects.modules.get(stage.module) or self._inline_module(stage.pNext)
        entry, constants = self._call.fetch_text(stage.pName), self._constants(stage)
        number = self._objects.next_number()
        plan = self._objects.plans[number] = Pipeline(module, entry, constants, self._instrument)
        self._call.store(result, struct.pack("Q", number))
        return len(plan.replacement)

    @_on("planned code")
    def planned_code(self, plan: int, result: int) -> None:
        self._call.store(result, self._objects.plans[plan].replacement)

    @_on("made pipeline")
    def pipeline(self, plan: int, pipeline: int) -> None:
        made = self._objects.plans.pop(plan)
        if pipeline:
            self._objects.pipelines[pipeline] = made

    @_on("vkDestroyPipeline")
    def pipeline_gone(self, device: int, pipeline: int) -> None:
        self._objects.pipelines.pop(pipeline, None)

    def _module_at(self, info: int) -> Module:
        given = self._call.fetch_one(structures.ModuleInfo, info)
        return Module(self._call.fetch(given.pCode, given.codeSize))

    def _inline_module(self, chain: int) -> Module:
        while chain:
            header = self._call.fetch_one(structures.Header, chain)
            if header.sType == Vk.STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO:
                return self._module_at(chain)
            chain = header.pNext
        return Module(b"")

    def _constants(self, stage: structures.Stage) -> dict[int, bytes]:
        if not stage.pSpecializationInfo:
            return {}
        info = self._call.fetch_one(structures.Specialization, stage.pSpecializationInfo)
        data = self._call.fetch(info.pData, info.dataSize)
        entries = self._call.fetch_array(structures.Constant, info.pMapEntries, info.mapEntryCount)
        return {each.constantID: data[each.offset : each.offset + each.size] for each in entries}

    # Descriptors

    @_on("vkCreateDescriptorSetLayout")
    def set_layout(self, device: int, info: int, allocator: int, result: int) -> None:
        given = self._call.fetch_one(structures.SetLayoutInfo, info)
        bindings = self._call.fetch_array(structures.Binding, given.pBindings, given.bindingCount)
        rows = sorted(
            (each.binding, each.descriptorType, each.descriptorCount) for each in bindings
        )
        self._objects.set_layouts[self._handle(result)] = SetLayout(tuple(rows))

    @_on("vkCreatePipelineLayout")
    def pipeline_layout(self, device: int, info: int, allocator: int, result: int) -> None:
        given = self._call.fetch_one(structures.PipelineLayoutInfo, info)
        layouts = self._layouts(given.pSetLayouts, given.setLayoutCount)
        self._objects.pipeline_layouts[self._handle(result)] = layouts

    @_on("vkAllocateDescriptorSets")
    def sets(self, device: int, info: int, result: int) -> None:
        given = self._call.fetch_one(structures.SetsInfo, info)
        layouts = self._layouts(given.pSetLayouts, given.descriptorSetCount)
        handles = self._handles(result, given.descriptorSetCount)
        self._objects.sets.update(zip(handles, map(DescriptorSet, layouts), strict=True))

    @_on("vkUpdateDescriptorSets")
    def update(self, device: int, count: int, writes: int, copy_count: int, copies: int) -> None:
        sets = self._objects.sets
        for write in self._call.fetch_array(structures.Write, writes, count & _U32):
            target = sets[write.dstSet]
            target.descriptors.update(self._descriptors(target.layout, _updates([write])))
        for copy in self._call.fetch_array(structures.Copy, copies, copy_count & _U32):
            source, target = sets[copy.srcSet], sets[copy.dstSet]
            origins = source.layout.slots(copy.srcBinding, copy.srcArrayElement)
            slots = target.layout.slots(copy.dstBinding, copy.dstArrayElement)
            for _, origin, slot in zip(range(copy.descriptorCount), origins, slots, strict=False):
                target.descriptors[slot] = source.descriptors.get(origin)

    @_on("vkCreateDescriptorUpdateTemplate")
    def template(self, device: int, info: int, allocator: int, result: int) -> None:
        given = self._call.fetch_one(structures.TemplateInfo, info)
        entries = self._call.fetch_array(
            structures.TemplateEntry,
            given.pDescriptorUpdateEntries,
            given.descriptorUpdateEntryCount,
        )
        self._objects.templates[self._handle(result)] = [
            Update(one.dstBinding, one.dstArrayElement, one.descriptorCount, one.offset, one.stride)
            for one in entries
            if one.descriptorType in BUFFER_TYPES
        ]

    @_on("vkUpdateDescriptorSetWithTemplate")
    def update_by_template(self, device: int, handle: int, template: int, data: int) -> None:
        target = self._objects.sets[handle]
        target.descriptors.update(self._descriptors(target.layout, self._filled(template, data)))

    @_on("vkCmdPushDescriptorSet")
    def push(self, commands: int, point: int, layout: int, set: int, count: int, at: int) -> int:
        if point & _U32 != Vk.PIPELINE_BIND_POINT_COMPUTE:
            return 0
        writes = self._call.fetch_array(structures.Write, at, count & _U32)
        return self._pushed(layout, set & _U32, _updates(writes))

    @_on("vkCmdPushDescriptorSet2")
    def push_by_info(self, commands: int, info: int) -> int:
        stages, *rest = _PUSH_INFO.unpack(self._call.fetch(info, _PUSH_INFO.size))
        point = Vk.PIPELINE_BIND_POINT_COMPUTE if stages & _COMPUTE_STAGE else 0
        return self.push(commands, point, *rest)

    @_on("vkCmdPushDescriptorSetWithTemplate")
    def push_by_template(self, commands: int, template: int, layout: int, set: int, at: int) -> int:
        return self._pushed(layout, set & _U32, self._filled(template, at))

    @_on("vkCmdPushDescriptorSetWithTemplate2")
    def push_by_template_info(self, commands: int, info: int) -> int:
        arguments = _TEMPLATE_PUSH_INFO.unpack(self._call.fetch(info, _TEMPLATE_PUSH_INFO.size))
        return self.push_by_template(commands, *arguments)

    def _pushed(self, pipeline_layout: int, set: int, updates: Iterable[Update]) -> int:
        objects, layout = self._objects, self._objects.pipeline_layouts[pipeline_layout][set]
        push = Push(set, layout, tuple(self._descriptors(layout, updates).items()))
        number = objects.push_numbers.setdefault(push, objects.next_number())
        objects.pushes[number] = push
        return number

    def _filled(self, template: int, data: int) -> list[Update]:
        updates = self._objects.templates[template]
        return [update._replace(address=data + update.address) for update in updates]

    def _descriptors(
        self, layout: SetLayout, updates: Iterable[Update]
    ) -> dict[Slot, Descriptor | None]:
        places = {
            slot: update.address + index * update.stride
            for update in updates
            for index, slot in zip(
                range(update.length), layout.slots(update.binding, update.element), strict=False
            )
        }
        ranges = self._call.gather((address, _RANGE_SIZE) for address in places.values())
        return dict(zip(places, map(self._descriptor, ranges), strict=True))

    def _descriptor(self, data: bytes) -> Descriptor | None:
        given = structures.BufferRange.from_buffer_copy(data)
        if (buffer := self._objects.buffers.get(given.buffer)) is None:
            return None  # a null descriptor
        size = buffer.size - given.offset if given.range == Vk.WHOLE_SIZE else given.range
        return Descriptor(buffer, given.offset, size)

    def _layouts(self, address: int, count: int) -> list[SetLayout]:
        known, empty = self._objects.set_layouts, SetLayout(())
        return [known.get(handle, empty) for handle in self._handles(address, count)]

    def _handles(self, address: int, count: int) -> tuple[int, ...]:
        return struct.unpack(f"{count}Q", self._call.fetch(address, 8 * count))

    def _handle(self, address: int) -> int:
        return self._handles(address, 1)[0]


def _updates(writes: Iterable[structures.Write]) -> list[Update]:
    return [
        Update(
            one.dstBinding, one.dstArrayElement, one.descriptorCount, one.pBufferInfo, _RANGE_SIZE
        )
        for one in writes
        if one.descriptorType in BUFFER_TYPES
    ]
