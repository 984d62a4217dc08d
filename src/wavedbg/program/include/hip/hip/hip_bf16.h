// __hip_bfloat16 and __hip_bfloat162.
#pragma once
#include <wavedbg_hide_macros.h>

#include "../wavedbg/narrow_float.h"

__WD_NARROW_FLOAT(__hip_bfloat16, __hip_bfloat162, __bf16, bfloat16)

#define HIPRT_ZERO_BF16 __hip_bfloat16(0.0f)
#define HIPRT_ONE_BF16 __hip_bfloat16(1.0f)
#define HIPRT_MAX_NORMAL_BF16 __hip_bfloat16(0x1.fep127f)
#define HIPRT_INF_BF16 __hip_bfloat16(__builtin_inff())
#define HIPRT_NAN_BF16 __hip_bfloat16(__builtin_nanf(""))

__WD_ANYWHERE __hip_bfloat16 __float2bfloat16_rn(float a) { return a; }

#include <wavedbg_restore_macros.h>
