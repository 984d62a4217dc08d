// Waiting for all but one of two scalar loads does not say which has landed.
#include <hip/hip_runtime.h>

#ifdef FIXED
#define LEFT "0"
#else
#define LEFT "1"
#endif
#if defined(__gfx1201__)
#define WAIT(count) "s_wait_kmcnt " count
#else
#define WAIT(count) "s_waitcnt lgkmcnt(" count ")"
#endif

__global__ void add(const int* pair, int* out) {
    int first, second, sum;
    asm volatile("s_load_b32 %0, %1, 0" : "=&s"(first) : "s"(pair));  // ALSO
    asm volatile("s_load_b32 %0, %1, 4" : "=&s"(second) : "s"(pair));
    asm volatile(WAIT(LEFT));
    asm volatile("v_mov_b32 %0, %1" : "=v"(sum) : "s"(first));  // FOUND
    asm volatile(WAIT("0"));
    asm volatile("v_add_nc_u32 %0, %1, %0" : "+v"(sum) : "s"(second));
    out[threadIdx.x] = sum;
}
