// Votes, shuffles and reductions across the lanes of a wave.
#pragma once
#include "launch.h"

using __wd_mask = unsigned long long;

__WD_INLINE unsigned __lane_id() { return __wd_lane(); }
__WD_INLINE __wd_mask __lanemask_eq() { return 1ull << __wd_lane(); }
__WD_INLINE __wd_mask __lanemask_lt() { return __lanemask_eq() - 1; }
__WD_INLINE __wd_mask __lanemask_gt() { return ~1ull << __wd_lane() & ~0ull >> (64 - warpSize); }

__WD_INLINE __wd_mask __ballot(int predicate) { return __wd_ballot(predicate); }
__WD_INLINE __wd_mask __ballot64(int predicate) { return __wd_ballot(predicate); }
__WD_INLINE __wd_mask __activemask() { return __wd_ballot(true); }
__WD_INLINE int __any(int predicate) { return __wd_ballot(predicate) != 0; }
__WD_INLINE int __all(int predicate) { return __wd_ballot(!predicate) == 0; }

__WD_INLINE __wd_mask __ballot_sync(__wd_mask mask, int vote) { return __ballot(vote) & mask; }
__WD_INLINE int __any_sync(__wd_mask mask, int vote) { return __ballot_sync(mask, vote) != 0; }
__WD_INLINE int __all_sync(__wd_mask mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
__WD_INLINE void __syncwarp(__wd_mask = ~0ull) { __wd_wave_barrier(); }

// The instructions themselves. A lane is given as four times its number.
__WD_INLINE int __hip_ds_bpermute(int at, int x) { return __builtin_amdgcn_ds_bpermute(at, x); }
__WD_INLINE int __hip_ds_permute(int at, int x) { return __builtin_amdgcn_ds_permute(at, x); }
#define __hip_ds_swizzle(x, pattern) __builtin_amdgcn_ds_swizzle(int(x), pattern)
#define __hip_move_dpp(x, ...) __builtin_amdgcn_mov_dpp(int(x), __VA_ARGS__)

// A value of any type as it is in another lane, which may differ from lane to lane.
template <class _Tp>
__WD_METHOD _Tp __wd_from_lane(_Tp value, unsigned lane) {
  unsigned words[(sizeof(_Tp) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof value);
  for (unsigned &word : words) word = __wd_read_lane(word, lane);
  __builtin_memcpy(&value, words, sizeof value);
  return value;
}

// `width`, a power of two, cuts the wave into segments. A lane whose source would lie past the
// end of its segment keeps its own value.
template <class _Tp>
__WD_METHOD _Tp __shfl(_Tp value, int source, int width = warpSize) {
  return __wd_from_lane(value, (__wd_lane() & -width) + (source & (width - 1)));
}

template <class _Tp>
__WD_METHOD _Tp __shfl_up(_Tp value, unsigned delta, int width = warpSize) {
  unsigned self = __wd_lane();
  return __wd_from_lane(value, delta <= (self & (width - 1)) ? self - delta : self);
}

template <class _Tp>
__WD_METHOD _Tp __shfl_down(_Tp value, unsigned delta, int width = warpSize) {
  unsigned self = __wd_lane();
  return __wd_from_lane(value, delta <= (~self & (width - 1)) ? self + delta : self);
}

template <class _Tp>
__WD_METHOD _Tp __shfl_xor(_Tp value, int bits, int width = warpSize) {
  unsigned self = __wd_lane(), source = self ^ bits;
  return __wd_from_lane(value, source <= (self | (width - 1)) ? source : self);
}

// The lanes of a wave run together, so the mask adds nothing to a shuffle.
#define __WD_SYNC_SHUFFLE(name, Selector)                                                      \
  template <class _Tp>                                                                         \
  __WD_METHOD _Tp name##_sync(__wd_mask, _Tp value, Selector selector, int width = warpSize) { \
    return name(value, selector, width);                                                       \
  }
__WD_SYNC_SHUFFLE(__shfl, int)
__WD_SYNC_SHUFFLE(__shfl_up, unsigned)
__WD_SYNC_SHUFFLE(__shfl_down, unsigned)
__WD_SYNC_SHUFFLE(__shfl_xor, int)

// The active lanes that hold the same bits as this one.
template <class _Tp>
__WD_METHOD __wd_mask __match_any(_Tp value) {
  __wd_u64 bits = 0;
  static_assert(sizeof value <= sizeof bits, "__match_any compares at most 64 bits");
  __builtin_memcpy(&bits, &value, sizeof value);
  __wd_mask peers = 0;
  for (__wd_mask waiting = __activemask(); waiting;) {
    bool same = bits == __wd_from_lane(bits, __builtin_ctzll(waiting));
    __wd_mask group = __wd_ballot(same);
    peers = same ? group : peers;
    waiting &= ~group;
  }
  return peers;
}

template <class _Tp>
__WD_METHOD __wd_mask __match_any_sync(__wd_mask mask, _Tp value) {
  return __match_any(value) & mask;
}

template <class _Tp>
__WD_METHOD __wd_mask __match_all_sync(__wd_mask mask, _Tp value, int *all_same) {
  __wd_mask peers = __match_any_sync(mask, value);
  *all_same = peers == (mask & __activemask());
  return *all_same ? peers : 0;
}

template <class _Tp>
__WD_METHOD __wd_mask __match_all(_Tp value, int *all_same) {
  return __match_all_sync(~0ull, value, all_same);
}

// Every active lane is visited by all, because lanes may come with different masks.
#define __WD_WARP_REDUCE(name, combined)                              \
  template <class _Tp>                                                \
  __WD_METHOD _Tp __reduce_##name##_sync(__wd_mask mask, _Tp value) { \
    _Tp total = value;                                                \
    mask &= ~__lanemask_eq();                                         \
    for (__wd_mask rest = __activemask(); rest; rest &= rest - 1) {   \
      _Tp other = __wd_from_lane(value, __builtin_ctzll(rest));       \
      if (mask & rest & -rest) total = combined;                      \
    }                                                                 \
    return total;                                                     \
  }
__WD_WARP_REDUCE(add, total + other)
__WD_WARP_REDUCE(min, other < total ? other : total)
__WD_WARP_REDUCE(max, other > total ? other : total)
__WD_WARP_REDUCE(and, total & other)
__WD_WARP_REDUCE(or, total | other)
__WD_WARP_REDUCE(xor, total ^ other)
