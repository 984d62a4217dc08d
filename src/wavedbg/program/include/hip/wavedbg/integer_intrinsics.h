// Bit counting, wide products, byte shuffles and dot products.
#pragma once
#include "../hip/hip_vector_types.h"

__WD_INLINE unsigned __popc(unsigned x) { return __builtin_popcount(x); }
__WD_INLINE unsigned __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__WD_INLINE int __clz(int x) { return __builtin_clzg(unsigned(x), 32); }
__WD_INLINE int __clzll(long long x) { return __builtin_clzg(__wd_u64(x), 64); }
__WD_INLINE unsigned __ffs(unsigned x) { return __builtin_ffs(x); }
__WD_INLINE unsigned __ffsll(unsigned long long x) { return __builtin_ffsll(x); }
__WD_INLINE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__WD_INLINE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }

// T is 32 bits wide and W 64, and `u` is that letter for the unsigned functions.
#define __WD_INTEGER_ARITHMETIC(u, T, W, Widest)                                  \
  __WD_INLINE T __##u##mul24(T x, T y) { return W(x << 8 >> 8) * (y << 8 >> 8); } \
  __WD_INLINE T __##u##mulhi(T x, T y) { return W(x) * y >> 32; }                 \
  __WD_INLINE W __##u##mul64hi(W x, W y) { return Widest(x) * y >> 64; }          \
  __WD_INLINE T __##u##hadd(T x, T y) { return (W(x) + y) >> 1; }                 \
  __WD_INLINE T __##u##rhadd(T x, T y) { return (W(x) + y + 1) >> 1; }            \
  __WD_INLINE unsigned __##u##sad(T x, T y, unsigned z) {                         \
    return (x > y ? W(x) - y : W(y) - x) + z;                                     \
  }
using __wd_long_long = long long;
__WD_INTEGER_ARITHMETIC(, int, __wd_long_long, __int128)
__WD_INTEGER_ARITHMETIC(u, unsigned, ullong, __wd_u128)

// Each of the selector's four nibbles picks one of the eight bytes. v_perm_b32 wants them as bytes.
__WD_INLINE unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  unsigned pairs = (selector & 0x77) | (selector & 0x7700) << 8;
  return __builtin_amdgcn_perm(high, low, (pairs | pairs << 4) & 0x07070707);
}

// The forms that end in c clamp the shift to 32, and the others wrap it.
__WD_INLINE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __builtin_elementwise_fshl(high, low, shift);
}

__WD_INLINE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __builtin_elementwise_fshr(high, low, shift);
}

__WD_INLINE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return shift < 32 ? __funnelshift_l(low, high, shift) : low;
}

__WD_INLINE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return shift < 32 ? __funnelshift_r(low, high, shift) : high;
}

__WD_INLINE unsigned __bitextract_u32(unsigned x, unsigned offset, unsigned width) {
  return __builtin_amdgcn_ubfe(x, offset, width);
}

// The clamp is an instruction bit, so it has to be a constant.
#define __WD_DOT(saturate, builtin, ...) \
  (saturate ? builtin(__VA_ARGS__, true) : builtin(__VA_ARGS__, false))

__WD_INLINE int amd_mixed_dot(char4 a, char4 b, int sum, bool saturate) {
  return __WD_DOT(saturate, __builtin_amdgcn_sudot4, true, __builtin_bit_cast(int, a), true,
                  __builtin_bit_cast(int, b), sum);
}

__WD_INLINE unsigned amd_mixed_dot(uchar4 a, uchar4 b, unsigned sum, bool saturate) {
  return __WD_DOT(saturate, __builtin_amdgcn_udot4, __builtin_bit_cast(unsigned, a),
                  __builtin_bit_cast(unsigned, b), sum);
}
