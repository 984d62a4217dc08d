// Conversions that round in a chosen direction, or that saturate.
#pragma once
#include "math/exact.h"

enum { __WD_TO_EVEN, __WD_TO_ZERO, __WD_UPWARD, __WD_DOWNWARD };

// `x`, a float or a vector of floats, rounded to a whole number.
#define __WD_WHOLE(x, mode)                                    \
  (mode == __WD_TO_EVEN   ? __builtin_elementwise_roundeven(x) \
   : mode == __WD_TO_ZERO ? __builtin_elementwise_trunc(x)     \
   : mode == __WD_UPWARD  ? __builtin_elementwise_ceil(x)      \
                          : __builtin_elementwise_floor(x))

#define __WD_IS_SIGNED(T) ((T)-1 < 0)
#define __WD_HIGHEST(T) ((T)(~0ul >> (64 - 8 * sizeof(T) + __WD_IS_SIGNED(T))))
#define __WD_LOWEST(T) ((T)~__WD_HIGHEST(T))

// `x`, a float or a wider integer, as the integer type T.
// NaN gives 0, and what is out of range the nearer limit.
#define __WD_SATURATE(T, x)                 \
  (x != x                 ? 0               \
   : x <= __WD_LOWEST(T)  ? __WD_LOWEST(T)  \
   : x >= __WD_HIGHEST(T) ? __WD_HIGHEST(T) \
                          : (T)x)

// Has the sign of `rounded - x`. Of all types, only the 64-bit integers do not fit a double.
#define __WD_EXCESS(rounded, x)                                 \
  (sizeof(x) == 8 && (__typeof__(x))0.5 == 0                    \
       ? __wd_less_parts(rounded, x - (__wd_u32)x, (__wd_u32)x) \
       : __wd_less_parts(rounded, x, 0))

__WD_INLINE double __wd_less_parts(double rounded, double upper, double lower) {
  __WD_AS_WRITTEN
  return rounded - upper - lower;
}

// Moves `nearest` to its neighbour if it went the wrong way, as the sign of `excess` tells.
#define __WD_REDIRECT(T)                                                                        \
  __WD_OVERLOADED T __wd_redirect(T nearest, double excess, int mode) {                         \
    if (mode == __WD_TO_ZERO && nearest != 0) mode = nearest < 0 ? __WD_UPWARD : __WD_DOWNWARD; \
    if (mode == __WD_UPWARD && excess < 0) return __wd_neighbour(nearest, true);                \
    if (mode == __WD_DOWNWARD && excess > 0) return __wd_neighbour(nearest, false);             \
    return nearest;                                                                             \
  }
__WD_REDIRECT(__wd_f16)
__WD_REDIRECT(float)
__WD_REDIRECT(double)

// The scalar `x` as the float type T.
#define __WD_ROUND(T, x, mode) __wd_redirect((T)x, __WD_EXCESS((T)x, x), mode)
