// Atomic functions: those of OpenCL C 1.x on plain integers, and those of 2.0 on atomic types.
#pragma once
#include "overloads.h"

#define __WD_RELAXED __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE

#define __WD_OLD_FETCH(prefix, space, T, op)                   \
  __WD_BUILTIN T prefix##_##op(volatile space T *p, T value) { \
    return __scoped_atomic_fetch_##op(p, value, __WD_RELAXED); \
  }

#define __WD_OLD_ATOMICS_IN(prefix, space, T)                                        \
  __WD_OLD_FETCH(prefix, space, T, add)                                              \
  __WD_OLD_FETCH(prefix, space, T, sub)                                              \
  __WD_OLD_FETCH(prefix, space, T, min)                                              \
  __WD_OLD_FETCH(prefix, space, T, max)                                              \
  __WD_OLD_FETCH(prefix, space, T, and)                                              \
  __WD_OLD_FETCH(prefix, space, T, or)                                               \
  __WD_OLD_FETCH(prefix, space, T, xor)                                              \
  __WD_BUILTIN T prefix##_xchg(volatile space T *p, T value) {                       \
    return __scoped_atomic_exchange_n(p, value, __WD_RELAXED);                       \
  }                                                                                  \
  __WD_BUILTIN T prefix##_inc(volatile space T *p) { return prefix##_add(p, (T)1); } \
  __WD_BUILTIN T prefix##_dec(volatile space T *p) { return prefix##_sub(p, (T)1); } \
  __WD_BUILTIN T prefix##_cmpxchg(volatile space T *p, T expected, T value) {        \
    __scoped_atomic_compare_exchange_n(p, &expected, value, false, __ATOMIC_RELAXED, \
                                       __WD_RELAXED);                                \
    return expected;                                                                 \
  }

#define __WD_OLD_ATOMICS(prefix, T) \
  __WD_OLD_ATOMICS_IN(prefix, __global, T) __WD_OLD_ATOMICS_IN(prefix, __local, T)

__WD_OLD_ATOMICS(atomic, int)
__WD_OLD_ATOMICS(atomic, uint)
__WD_OLD_ATOMICS(atom, int)
__WD_OLD_ATOMICS(atom, uint)
__WD_OLD_ATOMICS(atom, long)
__WD_OLD_ATOMICS(atom, ulong)

#define __WD_FLOAT_EXCHANGE(space)                                        \
  __WD_BUILTIN float atomic_xchg(volatile space float *p, float value) {  \
    return as_float(atomic_xchg((volatile space int *)p, as_int(value))); \
  }
__WD_FLOAT_EXCHANGE(__global)
__WD_FLOAT_EXCHANGE(__local)

#if __OPENCL_C_VERSION__ >= 200
// These are macros because clang's builtins already take any atomic type in any address space,
// and because an order or scope stays a constant at -O0 only if it is passed directly.

#define __WD_FIRST(first, ...) first
#define __WD_SECOND(first, second, ...) second
// The arguments `order` or `order, scope`, with the scope filled in.
#define __WD_SCOPED(...) __WD_FIRST(__VA_ARGS__, ), __WD_SECOND(__VA_ARGS__, memory_scope_device, )

#define atomic_init(p, value) __opencl_atomic_init(p, value)
#define atomic_load_explicit(p, ...) __opencl_atomic_load(p, __WD_SCOPED(__VA_ARGS__))
#define atomic_load(p) atomic_load_explicit(p, memory_order_seq_cst)

#define __WD_ATOMIC(op, p, value, ...) __opencl_atomic_##op(p, value, __WD_SCOPED(__VA_ARGS__))
#define atomic_store_explicit(...) __WD_ATOMIC(store, __VA_ARGS__)
#define atomic_exchange_explicit(...) __WD_ATOMIC(exchange, __VA_ARGS__)
#define atomic_fetch_add_explicit(...) __WD_ATOMIC(fetch_add, __VA_ARGS__)
#define atomic_fetch_sub_explicit(...) __WD_ATOMIC(fetch_sub, __VA_ARGS__)
#define atomic_fetch_min_explicit(...) __WD_ATOMIC(fetch_min, __VA_ARGS__)
#define atomic_fetch_max_explicit(...) __WD_ATOMIC(fetch_max, __VA_ARGS__)
#define atomic_fetch_and_explicit(...) __WD_ATOMIC(fetch_and, __VA_ARGS__)
#define atomic_fetch_or_explicit(...) __WD_ATOMIC(fetch_or, __VA_ARGS__)
#define atomic_fetch_xor_explicit(...) __WD_ATOMIC(fetch_xor, __VA_ARGS__)

#define atomic_store(p, value) __WD_ATOMIC(store, p, value, memory_order_seq_cst)
#define atomic_exchange(p, value) __WD_ATOMIC(exchange, p, value, memory_order_seq_cst)
#define atomic_fetch_add(p, value) __WD_ATOMIC(fetch_add, p, value, memory_order_seq_cst)
#define atomic_fetch_sub(p, value) __WD_ATOMIC(fetch_sub, p, value, memory_order_seq_cst)
#define atomic_fetch_min(p, value) __WD_ATOMIC(fetch_min, p, value, memory_order_seq_cst)
#define atomic_fetch_max(p, value) __WD_ATOMIC(fetch_max, p, value, memory_order_seq_cst)
#define atomic_fetch_and(p, value) __WD_ATOMIC(fetch_and, p, value, memory_order_seq_cst)
#define atomic_fetch_or(p, value) __WD_ATOMIC(fetch_or, p, value, memory_order_seq_cst)
#define atomic_fetch_xor(p, value) __WD_ATOMIC(fetch_xor, p, value, memory_order_seq_cst)

#define atomic_compare_exchange_strong_explicit(p, expected, value, success, ...) \
  __opencl_atomic_compare_exchange_strong(p, expected, value, success, __WD_SCOPED(__VA_ARGS__))
#define atomic_compare_exchange_strong(...) \
  atomic_compare_exchange_strong_explicit(__VA_ARGS__, memory_order_seq_cst, memory_order_seq_cst)
#define atomic_compare_exchange_weak_explicit(p, expected, value, success, ...) \
  __opencl_atomic_compare_exchange_weak(p, expected, value, success, __WD_SCOPED(__VA_ARGS__))
#define atomic_compare_exchange_weak(...) \
  atomic_compare_exchange_weak_explicit(__VA_ARGS__, memory_order_seq_cst, memory_order_seq_cst)

#define atomic_flag_test_and_set_explicit(p, ...) (__WD_ATOMIC(exchange, p, 1, __VA_ARGS__) != 0)
#define atomic_flag_test_and_set(p) (atomic_exchange(p, 1) != 0)
#define atomic_flag_clear_explicit(p, ...) __WD_ATOMIC(store, p, 0, __VA_ARGS__)
#define atomic_flag_clear(p) atomic_store(p, 0)
#endif
