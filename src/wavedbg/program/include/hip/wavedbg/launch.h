// Built-in variables, barriers and fences.
#pragma once
#include "../../common/dispatch.h"
#include "../hip/hip_vector_types.h"

// A built-in variable has no storage: reading `.x` calls a function.
#define __WD_COORDINATE(axis, value)                           \
  static __WD_METHOD unsigned __get_##axis() { return value; } \
  __declspec(property(get = __get_##axis)) unsigned axis;

#define __WD_BUILTIN_VARIABLE(name, x_value, y_value, z_value) \
  struct __wd_##name {                                         \
    __WD_COORDINATE(x, x_value)                                \
    __WD_COORDINATE(y, y_value)                                \
    __WD_COORDINATE(z, z_value)                                \
    __WD_METHOD operator dim3() const { return {x, y, z}; }    \
    __WD_METHOD operator uint3() const { return {x, y, z}; }   \
  };                                                           \
  __WD_TABLE __wd_##name name{};

__WD_BUILTIN_VARIABLE(threadIdx, __builtin_amdgcn_workitem_id_x(),
                      __builtin_amdgcn_workitem_id_y(), __builtin_amdgcn_workitem_id_z())
__WD_BUILTIN_VARIABLE(blockIdx, __builtin_amdgcn_workgroup_id_x(),
                      __builtin_amdgcn_workgroup_id_y(), __builtin_amdgcn_workgroup_id_z())
__WD_BUILTIN_VARIABLE(blockDim, __WD_GRID->__group_size[0], __WD_GRID->__group_size[1],
                      __WD_GRID->__group_size[2])
__WD_BUILTIN_VARIABLE(gridDim, __WD_WHOLE_GROUPS(0), __WD_WHOLE_GROUPS(1), __WD_WHOLE_GROUPS(2))

__WD_TABLE int warpSize = WAVEDBG_WAVE_SIZE;

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

__WD_INLINE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
__WD_INLINE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
__WD_INLINE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

__WD_INLINE void __syncthreads() { __wd_group_barrier(); }

__WD_INLINE int __syncthreads_count(int predicate) {
  __attribute__((nodebug)) __shared__ int total;
  if (__wd_flat_local_id() == 0) total = 0;
  __syncthreads();
  if (predicate) __scoped_atomic_fetch_add(&total, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  __syncthreads();
  int count = total;
  __syncthreads();  // The next call must not reset the total before everyone has read it.
  return count;
}

__WD_INLINE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
__WD_INLINE int __syncthreads_and(int predicate) { return !__syncthreads_or(!predicate); }
