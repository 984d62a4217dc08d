// Circular functions and their inverses.
#pragma once
#include "pair.h"

// quarters pi/2 + rest, with the rest within pi/4 or so of zero. Whole turns do not matter.
typedef struct {
  int quarters;
  __wd_pair rest;
} __wd_angle;

// The 64 bits of 2/pi from bit `first` of the table on.
__WD_INLINE __wd_u64 __wd_two_over_pi_at(int first) {
  const int word = first / 64, shift = first % 64;
  return __wd_two_over_pi[word] << shift | __wd_two_over_pi[word + 1] >> 1 >> (63 - shift);
}

// Payne and Hanek's reduction. With x = m 2^e, the bits of 2/pi above 2^(1-e) add only whole
// turns, so 192 bits from there give x 2/pi modulo 4. No double comes closer than 2^-62 to a
// multiple of pi/2, so 128 bits of the fraction leave more than a double's worth.
__WD_ROUTINE __wd_angle __wd_reduce_huge(double x) {
  __wd_u64 bits = __WD_BITS_AS(__wd_u64, x);
  __wd_u64 m = (bits & ~0ul >> 12) | 1ul << 52;
  int first = (int)(bits >> 52) - 1075 + 62;
  __wd_u128 low = (__wd_u128)m * __wd_two_over_pi_at(first + 128);
  __wd_u128 product = (__wd_u128)m * __wd_two_over_pi_at(first + 64) + (low >> 64) +
                      ((__wd_u128)(m * __wd_two_over_pi_at(first)) << 64);
  __wd_u128 fraction = product << 2 | (__wd_u64)low >> 62;  // signed, so the nearest quarter wins
  __wd_pair upper = __wd_exact_sum((double)(int)(fraction >> 96) * 0x1p-32,
                                   (double)(__wd_u32)(fraction >> 64) * 0x1p-64);
  __wd_pair lower = __wd_exact_sum((double)(__wd_u32)(fraction >> 32) * 0x1p-96,
                                   (double)(__wd_u32)fraction * 0x1p-96 * 0x1p-32);
  __wd_angle angle = {(int)(product >> 126) + (int)(fraction >> 127),
                      __wd_multiply(__wd_add(upper, lower), __WD_PAIR(HALF_PI))};
  return angle;
}

// For a finite x that is not negative.
__WD_INLINE __wd_angle __wd_reduce(double x) {
  if (x >= 0x1p30) return __wd_reduce_huge(x);
  double quarters = __builtin_rint(x * __WD_TWO_OVER_PI);
  __wd_pair excess = __wd_exact_product(-quarters, __WD_HALF_PI_2);
  excess.lo = __builtin_fma(-quarters, __WD_HALF_PI_3, excess.lo);
  __wd_angle angle = {(int)quarters,
                      __wd_add(__wd_widen(__builtin_fma(-quarters, __WD_HALF_PI, x)), excess)};
  return angle;
}

typedef struct {
  double sin, cos;
} __wd_point;

__WD_INLINE __wd_point __wd_make_point(double sin, double cos) {
  __wd_point point = {sin, cos};
  return point;
}

// The point of the unit circle at `angle`, mirrored if `sign` is negative.
__WD_INLINE __wd_point __wd_on_circle(__wd_angle angle, double sign) {
  double x = angle.rest.hi, square = x * x;
  double cos = 1 + __builtin_fma(square, __wd_cos_polynomial(square), -x * angle.rest.lo);
  double sin = x + __builtin_fma(x * square, __wd_sin_polynomial(square), cos * angle.rest.lo);
  // Subtracting from zero, unlike negating, never gives -0.
  __wd_point point = angle.quarters & 1 ? __wd_make_point(cos, 0 - sin) : __wd_make_point(sin, cos);
  if (angle.quarters & 2) point = __wd_make_point(0 - point.sin, 0 - point.cos);
  return __wd_make_point(__builtin_signbit(sign) ? -point.sin : point.sin, point.cos);
}

__WD_ROUTINE __wd_point __wd_sincos(double x) {
  if (!__builtin_isfinite(x)) return __wd_make_point(__WD_NAN, __WD_NAN);
  return __wd_on_circle(__wd_reduce(__builtin_fabs(x)), x);
}

__WD_ROUTINE __wd_point __wd_sincospi(double x) {
  if (!__builtin_isfinite(x)) return __wd_make_point(__WD_NAN, __WD_NAN);
  double a = __builtin_fabs(x), within_turn = __builtin_fma(-2, __builtin_trunc(a / 2), a);
  double quarters = __builtin_rint(2 * within_turn);
  __wd_angle angle = {(int)quarters,
                      __wd_multiply(__wd_widen(within_turn - quarters / 2), __WD_PAIR(PI))};
  return __wd_on_circle(angle, x);
}

__WD_INLINE double __wd_slope(__wd_point point) { return point.sin / point.cos; }

__WD_INLINE double __wd_sin(double x) { return __wd_sincos(x).sin; }
__WD_INLINE double __wd_cos(double x) { return __wd_sincos(x).cos; }
__WD_INLINE double __wd_tan(double x) { return __wd_slope(__wd_sincos(x)); }
__WD_INLINE double __wd_sinpi(double x) { return __wd_sincospi(x).sin; }
__WD_INLINE double __wd_cospi(double x) { return __wd_sincospi(x).cos; }
__WD_INLINE double __wd_tanpi(double x) { return __wd_slope(__wd_sincospi(x)); }

__WD_ROUTINE double __wd_atan2(double y, double x) {
  double across = __builtin_fabs(x), up = __builtin_fabs(y);
  bool steep = up > across, behind = __builtin_signbit(x);
  double ratio = (steep ? across : up) / (steep ? up : across);
  if (up == across) ratio = up != 0;  // 0/0 and inf/inf
  double square = ratio * ratio;
  double from_axis = __builtin_fma(ratio * square, __wd_atan_polynomial(square), ratio);
  double quarters = steep ? 1 : behind ? 2 : 0;
  double rest = __builtin_fma(quarters, __WD_HALF_PI_2, steep == behind ? from_axis : -from_axis);
  return __builtin_copysign(__builtin_fma(quarters, __WD_HALF_PI, rest), y);
}

__WD_INLINE double __wd_other_leg(double x) { return __builtin_sqrt(__builtin_fma(-x, x, 1)); }

__WD_INLINE double __wd_atan(double x) { return __wd_atan2(x, 1); }
__WD_INLINE double __wd_asin(double x) { return __wd_atan2(x, __wd_other_leg(x)); }
__WD_INLINE double __wd_acos(double x) { return __wd_atan2(__wd_other_leg(x), x); }
__WD_INLINE double __wd_atan2pi(double y, double x) { return __wd_atan2(y, x) / __WD_PI; }
__WD_INLINE double __wd_atanpi(double x) { return __wd_atan(x) / __WD_PI; }
__WD_INLINE double __wd_asinpi(double x) { return __wd_asin(x) / __WD_PI; }
__WD_INLINE double __wd_acospi(double x) { return __wd_acos(x) / __WD_PI; }
