// Only some waves run the extra barrier, so the later ones pair up wrongly.
#include <hip/hip_runtime.h>

__global__ void exchange(int* out, int split) {
    const int t = threadIdx.x;
    if (t < split) {
        out[t] = 1;
#ifndef FIXED
        __syncthreads();  // ALSO
#endif
        out[t] += split;
    }
    __syncthreads();  // FOUND
    out[t] += 2;
}
