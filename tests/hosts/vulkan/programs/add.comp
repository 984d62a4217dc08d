#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) buffer Total { uint total[]; };
layout(set = 1, binding = 0) readonly buffer Term { uint term[]; };
layout(set = 1, binding = 1) uniform Weight { uint weight; };
shared uint mirrored[64];

void main() {
    uint i = gl_GlobalInvocationID.x;
    mirrored[63 - gl_LocalInvocationID.x] = term[i];
    barrier();
    total[i] += weight * mirrored[gl_LocalInvocationID.x];
}
