// The lane that wins the lock is masked off until the losers leave the loop.
#include <hip/hip_runtime.h>

__global__ void count(int* lock, int* out) {
#ifdef FIXED
    for (int turn = 0; turn < warpSize; ++turn) {
        if (turn != threadIdx.x % warpSize) continue;
#else
    {
#endif
        while (atomicCAS(lock, 0, 1) != 0) {}  // FOUND
        __threadfence();
        *out += 1;
        __threadfence();
        atomicExch(lock, 0);
    }
}
