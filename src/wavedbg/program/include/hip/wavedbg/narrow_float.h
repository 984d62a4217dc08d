// What half and bfloat16 have in common: a class, a pair of them, and the __h* functions.
//
// T is the class, T2 the pair, and `Native` the compiler's own type behind T.
#pragma once
#include "../wavedbg_hip.h"

// Mixed with any other number, a T counts as a float. The operators are templates for that
// reason: they apply only when both sides already are Ts.
#define __WD_NARROW_OPERATOR(T, op)                                                 \
  __WD_ANYWHERE T &operator op##=(T other) { return data op##= other.data, *this; } \
  template <class _Tp, __wd_if<__is_same(_Tp, T)> = 0>                              \
  friend __WD_ANYWHERE T operator op(_Tp a, _Tp b) { return a op##= b; }

#define __WD_NARROW_CLASS(T, Native)                                                     \
  struct T##_raw {                                                                       \
    unsigned short x;                                                                    \
  };                                                                                     \
  struct T {                                                                             \
    Native data;                                                                         \
    T() = default;                                                                       \
    template <class _Tp, __wd_if<__is_arithmetic(_Tp) || __is_enum(_Tp)> = 0>            \
    __WD_ANYWHERE constexpr T(_Tp value) : data(static_cast<Native>(value)) {}           \
    __WD_ANYWHERE T(T##_raw raw) : data(__builtin_bit_cast(Native, raw)) {}              \
    __WD_ANYWHERE operator T##_raw() const { return __builtin_bit_cast(T##_raw, data); } \
    __WD_ANYWHERE constexpr operator float() const { return data; }                      \
    __WD_ANYWHERE operator float() const volatile { return data; }                       \
    template <int = 0>                                                                   \
    __WD_ANYWHERE void operator=(const T &other) volatile { data = other.data; }         \
    __WD_ANYWHERE T operator+() const { return *this; }                                  \
    __WD_ANYWHERE T operator-() const { return Native(-data); }                          \
    __WD_ANYWHERE T &operator++() { return *this += 1; }                                 \
    __WD_ANYWHERE T &operator--() { return *this -= 1; }                                 \
    __WD_ANYWHERE T operator++(int) { T before = *this; return ++*this, before; }        \
    __WD_ANYWHERE T operator--(int) { T before = *this; return --*this, before; }        \
    __WD_NARROW_OPERATOR(T, +)                                                           \
    __WD_NARROW_OPERATOR(T, -)                                                           \
    __WD_NARROW_OPERATOR(T, *)                                                           \
    __WD_NARROW_OPERATOR(T, /)                                                           \
  };

// Arithmetic goes through a native vector, so that it becomes packed instructions.
#define __WD_PAIR_OPERATOR(T2, op)                                                             \
  friend __WD_ANYWHERE T2 operator op(T2 a, T2 b) { return T2(a.__packed() op b.__packed()); } \
  __WD_ANYWHERE T2 &operator op##=(T2 other) { return *this = *this op other; }
#define __WD_PAIR_COMPARISON(T2, op) \
  friend __WD_ANYWHERE bool operator op(T2 a, T2 b) { return a.x op b.x && a.y op b.y; }

#define __WD_PAIR_CLASS(T, T2, Native)                                                      \
  struct T2##_raw {                                                                         \
    unsigned short x, y;                                                                    \
  };                                                                                        \
  struct alignas(4) T2 {                                                                    \
    typedef Native __vector __attribute__((ext_vector_type(2)));                            \
    T x, y;                                                                                 \
    T2() = default;                                                                         \
    __WD_ANYWHERE constexpr T2(T x, T y) : x(x), y(y) {}                                    \
    template <class _Tp, __wd_if<__is_same(_Tp, __vector)> = 0>                             \
    __WD_ANYWHERE T2(_Tp packed) : x(packed.x), y(packed.y) {}                              \
    __WD_ANYWHERE T2(T2##_raw raw) : x(T##_raw{raw.x}), y(T##_raw{raw.y}) {}                \
    __WD_ANYWHERE operator T2##_raw() const { return __builtin_bit_cast(T2##_raw, *this); } \
    __WD_ANYWHERE __vector __packed() const { return {x.data, y.data}; }                    \
    __WD_ANYWHERE operator __vector() const { return __packed(); }                          \
    __WD_ANYWHERE T2 operator+() const { return *this; }                                    \
    __WD_ANYWHERE T2 operator-() const { return {-x, -y}; }                                 \
    __WD_PAIR_OPERATOR(T2, +)                                                               \
    __WD_PAIR_OPERATOR(T2, -)                                                               \
    __WD_PAIR_OPERATOR(T2, *)                                                               \
    __WD_PAIR_OPERATOR(T2, /)                                                               \
    __WD_PAIR_COMPARISON(T2, ==)                                                            \
    __WD_PAIR_COMPARISON(T2, <)                                                             \
    __WD_PAIR_COMPARISON(T2, <=)                                                            \
    __WD_PAIR_COMPARISON(T2, >)                                                             \
    __WD_PAIR_COMPARISON(T2, >=)                                                            \
    friend __WD_ANYWHERE bool operator!=(T2 a, T2 b) { return !(a == b); }                  \
  };

// As __hadd, __hadd_sat, __hadd2 and __hadd2_sat.
#define __WD_NARROW_ARITHMETIC(T, T2, name, op)                      \
  __WD_INLINE T name(T a, T b) { return a op b; }                    \
  __WD_INLINE T2 name##2(T2 a, T2 b) { return a op b; }              \
  __WD_INLINE T name##_sat(T a, T b) { return __saturatef(a op b); } \
  __WD_INLINE T2 name##2_sat(T2 a, T2 b) { return {name##_sat(a.x, b.x), name##_sat(a.y, b.y)}; }

// As __hlt, __hlt2, which gives 1 or 0 for each element, and __hblt2, which needs both.
#define __WD_NARROW_TEST(T, T2, name, test)                                                      \
  __WD_INLINE bool __h##name(T a, T b) { return test; }                                          \
  __WD_INLINE T2 __h##name##2(T2 a, T2 b) { return {__h##name(a.x, b.x), __h##name(a.y, b.y)}; } \
  __WD_INLINE bool __hb##name##2(T2 a, T2 b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }

// The forms that end in u also hold when either side is NaN.
#define __WD_NARROW_COMPARISON(T, T2, name, test) \
  __WD_NARROW_TEST(T, T2, name, test) __WD_NARROW_TEST(T, T2, name##u, test || a != a || b != b)

#define __WD_NARROW_EXTREME(T, T2, name, pick)                                        \
  __WD_INLINE T name(T a, T b) { return pick(a, b); }                                 \
  __WD_INLINE T name##_nan(T a, T b) { return a != a ? a : b != b ? b : name(a, b); } \
  __WD_INLINE T2 name##2(T2 a, T2 b) { return {name(a.x, b.x), name(a.y, b.y)}; }

// As hexp and h2exp, computed in float.
#define __WD_NARROW_MATHS(T, T2, name, in_float)     \
  __WD_INLINE T h##name(T a) { return in_float(a); } \
  __WD_INLINE T2 h2##name(T2 a) { return {h##name(a.x), h##name(a.y)}; }

#define __WD_NARROW_ATOMICS(T, Bits)                                                               \
  __WD_INLINE T atomicAdd(T *address, T value) {                                                   \
    Bits *word = reinterpret_cast<Bits *>(address);                                                \
    Bits seen = __scoped_atomic_load_n(word, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE), assumed;    \
    do {                                                                                           \
      assumed = seen;                                                                              \
      seen = atomicCAS(word, seen, __builtin_bit_cast(Bits, __builtin_bit_cast(T, seen) + value)); \
    } while (seen != assumed);                                                                     \
    return __builtin_bit_cast(T, seen);                                                            \
  }                                                                                                \
  __WD_INLINE T unsafeAtomicAdd(T *address, T value) { return atomicAdd(address, value); }

#define __WD_NARROW_FUNCTIONS(T, T2)                                               \
  __WD_NARROW_ARITHMETIC(T, T2, __hadd, +)                                         \
  __WD_NARROW_ARITHMETIC(T, T2, __hsub, -)                                         \
  __WD_NARROW_ARITHMETIC(T, T2, __hmul, *)                                         \
  __WD_INLINE T __hdiv(T a, T b) { return a / b; }                                 \
  __WD_INLINE T2 __h2div(T2 a, T2 b) { return a / b; }                             \
  __WD_INLINE T __hneg(T a) { return -a; }                                         \
  __WD_INLINE T2 __hneg2(T2 a) { return -a; }                                      \
  __WD_INLINE T __habs(T a) { return __builtin_elementwise_abs(a.data); }          \
  __WD_INLINE T2 __habs2(T2 a) { return __builtin_elementwise_abs(a.__packed()); } \
  __WD_INLINE T __hfma(T a, T b, T c) {                                            \
    return __builtin_elementwise_fma(a.data, b.data, c.data);                      \
  }                                                                                \
  __WD_INLINE T2 __hfma2(T2 a, T2 b, T2 c) {                                       \
    return __builtin_elementwise_fma(a.__packed(), b.__packed(), c.__packed());    \
  }                                                                                \
  __WD_INLINE T __hfma_sat(T a, T b, T c) { return __saturatef(__hfma(a, b, c)); } \
  __WD_INLINE T2 __hfma2_sat(T2 a, T2 b, T2 c) {                                   \
    return {__hfma_sat(a.x, b.x, c.x), __hfma_sat(a.y, b.y, c.y)};                 \
  }                                                                                \
  __WD_INLINE bool __hisnan(T a) { return a != a; }                                \
  __WD_INLINE T2 __hisnan2(T2 a) { return {__hisnan(a.x), __hisnan(a.y)}; }        \
  __WD_INLINE int __hisinf(T a) { return __builtin_isinf_sign(float(a)); }         \
  __WD_NARROW_COMPARISON(T, T2, eq, a == b)                                        \
  __WD_NARROW_COMPARISON(T, T2, ne, a < b || a > b)                                \
  __WD_NARROW_COMPARISON(T, T2, lt, a < b)                                         \
  __WD_NARROW_COMPARISON(T, T2, le, a <= b)                                        \
  __WD_NARROW_COMPARISON(T, T2, gt, a > b)                                         \
  __WD_NARROW_COMPARISON(T, T2, ge, a >= b)                                        \
  __WD_NARROW_EXTREME(T, T2, __hmin, fminf)                                        \
  __WD_NARROW_EXTREME(T, T2, __hmax, fmaxf)                                        \
  __WD_NARROW_MATHS(T, T2, ceil, ceilf)                                            \
  __WD_NARROW_MATHS(T, T2, floor, floorf)                                          \
  __WD_NARROW_MATHS(T, T2, trunc, truncf)                                          \
  __WD_NARROW_MATHS(T, T2, rint, rintf)                                            \
  __WD_NARROW_MATHS(T, T2, rcp, __frcp_rn)                                         \
  __WD_NARROW_MATHS(T, T2, sqrt, sqrtf)                                            \
  __WD_NARROW_MATHS(T, T2, rsqrt, rsqrtf)                                          \
  __WD_NARROW_MATHS(T, T2, exp, expf)                                              \
  __WD_NARROW_MATHS(T, T2, exp2, exp2f)                                            \
  __WD_NARROW_MATHS(T, T2, exp10, exp10f)                                          \
  __WD_NARROW_MATHS(T, T2, log, logf)                                              \
  __WD_NARROW_MATHS(T, T2, log2, log2f)                                            \
  __WD_NARROW_MATHS(T, T2, log10, log10f)                                          \
  __WD_NARROW_MATHS(T, T2, sin, sinf)                                              \
  __WD_NARROW_MATHS(T, T2, cos, cosf)                                              \
  __WD_NARROW_ATOMICS(T, unsigned short)                                           \
  __WD_NARROW_ATOMICS(T2, unsigned)

// `word` is the type's part in function names: half or bfloat16.
#define __WD_NARROW_CONVERSIONS(T, T2, word)                                            \
  __WD_ANYWHERE T __float2##word(float a) { return a; }                                 \
  __WD_ANYWHERE T __double2##word(double a) { return a; }                               \
  __WD_ANYWHERE float __##word##2float(T a) { return a; }                               \
  __WD_ANYWHERE T2 make_##word##2(T low, T high) { return {low, high}; }                \
  __WD_ANYWHERE T2 __halves2##word##2(T low, T high) { return {low, high}; }            \
  __WD_ANYWHERE T2 __##word##2##word##2(T a) { return {a, a}; }                         \
  __WD_ANYWHERE T2 __float2##word##2_rn(float a) { return {a, a}; }                     \
  __WD_ANYWHERE T2 __floats2##word##2_rn(float low, float high) { return {low, high}; } \
  __WD_ANYWHERE T2 __float22##word##2_rn(float2 a) { return {a.x, a.y}; }               \
  __WD_ANYWHERE float2 __##word##22float2(T2 a) { return {a.x, a.y}; }                  \
  __WD_ANYWHERE float __low2float(T2 a) { return a.x; }                                 \
  __WD_ANYWHERE float __high2float(T2 a) { return a.y; }                                \
  __WD_ANYWHERE T __low2##word(T2 a) { return a.x; }                                    \
  __WD_ANYWHERE T __high2##word(T2 a) { return a.y; }                                   \
  __WD_ANYWHERE T2 __low2##word##2(T2 a) { return {a.x, a.x}; }                         \
  __WD_ANYWHERE T2 __high2##word##2(T2 a) { return {a.y, a.y}; }                        \
  __WD_ANYWHERE T2 __lows2##word##2(T2 a, T2 b) { return {a.x, b.x}; }                  \
  __WD_ANYWHERE T2 __highs2##word##2(T2 a, T2 b) { return {a.y, b.y}; }                 \
  __WD_ANYWHERE T2 __lowhigh2highlow(T2 a) { return {a.y, a.x}; }                       \
  __WD_REINTERPRET(__##word##_as_short, T, short)                                       \
  __WD_REINTERPRET(__##word##_as_ushort, T, unsigned short)                             \
  __WD_REINTERPRET(__short_as_##word, short, T)                                         \
  __WD_REINTERPRET(__ushort_as_##word, unsigned short, T)

#define __WD_NARROW_FLOAT(T, T2, Native, word) \
  __WD_NARROW_CLASS(T, Native)                 \
  __WD_PAIR_CLASS(T, T2, Native)               \
  __WD_NARROW_FUNCTIONS(T, T2)                 \
  __WD_NARROW_CONVERSIONS(T, T2, word)
