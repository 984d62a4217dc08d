// How library functions are declared. Everything in common/ is both OpenCL C and HIP.
#pragma once

#ifdef __HIP__
#define __WD_DEVICE __attribute__((device))
#define __WD_TABLE static constexpr __attribute__((nodebug))
#define __WD_DOUBLE(literal) literal
#define __WD_BITS_AS(T, x) __builtin_bit_cast(T, x)
#define __WD_OVERLOADED __WD_INLINE
typedef _Float16 __wd_f16;
#else
#define __WD_DEVICE
#define __WD_TABLE static __constant __attribute__((nodebug))
// -cl-single-precision-constant would round a plain literal to float.
#define __WD_DOUBLE(literal) ((double)literal##L)
#define __WD_BITS_AS(T, x) __builtin_astype(x, T)
#define __WD_OVERLOADED __WD_INLINE __attribute__((overloadable))
typedef half __wd_f16;
#endif

// Code inlined from a `nodebug` function takes its caller's line, so a stop or a fault in the
// library shows the user's source. Long routines stay calls at -O0, where every inlined copy
// would take stack slots of its own.
#define __WD_INLINE static inline __WD_DEVICE __attribute__((always_inline, nodebug))
#define __WD_ROUTINE static inline __WD_DEVICE __attribute__((nodebug))

// Begins a function whose arithmetic must happen as written, even under -ffast-math.
#define __WD_AS_WRITTEN _Pragma("clang fp reassociate(off) contract(off)")

#define __WD_GLOBAL __attribute__((opencl_global))
#define __WD_CONSTANT __attribute__((opencl_constant))

typedef unsigned short __wd_u16;
typedef unsigned int __wd_u32;
typedef __INT64_TYPE__ __wd_i64;
typedef __UINT64_TYPE__ __wd_u64;
typedef unsigned __int128 __wd_u128;
