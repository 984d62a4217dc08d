#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 64) in;
layout(buffer_reference) volatile coherent buffer Words { uint words[]; };
layout(push_constant) uniform Push { Words target; };

void main() {
    while (target.words[1] != 0) target.words[2] = 7;
}
