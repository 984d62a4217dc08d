// y = a * x + y, one work-item per element.
kernel void saxpy(global const float *x, global float *y, float a, int n)
{
    int i = get_global_id(0);
    if (i < n) {
        float scaled = a * x[i];
        y[i] = scaled + y[i];
    }
}
