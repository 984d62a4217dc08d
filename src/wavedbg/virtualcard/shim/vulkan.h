// The little of Vulkan that the layer itself reads. The card decodes the rest.
#pragma once

#include <stdint.h>

// Every argument that the layer passes on is a handle, a pointer or an integer, and travels in a
// whole word. So one type of function serves for all, and extra arguments do no harm.
typedef uint64_t word;
typedef int32_t (*command)(word, word, word, word, word, word, word, word);
typedef command (*finder)(word handle, const char *name);

enum { SUCCESS = 0, NOT_READY = 1, TIMEOUT = 2 };
enum { OUT_OF_HOST_MEMORY = -1, DEVICE_LOST = -4, INCOMPATIBLE_DRIVER = -9 };

enum {
    MEMORY_ALLOCATE_INFO = 5,
    BUFFER_CREATE_INFO = 12,
    SHADER_MODULE_CREATE_INFO = 16,
    LOADER_INSTANCE_CREATE_INFO = 47,
    LOADER_DEVICE_CREATE_INFO = 48,
    BUFFER_DEVICE_ADDRESS_INFO = 1000244001,
    PIPELINE_CREATE_FLAGS_2_CREATE_INFO = 1000470005,
};

enum {
    BIND_POINT_COMPUTE = 1,
    STAGE_COMPUTE = 0x20,
    SPARSE_BINDING = 1,
    TRANSFER_DESTINATION = 2,
    DISABLE_OPTIMIZATION = 1,
    QUERY_RESULT_WAIT = 2,
};

struct header {
    uint32_t type;
    struct header *next;
};

struct loader_info {
    struct header header;
    uint32_t function;  // 0 for the one that has the link
    struct link {
        struct link *next;
        finder instance_function, device_function;
    } *link;
};

struct layer_interface {
    struct header header;
    uint32_t version;
    finder instance_function, device_function, physical_device_function;
};

struct device_info {
    struct header header;
    uint32_t flags, queue_count;
    const void *queues;
    uint32_t layer_count;
    const void *layers;
    uint32_t extension_count;
    const char **extensions;
    const void *features;
};

struct buffer_info {
    struct header header;
    uint32_t flags;
    uint64_t size;
    uint32_t usage, sharing, family_count;
    const void *families;
};

struct memory_requirements {
    uint64_t size, alignment;
    uint32_t types;
};

struct allocation_info {
    struct header header;
    uint64_t size;
    uint32_t type;
};

struct one_word_info {
    struct header header;
    word value;
};

struct binding_info {
    struct header header;
    word buffer, memory, offset;
};

struct module_info {
    struct header header;
    uint32_t flags;
    uint64_t size;
    void *code;
};

struct pipeline_info {
    struct header header;
    uint32_t flags;
    struct {
        struct header header;
        uint32_t flags, stage;
        word module;
        const void *name, *specialization;
    } stage;
    word layout, base;
    int32_t base_index;
};

struct sets_info {
    struct header header;
    uint32_t stages;
    word layout;
    uint32_t first, count;
    const word *sets;
    uint32_t offset_count;
    const uint32_t *offsets;
};

struct constants_info {
    struct header header;
    word layout;
    uint32_t stages, offset, size;
    const void *values;
};
