// What the functions that stand in front of libc's have in common.
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "channel.h"

// libc's own definition.
#define NEXT(function)                                    \
    ({                                                    \
        static typeof(&function) _Atomic next;            \
        if (!next) next = dlsym(RTLD_NEXT, #function);    \
        (typeof(&function))next;                          \
    })

// On 64-bit Linux the large-file variants are the same functions.
#define ALIAS(function, other) \
    __asm__(".globl " #other "\n.type " #other ", %function\n.set " #other ", " #function)

// An answer of the card's, as libc would return it.
static inline int64_t result(int64_t answer) {
    if (answer >= 0) return answer;
    errno = -answer;
    return -1;
}

#define DRM_MAJOR 226

static inline void make_node(struct stat *status, unsigned minor) {
    status->st_mode = S_IFCHR | 0666;
    status->st_rdev = makedev(DRM_MAJOR, minor);
}

// Correct what libc says of a descriptor, if it is the card's.
void describe(int descriptor, struct stat *status);
