#define ID get_global_id(0)

// launch: 1 x 64, empty:f32:256 random:f32:64
// finds: out\[0\]\.z depends on|out\[0\]\[2\] depends on
kernel void vectors_of_three(global float3 *out, global const float *x) {
    local float3 staged[64];
    local float *parts = (local float *)&staged[ID];
    parts[0] = parts[1] = x[ID];
    if (FIXED) parts[2] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = staged[63 - ID];  // HERE
}

// launch: 1 x 64, empty:f32:256 random:f32:64
kernel void vector_of_three_from_registers(global float3 *out, global const float *x) {
    out[ID] = normalize((float3)(x[ID], 1, 2));
}

// launch: 1 x 64, empty:f64:64 7
// finds: out\[7\] depends on
// shows: * -O0 *
kernel void small_private_array(global double *out, int n) {
    double powers[8];
    for (int i = 0; i < n + FIXED; ++i) powers[i] = ID << i;
    out[ID] = sqrt(powers[ID % 8]);  // HERE
}

// launch: 1 x 64, empty:i32:64 local:256 63
// finds: this branch depends on counts\[63\]
kernel void uniform_loop_count(global int *out, local int *counts, int last) {
    if (ID < last + FIXED) counts[ID] = 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    int count = counts[last] & 7;  // HERE
    for (int i = 0; i < count; ++i) out[(ID + i) % 64] = 1;
}

// launch: 1 x 64, empty:i32:64 local:256 40
// finds: out\[0\] depends on values\[\d+\]
kernel void maximum_over_spare_slots(global int *out, local int *values, int n) {
    if (ID < n) values[ID] = ID;
    barrier(CLK_LOCAL_MEM_FENCE);
    int best = 0;
    for (int i = 0; i < (FIXED ? n : 64); ++i) best = max(best, values[i]);  // HERE
    out[ID] = best;  // HERE
}

// launch: 1 x 4, empty:i32:1
// finds: what is printed depends on tile\[3\]
kernel void printed(global int *out) {
    local int tile[4];
    if (FIXED || ID < 3) tile[ID] = ID;
    barrier(CLK_LOCAL_MEM_FENCE);
    printf("%c %hd %v3hlf %d\n", 'a', (short)ID, (float3)1, tile[ID]);  // HERE
}
