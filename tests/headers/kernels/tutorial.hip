// A whole program in the style of tutorials and of inference engines: host code and all.
#ifdef STANDARD_FIRST
#include <algorithm>
#include <cmath>
#endif
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <vector>

using namespace std;

#define CHECK(call) \
  if (hipError_t error = (call); error != hipSuccess) cerr << hipGetErrorString(error) << endl

struct Block {
  half scale;
  uint8_t nibbles[16];
};

inline __host__ __device__ float2 operator*(float2 a, float b) { return {a.x * b, a.y * b}; }

template <typename Real>
__host__ __device__ Real gelu(Real x) {
  return x * (1 + std::erf(x * Real(M_SQRT1_2))) / 2;
}

static __device__ __forceinline__ float2 unpack(const Block &block, int i) {
  uint8_t both;
  memcpy(&both, block.nibbles + i, sizeof both);
  return make_float2((both & 15) - 8, (both >> 4) - 8) * block.scale;
}

template <int WIDTH>
__global__ void __launch_bounds__(256, 2) activate(const Block *__restrict__ in, float *out, int n) {
  HIP_DYNAMIC_SHARED(float, staged)
  assert(WIDTH <= warpSize);
  float2 pair = unpack(in[min(blockIdx.x, n - 1)], threadIdx.x);
  float largest = std::max(std::abs(pair.x), fabsf(pair.y));
#pragma unroll
  for (int offset = WIDTH / 2; offset > 0; offset >>= 1)
    largest = max(largest, __shfl_xor(largest, offset, WIDTH));
  staged[threadIdx.x] = gelu(pair.x / largest) + pow(pair.y, 2);
  __syncthreads();
  out[hipBlockIdx_x * WIDTH + threadIdx.x] = staged[WIDTH - 1 - threadIdx.x];
}

int main() {
  hipDeviceProp_t device;
  CHECK(hipGetDeviceProperties(&device, 0));
  printf("%s %f\n", device.gcnArchName, gelu(1.0) + sqrt(2) + max(1, 2));
  vector<float> result(64);
  Block *in;
  float *out;
  hipStream_t stream;
  hipEvent_t done;
  CHECK(hipMalloc(&in, 4 * sizeof(Block)));
  CHECK(hipMalloc((void **)&out, result.size() * sizeof(float)));
  CHECK(hipStreamCreate(&stream));
  CHECK(hipEventCreate(&done));
  activate<16><<<4, dim3(16), 64, stream>>>(in, out, 4);
  hipLaunchKernelGGL(HIP_KERNEL_NAME(activate<16>), dim3(4), 16, 64, 0, in, out, 4);
  CHECK(hipEventRecord(done, stream));
  CHECK(hipMemcpy(result.data(), out, 256, hipMemcpyDeviceToHost));
  assert(!isnan(*max_element(result.begin(), result.end())));
  cout << __half2float(__float2half(result[0])) << endl;
  return hipFree(out);
}
