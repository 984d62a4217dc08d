// Each workgroup sorts its own 256 keys in LDS.
kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void bitonic(global const uint *keys, global uint *sorted)
{
    local uint tile[256];
    int id = get_local_id(0);
    tile[id] = keys[get_global_id(0)];
    for (int run = 2; run <= 256; run *= 2) {
        for (int gap = run / 2; gap > 0; gap /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int partner = id ^ gap;
            if (partner > id) {
                uint a = tile[id], b = tile[partner];
                if ((a > b) == ((id & run) == 0)) {
                    tile[id] = b;
                    tile[partner] = a;
                }
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    sorted[get_global_id(0)] = tile[id];
}
