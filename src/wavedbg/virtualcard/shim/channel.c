#include "channel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NAME_PREFIX "wavedbg/"
#define POOL_SIZE 64

// What the card wants done before it answers. As `_Step` in channel.py.
struct step {
    enum : uint64_t { ANSWER, FETCH, STORE, GIVE, IDENTIFY, MEASURE } kind;
    uint64_t address;
    int64_t value;
};

// A call has a connection to itself, so that one that waits holds up no other thread.
struct connection {
    atomic_flag busy;
    int socket;
    pid_t process;  // 0 while there is no socket
    ino_t inode;
};

static struct connection pool[POOL_SIZE];
static struct sockaddr_un channel = {.sun_family = AF_UNIX};

static ino_t inode_of(int descriptor) {
    struct stat status;
    return syscall(SYS_fstat, descriptor, &status) ? 0 : status.st_ino;
}

// The program may have closed the socket, and have the same number for something else.
static bool is_open(const struct connection *connection) {
    return connection->process && inode_of(connection->socket) == connection->inode;
}

static void hang_up(struct connection *connection) {
    if (is_open(connection)) close(connection->socket);
    connection->process = 0;
}

static int dial(struct connection *connection) {
    if (connection->process == getpid() && is_open(connection)) return 0;
    hang_up(connection);
    int dialled = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), failed;
    if (dialled < 0) return -errno;
    do failed = connect(dialled, (struct sockaddr *)&channel, sizeof channel);
    while (failed && errno == EINTR);
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (failed || getsockopt(dialled, SOL_SOCKET, SO_PEERCRED, &peer, &size) ||
        peer.uid != geteuid()) {
        close(dialled);
        return -ENODEV;
    }
    connection->socket = dialled;
    connection->process = getpid();
    connection->inode = inode_of(dialled);
    return 0;
}

// The kernel does the copying, so a bad pointer is EFAULT, as it is for a real driver.
static int transfer(int socket, void *data, size_t size, bool sending) {
    while (size) {
        ssize_t done =
            sending ? send(socket, data, size, MSG_NOSIGNAL) : recv(socket, data, size, 0);
        if (done < 0 && errno == EINTR) continue;
        if (done <= 0) return done < 0 && errno == EFAULT ? -EFAULT : -ENODEV;
        data = (char *)data + done;
        size -= done;
    }
    return 0;
}

static int receive_step(int socket, struct step *step, int64_t *given) {
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct iovec vector = {step, sizeof *step};
    struct msghdr message = {
        .msg_iov = &vector, .msg_iovlen = 1,
        .msg_control = control, .msg_controllen = sizeof control,
    };
    ssize_t done;
    do done = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
    while (done < 0 && errno == EINTR);
    if (done <= 0) return -ENODEV;
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    *given = rights ? *(int *)CMSG_DATA(rights) : -EMFILE;
    return transfer(socket, (char *)step + done, sizeof *step - done, false);
}

static int obey(int socket, const struct step *step, int64_t given) {
    struct name name = {};
    switch (step->kind) {
    case FETCH:
    case STORE:
        return transfer(socket, (void *)step->address, step->value, step->kind == FETCH);
    case GIVE:
        if (given >= 0 && !(step->value & O_CLOEXEC)) fcntl(given, F_SETFD, 0);
        return transfer(socket, &given, sizeof given, true);
    case IDENTIFY:
        is_ours(step->value, &name);
        return transfer(socket, &name, sizeof name, true);
    case MEASURE:
        return transfer(socket, &(uint64_t){strlen((char *)step->address)}, sizeof(uint64_t), true);
    default:
        return -ENODEV;
    }
}

static int64_t converse(struct connection *connection, enum operation operation, const char *text,
                        struct words words) {
    struct {
        uint32_t operation, text_size;
        struct words words;
        char text[4096];
    } request;
    request.operation = operation;
    request.text_size = strnlen(text, sizeof request.text);
    request.words = words;
    memcpy(request.text, text, request.text_size);
    size_t size = sizeof request - sizeof request.text + request.text_size;

    int error = dial(connection);
    if (!error) error = transfer(connection->socket, &request, size, true);
    while (!error) {
        struct step step;
        int64_t given;
        if ((error = receive_step(connection->socket, &step, &given))) break;
        if (step.kind == ANSWER) return step.value;
        error = obey(connection->socket, &step, given);
    }
    hang_up(connection);
    return error;
}

int64_t ask_card(enum operation operation, const char *text, struct words words) {
    int saved = errno;
    struct connection spare = {}, *connection = &spare;
    for (int index = 0; index < POOL_SIZE && connection == &spare; index++)
        if (!atomic_flag_test_and_set(&pool[index].busy)) connection = &pool[index];
    int64_t answer = converse(connection, operation, text, words);
    atomic_flag_clear(&connection->busy);
    hang_up(&spare);
    errno = saved;
    return answer;
}

bool is_ours(int descriptor, struct name *name) {
    int saved = errno;
    struct sockaddr_un peer = {};
    socklen_t size = sizeof peer;
    bool ours = !getpeername(descriptor, (struct sockaddr *)&peer, &size) &&
                peer.sun_family == AF_UNIX && !peer.sun_path[0] &&
                !strncmp(peer.sun_path + 1, NAME_PREFIX, strlen(NAME_PREFIX));
    if (ours) {
        *name = (struct name){};
        memcpy(name->text, peer.sun_path + 1, sizeof peer.sun_path - 1);
    }
    errno = saved;
    return ours;
}

// Use the card that listens at `path` from now on.
EXPORT void wavedbg_attach(const char *path) {
    strncpy(channel.sun_path, path, sizeof channel.sun_path - 1);
    for (int index = 0; index < POOL_SIZE; index++) {
        if (atomic_flag_test_and_set(&pool[index].busy)) continue;
        hang_up(&pool[index]);
        atomic_flag_clear(&pool[index].busy);
    }
}

__attribute__((constructor)) static void attach_as_told(void) {
    const char *path = getenv("WAVEDBG_CARD");
    if (path) wavedbg_attach(path);
}
