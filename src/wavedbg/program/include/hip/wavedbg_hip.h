// The HIP language: what a source may use without including anything.
// The compiler includes this before every source.
#pragma once
#pragma clang system_header

#include "wavedbg/qualifiers.h"
#include "wavedbg/math.h"
