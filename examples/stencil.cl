// One step of heat diffusion in a box: the seven-point stencil, with the faces held fixed.
kernel void stencil(global const float *before, global float *after,
                    int nx, int ny, int nz, float rate)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int z = get_global_id(2);
    if (x >= nx || y >= ny || z >= nz)
        return;

    int i = (z * ny + y) * nx + x;
    float heat = before[i];
    if (x > 0 && x < nx - 1 && y > 0 && y < ny - 1 && z > 0 && z < nz - 1) {
        float around = before[i - 1] + before[i + 1]
                     + before[i - nx] + before[i + nx]
                     + before[i - nx * ny] + before[i + nx * ny];
        heat += rate * (around - 6.0f * heat);
    }
    after[i] = heat;
}
