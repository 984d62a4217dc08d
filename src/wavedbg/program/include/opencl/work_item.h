// Work-item functions, barriers and fences.
#pragma once
#include "../common/dispatch.h"
#include "overloads.h"

__WD_BUILTIN uint get_work_dim(void) { return __WD_GRID->__dimensions; }

// A call with a constant axis picks the overload for that axis, so that even at -O0 it is a few
// instructions. `value(axis, letter)` is the result on an axis, and `beyond` that past the third.
#define __WD_FOR_AXIS(name, value, number, letter)                                     \
  __WD_BUILTIN size_t name(uint axis) __attribute__((enable_if(axis == number, ""))) { \
    return value(number, letter);                                                      \
  }
#define __WD_BY_AXIS(name, value, beyond)                                            \
  __WD_FOR_AXIS(name, value, 0, x)                                                   \
  __WD_FOR_AXIS(name, value, 1, y)                                                   \
  __WD_FOR_AXIS(name, value, 2, z)                                                   \
  __WD_BUILTIN size_t name(uint axis) {                                              \
    return axis == 0 ? name(0) : axis == 1 ? name(1) : axis == 2 ? name(2) : beyond; \
  }

#define __WD_LOCAL_ID(axis, letter) __builtin_amdgcn_workitem_id_##letter()
#define __WD_GROUP_ID(axis, letter) __builtin_amdgcn_workgroup_id_##letter()
#define __WD_OFFSET(axis, letter) __WD_HIDDEN->__global_offset[axis]
#define __WD_FULL_SIZE(axis, letter) __WD_GRID->__group_size[axis]
#define __WD_LOCAL_SIZE(axis, letter)                                                   \
  (__WD_GROUP_ID(axis, letter) < __WD_WHOLE_GROUPS(axis) ? __WD_FULL_SIZE(axis, letter) \
                                                         : __WD_REMAINDER(axis))
#define __WD_GROUPS(axis, letter) __WD_WHOLE_GROUPS(axis) + (__WD_REMAINDER(axis) != 0)
#define __WD_GLOBAL_SIZE(axis, letter) \
  __WD_WHOLE_GROUPS(axis) * __WD_FULL_SIZE(axis, letter) + __WD_REMAINDER(axis)
// A grid has fewer than 2^32 work-items on each axis, so only the offset needs 64 bits.
#define __WD_GLOBAL_ID(axis, letter)                                                         \
  __WD_GROUP_ID(axis, letter) * __WD_FULL_SIZE(axis, letter) + __WD_LOCAL_ID(axis, letter) + \
      __WD_OFFSET(axis, letter)

__WD_BY_AXIS(get_local_id, __WD_LOCAL_ID, 0)
__WD_BY_AXIS(get_group_id, __WD_GROUP_ID, 0)
__WD_BY_AXIS(get_global_id, __WD_GLOBAL_ID, 0)
__WD_BY_AXIS(get_global_offset, __WD_OFFSET, 0)
__WD_BY_AXIS(get_enqueued_local_size, __WD_FULL_SIZE, 1)
__WD_BY_AXIS(get_local_size, __WD_LOCAL_SIZE, 1)
__WD_BY_AXIS(get_num_groups, __WD_GROUPS, 1)
__WD_BY_AXIS(get_global_size, __WD_GLOBAL_SIZE, 1)

__WD_LONG_BUILTIN size_t get_local_linear_id(void) {
  uint row = get_local_id(2) * get_local_size(1) + get_local_id(1);
  return (uint)(row * get_local_size(0) + get_local_id(0));
}

__WD_BUILTIN size_t get_global_linear_id(void) {
  size_t plane = get_global_id(2) - get_global_offset(2);
  size_t row = plane * get_global_size(1) + get_global_id(1) - get_global_offset(1);
  return row * get_global_size(0) + get_global_id(0) - get_global_offset(0);
}

__WD_ROUTINE uint __wd_local_count(void) {
  return get_local_size(0) * get_local_size(1) * get_local_size(2);
}

// A fence covers every address space, whichever the flags name.
#define __WD_FENCE(name, order)                   \
  __WD_INLINE void name(memory_scope scope) {     \
    if (scope == memory_scope_sub_group)          \
      __builtin_amdgcn_fence(order, "wavefront"); \
    else if (scope == memory_scope_work_group)    \
      __builtin_amdgcn_fence(order, "workgroup"); \
    else if (scope == memory_scope_device)        \
      __builtin_amdgcn_fence(order, "agent");     \
    else if (scope == memory_scope_all_devices)   \
      __builtin_amdgcn_fence(order, "");          \
  }
__WD_FENCE(__wd_acquire, __ATOMIC_ACQUIRE)
__WD_FENCE(__wd_release, __ATOMIC_RELEASE)

__WD_BUILTIN void barrier(cl_mem_fence_flags flags) { __wd_group_barrier(); }
__WD_BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { __wd_group_barrier(); }

__WD_BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
  __wd_release(scope);
  __wd_group_barrier();
  __wd_acquire(scope);
}

__WD_BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                                         memory_scope scope) {
  if (order == memory_order_relaxed) return;
  if (order != memory_order_acquire) __wd_release(scope);
  if (order != memory_order_release) __wd_acquire(scope);
}

__WD_BUILTIN void mem_fence(cl_mem_fence_flags flags) {
  __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "workgroup");
}

__WD_BUILTIN void read_mem_fence(cl_mem_fence_flags flags) {
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

__WD_BUILTIN void write_mem_fence(cl_mem_fence_flags flags) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
}
