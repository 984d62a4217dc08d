// A reduction over 64 lanes, on a wave of 32.
#include <hip/hip_runtime.h>

#ifdef FIXED
#define LANES warpSize
#else
#define LANES 64
#endif

__global__ void total(const float* x, float* out) {
    float sum = x[threadIdx.x];
    for (int distance = LANES / 2; distance > 0; distance /= 2)
        sum += __shfl_down(sum, distance, LANES);  // ALSO
    if (threadIdx.x % LANES == 0) out[threadIdx.x / LANES] = sum;  // FOUND
}
