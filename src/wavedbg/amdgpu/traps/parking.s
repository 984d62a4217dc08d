// A parked wave: it saves its context, serves the host, and takes the context back.
//
//   ttmp4-5  the context     s0-s7  the host's command and its operands, while there is one

// Lays scalar registers side by side in v0.
.macro gather first_lane, registers:vararg
    .set lane, \first_lane
    .irp each, \registers
        v_writelane_b32 v0, \each, lane
        .set lane, lane + 1
    .endr
.endm

.macro gather_sgprs first, count
    .set lane, 0
    .rept \count
        v_writelane_b32 v0, s[\first + lane], lane
        .set lane, lane + 1
    .endr
.endm

.macro store_row offset
    coherent global_store_addtid_b32 v0, ttmp[4:5] offset:\offset
.endm

// Moves v0 to v3, which every wave has, to or from four rows.
.macro four_rows direction, base, offset
    .irp each, 0, 1, 2, 3
        coherent global_\direction\()_addtid_b32 v\each, \base offset:\offset + \each * ROW_BYTES
    .endr
.endm

// Runs what follows for each four VGPRs above the first four, with M0 and s[0:1] at them.
.macro next_four done
    s_add_u32 m0, m0, 4
    advance s0, s1, 4 * ROW_BYTES
    s_cmp_ge_u32 m0, s2
    s_cbranch_scc1 \done
    settle
.endm

.macro before_first_four
    fetch b32, s2, ttmp[14:15], BOARD_VGPRS
    s_mov_b64 s[0:1], ttmp[4:5]
    s_mov_b32 m0, 0
    s_mov_b64 exec, -1
.endm

park:
    fetch b64, ttmp[4:5], ttmp[10:11], POST_CONTEXT
    s_mov_b64 ttmp[2:3], exec
    s_mov_b64 exec, -1
    s_getreg_b32 ttmp6, hwreg(HW_CAUSES)
    s_setreg_imm32_b32 hwreg(HW_ENABLES, STEP_ENABLE, 1), 0
    s_setreg_imm32_b32 hwreg(HW_ENABLES, WATCH_ENABLE, 1), 0
    s_nop 1
    s_getreg_b32 ttmp13, hwreg(HW_MODE)
    settle
    four_rows store, ttmp[4:5], CONTEXT_VGPRS

    s_bfm_b64 exec, 32, 0
    settle
    .irp first, 0, 32, 64
        gather_sgprs \first, 32
        store_row 4 * \first
    .endr
    v_mov_b32 v0, 0
    gather_sgprs 96, 10
    gather 10, vcc_lo, vcc_hi
    .if GFX12
        gather 19, ttmp7, ttmp8, ttmp9
    .endif
    gather 29, m0, ttmp2, ttmp3
    store_row 4 * 96
    gather 0, ttmp0, ttmp1, ttmp12, ttmp13, ttmp6
    store_row CONTEXT_PC
    forget_sgpr_reads
    settle

    before_first_four
save_vgprs:
    next_four call_host
    .irp each, 0, 1, 2, 3
        v_movrels_b32 v\each, v\each
    .endr
    four_rows store, s[0:1], CONTEXT_VGPRS
    s_branch save_vgprs

call_host:
    wait_all
    fetch b32, ttmp13, ttmp[10:11], POST_ANSWERS
    s_add_u32 ttmp13, ttmp13, 1
    announce POST_CALLS, ttmp13
await_answer:
    s_sleep 4  // the oldest wave issues first, and a tight loop would starve the others
    coherent_scalar s_load_b32 s0, ttmp[10:11], POST_ANSWERS
    fetch b32, s1, ttmp[14:15], BOARD_ORDER
    branch_if_equal s1, ORDER_QUIT, quit
    s_cmp_lg_u32 s0, ttmp13
    s_cbranch_scc1 await_answer

    coherent_scalar s_load_b32 s0, ttmp[4:5], CONTEXT_COMMAND
    coherent_scalar s_load_b64 s[2:3], ttmp[4:5], CONTEXT_START
    fetch b64, s[4:5], ttmp[14:15], BOARD_WINDOW
    branch_if_equal s0, COMMAND_RESUME, resume
    branch_if_equal s0, COMMAND_END, finish
    branch_if_equal s0, COMMAND_PING, call_host
    s_mov_b64 exec, -1
    s_cmp_ge_u32 s0, COMMAND_READ_SCRATCH
    s_cbranch_scc1 copy_scratch

// Thirty-two dwords at a time, each at its own address in the window.
    s_bfm_b64 exec, 32, 0
    settle
    v_mbcnt_lo_u32_b32 v1, -1, 0
    v_lshl_add_u32 v1, v1, 2, s2
copy_lds:
    v_cmpx_gt_u32 s3, v1
    settle
    s_cbranch_execz call_host
    branch_if_equal s0, COMMAND_WRITE_LDS, write_lds
    ds_load_b32 v0, v1
    wait_all
    coherent global_store_b32 v1, v0, s[4:5]
    s_branch copied_lds
write_lds:
    coherent global_load_b32 v0, v1, s[4:5]
    wait_all
    ds_store_b32 v1, v0
copied_lds:
    v_add_nc_u32 v1, 4 * 32, v1
    s_branch copy_lds

// One dword of every lane at a time, each to a row of the window.
copy_scratch:
    s_cmp_ge_u32 s2, s3
    s_cbranch_scc1 call_host
    settle
    branch_if_equal s0, COMMAND_WRITE_SCRATCH, write_scratch
    scratch_load_b32 v0, off, s2
    wait_all
    coherent global_store_addtid_b32 v0, s[4:5]
    s_branch copied_scratch
write_scratch:
    coherent global_load_addtid_b32 v0, s[4:5]
    wait_all
    scratch_store_b32 off, v0, s2
copied_scratch:
    s_add_u32 s2, s2, 4
    advance s4, s5, ROW_BYTES
    s_branch copy_scratch

resume:
    before_first_four
restore_vgprs:
    next_four restore_scalars
    four_rows load, s[0:1], CONTEXT_VGPRS
    wait_all
    .irp each, 0, 1, 2, 3
        v_movreld_b32 v\each, v\each
    .endr
    s_branch restore_vgprs

restore_scalars:
    settle
    four_rows load, ttmp[4:5], CONTEXT_VGPRS
    fetch b256, s[0:7], ttmp[4:5], CONTEXT_PC
    s_mov_b64 ttmp[0:1], s[0:1]
    s_mov_b32 ttmp12, s[(CONTEXT_SCC - CONTEXT_PC) / 4]
    s_setreg_b32 hwreg(HW_MODE), s[(CONTEXT_MODE - CONTEXT_PC) / 4]
    s_nop 1
    s_setreg_imm32_b32 hwreg(HW_ENABLES, WATCH_ENABLE, 1), 1
    s_nop 1
    s_setreg_b32 hwreg(HW_ENABLES, STEP_ENABLE, 1), s[(CONTEXT_STEP - CONTEXT_PC) / 4]
    s_sethalt 0  // a wave that could not fetch an instruction arrives halted
    branch_if_equal s[(CONTEXT_STALE - CONTEXT_PC) / 4], 0, code_is_unchanged
    s_icache_inv
code_is_unchanged:
    forget_data

    fetch b512, s[0:15], ttmp[4:5], 4 * 112
    .if GFX12
        s_mov_b32 ttmp7, s3
        s_mov_b64 ttmp[8:9], s[4:5]
    .endif
    s_mov_b32 m0, s13
    s_mov_b64 exec, s[14:15]
    fetch b128, s[0:3], ttmp[4:5], 4 * 104
    s_mov_b64 s[104:105], s[0:1]
    s_mov_b64 vcc, s[2:3]
    .irp first, 0, 16, 32, 48, 64, 80
        coherent_scalar s_load_b512 s[\first:\first + 15], ttmp[4:5], 4 * \first
    .endr
    fetch b256, s[96:103], ttmp[4:5], 4 * 96
    s_branch dismiss

// The card fetches ahead, and would fault at the end of the page.
.p2alignl 7, 0xbf9f0000
.fill 96, 4, 0xbf9f0000
