// A softmax over each row of scores, with one workgroup to a row. It has three bugs.
#define GROUP 64

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void softmax(global const float *scores, global float *weights, int columns, float gain)
{
    local float partial[GROUP];
    int column = get_local_id(0);
    int i = get_group_id(0) * columns + column;

    float score = scores[i];
    if (column >= columns)
        score = -INFINITY;
    float power = exp(gain * score);

    partial[column] = power;
    for (int half_width = GROUP / 2; half_width > 0; half_width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (column < half_width)
            partial[column] += partial[column + half_width];
    }
    float total = partial[0];

    if (column < columns)
        weights[i] = power / total;
}
