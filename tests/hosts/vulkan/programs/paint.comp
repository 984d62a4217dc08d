#version 450
layout(local_size_x = 1) in;
layout(set = 0, binding = 0, r32ui) uniform uimage2D canvas;

void main() {
    imageStore(canvas, ivec2(0), uvec4(1));
}
