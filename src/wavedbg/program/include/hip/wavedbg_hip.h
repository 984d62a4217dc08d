// What HIP device code may use without including anything, as under hipRTC.
// The compiler includes this before every source.
#pragma once
#pragma clang system_header
#include <wavedbg_hide_macros.h>

#include "hip/hip_vector_types.h"
#include "wavedbg/atomics.h"
#include "wavedbg/float_intrinsics.h"
#include "wavedbg/integer_intrinsics.h"
#include "wavedbg/launch.h"
#include "wavedbg/libc.h"
#include "wavedbg/math.h"
#include "wavedbg/warp.h"

// These come last, so that their `using ::sin` and the like carry the device overloads into std.
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <wavedbg_restore_macros.h>
