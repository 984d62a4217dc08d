// The lane's number is taken for the row of the result, but it selects the column.
#include <hip/hip_runtime.h>

template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));
#ifdef __gfx1201__
constexpr int FACTORS = 8;
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12
#define ROW(half, i) (8 * half + i)
#else
constexpr int FACTORS = 16;
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
#define ROW(half, i) (2 * i + half)
#endif

__global__ void multiply(float* out, const _Float16* a, const _Float16* b) {
    int lane = threadIdx.x % 16, upper = threadIdx.x / 16, first = upper * (16 - FACTORS);
    Vector<_Float16, FACTORS> left, right;
    for (int i = 0; i < FACTORS; ++i) {
        left[i] = a[16 * lane + first + i];
        right[i] = b[16 * (first + i) + lane];
    }
    Vector<float, 8> product = 0;
    product = MULTIPLY(left, right, product);
    for (int i = 0; i < 8; ++i) {
#ifdef FIXED
        out[16 * ROW(upper, i) + lane] = product[i];
#else
        out[16 * lane + ROW(upper, i)] = product[i];
#endif
    }
}
