// All that differs between gfx11 and gfx12, and the ways in which the handler reaches memory.
// Hardware registers go by number, since the assembler's names for them vary.

.set HW_MODE, 1
.if GFX12
    .set HW_CAUSES, 17          // EXCP_FLAG_PRIV
    .set HW_ENABLES, 19         // TRAP_CTRL
    .set HW_SCHEDULING, 26
    .set WATCH_ENABLE, 7
    .set STEP_ENABLE, 9
    .set TRAP_ID, 28 | 4 << 16  // in ttmp1, as s_bfe takes a field
.else
    .set HW_CAUSES, 3           // TRAPSTS
    .set HW_ENABLES, HW_MODE
    .set WATCH_ENABLE, 19
    .set STEP_ENABLE, 11
    .set TRAP_ID, 16 | 8 << 16
.endif

.macro wait_scalar
    .if GFX12
        s_wait_kmcnt 0
    .else
        s_waitcnt lgkmcnt(0)
    .endif
.endm

.macro wait_all
    .if GFX12
        s_wait_idle
    .else
        s_waitcnt 0
        s_waitcnt_vscnt null, 0
    .endif
.endm

// The hardware does not always interlock an SGPR that the vector and scalar ALUs use in turn.
.macro settle
    s_waitcnt_depctr 0
.endm

// Once gfx12's vector ALU has read an SGPR, a scalar write to it may not be waited for, here or
// back in the kernel. Eight of these end that, as they do in Linux's own handler.
.macro forget_sgpr_reads
    .if GFX12
        .rept 8
            ds_nop
        .endr
    .endif
.endm

// A memory instruction that goes past every cache. The pages must be mapped uncached as well.
.macro coherent instruction:vararg
    .if GFX12
        \instruction scope:SCOPE_SYS
    .else
        \instruction glc slc dlc
    .endif
.endm

.macro coherent_scalar instruction:vararg
    .if GFX12
        \instruction scope:SCOPE_SYS
    .else
        \instruction glc dlc
    .endif
.endm

.macro fetch width, operands:vararg
    coherent_scalar s_load_\width \operands
    wait_scalar
.endm

// The host may have changed any memory while the wave was parked.
.macro forget_data
    s_dcache_inv
    .if GFX12
        global_inv scope:SCOPE_SYS
    .else
        buffer_gl1_inv
        buffer_gl0_inv
    .endif
    wait_all
.endm

// The causes stay set. They are cleared field by field, to lose no flag of somebody else's.
.macro clear_causes
    .if GFX12
        s_setreg_imm32_b32 hwreg(HW_CAUSES, 0, 5), 0
        s_setreg_imm32_b32 hwreg(HW_CAUSES, 6, 2), 0
        s_setreg_imm32_b32 hwreg(HW_CAUSES, 11, 1), 0
    .else
        s_setreg_imm32_b32 hwreg(HW_CAUSES, 7, 2), 0
        s_setreg_imm32_b32 hwreg(HW_CAUSES, 11, 4), 0
        s_setreg_imm32_b32 hwreg(HW_CAUSES, 16, 1), 0
        s_setreg_imm32_b32 hwreg(HW_CAUSES, 20, 1), 0
    .endif
.endm

// Keeps SCC in bit 0 of ttmp12. A gfx12 kernel may have turned the hardware's dependency checks
// off, so they are turned on, and the kernel's choice is kept above SCC.
.macro save_status
    .if GFX12
        s_getreg_b32 ttmp2, hwreg(HW_SCHEDULING, 0, 2)
        settle
        s_setreg_imm32_b32 hwreg(HW_SCHEDULING, 0, 2), 0
    .endif
    s_cselect_b32 ttmp12, 1, 0
    .if GFX12
        s_lshl1_add_u32 ttmp12, ttmp2, ttmp12
    .endif
.endm

// The status registers are never written whole: a barrier's bits in them change meanwhile.
.macro restore_status
    s_and_b64 exec, exec, exec  // brings EXECZ up to date
    s_and_b64 vcc, vcc, vcc     // and VCCZ
    .if GFX12
        s_lshr_b32 ttmp2, ttmp12, 1
    .endif
    s_bitcmp1_b32 ttmp12, 0
    settle
    .if GFX12
        s_setreg_b32 hwreg(HW_SCHEDULING, 0, 2), ttmp2
    .endif
.endm

// Gives a new wave its workgroup's x, y and z in s48 to s50, and its index there in s51.
// Takes the number of user SGPRs and the kernel's RSRC2.
.macro identify user_sgprs, rsrc2
    .if GFX12
        s_mov_b32 s48, ttmp9
        s_and_b32 s49, ttmp7, 0xffff
        s_lshr_b32 s50, ttmp7, 16
        s_bfe_u32 s51, ttmp8, 25 | 5 << 16
    .else
        // We launch with all four system SGPRs. The kernel expects only its own, side by side.
        s_mov_b32 m0, \user_sgprs
        s_nop 0
        s_movrels_b32 s48, s0
        s_movrels_b32 s49, s1
        s_movrels_b32 s50, s2
        s_movrels_b32 s51, s3
        .irp each, 48, 49, 50, 51
            s_bitcmp1_b32 \rsrc2, 7 + \each - 48
            s_movreld_b32 s0, s\each
            s_addc_u32 m0, m0, 0
            s_nop 0
        .endr
        s_mov_b32 m0, 0
        s_bfe_u32 s51, s51, 20 | 5 << 16
    .endif
.endm
