// The softmax of each row of a matrix, one workgroup per row.
#define GROUP 128

// Every work-item receives the maximum or the sum of all the workgroup's values.
static float combine(local float *slots, float value, bool maximum)
{
    int id = get_local_id(0);
    slots[id] = value;
    for (int stride = GROUP / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < stride) {
            float other = slots[id + stride];
            slots[id] = maximum ? fmax(slots[id], other) : slots[id] + other;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float result = slots[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    return result;
}

__attribute__((reqd_work_group_size(GROUP, 1, 1)))
kernel void softmax(global const float *x, global float *y, int columns)
{
    local float slots[GROUP];
    int id = get_local_id(0);
    int row = get_group_id(0) * columns;

    float top = -INFINITY;
    for (int i = id; i < columns; i += GROUP)
        top = fmax(top, x[row + i]);
    top = combine(slots, top, true);

    float total = 0.0f;
    for (int i = id; i < columns; i += GROUP)
        total += exp(x[row + i] - top);
    total = combine(slots, total, false);

    for (int i = id; i < columns; i += GROUP)
        y[row + i] = exp(x[row + i] - top) / total;
}
