// The maths core of both languages: `__wd_NAME` in double, and `__wd_NAMEf` in float.
#pragma once
#include "math/exact.h"
#include "math/exponential.h"
#include "math/fast.h"
#include "math/hyperbolic.h"
#include "math/special.h"
#include "math/trigonometric.h"

// The functions that both languages have, by how their float forms come about.
#define __WD_IN_HARDWARE(define) \
  define(exp) define(exp2) define(exp10) define(log) define(log2) define(log10)

#define __WD_THROUGH_DOUBLE(define)                                                \
  define(expm1) define(log1p) define(cbrt) define(logb)                            \
  define(sin) define(cos) define(tan) define(sinpi) define(cospi)                  \
  define(asin) define(acos) define(atan)                                           \
  define(sinh) define(cosh) define(tanh) define(asinh) define(acosh) define(atanh) \
  define(erf) define(erfc) define(lgamma) define(tgamma)

#define __WD_UNARY_MATHS(define) __WD_IN_HARDWARE(define) __WD_THROUGH_DOUBLE(define) define(rsqrt)
#define __WD_BINARY_MATHS(define) \
  define(pow) define(atan2) define(hypot) define(fmod) define(remainder)

// The compiler builds these from one instruction and a correction.
#define __WD_FLOAT_IN_HARDWARE(name) \
  __WD_INLINE float __wd_##name##f(float x) { return __builtin_elementwise_##name(x); }
__WD_IN_HARDWARE(__WD_FLOAT_IN_HARDWARE)

__WD_INLINE float __wd_rsqrtf(float x) {
  bool denormal = x < 0x1p-126f;
  return __wd_fast_rsqrt(denormal ? x * 0x1p24f : x) * (denormal ? 0x1p12f : 1);
}

// Rounding the double result needs no second algorithm, and is nearly always correctly rounded.
#define __WD_FLOAT_THROUGH_DOUBLE(name) \
  __WD_INLINE float __wd_##name##f(float x) { return __wd_##name(x); }
#define __WD_FLOATS_THROUGH_DOUBLE(name) \
  __WD_INLINE float __wd_##name##f(float x, float y) { return __wd_##name(x, y); }
__WD_THROUGH_DOUBLE(__WD_FLOAT_THROUGH_DOUBLE)
__WD_BINARY_MATHS(__WD_FLOATS_THROUGH_DOUBLE)
