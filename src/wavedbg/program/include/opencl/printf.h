// printf, and an assert like C's.
#pragma once
#include "../common/printf.h"

#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable  // needed before 1.2
int printf(__constant const char *format, ...);
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : disable

// The compiler adds the calls to this after it has dropped unused functions, so each printf
// mentions it. Kernels that never print then do not carry it.
__WD_ROUTINE __global char *__printf_alloc(uint bytes) { return __wd_reserve_record(bytes); }

__WD_INLINE void __wd_mention_allocator(bool never) {
  if (never) __printf_alloc(0);
}

// Pointers are passed as numbers, and the host looks strings up. Left to copy a string itself,
// LLVM 22 misplaces all later arguments if its length is a multiple of four.
#define __WD_IF_POINTER(x, then, otherwise) \
  __builtin_choose_expr(__builtin_classify_type(x) == __builtin_classify_type(""), then, otherwise)
#define __WD_PRINTABLE(x) __WD_IF_POINTER(x, (ulong)__WD_IF_POINTER(x, x, 0), x)

// A macro cannot call itself, so each argument leaves a call behind for the next rescan.
#define __WD_EACH_PRINTABLE(x, ...) \
  , __WD_PRINTABLE(x) __VA_OPT__(__WD_NEXT_PRINTABLE __WD_PARENTHESES(__VA_ARGS__))
#define __WD_NEXT_PRINTABLE() __WD_EACH_PRINTABLE
#define __WD_PARENTHESES ()
#define __WD_RESCAN1(...) __VA_ARGS__
#define __WD_RESCAN4(...) __WD_RESCAN1(__WD_RESCAN1(__WD_RESCAN1(__WD_RESCAN1(__VA_ARGS__))))
#define __WD_RESCAN16(...) __WD_RESCAN4(__WD_RESCAN4(__WD_RESCAN4(__WD_RESCAN4(__VA_ARGS__))))
#define __WD_RESCAN64(...) __WD_RESCAN16(__WD_RESCAN16(__WD_RESCAN16(__WD_RESCAN16(__VA_ARGS__))))

#define printf(format, ...)       \
  (__wd_mention_allocator(false), \
   printf(format __VA_OPT__(__WD_RESCAN64(__WD_EACH_PRINTABLE(__VA_ARGS__)))))

#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
#define assert(condition)                                                            \
  ((bool)(condition)                                                                 \
       ? (void)0                                                                     \
       : (printf("%s:%d: assertion `%s' failed in work-item (%lu,%lu,%lu)\n",        \
                 __FILE__, __LINE__, #condition, get_global_id(0), get_global_id(1), \
                 get_global_id(2)),                                                  \
          __builtin_trap()))
#endif
