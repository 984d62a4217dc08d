#include <hip/hip_runtime.h>

#define ID threadIdx.x

// launch: 1 x wave, empty:i32:64 arange:i32:64 20
// finds: error: out\[0\] depends on .* reads lane \d+, which is inactive
__global__ void sum_after_some_have_left(int* out, const int* x, int n) {
    if (!FIXED && ID >= n) return;
    int sum = ID < n ? x[ID] : 0;
    for (int step = 16; step; step /= 2) sum += __shfl_down(sum, step, 32);  // HERE
    if (ID == 0) *out = sum;  // HERE
}

// launch: 1 x 100, empty:i32:100 arange:i32:100
// finds: out\[99\] depends on .* which is inactive
__global__ void partial_last_wave(int* out, const int* x) {
    int next = __shfl_down(x[ID], 1);  // HERE
    out[ID] = FIXED && ID == 99 ? 0 : next;  // HERE
}

// launch: 1 x wave, empty:i32:64 arange:i32:64
// finds: lane 0 asks for lane -1 of a \d\d-lane wave
__global__ void before_the_first_lane(int* out, const int* x) {
    int before = __builtin_amdgcn_ds_bpermute(4 * (ID % 32 ? ID - 1 : ID ? ID : -1), x[ID]);  // HERE
    out[ID] = FIXED && ID == 0 ? 0 : before;  // HERE
}

// launch: 1 x 64, empty:i32:64 arange:i32:64
// finds: lane 0 asks for lane 32 and gets lane 0
// only: gfx1100 * wave64
__global__ void across_the_halves(int* out, const int* x) {
    int other = FIXED ? __shfl_xor(x[ID], 32) : __builtin_amdgcn_ds_bpermute(4 * (ID ^ 32), x[ID]);  // HERE
    out[ID] = other;  // HERE
}

// launch: 1 x 64, empty:i32:64 arange:i32:64
// The lanes that are read are active, but not their counterparts in the other half.
// only: * wave64
__global__ void across_the_halves_of_a_sparse_wave(int* out, const int* x) {
    if (ID == 1 || ID == 40) out[ID] = __shfl(x[ID], 41 - ID);
}

// launch: 1 x wave, empty:i32:64 arange:i32:64 5
// finds: the wave reads lane 5, which is inactive
__global__ void broadcast_from_an_inactive_lane(int* out, const int* x, int source) {
    if (ID % 2 == FIXED) {
        int value = __builtin_amdgcn_readlane(x[ID], source);  // HERE
        out[ID] = value;  // HERE
    }
}

// launch: 1 x wave, empty:i32:64 arange:i32:64
// finds: the wave asks for lane 63 of a 32-lane wave and gets lane 31
// only: * wave32
__global__ void broadcast_from_lane_63(int* out, const int* x) {
    int last = __builtin_amdgcn_readlane(x[ID], FIXED ? 31 : blockDim.x + 31);  // HERE
    out[ID] = last;  // HERE
}

// launch: 1 x wave, empty:i32:64 arange:i32:64 6
// finds: lane 6 reads lane 7, which is inactive
__global__ void swizzled(int* out, const int* x, int last) {
    if (ID <= last + FIXED) {
        int partner = __builtin_amdgcn_ds_swizzle(x[ID], 0x041F);  // HERE
        out[ID] = partner;  // HERE
    }
}

// launch: 1 x wave, empty:i32:64 arange:i32:64 6
// finds: warning: .* lane 6 reads lane 7, which is inactive
__global__ void dpp(int* out, const int* x, int last) {
    if (ID <= last + FIXED) {
        int partner = __builtin_amdgcn_mov_dpp(x[ID], 0xB1, 0xF, 0xF, true);  // HERE
        out[ID] = partner;  // HERE
    }
}

// launch: 1 x wave, empty:i32:64 arange:i32:64 20
// A shift past the end of a row, and a lane that keeps the value given for that purpose.
__global__ void dpp_scan(int* out, const int* x, int n) {
    if (ID < n) {
        int sum = x[ID];
        sum += __builtin_amdgcn_mov_dpp(sum, 0x111, 0xF, 0xF, true);
        out[ID] = sum + __builtin_amdgcn_update_dpp(7, sum, 0x102, 0xF, 0xF, false);
    }
}

// launch: 1 x wave, empty:i32:64 arange:i32:64 20
// finds: lane 4 reads lane 20, which is inactive
__global__ void across_rows(int* out, const int* x, int n) {
    if (FIXED || ID < n) {
        int own = x[ID];
        int other = __builtin_amdgcn_permlanex16(own, own, 0x76543210, 0xFEDCBA98, false, false);  // HERE
        out[ID] = own + other;  // HERE
    }
}

// launch: 1 x wave, empty:i32:64 arange:i32:64 9
// finds: lane 8 reads lane 15, which is inactive
__global__ void within_rows(int* out, const int* x, int n) {
    if (FIXED || ID < n) {
        int other = __builtin_amdgcn_permlane16(0, x[ID], 0, -1, false, true);  // HERE
        out[ID] = other;  // HERE
    }
}

// launch: 1 x wave, empty:i32:64 arange:i32:64 9
// finds: lane 8 reads lane 9, which is inactive
// only: gfx1201 *
__global__ void rows_by_lane(int* out, const int* x, int n) {
#ifdef __gfx1201__
    if (FIXED || ID < n) {
        int other = __builtin_amdgcn_permlane16_var(0, x[ID], ID + 1, false, true);  // HERE
        out[ID] = other;  // HERE
    }
#endif
}

// launch: 2 x 100, zeros:i32:2 empty:i32:200 arange:i32:200
// The compiler makes one atomic of a wave's, with lane operations of its own.
__global__ void combined_atomics(int* totals, int* out, const int* x) {
    if (x[ID] % 3) out[blockIdx.x * 100 + ID] = atomicAdd(totals, x[ID]) + atomicAdd(totals + 1, 1);
}
