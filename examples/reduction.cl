// One sum per workgroup, by a tree in LDS. The workgroup size must be a power of two.
kernel void reduction(global const float *x, global float *sums, local float *partial, int n)
{
    int i = get_global_id(0);
    int id = get_local_id(0);
    partial[id] = i < n ? x[i] : 0.0f;

    for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < stride)
            partial[id] += partial[id + stride];
    }
    if (id == 0)
        sums[get_group_id(0)] = partial[0];
}
