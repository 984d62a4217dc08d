// Functions whose results need no approximation: remainders, exponents and neighbours.
#pragma once
#include "pair.h"

typedef struct {
  double remainder;
  __wd_u32 quotient;  // its lowest bits
} __wd_division;

// Long division of one magnitude by another, 30 bits of the quotient at a time.
__WD_ROUTINE __wd_division __wd_long_division(double a, double b) {
  __wd_division result = {__builtin_isfinite(a) && b > 0 ? a : __WD_NAN, 0};
  if (!(result.remainder >= b)) return result;
  double rest = __builtin_amdgcn_frexp_mant(a), divisor = __builtin_amdgcn_frexp_mant(b);
  int bits_left = __builtin_amdgcn_frexp_exp(a) - __builtin_amdgcn_frexp_exp(b);
  do {
    int step = bits_left < 30 ? bits_left : 30;
    rest = __builtin_ldexp(rest, step);
    double digit = __builtin_rint(rest / divisor);
    rest = __builtin_fma(-digit, divisor, rest);
    if (rest < 0) rest += divisor, digit -= 1;
    result.quotient = (result.quotient << step) + (__wd_u32)digit;
    bits_left -= step;
  } while (bits_left > 0);
  result.remainder = __builtin_ldexp(rest, __builtin_amdgcn_frexp_exp(b));
  return result;
}

__WD_INLINE double __wd_fmod(double x, double y) {
  return __builtin_copysign(__wd_long_division(__builtin_fabs(x), __builtin_fabs(y)).remainder, x);
}

// The quotient is rounded to even. It is signed, and cut to the 7 bits that OpenCL asks for.
__WD_ROUTINE __wd_division __wd_nearest_division(double x, double y) {
  double b = __builtin_fabs(y);
  __wd_division result = __wd_long_division(__builtin_fabs(x), b);
  double twice = 2 * result.remainder;
  if (twice > b || (twice == b && result.quotient & 1))
    result.remainder -= b, result.quotient += 1;
  result.quotient &= 0x7f;
  if (__builtin_signbit(x)) result.remainder = -result.remainder;
  if ((x < 0) != (y < 0)) result.quotient = -result.quotient;
  return result;
}

__WD_INLINE double __wd_remainder(double x, double y) {
  return __wd_nearest_division(x, y).remainder;
}

__WD_INLINE double __wd_logb(double x) {
  if (x == 0) return -__WD_INFINITY;
  return __builtin_isfinite(x) ? __builtin_amdgcn_frexp_exp(x) - 1 : __builtin_fabs(x);
}

__WD_INLINE int __wd_ilogb(double x) {
  if (x == 0) return -__INT_MAX__ - 1;
  return __builtin_isfinite(x) ? __builtin_amdgcn_frexp_exp(x) - 1 : __INT_MAX__;
}

__WD_OVERLOADED double __wd_ldexp(double x, int power) { return __builtin_ldexp(x, power); }
__WD_OVERLOADED float __wd_ldexp(float x, int power) { return __builtin_ldexpf(x, power); }
__WD_OVERLOADED __wd_f16 __wd_ldexp(__wd_f16 x, int power) { return __builtin_ldexpf(x, power); }

// T is a float type and I the signed integer of its size.
#define __WD_NEIGHBOURS(T, I)                                                      \
  __WD_OVERLOADED T __wd_neighbour(T x, bool above) {                              \
    if (x == 0) return above ? __WD_BITS_AS(T, (I)1) : -__WD_BITS_AS(T, (I)1);     \
    return __WD_BITS_AS(T, (I)(__WD_BITS_AS(I, x) + (above == (x > 0) ? 1 : -1))); \
  }                                                                                \
  __WD_OVERLOADED T __wd_nextafter(T x, T toward) {                                \
    if (x != x || toward != toward) return x + toward;                             \
    return x == toward ? toward : __wd_neighbour(x, toward > x);                   \
  }
__WD_NEIGHBOURS(__wd_f16, short)
__WD_NEIGHBOURS(float, int)
__WD_NEIGHBOURS(double, __wd_i64)
