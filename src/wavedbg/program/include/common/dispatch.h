// Where a work-item is in its launch, and how work-items wait for each other.
#pragma once
#include "base.h"

#ifdef WAVEDBG_CODE_OBJECT_V4
// Code object v4 has few hidden kernel arguments, and leaves the grid to the dispatch packet.
typedef struct {
  __wd_u64 __global_offset[3];
  __WD_GLOBAL __wd_u32 *__printf_buffer;
} __wd_hidden_arguments;

typedef struct {
  __wd_u16 __header, __dimensions, __group_size[3];
  __wd_u32 __grid_size[3];
} __wd_packet;

#define __WD_GRID ((const __WD_CONSTANT __wd_packet *)__builtin_amdgcn_dispatch_ptr())
#define __WD_WHOLE_GROUPS(axis) (__WD_GRID->__grid_size[axis] / __WD_GRID->__group_size[axis])
#define __WD_REMAINDER(axis) (__WD_GRID->__grid_size[axis] % __WD_GRID->__group_size[axis])
#else
// The start of the hidden kernel arguments of code objects v5 and v6.
typedef struct {
  __wd_u32 __whole_groups[3];
  __wd_u16 __group_size[3];
  __wd_u16 __remainder[3];  // the size of a last, partial group
  __wd_u64 __reserved[2];
  __wd_u64 __global_offset[3];
  __wd_u16 __dimensions;
  __WD_GLOBAL __wd_u32 *__printf_buffer;
} __wd_hidden_arguments;

#define __WD_GRID __WD_HIDDEN
#define __WD_WHOLE_GROUPS(axis) __WD_GRID->__whole_groups[axis]
#define __WD_REMAINDER(axis) __WD_GRID->__remainder[axis]
#endif

#define __WD_HIDDEN \
  ((const __WD_CONSTANT __wd_hidden_arguments *)__builtin_amdgcn_implicitarg_ptr())

__WD_INLINE __wd_u32 __wd_flat_local_id(void) {
  __wd_u32 row = __builtin_amdgcn_workitem_id_z() * __builtin_amdgcn_workgroup_size_y() +
                 __builtin_amdgcn_workitem_id_y();
  return row * __builtin_amdgcn_workgroup_size_x() + __builtin_amdgcn_workitem_id_x();
}

__WD_INLINE __wd_u32 __wd_flat_group_size(void) {
  return (__wd_u32)__builtin_amdgcn_workgroup_size_x() * __builtin_amdgcn_workgroup_size_y() *
         __builtin_amdgcn_workgroup_size_z();
}

__WD_INLINE __wd_u32 __wd_lane(void) {
  __wd_u32 low = __builtin_amdgcn_mbcnt_lo(~0u, 0);
  return WAVEDBG_WAVE_SIZE == 32 ? low : __builtin_amdgcn_mbcnt_hi(~0u, low);
}

// The active lanes in which `predicate` holds.
__WD_INLINE __wd_u64 __wd_ballot(bool predicate) { return __builtin_amdgcn_ballot_w64(predicate); }

// `word` as it is in `lane`, which must be active.
__WD_INLINE __wd_u32 __wd_read_lane(__wd_u32 word, __wd_u32 lane) {
  __wd_u32 result = __builtin_amdgcn_ds_bpermute(lane * 4, word);
#if WAVEDBG_WAVE_SIZE == 64
  // On gfx11 that stays within each half of the wave, and swapping the halves first would read
  // through lanes that may be inactive. So lanes of the other half are read one at a time.
  lane %= 64;
  for (__wd_u64 waiting = __wd_ballot((lane ^ __wd_lane()) & 32); waiting;) {
    __wd_u32 source = __builtin_amdgcn_readlane(lane, __builtin_ctzll(waiting));
    __wd_u32 value = __builtin_amdgcn_readlane(word, source);
    result = lane == source ? value : result;
    waiting &= ~__wd_ballot(lane == source);
  }
#endif
  return result;
}

__WD_INLINE void __wd_group_barrier(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

__WD_INLINE void __wd_wave_barrier(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
