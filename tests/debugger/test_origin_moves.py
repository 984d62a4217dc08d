"""Instructions that only move data. All inputs differ, so a result says which one it came from."""

import numpy as np
import pytest

import wavedbg
from tests.support.programs import write

pytestmark = pytest.mark.history

# v1 to v4 start as four dwords of x, v6 as the lane's byte offset, and v5 ends up in out.
KERNEL = """
kernel void NAME(global const uint4 *x, global uint *out)
{
    uint lane = get_local_id(0), result;
    uint4 in = x[lane];
    __asm__ volatile("BODY" : "={v5}"(result)
        : "{v1}"(in.x), "{v2}"(in.y), "{v3}"(in.z), "{v4}"(in.w), "{v6}"(4 * lane), "{v[12:13]}"(x)
        : "v7", "v8", "v9", "s20", "s21", "s22", "s23", "s24", "s25", "s26", "s27", "memory");
    out[lane] = result;
}
"""
X_IN_S20 = "v_readfirstlane_b32 s20, v12; v_readfirstlane_b32 s21, v13;"
KEEP = "v_mov_b32 v5, v2;"
MOVES = [
    "v_mov_b32_dpp v5, v1 row_ror:3",
    KEEP + "v_mov_b32_dpp v5, v1 row_shr:2 bank_mask:0xb",
    "v_mov_b32_dpp v5, v1 dpp8:[7,6,5,4,0,1,2,3]",
    "v_mov_b32 v7, 0; v_or_b32_dpp v5, v1, v7 row_xmask:5",
    "s_mov_b32 s22, 0x13572460; s_mov_b32 s23, 0xfedc89ab; v_permlanex16_b32 v5, v1, s22, s23",
    "s_mov_b32 s22, 0x13572460; s_mov_b32 s23, 0xfedc89ab; v_permlane16_b32 v5, v1, s22, s23",
    KEEP + "v_permlane64_b32 v5, v1",
    "v_readlane_b32 s22, v3, 19; v_mov_b32 v5, s22",
    KEEP + "v_readfirstlane_b32 s22, v3; s_mov_b32 s23, 13; v_writelane_b32 v5, s22, s23",
    "v_mul_u32_u24 v7, 7, v6; ds_bpermute_b32 v5, v7, v4 offset:8",
    "v_mul_u32_u24 v7, 7, v6; ds_permute_b32 v5, v7, v4",
    "ds_swizzle_b32 v5, v1 offset:swizzle(SWAP,4)",
    "v_mov_b32 v5, v1; v_mov_b32 v7, v3; v_swap_b32 v7, v5",
    "s_mov_b32 m0, 2; v_movrels_b32 v5, v1",
    "s_mov_b32 m0, 2; v_movreld_b32 v7, v3; v_mov_b32 v5, v9",
    "ds_store_2addr_b32 v6, v1, v2 offset0:200 offset1:100; ds_load_b32 v5, v6 offset:400",
    "ds_store_b32 v6, v1; ds_store_b32 v6, v2 offset:512;"
    " ds_load_2addr_b32 v[7:8], v6 offset0:128; v_mov_b32 v5, v8",
    "v_lshlrev_b32 v7, 2, v6; ds_store_b128 v7, v[1:4]; ds_load_b32 v5, v6",
    "v_mov_b32 v7, 0; ds_store_b32 v7, v1; ds_load_b32 v5, v7",
    "ds_store_b32 v6, v1; ds_storexchg_rtn_b32 v5, v6, v2",
    "ds_store_b32 v6, v1; ds_cmpstore_b32 v6, v3, v1; ds_load_b32 v5, v6",
    "s_load_b128 s[24:27], s[20:21], 32; v_mov_b32 v5, s26",
    "s_mov_b64 s[24:25], s[20:21]; s_mov_b32 s26, 1024; s_mov_b32 s27, 0x31016fac;"
    " buffer_load_b64 v[7:8], v6, s[24:27], null offen offset:4; v_mov_b32 v5, v8",
]
HALVES = [
    "v_alignbit_b32 v5, v1, v2, 16",
    "v_perm_b32 v5, v1, v2, 0x01000706",
    "v_lshrrev_b32 v7, 16, v2; v_lshl_or_b32 v5, v1, 16, v7",
    "v_bfi_b32 v5, 0xffff, v1, v3",
    "v_and_b32 v7, 0xffff0000, v4; v_bfe_u32 v8, v1, 16, 16; v_or_b32 v5, v7, v8",
    "v_pack_b32_f16 v5, v1, v2",
    KEEP + "global_load_d16_hi_b16 v5, v6, s[20:21]",
    "ds_store_b16_d16_hi v6, v1; ds_store_b16 v6, v3 offset:2; ds_load_b32 v5, v6",
]


@pytest.fixture(scope="module")
def programs(folder):
    bodies = (f"{X_IN_S20}{body};".replace(";", "\\n s_waitcnt 0\\n") for body in MOVES + HALVES)
    kernels = (KERNEL.replace("NAME", f"k{n}").replace("BODY", b) for n, b in enumerate(bodies))
    file = write(folder, "moves.cl", "".join(kernels))
    return {size: wavedbg.load(file, wave_size=size) for size in (32, 64)}


def moved(program, body, unit):
    kernel = program[f"k{(MOVES + HALVES).index(body)}"]
    x = np.arange(1024, 1024 + 8 * kernel.wave_size, dtype=np.uint16)
    out = np.zeros(kernel.wave_size, np.uint32)
    with kernel.launch(x, out, groups=1, group_size=kernel.wave_size, lds=4096).debug() as session:
        session.resume()
        given, results = x.view(unit).tolist(), out.view(unit).tolist()
        for index in range(1, len(results), 3):
            source = given.index(results[index]) * np.dtype(unit).itemsize // 4
            cast = "uint" if unit is np.uint32 else "ushort"
            yield session.origin(f"(({cast} *)out)[{index}]"), f"x[{source // 4}][{source % 4}]"


@pytest.mark.parametrize("wave_size", [32, 64])
@pytest.mark.parametrize("body", MOVES)
def test_a_dword_is_traced_to_the_element_that_it_equals(programs, body, wave_size):
    for found, element in moved(programs[wave_size], body, np.uint32):
        assert found.end.name == element


@pytest.mark.parametrize("body", HALVES)
def test_so_is_half_of_one(programs, body):
    for found, element in moved(programs[32], body, np.uint16):
        assert found.end.name == f"part of {element}"


PRODUCT = """
typedef half Factor __attribute__((ext_vector_type(PER_LANE)));
kernel void k(global const half *a, global const half *b, global float *d)
{
    int lane = get_local_id(0), line = lane % 16, group = lane / 16;
    Factor rows, columns;
    for (int i = 0; i < PER_LANE; i++) {
        rows[i] = a[16 * line + K];
        columns[i] = b[16 * (K) + line];
    }
    float8 sums = MULTIPLY(rows, columns, (float8)0);
    for (int i = 0; i < 8; i++)
        d[16 * (ROW) + line] = sums[i];
}
"""
WMMA = "__builtin_amdgcn_wmma_f32_16x16x16_f16_w32"
LAYOUTS = {
    "gfx1100": {"PER_LANE": 16, "K": "i", "ROW": "2*i+group", "MULTIPLY": WMMA},
    "gfx1201": {"PER_LANE": 8, "K": "i+8*group", "ROW": "8*group+i", "MULTIPLY": f"{WMMA}_gfx12"},
}


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize("arch", LAYOUTS)
def test_a_matrix_product_leads_to_the_factor_that_spoiled_it(tmp_path, arch, opt):
    text = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + PRODUCT
    program = wavedbg.load(write(tmp_path, "k.cl", text), arch, opt, defines=LAYOUTS[arch])
    a, b, d = (
        np.ones((16, 16), np.float16),
        np.ones((16, 16), np.float16),
        np.zeros(256, np.float32),
    )
    a[9, 13] = b[6, 3] = np.nan
    with program.kernel().launch(a, b, d, groups=1, group_size=32).debug() as session:
        session.resume()
        assert session.origin(f"d[{16 * 9 + 5}]").end.name == f"a[{16 * 9 + 13}]"
        assert session.origin(f"d[{16 * 12 + 3}]").end.name == f"b[{16 * 6 + 3}]"
