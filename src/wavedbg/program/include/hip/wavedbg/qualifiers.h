// HIP's keywords, which are macros for clang's attributes.
#pragma once
#include "../../common/base.h"

#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#endif

// The release of HIP whose interface these headers follow, and macros that its compiler had.
#define HIP_VERSION_MAJOR 6
#define HIP_VERSION_MINOR 4
#define HIP_VERSION_PATCH 0
#define HIP_VERSION 60400000
#define __AMDGCN_WAVEFRONT_SIZE WAVEDBG_WAVE_SIZE
#define __AMDGCN_WAVEFRONT_SIZE__ WAVEDBG_WAVE_SIZE

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((managed))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

#define __WD_LAUNCH_BOUNDS(threads, waves, ...) \
  __attribute__((amdgpu_flat_work_group_size(1, threads), amdgpu_waves_per_eu(waves)))
#define __launch_bounds__(...) __WD_LAUNCH_BOUNDS(__VA_ARGS__, 1, )

#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];

// Like __WD_INLINE, for members and templates, and for functions that the host may call too.
#define __WD_METHOD inline __device__ __attribute__((always_inline, nodebug))
#define __WD_ANYWHERE inline __host__ __device__ __attribute__((always_inline, nodebug))

template <bool, class>
struct __wd_enable {};
template <class _Tp>
struct __wd_enable<true, _Tp> {
  using type = _Tp;
};

// Names _Tp if the condition holds, and otherwise takes the template out of overload resolution.
template <bool _Condition, class _Tp = int>
using __wd_if = typename __wd_enable<_Condition, _Tp>::type;
