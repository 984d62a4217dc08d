// Tags: small writes to a buffer of the layer's, which RADV turns into WRITE_DATA packets. They
// travel with the commands, so they hold however a command buffer is nested, reset or submitted.

#include <stddef.h>
#include <string.h>

#include "layer.h"

// As `_TAG` in hosts/vulkan/commands.py. From 1024 bytes on RADV would use a copy instead.
struct tag {
    char name[40];
    word first, second;
    char data[768];
};

static void record(word commands, struct tag *tag, size_t data_size) {
    size_t size = offsetof(struct tag, data) + data_size;
    PASS_ON(vkCmdUpdateBuffer, commands, owner_of(commands)->tag_buffer, 0, size, (word)tag);
}

#define TAG(commands, ...) record(commands, &(struct tag){__VA_ARGS__}, 0)

// The driver's own dispatches are those outside such a pair.
#define BRACKET(name)               \
    HOOK(name) {                    \
        TAG(a, "dispatch", true);   \
        owner_of(a)->name(ALL);     \
        TAG(a, "dispatch", false);  \
        return SUCCESS;             \
    }
DISPATCHES(BRACKET)

#define REFUSE(name) \
    HOOK(name) { return TAG(a, #name), owner_of(a)->name(ALL); }
UNSUPPORTED(REFUSE)

// The card reads the descriptors now, and gives them a number.
#define PUSH(name)                                      \
    HOOK(name) {                                        \
        int64_t number = ask(VULKAN, #name, ALL);       \
        if (number > 0) TAG(a, "descriptors", number);  \
        return owner_of(a)->name(ALL);                  \
    }
PUSHED(PUSH)

HOOK(vkCmdBindPipeline) {
    if ((uint32_t)b == BIND_POINT_COMPUTE) TAG(a, "pipeline", c);
    return owner_of(a)->vkCmdBindPipeline(ALL);
}

static void tag_sets(word commands, const struct sets_info *info) {
    struct tag tag = {"sets", info->first, info->count};
    size_t sets = info->count * sizeof *info->sets;
    size_t offsets = info->offset_count * sizeof *info->offsets;
    if (!(info->stages & STAGE_COMPUTE) || sets + offsets > sizeof tag.data) return;
    memcpy(tag.data, info->sets, sets);
    if (offsets) memcpy(tag.data + sets, info->offsets, offsets);
    record(commands, &tag, sets + offsets);
}

HOOK(vkCmdBindDescriptorSets) {
    uint32_t stages = (uint32_t)b == BIND_POINT_COMPUTE ? STAGE_COMPUTE : 0;
    tag_sets(a, &(struct sets_info){{}, stages, c, d, e, (word *)f, g, (uint32_t *)h});
    return owner_of(a)->vkCmdBindDescriptorSets(ALL);
}

HOOK(vkCmdBindDescriptorSets2) {
    tag_sets(a, (struct sets_info *)b);
    return owner_of(a)->vkCmdBindDescriptorSets2(ALL);
}

static void tag_constants(word commands, const struct constants_info *info) {
    struct tag tag = {"constants", info->offset};
    if (!(info->stages & STAGE_COMPUTE) || info->size > sizeof tag.data) return;
    memcpy(tag.data, info->values, info->size);
    record(commands, &tag, info->size);
}

HOOK(vkCmdPushConstants) {
    tag_constants(a, &(struct constants_info){{}, b, c, d, e, (void *)f});
    return owner_of(a)->vkCmdPushConstants(ALL);
}

HOOK(vkCmdPushConstants2) {
    tag_constants(a, (struct constants_info *)b);
    return owner_of(a)->vkCmdPushConstants2(ALL);
}
