#version 450

layout(local_size_x = 128) in;
layout(binding = 0) buffer Data { float data[]; };
shared float tile[128];

void main() {
    uint i = gl_LocalInvocationID.x;
    tile[i] = data[i];
#ifdef FIXED
    barrier();
#endif
    data[i] = tile[127 - i];
}
