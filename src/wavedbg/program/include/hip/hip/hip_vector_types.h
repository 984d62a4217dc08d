// float4 and its kin, with their `make_` functions and elementwise operators, and dim3.
#pragma once
#include "../wavedbg/qualifiers.h"

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef unsigned long long ullong;

// The members are plain fields, so that a debugger shows x, y, z and w and nothing else.
template <class _Tp, unsigned _Size>
struct HIP_vector_type;

// Each element is a template parameter because `int2{i, 1u}` must not be a narrowing error.
template <class _Tp>
struct HIP_vector_type<_Tp, 1> {
  using value_type = _Tp;
  _Tp x;
  HIP_vector_type() = default;
  __WD_ANYWHERE constexpr HIP_vector_type(_Tp x) : x(x) {}
};

template <class _Tp>
struct alignas(2 * sizeof(_Tp)) HIP_vector_type<_Tp, 2> {
  using value_type = _Tp;
  _Tp x, y;
  HIP_vector_type() = default;
  __WD_ANYWHERE constexpr HIP_vector_type(_Tp all) : x(all), y(all) {}
  template <class _Xp, class _Yp>
  __WD_ANYWHERE constexpr HIP_vector_type(_Xp x, _Yp y) : x(x), y(y) {}
};

template <class _Tp>
struct HIP_vector_type<_Tp, 3> {
  using value_type = _Tp;
  _Tp x, y, z;
  HIP_vector_type() = default;
  __WD_ANYWHERE constexpr HIP_vector_type(_Tp all) : x(all), y(all), z(all) {}
  template <class _Xp, class _Yp, class _Zp>
  __WD_ANYWHERE constexpr HIP_vector_type(_Xp x, _Yp y, _Zp z) : x(x), y(y), z(z) {}
};

template <class _Tp>
struct alignas(4 * sizeof(_Tp)) HIP_vector_type<_Tp, 4> {
  using value_type = _Tp;
  _Tp x, y, z, w;
  HIP_vector_type() = default;
  __WD_ANYWHERE constexpr HIP_vector_type(_Tp all) : x(all), y(all), z(all), w(all) {}
  template <class _Xp, class _Yp, class _Zp, class _Wp>
  __WD_ANYWHERE constexpr HIP_vector_type(_Xp x, _Yp y, _Zp z, _Wp w) : x(x), y(y), z(z), w(w) {}
};

// Operators are templates, so they give way to those that sources written for CUDA bring along.
#define __WD_VECTOR HIP_vector_type<_Tp, _Size>
#define __WD_ELEMENT typename HIP_vector_type<_Tp, _Size>::value_type
#define __WD_FOR_VECTORS template <class _Tp, unsigned _Size> __WD_ANYWHERE

#define __WD_VECTOR_OPERATOR(op)                                                                \
  __WD_FOR_VECTORS __WD_VECTOR &operator op##=(__WD_VECTOR &a, const __WD_VECTOR &b) {          \
    a.x op##= b.x;                                                                              \
    if constexpr (_Size > 1) a.y op##= b.y;                                                     \
    if constexpr (_Size > 2) a.z op##= b.z;                                                     \
    if constexpr (_Size > 3) a.w op##= b.w;                                                     \
    return a;                                                                                   \
  }                                                                                             \
  __WD_FOR_VECTORS __WD_VECTOR &operator op##=(__WD_VECTOR &a, __WD_ELEMENT b) {                \
    return a op##= __WD_VECTOR(b);                                                              \
  }                                                                                             \
  __WD_FOR_VECTORS __WD_VECTOR operator op(__WD_VECTOR a, __WD_VECTOR b) { return a op##= b; }  \
  __WD_FOR_VECTORS __WD_VECTOR operator op(__WD_VECTOR a, __WD_ELEMENT b) { return a op##= b; } \
  __WD_FOR_VECTORS __WD_VECTOR operator op(__WD_ELEMENT a, __WD_VECTOR b) {                     \
    return __WD_VECTOR(a) op b;                                                                 \
  }

__WD_VECTOR_OPERATOR(+)
__WD_VECTOR_OPERATOR(-)
__WD_VECTOR_OPERATOR(*)
__WD_VECTOR_OPERATOR(/)
__WD_VECTOR_OPERATOR(%)
__WD_VECTOR_OPERATOR(&)
__WD_VECTOR_OPERATOR(|)
__WD_VECTOR_OPERATOR(^)
__WD_VECTOR_OPERATOR(<<)
__WD_VECTOR_OPERATOR(>>)

__WD_FOR_VECTORS __WD_VECTOR operator+(__WD_VECTOR a) { return a; }
__WD_FOR_VECTORS __WD_VECTOR operator-(__WD_VECTOR a) { return a *= _Tp(-1); }
__WD_FOR_VECTORS __WD_VECTOR operator~(__WD_VECTOR a) { return a ^= _Tp(-1); }

__WD_FOR_VECTORS __WD_VECTOR &operator++(__WD_VECTOR &a) { return a += _Tp(1); }
__WD_FOR_VECTORS __WD_VECTOR &operator--(__WD_VECTOR &a) { return a -= _Tp(1); }

__WD_FOR_VECTORS bool operator==(const __WD_VECTOR &a, const __WD_VECTOR &b) {
  bool equal = a.x == b.x;
  if constexpr (_Size > 1) equal &= a.y == b.y;
  if constexpr (_Size > 2) equal &= a.z == b.z;
  if constexpr (_Size > 3) equal &= a.w == b.w;
  return equal;
}

__WD_FOR_VECTORS bool operator!=(const __WD_VECTOR &a, const __WD_VECTOR &b) { return !(a == b); }

// The `make_` functions are templates only so that an unused type is never instantiated.
#define __WD_MAKE(name, T, size)               \
  using name##size = HIP_vector_type<T, size>; \
  template <class _Tp = T>                     \
  __WD_ANYWHERE constexpr HIP_vector_type<_Tp, size> make_##name##size

#define __WD_VECTOR_TYPES(name, T)                           \
  __WD_MAKE(name, T, 1)(T x) { return {x}; }                 \
  __WD_MAKE(name, T, 2)(T x, T y) { return {x, y}; }         \
  __WD_MAKE(name, T, 3)(T x, T y, T z) { return {x, y, z}; } \
  __WD_MAKE(name, T, 4)(T x, T y, T z, T w) { return {x, y, z, w}; }

__WD_VECTOR_TYPES(char, char)
__WD_VECTOR_TYPES(uchar, unsigned char)
__WD_VECTOR_TYPES(short, short)
__WD_VECTOR_TYPES(ushort, unsigned short)
__WD_VECTOR_TYPES(int, int)
__WD_VECTOR_TYPES(uint, unsigned)
__WD_VECTOR_TYPES(long, long)
__WD_VECTOR_TYPES(ulong, unsigned long)
__WD_VECTOR_TYPES(longlong, long long)
__WD_VECTOR_TYPES(ulonglong, unsigned long long)
__WD_VECTOR_TYPES(float, float)
__WD_VECTOR_TYPES(double, double)

struct dim3 {
  unsigned x, y, z;
  __WD_ANYWHERE constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
