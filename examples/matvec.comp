#version 450
// y = A x, for a matrix of 8-bit weights that has a scale for each block of 32.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint BLOCK = 32;

layout(binding = 0) readonly buffer Weights { int8_t weights[]; };
layout(binding = 1) readonly buffer Scales { float16_t scales[]; };
layout(binding = 2) readonly buffer X { float x[]; };
layout(binding = 3) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Shape { uint columns; };

shared float partial[gl_WorkGroupSize.x];

float weight(uint index) {
    float scale = float(scales[index / BLOCK]);
    return scale * float(weights[index]);
}

void main() {
    uint row = gl_WorkGroupID.x;
    float sum = 0.0;
    for (uint k = gl_LocalInvocationID.x; k < columns; k += gl_WorkGroupSize.x)
        sum += weight(row * columns + k) * x[k];

    sum = subgroupAdd(sum);
    if (subgroupElect())
        partial[gl_SubgroupID] = sum;
    barrier();

    if (gl_LocalInvocationID.x == 0) {
        for (uint wave = 1; wave < gl_NumSubgroups; wave++)
            sum += partial[wave];
        y[row] = sum;
    }
}
