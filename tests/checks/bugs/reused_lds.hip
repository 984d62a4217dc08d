// The slot that holds the sum of squares is used again before the slower waves have read it.
#include <hip/hip_runtime.h>

__global__ void normalise(const float* x, float* out) {
    __shared__ float sdata[128];
    const int t = threadIdx.x;
    sdata[t] = x[t] * x[t];
    __syncthreads();
    for (int width = 64; width > 0; width /= 2) {
        if (t < width) sdata[t] += sdata[t + width];
        __syncthreads();
    }
    const float scale = rsqrtf(sdata[0] + 1);  // FOUND
#ifdef FIXED
    __syncthreads();
#endif
    sdata[t] = x[t] * scale;  // ALSO
    __syncthreads();
    out[t] = sdata[127 - t];
}
