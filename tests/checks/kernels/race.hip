#include <hip/hip_runtime.h>

#define ID (blockIdx.x * blockDim.x + threadIdx.x)
#define GRID __HIP_MEMORY_SCOPE_AGENT
#define GROUP __HIP_MEMORY_SCOPE_WORKGROUP

// launch: 2 x 128, empty:i32:256
// finds: race on tile\[\d+\]: .* with no barrier between
__global__ void reverse(int* out) {
    __shared__ int tile[128];
    tile[threadIdx.x] = ID;  // HERE
    if (FIXED) __syncthreads();
    out[ID] = tile[127 - threadIdx.x];  // HERE
}

// launch: 1 x 128, empty:i32:128 5
// finds: race on tile\[\d+\]
__global__ void refill(int* out, int rounds) {
    __shared__ int tile[128];
    int sum = 0;
    for (int round = 0; round < rounds; ++round) {
        tile[threadIdx.x] = sum + round + 1;  // HERE
        __syncthreads();
        sum += tile[threadIdx.x ^ 64];  // HERE
        if (FIXED) __syncthreads();
    }
    out[ID] = sum;
}

// launch: 3 x 64, arange:i32:193 empty:i32:192
// finds: race on x\[(64|128)\]: .* in different workgroups
__global__ void shift_in_place(int* x, int* out) {
    int next = x[ID + 1];  // HERE
    __syncthreads();
    (FIXED ? out : x)[ID] = next;  // HERE
}

// launch: 4 x 64, zeros:i32:1
// finds: race on total\[0\]
__global__ void tally(int* total) {
    if (threadIdx.x == 0) {
        if (FIXED) atomicAdd(total, 1);
        else *total += 1;  // HERE
    }
}

// launch: 4 x 128, zeros:i32:1 arange:i32:512
// Many may store the same value.
__global__ void any_odd(int* found, const int* x) {
    if (x[ID] & 1) *found = 1;
}

// launch: 1 x 256, empty:u8:256
// finds: race on bytes\[\d+\]
__global__ void neighbouring_bytes(unsigned char* out) {
    __shared__ unsigned char bytes[256];
    int mine = threadIdx.x % 64 * 4 + threadIdx.x / 64;  // each dword is shared among four waves
    bytes[mine] = threadIdx.x + 1;  // HERE
    asm volatile("" ::: "memory");
    // Only the last to store looks at another's byte.
    out[ID] = bytes[FIXED || threadIdx.x < 192 ? mine : mine - 1];  // HERE
}

// launch: 2 x 64, zeros:u16:128 empty:u16:128
// finds: race on x\[\d+\]: .* in different workgroups
__global__ void neighbouring_halves(unsigned short* x, unsigned short* out) {
    int mine = 2 * threadIdx.x + blockIdx.x;
    x[mine] = ID + 1;  // HERE
    asm volatile("" ::: "memory");
    out[ID] = x[FIXED ? mine : mine & ~1];  // HERE
}

// launch: 2 x 128, zeros:i32:128 random:u8:256
// finds: race on bins\[\d+\]: .* atomically
__global__ void histogram(int* out, const unsigned char* x) {
    __shared__ int bins[128];
    bins[threadIdx.x] = 0;  // HERE
    if (FIXED) __syncthreads();
    atomicAdd(&bins[x[ID] % 128], 1);  // HERE
    __syncthreads();
    atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

// launch: 2 x 128, zeros:f64:128 random:u8:256
// finds: race on bins\[\d+\]
__global__ void histogram_of_doubles(double* out, const unsigned char* x) {
    __shared__ double bins[128];
    bins[threadIdx.x] = 0;  // HERE
    if (FIXED) __syncthreads();
    atomicAdd(&bins[x[ID] % 128], 1.0);  // HERE
    __syncthreads();
    atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

// launch: 3 x 128, zeros:f32:1 random:f32:384
// The first guess of a compare-and-swap loop may be stale.
__global__ void maximum_by_swapping(int* best, const float* x) {
    int old = *best, assumed;
    do {
        assumed = old;
        old = atomicCAS(best, assumed, __float_as_int(fmaxf(x[ID], __int_as_float(assumed))));
    } while (old != assumed);
}

// launch: 4 x 128, zeros:i32:1 zeros:i32:1
// finds: race on total\[0\]: .* no fence
__global__ void locked(int* lock, int* total) {
    if (threadIdx.x % 64) return;
    while (atomicCAS(lock, 0, 1)) {}
    __threadfence();
    *total += 1;  // HERE
    if (FIXED) __threadfence();
    atomicExch(lock, 0);
}

// launch: 4 x 64, zeros:i32:4 zeros:i32:1
// finds: race on total\[0\]
__global__ void different_locks(int* locks, int* total) {
    if (threadIdx.x) return;
    int* lock = &locks[FIXED ? 0 : blockIdx.x % 2];
    while (__hip_atomic_exchange(lock, 1, __ATOMIC_ACQUIRE, GRID)) {}
    *total += 1;  // HERE
    __hip_atomic_store(lock, 0, __ATOMIC_RELEASE, GRID);
}

// launch: 2 x 256, empty:i32:2
__global__ void locked_in_lds(int* out) {
    __shared__ int lock, total;
    if (threadIdx.x == 0) lock = total = 0;
    __syncthreads();
    if (threadIdx.x % 64 == 0) {
        while (__hip_atomic_exchange(&lock, 1, __ATOMIC_ACQUIRE, GROUP)) {}
        total += 1;
        __hip_atomic_store(&lock, 0, __ATOMIC_RELEASE, GROUP);
    }
    __syncthreads();
    if (threadIdx.x == 0) out[blockIdx.x] = total;
}

// launch: 6 x 128, zeros:u32:1 empty:i32:6 empty:i32:6
// finds: race on partial\[\d\]: .* no fence
__global__ void last_block_done(unsigned* done, int* partial, int* out) {
    __shared__ bool is_last;
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = blockIdx.x;  // HERE
        if (FIXED) __threadfence();
        is_last = atomicInc(done, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (!is_last) return;
    __threadfence();
    if (threadIdx.x >= 64 && threadIdx.x < 70) out[threadIdx.x - 64] = partial[threadIdx.x - 64];  // HERE
    if (threadIdx.x == 0) *done = 0;
}

// launch: 2 x 128, zeros:i32:1 empty:i32:128 empty:i32:128
// finds: race on data\[\d+\]
__global__ void flag_for_a_workgroup(int* flag, int* data, int* out) {
    if (blockIdx.x == 1) {
        data[threadIdx.x] = ID;  // HERE
        if (FIXED) __syncthreads();
        if (threadIdx.x == 0) __hip_atomic_store(flag, 1, __ATOMIC_RELEASE, GRID);
    } else {
        if (threadIdx.x == 0)
            while (!__hip_atomic_load(flag, __ATOMIC_ACQUIRE, GRID)) {}
        __syncthreads();
        out[threadIdx.x] = data[threadIdx.x];  // HERE
    }
}

// launch: 2 x 32, zeros:i32:1 empty:i32:32 empty:i32:32
// finds: race on data\[\d+\]
__global__ void flag_set_too_early(int* flag, int* data, int* out) {
    if (blockIdx.x == 0) {
        if (!FIXED) __hip_atomic_store(flag, 1, __ATOMIC_RELEASE, GRID);
        data[threadIdx.x] = ID;  // HERE
        if (FIXED) __hip_atomic_store(flag, 1, __ATOMIC_RELEASE, GRID);
    } else {
        while (!__hip_atomic_load(flag, __ATOMIC_ACQUIRE, GRID)) {}
        out[threadIdx.x] = data[threadIdx.x];  // HERE
    }
}

// launch: 2 x 32, zeros:i32:1 empty:i32:32 empty:i32:32
// finds: race on data\[\d+\]: .* no fence
__global__ void relaxed_flag(int* flag, int* data, int* out) {
    if (blockIdx.x == 1) {
        data[threadIdx.x] = ID;  // HERE
        __hip_atomic_store(flag, 1, FIXED ? __ATOMIC_RELEASE : __ATOMIC_RELAXED, GRID);
    } else {
        while (!__hip_atomic_load(flag, __ATOMIC_ACQUIRE, GRID)) {}
        out[threadIdx.x] = data[threadIdx.x];  // HERE
    }
}

// launch: 2 x 32, zeros:i32:1 empty:i32:32 empty:i32:32
// finds: race on data\[\d+\]: .* no fence
// shows: gfx1100 *
__global__ void volatile_flag(volatile int* flag, int* data, int* out) {
    if (blockIdx.x == 1) {
        data[threadIdx.x] = ID;  // HERE
        if (FIXED) __threadfence();
        *flag = 1;
    } else {
        while (!*flag) {}
        __threadfence();
        out[threadIdx.x] = data[threadIdx.x];  // HERE
    }
}

// launch: 2 x 128, empty:i32:128
// finds: race on data\[\d+\]
__global__ void flag_in_lds(int* out) {
    __shared__ int flag, data[64];
    if (threadIdx.x == 0) flag = 0;
    __syncthreads();
    if (threadIdx.x >= 64) {
        if (FIXED) data[threadIdx.x - 64] = ID;
        if (threadIdx.x % 32 == 0) __hip_atomic_fetch_add(&flag, 1, __ATOMIC_RELEASE, GROUP);
        if (!FIXED) data[threadIdx.x - 64] = ID;  // HERE
    } else {
        while (__hip_atomic_load(&flag, __ATOMIC_ACQUIRE, GROUP) < 2) {}
        out[blockIdx.x * 64 + threadIdx.x] = data[threadIdx.x];  // HERE
    }
}

// launch: 2 x 128, empty:i32:2 9
// Two waves take turns at one slot.
__global__ void volatile_flags_in_lds(int* out, int rounds) {
    __shared__ volatile int full, taken;
    __shared__ int slot;
    if (threadIdx.x == 0) full = taken = 0;
    __syncthreads();
    int sum = 0;
    for (int round = 1; round <= rounds; ++round) {
        if (threadIdx.x == 64) {
            slot = round;
            __threadfence_block();
            full = round;
            while (taken != round) {}
            __threadfence_block();
        } else if (threadIdx.x == 0) {
            while (full != round) {
                __builtin_amdgcn_s_sleep(1);
            }
            __threadfence_block();
            sum += slot;
            __threadfence_block();
            taken = round;
        }
    }
    if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

// launch: 1 x 64, empty:i32:1
// finds: race on sums\[\d+\]
// only: * wave32
__global__ void lockstep_of_64_lanes(int* out) {
    __shared__ int sums[128];
    volatile int* shared = sums;
    shared[threadIdx.x] = threadIdx.x;  // HERE
    if (FIXED) __syncthreads();
    if (threadIdx.x < 32) {
        shared[threadIdx.x] += shared[threadIdx.x + 32];  // HERE
        for (int step = 16; step; step /= 2) shared[threadIdx.x] += shared[threadIdx.x + step];
    }
    if (threadIdx.x == 0) *out = shared[0];
}

// launch: 4 x 128, zeros:i32:1 zeros:i32:1024 3
// finds: race on x\[\d+\]
__global__ void grid_barrier(int* arrived, int* x, int rounds) {
    for (int round = 0; round < rounds; ++round) {
        int value = x[round % 2 * 512 + (ID + 200) % 512];  // HERE
        x[(round + 1) % 2 * 512 + ID] = value + 1;  // HERE
        __syncthreads();
        if (threadIdx.x == 0) {
            __threadfence();
            atomicAdd(arrived, 1);
            while (atomicAdd(arrived, 0) < gridDim.x * (round + 1)) {}
            __threadfence();
        }
        if (FIXED) __syncthreads();
    }
}

// launch: 2 x 128, empty:i32:256
// finds: race on tile\[\d+\]
// only: gfx1201 *
__global__ void split_barrier(int* out) {
#ifdef __gfx1201__
    __shared__ int tile[128];
    tile[threadIdx.x] = ID;  // HERE
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier_signal(-1);
    if (FIXED) __builtin_amdgcn_s_barrier_wait(-1);
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    out[ID] = tile[127 - threadIdx.x];  // HERE
    if (!FIXED) __builtin_amdgcn_s_barrier_wait(-1);
#endif
}

// launch: 2 x 128, empty:i32:256
// finds: race on tile\[\d+\]
// only: gfx1201 *
__global__ void store_after_signal(int* out) {
#ifdef __gfx1201__
    __shared__ int tile[128];
    if (!FIXED) __builtin_amdgcn_s_barrier_signal(-1);
    tile[threadIdx.x] = ID;  // HERE
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    if (FIXED) __builtin_amdgcn_s_barrier_signal(-1);
    __builtin_amdgcn_s_barrier_wait(-1);
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    out[ID] = tile[127 - threadIdx.x];  // HERE
#endif
}
