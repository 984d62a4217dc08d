// C = A * B for row-major matrices, where A is m x k and B is k x n.
kernel void sgemm(global const float *A, global const float *B, global float *C,
                  int m, int n, int k)
{
    int col = get_global_id(0);
    int row = get_global_id(1);
    if (row >= m || col >= n)
        return;

    float acc = 0.0f;
    for (int i = 0; i < k; i++)
        acc += A[row * k + i] * B[i * n + col];
    C[row * n + col] = acc;
}
