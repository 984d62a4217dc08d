// compute SHADER_FOLDER SCENARIO...: ordinary Vulkan, which prints what it computes.

#include <pthread.h>

#include "harness.h"

static VkDescriptorSetLayout one_buffer;
static struct pipeline scale;

static VkDescriptorSet set_of(struct buffer buffer) {
    VkDescriptorSet set = make_set(one_buffer);
    write_set(set, 0, STORAGE, (VkDescriptorBufferInfo){buffer.handle, 0, VK_WHOLE_SIZE});
    return set;
}

static void push(VkCommandBuffer commands, struct pipeline pipeline, const void *values) {
    vkCmdPushConstants(commands, pipeline.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, 8, values);
}

static void bind_scale(VkCommandBuffer commands, struct buffer buffer, uint32_t factor) {
    vkCmdBindPipeline(commands, COMPUTE, scale.handle);
    VkDescriptorSet set = set_of(buffer);
    vkCmdBindDescriptorSets(commands, COMPUTE, scale.layout, 0, 1, &set, 0, NULL);
    push(commands, scale, (uint32_t[]){factor, buffer.count});
}

static VkCommandBuffer scaling(struct queue queue, struct buffer buffer, uint32_t factor) {
    VkCommandBuffer commands = begin(queue, PRIMARY);
    bind_scale(commands, buffer, factor);
    vkCmdDispatch(commands, (buffer.count + 63) / 64, 1, 1);
    barrier(commands);
    return commands;
}

static void poke_at(VkCommandBuffer commands, struct buffer data, uint64_t offset) {
    struct pipeline poke = make_pipeline("poke", "poking", 0, NULL);
    VkBufferDeviceAddressInfo info = INFO(BUFFER_DEVICE_ADDRESS_INFO, NULL, data.handle);
    vkCmdBindPipeline(commands, COMPUTE, poke.handle);
    push(commands, poke, &(uint64_t){vkGetBufferDeviceAddress(device, &info) + offset});
    vkCmdDispatch(commands, 1, 1, 1);
}

// Two pipelines, two sets, a dynamic offset, a secondary command buffer and indirect dispatch.
static void chain(void) {
    struct buffer totals = make_buffer("totals", 128), terms = make_buffer("terms", 256);
    struct buffer weights = make_buffer("weights", 68), grid = make_buffer("grid", 3);
    VkDescriptorSetLayout sets[] = {one_buffer, SET_LAYOUT(0, DYNAMIC, UNIFORM)};
    struct pipeline add = make_pipeline("add", "adding", 2, sets);
    VkDescriptorSet bound[] = {set_of(totals), make_set(sets[1])};
    write_set(bound[1], 0, DYNAMIC, (VkDescriptorBufferInfo){terms.handle, 0, 512});
    write_set(bound[1], 1, UNIFORM, (VkDescriptorBufferInfo){weights.handle, 256, 16});

    VkCommandBuffer inner = begin(first, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    vkCmdBindPipeline(inner, COMPUTE, add.handle);
    vkCmdBindDescriptorSets(inner, COMPUTE, add.layout, 0, 2, bound, 1, (uint32_t[]){256});
    vkCmdDispatch(inner, 2, 1, 1);
    CHECK(vkEndCommandBuffer(inner));
    VkCommandBuffer outer = scaling(first, terms, 3);
    vkCmdExecuteCommands(outer, 1, &inner);
    await(finish(first, outer));

    for (int pass = 0; pass < 2; pass++) {
        struct queue queue = pass ? second : first;
        VkCommandBuffer commands = begin(queue, PRIMARY);
        vkCmdUpdateBuffer(commands, grid.handle, 0, 12, (uint32_t[]){1 + pass, 1, 1});
        barrier(commands);
        bind_scale(commands, totals, 2);
        vkCmdDispatch(commands, 0, 1, 1);
        vkCmdDispatchIndirect(commands, grid.handle, 0);
        await(finish(queue, commands));
    }
    print("totals", totals);
}

// Small ones are packets, and large ones are shaders of the driver's.
static void transfers(void) {
    struct buffer large = make_buffer("large", 1 << 18), copy = make_buffer("copy", 1 << 18);
    VkCommandBuffer commands = begin(first, PRIMARY);
    vkCmdFillBuffer(commands, large.handle, 4096, 1 << 19, 0xABCD);
    vkCmdFillBuffer(commands, large.handle, 4, 8, 77);
    barrier(commands);
    vkCmdCopyBuffer(commands, large.handle, copy.handle, 2,
                    (VkBufferCopy[]){{0, 1024, 1 << 19}, {5, 2, 7}});
    vkCmdUpdateBuffer(commands, copy.handle, 3 << 18, 2048, large.words + 1000);
    barrier(commands);
    bind_scale(commands, copy, 3);
    vkCmdDispatch(commands, 8, 1, 1);
    await(finish(first, commands));
    print("copy", copy);
}

// Every other way to fill a descriptor, and none at all.
static void descriptors(void) {
    struct buffer data = make_buffer("data", 320);
    VkDescriptorBufferInfo quarters[4];
    for (int index = 0; index < 4; index++)
        quarters[index] = (VkDescriptorBufferInfo){data.handle, 256 * index, 256};
    VkDescriptorSetLayout pushed =
        SET_LAYOUT(VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR, STORAGE);
    struct pipeline pushing = make_pipeline("scale", "pushing", 1, &pushed);
    VkDescriptorUpdateTemplate templates[2];
    for (int type = 0; type < 2; type++) {
        size_t offset = (1 + 2 * type) * sizeof *quarters;
        VkDescriptorUpdateTemplateEntry entry = {0, 0, 1, STORAGE, offset};
        VkDescriptorUpdateTemplateCreateInfo info = INFO(
            DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO, NULL, 0, 1, &entry, type,
            type ? pushed : one_buffer, COMPUTE, pushing.layout);
        CHECK(vkCreateDescriptorUpdateTemplate(device, &info, NULL, &templates[type]));
    }
    VkDescriptorSet original = make_set(one_buffer);
    VkDescriptorSet sets[] = {make_set(one_buffer), make_set(one_buffer)};
    write_set(original, 0, STORAGE, quarters[0]);
    VkCopyDescriptorSet copy = INFO(COPY_DESCRIPTOR_SET, NULL, original, 0, 0, sets[0], 0, 0, 1);
    vkUpdateDescriptorSets(device, 0, NULL, 1, &copy);
    vkUpdateDescriptorSetWithTemplate(device, sets[1], templates[0], quarters);

    VkCommandBuffer commands = begin(first, PRIMARY);
    for (uint32_t way = 0; way < 4; way++) {
        struct pipeline pipeline = way < 2 ? scale : pushing;
        VkWriteDescriptorSet write =
            INFO(WRITE_DESCRIPTOR_SET, .descriptorCount = 1, STORAGE, NULL, &quarters[2]);
        vkCmdBindPipeline(commands, COMPUTE, pipeline.handle);
        if (way < 2)
            vkCmdBindDescriptorSets(commands, COMPUTE, scale.layout, 0, 1, &sets[way], 0, 0);
        if (way == 2)
            EXTENSION(vkCmdPushDescriptorSetKHR)(commands, COMPUTE, pipeline.layout, 0, 1, &write);
        if (way == 3)
            EXTENSION(vkCmdPushDescriptorSetWithTemplateKHR)(commands, templates[1],
                                                             pipeline.layout, 0, quarters);
        push(commands, pipeline, (uint32_t[]){2 + way, 64});
        vkCmdDispatch(commands, 1, 1, 1);
    }
    poke_at(commands, data, 1024);
    await(finish(first, commands));
    print("data", data);
}

static VkSemaphore make_semaphore(VkSemaphoreType type) {
    VkSemaphoreTypeCreateInfo kind = INFO(SEMAPHORE_TYPE_CREATE_INFO, NULL, type);
    VkSemaphoreCreateInfo info = INFO(SEMAPHORE_CREATE_INFO, &kind);
    VkSemaphore semaphore;
    CHECK(vkCreateSemaphore(device, &info, NULL, &semaphore));
    return semaphore;
}

static VkFence submit_between(struct queue queue, VkCommandBuffer commands, VkSemaphore timeline,
                              uint64_t after) {
    if (commands) CHECK(vkEndCommandBuffer(commands));
    VkTimelineSemaphoreSubmitInfo points =
        INFO(TIMELINE_SEMAPHORE_SUBMIT_INFO, NULL, 1, &after, 1, &(uint64_t){after + 1});
    VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    return submit(queue, (VkSubmitInfo){0, &points, 1, &timeline, &stages, !!commands, &commands, 1,
                                        &timeline});
}

static VkResult wait_for_point(VkSemaphore timeline, uint64_t point, uint64_t timeout) {
    VkSemaphoreWaitInfo info = INFO(SEMAPHORE_WAIT_INFO, NULL, 0, 1, &timeline, &point);
    return vkWaitSemaphores(device, &info, timeout);
}

// Work on two queues, submitted before the host signals what it waits for.
static void timeline(void) {
    struct buffer data = make_buffer("data", 64);
    VkSemaphore timeline = make_semaphore(VK_SEMAPHORE_TYPE_TIMELINE);
    VkFence fence = submit_between(second, scaling(second, data, 3), timeline, 1);
    submit_between(first, scaling(first, data, 7), timeline, 2);
    submit_between(second, NULL, timeline, 3);
    printf("early: %d %d\n", vkGetFenceStatus(device, fence), wait_for_point(timeline, 2, 1000000));
    print("untouched", data);
    VkSemaphoreSignalInfo go = INFO(SEMAPHORE_SIGNAL_INFO, NULL, timeline, 1);
    CHECK(vkSignalSemaphore(device, &go));
    CHECK(wait_for_point(timeline, 4, UINT64_MAX));
    uint64_t reached;
    CHECK(vkGetSemaphoreCounterValue(device, timeline, &reached));
    printf("reached %d\n", (int)reached);

    VkSemaphore binary = make_semaphore(VK_SEMAPHORE_TYPE_BINARY);
    VkCommandBuffer commands = scaling(first, data, 2);
    VkEvent event;
    CHECK(vkCreateEvent(device, &(VkEventCreateInfo)INFO(EVENT_CREATE_INFO), NULL, &event));
    vkCmdSetEvent(commands, event, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
    CHECK(vkEndCommandBuffer(commands));
    submit(first, (VkSubmitInfo){.commandBufferCount = 1, &commands, 1, &binary});
    VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    await(submit(second, (VkSubmitInfo){.waitSemaphoreCount = 1, &binary, &stages}));
    printf("event %d\n", vkGetEventStatus(device, event));
    print("data", data);
}

static VkQueryPool make_queries(VkCommandBuffer commands, VkQueryType type) {
    VkQueryPoolCreateInfo info = INFO(QUERY_POOL_CREATE_INFO, NULL, 0, type, 2,
                                      VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT);
    VkQueryPool pool;
    CHECK(vkCreateQueryPool(device, &info, NULL, &pool));
    vkCmdResetQueryPool(commands, pool, 0, 2);
    return pool;
}

static void read_queries(VkQueryPool pool, uint32_t count, uint64_t *values) {
    VkQueryResultFlags flags = VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT;
    CHECK(vkGetQueryPoolResults(device, pool, 0, count, 8 * count, values, 8, flags));
}

static void queries(void) {
    struct buffer data = make_buffer("data", 192), copied = make_buffer("copied", 4);
    VkCommandBuffer commands = begin(first, PRIMARY);
    VkQueryPool times = make_queries(commands, VK_QUERY_TYPE_TIMESTAMP);
    VkQueryPool counts = make_queries(commands, VK_QUERY_TYPE_PIPELINE_STATISTICS);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, times, 0);
    vkCmdBeginQuery(commands, counts, 0, 0);
    bind_scale(commands, data, 3);
    vkCmdDispatch(commands, 3, 1, 1);
    vkCmdEndQuery(commands, counts, 0);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, times, 1);
    vkCmdCopyQueryPoolResults(commands, times, 0, 2, copied.handle, 0, 8,
                              VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    await(finish(first, commands));
    uint64_t stamps[2], invocations;
    read_queries(times, 2, stamps);
    read_queries(counts, 1, &invocations);
    printf("time passed %d, copied %d, %d invocations\n", stamps[1] > stamps[0],
           !memcmp(stamps, copied.words, sizeof stamps), (int)invocations);
}

static void *work(void *buffer) {
    static pthread_mutex_t queues = PTHREAD_MUTEX_INITIALIZER;
    for (uint32_t round = 0; round < 4; round++) {
        struct queue queue = round % 2 ? second : first;
        VkCommandBuffer commands = scaling(queue, *(struct buffer *)buffer, 3 + round);
        pthread_mutex_lock(&queues);
        VkFence fence = finish(queue, commands);
        pthread_mutex_unlock(&queues);
        await(fence);
    }
    return NULL;
}

static void threads(void) {
    pthread_t workers[4];
    struct buffer buffers[4];
    for (int index = 0; index < 4; index++) {
        buffers[index] = make_buffer("own", 50 + 50 * index);
        pthread_create(&workers[index], NULL, work, &buffers[index]);
    }
    for (int index = 0; index < 4; index++) {
        pthread_join(workers[index], NULL);
        print("own", buffers[index]);
    }
}

static void many(void) {
    struct buffer data = make_buffer("data", 256);
    VkCommandBuffer commands = begin(first, PRIMARY);
    bind_scale(commands, data, 1);
    for (uint32_t round = 0; round < 1000; round++) {
        push(commands, scale, (uint32_t[]){2 * round + 1, data.count});
        vkCmdDispatch(commands, 4, 1, 1);
        barrier(commands);
    }
    await(finish(first, commands));
    print("data", data);
}

// One word too many, through a descriptor and through a pointer.
static void overrun(void) {
    VkCommandBuffer commands = begin(first, PRIMARY);
    bind_scale(commands, make_buffer("short", 100), 3);
    push(commands, scale, (uint32_t[]){3, 101});
    vkCmdDispatch(commands, 2, 1, 1);
    poke_at(commands, make_buffer("pointed", 64), 4);
    await(finish(first, commands));
}

// What cannot work. Each waits in another way, for something that never comes.

static void draw(void) {
    VkSubpassDescription empty = {};
    VkRenderPassCreateInfo pass = INFO(RENDER_PASS_CREATE_INFO, .subpassCount = 1, &empty);
    VkRenderPassBeginInfo info = INFO(RENDER_PASS_BEGIN_INFO, .renderArea = {.extent = {1, 1}});
    CHECK(vkCreateRenderPass(device, &pass, NULL, &info.renderPass));
    VkFramebufferCreateInfo frame =
        INFO(FRAMEBUFFER_CREATE_INFO, NULL, 0, info.renderPass, 0, 0, 1, 1, 1);
    CHECK(vkCreateFramebuffer(device, &frame, NULL, &info.framebuffer));
    VkCommandBuffer commands = begin(first, PRIMARY);
    vkCmdBeginRenderPass(commands, &info, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdEndRenderPass(commands);
    await(finish(first, commands));
}

static VkCommandBuffer dispatching(const char *shader, uint64_t constants) {
    VkDescriptorSetLayout images = SET_LAYOUT(0, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE);
    struct pipeline pipeline = make_pipeline(shader, shader, 1, &images);
    VkCommandBuffer commands = begin(first, PRIMARY);
    vkCmdBindPipeline(commands, COMPUTE, pipeline.handle);
    push(commands, pipeline, &constants);
    vkCmdDispatch(commands, 1, 1, 1);
    return commands;
}

// Only the first page of the buffer is bound.
static void sparse(void) {
    struct buffer data = {.count = 1 << 15};
    VkBufferCreateInfo info = INFO(BUFFER_CREATE_INFO, NULL, VK_BUFFER_CREATE_SPARSE_BINDING_BIT,
                                   4 * data.count, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
    CHECK(vkCreateBuffer(device, &info, NULL, &data.handle));
    VkSparseMemoryBind page = {0, 1 << 16};
    VkMemoryAllocateInfo allocation = INFO(MEMORY_ALLOCATE_INFO, NULL, page.size);
    CHECK(vkAllocateMemory(device, &allocation, NULL, &page.memory));
    VkSparseBufferMemoryBindInfo pages = {data.handle, 1, &page};
    VkBindSparseInfo binding = INFO(BIND_SPARSE_INFO, .bufferBindCount = 1, &pages);
    CHECK(vkQueueBindSparse(first.handle, 1, &binding, NULL));
    await(finish(first, scaling(first, data, 3)));
}

static void image(void) {
    VkCommandBuffer commands = dispatching("paint", 0);
    VkQueryPool times = make_queries(commands, VK_QUERY_TYPE_TIMESTAMP);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, times, 0);
    finish(first, commands);
    read_queries(times, 1, &(uint64_t){0});
}

static void invalid(void) {
    finish(first, dispatching("invalid", 0));
    CHECK(wait_for_point(make_semaphore(VK_SEMAPHORE_TYPE_TIMELINE), 1, UINT64_MAX));
}

static void stray(void) {
    finish(first, dispatching("poke", 0x123400000));
    CHECK(vkQueueWaitIdle(first.handle));
}

// Until somebody else zeroes the buffer's second word.
static void endless(void) {
    struct buffer data = make_buffer("data", 64);
    VkBufferDeviceAddressInfo info = INFO(BUFFER_DEVICE_ADDRESS_INFO, NULL, data.handle);
    await(finish(first, dispatching("spin", vkGetBufferDeviceAddress(device, &info))));
    print("data", data);
}

int main(int count, char **arguments) {
    shader_folder = arguments[1];
    start(VK_API_VERSION_1_2, 1, (const char *[]){"VK_KHR_push_descriptor"}, NULL);
    one_buffer = SET_LAYOUT(0, STORAGE);
    scale = make_pipeline("scale", "scaling", 1, &one_buffer);
#define SCENARIO(name) if (!strcmp(arguments[index], #name)) name();
    for (int index = 2; index < count; index++) {
        SCENARIO(chain) SCENARIO(transfers) SCENARIO(descriptors) SCENARIO(timeline)
        SCENARIO(queries) SCENARIO(threads) SCENARIO(many) SCENARIO(overrun)
        SCENARIO(draw) SCENARIO(image) SCENARIO(invalid) SCENARIO(stray) SCENARIO(sparse)
        SCENARIO(endless)
    }
    CHECK(vkDeviceWaitIdle(device));
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
}
