// Telling the card of the program's objects, and the program of a lost device.

#include <stdlib.h>
#include <unistd.h>

#include "layer.h"

#define PATIENCE 100'000'000  // nanoseconds between asking whether the device is lost

#define ANNOUNCE(name) \
    HOOK(name) { return ask(VULKAN, #name, ALL), owner_of(a)->name(ALL); }
ANNOUNCED(ANNOUNCE)

#define REPORT(name)                                        \
    HOOK(name) {                                            \
        int32_t result = owner_of(a)->name(ALL);            \
        if (result == SUCCESS) ask(VULKAN, #name, ALL);     \
        return result;                                      \
    }
REPORTED(REPORT)

static void report_address(word device, word buffer) {
    ask(VULKAN, "buffer address", buffer, address_of(owner_of(device), buffer));
}

HOOK(vkCreateBuffer) {
    int32_t result = owner_of(a)->vkCreateBuffer(ALL);
    if (result) return result;
    ask(VULKAN, "vkCreateBuffer", ALL);
    if (((struct buffer_info *)b)->flags & SPARSE_BINDING) report_address(a, *(word *)d);
    return SUCCESS;
}

HOOK(vkBindBufferMemory) {
    int32_t result = owner_of(a)->vkBindBufferMemory(ALL);
    if (result == SUCCESS) report_address(a, b);
    return result;
}

HOOK(vkBindBufferMemory2) {
    int32_t result = owner_of(a)->vkBindBufferMemory2(ALL);
    for (uint32_t index = 0; result == SUCCESS && index < (uint32_t)b; index++)
        report_address(a, ((struct binding_info *)c)[index].buffer);
    return result;
}

// The card may have other SPIR-V compiled in place of the program's. It says how much, then what.
static int32_t create_pipeline(word device, word cache, struct pipeline_info info, word allocator,
                               word *pipeline) {
    word plan = 0;
    int64_t size = ask(VULKAN, "plan pipeline", (word)&info, (word)&plan);
    if (size < 0) return DEVICE_LOST;
    struct one_word_info flags = {{PIPELINE_CREATE_FLAGS_2_CREATE_INFO, info.header.next}};
    if (size) {
        struct module_info module = {{SHADER_MODULE_CREATE_INFO}, 0, size, malloc(size)};
        int32_t result = ask(VULKAN, "planned code", plan, (word)module.code) ? OUT_OF_HOST_MEMORY
            : PASS_ON(vkCreateShaderModule, device, (word)&module, 0, (word)&info.stage.module);
        free(module.code);
        if (result) return result;
        info.flags |= DISABLE_OPTIMIZATION;
        for (struct header *each = info.header.next; each; each = each->next) {
            if (each->type != flags.header.type) continue;
            flags.value = ((struct one_word_info *)each)->value | DISABLE_OPTIMIZATION;
            info.header.next = &flags.header;  // the first of its type is the one that counts
            break;
        }
    }
    int32_t result =
        PASS_ON(vkCreateComputePipelines, device, cache, 1, (word)&info, allocator, (word)pipeline);
    if (size) PASS_ON(vkDestroyShaderModule, device, info.stage.module);
    ask(VULKAN, "made pipeline", plan, result == SUCCESS ? *pipeline : 0);
    return result;
}

HOOK(vkCreateComputePipelines) {
    int32_t outcome = SUCCESS;
    for (uint32_t index = 0; index < (uint32_t)c; index++) {
        word *pipeline = (word *)f + index;
        *pipeline = 0;
        int32_t result = create_pipeline(a, b, ((struct pipeline_info *)d)[index], e, pipeline);
        if (outcome >= 0 && result) outcome = result;
    }
    return outcome;
}

// A card that no longer answers is lost too.
static int32_t unless_lost(word handle, int32_t result) {
    return ask(VULKAN, "is lost", (word)owner_of(handle)->key) ? DEVICE_LOST : result;
}

#define CHECK(name) \
    HOOK(name) { return unless_lost(a, owner_of(a)->name(ALL)); }
CHECKED(CHECK)

// What is waited for may never come once the device is lost, so wait a little at a time.
static int32_t wait_in_turns(command wait, struct words arguments, int timeout) {
    for (word remaining = arguments.at[timeout];; remaining -= PATIENCE) {
        arguments.at[timeout] = remaining < PATIENCE ? remaining : PATIENCE;
        int32_t result = unless_lost(arguments.at[0], call_with(wait, arguments));
        if (result != TIMEOUT || remaining <= PATIENCE) return result;
    }
}

HOOK(vkWaitForFences) {
    return wait_in_turns(owner_of(a)->vkWaitForFences, (struct words){{ALL}}, 4);
}

HOOK(vkWaitSemaphores) {
    return wait_in_turns(owner_of(a)->vkWaitSemaphores, (struct words){{ALL}}, 2);
}

HOOK(vkGetQueryPoolResults) {
    for (;; usleep(1000)) {
        word flags = h & ~QUERY_RESULT_WAIT;
        int32_t result = unless_lost(a, PASS_ON(vkGetQueryPoolResults, a, b, c, d, e, f, g, flags));
        if (result != NOT_READY || flags == h) return result;
    }
}
