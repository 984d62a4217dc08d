// Work-item functions, barriers and fences.
#pragma once
#include "../common/dispatch.h"
#include "overloads.h"

__WD_BUILTIN uint get_work_dim(void) { return __WD_HIDDEN->__dimensions; }

__WD_BUILTIN size_t get_local_id(uint axis) {
  return axis < 3 ? __WD_ON_AXIS(axis, __builtin_amdgcn_workitem_id) : 0;
}

__WD_BUILTIN size_t get_group_id(uint axis) {
  return axis < 3 ? __WD_ON_AXIS(axis, __builtin_amdgcn_workgroup_id) : 0;
}

__WD_BUILTIN size_t get_global_offset(uint axis) {
  return axis < 3 ? __WD_HIDDEN->__global_offset[axis] : 0;
}

__WD_BUILTIN size_t get_enqueued_local_size(uint axis) {
  return axis < 3 ? __WD_HIDDEN->__group_size[axis] : 1;
}

__WD_BUILTIN size_t get_local_size(uint axis) {
  if (axis >= 3) return 1;
  bool whole = (uint)get_group_id(axis) < __WD_HIDDEN->__whole_groups[axis];
  return whole ? __WD_HIDDEN->__group_size[axis] : __WD_HIDDEN->__remainder[axis];
}

__WD_BUILTIN size_t get_num_groups(uint axis) {
  return axis < 3 ? __WD_HIDDEN->__whole_groups[axis] + (__WD_HIDDEN->__remainder[axis] != 0) : 1;
}

__WD_BUILTIN size_t get_global_size(uint axis) {
  if (axis >= 3) return 1;
  return __WD_HIDDEN->__whole_groups[axis] * __WD_HIDDEN->__group_size[axis] +
         __WD_HIDDEN->__remainder[axis];
}

// A grid has fewer than 2^32 work-items on each axis.
__WD_INLINE uint __wd_grid_id(uint axis) {
  if (axis >= 3) return 0;
  return __WD_ON_AXIS(axis, __builtin_amdgcn_workgroup_id) * __WD_HIDDEN->__group_size[axis] +
         __WD_ON_AXIS(axis, __builtin_amdgcn_workitem_id);
}

__WD_BUILTIN size_t get_global_id(uint axis) {
  return __wd_grid_id(axis) + get_global_offset(axis);
}

__WD_BUILTIN size_t get_local_linear_id(void) {
  uint row = get_local_id(2) * get_local_size(1) + get_local_id(1);
  return (uint)(row * get_local_size(0) + get_local_id(0));
}

__WD_BUILTIN size_t get_global_linear_id(void) {
  size_t row = __wd_grid_id(2) * get_global_size(1) + __wd_grid_id(1);
  return row * get_global_size(0) + __wd_grid_id(0);
}

__WD_INLINE uint __wd_local_count(void) {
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
