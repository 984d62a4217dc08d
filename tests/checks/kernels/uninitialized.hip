#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#define ID (blockIdx.x * blockDim.x + threadIdx.x)

// launch: 2 x 64, empty:i32:128 60
// finds: out\[3\] depends on tile\[60\], which nothing wrote
__global__ void lds_to_output(int* out, int n) {
    __shared__ int tile[64];
    if (FIXED || threadIdx.x < n) tile[threadIdx.x] = ID;
    __syncthreads();
    int value = tile[(57 + threadIdx.x) % 64];  // HERE
    out[ID] = value * 3 + 1;  // HERE
}

// launch: 3 x 64, empty:i32:192
// finds: out\[128\] depends on tile\[1\]
__global__ void lds_of_an_earlier_workgroup(int* out) {
    __shared__ int tile[64];
    if (FIXED || blockIdx.x < 2) tile[threadIdx.x] = ID;
    __syncthreads();
    out[ID] = tile[threadIdx.x ^ 1];  // HERE
}

// launch: 1 x 64, empty:i32:64 arange:i32:64 60
// finds: this address depends on slots\[60\]
__global__ void lds_to_address(int* out, const int* x, int n) {
    __shared__ int slots[64];
    if (FIXED || threadIdx.x < n) slots[threadIdx.x] = ID;
    __syncthreads();
    out[ID] = x[slots[threadIdx.x] & 63];  // HERE
}

// launch: 1 x 64, zeros:i32:64 60
// finds: this branch depends on wanted\[60\]
__global__ void lds_to_branch(int* out, int n) {
    __shared__ int wanted[64];
    if (FIXED || threadIdx.x < n) wanted[threadIdx.x] = ID;
    __syncthreads();
    if (wanted[threadIdx.x] == 12345)  // HERE
        out[ID] = 1;
}

// launch: 1 x 64, empty:i32:4
// finds: out\[0\] depends on bins\[0\]
__global__ void counters_never_cleared(int* out) {
    __shared__ int bins[4];
    if (FIXED && threadIdx.x < 4) bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[threadIdx.x % 4], 1);
    __syncthreads();
    if (threadIdx.x < 4) out[ID] = bins[threadIdx.x];  // HERE
}

// launch: 1 x 64, empty:f32:64 random:f32:64 50
// finds: out\[50\] depends on tile\[50\]
__global__ void times_zero(float* out, const float* x, int n) {
    __shared__ float tile[64], copy[64];
    if (threadIdx.x < n) tile[threadIdx.x] = x[ID];
    __syncthreads();
    copy[63 - threadIdx.x] = tile[threadIdx.x] + 1;  // HERE
    __syncthreads();
    float value = copy[63 - threadIdx.x];
    out[ID] = FIXED ? (threadIdx.x < n ? value : 0) : value * (threadIdx.x < n);  // HERE
}

// launch: 1 x 64, empty:i32:64 30
// finds: out\[30\] depends on table\[30\]
__global__ void private_array(int* out, int n) {
    int table[64];
    for (int i = 0; i < (FIXED ? 64 : n); ++i) table[i] = i * i;
    out[ID] = table[threadIdx.x];  // HERE
}

// launch: 1 x 64, empty:i32:64 60
// finds: out\[60\] depends on sum
// shows: * -O0 *
__global__ void variable_set_on_one_path(int* out, int n) {
    int sum;
    if (FIXED || threadIdx.x < n) sum = 1;
    out[ID] = sum;  // HERE
}

// launch: 1 x 64, empty:f32:64 random:f32:64 0
// finds: y\[0\] depends on y\[0\], which nothing wrote
__global__ void beta_of_zero(float* y, const float* x, float beta) {
    y[ID] = FIXED && beta == 0 ? x[ID] : x[ID] + beta * y[ID];  // HERE
}

// launch: 2 x 64, empty:i32:1
// finds: total\[0\] depends on total\[0\]
__global__ void atomic_on_an_empty_buffer(int* total) {
    if (FIXED) *total = 1;
    else atomicAdd(total, 1);  // HERE
}

// launch: 1 x 64, empty:i32:64 empty:i32:65
// finds: out\[0\] depends on work\[64\]
__global__ void uniform_load_from_an_empty_buffer(int* out, const int* work) {
    int value = work[64];  // HERE
    out[ID] = FIXED ? value & ID / 64 : value + ID;  // HERE
}

struct Padded { char tag; double value; short last; };

// launch: 1 x 64, empty:u8:1536
// finds: out\[0\]\.last depends on
__global__ void struct_with_padding(Padded* out) {
    __shared__ Padded staged[64];
    staged[threadIdx.x].tag = 1;
    staged[threadIdx.x].value = ID;
    if (FIXED) staged[threadIdx.x].last = 2;
    __syncthreads();
    out[ID] = staged[63 - threadIdx.x];  // HERE
}

struct Fields { unsigned low : 3, high : 9; };

// launch: 1 x 64, empty:i32:64
// finds: out\[0\] depends on fields\[63\]
__global__ void bit_fields(int* out) {
    __shared__ Fields fields[64];
    fields[threadIdx.x].low = ID;
    __syncthreads();
    out[ID] = FIXED ? fields[63 - ID].low : fields[63 - ID].high;  // HERE
}

// launch: 1 x 64, empty:u8:256
// Bits that belong to no field are padding too.
__global__ void bit_fields_as_output(Fields* out) {
    out[ID].low = ID;
    out[ID].high = ID;
}

// launch: 1 x 64, empty:u32:64
// finds: out\[0\] depends on bytes\[3\]
__global__ void three_bytes_of_four(unsigned* out) {
    __shared__ alignas(4) unsigned char bytes[256];
    for (int i = 0; i < 3; ++i) bytes[4 * threadIdx.x + i] = ID + i;
    __syncthreads();
    unsigned word = reinterpret_cast<unsigned*>(bytes)[threadIdx.x];  // HERE
    out[ID] = FIXED ? (word << 8) + (word & 0xFFFF) : word >> 1;  // HERE
}

// launch: 1 x 64, empty:f16:64 random:f16:64
// finds: out\[0\] depends on pairs\[63\]
__global__ void one_half_of_a_pair(__half* out, const __half* x) {
    __shared__ __half2 pairs[64];
    pairs[threadIdx.x].x = x[ID];
    __syncthreads();
    __half2 square = __hmul2(pairs[63 - ID], pairs[63 - ID]);  // HERE
    out[ID] = FIXED ? __low2half(square) : __high2half(square);  // HERE
}

__device__ __noinline__ int pick(int first, int second, bool wants_second) {
    return wants_second ? second : first;
}

// launch: 1 x 64, empty:i32:64
// finds: out\[0\] depends on tile\[64\]
__global__ void through_a_call(int* out) {
    __shared__ int tile[128];
    tile[threadIdx.x] = ID;
    __syncthreads();
    int chosen = pick(tile[ID], tile[ID + 64], FIXED ? ID > 99 : ID < 99);  // HERE
    out[ID] = chosen;  // HERE
}

// launch: 1 x 32, empty:i32:1 20
// finds: out\[0\] depends on tile\[\d+\]
__global__ void through_shuffles(int* out, int n) {
    __shared__ int tile[32];
    if (threadIdx.x < n) tile[threadIdx.x] = ID;
    __syncthreads();
    int sum = tile[threadIdx.x];  // HERE
    for (int step = FIXED ? 8 : 16; step; step /= 2) sum += __shfl_down(sum, step, 32);
    if (threadIdx.x == 0) *out = sum;  // HERE
}

// launch: 1 x 64, empty:i32:64
// finds: out\[0\] depends on used\[0\]
__global__ void blame_for_what_is_used(int* out) {
    __shared__ int ignored[64], used[64];
    if (ID > 99) ignored[threadIdx.x] = 1;
    if (FIXED || ID > 99) used[threadIdx.x] = 1;
    __syncthreads();
    int first = ignored[ID], second = used[ID];  // HERE
    asm volatile("" : "+v"(first), "+v"(second));
    out[ID] = (ID < 99 ? second : first) + (ID > 98 ? first : second);  // HERE
}

template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));

// launch: 1 x 32, empty:f32:256 12
// finds: depends on b\[\d+\]
// only: * wave32
__global__ void spare_columns_of_a_matrix(float* out, int columns) {
#if WAVE == 32
#ifdef __gfx1100__
    constexpr int FACTORS = 16;
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
#else
    constexpr int FACTORS = 8;
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12
#endif
    __shared__ Vector<_Float16, FACTORS> b[16];
    int column = threadIdx.x % 16;
    if (threadIdx.x < columns) b[column] = _Float16(column);
    __syncthreads();
    Vector<_Float16, FACTORS> ones = 1;
    Vector<float, 8> zeros = 0, product = MULTIPLY(ones, b[column], zeros);  // HERE
    asm volatile("" : "+v"(product));  // or the compiler moves the multiplication into the branch
    if (!FIXED || column < columns) out[ID] = product[0] + product[7];  // HERE
#endif
}
