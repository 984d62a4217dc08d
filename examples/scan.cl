// The inclusive prefix sums of each block of 128 elements, after Hillis and Steele.
#define BLOCK 128

__attribute__((reqd_work_group_size(BLOCK, 1, 1)))
kernel void scan(global const uint *x, global uint *sums)
{
    local uint block[BLOCK];
    int i = get_global_id(0);
    int id = get_local_id(0);
    block[id] = x[i];

    for (int distance = 1; distance < BLOCK; distance *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint before = id >= distance ? block[id - distance] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        block[id] += before;
    }
    sums[i] = block[id];
}
