#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define ID get_global_id(0)

// launch: 2 x 64, empty:f32:512 arange:f32:128
// finds: the infinity in out\[0\].* began at
kernel void logarithm_of_zero(global float4 *out, global const float *x) {
    out[ID] = log((float4)(1, 2, x[ID] + FIXED, 4));  // HERE
}

// launch: 1 x 64, empty:f16:64 arange:f32:64
// finds: the NaN in out\[2\] began at
kernel void outside_a_domain(global half *out, global const float *x) {
    float angle = acos(FIXED ? x[ID] / 64 : x[ID]);  // HERE
    vstore_half(angle, ID, out);
}

// launch: 2 x 64, zeros:f32:1 arange:f32:128
// finds: the infinity in total\[0\] began at
kernel void in_an_atomic(global float *total, global const float *x) {
    __scoped_atomic_fetch_add(total, FIXED ? x[ID] : 1e37f, 0, __MEMORY_SCOPE_DEVICE);  // HERE
}
