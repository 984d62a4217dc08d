// Joining Vulkan's chain of layers.

#include "layer.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define TAG_BUFFER_SIZE 1024

// Never freed, so that it can be read without a lock. A key that is used again is found first.
static struct owner *_Atomic owners;

struct owner *owner_of(word handle) {
    struct owner *owner = owners;
    while (owner->key != *(void **)handle) owner = owner->older;
    return owner;
}

static void enrol(struct owner *owner, word handle, finder find) {
    owner->key = *(void **)handle;
    owner->handle = handle;
    owner->find = find;
    owner->older = owners;
    while (!atomic_compare_exchange_weak(&owners, &owner->older, owner)) continue;
}

// The next layer's entry points. The list moves on, for that layer to find its own next.
static struct link follow_link(struct header *header, uint32_t type) {
    while (header->type != type || ((struct loader_info *)header)->function) header = header->next;
    struct loader_info *info = (struct loader_info *)header;
    struct link link = *info->link;
    info->link = link.next;
    return link;
}

static int32_t create_instance(struct header *info, word allocator, word *instance) {
    finder find = follow_link(info, LOADER_INSTANCE_CREATE_INFO).instance_function;
    struct owner *owner = calloc(1, sizeof *owner);
    if (!owner) return OUT_OF_HOST_MEMORY;
    int32_t result = CALL(find(0, "vkCreateInstance"), (word)info, allocator, (word)instance);
    if (result) {
        free(owner);
        return result;
    }
    enrol(owner, *instance, find);
    // Later on, the loader would answer this with the top of the chain.
    owner->vkEnumeratePhysicalDevices = find(*instance, "vkEnumeratePhysicalDevices");
    return SUCCESS;
}

static int32_t enumerate_devices(word instance, uint32_t *count, word devices) {
    int32_t result = PASS_ON(vkEnumeratePhysicalDevices, instance, (word)count, devices);
    if (!devices && (result < 0 || !*count)) ask(VULKAN, "no device");
    return result;
}

// RADV knows every buffer's address, whether or not the program has asked for that feature.
word address_of(struct owner *device, word buffer) {
    struct one_word_info info = {{BUFFER_DEVICE_ADDRESS_INFO}, buffer};
    return ((word(*)(word, void *))device->vkGetBufferDeviceAddress)(device->handle, &info);
}

static int32_t make_tag_buffer(struct owner *device) {
    word handle = device->handle, *buffer = &device->tag_buffer, *memory = &device->tag_memory;
    struct buffer_info info = {{BUFFER_CREATE_INFO}, 0, TAG_BUFFER_SIZE, TRANSFER_DESTINATION};
    int32_t result = CALL(device->vkCreateBuffer, handle, (word)&info, 0, (word)buffer);
    if (result) return result;
    struct memory_requirements needs;
    CALL(device->vkGetBufferMemoryRequirements, handle, *buffer, (word)&needs);
    uint32_t first_type = __builtin_ctz(needs.types);
    struct allocation_info wanted = {{MEMORY_ALLOCATE_INFO}, needs.size, first_type};
    result = CALL(device->vkAllocateMemory, handle, (word)&wanted, 0, (word)memory);
    return result ?: CALL(device->vkBindBufferMemory, handle, *buffer, *memory);
}

static command find_with_alias(struct owner *device, const char *name, const char *alias) {
    return device->find(device->handle, name) ?: device->find(device->handle, alias);
}

static int32_t create_device(word physical, struct device_info *given, word allocator, word *made) {
    struct link link = follow_link(&given->header, LOADER_DEVICE_CREATE_INFO);
    const char *extensions[given->extension_count + 1];
    for (uint32_t index = 0; index < given->extension_count; index++)
        extensions[index] = given->extensions[index];
    struct device_info info = *given;
    extensions[info.extension_count++] = "VK_KHR_buffer_device_address";
    info.extensions = extensions;

    struct owner *device = calloc(1, sizeof *device);
    if (!device) return OUT_OF_HOST_MEMORY;
    command next = link.instance_function(owner_of(physical)->handle, "vkCreateDevice");
    int32_t result = CALL(next, physical, (word)&info, allocator, (word)made);
    if (result) {
        free(device);
        return result;
    }
    enrol(device, *made, link.device_function);
#define FIND(name) device->name = find_with_alias(device, #name, #name "KHR");
    USED(FIND)
    if ((result = make_tag_buffer(device))) {
        CALL(on_vkDestroyDevice, *made, allocator);
        return result;
    }
    device->tag_address = address_of(device, device->tag_buffer);
    ask(VULKAN, "vkCreateDevice", (word)device->key, device->tag_address);
    return SUCCESS;
}

HOOK(vkDestroyDevice) {
    if (!a) return SUCCESS;
    ask(VULKAN, "vkDestroyDevice", owner_of(a)->tag_address);
    PASS_ON(vkDestroyBuffer, a, owner_of(a)->tag_buffer);
    PASS_ON(vkFreeMemory, a, owner_of(a)->tag_memory);
    return PASS_ON(vkDestroyDevice, a, b);
}

// Our function if we have one, and only if what comes after us has it too.
static command find_function(word handle, const char *name) {
    command next = handle ? owner_of(handle)->find(handle, name) : NULL;
#define MATCH(ours) \
    if (!strcmp(name, #ours) || !strcmp(name, #ours "KHR")) return on_##ours;
    if (next) { HOOKED(MATCH) }
    return next;
}

static command find_device_function(word device, const char *name) {
    if (!strcmp(name, "vkGetDeviceProcAddr")) return (command)find_device_function;
    return find_function(device, name);
}

static command find_instance_function(word instance, const char *name) {
    if (!strcmp(name, "vkGetInstanceProcAddr")) return (command)find_instance_function;
    if (!strcmp(name, "vkCreateInstance")) return (command)create_instance;
    if (!strcmp(name, "vkEnumeratePhysicalDevices")) return (command)enumerate_devices;
    if (!strcmp(name, "vkCreateDevice")) return (command)create_device;
    return find_device_function(instance, name);
}

EXPORT int32_t wavedbg_negotiate_layer(struct layer_interface *interface) {
    *interface = (struct layer_interface){
        interface->header, 2, find_instance_function, find_device_function,
    };
    return SUCCESS;
}

// When there is no RADV this library is named as the driver, so that the user can be told why.
EXPORT int32_t vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *) {
    ask(VULKAN, "no driver");
    return INCOMPATIBLE_DRIVER;
}
