// The error function, the gamma function and their relatives.
#pragma once
#include "exponential.h"
#include "trigonometric.h"

// exp(x^2) erfc(x), for x >= 0.
__WD_ROUTINE double __wd_scaled_erfc(double x) {
  double t = x > 0x1p60 ? 1 : (x - 4) / (x + 4);
  return __wd_erfc_polynomial(t) / 2 / (x + 0.5);
}

// exp(factor x^2). The square must not be rounded, as exp would magnify the error.
__WD_INLINE double __wd_exp_square(double factor, double x) {
  return __wd_scaled_exp(__wd_exact_product(factor * x, x), 0);
}

__WD_INLINE double __wd_small_erf(double x) {
  return __builtin_fma(x, __wd_erf_polynomial(x * x), x);
}

__WD_ROUTINE double __wd_erfc(double x) {
  double a = __builtin_fabs(x);
  if (a < 0.5) return 1 - __wd_small_erf(x);
  double tail = __wd_exp_square(-1, a) * __wd_scaled_erfc(a);
  return x < 0 ? 2 - tail : tail;
}

__WD_ROUTINE double __wd_erf(double x) {
  double a = __builtin_fabs(x);
  return __builtin_copysign(a < 1 ? __wd_small_erf(a) : 1 - __wd_erfc(a), x);
}

__WD_ROUTINE double __wd_erfcx(double x) {
  double scaled = __wd_scaled_erfc(__builtin_fabs(x));
  return x < 0 ? 2 * __wd_exp_square(1, x) - scaled : scaled;
}

__WD_ROUTINE double __wd_normcdf(double x) {
  double tail = __wd_exp_square(-0.5, x) * __wd_scaled_erfc(__builtin_fabs(x) * __WD_SQRT_HALF) / 2;
  return x < 0 ? tail : 1 - tail;
}

// Solves erf(y) = x by Newton's method, for |x| <= 1/2.
__WD_ROUTINE double __wd_invert_erf(double x) {
  double y = x * __WD_HALF_SQRT_PI;
  for (int step = 0; step < 4; step++)
    y -= (__wd_small_erf(y) - x) * __WD_HALF_SQRT_PI * __wd_exp(y * y);
  return __builtin_copysign(y, x);
}

// Solves log(erfc(y)) = log(q) likewise, for q <= 1/2. The left side is concave, and the first
// guess is too high, so the steps never overshoot.
__WD_ROUTINE double __wd_invert_erfc(double q) {
  if (!(q > 0)) return q == 0 ? __WD_INFINITY : __WD_NAN;
  double target = __wd_log(q), y = __builtin_sqrt(-target);
  for (int step = 0; step < 6; step++) {
    double scaled = __wd_scaled_erfc(y);
    y += (__wd_log(scaled) - __builtin_fma(y, y, target)) * scaled * __WD_HALF_SQRT_PI;
  }
  return y;
}

__WD_ROUTINE double __wd_erfinv(double x) {
  double a = __builtin_fabs(x);
  return a <= 0.5 ? __wd_invert_erf(x) : __builtin_copysign(__wd_invert_erfc(1 - a), x);
}

__WD_ROUTINE double __wd_erfcinv(double q) {
  return q < 0.5 ? __wd_invert_erfc(q) : __wd_erfinv(1 - q);
}

// Stirling's series, after gamma(x + 1) = x gamma(x) has moved a positive x past 10.
__WD_ROUTINE __wd_pair __wd_positive_log_gamma(double x) {
  __wd_pair z = __wd_widen(x), skipped = __wd_widen(1);
  for (; z.hi < 10; z = __wd_add(z, __wd_widen(1))) skipped = __wd_multiply(skipped, z);
  __wd_pair sum = __wd_multiply(__wd_add(z, __wd_widen(-0.5)), __wd_pair_log(z));
  sum = __wd_add(__wd_subtract(sum, z), __WD_PAIR(LN_SQRT_2PI));
  sum = __wd_add(sum, __wd_widen(__wd_stirling_polynomial(1 / (z.hi * z.hi)) / z.hi));
  return __wd_subtract(sum, __wd_pair_log(skipped));
}

__WD_INLINE bool __wd_is_gamma_pole(double x) { return x <= 0 && __wd_is_whole(x); }

// log|gamma(x)|, away from the poles. Below zero, gamma(x) = -pi / (x sinpi(x) gamma(-x)).
__WD_ROUTINE __wd_pair __wd_log_gamma(double x) {
  double a = __builtin_fabs(x);
  if (!(a < 0x1p60)) return __wd_widen(a * (__wd_log(a) - 1));
  if (a < 0x1p-60) return __wd_negate(__wd_long_log(a));
  __wd_pair positive = __wd_positive_log_gamma(a);
  if (x > 0) return positive;
  __wd_pair factor = __wd_pair_log(__wd_exact_product(a, __builtin_fabs(__wd_sinpi(a))));
  return __wd_subtract(__WD_PAIR(LN_PI), __wd_add(factor, positive));
}

// 1 or -1, or 0 where gamma has no sign.
__WD_INLINE int __wd_gamma_sign(double x) {
  if (x != x || __wd_is_gamma_pole(x)) return 0;
  return x < 0 && __wd_is_odd(__builtin_floor(x)) ? -1 : 1;
}

__WD_ROUTINE double __wd_lgamma(double x) {
  if (x == 1 || x == 2) return 0;
  return __wd_is_gamma_pole(x) ? __WD_INFINITY : __wd_log_gamma(x).hi;
}

__WD_ROUTINE double __wd_tgamma(double x) {
  if (__wd_is_gamma_pole(x)) return x == 0 ? 1 / x : __WD_NAN;
  return __wd_gamma_sign(x) * __wd_scaled_exp(__wd_log_gamma(x), 0);
}
