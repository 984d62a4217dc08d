// <cmath> for the device. Each function overloads the host's function of the same name.
#pragma once
#include "../../common/math.h"
#include "../../common/rounding.h"
#include "qualifiers.h"

// NAME in double, and NAMEf and NAME in float. Other arguments become double, as in C++.
#define __WD_UNARY(name, in_float, in_double)                \
  __WD_INLINE float name##f(float x) { return in_float(x); } \
  __WD_INLINE float name(float x) { return in_float(x); }    \
  __WD_INLINE double name(double x) { return in_double(x); } \
  template <class _Tp, __wd_if<__is_integral(_Tp)> = 0>      \
  __WD_METHOD double name(_Tp x) { return in_double(double(x)); }

#define __WD_BINARY(name, in_float, in_double)                                               \
  __WD_INLINE float name##f(float x, float y) { return in_float(x, y); }                     \
  __WD_INLINE float name(float x, float y) { return in_float(x, y); }                        \
  __WD_INLINE double name(double x, double y) { return in_double(x, y); }                    \
  template <class _Xp, class _Yp, __wd_if<__is_arithmetic(_Xp) && __is_arithmetic(_Yp)> = 0> \
  __WD_METHOD double name(_Xp x, _Yp y) { return in_double(double(x), double(y)); }

#ifdef WAVEDBG_OCML
#define __WD_LIBRARY1(name)                                                        \
  extern "C" __device__ __attribute__((const)) float __ocml_##name##_f32(float);   \
  extern "C" __device__ __attribute__((const)) double __ocml_##name##_f64(double); \
  __WD_UNARY(name, __ocml_##name##_f32, __ocml_##name##_f64)
#define __WD_LIBRARY2(name)                                                                \
  extern "C" __device__ __attribute__((const)) float __ocml_##name##_f32(float, float);    \
  extern "C" __device__ __attribute__((const)) double __ocml_##name##_f64(double, double); \
  __WD_BINARY(name, __ocml_##name##_f32, __ocml_##name##_f64)
#define __WD_HIP_ONLY __WD_LIBRARY1
#else
#define __WD_LIBRARY1(name) __WD_UNARY(name, __wd_##name##f, __wd_##name)
#define __WD_LIBRARY2(name) __WD_BINARY(name, __wd_##name##f, __wd_##name)
#define __WD_HIP_ONLY(name) __WD_UNARY(name, __wd_##name, __wd_##name)
#endif

__WD_UNARY_MATHS(__WD_LIBRARY1)
__WD_BINARY_MATHS(__WD_LIBRARY2)
__WD_HIP_ONLY(erfcx)
__WD_HIP_ONLY(erfinv)
__WD_HIP_ONLY(erfcinv)
__WD_HIP_ONLY(normcdf)

#define __WD_INSTRUCTION1(name) __WD_UNARY(name, __builtin_##name##f, __builtin_##name)
#define __WD_INSTRUCTION2(name) __WD_BINARY(name, __builtin_##name##f, __builtin_##name)
__WD_INSTRUCTION1(fabs)
__WD_INSTRUCTION1(ceil)
__WD_INSTRUCTION1(floor)
__WD_INSTRUCTION1(trunc)
__WD_INSTRUCTION1(round)
__WD_INSTRUCTION1(rint)
__WD_INSTRUCTION1(nearbyint)
__WD_INSTRUCTION1(sqrt)
__WD_INSTRUCTION2(copysign)
__WD_INSTRUCTION2(fmin)
__WD_INSTRUCTION2(fmax)

#define __WD_POSITIVE_DIFFERENCE(x, y) (x <= y ? 0 : x - y)
__WD_BINARY(fdim, __WD_POSITIVE_DIFFERENCE, __WD_POSITIVE_DIFFERENCE)
__WD_BINARY(nextafter, __wd_nextafter, __wd_nextafter)
__WD_BINARY(rhypot, 1 / __wd_hypot, 1 / __wd_hypot)
__WD_UNARY(rcbrt, 1 / __wd_cbrt, 1 / __wd_cbrt)

__WD_INLINE float pow(float x, int n) { return pow(double(x), n); }
__WD_INLINE float fdividef(float x, float y) { return x / y; }
__WD_INLINE float nanf(const char *) { return __builtin_nanf(""); }
__WD_INLINE double nan(const char *) { return __builtin_nan(""); }

// The functions of other shapes, for the type T and with the suffix f or none.
#define __WD_MIXED_MATHS(T, f)                                                                    \
  __WD_INLINE T fma##f(T x, T y, T z) { return __builtin_elementwise_fma(x, y, z); }              \
  __WD_INLINE T ldexp##f(T x, int power) { return __wd_ldexp(x, power); }                         \
  __WD_INLINE T scalbn##f(T x, int power) { return __wd_ldexp(x, power); }                        \
  __WD_INLINE T powi##f(T x, int power) { return pow(x, power); }                                 \
  __WD_INLINE T norm3d##f(T x, T y, T z) { return hypot(hypot(x, y), z); }                        \
  __WD_INLINE T norm4d##f(T x, T y, T z, T w) { return hypot(hypot(x, y), hypot(z, w)); }         \
  __WD_INLINE T rnorm3d##f(T x, T y, T z) { return 1 / norm3d##f(x, y, z); }                      \
  __WD_INLINE T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d##f(x, y, z, w); }              \
  __WD_INLINE int ilogb##f(T x) { return __wd_ilogb(x); }                                         \
  __WD_INLINE long lrint##f(T x) { return rint(x); }                                              \
  __WD_INLINE long lround##f(T x) { return round(x); }                                            \
  __WD_INLINE long long llrint##f(T x) { return rint(x); }                                        \
  __WD_INLINE long long llround##f(T x) { return round(x); }                                      \
  __WD_INLINE void sincos##f(T x, T *sine, T *cosine) { *sine = sin(x), *cosine = cos(x); }       \
  __WD_INLINE void sincospi##f(T x, T *sine, T *cosine) { *sine = sinpi(x), *cosine = cospi(x); } \
  __WD_INLINE T frexp##f(T x, int *power) {                                                       \
    return *power = __builtin_amdgcn_frexp_exp(x), __builtin_amdgcn_frexp_mant(x);                \
  }                                                                                               \
  __WD_INLINE T modf##f(T x, T *whole) {                                                          \
    return *whole = trunc(x), copysign(__builtin_isinf(x) ? 0 : x - trunc(x), x);                 \
  }                                                                                               \
  __WD_INLINE T remquo##f(T x, T y, int *quotient) {                                              \
    __wd_division division = __wd_nearest_division(x, y);                                         \
    return *quotient = division.quotient, division.remainder;                                     \
  }
__WD_MIXED_MATHS(float, f)
__WD_MIXED_MATHS(float, )
__WD_MIXED_MATHS(double, )

template <class _Xp, class _Yp, class _Zp,
          __wd_if<__is_arithmetic(_Xp) && __is_arithmetic(_Yp) && __is_arithmetic(_Zp)> = 0>
__WD_METHOD double fma(_Xp x, _Yp y, _Zp z) {
  return __builtin_fma(x, y, z);
}

#define __WD_FLOAT_OVERLOADS(T)                                                  \
  __WD_INLINE bool isnan(T x) { return __builtin_isnan(x); }                     \
  __WD_INLINE bool isinf(T x) { return __builtin_isinf(x); }                     \
  __WD_INLINE bool isfinite(T x) { return __builtin_isfinite(x); }               \
  __WD_INLINE bool isnormal(T x) { return __builtin_isnormal(x); }               \
  __WD_INLINE bool signbit(T x) { return __builtin_signbit(x); }                 \
  __WD_INLINE bool isunordered(T x, T y) { return __builtin_isunordered(x, y); } \
  __WD_INLINE T abs(T x) { return fabs(x); }                                     \
  __WD_INLINE T min(T x, T y) { return fmin(x, y); }                             \
  __WD_INLINE T max(T x, T y) { return fmax(x, y); }
__WD_FLOAT_OVERLOADS(float)
__WD_FLOAT_OVERLOADS(double)

__WD_INLINE int abs(int x) { return __builtin_elementwise_abs(x); }
__WD_INLINE long abs(long x) { return __builtin_elementwise_abs(x); }
__WD_INLINE long long abs(long long x) { return __builtin_elementwise_abs(x); }
__WD_INLINE long labs(long x) { return abs(x); }
__WD_INLINE long long llabs(long long x) { return abs(x); }

// Any two types, compared after the usual conversions. Being the most general form possible,
// these give way to std::min and to whatever the source defines itself.
#define __WD_EXTREME(name, beats)                                      \
  template <class _Xp, class _Yp>                                      \
  __WD_ANYWHERE constexpr auto name(_Xp x, _Yp y) -> decltype(x + y) { \
    decltype(x + y) first = x, second = y;                             \
    return second beats first || first != first ? second : first;      \
  }
__WD_EXTREME(min, <)
__WD_EXTREME(max, >)
