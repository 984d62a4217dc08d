// Sub-group and work-group functions. A sub-group is a wave.
#pragma once
#include "common.h"
#include "integer.h"
#include "work_item.h"

__WD_BUILTIN uint get_max_sub_group_size(void) {
  return min((uint)WAVEDBG_WAVE_SIZE, __wd_flat_group_size());
}

__WD_BUILTIN uint get_sub_group_local_id(void) { return __wd_lane(); }
__WD_BUILTIN uint get_sub_group_id(void) { return get_local_linear_id() / WAVEDBG_WAVE_SIZE; }

__WD_BUILTIN uint get_num_sub_groups(void) {
  return (__wd_local_count() + WAVEDBG_WAVE_SIZE - 1) / WAVEDBG_WAVE_SIZE;
}

__WD_BUILTIN uint get_enqueued_num_sub_groups(void) {
  return (__wd_flat_group_size() + WAVEDBG_WAVE_SIZE - 1) / WAVEDBG_WAVE_SIZE;
}

__WD_BUILTIN uint get_sub_group_size(void) {
  return min((uint)WAVEDBG_WAVE_SIZE, __wd_local_count() - get_sub_group_id() * WAVEDBG_WAVE_SIZE);
}

__WD_BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) { __wd_wave_barrier(); }

__WD_BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
  __wd_release(scope);
  __wd_wave_barrier();
  __wd_acquire(scope);
}

__WD_BUILTIN int sub_group_any(int predicate) { return __wd_ballot(predicate) != 0; }
__WD_BUILTIN int sub_group_all(int predicate) { return __wd_ballot(!predicate) == 0; }

#define __WD_SUB_GROUP_SHUFFLES(T, I, U)                                                    \
  __WD_BUILTIN T sub_group_shuffle(T x, uint lane) {                                        \
    ulong bits = __builtin_astype(x, U), moved = __wd_read_lane(bits, lane);                \
    if (sizeof(T) > 4) moved |= (ulong)__wd_read_lane(bits >> 32, lane) << 32;              \
    return __builtin_astype((U)moved, T);                                                   \
  }                                                                                         \
  __WD_BUILTIN T sub_group_broadcast(T x, uint lane) { return sub_group_shuffle(x, lane); } \
  __WD_BUILTIN T sub_group_shuffle_xor(T x, uint bits) {                                    \
    return sub_group_shuffle(x, __wd_lane() ^ bits);                                        \
  }                                                                                         \
  __WD_BUILTIN T sub_group_shuffle_up(T x, uint delta) {                                    \
    return sub_group_shuffle(x, __wd_lane() >= delta ? __wd_lane() - delta : __wd_lane());  \
  }                                                                                         \
  __WD_BUILTIN T sub_group_shuffle_down(T x, uint delta) {                                  \
    return sub_group_shuffle(x, min(__wd_lane() + delta, get_sub_group_size() - 1));        \
  }
__WD_NUMBERS(__WD_ONCE, __WD_SUB_GROUP_SHUFFLES)

// Only a kernel may declare local memory, and only a kernel that is `inline` stays out of the
// code object. It cannot return a pointer, so it writes one to the private address `result`.
extern inline __attribute__((gnu_inline, always_inline, nodebug))
__kernel void __wd_find_exchange(uint result) {
  __attribute__((nodebug)) __local ulong slots[1024 / WAVEDBG_WAVE_SIZE];
  *(__private uint *)result = (uint)slots;
}

// Local memory with room for one value from each wave.
__WD_INLINE __local void *__wd_exchange(void) {
  uint address;
  __wd_find_exchange((uint)(__private uint *)&address);
  return (__local void *)address;
}

#define __WD_SUM(a, b) (a + b)

#define __WD_SCANS(T, op, combine, identity)                                              \
  __WD_LONG_BUILTIN T sub_group_scan_inclusive_##op(T x) {                                \
    for (uint delta = 1; delta < WAVEDBG_WAVE_SIZE; delta *= 2) {                         \
      T before = sub_group_shuffle_up(x, delta);                                          \
      if (__wd_lane() >= delta) x = combine(before, x);                                   \
    }                                                                                     \
    return x;                                                                             \
  }                                                                                       \
  __WD_LONG_BUILTIN T sub_group_scan_exclusive_##op(T x) {                                \
    T before = sub_group_shuffle_up(sub_group_scan_inclusive_##op(x), 1);                 \
    return __wd_lane() ? before : identity;                                               \
  }                                                                                       \
  __WD_LONG_BUILTIN T sub_group_reduce_##op(T x) {                                        \
    return sub_group_shuffle(sub_group_scan_inclusive_##op(x), get_sub_group_size() - 1); \
  }                                                                                       \
  /* The total over the first `waves` sub-groups. */                                      \
  __WD_BUILTIN T __wd_first_waves_##op(T x, uint waves) {                                 \
    __local T *totals = (__local T *)__wd_exchange();                                     \
    T own = sub_group_reduce_##op(x), total = identity;                                   \
    if (__wd_lane() == 0) totals[get_sub_group_id()] = own;                               \
    __wd_group_barrier();                                                                 \
    for (uint wave = 0; wave < waves; wave++) total = combine(total, totals[wave]);       \
    __wd_group_barrier();                                                                 \
    return total;                                                                         \
  }                                                                                       \
  __WD_BUILTIN T work_group_reduce_##op(T x) {                                            \
    return __wd_first_waves_##op(x, get_num_sub_groups());                                \
  }                                                                                       \
  __WD_BUILTIN T work_group_scan_inclusive_##op(T x) {                                    \
    T before = __wd_first_waves_##op(x, get_sub_group_id());                              \
    return combine(before, sub_group_scan_inclusive_##op(x));                             \
  }                                                                                       \
  __WD_BUILTIN T work_group_scan_exclusive_##op(T x) {                                    \
    T before = __wd_first_waves_##op(x, get_sub_group_id());                              \
    return combine(before, sub_group_scan_exclusive_##op(x));                             \
  }

#define __WD_COLLECTIVES(T, lowest, highest)                                                 \
  __WD_SCANS(T, add, __WD_SUM, 0)                                                            \
  __WD_SCANS(T, min, min, highest)                                                           \
  __WD_SCANS(T, max, max, lowest)                                                            \
  __WD_BUILTIN T work_group_broadcast(T value, size_t x, size_t y, size_t z) {               \
    __local T *slot = (__local T *)__wd_exchange();                                          \
    if (get_local_id(0) == x && get_local_id(1) == y && get_local_id(2) == z) *slot = value; \
    __wd_group_barrier();                                                                    \
    value = *slot;                                                                           \
    __wd_group_barrier();                                                                    \
    return value;                                                                            \
  }                                                                                          \
  __WD_BUILTIN T work_group_broadcast(T value, size_t x, size_t y) {                         \
    return work_group_broadcast(value, x, y, 0);                                             \
  }                                                                                          \
  __WD_BUILTIN T work_group_broadcast(T value, size_t x) {                                   \
    return work_group_broadcast(value, x, 0, 0);                                             \
  }

__WD_COLLECTIVES(int, INT_MIN, INT_MAX)
__WD_COLLECTIVES(uint, 0, UINT_MAX)
__WD_COLLECTIVES(long, LONG_MIN, LONG_MAX)
__WD_COLLECTIVES(ulong, 0, ULONG_MAX)
#if __FINITE_MATH_ONLY__  // where to compute with an infinity is undefined
__WD_COLLECTIVES(half, -HALF_MAX, HALF_MAX)
__WD_COLLECTIVES(float, -FLT_MAX, FLT_MAX)
__WD_COLLECTIVES(double, -DBL_MAX, DBL_MAX)
#else
__WD_COLLECTIVES(half, -INFINITY, INFINITY)
__WD_COLLECTIVES(float, -INFINITY, INFINITY)
__WD_COLLECTIVES(double, -INFINITY, INFINITY)
#endif

__WD_BUILTIN int work_group_any(int predicate) { return work_group_reduce_max(predicate != 0); }
__WD_BUILTIN int work_group_all(int predicate) { return work_group_reduce_min(predicate != 0); }
