#include <hip/hip_runtime.h>

struct Pair { int key; float value; };
__shared__ int everywhere[4];

// Called by two kernels, so that the compiler must give it one address in both or a table.
template <class T, int N> __device__ __noinline__ T exchange(T mine) {
    __shared__ T slots[N];
    extern __shared__ __align__(16) unsigned words[];
    slots[threadIdx.x % N] = mine;
    __syncthreads();
    T next = slots[(threadIdx.x + 1) % N], word = words[threadIdx.x];
    __syncthreads();  // exchange
    return next + word;
}

extern "C" __global__ void shared(float *out) {
    __shared__ float first[4][8], second[4][8];  // alike but for their names
    __shared__ char odd[3];
    extern __shared__ Pair pairs[];
    int i = threadIdx.x;
    first[i / 8][i % 8] = i;
    second[i / 8][i % 8] = -i;
    odd[i % 3] = 10 + i % 3;
    everywhere[i % 4] = 50 + i % 4;
    pairs[i] = {i, 0.5f * i};
    __syncthreads();
    float sum = exchange<int, 32>(2 * i) + exchange<float, 32>(0.25f * i);
    out[i] = sum + first[i % 4][i / 4] + second[i % 4][i / 4] + odd[i / 16] + everywhere[i / 8];
}

extern "C" __global__ void other(double *out) {
    __shared__ double mine[32];
    mine[threadIdx.x] = threadIdx.x + 0.5;
    out[threadIdx.x] = exchange<int, 32>(7) + exchange<float, 32>(8) + mine[31 - threadIdx.x];
}
