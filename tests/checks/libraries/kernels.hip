// Correct kernels in the styles of real libraries, each with habits that resemble bugs.
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#define GRID __HIP_MEMORY_SCOPE_AGENT
constexpr int GROUP = 128;

// Shuffles that reach past the wave's start, and totals for waves that do not exist.
__device__ int inclusive_sum(int value) {
    __shared__ int totals[32];
    int lane = threadIdx.x % warpSize, wave = threadIdx.x / warpSize;
    for (int step = 1; step < warpSize; step *= 2) {
        int lower = __shfl_up(value, step);
        if (lane >= step) value += lower;
    }
    if (lane == warpSize - 1) totals[wave] = value;
    __syncthreads();
    int total = totals[lane % 32];
    for (int step = 1; step < GROUP / warpSize; step *= 2) {
        int lower = __shfl_up(total, step);
        if (lane >= step) total += lower;
    }
    int earlier = __shfl(total, wave - 1);
    __syncthreads();
    return wave ? value + earlier : value;
}

// Decoupled look-back. Each status guards a value that plain stores write.
__global__ void scan(int* out, const int* x, int n, int* ticket, int* status, int* sums) {
    enum { EMPTY, PARTIAL, COMPLETE };
    __shared__ int tile, before;
    if (threadIdx.x == 0) tile = atomicAdd(ticket, 1);
    __syncthreads();
    int i = tile * GROUP + threadIdx.x, sum = inclusive_sum(i < n ? x[i] : 0);
    if (threadIdx.x == GROUP - 1) {
        sums[2 * tile] = sum;
        __hip_atomic_store(&status[tile], PARTIAL, __ATOMIC_RELEASE, GRID);
        int prefix = 0, state = EMPTY;
        for (int other = tile - 1; other >= 0 && state != COMPLETE; --other) {
            do state = __hip_atomic_load(&status[other], __ATOMIC_RELAXED, GRID);
            while (state == EMPTY);
            __threadfence();
            prefix += sums[2 * other + (state == COMPLETE)];
        }
        sums[2 * tile + 1] = prefix + sum;
        __threadfence();
        __hip_atomic_store(&status[tile], COMPLETE, __ATOMIC_RELAXED, GRID);
        before = prefix;
    }
    __syncthreads();
    if (i < n) out[i] = before + sum;
}

// Two bits a pass, ranked by ballots, with counters and keys sharing their storage.
__global__ void radix_sort(unsigned char* keys) {
    __shared__ union {
        unsigned short counts[4][GROUP / 32];
        unsigned char keys[GROUP];
    } shared;
    int wave = threadIdx.x / warpSize, waves = GROUP / warpSize;
    unsigned char key = keys[blockIdx.x * GROUP + threadIdx.x];
    for (int shift = 0; shift < 8; shift += 2) {
        int digit = key >> shift & 3, rank = 0;
        for (int each = 0; each < 4; ++each) {
            unsigned long long peers = __ballot(digit == each);
            if (digit == each) rank = __popcll(peers & __lanemask_lt());
            if (__lane_id() == 0) shared.counts[each][wave] = __popcll(peers);
        }
        __syncthreads();
        for (int i = 0; i < digit * waves + wave; ++i) rank += shared.counts[i / waves][i % waves];
        __syncthreads();
        shared.keys[rank] = key;
        __syncthreads();
        key = shared.keys[threadIdx.x];
        __syncthreads();
    }
    keys[blockIdx.x * GROUP + threadIdx.x] = key;
}

// A causal mask of -inf, a running maximum that starts there, and a last tile that is part full.
__global__ void attention(__half* out, const __half2* q, const __half2* k, const __half* v, int n) {
    constexpr int TILE = 32, PAIRS = 16;
    __shared__ __half2 keys[TILE][PAIRS + 1];
    int lane = threadIdx.x % 32, row = blockIdx.x * (GROUP / 32) + threadIdx.x / 32;
    float most = -INFINITY, total = 0, sum = 0;
    for (int first = 0; first < n; first += TILE) {
        __syncthreads();
        for (int i = threadIdx.x; i < TILE * PAIRS && first * PAIRS + i < n * PAIRS; i += GROUP)
            keys[i / PAIRS][i % PAIRS] = k[first * PAIRS + i];
        __syncthreads();
        float score = 0;
        for (int i = 0; i < PAIRS; ++i) {
            float2 product = __half22float2(__hmul2(q[row * PAIRS + i], keys[lane][i]));
            score += product.x + product.y;
        }
        score = first + lane <= row ? score : -INFINITY;
        float next = fmaxf(most, score);
        for (int step = 16; step; step /= 2) next = fmaxf(next, __shfl_xor(next, step, 32));
        float weight = expf(score - next), scale = expf(most - next);
        most = next, total *= scale, sum *= scale;
        for (int i = 0; i < TILE && first + i < n; ++i) {
            float each = __shfl(weight, i, 32);
            total += each, sum += each * __half2float(v[(first + i) * 32 + lane]);
        }
    }
    out[row * 32 + lane] = __float2half(sum / total);
}

struct Block { __half scale; unsigned char nibbles[16]; };

// Blocks of 18 bytes, read in halves, staged as bytes, and multiplied by dot products.
__global__ void quantised_product(float* out, const Block* rows, const signed char* x, int blocks) {
    __shared__ alignas(4) signed char staged[1024];
    __shared__ float partial[32];
    for (int i = threadIdx.x; i < 32 * blocks; i += GROUP) staged[i] = x[i];
    __syncthreads();
    float sum = 0;
    for (int b = threadIdx.x / 4; b < blocks; b += GROUP / 4) {
        const Block& block = rows[blockIdx.x * blocks + b];
        int part = threadIdx.x % 4;
        auto halves = reinterpret_cast<const unsigned short*>(block.nibbles) + 2 * part;
        int packed = halves[0] | halves[1] << 16, dot = 0;
        for (int high = 0; high < 2; ++high) {
            int other = reinterpret_cast<const int*>(staged)[8 * b + 4 * high + part];
            dot = __builtin_amdgcn_sudot4(0, packed >> 4 * high & 0x0F0F0F0F, 1, other, dot, 0);
        }
        sum += dot * __half2float(block.scale);
    }
    for (int step = warpSize / 2; step; step /= 2) sum += __shfl_down(sum, step);
    if (__lane_id() == 0) partial[threadIdx.x / warpSize] = sum;
    __syncthreads();
    if (threadIdx.x >= warpSize) return;
    sum = partial[threadIdx.x % 32];
    for (int step = GROUP / warpSize / 2; step; step /= 2) sum += __shfl_down(sum, step);
    if (threadIdx.x == 0) out[blockIdx.x] = sum;
}
