#version 450
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require

layout(local_size_x = 32) in;
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Floats { float v[]; };
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430) buffer Node { Node next; float weight; };
layout(push_constant) uniform Push { Floats src; uint64_t dst; Node head; };

void main() {
    const uint i = gl_GlobalInvocationID.x;
    Floats result = Floats(dst);
    Node node = head;
    result.v[i] = src.v[i] * node.weight;
}
