// Scales each row to a root mean square of `gain`. wavedbg runs the kernel, not the host code.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <vector>

struct Options {
    int columns;
    float gain;
};

template <typename T, int BLOCK>
__global__ void rms_norm(const T *x, T *y, Options options)
{
    __shared__ float total;
    const int row = blockIdx.x * options.columns;
    if (threadIdx.x == 0)
        total = 0.0f;
    __syncthreads();

    float squares = 0.0f;
    for (int i = threadIdx.x; i < options.columns; i += BLOCK)
        squares += float(x[row + i]) * float(x[row + i]);
    for (int distance = warpSize / 2; distance > 0; distance /= 2)
        squares += __shfl_down(squares, distance);
    if (threadIdx.x % warpSize == 0)
        atomicAdd(&total, squares);
    __syncthreads();

    const float scale = options.gain * rsqrtf(total / options.columns);
    for (int i = threadIdx.x; i < options.columns; i += BLOCK)
        y[row + i] = T(float(x[row + i]) * scale);
}

int main()
{
    const int rows = 4, columns = 300;
    std::vector<float> host(rows * columns, 3.0f);
    const size_t bytes = host.size() * sizeof(float);

    float *x, *y;
    hipMalloc(&x, bytes);
    hipMalloc(&y, bytes);
    hipMemcpy(x, host.data(), bytes, hipMemcpyHostToDevice);
    rms_norm<float, 128><<<rows, 128>>>(x, y, Options{columns, 2.0f});
    hipMemcpy(host.data(), y, bytes, hipMemcpyDeviceToHost);
    std::printf("%g\n", host[0]);
    hipFree(x);
    hipFree(y);
}
