#include <hip/hip_bf16.h>
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

namespace cg = cooperative_groups;

// Each kernel writes one row of `out` for each result, with one column for each thread.
#define PUT(value) out[row++ * count + self] = (value)
#define BEGIN int row = 0, self = cg::this_grid().thread_rank(), count = cg::this_grid().size()

__global__ void positions(int *out) {
  BEGIN;
  for (dim3 triple : {dim3(threadIdx), dim3(blockIdx), dim3(blockDim), dim3(gridDim)}) {
    PUT(triple.x);
    PUT(triple.y);
    PUT(triple.z);
  }
  PUT(warpSize);
}

__global__ void shuffles(long *out, const long *in) {
  BEGIN;
  long x = in[self];
  PUT(__shfl(x, 5));
  PUT(__shfl(x, self * 7, 16));
  PUT(__shfl_up(x, 3));
  PUT(__shfl_down_sync(~0ull, x, 3, 8));
  PUT(__shfl_xor(x, warpSize / 2));
  PUT(__shfl_xor(half(self), 1));
  PUT(self % 2 ? __shfl_xor(int(x), warpSize - 2) : 0);
}

__global__ void votes(long *out, const long *in) {
  BEGIN;
  long x = in[self];
  PUT(__ballot(x < 0));
  PUT(__any(self == 70));
  PUT(__all_sync(~0ull, self != 70));
  PUT(__match_any(x & 3));
  PUT(__reduce_add_sync(~0ull, int(x)));
  PUT(__syncthreads_count(x < 0));
  PUT(__syncthreads_or(self == 70));
  PUT(__syncthreads_and(self != 70));
}

__global__ void tiles(long *out, const long *in) {
  BEGIN;
  cg::thread_block block = cg::this_thread_block();
  cg::thread_block_tile<8> tile = cg::tiled_partition<8>(block);
  long sum = in[self];
  for (int step = tile.size() / 2; step; step /= 2) sum += tile.shfl_xor(sum, step);
  block.sync();
  PUT(sum);
  PUT(tile.ballot(in[self] < 0));
  PUT(tile.thread_rank());
  PUT(tile.meta_group_rank());
}

__global__ void atomics(int *ints, double *reals, half2 *halves, const int *in) {
  __shared__ float shared;
  int x = in[blockIdx.x * blockDim.x + threadIdx.x];
  if (threadIdx.x == 0) shared = 0;
  __syncthreads();
  atomicAdd_block(&shared, 0.5f);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(reals, shared);
  atomicMax(reals + 1, double(x));
  atomicSub(ints, x);
  atomicMin(ints + 1, x);
  atomicXor_system(ints + 2, x);
  atomicInc(reinterpret_cast<unsigned *>(ints + 3), 6);
  if (atomicCAS(ints + 4, 0, 9) == 0) atomicExch(ints + 5, 4);
  atomicAdd(halves, half2(1, -2));
  atomicAdd(&halves[1].y, half(1));
}
