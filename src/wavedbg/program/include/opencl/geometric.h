// Dot and cross products, lengths and directions.
#pragma once
#include "math.h"

#define __WD_PRODUCTS(T, I, U)                                                        \
  __WD_BUILTIN T dot(T a, T b) { return a * b; }                                      \
  __WD_BUILTIN T dot(T##2 a, T##2 b) { return a.x * b.x + a.y * b.y; }                \
  __WD_BUILTIN T dot(T##3 a, T##3 b) { return dot(a.xy, b.xy) + a.z * b.z; }          \
  __WD_BUILTIN T dot(T##4 a, T##4 b) { return dot(a.xyz, b.xyz) + a.w * b.w; }        \
  __WD_BUILTIN T##3 cross(T##3 a, T##3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }   \
  __WD_BUILTIN T##4 cross(T##4 a, T##4 b) { return (T##4)(cross(a.xyz, b.xyz), 0); }  \
  __WD_BUILTIN T __wd_largest(T a) { return fabs(a); }                                \
  __WD_BUILTIN T __wd_largest(T##2 a) { return fmax(fabs(a.x), fabs(a.y)); }          \
  __WD_BUILTIN T __wd_largest(T##3 a) { return fmax(__wd_largest(a.xy), fabs(a.z)); } \
  __WD_BUILTIN T __wd_largest(T##4 a) { return fmax(__wd_largest(a.xyz), fabs(a.w)); }
__WD_FLOATS(__WD_ONCE, __WD_PRODUCTS)

#define __WD_UP_TO_FOUR(define, ...) \
  define(, __VA_ARGS__) define(2, __VA_ARGS__) define(3, __VA_ARGS__) define(4, __VA_ARGS__)

// Scaling the largest element to about 1 keeps the squares from overflowing or vanishing.
#define __WD_LENGTHS(N, T, I, U)                                                \
  __WD_LONG_BUILTIN T length(T##N a) {                                          \
    int power = __builtin_amdgcn_frexp_exp(__wd_largest(a));                    \
    a = ldexp(a, -power);                                                       \
    return ldexp(sqrt(dot(a, a)), power);                                       \
  }                                                                             \
  __WD_BUILTIN T distance(T##N a, T##N b) { return length(a - b); }             \
  __WD_LONG_BUILTIN T##N normalize(T##N a) {                                    \
    if (isinf(__wd_largest(a))) a = isinf(a) ? copysign((T##N)1, a) : a * (T)0; \
    a = ldexp(a, -__builtin_amdgcn_frexp_exp(__wd_largest(a)));                 \
    T square = dot(a, a);                                                       \
    return square == 0 ? a : a * rsqrt(square);                                 \
  }
__WD_FLOATS(__WD_UP_TO_FOUR, __WD_LENGTHS)

#define __WD_FAST_LENGTHS(N, T)                                               \
  __WD_BUILTIN T fast_length(T##N a) { return sqrt(dot(a, a)); }              \
  __WD_BUILTIN T fast_distance(T##N a, T##N b) { return fast_length(a - b); } \
  __WD_BUILTIN T##N fast_normalize(T##N a) { return dot(a, a) == 0 ? a : a * rsqrt(dot(a, a)); }
__WD_UP_TO_FOUR(__WD_FAST_LENGTHS, float)
