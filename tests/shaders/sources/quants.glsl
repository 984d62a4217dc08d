#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_control_flow_attributes : require

#define QUANT 32

struct Block { float16_t scale; int8_t q[QUANT]; };
struct PackedBlock { float16_t scale; uint16_t q[QUANT / 2]; };

layout(binding = 0) readonly buffer A { Block weights[]; };
layout(binding = 0) readonly buffer APacked { PackedBlock packed_weights[]; };

vec2 dequantise(uint block, uint pair) {
#if PACKED
    const i8vec2 q = unpack8(int16_t(packed_weights[block].q[pair]));
#else
    const i8vec2 q = i8vec2(weights[block].q[2 * pair], weights[block].q[2 * pair + 1]);
#endif
    const float16_t scale = weights[block].scale;
    return vec2(q) * float(scale);
}
