// Complex numbers, as two-element vectors.
#pragma once
#include <wavedbg_hide_macros.h>

#include "../wavedbg_hip.h"

using hipFloatComplex = float2;
using hipDoubleComplex = double2;
using hipComplex = hipFloatComplex;

// C holds two of T, and `f` is the suffix of the names for float.
#define __WD_COMPLEX(C, T, f)                                                                     \
  __WD_ANYWHERE C make_##C(T real, T imaginary) { return {real, imaginary}; }                     \
  __WD_ANYWHERE T hipCreal##f(C z) { return z.x; }                                                \
  __WD_ANYWHERE T hipCimag##f(C z) { return z.y; }                                                \
  __WD_ANYWHERE C hipConj##f(C z) { return {z.x, -z.y}; }                                         \
  __WD_ANYWHERE T hipCsqabs##f(C z) { return z.x * z.x + z.y * z.y; }                             \
  __WD_ANYWHERE T hipCabs##f(C z) { return __builtin_elementwise_sqrt(hipCsqabs##f(z)); }         \
  __WD_ANYWHERE C hipCadd##f(C a, C b) { return {a.x + b.x, a.y + b.y}; }                         \
  __WD_ANYWHERE C hipCsub##f(C a, C b) { return {a.x - b.x, a.y - b.y}; }                         \
  __WD_ANYWHERE C hipCmul##f(C a, C b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; } \
  __WD_ANYWHERE C hipCfma##f(C a, C b, C c) { return hipCadd##f(hipCmul##f(a, b), c); }           \
  __WD_ANYWHERE C hipCdiv##f(C a, C b) {                                                          \
    C scaled = hipCmul##f(a, hipConj##f(b));                                                      \
    return {scaled.x / hipCsqabs##f(b), scaled.y / hipCsqabs##f(b)};                              \
  }
__WD_COMPLEX(hipFloatComplex, float, f)
__WD_COMPLEX(hipDoubleComplex, double, )

__WD_ANYWHERE hipComplex make_hipComplex(float real, float imaginary) { return {real, imaginary}; }
__WD_ANYWHERE hipFloatComplex hipComplexDoubleToFloat(hipDoubleComplex z) { return {z.x, z.y}; }
__WD_ANYWHERE hipDoubleComplex hipComplexFloatToDouble(hipFloatComplex z) { return {z.x, z.y}; }

#include <wavedbg_restore_macros.h>
