.include "_kernel.inc"

// launch: 1 x wave, zeros:i32:256
// finds: v3 is read while .* it needs s_wait(cnt vmcnt\(1\)|_loadcnt 1) first
kernel vector_loads_keep_their_order
        global_load_b32 v2, v1, s[2:3]
        global_load_b32 v3, v1, s[2:3]                  // HERE
        global_load_b32 v4, v1, s[2:3]
        wait_vector 2
        v_mov_b32 v5, v2
        fix wait_vector 1
        v_mov_b32 v5, v3                                // HERE
        s_endpgm

// launch: 3 x wave, zeros:i32:256
// A load that a wave leaves in flight is nothing to the next in its place.
kernel ends_without_waiting
        v_mov_b32 v2, 0
        s_load_b32 s4, s[2:3], 0
        wait_scalar 0
        v_mov_b32 v3, v2
        global_load_b32 v2, v1, s[2:3]
        s_endpgm

// launch: 1 x wave, zeros:i32:256
// finds: v2 is read
kernel stores_have_a_counter_of_their_own
        global_load_b32 v2, v1, s[2:3]                  // HERE
        global_store_b32 v1, v1, s[2:3] offset:512
        wait_vector 1
        fix wait_vector 0
        v_mov_b32 v5, v2                                // HERE
        s_endpgm

// launch: 1 x wave, zeros:i32:256
// finds: v2 is read
kernel only_an_atomic_that_returns_is_a_load
        global_load_b32 v2, v1, s[2:3]                  // HERE
    .if FIXED
        either "global_atomic_add_u32 v3, v1, v1, s[2:3] glc", "global_atomic_add_u32 v3, v1, v1, s[2:3] th:TH_ATOMIC_RETURN"
    .else
        global_atomic_add_u32 v1, v1, s[2:3]
    .endif
        wait_vector 1
        v_mov_b32 v5, v2                                // HERE
        s_endpgm

// launch: 1 x wave, zeros:i32:256
// finds: v7 is read while .* it needs s_wait(cnt lgkmcnt\(1\)|_dscnt 1) first
kernel lds_stores_are_counted
        ds_load_b128 v[4:7], v1                         // HERE
        ds_store_b32 v1, v1
        wait_vector 0
        fix wait_lds 1
        v_mov_b32 v2, v7                                // HERE
        s_endpgm

// launch: 1 x wave, zeros:i32:256
// finds: v2 is read while the shuffle
kernel shuffles_go_through_lds
        ds_swizzle_b32 v2, v1 offset:0x041f             // HERE
        fix wait_lds 0
        global_store_b32 v1, v2, s[2:3]                 // HERE
        s_endpgm

// launch: 1 x wave, zeros:i32:256
// finds: (?s)s4 is read .* scalar loads land in any order
kernel scalar_loads_have_no_order
        s_load_b32 s4, s[2:3], 0                        // HERE
        s_load_b32 s5, s[2:3], 4
        wait_scalar 1
        fix wait_scalar 0
        s_mov_b32 s6, s4                                // HERE
        s_endpgm

// launch: 1 x wave, zeros:i32:256
// finds: v2 is read
kernel a_scalar_load_may_overtake_lds
        ds_load_b32 v2, v1                              // HERE
        s_load_b32 s4, s[2:3], 0
        fix ds_load_b32 v3, v1
        wait_lds 1
        v_mov_b32 v5, v2                                // HERE
        s_endpgm

// launch: 1 x wave, zeros:i32:256
// finds: s4 is read .* s_wait_kmcnt 0
// only: gfx1201 *
kernel scalar_and_lds_counters_are_apart
        s_load_b32 s4, s[2:3], 0                        // HERE
        wait_lds 0
        fix wait_scalar 0
        v_mov_b32 v5, s4                                // HERE
        s_endpgm

// launch: 1 x wave, zeros:i32:256
// finds: (?s)v2 is read .*(lgkm|ds)cnt.* a flat load counts
kernel flat_loads_need_both_counters
        v_mov_b32 v4, s2
        v_mov_b32 v5, s3
        flat_load_b32 v2, v[4:5]                        // HERE
        wait_vector 0
        fix either "s_waitcnt_lgkmcnt null, 0", "s_wait_loadcnt_dscnt 0"
        v_mov_b32 v6, v2                                // HERE
        s_endpgm

// launch: 1 x wave, zeros:i32:256
// finds: v2 is read while the load at \S+ is in flight; the wait comes 2 instructions too late
kernel halves_may_be_loaded_together
        global_load_d16_b16 v2, v1, s[2:3]
        global_load_d16_hi_b16 v2, v1, s[2:3] offset:2  // HERE
        wait_vector 1
        fix wait_vector 0
        v_mov_b32 v5, v2                                // HERE
        v_mov_b32 v6, 0
        wait_vector 0
        s_endpgm

// launch: 1 x wave, zeros:i32:256
// finds: v2 is written
kernel overwritten_by_arithmetic
        global_load_b32 v2, v1, s[2:3]                  // HERE
        fix wait_vector 0
        v_mov_b32 v2, 0                                 // HERE
        s_endpgm

// launch: 1 x wave, zeros:i32:256
// finds: v2 is written
kernel overwritten_from_another_queue
        global_load_b32 v2, v1, s[2:3]                  // HERE
        fix wait_vector 0
        ds_load_b32 v2, v1                              // HERE
        s_endpgm

// launch: 1 x wave, zeros:i32:256
// finds: s4 is written
kernel overwritten_by_another_scalar_load
        s_load_b32 s4, s[2:3], 0                        // HERE
        fix wait_scalar 0
        s_load_b32 s4, s[2:3], 4                        // HERE
        s_endpgm

// launch: 1 x wave, zeros:i32:256
// finds: v2 is read
kernel used_as_its_own_address
        global_load_b32 v2, v1, s[2:3]                  // HERE
        fix wait_vector 0
        global_load_b32 v2, v2, s[2:3]                  // HERE
        s_endpgm

// launch: 1 x wave, zeros:i32:256
// finds: vcc_lo is read
kernel used_without_being_named
        s_load_b64 vcc, s[2:3], 0                       // HERE
        fix wait_scalar 0
        s_cbranch_vccz 0                                // HERE
        s_endpgm

// launch: 1 x wave, zeros:i32:256
// finds: v2 is read
kernel prefetched_for_the_next_iteration
        s_mov_b32 s4, 40
        v_mov_b32 v2, 0
        v_mov_b32 v3, 0
1:      fix wait_vector 0
        v_add_nc_u32 v3, v3, v2                         // HERE
        global_load_b32 v2, v1, s[2:3]                  // HERE
        s_sub_u32 s4, s4, 1
        s_cbranch_scc0 1b
        s_endpgm

// launch: 1 x wave, zeros:i32:256
// The counter has six bits, so the first of many loads has landed.
kernel more_loads_than_the_counter_holds
        global_load_b32 v2, v1, s[2:3]
    .rept 64
        global_load_b32 v3, v1, s[2:3]
    .endr
        v_mov_b32 v5, v2
        s_endpgm
