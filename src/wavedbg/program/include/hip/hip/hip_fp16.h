// half and half2.
#pragma once
#include <wavedbg_hide_macros.h>

#include "../wavedbg/narrow_float.h"

__WD_NARROW_FLOAT(__half, __half2, _Float16, half)

#define HIPRT_ZERO_FP16 __half(0.0f)
#define HIPRT_ONE_FP16 __half(1.0f)
#define HIPRT_MAX_NORMAL_FP16 __half(65504.0f)
#define HIPRT_INF_FP16 __half(__builtin_inff())
#define HIPRT_NAN_FP16 __half(__builtin_nanf(""))

using half = __half;
using half2 = __half2;

__WD_ANYWHERE __half __float2half_rn(float a) { return a; }
__WD_TO_FLOAT(_rz, __WD_TO_ZERO, __float2half, float, __half, _Float16)
__WD_TO_FLOAT(_ru, __WD_UPWARD, __float2half, float, __half, _Float16)
__WD_TO_FLOAT(_rd, __WD_DOWNWARD, __float2half, float, __half, _Float16)

__WD_INTEGER_CONVERSIONS(half, __half, _Float16)
__WD_CONVERT_BOTH_WAYS(short, short, half, __half, _Float16)
__WD_CONVERT_BOTH_WAYS(ushort, unsigned short, half, __half, _Float16)

__WD_INLINE float amd_mixed_dot(__half2 a, __half2 b, float sum, bool saturate) {
  return __WD_DOT(saturate, __builtin_amdgcn_fdot2, a.__packed(), b.__packed(), sum);
}

#include <wavedbg_restore_macros.h>
