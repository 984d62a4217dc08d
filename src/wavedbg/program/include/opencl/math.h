#pragma once
#include "../common/math.h"
#include "overloads.h"
#define __WD_M(N, T, I, U) \
  __WD_BUILTIN T##N sqrt(T##N x) { return __builtin_elementwise_sqrt(x); } \
  __WD_BUILTIN T##N rsqrt(T##N x) { return (T)1 / __builtin_elementwise_sqrt(x); } \
  __WD_BUILTIN T##N fabs(T##N x) { return __builtin_elementwise_abs(x); } \
  __WD_BUILTIN T##N floor(T##N x) { return __builtin_elementwise_floor(x); } \
  __WD_BUILTIN T##N fmin(T##N x, T##N y) { return __builtin_elementwise_minnum(x, y); } \
  __WD_BUILTIN T##N fmax(T##N x, T##N y) { return __builtin_elementwise_maxnum(x, y); } \
  __WD_BUILTIN T##N fma(T##N x, T##N y, T##N z) { return __builtin_elementwise_fma(x, y, z); } \
  __WD_BUILTIN T##N mad(T##N x, T##N y, T##N z) { return x * y + z; }
__WD_FLOATS(__WD_EACH_WIDTH, __WD_M)
#define __WD_MM(N, T, I, U) \
  __WD_BUILTIN T##N min(T##N x, T##N y) { return y < x ? y : x; } \
  __WD_BUILTIN T##N max(T##N x, T##N y) { return x < y ? y : x; } \
  __WD_BUILTIN T##N clamp(T##N x, T##N a, T##N b) { return min(max(x, a), b); }
__WD_NUMBERS(__WD_EACH_WIDTH, __WD_MM)
__WD_BUILTIN float exp(float x) { return __wd_expf(x); }
__WD_BUILTIN float log(float x) { return __wd_logf(x); }
