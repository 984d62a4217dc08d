.include "_kernel.inc"

// launch: 1 x wave, zeros:i32:64
// finds: spins at .* in a loop that never
kernel branch_to_itself
        s_cmp_eq_u32 FIXED, 0
1:      s_cbranch_scc1 1b                               // HERE
        s_endpgm

// launch: 1 x wave, zeros:i32:64
// finds: spins at
kernel far_branch
        s_cmp_eq_u32 FIXED, 0
        s_getpc_b64 s[4:5]
        s_cbranch_scc0 1f                               // HERE
        s_setpc_b64 s[4:5]
1:      s_endpgm
