// launch: 3 x 64, zeros:i32:2 empty:i32:3
// finds: on serving\[0\], which stays 1
kernel void ticket_not_passed_on(global atomic_int *serving, global int *waits) {
    if (get_local_id(0)) return;
    int ticket = atomic_fetch_add(serving + 1, 1), tries = 0;
    while (atomic_load(serving) != ticket) tries++;  // HERE
    waits[ticket] = tries;
    if (FIXED || ticket == 0) atomic_store(serving, ticket + 1);
}

// launch: 1 x 64, zeros:i32:64 300
// finds: spins at
kernel void counter_too_narrow(global int *out, int n) {
    uint sum = 0;
    for (ushort i = 0; i < n; i = FIXED ? i + 1 : (uchar)(i + 1)) sum = sum * 3 + out[i % 64];  // HERE
    if (sum) out[get_global_id(0)] = sum;
}
