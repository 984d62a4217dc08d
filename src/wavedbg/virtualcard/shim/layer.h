// The Vulkan layer: which commands it stands in front of, and how it reaches the next in line.
#pragma once

#include "channel.h"
#include "vulkan.h"

// The card is told of these before they happen, or after they have succeeded.
#define ANNOUNCED(X)                                                                   \
    X(vkDestroyBuffer) X(vkDestroyShaderModule) X(vkDestroyPipeline)                   \
    X(vkUpdateDescriptorSets) X(vkUpdateDescriptorSetWithTemplate)                     \
    X(vkSetDebugUtilsObjectNameEXT)
#define REPORTED(X)                                                                    \
    X(vkCreateShaderModule) X(vkCreateDescriptorSetLayout) X(vkCreatePipelineLayout)   \
    X(vkAllocateDescriptorSets) X(vkCreateDescriptorUpdateTemplate)

// RADV does not notice that a job has failed, so the layer says so in its place.
#define CHECKED(X)                                                                     \
    X(vkQueueSubmit) X(vkQueueSubmit2) X(vkQueueWaitIdle) X(vkDeviceWaitIdle)          \
    X(vkGetFenceStatus) X(vkGetEventStatus) X(vkGetSemaphoreCounterValue)

// These leave tags in the command buffer, which the card meets when it runs that.
#define DISPATCHES(X) X(vkCmdDispatch) X(vkCmdDispatchBase) X(vkCmdDispatchIndirect)
#define PUSHED(X)                                                                      \
    X(vkCmdPushDescriptorSet) X(vkCmdPushDescriptorSetWithTemplate)                    \
    X(vkCmdPushDescriptorSet2) X(vkCmdPushDescriptorSetWithTemplate2)
#define UNSUPPORTED(X)                                                                 \
    X(vkCmdBeginRenderPass) X(vkCmdBeginRenderPass2) X(vkCmdBeginRendering)            \
    X(vkCmdClearColorImage) X(vkCmdClearDepthStencilImage) X(vkCmdCopyImage)           \
    X(vkCmdCopyImage2) X(vkCmdBlitImage) X(vkCmdBlitImage2) X(vkCmdResolveImage)       \
    X(vkCmdResolveImage2) X(vkCmdCopyBufferToImage) X(vkCmdCopyBufferToImage2)         \
    X(vkCmdCopyImageToBuffer) X(vkCmdCopyImageToBuffer2) X(vkCmdTraceRays)             \
    X(vkCmdTraceRaysIndirect) X(vkCmdBindShadersEXT) X(vkCmdExecuteGeneratedCommandsEXT) \
    X(vkCmdExecuteGeneratedCommandsNV) X(vkCmdSetDescriptorBufferOffsetsEXT)           \
    X(vkCmdSetDescriptorBufferOffsets2EXT)

// Each of these has a function of its own.
#define SPECIAL(X)                                                                     \
    X(vkDestroyDevice) X(vkCreateBuffer) X(vkBindBufferMemory) X(vkBindBufferMemory2)  \
    X(vkCreateComputePipelines) X(vkWaitForFences) X(vkWaitSemaphores)                 \
    X(vkGetQueryPoolResults) X(vkCmdBindPipeline) X(vkCmdBindDescriptorSets)           \
    X(vkCmdBindDescriptorSets2) X(vkCmdPushConstants) X(vkCmdPushConstants2)

#define HOOKED(X) \
    ANNOUNCED(X) REPORTED(X) CHECKED(X) DISPATCHES(X) PUSHED(X) UNSUPPORTED(X) SPECIAL(X)
#define USED(X)                                                                        \
    HOOKED(X) X(vkGetBufferMemoryRequirements) X(vkAllocateMemory) X(vkFreeMemory)     \
    X(vkGetBufferDeviceAddress) X(vkCmdUpdateBuffer)

// An instance or a device.
struct owner {
    struct owner *older;
    void *key;
    word handle, tag_buffer, tag_memory, tag_address;
    finder find;
#define FIELD(name) command name;
    USED(FIELD) FIELD(vkEnumeratePhysicalDevices)
};

// That of any handle that commands are dispatched on.
struct owner *owner_of(word handle);

// Calls `function` with the arguments given, and zeros for the rest.
#define CALL(function, ...) call_with(function, (struct words){{__VA_ARGS__}})
#define PASS_ON(name, handle, ...) CALL(owner_of(handle)->name, handle, __VA_ARGS__)

static inline int32_t call_with(command function, struct words words) {
    word *at = words.at;
    return function(at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7]);
}

#define HOOK(name) \
    int32_t on_##name(word a, word b, word c, word d, word e, word f, word g, word h)
#define ALL a, b, c, d, e, f, g, h
#define DECLARE(name) HOOK(name);
HOOKED(DECLARE)

word address_of(struct owner *device, word buffer);
