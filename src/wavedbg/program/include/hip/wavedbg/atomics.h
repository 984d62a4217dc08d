// Atomic functions. All are relaxed; the suffixes _block and _system change the scope.
#pragma once
#include "qualifiers.h"

#define __WD_FETCH(name, op, T, suffix, scope)                                  \
  __WD_INLINE T name##suffix(T *address, T value) {                             \
    return __scoped_atomic_fetch_##op(address, value, __ATOMIC_RELAXED, scope); \
  }

#define __WD_COMPARE_AND_SWAP(T, suffix, scope)                                           \
  __WD_INLINE T atomicCAS##suffix(T *address, T expected, T value) {                      \
    __scoped_atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_RELAXED, \
                                     __ATOMIC_RELAXED, scope);                            \
    return expected;                                                                      \
  }

#define __WD_NUMBER_ATOMICS(T, suffix, scope)                                   \
  __WD_FETCH(atomicAdd, add, T, suffix, scope)                                  \
  __WD_FETCH(atomicSub, sub, T, suffix, scope)                                  \
  __WD_FETCH(atomicMin, min, T, suffix, scope)                                  \
  __WD_FETCH(atomicMax, max, T, suffix, scope)                                  \
  __WD_COMPARE_AND_SWAP(T, suffix, scope)                                       \
  __WD_INLINE T atomicExch##suffix(T *address, T value) {                       \
    __scoped_atomic_exchange(address, &value, &value, __ATOMIC_RELAXED, scope); \
    return value;                                                               \
  }

#define __WD_INTEGER_ATOMICS(T, suffix, scope) \
  __WD_NUMBER_ATOMICS(T, suffix, scope)        \
  __WD_FETCH(atomicAnd, and, T, suffix, scope) \
  __WD_FETCH(atomicOr, or, T, suffix, scope)   \
  __WD_FETCH(atomicXor, xor, T, suffix, scope)

#define __WD_ATOMICS(suffix, scope, scope_name)                                         \
  __WD_INTEGER_ATOMICS(int, suffix, scope)                                              \
  __WD_INTEGER_ATOMICS(unsigned, suffix, scope)                                         \
  __WD_INTEGER_ATOMICS(long, suffix, scope)                                             \
  __WD_INTEGER_ATOMICS(unsigned long, suffix, scope)                                    \
  __WD_INTEGER_ATOMICS(long long, suffix, scope)                                        \
  __WD_INTEGER_ATOMICS(unsigned long long, suffix, scope)                               \
  __WD_NUMBER_ATOMICS(float, suffix, scope)                                             \
  __WD_NUMBER_ATOMICS(double, suffix, scope)                                            \
  __WD_COMPARE_AND_SWAP(unsigned short, suffix, scope)                                  \
  __WD_INLINE unsigned atomicInc##suffix(unsigned *address, unsigned limit) {           \
    return __builtin_amdgcn_atomic_inc32(address, limit, __ATOMIC_RELAXED, scope_name); \
  }                                                                                     \
  __WD_INLINE unsigned atomicDec##suffix(unsigned *address, unsigned limit) {           \
    return __builtin_amdgcn_atomic_dec32(address, limit, __ATOMIC_RELAXED, scope_name); \
  }

__WD_ATOMICS(_block, __MEMORY_SCOPE_WRKGRP, "workgroup")
__WD_ATOMICS(, __MEMORY_SCOPE_DEVICE, "agent")
__WD_ATOMICS(_system, __MEMORY_SCOPE_SYSTEM, "")

__WD_FETCH(safeAtomicAdd, add, float, , __MEMORY_SCOPE_DEVICE)
__WD_FETCH(safeAtomicAdd, add, double, , __MEMORY_SCOPE_DEVICE)
__WD_FETCH(unsafeAtomicAdd, add, float, , __MEMORY_SCOPE_DEVICE)
__WD_FETCH(unsafeAtomicAdd, add, double, , __MEMORY_SCOPE_DEVICE)
__WD_INLINE void atomicAddNoRet(float *address, float value) { atomicAdd(address, value); }
