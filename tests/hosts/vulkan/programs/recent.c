// recent SHADER_FOLDER: the commands and structures of maintenance5 and maintenance6, which are
// part of Vulkan 1.4. Debian 12's headers predate them.

#include "harness.h"

#define DEVICE_CALL(name, ...) \
    ((void (*)(VkCommandBuffer, void *))vkGetDeviceProcAddr(device, name))(commands, &(__VA_ARGS__))
#define HEADER VkStructureType type; const void *next

struct feature { HEADER; VkBool32 enabled; };
struct flags { HEADER; uint64_t flags; };
struct sets {
    HEADER; VkShaderStageFlags stages; VkPipelineLayout layout; uint32_t first, count;
    const VkDescriptorSet *sets; uint32_t offset_count; const uint32_t *offsets;
};
struct constants {
    HEADER; VkPipelineLayout layout; VkShaderStageFlags stages; uint32_t offset, size;
    const void *values;
};
struct pushed {
    HEADER; VkShaderStageFlags stages; VkPipelineLayout layout; uint32_t set, count;
    const VkWriteDescriptorSet *writes;
};
struct templated {
    HEADER; VkDescriptorUpdateTemplate template; VkPipelineLayout layout; uint32_t set;
    const void *data;
};

// With no shader module, and with its flags in the wider structure.
static struct pipeline make_scale(VkDescriptorSetLayout set) {
    struct pipeline pipeline = make_pipeline("scale", "unused", 1, &set);
    VkShaderModuleCreateInfo source = read_shader("scale");
    struct flags flags = {1000470005, NULL, VK_PIPELINE_CREATE_DISPATCH_BASE_BIT};
    VkComputePipelineCreateInfo info = INFO(
        COMPUTE_PIPELINE_CREATE_INFO, &flags, 0,
        INFO(PIPELINE_SHADER_STAGE_CREATE_INFO, &source, 0, VK_SHADER_STAGE_COMPUTE_BIT, 0, "main"),
        pipeline.layout);
    CHECK(vkCreateComputePipelines(device, NULL, 1, &info, NULL, &pipeline.handle));
    return pipeline;
}

int main(int, char **arguments) {
    shader_folder = arguments[1];
    const char *extensions[] = {
        "VK_KHR_push_descriptor", "VK_KHR_maintenance5", "VK_KHR_maintenance6",
    };
    struct feature fifth = {1000470000, NULL, 1}, sixth = {1000545000, &fifth, 1};
    start(VK_API_VERSION_1_3, 3, extensions, &sixth);

    struct buffer data = make_buffer("data", 384);
    VkDescriptorBufferInfo thirds[] = {
        {data.handle, 0, 512}, {data.handle, 512, 512}, {data.handle, 1024, 512},
    };
    VkDescriptorSetLayout plain = SET_LAYOUT(0, STORAGE);
    VkDescriptorSetLayout pushed =
        SET_LAYOUT(VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR, STORAGE);
    struct pipeline pipelines[] = {make_scale(plain), make_scale(pushed)};
    VkDescriptorSet set = make_set(plain);
    write_set(set, 0, STORAGE, thirds[0]);
    VkWriteDescriptorSet write =
        INFO(WRITE_DESCRIPTOR_SET, .descriptorCount = 1, STORAGE, NULL, &thirds[1]);
    VkDescriptorUpdateTemplateCreateInfo info = INFO(
        DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO, NULL, 0, 1,
        &(VkDescriptorUpdateTemplateEntry){0, 0, 1, STORAGE},
        VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS_KHR, pushed, COMPUTE,
        pipelines[1].layout);
    VkDescriptorUpdateTemplate template;
    CHECK(vkCreateDescriptorUpdateTemplate(device, &info, NULL, &template));

    VkCommandBuffer commands = begin(first, PRIMARY);
    VkShaderStageFlags stage = VK_SHADER_STAGE_COMPUTE_BIT;
    for (uint32_t way = 0; way < 3; way++) {
        VkPipelineLayout layout = pipelines[way > 0].layout;
        vkCmdBindPipeline(commands, COMPUTE, pipelines[way > 0].handle);
        if (way == 0)
            DEVICE_CALL("vkCmdBindDescriptorSets2KHR",
                        (struct sets){1000545003, NULL, stage, layout, 0, 1, &set});
        if (way == 1)
            DEVICE_CALL("vkCmdPushDescriptorSet2KHR",
                        (struct pushed){1000545005, NULL, stage, layout, 0, 1, &write});
        if (way == 2)
            DEVICE_CALL("vkCmdPushDescriptorSetWithTemplate2KHR",
                        (struct templated){1000545006, NULL, template, layout, 0, &thirds[2]});
        uint32_t values[] = {2 + way, 128};
        DEVICE_CALL("vkCmdPushConstants2KHR",
                    (struct constants){1000545004, NULL, layout, stage, 0, 8, values});
        vkCmdDispatchBase(commands, 1, 0, 0, 1, 1, 1);
    }
    await(finish(first, commands));
    print("data", data);
}
