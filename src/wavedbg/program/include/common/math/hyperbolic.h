// Hyperbolic functions and their inverses, in forms that neither cancel nor overflow early.
#pragma once
#include "exponential.h"

__WD_ROUTINE double __wd_cosh(double x) {
  double half_exp = __wd_scaled_exp(__wd_widen(__builtin_fabs(x)), -1);
  return half_exp + 0.25 / half_exp;
}

__WD_ROUTINE double __wd_sinh(double x) {
  if (__builtin_fabs(x) > 40) return __builtin_copysign(__wd_cosh(x), x);
  double e = __wd_expm1(__builtin_fabs(x));
  return __builtin_copysign((e + e / (e + 1)) / 2, x);
}

__WD_ROUTINE double __wd_tanh(double x) {
  if (__builtin_fabs(x) >= 20) return __builtin_copysign(1, x);
  double e = __wd_expm1(2 * __builtin_fabs(x));
  return __builtin_copysign(e / (e + 2), x);
}

__WD_ROUTINE double __wd_asinh(double x) {
  double a = __builtin_fabs(x), square = a * a;
  double size = a > 0x1p28 ? __wd_log(a) + __WD_LN2
                           : __wd_log1p(a + square / (1 + __builtin_sqrt(1 + square)));
  return __builtin_copysign(size, x);
}

__WD_ROUTINE double __wd_acosh(double x) {
  if (x < 1) return __WD_NAN;
  if (x > 0x1p28) return __wd_log(x) + __WD_LN2;
  double above = x - 1;
  return __wd_log1p(above + __builtin_sqrt(__builtin_fma(above, above, 2 * above)));
}

__WD_ROUTINE double __wd_atanh(double x) {
  double a = __builtin_fabs(x);
  return __builtin_copysign(__wd_log1p(2 * a / (1 - a)) / 2, x);
}
