#include <hip/hip_runtime.h>

#define GRID __HIP_MEMORY_SCOPE_AGENT
#define PEEK(flag) __hip_atomic_load(flag, __ATOMIC_ACQUIRE, GRID)

// The last workgroup sets the flag that the others wait for, or else the one beside it.
__device__ bool signals(int* flags) {
    bool is_last = blockIdx.x == gridDim.x - 1;
    if (is_last) atomicExch(&flags[!FIXED], 1);
    return is_last;
}

// launch: 3 x 128, zeros:i32:2
// finds: wave 0 spins at .* on flags\[0\], which stays 0
__global__ void flag_never_set(int* flags) {
    if (signals(flags)) return;
    while (!PEEK(flags)) {}  // HERE
}

// launch: 2 x 64, zeros:i32:2 empty:i32:64
// finds: spins at .* on flags\[0\], which stays 0
__global__ void counts_its_tries(int* flags, int* out) {
    if (signals(flags)) return;
    int tries = threadIdx.x;
    while (!PEEK(flags)) ++tries;  // HERE
    out[threadIdx.x] = tries;
}

// launch: 2 x 64, zeros:i32:2
// finds: spins at .* on flags\[0\], which stays 0
__global__ void backs_off(int* flags) {
    if (signals(flags)) return;
    for (int delay = 1; !PEEK(flags); delay = min(2 * delay, 64))  // HERE
        for (int i = 0; i < delay; ++i) __builtin_amdgcn_s_sleep(1);
}

__device__ __noinline__ int is_set(volatile int* flag) { return *flag; }

// launch: 2 x 64, zeros:i32:2 empty:i32:64
// finds: spins at .* on flags\[0\], which stays 0
__global__ void polls_through_a_call(int* flags, int* out) {
    if (signals(flags)) return;
    int tries = 0;
    while (!is_set(flags)) ++tries;
    out[threadIdx.x] = tries;
}

// launch: 2 x 64, zeros:i32:8 5
// finds: spins at .* on flags\[\d\]
__global__ void polls_several_flags(int* flags, int n) {
    if (signals(flags)) return;
    for (int i = 0; !PEEK(&flags[i]); i = (i + 2) % (n + 1)) {}  // HERE
}

// launch: 2 x 256, zeros:i32:2
// finds: (?s)lane 0 of wave 0 spins at .*the barrier at .* holds waves 1-[37]
__global__ void others_wait_at_a_barrier(int* flags) {
    if (signals(flags)) return;
    if (threadIdx.x == 0)
        while (!PEEK(flags)) {}  // HERE
    __syncthreads();
}

// launch: 2 x 128, zeros:i32:2
// finds: on flags\[0\], which stays 0
__global__ void spins_round_a_barrier(int* flags) {
    __shared__ int is_done;
    if (signals(flags)) return;
    for (bool again = true; again; __syncthreads()) {
        if (threadIdx.x == 0) is_done = PEEK(flags);  // HERE
        __syncthreads();
        again = !is_done;
    }
}

// launch: 1 x 128, zeros:i32:1
// finds: spins at .* on turn, which stays 1
__global__ void waits_in_lds(int* out) {
    __shared__ int turn;
    if (threadIdx.x == 0) turn = 0;
    __syncthreads();
    if (threadIdx.x == 64) atomicAdd(&turn, 1 + FIXED);
    if (threadIdx.x == 0)
        while (atomicAdd(&turn, 0) != 2) {}  // HERE
}

// launch: 1 x 64, zeros:f32:64 1e9
// finds: spins at .* in a loop that never
__global__ void step_too_small_to_count(float* out, float limit) {
    float x = 16777000 + threadIdx.x;
    while (x < limit) x += FIXED ? 1e7f : 1;  // HERE
    out[threadIdx.x] = x;
}

// launch: 1 x 32, zeros:i32:1 empty:i32:1 20000
__global__ void gives_up_in_the_end(int* flag, int* out, int patience) {
    int tries = 0;
    while (!PEEK(flag) && tries < patience) ++tries;
    *out = tries;
}

// launch: 1 x 32, zeros:i32:1 empty:i32:1 300000
__global__ void gives_up_by_the_clock(int* flag, int* out, int patience) {
    for (long start = clock64(); !PEEK(flag) && clock64() - start < patience;) {}
    *out = 1;
}

// launch: 2 x 32, zeros:i32:1 empty:u32:32 40000
__global__ void waits_for_a_slow_workgroup(int* flag, unsigned* out, int steps) {
    if (blockIdx.x == 0) {
        while (!PEEK(flag)) {}
        return;
    }
    unsigned state = threadIdx.x;
    for (int i = 0; i < steps; ++i) state = state * state + 12345;
    out[threadIdx.x] = state;
    atomicExch(flag, 1);
}

// launch: 1 x 32, empty:i32:32 20000
// Its progress shows only in private memory, at an index that differs from lane to lane.
__global__ void counts_in_scratch(int* out, int steps) {
    volatile int counts[32] = {};
    while (counts[threadIdx.x] < steps) counts[threadIdx.x] = counts[threadIdx.x] + 1;
    out[threadIdx.x] = counts[threadIdx.x];
}

// launch: 1 x 32, zeros:i32:32 20000
// Its progress shows only in global memory.
__global__ void counts_in_memory(int* counts, int steps) {
    while (PEEK(&counts[threadIdx.x]) < steps) atomicAdd(&counts[threadIdx.x], 1);
}
