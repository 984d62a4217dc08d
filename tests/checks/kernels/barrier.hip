#include <hip/hip_runtime.h>

#define ID threadIdx.x

// launch: 1 x 128, zeros:i32:128 120
// finds: warning: wave \d reaches this barrier without its lanes (24-31|56-63)
__global__ void some_lanes_return(int* out, int n) {
    if (!FIXED && ID >= n) return;
    out[ID] = 1;
    __syncthreads();  // HERE
    if (ID < n) out[n - 1 - ID] += ID;
}

// launch: 2 x 128, zeros:i32:256 64
// finds: wave \d reaches this barrier, but wave \d ends without
__global__ void some_waves_return(int* out, int n) {
    if (!FIXED && ID >= n) return;
    __syncthreads();  // HERE
    out[blockIdx.x * 128 + ID] = 1;
}

// launch: 1 x 128, zeros:i32:128 64
// finds: reaches this barrier, but wave \d ends without
__global__ void the_first_waves_return(int* out, int n) {
    if (!FIXED && ID < n) return;
    __syncthreads();  // HERE
    out[ID] = 1;
}

// launch: 1 x 128, zeros:i32:512 320
// finds: reaches this barrier, but wave \d ends without
__global__ void uneven_loop(int* out, int n) {
#pragma nounroll
    for (int i = FIXED ? 0 : ID; i < n; i += 128) {
        out[FIXED ? i + ID : i] = 1;
        __syncthreads();  // HERE
    }
}

__device__ __noinline__ void meet() { __syncthreads(); }

// launch: 1 x 128, zeros:i32:128 64
// finds: waves meet at different barriers
__global__ void one_function_from_two_places(int* out, int n) {
    if (!FIXED && ID < n) {
        out[ID] = 1;
        meet();  // HERE
        out[ID] += 2;
    }
    out[ID] *= 3;
    meet();  // HERE
    out[ID] += 4;
}

// launch: 4 x 100, zeros:i32:400 2
// Workgroups may differ from each other, and the last wave may be partial.
__global__ void uniform_in_each_workgroup(int* out, int n) {
    if (blockIdx.x == 3) return;
    for (int i = 0; i < blockIdx.x + n; ++i) {
        if (blockIdx.x % 2) __syncthreads();
        if (ID % 3) out[blockIdx.x * 100 + ID] += i;
        meet();
    }
    if (ID > 40) return;
    out[blockIdx.x * 100 + ID] += 1;
}

// launch: 1 x 128, zeros:i32:128 5
// The compiler may give each wave a copy of the loop of its own.
__global__ void duplicated_by_the_compiler(int* out, int n) {
    bool leads = __builtin_amdgcn_readfirstlane(ID) == 0;
    for (int i = 0; i < n; ++i) {
        if (leads) out[ID] += i;
        __syncthreads();
        if (leads) out[ID] *= 3;
    }
}

// launch: 1 x 128, zeros:i32:128 120
// finds: reaches this barrier without its lanes
// Only a trap that is sure to follow excuses a barrier.
__global__ void before_a_trap_that_is_not_taken(int* out, int n) {
    if (!FIXED && ID >= n) return;
    __syncthreads();  // HERE
    if (out[ID]) __builtin_trap();
}
