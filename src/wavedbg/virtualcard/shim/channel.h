// The way to the card. The library decides nothing: it passes calls on, and copies what it is told.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/un.h>

#define EXPORT __attribute__((visibility("default")))

// As `Operation` in channel.py.
enum operation { LOOK_UP, OPEN, IOCTL, MAP, READ, WRITE, SEEK, LOCK, VULKAN };

struct words {
    uint64_t at[10];
};

// What the card answers, or minus an error number. `errno` is left as it was.
#define ask(operation, text, ...) ask_card(operation, text, (struct words){{__VA_ARGS__}})
int64_t ask_card(enum operation operation, const char *text, struct words words);

// Each of the card's descriptors is a socket whose other end has a name. The name stays with it
// through dup, fork and exec, and the card learns when the last copy is closed.
struct name {
    char text[sizeof ((struct sockaddr_un *)0)->sun_path];
};

bool is_ours(int descriptor, struct name *name);
