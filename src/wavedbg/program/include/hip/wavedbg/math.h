#pragma once
#include "../../common/math.h"
#define __WD_M(name) __WD_INLINE float name##f(float x) { return __wd_##name##f(x); }
__WD_M(sqrt) __WD_M(fabs) __WD_M(floor) __WD_M(exp) __WD_M(log)
__WD_INLINE float rsqrtf(float x) { return 1 / sqrtf(x); }
__WD_INLINE float fmaxf(float x, float y) { return __builtin_fmaxf(x, y); }
__WD_INLINE float fminf(float x, float y) { return __builtin_fminf(x, y); }
__WD_INLINE float fmaf(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
__WD_INLINE int min(int x, int y) { return y < x ? y : x; }
__WD_INLINE int max(int x, int y) { return y > x ? y : x; }
#define INFINITY __builtin_inff()
