// What this holds in ROCm is always there.
#pragma once
#include "../wavedbg_hip.h"
