// Exponentials, logarithms, powers and roots.
#pragma once
#include "pair.h"

// exp(x) = 2^power (1 + head + tail), where the head is exact.
typedef struct {
  int power;
  double head, tail;
} __wd_exp_parts;

__WD_INLINE __wd_exp_parts __wd_split_exp(__wd_pair x) {
  double power = __builtin_rint(x.hi * __WD_LOG2E);
  double head = __builtin_fma(-power, __WD_LN2, x.hi);
  double rest = __builtin_fma(-power, __WD_LN2_2, x.lo);
  double curve = head * head * __wd_exp_polynomial(head);
  __wd_exp_parts parts = {(int)power, head, curve + rest * (1 + head + curve)};
  return parts;
}

// exp(x) 2^scale, which may be in range although exp(x) is not.
__WD_ROUTINE double __wd_scaled_exp(__wd_pair x, int scale) {
  if (!(__builtin_fabs(x.hi) < 1100)) return x.hi < 0 ? 0 : x.hi + __WD_INFINITY;
  __wd_exp_parts parts = __wd_split_exp(x);
  __wd_pair sum = __wd_ordered_sum(1, parts.head);
  return __builtin_ldexp(sum.hi + (sum.lo + parts.tail), parts.power + scale);
}

// exp(x y). A larger x changes nothing, since no logarithm of a double is below 2^-54, and it
// could make the product overflow into NaN.
__WD_INLINE double __wd_exp_product(double x, __wd_pair y) {
  if (__builtin_fabs(x) > 0x1p70) x = __builtin_copysign(0x1p70, x);
  return __wd_scaled_exp(__wd_multiply(__wd_widen(x), y), 0);
}

__WD_INLINE double __wd_exp(double x) { return __wd_scaled_exp(__wd_widen(x), 0); }
__WD_ROUTINE double __wd_exp2(double x) { return __wd_exp_product(x, __WD_PAIR(LN2)); }
__WD_ROUTINE double __wd_exp10(double x) { return __wd_exp_product(x, __WD_PAIR(LN10)); }

__WD_ROUTINE double __wd_expm1(double x) {
  if (x == 0) return x;
  if (!(__builtin_fabs(x) < 40)) return __wd_exp(x) - 1;
  __wd_exp_parts parts = __wd_split_exp(__wd_widen(x));
  double scale = __builtin_ldexp(1, parts.power);
  __wd_pair sum = __wd_exact_sum(scale - 1, scale * parts.head);
  return sum.hi + __builtin_fma(scale, parts.tail, sum.lo);
}

__WD_INLINE bool __wd_has_log(double x) { return x > 0 && __builtin_isfinite(x); }
__WD_INLINE double __wd_special_log(double x) {
  return x == 0 ? -__WD_INFINITY : x < 0 ? __WD_NAN : x;
}

// log(x) to about 64 bits, from log(m) = 2 atanh((m - 1) / (m + 1)). Needs __wd_has_log(x).
__WD_ROUTINE __wd_pair __wd_long_log(double x) {
  double m = __builtin_amdgcn_frexp_mant(x);
  int power = __builtin_amdgcn_frexp_exp(x);
  if (m < __WD_SQRT_HALF) m *= 2, power -= 1;
  __wd_pair s = __wd_divide(__wd_widen(m - 1), __wd_ordered_sum(1, m));
  __wd_pair square = __wd_multiply(s, s);
  __wd_pair series = __wd_ordered_sum(__WD_THIRD, square.hi * __wd_atanh_polynomial(square.hi));
  series.lo += __WD_THIRD_2;
  __wd_pair atanh = __wd_add(s, __wd_multiply(__wd_multiply(s, square), series));
  return __wd_add(__wd_multiply(__wd_widen(power), __WD_PAIR(LN2)),
                  __wd_make_pair(2 * atanh.hi, 2 * atanh.lo));
}

__WD_ROUTINE double __wd_log(double x) {
  return __wd_has_log(x) ? __wd_long_log(x).hi : __wd_special_log(x);
}

__WD_INLINE double __wd_log_times(double x, __wd_pair factor) {
  return __wd_has_log(x) ? __wd_multiply(__wd_long_log(x), factor).hi : __wd_special_log(x);
}

__WD_ROUTINE double __wd_log2(double x) { return __wd_log_times(x, __WD_PAIR(LOG2E)); }
__WD_ROUTINE double __wd_log10(double x) { return __wd_log_times(x, __WD_PAIR(LOG10E)); }

__WD_INLINE __wd_pair __wd_pair_log(__wd_pair x) {
  return __wd_add(__wd_long_log(x.hi), __wd_widen(x.lo / x.hi));
}

__WD_ROUTINE double __wd_log1p(double x) {
  if (x == 0) return x;
  __wd_pair sum = __wd_exact_sum(1, x);
  return __wd_has_log(sum.hi) ? __wd_pair_log(sum).hi : __wd_special_log(sum.hi);
}

__WD_INLINE bool __wd_is_whole(double x) { return __builtin_trunc(x) == x; }
__WD_INLINE bool __wd_is_odd(double x) { return __wd_is_whole(x) && !__wd_is_whole(x / 2); }

// base^y, for a base of zero, infinity or NaN, and y other than zero.
__WD_INLINE double __wd_special_power(double base, double y) {
  if (base != base || y != y) return __WD_NAN;
  return (base == 0) == (y < 0) ? __WD_INFINITY : 0;
}

__WD_ROUTINE double __wd_pow(double x, double y) {
  if (x == 1 || y == 0) return 1;
  double base = __builtin_fabs(x);
  if (__wd_has_log(-x) && !__wd_is_whole(y)) return __WD_NAN;
  double size =
      __wd_has_log(base) ? __wd_exp_product(y, __wd_long_log(base)) : __wd_special_power(base, y);
  return __wd_is_odd(y) ? __builtin_copysign(size, x) : size;
}

__WD_INLINE double __wd_pown(double x, int n) { return __wd_pow(x, n); }

// exp(y log(x)), so every case in which that product is undefined gives NaN.
__WD_ROUTINE double __wd_powr(double x, double y) {
  bool undefined = !(x >= 0) || (y == 0 && !__wd_has_log(x)) || (x == 1 && !__builtin_isfinite(y));
  return undefined ? __WD_NAN : __wd_pow(__builtin_fabs(x), y);
}

__WD_ROUTINE double __wd_rootn(double x, int n) {
  if (n == 0 || (x < 0 && n % 2 == 0)) return __WD_NAN;
  double base = __builtin_fabs(x);
  double size = __wd_has_log(base)
                    ? __wd_scaled_exp(__wd_divide(__wd_long_log(base), __wd_widen(n)), 0)
                    : __wd_special_power(base, n);
  return n % 2 ? __builtin_copysign(size, x) : size;
}

__WD_INLINE double __wd_cbrt(double x) { return __wd_rootn(x, 3); }
__WD_INLINE double __wd_rsqrt(double x) { return 1 / __builtin_sqrt(x); }

__WD_ROUTINE double __wd_hypot(double x, double y) {
  if (__builtin_isinf(x) || __builtin_isinf(y)) return __WD_INFINITY;
  int power = __builtin_amdgcn_frexp_exp(__builtin_fmax(__builtin_fabs(x), __builtin_fabs(y)));
  x = __builtin_ldexp(x, -power);
  y = __builtin_ldexp(y, -power);
  return __builtin_ldexp(__builtin_sqrt(__builtin_fma(x, x, y * y)), power);
}
