#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#define ID threadIdx.x

// launch: 1 x 64, empty:f32:64 arange:f32:64
// finds: error: the NaN in out\[0\] began at .*0 / 0
__global__ void zero_by_zero(float* out, const float* x) {
    float ratio = x[ID] / (x[ID] + (FIXED ? 1e-6f : 0));  // HERE
    out[ID] = 2 * ratio + 1;
}

// launch: 1 x 64, empty:f64:64 arange:f64:64
// finds: the NaN in out\[0\] began at
__global__ void root_of_a_negative_double(double* out, const double* x) {
    double root = sqrt(FIXED ? x[ID] : x[ID] - 0.5);  // HERE
    out[ID] = root + 1;
}

// launch: 1 x 64, empty:f16:64 arange:f32:64
// finds: the infinity in out\[33\] began at .* exceeds the f16 range
__global__ void too_large_for_half(__half* out, const float* x) {
    float scaled = x[ID] * (FIXED ? 1000 : 2000);
    out[ID] = __float2half(scaled);  // HERE
}

// launch: 1 x 64, empty:f16:128 arange:f16:64
// finds: the infinity in out\[\d+\].* began at
__global__ void one_half_of_a_pair(__half2* out, const __half* x) {
    __half2 scales = __floats2half2_rn(1, FIXED ? 2 : 2000);
    out[ID] = __hmul2(__half2half2(x[ID]), scales);  // HERE
}

// launch: 1 x 64, empty:bf16:64 arange:f32:64
// finds: the infinity in out\[45\] began at
__global__ void softmax_without_its_maximum(__hip_bfloat16* out, const float* x) {
    float power = expf(2 * x[ID] - (FIXED ? 126 : 0));  // HERE
    out[ID] = __float2bfloat16(power);
}

struct Particle { int id; float position[3]; double energy; };

// launch: 1 x 64, zeros:u8:1536 arange:f32:64
// finds: the infinity in out\[7\]\.position\[2\] began at
__global__ void in_a_struct(Particle* out, const float* x) {
    out[ID].id = -1;  // as a float, this would be a NaN
    out[ID].position[2] = 1 / (x[ID] - (FIXED ? 7.5f : 7));  // HERE
    out[ID].energy = 1;
}

// launch: 1 x 64, empty:f32:64 arange:f32:64
// finds: (?s)the NaN in out\[\d+\] began at .*the infinity began
__global__ void through_lds_and_lanes(float* out, const float* x) {
    __shared__ float tile[64];
    tile[ID] = __expf(x[ID] * (FIXED ? 1 : 2));  // HERE
    __syncthreads();
    float other = __shfl_xor(tile[63 - ID], 1);
    out[ID] = other - tile[63 - ID];  // HERE
}

// launch: 1 x 64, empty:f32:64 random:f32:64
// finds: warning: out\[\d+\] is -inf
__global__ void mask(float* out, const float* x) {
    float score = ID < 40 ? x[ID] : -INFINITY;
    out[ID] = FIXED ? expf(score - 1) : score;  // HERE
}

// launch: 1 x 64, empty:f32:64 arange:f32:64
// NaNs and infinities that are made and then discarded.
__global__ void discarded(float* out, const float* x) {
    float inverse = 1 / x[ID], root = sqrtf(x[ID] - 9);
    out[ID] = fminf(inverse, 5) + (isnan(root) ? 0 : root) + 1 / (1 + expf(9 * x[ID]));
}
