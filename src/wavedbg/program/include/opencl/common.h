// OpenCL's "common functions": clamping, interpolation and signs of floats.
#pragma once
#include "math.h"

#define __WD_COMMON(N, T, I, U)                                                             \
  __WD_BUILTIN T##N min(T##N x, T##N y) { return fmin(x, y); }                              \
  __WD_BUILTIN T##N max(T##N x, T##N y) { return fmax(x, y); }                              \
  __WD_BUILTIN T##N clamp(T##N x, T##N low, T##N high) { return fmin(fmax(x, low), high); } \
  __WD_BUILTIN T##N degrees(T##N x) { return x * (T)(180 / __WD_PI); }                      \
  __WD_BUILTIN T##N radians(T##N x) { return x * (T)(__WD_PI / 180); }                      \
  __WD_BUILTIN T##N mix(T##N x, T##N y, T##N share) { return x + (y - x) * share; }         \
  __WD_BUILTIN T##N step(T##N edge, T##N x) { return x < edge ? (T##N)0 : (T##N)1; }        \
  __WD_BUILTIN T##N smoothstep(T##N low, T##N high, T##N x) {                               \
    T##N share = clamp((x - low) / (high - low), (T##N)0, (T##N)1);                         \
    return share * share * ((T)3 - (T)2 * share);                                           \
  }                                                                                         \
  __WD_BUILTIN T##N sign(T##N x) {                                                          \
    return x != x ? (T##N)0 : x == (T)0 ? x : copysign((T##N)1, x);                         \
  }
__WD_FLOATS(__WD_EACH_WIDTH, __WD_COMMON)
