constant int steps[2] = {4, 5};

kernel void values(global float *out, local float *extra, constant float *weights, float4 v)
{
    local float ring[32];
    int i = get_global_id(0);
    int mine[3] = {i, i + 1, i + 2};
    private int *cursor = mine + 1;
    local float *slot = ring + i % 32;
    float3 point = (float3)(i, 0.5f, -1.0f);
    int8 eight = (int8)(0, 1, 2, 3, 4, 5, 6, i);
    *slot = i % 32;
    extra[i] = 2 * i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = ring[(i + 1) % 32] + steps[i & 1] + *cursor + extra[0] + weights[1] + v.y;  // end
}
