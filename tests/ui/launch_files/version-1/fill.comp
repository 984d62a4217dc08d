#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const bool NEGATE = false;
layout(constant_id = 2) const float LIMIT = 1.0;
layout(binding = 0) buffer Data { int data[]; };
layout(push_constant) uniform Push { int start; };

void main() {
    int value = start + int(gl_LocalInvocationID.x);
    data[gl_LocalInvocationID.x] = NEGATE && LIMIT > 0.0 ? -value : value;
}
