// __hip_bfloat16 and __hip_bfloat162.
#pragma once
#include "../wavedbg/narrow_float.h"

__WD_NARROW_FLOAT(__hip_bfloat16, __hip_bfloat162, __bf16, bfloat16)

__WD_ANYWHERE __hip_bfloat16 __float2bfloat16_rn(float a) { return a; }
