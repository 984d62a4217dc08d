// C = A * B as in sgemm.cl, with each workgroup sharing tiles of A and B through LDS.
#ifndef TILE
#define TILE 16
#endif

__attribute__((reqd_work_group_size(TILE, TILE, 1)))
kernel void sgemm_tiled(global const float *A, global const float *B, global float *C,
                        int m, int n, int k)
{
    local float a_tile[TILE][TILE];
    local float b_tile[TILE][TILE];
    int x = get_local_id(0);
    int y = get_local_id(1);
    int col = get_global_id(0);
    int row = get_global_id(1);

    float acc = 0.0f;
    for (int start = 0; start < k; start += TILE) {
        a_tile[y][x] = row < m && start + x < k ? A[row * k + start + x] : 0.0f;
        b_tile[y][x] = col < n && start + y < k ? B[(start + y) * n + col] : 0.0f;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < TILE; i++)
            acc += a_tile[y][i] * b_tile[i][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < m && col < n)
        C[row * n + col] = acc;
}
