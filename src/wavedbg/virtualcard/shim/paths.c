// Calls on a path go to the card if the path concerns a GPU, and then never reach the machine's.

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hooks.h"

// With a slash appended to the path, so that those that end in one match whole names.
static const char *const claimed[] = {
    "/dev/dri/",           "/dev/kfd/",
    "/dev/char/226:",      "/sys/dev/char/226:",
    "/sys/class/drm/",     "/sys/module/amdgpu/",
    "/sys/kernel/debug/",  "/sys/kernel/security/lockdown/",
    "/sys/devices/pcida7a:", "/sys/bus/pci/devices/da7a:",
    "/proc/cmdline/",
};

// Append the names in `path` to `plain`, which starts and ends with a slash.
static bool append(char plain[PATH_MAX], const char *path) {
    size_t end = strlen(plain);
    for (size_t size; *(path += strspn(path, "/")); path += size) {
        size = strcspn(path, "/");
        if (end + size + 2 > PATH_MAX) return false;
        if (size == 2 && !strncmp(path, "..", 2)) {
            if (end > 1) do end--; while (plain[end - 1] != '/');
        } else if (size > 1 || *path != '.') {
            memcpy(plain + end, path, size);
            end += size;
            plain[end++] = '/';
        }
    }
    plain[end] = 0;
    return true;
}

// Whether `path` is the card's. If so, `plain` spells it from the root.
static bool is_claimed(int folder, const char *path, char plain[PATH_MAX]) {
    if (!path || !*path) return false;
    strcpy(plain, "/");
    if (*path != '/') {
        char link[32] = "/proc/self/cwd", start[PATH_MAX] = "";
        if (folder != AT_FDCWD) snprintf(link, sizeof link, "/proc/self/fd/%d", folder);
        int saved = errno;
        syscall(SYS_readlinkat, AT_FDCWD, link, start, sizeof start - 1);
        errno = saved;
        append(plain, start);
    }
    if (!append(plain, path)) return false;
    for (size_t index = 0; index < sizeof claimed / sizeof *claimed; index++)
        if (!strncmp(plain, claimed[index], strlen(claimed[index]))) return true;
    return false;
}

struct place {
    const char *path;  // for libc
    int minor;         // of the device that it stands for, or 0
    char plain[PATH_MAX], mirrored[PATH_MAX];
};

// The card keeps an ordinary folder that mirrors its part of /dev and /sys.
static bool find(struct place *place, int folder, const char *path) {
    place->path = path;
    place->minor = 0;
    if (!is_claimed(folder, path, place->plain)) return true;
    place->path = place->mirrored;
    place->minor = result(ask(LOOK_UP, place->plain, (uintptr_t)place->mirrored, PATH_MAX));
    return place->minor >= 0;
}

EXPORT int openat(int folder, const char *path, int flags, ...) {
    va_list rest;
    va_start(rest);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    char plain[PATH_MAX];
    if (!is_claimed(folder, path, plain)) return NEXT(openat)(folder, path, flags, mode);
    return result(ask(OPEN, plain, flags));
}

EXPORT int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    return openat(AT_FDCWD, path, flags, mode);
}

// A stream's reads and writes stay inside libc, so they cannot reach a file that the card serves.
EXPORT FILE *fopen(const char *path, const char *mode) {
    struct place place;
    if (!find(&place, AT_FDCWD, path)) return NULL;
    if (place.path == path) return NEXT(fopen)(path, mode);
    if (place.minor || strstr(place.plain, "/debug/")) errno = ENOTSUP;
    else if (*mode != 'r' || strchr(mode, '+')) errno = EACCES;
    else return NEXT(fopen)(place.path, mode);
    return NULL;
}

EXPORT DIR *opendir(const char *path) {
    struct place place;
    return find(&place, AT_FDCWD, path) ? NEXT(opendir)(place.path) : NULL;
}

EXPORT int scandir(const char *path, struct dirent ***names, int (*filter)(const struct dirent *),
                   int (*compare)(const struct dirent **, const struct dirent **)) {
    struct place place;
    return find(&place, AT_FDCWD, path) ? NEXT(scandir)(place.path, names, filter, compare) : -1;
}

EXPORT int faccessat(int folder, const char *path, int mode, int flags) {
    struct place place;
    return find(&place, folder, path) ? NEXT(faccessat)(folder, place.path, mode, flags) : -1;
}

EXPORT int access(const char *path, int mode) {
    struct place place;
    return find(&place, AT_FDCWD, path) ? NEXT(access)(place.path, mode) : -1;
}

EXPORT ssize_t readlink(const char *path, char *target, size_t size) {
    struct place place;
    return find(&place, AT_FDCWD, path) ? NEXT(readlink)(place.path, target, size) : -1;
}

EXPORT char *realpath(const char *path, char *resolved) {
    struct place place;
    if (!find(&place, AT_FDCWD, path)) return NULL;
    // dlsym may find the realpath of glibc 2.2, which cannot allocate.
    char *whole = canonicalize_file_name(place.path);
    if (!whole) return NULL;
    if (place.path != path) {
        size_t mirror = strlen(place.mirrored) - (strlen(place.plain) - 1);
        memmove(whole, whole + mirror, strlen(whole + mirror) + 1);
    }
    if (!resolved) return whole;
    snprintf(resolved, PATH_MAX, "%s", whole);
    free(whole);
    return resolved;
}

EXPORT int fstatat(int folder, const char *path, struct stat *status, int flags) {
    struct place place;
    if (!find(&place, folder, path)) return -1;
    if (syscall(SYS_newfstatat, folder, place.path, status, flags)) return -1;
    if (place.minor && S_ISREG(status->st_mode)) make_node(status, place.minor);
    if (!path || !*path) describe(folder, status);
    return 0;
}

EXPORT int stat(const char *path, struct stat *status) {
    return fstatat(AT_FDCWD, path, status, 0);
}

EXPORT int lstat(const char *path, struct stat *status) {
    return fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

EXPORT int statx(int folder, const char *path, int flags, unsigned mask, struct statx *status) {
    struct place place;
    if (!find(&place, folder, path) || NEXT(statx)(folder, place.path, flags, mask, status))
        return -1;
    struct stat brief = {.st_mode = status->stx_mode};
    if (place.minor && S_ISREG(brief.st_mode)) make_node(&brief, place.minor);
    if (!path || !*path) describe(folder, &brief);
    if (brief.st_mode != status->stx_mode) {
        status->stx_mode = brief.st_mode;
        status->stx_rdev_major = major(brief.st_rdev);
        status->stx_rdev_minor = minor(brief.st_rdev);
    }
    return 0;
}

// What programs built against glibc 2.32 or earlier call.
EXPORT int __xstat64(int, const char *path, struct stat *status) { return stat(path, status); }
EXPORT int __lxstat64(int, const char *path, struct stat *status) { return lstat(path, status); }
EXPORT int __fxstat64(int, int file, struct stat *status) { return fstat(file, status); }

ALIAS(__xstat64, __xstat);
ALIAS(__lxstat64, __lxstat);
ALIAS(__fxstat64, __fxstat);
ALIAS(open, open64);
ALIAS(open, __open_2);
ALIAS(open, __open64_2);
ALIAS(openat, openat64);
ALIAS(openat, __openat_2);
ALIAS(openat, __openat64_2);
ALIAS(fopen, fopen64);
ALIAS(scandir, scandir64);
ALIAS(realpath, __realpath_chk);
ALIAS(fstatat, fstatat64);
ALIAS(stat, stat64);
ALIAS(lstat, lstat64);
