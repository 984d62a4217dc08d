// Spare threads leave their slots alone, and a matrix instruction multiplies those by zero.
#include <hip/hip_runtime.h>

#if defined(__gfx1201__)
#define DEPTH 8
#define WMMA __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12
#else
#define DEPTH 16
#define WMMA __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
#endif
typedef _Float16 Operand __attribute__((ext_vector_type(DEPTH)));
typedef float Sums __attribute__((ext_vector_type(8)));

__global__ void apply(const float* x, float* out, int n) {
    __shared__ _Float16 tile[16];
    const int t = threadIdx.x, first = t / 16 * (16 - DEPTH);
    if (t < n) tile[t] = x[t];
#ifdef FIXED
    else if (t < 16) tile[t] = 0;
#endif
    __syncthreads();
    Operand a, b;
    for (int k = 0; k < DEPTH; ++k) {
        a[k] = tile[first + k];  // ALSO
        b[k] = first + k < n;
    }
    out[t] = WMMA(a, b, Sums{})[0];  // FOUND
}
