// Letting wavedbg hear the ioctls with which a program makes, maps and submits on a card.

#include <drm/amdgpu_drm.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "hooks.h"

#define MOST_DESCRIPTORS (1 << 20)

enum { GO_ON, DONE };  // answers to "before", as in tap.py

// Held from asking until the kernel has answered. So while a dispatch is stopped, the program's
// other threads can neither start waves beside it nor unmap its memory.
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

// The process that has given wavedbg a copy of each descriptor. A child of vfork shares this.
static pid_t _Atomic lenders[MOST_DESCRIPTORS];

static bool is(unsigned long request, unsigned long which) {
    return _IOC_TYPE(request) == _IOC_TYPE(which) && _IOC_NR(request) == _IOC_NR(which);
}

static void lend(int descriptor) {
    int post = ask(OPEN, "", descriptor);
    if (post < 0) return;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {};
    struct msghdr message = {
        .msg_iov = &(struct iovec){"", 1}, .msg_iovlen = 1,
        .msg_control = control, .msg_controllen = sizeof control,
    };
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    *rights = (struct cmsghdr){CMSG_LEN(sizeof descriptor), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
    if (sendmsg(post, &message, MSG_NOSIGNAL) > 0) lenders[descriptor] = getpid();
    close(post);
}

EXPORT int ioctl(int descriptor, unsigned long request, ...) {
    va_list rest;
    va_start(rest);
    uintptr_t argument = va_arg(rest, uintptr_t);
    va_end(rest);
    bool submits = is(request, DRM_IOCTL_AMDGPU_CS);
    bool asks = submits || is(request, DRM_IOCTL_AMDGPU_GEM_CREATE);
    bool tells = is(request, DRM_IOCTL_AMDGPU_GEM_VA) || is(request, DRM_IOCTL_GEM_CLOSE);
    if (!(asks || tells) || (unsigned)descriptor >= MOST_DESCRIPTORS)
        return NEXT(ioctl)(descriptor, request, argument);

    pthread_mutex_lock(&turn);
    if (lenders[descriptor] != getpid()) lend(descriptor);
    int64_t answer = asks ? ask(IOCTL, "before", descriptor, request, argument) : GO_ON;
    int outcome = 0;
    if (answer < 0 && submits) {  // once wavedbg has gone, all else still works
        outcome = result(answer);
    } else if (answer != DONE) {
        do outcome = NEXT(ioctl)(descriptor, request, argument);
        while (outcome && (errno == EINTR || errno == EAGAIN));  // or we would be asked twice
    }
    if (tells && !outcome) ask(IOCTL, "after", descriptor, request, argument);
    pthread_mutex_unlock(&turn);
    return outcome;
}

EXPORT int close(int descriptor) {
    pid_t lender = (unsigned)descriptor < MOST_DESCRIPTORS ? lenders[descriptor] : 0;
    if (lender && lender == getpid()) {
        lenders[descriptor] = 0;
        ask(IOCTL, "close", descriptor);
    }
    return NEXT(close)(descriptor);
}

// After channel.c's, whose variable is for a virtual card that may be further down.
__attribute__((constructor)) static void attach_to_tap(void) {
    wavedbg_attach(getenv("WAVEDBG_TAP") ?: "");
}
