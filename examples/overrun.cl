// A bug to find: the last work-item reads one element past the end of `samples`.
kernel void differences(global const float *samples, global float *steps, int n)
{
    int i = get_global_id(0);
    if (i < n)
        steps[i] = samples[i + 1] - samples[i];
}
