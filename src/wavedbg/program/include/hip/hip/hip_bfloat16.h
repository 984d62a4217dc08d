// hip_bfloat16, the older bfloat16 class, which holds its bits in `data`.
#pragma once
#include <wavedbg_hide_macros.h>

#include "../wavedbg_hip.h"

struct hip_bfloat16 {
  enum truncate_t { truncate };

  unsigned short data;

  hip_bfloat16() = default;
  __WD_ANYWHERE explicit hip_bfloat16(float value)
      : data(__builtin_bit_cast(unsigned short, __bf16(value))) {}
  // A NaN whose payload is all in the low half must not turn into an infinity.
  __WD_ANYWHERE explicit hip_bfloat16(float value, truncate_t)
      : data(__float_as_uint(value) >> 16 | (value != value)) {}

  __WD_ANYWHERE operator float() const { return __uint_as_float(unsigned(data) << 16); }
  __WD_ANYWHERE hip_bfloat16 &operator=(float value) { return *this = hip_bfloat16(value); }
  __WD_ANYWHERE hip_bfloat16 operator-() const { return hip_bfloat16(-float(*this)); }

  static __WD_ANYWHERE hip_bfloat16 round_to_bfloat16(float value) { return hip_bfloat16(value); }
  static __WD_ANYWHERE hip_bfloat16 round_to_bfloat16(float value, truncate_t) {
    return hip_bfloat16(value, truncate);
  }
};

#define __WD_BFLOAT16_OPERATOR(op)                                         \
  __WD_ANYWHERE hip_bfloat16 operator op(hip_bfloat16 a, hip_bfloat16 b) { \
    return hip_bfloat16(float(a) op float(b));                             \
  }                                                                        \
  __WD_ANYWHERE hip_bfloat16 &operator op##=(hip_bfloat16 &a, hip_bfloat16 b) { return a = a op b; }
__WD_BFLOAT16_OPERATOR(+)
__WD_BFLOAT16_OPERATOR(-)
__WD_BFLOAT16_OPERATOR(*)
__WD_BFLOAT16_OPERATOR(/)

#include <wavedbg_restore_macros.h>
