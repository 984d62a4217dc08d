// What the convert_* macros of names.h are made of.
#pragma once
#include "../common/rounding.h"
#include "overloads.h"

#define __WD_ALREADY_WHOLE(N, T, I, U) __WD_BUILTIN T##N __wd_whole(T##N x, int mode) { return x; }
#define __WD_MAKE_WHOLE(N, T, I, U) \
  __WD_BUILTIN T##N __wd_whole(T##N x, int mode) { return __WD_WHOLE(x, mode); }
__WD_INTEGERS(__WD_EACH_WIDTH, __WD_ALREADY_WHOLE)
__WD_FLOATS(__WD_EACH_WIDTH, __WD_MAKE_WHOLE)

// define(T, ...), for each type that can be converted from.
#define __WD_INTEGER_SOURCES(define, ...)                                         \
  define(char, __VA_ARGS__) define(uchar, __VA_ARGS__) define(short, __VA_ARGS__) \
  define(ushort, __VA_ARGS__) define(int, __VA_ARGS__) define(uint, __VA_ARGS__)  \
  define(long, __VA_ARGS__) define(ulong, __VA_ARGS__)
#define __WD_FLOAT_SOURCES(define, ...) \
  define(half, __VA_ARGS__) define(float, __VA_ARGS__) define(double, __VA_ARGS__)

// Each limit is compared in a type that holds both sides.
#define __WD_CLAMP_INTEGER(T, x)                               \
  (x < 0 ? (long)x < (long)__WD_LOWEST(T) ? __WD_LOWEST(T) : x \
         : (ulong)x > (ulong)__WD_HIGHEST(T) ? __WD_HIGHEST(T) : x)

#define __WD_SATURATING(S, T, clamped)                                 \
  __WD_LONG_BUILTIN T __wd_saturate_##T(S x) { return clamped(T, x); } \
  __WD_VECTORIZE1(T, __wd_saturate_##T, S)
#define __WD_SATURATING_TO(T, I, U)                            \
  __WD_INTEGER_SOURCES(__WD_SATURATING, T, __WD_CLAMP_INTEGER) \
  __WD_FLOAT_SOURCES(__WD_SATURATING, T, __WD_SATURATE)
__WD_INTEGERS(__WD_ONCE, __WD_SATURATING_TO)

#define __WD_SPLIT_ROUNDING(N, lo, hi, T, S)                               \
  __WD_BUILTIN T##N __wd_round_##T(S##N x, int mode) {                     \
    return (T##N)(__wd_round_##T(x.lo, mode), __wd_round_##T(x.hi, mode)); \
  }
#define __WD_ROUNDING(S, T)                                                            \
  __WD_LONG_BUILTIN T __wd_round_##T(S x, int mode) { return __WD_ROUND(T, x, mode); } \
  __WD_EACH_SPLIT(__WD_SPLIT_ROUNDING, T, S)
#define __WD_ROUNDING_TO(T, I, U) \
  __WD_INTEGER_SOURCES(__WD_ROUNDING, T) __WD_FLOAT_SOURCES(__WD_ROUNDING, T)
__WD_FLOATS(__WD_ONCE, __WD_ROUNDING_TO)
