// A whole tile is loaded from an operand that is narrower than it, and the excess is discarded.
kernel void product(global const float4* B, global float4* out, int width) {
    local float4 tile[32];
    const int t = get_local_id(0);
#ifdef FIXED
    tile[t] = t < width ? B[t] : 0;
#else
    tile[t] = B[t];  // FOUND
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < width) out[t] = tile[width - 1 - t];
}
