// The trap handler, for both generations and both wave sizes. layout.py defines its symbols.
//
// Every wave starts at `stub` and takes a post, and the host has put traps where the kernel
// ends or meets a barrier. Those are served here, with trap temporaries alone. For anything else
// the wave parks: it saves its whole context and does as the host says until it may go on.
//
//   ttmp0-1    where to return          ttmp10-11  the wave's post, from one trap to the next
//   ttmp2-6    free                     ttmp12     SCC and the scheduling mode
//   ttmp7-9    the kernel's, on gfx12   ttmp13     free
//   ttmp14-15  the board

// Writes a dword of the post, through a borrowed lane of v0. Uses ttmp2, ttmp3 and ttmp6.
.macro announce field, value
    s_mov_b64 ttmp[2:3], exec
    s_mov_b64 exec, 1
    settle
    v_readlane_b32 ttmp6, v0, 0
    v_mov_b32 v0, \value
    coherent global_store_addtid_b32 v0, ttmp[10:11] offset:\field
    wait_all
    v_writelane_b32 v0, ttmp6, 0
    forget_sgpr_reads
    s_mov_b64 exec, ttmp[2:3]
.endm

// Goes on once every post of the seat has reached lap ttmp6 and signal ttmp13, and else to a label.
.macro require_seat otherwise
    fetch b64, ttmp[4:5], ttmp[14:15], BOARD_GROUP_BYTES
    s_sub_u32 ttmp2, ttmp10, ttmp14
    s_and_b32 ttmp2, ttmp2, ttmp5
    s_add_u32 ttmp3, ttmp2, ttmp4
next_post\@:
    fetch b64, ttmp[4:5], ttmp[14:15], ttmp2
    s_sub_u32 ttmp4, ttmp4, ttmp13
    s_subb_u32 ttmp5, ttmp5, ttmp6
    s_cbranch_scc1 \otherwise
    s_add_u32 ttmp2, ttmp2, POST_BYTES
    s_cmp_lt_u32 ttmp2, ttmp3
    s_cbranch_scc1 next_post\@
.endm

.macro branch_if_equal register, value, label
    s_cmp_eq_u32 \register, \value
    s_cbranch_scc1 \label
.endm

.macro advance pair_low, pair_high, bytes
    s_add_u32 \pair_low, \pair_low, \bytes
    s_addc_u32 \pair_high, \pair_high, 0
.endm

.text
stub:
    s_trap TRAP_BREAK
    s_endpgm  // for a wave that has no handler, which would hang the queue on what follows
.p2alignl 8, 0xbf9f0000

handler:
    save_status
    s_getpc_b64 ttmp[4:5]
after_getpc:
    // Loads in flight may be bound for any register, and a fault is known only once they land.
    wait_all
    s_sendmsg_rtn_b64 ttmp[14:15], sendmsg(MSG_RTN_GET_TMA)
    wait_scalar
    s_lshl_b64 ttmp[14:15], ttmp[14:15], 8
    s_sext_i32_i16 ttmp15, ttmp15
    s_bfe_u32 ttmp13, ttmp1, TRAP_ID
    s_and_b32 ttmp1, ttmp1, 0xffff

    // By address and not by id, since a trap from the host may come before the stub's own.
    s_sub_u32 ttmp4, ttmp4, after_getpc - stub
    s_and_b32 ttmp5, ttmp5, 0xffff
    s_cmp_eq_u64 ttmp[0:1], ttmp[4:5]
    s_cbranch_scc1 enter

    s_getreg_b32 ttmp2, hwreg(HW_CAUSES)
    s_and_b32 ttmp2, ttmp2, ANY_CAUSE
    s_cbranch_scc1 park
    fetch b32, ttmp4, ttmp[14:15], BOARD_ORDER
    s_cmp_ge_u32 ttmp4, ORDER_STOP
    s_cbranch_scc1 park
    branch_if_equal ttmp13, TRAP_END, finish
    branch_if_equal ttmp13, TRAP_JUMP, jump
    branch_if_equal ttmp13, TRAP_DETOUR, detour
    branch_if_equal ttmp13, 0, dismiss
    branch_if_equal ttmp4, ORDER_FOLLOW, park
    s_cmp_lt_u32 ttmp13, TRAP_BARRIER
    s_cbranch_scc1 park

// A wave at the hardware's barrier might never answer the host, so barriers are kept in the
// posts. Each step can be repeated, and so a wave can park here with no more ado.
barrier:
    s_mov_b32 ttmp4, ttmp13
    fetch b32, ttmp13, ttmp[10:11], POST_PASSED
    s_add_u32 ttmp13, ttmp13, 1
    branch_if_equal ttmp4, TRAP_WAIT, await
    announce POST_SIGNALS, ttmp13
    branch_if_equal ttmp4, TRAP_SIGNAL, pass
await:
    announce POST_AWAITED, ttmp13
    fetch b32, ttmp6, ttmp[10:11], POST_LAP
look_at_siblings:
    require_seat siblings_are_late
    announce POST_PASSED, ttmp13
pass:
    advance ttmp0, ttmp1, 4
    s_branch leave
siblings_are_late:
    s_sleep 2
    fetch b32, ttmp4, ttmp[14:15], BOARD_ORDER
    branch_if_equal ttmp4, ORDER_RUN, look_at_siblings
    s_branch park

detour:
    fetch b64, ttmp[4:5], ttmp[14:15], BOARD_DETOURS
    s_lshl_b64 ttmp[2:3], ttmp[0:1], 1
    s_add_u32 ttmp2, ttmp2, ttmp4
    s_addc_u32 ttmp3, ttmp3, ttmp5
    fetch b64, ttmp[0:1], ttmp[2:3], 0
    s_branch leave

jump:
    s_mov_b64 ttmp[2:3], ttmp[0:1]
    fetch b64, ttmp[0:1], ttmp[2:3], 4
    s_branch leave

dismiss:  // a trap from the host that came after the host had changed its mind
    clear_causes
leave:
    restore_status
    s_rfe_b64 ttmp[0:1]

finish:
    announce POST_SIGNALS, ENDED
quit:
    s_endpgm

// The kernel has not begun, so s32 upward and v1 upward hold nothing.
enter:
    fetch b512, s[32:47], ttmp[14:15], 0
    identify s[32 + BOARD_USER_SGPRS / 4], s[32 + BOARD_RSRC2 / 4]
    s_mul_i32 s50, s50, s[32 + BOARD_GROUPS_Y / 4]
    s_add_u32 s49, s49, s50
    s_mul_i32 s49, s49, s[32 + BOARD_GROUPS_X / 4]
    s_add_u32 s48, s48, s49
    s_sub_u32 s48, s48, s[32 + BOARD_FIRST_GROUP / 4]   // the workgroup's number
    s_lshr_b32 ttmp6, s48, s[32 + BOARD_SEAT_BITS / 4]  // the lap of the one before it in its seat
    s_bfm_b32 s49, s[32 + BOARD_SEAT_BITS / 4], 0
    s_and_b32 s49, s49, s48
    s_lshl_b32 s49, s49, s[32 + BOARD_WAVE_BITS / 4]
    s_add_u32 s49, s49, s51
    s_mul_i32 s49, s49, POST_BYTES
    s_add_u32 s49, s49, POSTS_OFFSET
    s_add_u32 ttmp10, ttmp14, s49
    s_addc_u32 ttmp11, ttmp15, 0
    s_mov_b64 ttmp[0:1], s[32 + BOARD_ENTRY / 4:33 + BOARD_ENTRY / 4]
    s_mov_b32 ttmp13, ENDED
look_at_gate:
    fetch b32, ttmp4, ttmp[14:15], BOARD_GATE
    s_cmp_ge_u32 s48, ttmp4
    s_cbranch_scc1 gate_is_shut
    require_seat gate_is_shut

    s_add_u32 ttmp6, ttmp6, 1
    s_mov_b64 ttmp[2:3], exec
    s_mov_b64 exec, 1
    settle
    v_mov_b32 v1, 0
    v_mov_b32 v2, 0
    v_mov_b32 v3, 0
    coherent global_store_b64 v1, v[2:3], ttmp[10:11] offset:POST_AWAITED
    wait_all
    v_mov_b32 v3, ttmp6
    coherent global_store_b64 v1, v[2:3], ttmp[10:11] offset:POST_SIGNALS
    wait_all
    v_mov_b32 v3, 0
    forget_sgpr_reads
    s_mov_b64 exec, ttmp[2:3]
    .irp each, 32, 34, 36, 38, 40, 42, 44, 46, 48, 50
        s_mov_b64 s[\each:\each + 1], 0
    .endr
    s_setreg_imm32_b32 hwreg(HW_ENABLES, WATCH_ENABLE, 1), 1

    // Only now that the post is taken: either the host sees this wave, or the wave sees the order.
    fetch b64, ttmp[4:5], ttmp[14:15], BOARD_ORDER
    branch_if_equal ttmp5, 0, code_is_fresh
    s_icache_inv
    forget_data
code_is_fresh:
    s_cmp_lt_u32 ttmp4, ORDER_STOP
    s_cbranch_scc1 leave
    s_branch park
gate_is_shut:
    s_sleep 8
    fetch b32, ttmp4, ttmp[14:15], BOARD_ORDER
    branch_if_equal ttmp4, ORDER_QUIT, quit
    s_branch look_at_gate
