// One row of attention weights for each work-item. The bug: a row that the mask hides entirely,
// as it does for padding, comes out as NaN. `origin weights[24]` says where that begins.
kernel void attention(global const float *scores, global float *weights, int columns, int length)
{
    int row = get_global_id(0);
    global const float *in = scores + row * columns;
    global float *out = weights + row * columns;

    float top = -INFINITY;
    for (int i = 0; i < columns; i++) {
        float mask = row < length && i <= row ? 0.0f : -INFINITY;
        out[i] = in[i] + mask;
        top = fmax(top, out[i]);
    }

    float total = 0.0f;
    for (int i = 0; i < columns; i++) {
        out[i] = exp(out[i] - top);
        total += out[i];
    }
    for (int i = 0; i < columns; i++)
        out[i] /= total;
}
