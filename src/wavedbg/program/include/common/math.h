// The maths core: `__wd_NAME` in double and `__wd_NAMEf` in float.
#pragma once
#include "base.h"
#define __WD_B1(name, builtin) \
  __WD_INLINE float __wd_##name##f(float x) { return __builtin_elementwise_##builtin(x); } \
  __WD_INLINE double __wd_##name(double x) { return __builtin_elementwise_##builtin(x); }
__WD_B1(sqrt, sqrt) __WD_B1(fabs, abs) __WD_B1(floor, floor) __WD_B1(ceil, ceil)
__WD_B1(trunc, trunc) __WD_B1(rint, roundeven) __WD_B1(round, round)
__WD_INLINE float __wd_expf(float x) { return __builtin_elementwise_exp(x); }
__WD_INLINE float __wd_logf(float x) { return __builtin_elementwise_log(x); }
