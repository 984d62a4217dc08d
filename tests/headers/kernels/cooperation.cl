// Each kernel writes one row of `out` for each result, with one column for each work-item.
#define PUT(value) out[row++ * count + self] = (value)
#define BEGIN \
  int row = 0, self = get_global_linear_id(); \
  int count = get_global_size(0) * get_global_size(1) * get_global_size(2)

kernel void positions(global int *out, int past) {
  BEGIN;
  for (uint axis = 0; axis <= past; axis++) {
    PUT(get_global_id(axis));
    PUT(get_local_id(axis));
    PUT(get_group_id(axis));
    PUT(get_global_size(axis));
    PUT(get_local_size(axis));
    PUT(get_num_groups(axis));
  }
  PUT(get_work_dim());
  PUT(get_local_linear_id());
}

kernel void sub_groups(global long *out, global const long *in) {
  BEGIN;
  long x = in[self];
  PUT(get_sub_group_id());
  PUT(get_sub_group_local_id());
  PUT(get_sub_group_size());
  PUT(get_num_sub_groups());
  PUT(sub_group_reduce_max(x));
  PUT(sub_group_scan_inclusive_add(x));
  PUT(sub_group_scan_exclusive_add((int)x));
  PUT(sub_group_broadcast(x, 3));
  PUT(sub_group_any(self == 70));
  PUT(sub_group_all(self != 70));
}

// Not the kernel itself, which alone could declare local memory.
float lowest(float x) { return work_group_reduce_min(x); }

kernel void work_groups(global long *out, global const long *in) {
  BEGIN;
  long x = in[self];
  PUT(work_group_reduce_add(x));
  PUT(lowest((short)x));
  PUT(work_group_scan_inclusive_max(x));
  PUT(work_group_scan_exclusive_add(x));
  PUT(work_group_broadcast(x, 67));
  PUT(work_group_any(self == 70));
  PUT(work_group_all(self != 70));
}

kernel void old_atomics(global int *totals, global long *wide, global const int *in) {
  local int sum;
  int x = in[get_global_id(0)];
  if (get_local_id(0) == 0) sum = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&sum, x);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) atomic_sub(totals, sum);
  atomic_min(totals + 1, x);
  atomic_max((global uint *)totals + 2, x);
  atomic_xor(totals + 3, x);
  atomic_inc(totals + 4);
  if (atomic_cmpxchg(totals + 5, 0, 9) == 0) atomic_dec(totals + 6);
  if (atomic_xchg((global float *)totals + 7, 1.0f) == 0) atomic_or(totals + 8, 6);
  atom_add(wide, (long)x << 20);
}

kernel void new_atomics(global atomic_int *totals, global atomic_float *real, global const int *in) {
  int x = in[get_global_id(0)];
  atomic_fetch_sub(totals, x);
  atomic_fetch_min_explicit(totals + 1, x, memory_order_relaxed);
  atomic_fetch_xor_explicit(totals + 2, x, memory_order_acq_rel, memory_scope_device);
  if (!atomic_flag_test_and_set((global atomic_flag *)totals + 3)) atomic_store(totals + 4, 5);
  float seen = atomic_load(real);
  while (!atomic_compare_exchange_weak(real, &seen, seen + 1)) {}
}

// Reverses every third element into every second place.
kernel void copies(global float2 *out, global const float2 *in) {
  local float2 first[100], second[100];
  event_t event = async_work_group_strided_copy(first, in, 100, 3, 0);
  wait_group_events(1, &event);
  for (int i = get_local_id(0); i < 100; i += get_local_size(0)) second[i] = first[99 - i];
  work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
  event = async_work_group_strided_copy(out, second, 100, 2, 0);
  wait_group_events(1, &event);
}

// The addresses are aligned only like an element.
kernel void vectors(global short *out, constant short *in, global half *halves, global float *wide) {
  size_t i = get_global_id(0);
  short held[3];
  vstore3(vload3(i, in + 1).zyx, 0, held);
  vstore3(vload3(0, held), i, out + 1);
  vstorea_half3_rtz(vload3(i, wide), i, halves);
  vstore3(vloada_half3(i, halves), i, wide);
}
