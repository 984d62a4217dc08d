// Arithmetic on the unrounded sum of two doubles, which carries about 100 bits.
#pragma once
#include "constants.h"

// These are only ever results. Under -ffast-math, to compare with one is undefined.
#define __WD_INFINITY __builtin_inf()
#define __WD_NAN __builtin_nan("")

typedef struct {
  double hi, lo;
} __wd_pair;

__WD_INLINE __wd_pair __wd_make_pair(double hi, double lo) {
  __wd_pair pair = {hi, lo};
  return pair;
}

#define __WD_PAIR(NAME) __wd_make_pair(__WD_##NAME, __WD_##NAME##_2)

__WD_INLINE __wd_pair __wd_widen(double x) { return __wd_make_pair(x, 0); }
__WD_INLINE __wd_pair __wd_negate(__wd_pair a) { return __wd_make_pair(-a.hi, -a.lo); }

// The exact sum, given that `large` is zero or has no smaller exponent than `small`.
__WD_INLINE __wd_pair __wd_ordered_sum(double large, double small) {
  __WD_AS_WRITTEN
  double sum = large + small;
  return __wd_make_pair(sum, small - (sum - large));
}

__WD_INLINE __wd_pair __wd_exact_sum(double a, double b) {
  __WD_AS_WRITTEN
  double sum = a + b, from_b = sum - a;
  return __wd_make_pair(sum, (a - (sum - from_b)) + (b - from_b));
}

__WD_INLINE __wd_pair __wd_exact_product(double a, double b) {
  __WD_AS_WRITTEN
  double product = a * b;
  return __wd_make_pair(product, __builtin_fma(a, b, -product));
}

__WD_ROUTINE __wd_pair __wd_add(__wd_pair a, __wd_pair b) {
  __wd_pair sum = __wd_exact_sum(a.hi, b.hi);
  return __wd_ordered_sum(sum.hi, sum.lo + (a.lo + b.lo));
}

__WD_INLINE __wd_pair __wd_subtract(__wd_pair a, __wd_pair b) {
  return __wd_add(a, __wd_negate(b));
}

__WD_ROUTINE __wd_pair __wd_multiply(__wd_pair a, __wd_pair b) {
  __wd_pair product = __wd_exact_product(a.hi, b.hi);
  double rest = __builtin_fma(a.hi, b.lo, __builtin_fma(a.lo, b.hi, product.lo));
  return __wd_ordered_sum(product.hi, rest);
}

__WD_ROUTINE __wd_pair __wd_divide(__wd_pair a, __wd_pair b) {
  double reciprocal = 1 / b.hi, quotient = a.hi * reciprocal;
  double rest = __builtin_fma(-quotient, b.lo, __builtin_fma(-quotient, b.hi, a.hi) + a.lo);
  return __wd_ordered_sum(quotient, rest * reciprocal);
}
