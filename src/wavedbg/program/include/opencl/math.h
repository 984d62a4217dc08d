// Maths functions. Half goes through float, which is exact or more accurate than it need be.
#pragma once
#include "../common/math.h"
#include "overloads.h"
#include "relational.h"

// Those that are an instruction or a few, whatever the width.
#define __WD_PLAIN_MATHS(N, T, I, U)                                                           \
  __WD_BUILTIN T##N fabs(T##N x) { return __builtin_elementwise_abs(x); }                      \
  __WD_BUILTIN T##N ceil(T##N x) { return __builtin_elementwise_ceil(x); }                     \
  __WD_BUILTIN T##N floor(T##N x) { return __builtin_elementwise_floor(x); }                   \
  __WD_BUILTIN T##N trunc(T##N x) { return __builtin_elementwise_trunc(x); }                   \
  __WD_BUILTIN T##N rint(T##N x) { return __builtin_elementwise_roundeven(x); }                \
  __WD_BUILTIN T##N round(T##N x) { return __builtin_elementwise_round(x); }                   \
  __WD_BUILTIN T##N sqrt(T##N x) { return __builtin_elementwise_sqrt(x); }                     \
  __WD_BUILTIN T##N copysign(T##N x, T##N y) { return __builtin_elementwise_copysign(x, y); }  \
  __WD_BUILTIN T##N fmin(T##N x, T##N y) { return __builtin_elementwise_minnum(x, y); }        \
  __WD_BUILTIN T##N fmax(T##N x, T##N y) { return __builtin_elementwise_maxnum(x, y); }        \
  __WD_BUILTIN T##N fdim(T##N x, T##N y) { return x <= y ? (T##N)0 : x - y; }                  \
  __WD_BUILTIN T##N fma(T##N x, T##N y, T##N z) { return __builtin_elementwise_fma(x, y, z); } \
  __WD_BUILTIN T##N mad(T##N x, T##N y, T##N z) { return x * y + z; }                          \
  __WD_BUILTIN T##N nan(U##N code) { return (T##N)(T)NAN; }                                    \
  __WD_BUILTIN T##N maxmag(T##N x, T##N y) {                                                   \
    return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y);                         \
  }                                                                                            \
  __WD_BUILTIN T##N minmag(T##N x, T##N y) {                                                   \
    return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y);                         \
  }
__WD_FLOATS(__WD_EACH_WIDTH, __WD_PLAIN_MATHS)

// Every form of `name`, given the core's function to call for an element.
#define __WD_FORMS1(T, name, core)             \
  __WD_BUILTIN T name(T x) { return core(x); } \
  __WD_VECTORIZE1(T, name, T)
#define __WD_FORMS2(T, name, core, Second)                  \
  __WD_BUILTIN T name(T x, Second y) { return core(x, y); } \
  __WD_VECTORIZE2(T, name, T, Second)

#define __WD_UNARY(name)                   \
  __WD_FORMS1(half, name, __wd_##name##f)  \
  __WD_FORMS1(float, name, __wd_##name##f) \
  __WD_FORMS1(double, name, __wd_##name)
#define __WD_BINARY(name)                         \
  __WD_FORMS2(half, name, __wd_##name##f, half)   \
  __WD_FORMS2(float, name, __wd_##name##f, float) \
  __WD_FORMS2(double, name, __wd_##name, double)
__WD_UNARY_MATHS(__WD_UNARY)
__WD_BINARY_MATHS(__WD_BINARY)

#define __WD_OPENCL_MATHS(T, I, U)                      \
  __WD_FORMS1(T, tanpi, __wd_tanpi)                     \
  __WD_FORMS1(T, asinpi, __wd_asinpi)                   \
  __WD_FORMS1(T, acospi, __wd_acospi)                   \
  __WD_FORMS1(T, atanpi, __wd_atanpi)                   \
  __WD_FORMS2(T, atan2pi, __wd_atan2pi, T)              \
  __WD_FORMS2(T, powr, __wd_powr, T)                    \
  __WD_FORMS2(T, pown, __wd_pown, int)                  \
  __WD_FORMS2(T, rootn, __wd_rootn, int)                \
  __WD_FORMS2(T, nextafter, __wd_nextafter, T)          \
  __WD_FORMS2(T, ldexp, __wd_ldexp, int)                \
  __WD_BUILTIN int ilogb(T x) { return __wd_ilogb(x); } \
  __WD_VECTORIZE1(int, ilogb, T)
__WD_FLOATS(__WD_ONCE, __WD_OPENCL_MATHS)

// Functions with a second result. Each is written once, for a private pointer...
#define __WD_TWO_RESULTS(T, I, U)                                                   \
  __WD_BUILTIN T __wd_two_sincos(T x, __private T *second) {                        \
    __wd_point point = __wd_sincos(x);                                              \
    return *second = point.cos, point.sin;                                          \
  }                                                                                 \
  __WD_BUILTIN T __wd_two_modf(T x, __private T *second) {                          \
    return *second = trunc(x), copysign(isinf(x) ? (T)0 : x - trunc(x), x);         \
  }                                                                                 \
  __WD_LONG_BUILTIN T __wd_two_fract(T x, __private T *second) {                    \
    *second = floor(x);                                                             \
    if (x == 0 || !isfinite(x)) return isinf(x) ? copysign((T)0, x) : x;            \
    return fmin(x - floor(x), nextafter((T)1, (T)0));                               \
  }                                                                                 \
  __WD_BUILTIN T __wd_two_frexp(T x, __private int *second) {                       \
    return *second = __builtin_amdgcn_frexp_exp(x), __builtin_amdgcn_frexp_mant(x); \
  }                                                                                 \
  __WD_BUILTIN T __wd_two_lgamma_r(T x, __private int *second) {                    \
    return *second = __wd_gamma_sign(x), lgamma(x);                                 \
  }                                                                                 \
  __WD_BUILTIN T __wd_two_remquo(T x, T y, __private int *second) {                 \
    __wd_division division = __wd_nearest_division(x, y);                           \
    return *second = division.quotient, division.remainder;                         \
  }
__WD_FLOATS(__WD_ONCE, __WD_TWO_RESULTS)

// ...and applied to each element, for a pointer to any address space.
#define __WD_SCALAR_TWO(space, T, name, S, parameters, arguments) \
  __WD_BUILTIN T name(parameters(T), space S *out) {              \
    S second;                                                     \
    T first = __wd_two_##name(arguments(), &second);              \
    return *out = second, first;                                  \
  }
#define __WD_VECTOR_TWO(N, space, T, name, S, parameters, arguments)             \
  __WD_BUILTIN T##N name(parameters(T##N), space S##N *out) {                    \
    for (int i = 0; i < N; i++) x[i] = name(arguments([i]), (space S *)out + i); \
    return x;                                                                    \
  }
#define __WD_FORMS_TWO(...) \
  __WD_SCALAR_TWO(__VA_ARGS__) __WD_EACH_VECTOR(__WD_VECTOR_TWO, __VA_ARGS__)

#define __WD_X_PARAMETER(T) T x
#define __WD_X_ARGUMENT(index) x index
#define __WD_XY_PARAMETERS(T) T x, T y
#define __WD_XY_ARGUMENTS(index) x index, y index

#define __WD_POINTER_MATHS(space, T, I, U)                                   \
  __WD_FORMS_TWO(space, T, sincos, T, __WD_X_PARAMETER, __WD_X_ARGUMENT)     \
  __WD_FORMS_TWO(space, T, modf, T, __WD_X_PARAMETER, __WD_X_ARGUMENT)       \
  __WD_FORMS_TWO(space, T, fract, T, __WD_X_PARAMETER, __WD_X_ARGUMENT)      \
  __WD_FORMS_TWO(space, T, frexp, int, __WD_X_PARAMETER, __WD_X_ARGUMENT)    \
  __WD_FORMS_TWO(space, T, lgamma_r, int, __WD_X_PARAMETER, __WD_X_ARGUMENT) \
  __WD_FORMS_TWO(space, T, remquo, int, __WD_XY_PARAMETERS, __WD_XY_ARGUMENTS)
__WD_FLOATS(__WD_EACH_WRITABLE, __WD_POINTER_MATHS)

// native_NAME is the hardware's approximation. half_NAME may be as accurate as NAME, and is.
__WD_INLINE float __wd_recip(float x) { return 1 / x; }
__WD_INLINE float __wd_quotient(float x, float y) { return x / y; }

#define __WD_REDUCED1(name, accurate) \
  __WD_FORMS1(float, native_##name, __wd_fast_##name) __WD_FORMS1(float, half_##name, accurate)
#define __WD_REDUCED2(name, accurate)                        \
  __WD_FORMS2(float, native_##name, __wd_fast_##name, float) \
  __WD_FORMS2(float, half_##name, accurate, float)
#define __WD_REDUCED(name) __WD_REDUCED1(name, name)

__WD_IN_HARDWARE(__WD_REDUCED)
__WD_REDUCED(sin)
__WD_REDUCED(cos)
__WD_REDUCED(tan)
__WD_REDUCED(sqrt)
__WD_REDUCED(rsqrt)
__WD_REDUCED1(recip, __wd_recip)
__WD_REDUCED2(divide, __wd_quotient)
__WD_REDUCED2(powr, powr)
