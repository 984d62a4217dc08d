// A kernel with one buffer, whose address is in s[2:3]. v1 is four times the work-item's number.
.macro kernel name
        .rodata
        .p2align 6
        .amdhsa_kernel \name
            .amdhsa_user_sgpr_kernarg_segment_ptr 1
            .amdhsa_kernarg_size 8
            .amdhsa_wavefront_size32 32 / WAVE
            .amdhsa_group_segment_fixed_size 1024
            .amdhsa_next_free_vgpr 16
            .amdhsa_next_free_sgpr 24
        .end_amdhsa_kernel
        .text
        .globl \name
        .type \name,@function
        .p2align 8
\name:
        s_load_b64 s[2:3], s[0:1], 0
        v_lshlrev_b32 v1, 2, v0
        wait_scalar 0
.endm

.macro either gfx11, gfx12
    .if .amdgcn.gfx_generation_number == 11
        \gfx11
    .else
        \gfx12
    .endif
.endm

.macro wait_vector count
        either "s_waitcnt vmcnt(\count)", "s_wait_loadcnt \count"
.endm

.macro wait_lds count
        either "s_waitcnt lgkmcnt(\count)", "s_wait_dscnt \count"
.endm

.macro wait_scalar count
        either "s_waitcnt lgkmcnt(\count)", "s_wait_kmcnt \count"
.endm

.macro fix instruction:vararg
    .if FIXED
        \instruction
    .endif
.endm
