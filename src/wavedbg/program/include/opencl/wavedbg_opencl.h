// OpenCL C's types, macros and built-in functions. The compiler includes this before every source.
#pragma once
#pragma clang system_header

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#include "types.h"
#include "constants.h"

// With a device library linked in, clang declares the built-in functions itself.
#if !defined(WAVEDBG_OCML) && !defined(WAVEDBG_LIBCLC)
#include "work_item.h"
#include "atomics.h"
#include "math.h"
#endif

#pragma OPENCL EXTENSION cl_khr_fp16 : disable
