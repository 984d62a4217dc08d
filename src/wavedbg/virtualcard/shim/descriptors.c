// Calls on a descriptor go to the card if the card made it.

#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hooks.h"

#define AT_POSITION UINT64_MAX

// A device's name ends in its minor number.
void describe(int descriptor, struct stat *status) {
    struct name name;
    if (!S_ISSOCK(status->st_mode) || !is_ours(descriptor, &name)) return;
    const char *minor = strchr(name.text, ':');
    if (minor) make_node(status, atoi(minor + 1));
    else status->st_mode = S_IFREG | 0600;
}

EXPORT int fstat(int descriptor, struct stat *status) {
    return fstatat(descriptor, "", status, AT_EMPTY_PATH);
}

EXPORT int ioctl(int descriptor, unsigned long request, ...) {
    va_list rest;
    va_start(rest);
    uintptr_t argument = va_arg(rest, uintptr_t);
    va_end(rest);
    struct name name;
    if (request == FIOCLEX || request == FIONCLEX || !is_ours(descriptor, &name))
        return NEXT(ioctl)(descriptor, request, argument);
    return result(ask(IOCTL, name.text, (uint32_t)request, argument));
}

// Allocators call this before dlsym can work, so it makes the system call itself.
EXPORT void *mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t at) {
    struct name name;
    if (flags & MAP_ANONYMOUS || !is_ours(descriptor, &name))
        return (void *)syscall(SYS_mmap, address, size, protection, flags, descriptor, at);
    int memory = result(ask(MAP, name.text, at, size, flags, (uintptr_t)&at));
    if (memory < 0) return MAP_FAILED;
    void *mapped = (void *)syscall(SYS_mmap, address, size, protection, flags, memory, at);
    close(memory);
    return mapped;
}

EXPORT ssize_t read(int descriptor, void *data, size_t size) {
    struct name name;
    if (!is_ours(descriptor, &name)) return NEXT(read)(descriptor, data, size);
    return result(ask(READ, name.text, (uintptr_t)data, size, AT_POSITION));
}

EXPORT ssize_t write(int descriptor, const void *data, size_t size) {
    struct name name;
    if (!is_ours(descriptor, &name)) return NEXT(write)(descriptor, data, size);
    return result(ask(WRITE, name.text, (uintptr_t)data, size, AT_POSITION));
}

EXPORT ssize_t pread(int descriptor, void *data, size_t size, off_t at) {
    struct name name;
    if (at < 0 || !is_ours(descriptor, &name)) return NEXT(pread)(descriptor, data, size, at);
    return result(ask(READ, name.text, (uintptr_t)data, size, at));
}

EXPORT ssize_t pwrite(int descriptor, const void *data, size_t size, off_t at) {
    struct name name;
    if (at < 0 || !is_ours(descriptor, &name)) return NEXT(pwrite)(descriptor, data, size, at);
    return result(ask(WRITE, name.text, (uintptr_t)data, size, at));
}

EXPORT off_t lseek(int descriptor, off_t offset, int whence) {
    struct name name;
    if (!is_ours(descriptor, &name)) return NEXT(lseek)(descriptor, offset, whence);
    return result(ask(SEEK, name.text, offset, whence));
}

// The card keeps an ordinary file open for each of its own, and lends it to be locked.
EXPORT int flock(int descriptor, int operation) {
    struct name name;
    if (!is_ours(descriptor, &name)) return NEXT(flock)(descriptor, operation);
    int lent = result(ask(LOCK, name.text));
    if (lent < 0) return -1;
    int outcome = NEXT(flock)(lent, operation);
    close(lent);
    return outcome;
}

ALIAS(fstat, fstat64);
ALIAS(mmap, mmap64);
ALIAS(pread, pread64);
ALIAS(pwrite, pwrite64);
ALIAS(lseek, lseek64);
