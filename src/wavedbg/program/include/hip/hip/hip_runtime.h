// Everything that kernels and the host code beside them use, apart from 16-bit floats.
#pragma once
#include <wavedbg_hide_macros.h>

#include "../wavedbg_hip.h"
#include "hip_runtime_api.h"

// ROCm's header brings these along, and sources rely on it. All of <algorithm> is slow to parse.
#include <__algorithm/clamp.h>
#include <__algorithm/max.h>
#include <__algorithm/min.h>
#include <limits>
#include <type_traits>

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define hipLaunchKernelGGL(kernel, ...) __WD_LAUNCH((kernel), __VA_ARGS__)
#define __WD_LAUNCH(kernel, grid, block, shared_bytes, stream, ...) \
  kernel<<<(grid), (block), (shared_bytes), (stream)>>>(__VA_ARGS__)

#include <wavedbg_restore_macros.h>
