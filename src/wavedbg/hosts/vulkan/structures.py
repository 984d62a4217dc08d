# ruff: noqa: N815
"""The Vulkan structures that we read from the program's memory, with Vulkan's names for fields."""

import enum
from ctypes import Structure

from wavedbg.virtualcard.structures import I32, U32, U64, Pointer, laid_out_as


class Vk(enum.IntEnum):
    STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO = 16
    OBJECT_TYPE_BUFFER = 9
    OBJECT_TYPE_SHADER_MODULE = 15
    OBJECT_TYPE_PIPELINE = 19
    PIPELINE_BIND_POINT_COMPUTE = 1
    BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT = 0x20000
    DESCRIPTOR_TYPE_UNIFORM_BUFFER = 6
    DESCRIPTOR_TYPE_STORAGE_BUFFER = 7
    DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC = 8
    DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC = 9
    WHOLE_SIZE = 2**64 - 1


@laid_out_as("VkBaseInStructure")
class Header(Structure):
    sType: U32
    pNext: Pointer


@laid_out_as("VkBufferCreateInfo")
class BufferInfo(Structure):
    sType: U32
    pNext: Pointer
    flags: U32
    size: U64
    usage: U32
    sharingMode: U32
    queueFamilyIndexCount: U32
    pQueueFamilyIndices: Pointer


@laid_out_as("VkShaderModuleCreateInfo")
class ModuleInfo(Structure):
    sType: U32
    pNext: Pointer
    flags: U32
    codeSize: U64
    pCode: Pointer


@laid_out_as("VkPipelineShaderStageCreateInfo")
class Stage(Structure):
    sType: U32
    pNext: Pointer
    flags: U32
    stage: U32
    module: U64
    pName: Pointer
    pSpecializationInfo: Pointer


@laid_out_as("VkComputePipelineCreateInfo")
class PipelineInfo(Structure):
    sType: U32
    pNext: Pointer
    flags: U32
    stage: Stage
    layout: U64
    basePipelineHandle: U64
    basePipelineIndex: I32


@laid_out_as("VkSpecializationInfo")
class Specialization(Structure):
    mapEntryCount: U32
    pMapEntries: Pointer
    dataSize: U64
    pData: Pointer


@laid_out_as("VkSpecializationMapEntry")
class Constant(Structure):
    constantID: U32
    offset: U32
    size: U64


@laid_out_as("VkDebugUtilsObjectNameInfoEXT")
class NameInfo(Structure):
    sType: U32
    pNext: Pointer
    objectType: U32
    objectHandle: U64
    pObjectName: Pointer


@laid_out_as("VkDescriptorSetLayoutCreateInfo")
class SetLayoutInfo(Structure):
    sType: U32
    pNext: Pointer
    flags: U32
    bindingCount: U32
    pBindings: Pointer


@laid_out_as("VkDescriptorSetLayoutBinding")
class Binding(Structure):
    binding: U32
    descriptorType: U32
    descriptorCount: U32
    stageFlags: U32
    pImmutableSamplers: Pointer


@laid_out_as("VkPipelineLayoutCreateInfo")
class PipelineLayoutInfo(Structure):
    sType: U32
    pNext: Pointer
    flags: U32
    setLayoutCount: U32
    pSetLayouts: Pointer
    pushConstantRangeCount: U32
    pPushConstantRanges: Pointer


@laid_out_as("VkDescriptorSetAllocateInfo")
class SetsInfo(Structure):
    sType: U32
    pNext: Pointer
    descriptorPool: U64
    descriptorSetCount: U32
    pSetLayouts: Pointer


@laid_out_as("VkDescriptorBufferInfo")
class BufferRange(Structure):
    buffer: U64
    offset: U64
    range: U64


@laid_out_as("VkWriteDescriptorSet")
class Write(Structure):
    sType: U32
    pNext: Pointer
    dstSet: U64
    dstBinding: U32
    dstArrayElement: U32
    descriptorCount: U32
    descriptorType: U32
    pImageInfo: Pointer
    pBufferInfo: Pointer
    pTexelBufferView: Pointer


@laid_out_as("VkCopyDescriptorSet")
class Copy(Structure):
    sType: U32
    pNext: Pointer
    srcSet: U64
    srcBinding: U32
    srcArrayElement: U32
    dstSet: U64
    dstBinding: U32
    dstArrayElement: U32
    descriptorCount: U32


@laid_out_as("VkDescriptorUpdateTemplateCreateInfo")
class TemplateInfo(Structure):
    sType: U32
    pNext: Pointer
    flags: U32
    descriptorUpdateEntryCount: U32
    pDescriptorUpdateEntries: Pointer
    templateType: U32
    descriptorSetLayout: U64
    pipelineBindPoint: U32
    pipelineLayout: U64
    set: U32


@laid_out_as("VkDescriptorUpdateTemplateEntry")
class TemplateEntry(Structure):
    dstBinding: U32
    dstArrayElement: U32
    descriptorCount: U32
    descriptorType: U32
    offset: U64
    stride: U64
