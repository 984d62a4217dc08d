// OpenCL C's types, macros and built-in functions. The compiler includes this before every source.
#pragma once
#pragma clang system_header
#include <wavedbg_hide_macros.h>

// With a device library linked in, clang declares the built-in functions itself.
#if defined(WAVEDBG_OCML) || defined(WAVEDBG_LIBCLC)
#define __WD_LINKED_BUILTINS
#ifndef __opencl_c_generic_address_space
#define __opencl_c_named_address_space_builtins 1
#endif
#ifdef cl_khr_subgroups
#define __opencl_subgroup_builtins 1
#endif
#endif

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_clang_storage_class_specifiers : enable  // `static`, before 1.2

#include "types.h"

#include "constants.h"
#include "names.h"
#include "printf.h"

// Ours take the place of what libclc 22 gets wrong. It looks for the global offset where Mesa puts
// it and HSA has the group counts; its `exp`, `fmod`, `pow` and `tgamma` miss OpenCL's bounds at
// the ends of their ranges; and its 64-bit `mad_sat` wraps. Declaring one overload of a name hides
// all of clang's, so `clamp` and its kin come along.
#ifdef WAVEDBG_LIBCLC
#include "common.h"
#include "integer.h"
#include "math.h"
#include "work_item.h"
#endif

#ifndef __WD_LINKED_BUILTINS
#include "atomics.h"
#include "collectives.h"
#include "common.h"
#include "conversions.h"
#include "geometric.h"
#include "integer.h"
#include "math.h"
#include "memory.h"
#include "relational.h"
#include "work_item.h"

// Clang announces these for every AMD GPU, but their functions are not here.
#undef cl_amd_media_ops
#undef cl_amd_media_ops2
#endif

#pragma OPENCL EXTENSION cl_khr_fp16 : disable

// Clang builds a kernel for groups of at most 256, and only an attribute changes that.
#ifdef WAVEDBG_LARGE_GROUPS
#define __kernel __attribute__((amdgpu_flat_work_group_size(1, 1024))) __kernel
#define kernel __kernel
#endif

#include <wavedbg_restore_macros.h>
