// Fast maths, arithmetic that is never fused, and conversions with a stated rounding.
#pragma once
#include "math.h"

__WD_INLINE float __expf(float x) { return __wd_fast_exp(x); }
__WD_INLINE float __exp10f(float x) { return __wd_fast_exp10(x); }
__WD_INLINE float __logf(float x) { return __wd_fast_log(x); }
__WD_INLINE float __log2f(float x) { return __wd_fast_log2(x); }
__WD_INLINE float __log10f(float x) { return __wd_fast_log10(x); }
__WD_INLINE float __sinf(float x) { return __wd_fast_sin(x); }
__WD_INLINE float __cosf(float x) { return __wd_fast_cos(x); }
__WD_INLINE float __tanf(float x) { return __wd_fast_tan(x); }
__WD_INLINE float __fdividef(float x, float y) { return x / y; }
__WD_INLINE float __powf(float x, float y) { return powf(x, y); }
__WD_INLINE float __frsqrt_rn(float x) { return __wd_rsqrt(x); }
__WD_INLINE float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }

__WD_INLINE void __sincosf(float x, float *sine, float *cosine) {
  *sine = __sinf(x), *cosine = __cosf(x);
}

#define __WD_NEAREST_ARITHMETIC(T, letter, fused)                              \
  __WD_INLINE T __##letter##add_rn(T x, T y) { __WD_AS_WRITTEN return x + y; } \
  __WD_INLINE T __##letter##sub_rn(T x, T y) { __WD_AS_WRITTEN return x - y; } \
  __WD_INLINE T __##letter##mul_rn(T x, T y) { __WD_AS_WRITTEN return x * y; } \
  __WD_INLINE T __##letter##div_rn(T x, T y) { return x / y; }                 \
  __WD_INLINE T __##letter##rcp_rn(T x) { return 1 / x; }                      \
  __WD_INLINE T __##letter##sqrt_rn(T x) { return sqrt(x); }                   \
  __WD_INLINE T fused(T x, T y, T z) { return fma(x, y, z); }
__WD_NEAREST_ARITHMETIC(float, f, __fmaf_rn)
__WD_NEAREST_ARITHMETIC(double, d, __fma_rn)

// define(suffix, mode, ...)
#define __WD_EACH_MODE(define, ...)                                             \
  define(_rn, __WD_TO_EVEN, __VA_ARGS__) define(_rz, __WD_TO_ZERO, __VA_ARGS__) \
  define(_ru, __WD_UPWARD, __VA_ARGS__) define(_rd, __WD_DOWNWARD, __VA_ARGS__)

// `Native` is the arithmetic type behind F, which may be a class.
#define __WD_TO_FLOAT(suffix, mode, name, S, F, Native) \
  __WD_INLINE F name##suffix(S x) { return __WD_ROUND(Native, x, mode); }
#define __WD_TO_INTEGER(suffix, mode, name, F, T) \
  __WD_INLINE T name##suffix(F x) {               \
    auto whole = __WD_WHOLE(x + 0.0f, mode);      \
    return __WD_SATURATE(T, whole);               \
  }

// As __float2int_rn and __int2float_rn, given the word that each type has in such names.
#define __WD_CONVERT_BOTH_WAYS(integer, T, real, F, Native)   \
  __WD_EACH_MODE(__WD_TO_INTEGER, __##real##2##integer, F, T) \
  __WD_EACH_MODE(__WD_TO_FLOAT, __##integer##2##real, T, F, Native)
#define __WD_INTEGER_CONVERSIONS(...)                 \
  __WD_CONVERT_BOTH_WAYS(int, int, __VA_ARGS__)       \
  __WD_CONVERT_BOTH_WAYS(uint, unsigned, __VA_ARGS__) \
  __WD_CONVERT_BOTH_WAYS(ll, long long, __VA_ARGS__)  \
  __WD_CONVERT_BOTH_WAYS(ull, unsigned long long, __VA_ARGS__)

__WD_INTEGER_CONVERSIONS(float, float, float)
__WD_INTEGER_CONVERSIONS(double, double, double)
__WD_EACH_MODE(__WD_TO_FLOAT, __double2float, double, float, float)

#define __WD_REINTERPRET(name, S, T) __WD_ANYWHERE T name(S x) { return __builtin_bit_cast(T, x); }
__WD_REINTERPRET(__float_as_int, float, int)
__WD_REINTERPRET(__float_as_uint, float, unsigned)
__WD_REINTERPRET(__int_as_float, int, float)
__WD_REINTERPRET(__uint_as_float, unsigned, float)
__WD_REINTERPRET(__double_as_longlong, double, long long)
__WD_REINTERPRET(__longlong_as_double, long long, double)

__WD_INLINE int __double2loint(double x) { return __double_as_longlong(x); }
__WD_INLINE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
__WD_INLINE double __hiloint2double(int high, int low) {
  return __longlong_as_double(__wd_u64(high) << 32 | unsigned(low));
}
