#version 450

layout(local_size_x = 4, local_size_y = 2) in;
layout(constant_id = 7) const bool NEGATE = false;
layout(constant_id = 8) const float GAIN = 1.0;
struct Light { vec3 at; float power; };
layout(set = 0, binding = 3, std140) uniform Scene {
    float taps[3];
    layout(row_major) mat2x3 turn;
    Light light;
} scene;
layout(set = 2, binding = 0) readonly buffer Input { float v[]; } inputs[2];
layout(set = 2, binding = 5) buffer Result { uint count; float values[]; } result;
layout(set = 1, binding = 0) buffer Idle { int idle[]; };
layout(push_constant) uniform Push { float table[6]; };

const float CURVE[8] = float[](0.5, 1.5, 2.25, 4.0, 7.0, 11.0, 19.0, 31.0);

void main() {
    const uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    const uint i = 8 * group + gl_LocalInvocationIndex;
    const vec3 turned = scene.turn * vec2(inputs[0].v[i], inputs[1].v[i]);
    float value = dot(turned, scene.light.at) + scene.taps[i % 3] * scene.light.power;
    value += table[group] + CURVE[i % 8] + float(result.values.length());
    result.values[i] = (NEGATE ? -value : value) * GAIN;
    atomicAdd(result.count, 1);
}
