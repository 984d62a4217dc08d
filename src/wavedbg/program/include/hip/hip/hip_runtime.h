// Everything that kernels and the host code beside them use, apart from 16-bit floats.
#pragma once
#include "../wavedbg_hip.h"

#include "../wavedbg/atomics.h"
#include "../wavedbg/launch.h"
#include "../wavedbg/warp.h"
#include "hip_vector_types.h"
