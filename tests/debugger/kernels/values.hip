#include <hip/hip_runtime.h>
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

enum class Mode : short { Slow = 1, Fast = -2 };
enum Flags { READ = 1, WRITE = 2, RUN = 4 };
typedef unsigned short Count;
union Bits { float real; unsigned whole; };
struct Packed { int low : 3; unsigned high : 9; };
template <class T, int N> struct Row { T items[N]; };

__device__ int counter = 7;
__constant__ float table[3] = {1, 2, 3};
constexpr int LIMIT = 5;
namespace outer { __device__ int counter = 9; }

struct Node {
    Node *next;
    int weight;
    static constexpr int BIAS = 3;
    __device__ __noinline__ int add_to(int &total) const {
        total += weight;
        return total + BIAS;  // method
    }
};

template <class T, int N> __device__ __forceinline__ T scaled(T x) {
    T product = x * N;
    return product;  // inlined
}

extern "C" __global__ void values(int *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    n += 10;
    Mode mode = Mode::Fast;
    Flags flags = Flags(READ | RUN);
    Count count = 3 * i;
    Bits bits{1.5f};
    Packed packed{-2, 300};
    Row<short, 2> row{{4, -5}};
    half h = __float2half(0.5f * i);
    __hip_bfloat16 b = __float2bfloat16(-3.0f);
    float4 quad = make_float4(i, 1, 2, 3);
    int grid[2][3] = {{0, 1, 2}, {3, 4, i}};
    long wide = (long)i << 40;
    Node last{nullptr, 20}, first{&last, i};
    int total = 100;
    int &alias = total;
    int *flat = i % 2 ? &total : out;
    auto plus = [&, wide](int k) {
        return k + total + (wide > 0);  // lambda
    };
    int x = 1;
    {
        out[i] = x;  // before shadow
        float x = 2.5f;
        out[i] = x;  // shadow
    }
    out[i] = first.add_to(alias) + scaled<int, 4>(i) + plus(6);  // calls
    out[i] += counter + outer::counter + table[i % 3] + LIMIT + packed.low;  // end
}
