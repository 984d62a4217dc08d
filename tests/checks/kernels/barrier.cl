#define ID get_local_id(0)

// launch: 1 x 128, zeros:i32:128
// finds: without its lanes 1, ?3
kernel void in_a_divergent_branch(global int *out) {
    if (FIXED || ID % 2 == 0) {
        out[ID] = 1;
        barrier(CLK_GLOBAL_MEM_FENCE);  // HERE
    }
    out[ID] += 1;
}

// launch: 1 x 128, zeros:i32:128 64
// finds: reaches this barrier, but wave \d ends without
kernel void in_a_collective(global int *out, int n) {
    if (FIXED || ID < n) out[ID] = work_group_any(out[ID]);  // HERE
}
