// Integer functions.
#pragma once
#include "../common/rounding.h"
#include "overloads.h"

#define __WD_BITS(T) (8 * sizeof(T))

#define __WD_PLAIN_INTEGER(N, T, I, U)                                                        \
  __WD_BUILTIN T##N min(T##N x, T##N y) { return __builtin_elementwise_min(x, y); }           \
  __WD_BUILTIN T##N max(T##N x, T##N y) { return __builtin_elementwise_max(x, y); }           \
  __WD_BUILTIN T##N clamp(T##N x, T##N low, T##N high) { return min(max(x, low), high); }     \
  __WD_BUILTIN T##N add_sat(T##N x, T##N y) { return __builtin_elementwise_add_sat(x, y); }   \
  __WD_BUILTIN T##N sub_sat(T##N x, T##N y) { return __builtin_elementwise_sub_sat(x, y); }   \
  __WD_BUILTIN T##N hadd(T##N x, T##N y) { return (x & y) + ((x ^ y) >> 1); }                 \
  __WD_BUILTIN T##N rhadd(T##N x, T##N y) { return (x | y) - ((x ^ y) >> 1); }                \
  __WD_BUILTIN T##N rotate(T##N x, T##N by) { return __builtin_elementwise_fshl(x, x, by); }  \
  __WD_BUILTIN T##N popcount(T##N x) { return __builtin_elementwise_popcount(x); }            \
  __WD_BUILTIN T##N clz(T##N x) { return __builtin_elementwise_clzg(x, (T##N)__WD_BITS(T)); } \
  __WD_BUILTIN T##N ctz(T##N x) { return __builtin_elementwise_ctzg(x, (T##N)__WD_BITS(T)); } \
  __WD_BUILTIN U##N abs_diff(T##N x, T##N y) {                                                \
    return __builtin_astype(max(x, y), U##N) - __builtin_astype(min(x, y), U##N);             \
  }                                                                                           \
  __WD_BUILTIN U##N abs(T##N x) { return abs_diff(x, (T##N)0); }
__WD_INTEGERS(__WD_EACH_WIDTH, __WD_PLAIN_INTEGER)

#define __WD_SPLIT3(N, lo, hi, T, name)                            \
  __WD_BUILTIN T##N name(T##N a, T##N b, T##N c) {                 \
    return (T##N)(name(a.lo, b.lo, c.lo), name(a.hi, b.hi, c.hi)); \
  }

// The sum wraps, so it is made in the unsigned type.
#define __WD_MULTIPLY_ADD(N, T, U, name, multiply)                                 \
  __WD_BUILTIN T##N name(T##N x, T##N y, T##N z) {                                 \
    U##N sum = __builtin_astype(multiply(x, y), U##N) + __builtin_astype(z, U##N); \
    return __builtin_astype(sum, T##N);                                            \
  }

// W is twice as wide as T.
#define __WD_WIDE_PRODUCTS(T, U, W)                                    \
  __WD_BUILTIN T mul_hi(T x, T y) { return (W)x * y >> __WD_BITS(T); } \
  __WD_BUILTIN T mad_sat(T x, T y, T z) {                              \
    W exact = (W)x * y + z;                                            \
    return __WD_SATURATE(T, exact);                                    \
  }                                                                    \
  __WD_VECTORIZE2(T, mul_hi, T, T)                                     \
  __WD_EACH_SPLIT(__WD_SPLIT3, T, mad_sat)                             \
  __WD_EACH_WIDTH(__WD_MULTIPLY_ADD, T, U, mad_hi, mul_hi)

#define __WD_WIDENING(T, U, W)                                                         \
  __WD_WIDE_PRODUCTS(T, U, W)                                                          \
  __WD_BUILTIN W upsample(T high, U low) { return (ulong)high << __WD_BITS(T) | low; } \
  __WD_VECTORIZE2(W, upsample, T, U)

__WD_WIDENING(char, uchar, short)
__WD_WIDENING(uchar, uchar, ushort)
__WD_WIDENING(short, ushort, int)
__WD_WIDENING(ushort, ushort, uint)
__WD_WIDENING(int, uint, long)
__WD_WIDENING(uint, uint, ulong)
__WD_WIDE_PRODUCTS(long, ulong, __int128)
__WD_WIDE_PRODUCTS(ulong, ulong, __wd_u128)

// The shifts keep the low 24 bits, as the hardware's multiplier does.
#define __WD_PRODUCTS24(N, T)                                            \
  __WD_BUILTIN T##N mul24(T##N x, T##N y) {                              \
    return as_##T##N(as_uint##N(x << 8 >> 8) * as_uint##N(y << 8 >> 8)); \
  }                                                                      \
  __WD_MULTIPLY_ADD(N, T, uint, mad24, mul24)
__WD_EACH_WIDTH(__WD_PRODUCTS24, int)
__WD_EACH_WIDTH(__WD_PRODUCTS24, uint)
