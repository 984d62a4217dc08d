// Cooperative groups within a block. A grid has ranks, but no sync().
#pragma once
#include <wavedbg_hide_macros.h>

#include "hip_runtime.h"

namespace cooperative_groups {

// The whole block, or an aligned part of a wave.
class thread_group {
 public:
  __WD_METHOD explicit thread_group(unsigned size) : __size(size) {}
  __WD_METHOD unsigned size() const { return __size; }
  __WD_METHOD unsigned num_threads() const { return __size; }
  __WD_METHOD unsigned thread_rank() const { return __wd_flat_local_id() % __size; }
  __WD_METHOD void sync() const { __size > warpSize ? __syncthreads() : __syncwarp(); }

 private:
  unsigned __size;
};

class thread_block : public thread_group {
 public:
  __WD_METHOD thread_block() : thread_group(__wd_flat_group_size()) {}
  static __WD_METHOD unsigned thread_rank() { return __wd_flat_local_id(); }
  static __WD_METHOD void sync() { __syncthreads(); }
  static __WD_METHOD dim3 group_index() { return blockIdx; }
  static __WD_METHOD dim3 thread_index() { return threadIdx; }
  static __WD_METHOD dim3 group_dim() { return blockDim; }
  static __WD_METHOD dim3 dim_threads() { return blockDim; }
};

template <unsigned _Size, class _Parent = void>
class thread_block_tile : public thread_group {
  static_assert(_Size <= warpSize && (_Size & (_Size - 1)) == 0,
                "a tile's size must be a power of two, up to the wave size");

 public:
  __WD_METHOD explicit thread_block_tile(const thread_group &parent)
      : thread_group(_Size), __parent(parent) {}
  template <class _Other>
  __WD_METHOD thread_block_tile(const thread_block_tile<_Size, _Other> &other)
      : thread_block_tile(other.__parent) {}

  static __WD_METHOD constexpr unsigned size() { return _Size; }
  static __WD_METHOD constexpr unsigned num_threads() { return _Size; }
  __WD_METHOD unsigned meta_group_rank() const { return __parent.thread_rank() / _Size; }
  __WD_METHOD unsigned meta_group_size() const { return (__parent.size() + _Size - 1) / _Size; }

  __WD_METHOD __wd_mask ballot(int predicate) const {
    return __ballot(predicate) >> (__lane_id() & -_Size) & ~0ull >> (64 - _Size);
  }
  __WD_METHOD int any(int predicate) const { return ballot(predicate) != 0; }
  __WD_METHOD int all(int predicate) const { return ballot(!predicate) == 0; }

#define __WD_TILE_SHUFFLE(name) \
  template <class _Tp>          \
  __WD_METHOD _Tp name(_Tp value, int selector) const { return __##name(value, selector, _Size); }
  __WD_TILE_SHUFFLE(shfl)
  __WD_TILE_SHUFFLE(shfl_up)
  __WD_TILE_SHUFFLE(shfl_down)
  __WD_TILE_SHUFFLE(shfl_xor)

  thread_group __parent;
};

class grid_group {
 public:
  static __WD_METHOD __wd_u64 num_blocks() { return __wd_u64(gridDim.x) * gridDim.y * gridDim.z; }
  static __WD_METHOD __wd_u64 block_rank() {
    return (__wd_u64(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static __WD_METHOD __wd_u64 size() { return num_blocks() * __wd_flat_group_size(); }
  static __WD_METHOD __wd_u64 num_threads() { return size(); }
  static __WD_METHOD __wd_u64 thread_rank() {
    return block_rank() * __wd_flat_group_size() + __wd_flat_local_id();
  }
};

__WD_INLINE thread_block this_thread_block() { return {}; }
__WD_INLINE grid_group this_grid() { return {}; }

template <unsigned _Size, class _Parent>
__WD_METHOD thread_block_tile<_Size, _Parent> tiled_partition(const _Parent &parent) {
  return thread_block_tile<_Size, _Parent>(static_cast<const thread_group &>(parent));
}

__WD_INLINE thread_group tiled_partition(const thread_group &, unsigned size) {
  if (size > warpSize || __popc(size) != 1) abort();
  return thread_group(size);
}

template <class _Group>
__WD_METHOD void sync(const _Group &group) {
  group.sync();
}

}  // namespace cooperative_groups

#include <wavedbg_restore_macros.h>
