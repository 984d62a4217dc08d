// Older sources include this. Everything that it once held is always there.
#pragma once
#include "../wavedbg_hip.h"
