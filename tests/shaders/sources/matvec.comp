#version 450
#include "quants.glsl"

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint ROWS = 1;
const uint THREADS = gl_WorkGroupSize.x * 1;

layout(binding = 1) readonly buffer B { f16vec2 x[]; };
layout(binding = 2) writeonly buffer D { OUT_TYPE y[]; };
layout(push_constant) uniform Parameters { uint unused; uint columns; float bias; } p;

shared float partial[ROWS][THREADS];
shared float16_t last_sum;

void main() {
    const uint tid = gl_LocalInvocationID.x;
    const uint first = gl_WorkGroupID.x * ROWS;
    float sums[ROWS];
    [[unroll]] for (uint r = 0; r < ROWS; ++r)
        sums[r] = 0;
    for (uint pair = tid; pair < p.columns / 2; pair += THREADS) {
        const f16vec2 b = x[pair];
        [[unroll]] for (uint r = 0; r < ROWS; ++r) {
            const uint block = ((first + r) * p.columns + 2 * pair) / QUANT;
            sums[r] += dot(dequantise(block, pair % (QUANT / 2)), vec2(b));
        }
    }
    [[unroll]] for (uint r = 0; r < ROWS; ++r)
        partial[r][tid] = sums[r];
    barrier();
    for (uint s = THREADS / 2; s > 0; s >>= 1) {
        if (tid < s)
            [[unroll]] for (uint r = 0; r < ROWS; ++r)
                partial[r][tid] += partial[r][tid + s];
        barrier();
    }
    if (tid == 0)
        last_sum = float16_t(partial[ROWS - 1][0]);
    barrier();
    if (tid < ROWS)
        y[first + tid] = OUT_TYPE(partial[tid][0] + p.bias * float(last_sum));
}
