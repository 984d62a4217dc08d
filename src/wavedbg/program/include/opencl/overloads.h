// Tools for defining a built-in function for many types at once.
//
// By convention T is an element type and N a width, which is empty for a scalar, so that T##N
// names the whole type. `define` is a macro that writes the functions for one such choice.
// Forms like min(int4, int) need no definition: the call widens the scalar.
#pragma once
#include "../common/base.h"

#define __WD_BUILTIN __WD_OVERLOADED
// For longer functions that can neither fault nor wait, and so need not show the caller's line.
#define __WD_LONG_BUILTIN __WD_ROUTINE __attribute__((overloadable))

// define(N, ...)
#define __WD_EACH_VECTOR(define, ...)                                  \
  define(2, __VA_ARGS__) define(3, __VA_ARGS__) define(4, __VA_ARGS__) \
  define(8, __VA_ARGS__) define(16, __VA_ARGS__)
#define __WD_EACH_WIDTH(define, ...) define(, __VA_ARGS__) __WD_EACH_VECTOR(define, __VA_ARGS__)

// each(define, T, I, U): I and U are the signed and unsigned integers of T's size.
// `each` is one of the two macros above, or __WD_ONCE.
#define __WD_ONCE(define, ...) define(__VA_ARGS__)
#define __WD_SIGNED(each, define)                                    \
  each(define, char, char, uchar) each(define, short, short, ushort) \
  each(define, int, int, uint) each(define, long, long, ulong)
#define __WD_UNSIGNED(each, define)                                    \
  each(define, uchar, char, uchar) each(define, ushort, short, ushort) \
  each(define, uint, int, uint) each(define, ulong, long, ulong)
#define __WD_FLOATS(each, define) \
  each(define, half, short, ushort) each(define, float, int, uint) each(define, double, long, ulong)
#define __WD_INTEGERS(each, define) __WD_SIGNED(each, define) __WD_UNSIGNED(each, define)
#define __WD_NUMBERS(each, define) __WD_INTEGERS(each, define) __WD_FLOATS(each, define)

// define(address space, ...). Where the generic space exists, it stands for the other three.
#ifdef __opencl_c_generic_address_space
#define __WD_EACH_WRITABLE(define, ...) define(__generic, __VA_ARGS__)
#else
#define __WD_EACH_WRITABLE(define, ...) \
  define(__global, __VA_ARGS__) define(__local, __VA_ARGS__) define(__private, __VA_ARGS__)
#endif
#define __WD_EACH_READABLE(define, ...) \
  __WD_EACH_WRITABLE(define, __VA_ARGS__) define(__constant, __VA_ARGS__)

// define(N, first part, second part, ...): a vector function is the same function of two parts.
#define __WD_EACH_SPLIT(define, ...)                            \
  define(2, x, y, __VA_ARGS__) define(3, xy, z, __VA_ARGS__)    \
  define(4, lo, hi, __VA_ARGS__) define(8, lo, hi, __VA_ARGS__) \
  define(16, lo, hi, __VA_ARGS__)

#define __WD_SPLIT1(N, lo, hi, R, name, A) \
  __WD_BUILTIN R##N name(A##N a) { return (R##N)(name(a.lo), name(a.hi)); }
#define __WD_SPLIT2(N, lo, hi, R, name, A, B) \
  __WD_BUILTIN R##N name(A##N a, B##N b) { return (R##N)(name(a.lo, b.lo), name(a.hi, b.hi)); }

// The vector forms of the scalar function `R name(A)` or `R name(A, B)`.
#define __WD_VECTORIZE1(R, name, A) __WD_EACH_SPLIT(__WD_SPLIT1, R, name, A)
#define __WD_VECTORIZE2(R, name, A, B) __WD_EACH_SPLIT(__WD_SPLIT2, R, name, A, B)
