#define ID get_global_id(0)
#define LOCAL_ID get_local_id(0)

// launch: 2 x 256, empty:f32:2 random:f32:512 local:1024
// finds: race on sums\[\d+\]
kernel void tree(global float *out, global const float *x, local float *sums) {
    sums[LOCAL_ID] = x[ID];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = get_local_size(0) / 2; step; step /= 2) {
        if (LOCAL_ID < step) sums[LOCAL_ID] += sums[LOCAL_ID + step];  // HERE
        if (FIXED) barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (LOCAL_ID == 0) out[get_group_id(0)] = sums[0];
}

// launch: 2 x 128, zeros:f32:1028
// finds: race on x\[512\]
kernel void overlapping_vectors(global float *x) {
    vstore4((float4)ID, 0, x + 4 * ID + (!FIXED && get_group_id(0) == 0));  // HERE
}

// launch: 1 x 128, empty:i32:128
// finds: race on tile\[\d+\]
kernel void through_a_cast(global int *out) {
    local int4 tile[128];
    tile[LOCAL_ID] = (int4)(LOCAL_ID, 1, 2, 3);  // HERE
    if (FIXED) barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = ((local short *)tile)[8 * (127 - LOCAL_ID) + 5];  // HERE
}

// launch: 2 x 128, empty:i32:2
// finds: race on count: .*atomically
kernel void read_among_atomics(global int *out) {
    local int count;
    if (LOCAL_ID == 0) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&count);  // HERE
    if (FIXED) barrier(CLK_LOCAL_MEM_FENCE);
    if (LOCAL_ID == 0) out[get_group_id(0)] = count;  // HERE
}

// launch: 4 x 128, zeros:i32:1 empty:i32:512 random:u8:512
// Atomics hand out the slots.
kernel void compact(global int *count, global int *out, global const uchar *x) {
    if (x[ID] & 1) out[atomic_inc(count)] = ID;
}

// launch: 2 x 128, empty:i32:2
// finds: race on data
kernel void atomic_flag_in_lds(global int *out) {
    local atomic_int flag;
    local int data;
    if (LOCAL_ID == 0) atomic_init(&flag, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LOCAL_ID == 64) {
        if (FIXED) data = ID;
        atomic_store_explicit(&flag, 1, memory_order_release, memory_scope_work_group);
        if (!FIXED) data = ID;  // HERE
    } else if (LOCAL_ID == 0) {
        while (!atomic_load_explicit(&flag, memory_order_acquire, memory_scope_work_group)) {}
        out[get_group_id(0)] = data;  // HERE
    }
}

// launch: 2 x 128, empty:i32:2
kernel void volatile_flag_in_lds(global int *out) {
    volatile local int flag;
    local int data;
    if (LOCAL_ID == 0) flag = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LOCAL_ID == 64) {
        data = ID;
        mem_fence(CLK_LOCAL_MEM_FENCE);
        flag = 1;
    } else if (LOCAL_ID == 0) {
        while (flag == 0)
            ;
        mem_fence(CLK_LOCAL_MEM_FENCE);
        out[get_group_id(0)] = data;
    }
}

// launch: 5 x 64, zeros:i32:6 zeros:i32:6
// finds: race on sums\[\d\]
kernel void chain(global atomic_int *ready, global int *sums) {
    int group = get_group_id(0);
    if (LOCAL_ID) return;
    // Each waits for its predecessor, and so comes after all the earlier ones.
    while (group && (FIXED || group != 3) && !atomic_load(&ready[group - 1])) {}
    sums[group + 1] = sums[group] + sums[group / 2] + 1;  // HERE
    atomic_store(&ready[group], 1);
}

// launch: 1 x 128, empty:i32:128 arange:i32:128
// finds: race on tile\[\d+\]
kernel void copy_not_awaited(global int *out, global const int *x) {
    local int tile[128];
    event_t copy = async_work_group_copy(tile, x, 128, 0);  // HERE
    if (FIXED) wait_group_events(1, &copy);
    out[ID] = tile[127 - ID];  // HERE
}

// Each wave has every other element, but for one that both take. Idle lanes lie on the other's.
#define TAKES_TURN (lane % 2 == get_group_id(0) || (!FIXED && lane == 21))

// launch: 2 x 32, zeros:i32:32
// finds: (?s)race on x\[21\].* lane 21\b
kernel void interleaved_dwords(global int *x) {
    int lane = LOCAL_ID;
    if (TAKES_TURN) x[lane] = ID + 1;  // HERE
}

// launch: 2 x 32, zeros:i32:96
// finds: (?s)race on x\[6[345]\].* lane 21\b
kernel void interleaved_triples(global int *x) {
    int lane = LOCAL_ID;
    if (TAKES_TURN) vstore3((int3)(ID + 1), lane, x);  // HERE
}

// launch: 2 x 32, zeros:i32:128
// finds: (?s)race on x\[21\].* lane 21\b
kernel void interleaved_vectors(global int4 *x) {
    int lane = LOCAL_ID;
    if (TAKES_TURN) x[lane] = (int4)(ID + 1);  // HERE
}

// launch: 2 x 32, zeros:i32:5
// finds: race on x\[4\]
kernel void idle_lanes_beyond_both_ends(global int *x) {
    int index = LOCAL_ID - 13;
    if (index >= 0 && index < 5 && (index % 2 == get_group_id(0) || (!FIXED && index == 4)))
        x[index] = ID;  // HERE
}
