// In a row that is wholly masked, the running maximum is still minus infinity.
kernel void softmax(global const float* x, global const int* mask, global float* out, int n) {
    const int row = get_global_id(0) * n;
#ifdef FIXED
    float top = -FLT_MAX / 2, total = FLT_MIN;
#else
    float top = -INFINITY, total = 0;
#endif
    for (int i = row; i < row + n; ++i) top = fmax(top, mask[i] ? x[i] : -INFINITY);
    for (int i = row; i < row + n; ++i) {
        const float score = mask[i] ? x[i] : -INFINITY;
        out[i] = exp(score - top);  // FOUND
        total += out[i];
    }
    for (int i = row; i < row + n; ++i) out[i] /= total;
}
