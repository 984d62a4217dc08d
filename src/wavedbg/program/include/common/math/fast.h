// Float functions that map onto the hardware's own approximations, as OpenCL's native_exp and
// HIP's __expf do. They flush denormals, and lose accuracy as their arguments grow.
#pragma once
#include "constants.h"

__WD_INLINE float __wd_fast_exp2(float x) { return __builtin_amdgcn_exp2f(x); }
__WD_INLINE float __wd_fast_exp(float x) { return __wd_fast_exp2(x * (float)__WD_LOG2E); }
__WD_INLINE float __wd_fast_exp10(float x) {
  return __wd_fast_exp2(x * (float)(__WD_LN10 / __WD_LN2));
}

__WD_INLINE float __wd_fast_log2(float x) { return __builtin_amdgcn_logf(x); }
__WD_INLINE float __wd_fast_log(float x) { return __wd_fast_log2(x) * (float)__WD_LN2; }
__WD_INLINE float __wd_fast_log10(float x) {
  return __wd_fast_log2(x) * (float)(__WD_LN2 / __WD_LN10);
}

__WD_INLINE float __wd_fast_recip(float x) { return __builtin_amdgcn_rcpf(x); }
__WD_INLINE float __wd_fast_sqrt(float x) { return __builtin_amdgcn_sqrtf(x); }
__WD_INLINE float __wd_fast_rsqrt(float x) { return __builtin_amdgcn_rsqf(x); }
__WD_INLINE float __wd_fast_divide(float x, float y) { return x * __wd_fast_recip(y); }
__WD_INLINE float __wd_fast_powr(float x, float y) { return __wd_fast_exp2(y * __wd_fast_log2(x)); }

__WD_INLINE float __wd_turns(float radians) { return radians * (float)(__WD_TWO_OVER_PI / 4); }
__WD_INLINE float __wd_fast_sin(float x) { return __builtin_amdgcn_sinf(__wd_turns(x)); }
__WD_INLINE float __wd_fast_cos(float x) { return __builtin_amdgcn_cosf(__wd_turns(x)); }
__WD_INLINE float __wd_fast_tan(float x) {
  return __wd_fast_divide(__wd_fast_sin(x), __wd_fast_cos(x));
}
