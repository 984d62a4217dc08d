// The self-test's kernels, and a trap handler that only takes notes. bench.py starts each with:
//   s[0:1]  the page that it shares with the host      s2  0, which counts traps
//   s[4:5]  a buffer of the probe's own                s3  the trap at which the wave is ended
//   s15     a signature
// The handler has v30 and v31 to itself.

.include "../traps/generations.s"
.text

.set GO, 0              // offsets in the shared page
.set BEATS, 4
.set RESULT, 8
.set MOVED, 12
.set NOTES, 256
.set STEP_PLEASE, 5     // trap ids
.set WATCH_PLEASE, 6

.macro probe name
    .p2align 8
    .globl \name
    \name:
.endm

.macro place name
    .globl \name
    \name:
.endm

.macro report offset, value
    v_mov_b32 v28, 0
    v_mov_b32 v29, \value
    coherent global_store_b32 v28, v29, s[0:1] offset:\offset
    wait_all
.endm

// Puts the workgroup's x, y and z in s16 to s18, where gfx11 has them.
.macro group_ids
    .if GFX12
        s_mov_b32 s16, ttmp9
        s_and_b32 s17, ttmp7, 0xffff
        s_lshr_b32 s18, ttmp7, 16
    .endif
.endm

// For groups of 64 in a row: v1 is the work-item's number, and v2 that times a size.
.macro work_item size
    group_ids
    v_lshl_add_u32 v1, s16, 6, v0
    v_mul_u32_u24 v2, \size, v1
.endm

.macro note index, value
    v_mov_b32 v31, \value
    coherent global_store_b32 v30, v31, s[0:1] offset:NOTES + 4 * \index
.endm

probe handler
    s_lshl_b32 ttmp2, s2, 5
    v_mov_b32 v30, ttmp2
    note 0, v1                  // first, so that a load still under way shows
    s_getreg_b32 ttmp3, hwreg(HW_CAUSES)
    s_sendmsg_rtn_b64 ttmp[4:5], sendmsg(MSG_RTN_GET_TMA)
    wait_all
    note 1, ttmp0
    note 2, ttmp1
    note 3, ttmp3
    note 4, ttmp4
    note 5, ttmp5
    note 6, ttmp8
    wait_all
    note 7, 1
    wait_all
    forget_sgpr_reads
    s_add_u32 s2, s2, 1
    s_cmp_lt_u32 s2, s3
    s_cbranch_scc1 .Lgo_on
    s_endpgm
.Lgo_on:
    clear_causes
    s_bfe_u32 ttmp2, ttmp1, TRAP_ID
    s_and_b32 ttmp1, ttmp1, 0xffff
    s_cmp_eq_u32 ttmp2, STEP_PLEASE
    s_cselect_b32 ttmp3, 1, 0
    s_setreg_b32 hwreg(HW_ENABLES, STEP_ENABLE, 1), ttmp3
    s_cmp_eq_u32 ttmp2, WATCH_PLEASE
    s_cselect_b32 ttmp3, 1, 0
    s_setreg_b32 hwreg(HW_ENABLES, WATCH_ENABLE, 1), ttmp3
    s_cmp_lg_u32 ttmp2, 0
    s_cselect_b32 ttmp3, 4, 0   // past an s_trap
    s_add_u32 ttmp0, ttmp0, ttmp3
    s_addc_u32 ttmp1, ttmp1, 0
    settle
    s_rfe_b64 ttmp[0:1]

// Each of 2 x 3 x 2 groups of 8 x 4 x 3 work-items writes down who it is. For either wave size.
probe identities
    group_ids
    v_and_b32 v1, 0x3ff, v0
    v_bfe_u32 v2, v0, 10, 10
    v_bfe_u32 v3, v0, 20, 10
    v_mad_u32_u24 v4, s18, 3, s17
    v_mad_u32_u24 v4, v4, 2, s16
    v_mad_u32_u24 v4, v4, 3, v3
    v_mad_u32_u24 v4, v4, 4, v2
    v_mad_u32_u24 v4, v4, 8, v1
    v_lshlrev_b32 v4, 3, v4
    v_mov_b32 v1, s15
    global_store_b64 v4, v[0:1], s[4:5]
    s_endpgm

// Two waves swap their numbers through the last bytes of 64 KiB.
probe lds
    work_item 4
    v_lshlrev_b32 v3, 2, v0
    ds_store_b32 v3, v1 offset:0xff00
    wait_all
    .if GFX12
        s_barrier_signal -1
        s_barrier_wait -1
    .else
        s_barrier
    .endif
    v_xor_b32 v3, 0xfc, v3
    ds_load_b32 v1, v3 offset:0xff00
    wait_all
    global_store_b32 v2, v1, s[4:5]
    s_endpgm

// Each work-item keeps its number at both ends of 256 bytes while others run.
probe scratch
    work_item 4
    scratch_store_b32 off, v1, off
    scratch_store_b32 off, v1, off offset:252
    wait_all
    s_sleep 100
    scratch_load_b32 v3, off, off
    scratch_load_b32 v4, off, off offset:252
    wait_all
    v_add_nc_u32 v3, v3, v4
    global_store_b32 v2, v3, s[4:5]
    s_endpgm

probe apertures
    s_mov_b64 s[8:9], src_shared_base
    s_mov_b64 s[10:11], src_private_base
    v_mov_b32 v0, 0
    v_mov_b32 v1, s9
    v_mov_b32 v2, s11
    global_store_b64 v0, v[1:2], s[4:5]
    s_endpgm

probe atomics
    v_mov_b32 v0, 0
    v_mov_b32 v1, 1
    .if GFX12
        global_atomic_add_u32 v0, v1, s[4:5] scope:SCOPE_SYS
    .else
        global_atomic_add_u32 v0, v1, s[4:5]
    .endif
    wait_all
    s_endpgm

// Signs its buffer, then beats until the host says go. It branches on VCC, which no trap changes.
probe spin
    v_mov_b32 v0, 0
    v_mov_b32 v1, s15
    global_store_b32 v0, v1, s[4:5]
    s_getreg_b32 s8, hwreg(23)  // HW_ID1: where the wave sits
    v_mov_b32 v3, 0
    v_mov_b32 v4, 0
.Lbeat:
    s_icache_inv
    place patched
    v_mov_b32 v2, 1
    report RESULT, v2
    s_getreg_b32 s9, hwreg(23)
    settle
    v_xor_b32 v5, s8, s9
    v_or_b32 v4, v4, v5
    report MOVED, v4
    v_add_nc_u32 v3, 1, v3
    report BEATS, v3
    s_sleep 20
    coherent global_load_b32 v5, v0, s[0:1] offset:GO
    wait_all
    v_cmp_eq_u32 vcc_lo, 0, v5
    settle
    s_cbranch_vccnz .Lbeat
    s_endpgm

place patch
    v_mov_b32 v2, 2

probe quiet
    report RESULT, 1
    s_endpgm

probe breakpoint
    v_mov_b32 v1, 1
    place breakpoint_trap
    s_trap 7
    report RESULT, 2
    s_endpgm

probe step
    v_mov_b32 v1, 1
    s_trap STEP_PLEASE
    v_mov_b32 v1, 2
    place step_next
    v_mov_b32 v1, 3
    s_endpgm

probe step_load
    v_mov_b32 v0, 0
    v_mov_b32 v1, 0
    s_trap STEP_PLEASE
    global_load_b32 v1, v0, s[4:5]
    wait_all
    s_endpgm

probe step_end
    s_trap STEP_PLEASE
    s_endpgm

// The buffer's first 128 bytes are watched, and the next are not.
probe watch
    s_trap WATCH_PLEASE
    v_mov_b32 v0, 0
    v_mov_b32 v1, 1
    global_store_b32 v0, v1, s[4:5] offset:128
    wait_all
    v_mov_b32 v1, 2
    global_store_b32 v0, v1, s[4:5] offset:124
    wait_all
    s_sleep 20
    s_endpgm

probe scalar_watch
    s_trap WATCH_PLEASE
    s_load_b32 s8, s[4:5]
    wait_all
    s_sleep 20
    s_endpgm

probe fault
    v_mov_b32 v0, 0
    global_store_b32 v0, v0, s[4:5]
    wait_all
    s_sleep 20
    report RESULT, 1
    s_endpgm

probe third_group
    group_ids
    s_cmp_eq_u32 s16, 2
    s_cbranch_scc0 .Lothers
    s_trap 7
.Lothers:
    s_endpgm

// What the debugger itself is tried on. It runs on the software GPU too.
probe subject
    work_item 16
    v_lshlrev_b32 v3, 2, v0
    ds_store_b32 v3, v1
    scratch_store_b32 off, v2, off
    s_mov_b32 s20, 7
    wait_all
    place subject_stop
    v_add_nc_u32 v4, s20, v1
    ds_load_b32 v5, v3
    scratch_load_b32 v6, off, off
    v_mov_b32 v7, v1
    wait_all
    global_store_b128 v2, v[4:7], s[4:5]
    wait_all
    s_endpgm

// instructions.py puts each instruction between `case_start` and `case_end`. A work-item loads six
// operands from s[0:1]; the scalar ones are those of its wave's first lane.
probe cases_start
    work_item 24
    global_load_b128 v[10:13], v2, s[0:1]
    global_load_b64 v[14:15], v2, s[0:1] offset:16
    wait_all
    .irp each, 10, 11, 12, 13, 14, 15
        v_readfirstlane_b32 s\each, v\each
    .endr
    v_mul_u32_u24 v2, 20, v1
place case_start
    v_mov_b32 v20, v14
    v_mov_b32 v21, v15
    s_mov_b64 s[20:21], s[14:15]
    s_mov_b32 vcc_lo, s14
    s_bitcmp1_b32 s15, 0
    settle
place case_end
    settle
    s_cselect_b32 s22, 1, 0
    settle
    v_mov_b32 v22, s20
    v_mov_b32 v23, s21
    v_mov_b32 v24, s22
    global_store_b128 v2, v[20:23], s[4:5]
    global_store_b32 v2, v24, s[4:5] offset:16
    v_add_nc_u32 v2, s6, v2
    wait_all
place cases_end
    s_endpgm

probe illegal
    .long 0xffffffff
    s_endpgm
