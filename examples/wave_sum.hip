// Sums each row of 64 with shuffles. The bug: it takes a wave to have 64 lanes.
// `wavedbg diff wave_sum.toml --wave-size 32,64` shows what that does to a wave of 32.
#include <hip/hip_runtime.h>

__global__ void wave_sum(const int *x, int *sums)
{
    int sum = x[blockIdx.x * 64 + threadIdx.x];
    for (int distance = 1; distance < 64; distance *= 2)
        sum += __shfl_xor(sum, distance);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}
