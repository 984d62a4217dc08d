#version 450
layout(local_size_x = 64) in;
layout(constant_id = 3) const uint BIAS = 0;
layout(set = 0, binding = 0) buffer Data { uint data[]; };
layout(push_constant) uniform Push { uint factor; uint count; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= count) return;
    uint scaled = data[i] * factor;
    data[i] = scaled + BIAS;
}
