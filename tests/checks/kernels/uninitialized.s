.include "_kernel.inc"

// Zero in the first workgroup alone. The second then starts in the same place.
.macro count_in register
        v_mov_b32 v3, 1
        either "global_atomic_add_u32 \register, v1, v3, s[2:3] offset:256 glc", "global_atomic_add_u32 \register, v1, v3, s[2:3] offset:256 th:TH_ATOMIC_RETURN"
        wait_vector 0
.endm

// launch: 1 x wave, empty:i32:64
// finds: depends on v7, which nothing wrote
kernel vector_register
        fix v_mov_b32 v7, 0
        v_add_nc_u32 v2, v7, v0                         // HERE
        global_store_b32 v1, v2, s[2:3]                 // HERE
        s_endpgm

// launch: 2 x wave, zeros:i32:128
// finds: depends on v7, which nothing wrote
kernel written_by_an_earlier_wave
        count_in v2
        v_cmp_eq_u32 0, v2
        fix s_branch 1
        s_cbranch_vccz 1
        v_mov_b32 v7, 1
        global_store_b32 v1, v7, s[2:3]                 // HERE
        s_endpgm

// launch: 2 x wave, zeros:i32:128
// finds: depends on v7, which nothing wrote
kernel described_by_an_earlier_wave
        count_in v2
        v_cmp_eq_u32 0, v2
        fix s_branch 1
        s_cbranch_vccz 1
        v_or_b32 v7, 1, v8
        v_and_b32 v3, 1, v7                             // HERE
        global_store_b32 v1, v3, s[2:3]                 // HERE
        s_endpgm

// launch: 1 x wave, empty:i32:64
// finds: this branch depends on scc
kernel condition_code
        fix s_cmp_eq_u32 s2, 0
        s_cbranch_scc1 0                                // HERE
        s_endpgm

// launch: 1 x wave, empty:i32:64
// finds: this address depends on s9
kernel scalar_register
        fix s_mov_b32 s9, 0
        s_and_b32 s4, s9, 12                            // HERE
        s_load_b32 s5, s[2:3], s4                       // HERE
        s_endpgm

// launch: 1 x wave, empty:i32:64
// finds: (?s)depends on v2.* lanes 4-
kernel written_in_some_lanes
        v_cmpx_gt_u32 4, v0
        v_mov_b32 v2, 1
    .if !FIXED
        s_mov_b32 exec_lo, -1
    .endif
        global_store_b32 v1, v2, s[2:3]                 // HERE
        s_endpgm

// launch: 1 x wave, zeros:i32:64
// finds: depends on v7
kernel half_of_a_register
        v_mov_b32 v2, v7                                // HERE
        global_load_d16_b16 v2, v1, s[2:3]
        fix global_load_d16_hi_b16 v2, v1, s[2:3]
        wait_vector 0
        global_store_b16 v1, v2, s[2:3]
        global_store_b32 v1, v2, s[2:3]                 // HERE
        s_endpgm

// launch: 1 x wave, empty:i32:64
// finds: depends on v6
kernel relative_addressing
        v_mov_b32 v4, 1
        s_mov_b32 m0, 1
        v_movreld_b32 v4, v0
        s_mov_b32 m0, 2 - FIXED
        v_movrels_b32 v2, v4                            // HERE
        global_store_b32 v1, v2, s[2:3]                 // HERE
        s_endpgm

// launch: 1 x wave, empty:i32:68
// Ways to clear a register, whatever it held.
kernel idioms
        v_xor_b32 v2, v2, v2
        v_sub_nc_u32 v3, v3, v3
        v_and_b32 v4, 0, v4
        s_xor_b32 s8, s8, s8
        v_mul_u32_u24 v5, s8, v5
        global_store_b128 v1, v[2:5], s[2:3]
        s_endpgm
