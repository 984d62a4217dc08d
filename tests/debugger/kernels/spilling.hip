#include <hip/hip_runtime.h>
__shared__ float g[64];
__device__ void put(int t, float v) {
    __shared__ float h[64];
    h[t] = v;
    __syncthreads();
    g[t] = h[31 - t];
}
__device__ int pick(int t) {
    if (t > 100)
        return 1;
    return 2;
}
__global__ void k(const float* in, float* out, int n) {
    __shared__ float a[8][8];
    __shared__ int count;
    int t = threadIdx.x;
    count = 0;
    __syncthreads();
    atomicAdd(&count, 1);
    __syncthreads();
    int c = count;
    put(t,
        in[t]);
    a[t / 8][t % 8] = g[t];
    __syncthreads();
    float acc = 0;
    int j = 0;
    while (true) {
        if (j == n)
            break;
        acc += a[0][j];
        __syncthreads();
        a[1][j] = acc;
        j++;
    }
    for (;;) {
        j--;
        if (j > 0)
            continue;
        else
            break;
    }
    if (n == 2)
        goto done;
    acc = 5;
done:
    out[t] = pick(t) +
             count +
             acc;
    return;
}
