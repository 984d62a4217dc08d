// The sum outgrows half precision.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#ifdef FIXED
typedef float Sum;
#else
typedef half Sum;
#endif

kernel void accumulate(global const half* x, global float* out, int n) {
    Sum sum = 0;
#pragma nounroll
    for (int i = 0; i < n; ++i)
        sum += x[i];  // FOUND
    out[get_global_id(0)] = sum;
}
