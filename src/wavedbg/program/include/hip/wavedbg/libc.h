// The parts of the C and C++ libraries that device code may call, apart from maths.
#pragma once
#include "../../common/printf.h"
#include "launch.h"

extern "C" __device__ int printf(const char *format, ...);

// Clang calls this by name without counting that as a use. Being for inlining only (gnu_inline),
// it still leaves nothing behind in code that never prints.
extern "C" __attribute__((used, gnu_inline))
__WD_METHOD __WD_GLOBAL char *__printf_alloc(unsigned bytes) {
  return __wd_reserve_record(bytes);
}

[[noreturn]] __WD_INLINE void abort() { __builtin_trap(); }
[[noreturn]] __WD_INLINE void __trap() { __builtin_trap(); }

__attribute__((noinline, cold))
__WD_ROUTINE void __wd_report_assertion(const char *condition, const char *file, unsigned line) {
  printf("%s:%u: assertion `%s' failed in block (%u,%u,%u), thread (%u,%u,%u)\n", file, line,
         condition, blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z);
}

// The host's assert macro calls this. The trap is inlined, so that it is on the assert's line.
[[noreturn]] __WD_INLINE void __assert_fail(const char *condition, const char *file, unsigned line,
                                            const char *) {
  __wd_report_assertion(condition, file, line);
  __builtin_trap();
}

__WD_INLINE void *memcpy(void *to, const void *from, __SIZE_TYPE__ bytes) {
  return __builtin_memcpy(to, from, bytes);
}

__WD_INLINE void *memmove(void *to, const void *from, __SIZE_TYPE__ bytes) {
  return __builtin_memmove(to, from, bytes);
}

__WD_INLINE void *memset(void *to, int byte, __SIZE_TYPE__ bytes) {
  return __builtin_memset(to, byte, bytes);
}

__WD_METHOD void *operator new(__SIZE_TYPE__, void *place) noexcept { return place; }
__WD_METHOD void *operator new[](__SIZE_TYPE__, void *place) noexcept { return place; }

// What the table of an abstract class points to.
extern "C" __device__ inline __attribute__((nodebug)) void __cxa_pure_virtual() { abort(); }

// These differ only in the caches that they ask for.
template <class _Tp> __WD_METHOD _Tp __ldg(const _Tp *address) { return *address; }
template <class _Tp> __WD_METHOD _Tp __ldca(const _Tp *address) { return *address; }
template <class _Tp> __WD_METHOD _Tp __ldcg(const _Tp *address) { return *address; }
template <class _Tp> __WD_METHOD _Tp __ldcs(const _Tp *address) { return *address; }

__WD_INLINE long long clock64() { return __builtin_readcyclecounter(); }
__WD_INLINE long long clock() { return clock64(); }
__WD_INLINE long long wall_clock64() { return __builtin_readsteadycounter(); }
