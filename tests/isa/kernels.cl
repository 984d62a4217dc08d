// Never run: it only makes the compiler emit many kinds of instruction.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define ID __builtin_amdgcn_workitem_id_x()

#define ARITHMETIC(T)                                                    \
    kernel void arithmetic_##T(global T *out, constant T *in, T scale) { \
        T a = in[ID], b = in[ID + 1], c = in[0];                         \
        out[ID] = (a < b ? a * b + c : a / scale) - (T)3;                \
    }
ARITHMETIC(char)
ARITHMETIC(ushort)
ARITHMETIC(int)
ARITHMETIC(ulong)
ARITHMETIC(half)
ARITHMETIC(half2)
ARITHMETIC(short2)
ARITHMETIC(float4)
ARITHMETIC(double)

__attribute__((noinline)) float polynomial(float x) { return (x * 0.3f + 1.7f) * x - __builtin_fabsf(x); }

kernel void memory(global float *out, global int *counts, int n) {
    local float tile[256];
    float private_array[40];
    for (int i = 0; i < n; i++)
        private_array[counts[i] % 40] = polynomial(out[i]);
    tile[ID] = private_array[n] + __builtin_sqrtf(out[ID]);
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    __builtin_amdgcn_s_barrier();
    float *anywhere = n & 1 ? (float *)tile : (float *)out;
    out[ID] = tile[ID ^ 1] + tile[ID + 2] + anywhere[ID];
    counts[1] = __atomic_fetch_add(counts + ID, n, __ATOMIC_SEQ_CST);
}

kernel void lanes(global int *data) {
    int x = data[ID];
    x += __builtin_amdgcn_update_dpp(0, x, 0x111, 15, 15, true);
    x ^= __builtin_amdgcn_mov_dpp8(x, 05432107);
    x += __builtin_amdgcn_ds_swizzle(x, 0x41f);
    x += __builtin_amdgcn_permlanex16(x, x, 0x76543210, 0xfedcba98, false, true);
    data[ID] = x + __builtin_amdgcn_readlane(x, 3) + __builtin_amdgcn_s_getreg(0x1801);
}
