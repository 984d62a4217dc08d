// The usual set-up of a Vulkan compute program. Any failure is printed, and ends it with status 3.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define COMPUTE VK_PIPELINE_BIND_POINT_COMPUTE
#define PRIMARY VK_COMMAND_BUFFER_LEVEL_PRIMARY
#define STORAGE VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
#define DYNAMIC VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC
#define UNIFORM VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER

#define INFO(type, ...) {VK_STRUCTURE_TYPE_##type, __VA_ARGS__}
#define EXTENSION(name) ((PFN_##name)vkGetInstanceProcAddr(instance, #name))
#define CHECK(call)                                                                  \
    do {                                                                             \
        VkResult result = call;                                                      \
        if (result == VK_ERROR_DEVICE_LOST) puts("device lost"), exit(3);            \
        if (result) printf("%s gave %d\n", #call, result), exit(3);                  \
    } while (0)

static const char *shader_folder;
static VkInstance instance;
static VkPhysicalDevice physical;
static VkDevice device;

// The first queue family, and a second where the device has one for compute alone.
static struct queue { uint32_t family; VkQueue handle; } first, second;

static void start(uint32_t version, uint32_t extension_count, const char **extensions, void *more) {
    VkApplicationInfo application = INFO(APPLICATION_INFO, .apiVersion = version);
    VkInstanceCreateInfo info = INFO(
        INSTANCE_CREATE_INFO, .pApplicationInfo = &application, .enabledExtensionCount = 1,
        .ppEnabledExtensionNames = (const char *[]){"VK_EXT_debug_utils"});
    CHECK(vkCreateInstance(&info, NULL, &instance));
    uint32_t count;
    CHECK(vkEnumeratePhysicalDevices(instance, &count, NULL));
    if (count != 1) printf("%u devices\n", count), exit(3);
    CHECK(vkEnumeratePhysicalDevices(instance, &count, &physical));
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, NULL);
    second.family = count > 1;

    VkDeviceQueueCreateInfo queues[2];
    float priority = 1;
    for (uint32_t family = 0; family < 2; family++)
        queues[family] = (VkDeviceQueueCreateInfo)INFO(
            DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = family, 1, &priority);
    VkPhysicalDeviceVulkan12Features features = INFO(
        PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, more, .timelineSemaphore = 1,
        .bufferDeviceAddress = 1);
    VkPhysicalDeviceFeatures plain;
    vkGetPhysicalDeviceFeatures(physical, &plain);
    plain.robustBufferAccess = 0;
    VkDeviceCreateInfo wanted = INFO(
        DEVICE_CREATE_INFO, &features, 0, 1 + second.family, queues, 0, NULL, extension_count,
        extensions, &plain);
    CHECK(vkCreateDevice(physical, &wanted, NULL, &device));
    vkGetDeviceQueue(device, first.family, 0, &first.handle);
    vkGetDeviceQueue(device, second.family, 0, &second.handle);
}

static void name(VkObjectType type, void *handle, const char *text) {
    VkDebugUtilsObjectNameInfoEXT info =
        INFO(DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL, type, (uint64_t)handle, text);
    CHECK(EXTENSION(vkSetDebugUtilsObjectNameEXT)(device, &info));
}

struct buffer { VkBuffer handle; uint32_t *words; uint32_t count; };

// Word i holds i.
static struct buffer make_buffer(const char *label, uint32_t count) {
    struct buffer buffer = {.count = count};
    VkBufferCreateInfo info = INFO(
        BUFFER_CREATE_INFO, .size = 4 * count,
        VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
            VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
            VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
        second.family ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE, 2,
        (uint32_t[]){0, 1});
    CHECK(vkCreateBuffer(device, &info, NULL, &buffer.handle));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
    VkPhysicalDeviceMemoryProperties kinds;
    vkGetPhysicalDeviceMemoryProperties(physical, &kinds);
    uint32_t kind = 0;
    while (!(needs.memoryTypeBits >> kind & 1) ||
           !(kinds.memoryTypes[kind].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
        kind++;
    VkMemoryAllocateFlagsInfo flags =
        INFO(MEMORY_ALLOCATE_FLAGS_INFO, NULL, VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT);
    VkMemoryAllocateInfo allocation = INFO(MEMORY_ALLOCATE_INFO, &flags, needs.size, kind);
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(device, &allocation, NULL, &memory));
    VkBindBufferMemoryInfo binding = INFO(BIND_BUFFER_MEMORY_INFO, NULL, buffer.handle, memory);
    if (count % 3) CHECK(vkBindBufferMemory(device, buffer.handle, memory, 0));
    else CHECK(vkBindBufferMemory2(device, 1, &binding));
    CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&buffer.words));
    for (uint32_t index = 0; index < count; index++) buffer.words[index] = index;
    name(VK_OBJECT_TYPE_BUFFER, buffer.handle, label);
    return buffer;
}

static void print(const char *label, struct buffer buffer) {
    uint32_t hash = 0;
    for (uint32_t index = 0; index < buffer.count; index++) hash = 31 * hash + buffer.words[index];
    printf("%s: %u %u ... %u, hash %08x\n", label, buffer.words[0], buffer.words[1],
           buffer.words[buffer.count - 1], hash);
}

// One descriptor of each type given, in bindings from 0 on.
#define SET_LAYOUT(flags, ...) \
    make_set_layout(flags, sizeof (int[]){__VA_ARGS__} / sizeof(int), (int[]){__VA_ARGS__})

static VkDescriptorSetLayout make_set_layout(uint32_t flags, uint32_t count, const int *types) {
    VkDescriptorSetLayoutBinding bindings[count];
    for (uint32_t index = 0; index < count; index++)
        bindings[index] =
            (VkDescriptorSetLayoutBinding){index, types[index], 1, VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayoutCreateInfo info =
        INFO(DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, flags, count, bindings);
    VkDescriptorSetLayout layout;
    CHECK(vkCreateDescriptorSetLayout(device, &info, NULL, &layout));
    return layout;
}

static VkDescriptorSet make_set(VkDescriptorSetLayout layout) {
    VkDescriptorPoolSize sizes[] = {
        {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 2},
        {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, 2},
        {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 2},
    };
    VkDescriptorPoolCreateInfo info = INFO(DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, 3, sizes);
    VkDescriptorSetAllocateInfo wanted =
        INFO(DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorSetCount = 1, &layout);
    CHECK(vkCreateDescriptorPool(device, &info, NULL, &wanted.descriptorPool));
    VkDescriptorSet set;
    CHECK(vkAllocateDescriptorSets(device, &wanted, &set));
    return set;
}

static void write_set(VkDescriptorSet set, uint32_t binding, VkDescriptorType type,
                      VkDescriptorBufferInfo range) {
    VkWriteDescriptorSet write =
        INFO(WRITE_DESCRIPTOR_SET, NULL, set, binding, 0, 1, type, NULL, &range);
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
}

struct pipeline { VkPipeline handle; VkPipelineLayout layout; };

static VkShaderModuleCreateInfo read_shader(const char *shader) {
    char path[4096];
    uint32_t *code = malloc(1 << 16);
    snprintf(path, sizeof path, "%s/%s.spv", shader_folder, shader);
    FILE *file = fopen(path, "rb");
    VkShaderModuleCreateInfo source =
        INFO(SHADER_MODULE_CREATE_INFO, .codeSize = fread(code, 1, 1 << 16, file), code);
    fclose(file);
    return source;
}

// With 8 bytes of push constants, and 5 for specialisation constant 3.
static struct pipeline make_pipeline(const char *shader, const char *label, uint32_t set_count,
                                     const VkDescriptorSetLayout *sets) {
    VkShaderModuleCreateInfo source = read_shader(shader);
    VkSpecializationInfo constants = {1, &(VkSpecializationMapEntry){3, 4, 4}, 8, (int[]){9, 5}};
    VkComputePipelineCreateInfo info = INFO(
        COMPUTE_PIPELINE_CREATE_INFO,
        .stage = INFO(PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                      .pName = "main", &constants));
    CHECK(vkCreateShaderModule(device, &source, NULL, &info.stage.module));
    VkPushConstantRange pushed = {VK_SHADER_STAGE_COMPUTE_BIT, 0, 8};
    VkPipelineLayoutCreateInfo layout =
        INFO(PIPELINE_LAYOUT_CREATE_INFO, NULL, 0, set_count, sets, 1, &pushed);
    CHECK(vkCreatePipelineLayout(device, &layout, NULL, &info.layout));
    struct pipeline pipeline = {.layout = info.layout};
    CHECK(vkCreateComputePipelines(device, NULL, 1, &info, NULL, &pipeline.handle));
    vkDestroyShaderModule(device, info.stage.module, NULL);
    name(VK_OBJECT_TYPE_PIPELINE, pipeline.handle, label);
    return pipeline;
}

static VkCommandBuffer begin(struct queue queue, VkCommandBufferLevel level) {
    VkCommandPoolCreateInfo pool = INFO(COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = queue.family);
    VkCommandBufferAllocateInfo wanted = INFO(COMMAND_BUFFER_ALLOCATE_INFO, .level = level, 1);
    CHECK(vkCreateCommandPool(device, &pool, NULL, &wanted.commandPool));
    VkCommandBuffer commands;
    CHECK(vkAllocateCommandBuffers(device, &wanted, &commands));
    VkCommandBufferInheritanceInfo nothing = INFO(COMMAND_BUFFER_INHERITANCE_INFO);
    VkCommandBufferBeginInfo info = INFO(COMMAND_BUFFER_BEGIN_INFO, .pInheritanceInfo = &nothing);
    CHECK(vkBeginCommandBuffer(commands, &info));
    return commands;
}

static void barrier(VkCommandBuffer commands) {
    VkMemoryBarrier all = INFO(MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                               VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
    VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdPipelineBarrier(commands, stages, stages, 0, 1, &all, 0, NULL, 0, NULL);
}

static VkFence submit(struct queue queue, VkSubmitInfo info) {
    VkFence fence;
    CHECK(vkCreateFence(device, &(VkFenceCreateInfo)INFO(FENCE_CREATE_INFO), NULL, &fence));
    info.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO;
    CHECK(vkQueueSubmit(queue.handle, 1, &info, fence));
    return fence;
}

static VkFence finish(struct queue queue, VkCommandBuffer commands) {
    CHECK(vkEndCommandBuffer(commands));
    return submit(queue, (VkSubmitInfo){.commandBufferCount = 1, &commands});
}

static void await(VkFence fence) { CHECK(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX)); }
