// Comparisons, classification and selection.
#pragma once
#include "overloads.h"

// R is what the comparison operators give: 1 in an int for scalars, and all ones for vectors.
#define __WD_COMPARISONS(R, T, smallest, largest)                                  \
  __WD_BUILTIN R isequal(T x, T y) { return x == y; }                              \
  __WD_BUILTIN R isnotequal(T x, T y) { return x != y; }                           \
  __WD_BUILTIN R isgreater(T x, T y) { return x > y; }                             \
  __WD_BUILTIN R isgreaterequal(T x, T y) { return x >= y; }                       \
  __WD_BUILTIN R isless(T x, T y) { return x < y; }                                \
  __WD_BUILTIN R islessequal(T x, T y) { return x <= y; }                          \
  __WD_BUILTIN R islessgreater(T x, T y) { return x < y || x > y; }                \
  __WD_BUILTIN R isordered(T x, T y) { return x == x && y == y; }                  \
  __WD_BUILTIN R isunordered(T x, T y) { return x != x || y != y; }                \
  __WD_BUILTIN R isnan(T x) { return x != x; }                                     \
  __WD_BUILTIN R isinf(T x) { return __builtin_elementwise_abs(x) > largest; }     \
  __WD_BUILTIN R isfinite(T x) { return __builtin_elementwise_abs(x) <= largest; } \
  __WD_BUILTIN R isnormal(T x) { return isfinite(x) && __builtin_elementwise_abs(x) >= smallest; }

#define __WD_NORMAL_half (half)0x1p-14f, (half)0x1.ffcp15f
#define __WD_NORMAL_float FLT_MIN, FLT_MAX
#define __WD_NORMAL_double __WD_DOUBLE(0x1p-1022), __WD_DOUBLE(0x1.fffffffffffffp1023)
#define __WD_COMPARE_IN(R, T, range) __WD_COMPARISONS(R, T, range)

#define __WD_SCALAR_COMPARISONS(T, I, U)   \
  __WD_COMPARE_IN(int, T, __WD_NORMAL_##T) \
  __WD_BUILTIN int signbit(T x) { return __builtin_astype(x, I) < 0; }
#define __WD_VECTOR_COMPARISONS(N, T, I, U)    \
  __WD_COMPARE_IN(I##N, T##N, __WD_NORMAL_##T) \
  __WD_BUILTIN I##N signbit(T##N x) { return __builtin_astype(x, I##N) < (I)0; }
__WD_FLOATS(__WD_ONCE, __WD_SCALAR_COMPARISONS)
__WD_FLOATS(__WD_EACH_VECTOR, __WD_VECTOR_COMPARISONS)

#define __WD_SCALAR_VOTES(T, I, U)            \
  __WD_BUILTIN int any(T x) { return x < 0; } \
  __WD_BUILTIN int all(T x) { return x < 0; }
#define __WD_VECTOR_VOTES(N, T, I, U)                                 \
  __WD_BUILTIN int any(T##N x) { return __builtin_reduce_or(x) < 0; } \
  __WD_BUILTIN int all(T##N x) { return __builtin_reduce_and(x) < 0; }
__WD_SIGNED(__WD_ONCE, __WD_SCALAR_VOTES)
__WD_SIGNED(__WD_EACH_VECTOR, __WD_VECTOR_VOTES)

// Like `select`, the ?: operator tests a scalar against zero and a vector by its top bits.
#define __WD_SELECTIONS(N, T, I, U)                                                       \
  __WD_BUILTIN T##N select(T##N a, T##N b, I##N choice) { return choice ? b : a; }        \
  __WD_BUILTIN T##N select(T##N a, T##N b, U##N choice) { return choice ? b : a; }        \
  __WD_BUILTIN T##N bitselect(T##N a, T##N b, T##N choice) {                              \
    U##N mask = __builtin_astype(choice, U##N);                                           \
    U##N bits = (__builtin_astype(a, U##N) & ~mask) | (__builtin_astype(b, U##N) & mask); \
    return __builtin_astype(bits, T##N);                                                  \
  }
__WD_NUMBERS(__WD_EACH_WIDTH, __WD_SELECTIONS)

// Both results have as many elements as `mask`: M.
#define __WD_SHUFFLES(N, M, T, U)                                       \
  __WD_BUILTIN T##M shuffle(T##N x, U##M mask) {                        \
    T##M result = 0;                                                    \
    for (int i = 0; i < M; i++) result[i] = x[mask[i] % N];             \
    return result;                                                      \
  }                                                                     \
  __WD_BUILTIN T##M shuffle2(T##N x, T##N y, U##M mask) {               \
    return (mask & (U)N) != (U)0 ? shuffle(y, mask) : shuffle(x, mask); \
  }
#define __WD_SHUFFLES_TO(M, T, U)                                               \
  __WD_SHUFFLES(2, M, T, U) __WD_SHUFFLES(4, M, T, U) __WD_SHUFFLES(8, M, T, U) \
  __WD_SHUFFLES(16, M, T, U)
#define __WD_ALL_SHUFFLES(T, I, U)                                              \
  __WD_SHUFFLES_TO(2, T, U) __WD_SHUFFLES_TO(4, T, U) __WD_SHUFFLES_TO(8, T, U) \
  __WD_SHUFFLES_TO(16, T, U)
__WD_NUMBERS(__WD_ONCE, __WD_ALL_SHUFFLES)
