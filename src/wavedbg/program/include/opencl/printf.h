// printf, and an assert like C's.
#pragma once
#include "../common/printf.h"

int printf(__constant const char *format, ...) __attribute__((format(printf, 1, 2)));

// The compiler adds the calls to this after it has dropped unused functions, so each printf
// mentions it. Kernels that never print then do not carry it.
__WD_ROUTINE __global char *__printf_alloc(uint bytes) { return __wd_reserve_record(bytes); }

__WD_INLINE void __wd_mention_allocator(bool never) {
  if (never) __printf_alloc(0);
}

#define printf(...) (__wd_mention_allocator(false), printf(__VA_ARGS__))

#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
#define assert(condition)                                                                       \
  ((condition) ? (void)0                                                                        \
               : (printf("%s:%d: assertion `%s' failed in work-item (%lu,%lu,%lu)\n", __FILE__, \
                         __LINE__, #condition, get_global_id(0), get_global_id(1),              \
                         get_global_id(2)),                                                     \
                  __builtin_trap()))
#endif
