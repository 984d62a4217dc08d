.include "_kernel.inc"

// launch: 1 x 128, zeros:i32:64
// finds: error: .* a barrier that can never complete
// only: gfx1201 *
kernel wait_without_signal
        fix either "s_nop 0", "s_barrier_signal -1"
        either s_barrier, "s_barrier_wait -1"           // HERE
        s_endpgm
