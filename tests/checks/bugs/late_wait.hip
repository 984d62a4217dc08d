// The load and its wait are separate statements, so that other code can come between them.
#include <hip/hip_runtime.h>

#if defined(__gfx1201__)
#define WAIT "s_wait_loadcnt 0"
#else
#define WAIT "s_waitcnt vmcnt(0)"
#endif

__global__ void peek(const int* flag, int* out) {
    int value, next;
    asm volatile("global_load_b32 %0, %1, off" : "=v"(value) : "v"(flag));  // ALSO
#ifdef FIXED
    asm volatile(WAIT);
#endif
    asm volatile("v_add_nc_u32 %0, 1, %1" : "=v"(next) : "v"(value));  // FOUND
    asm volatile(WAIT);
    out[threadIdx.x] = next;
}
