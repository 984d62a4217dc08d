// The allocator behind printf. Clang turns each call into stores to the record that it returns.
#pragma once
#include "dispatch.h"

// The buffer is laid out as ROCm's: the bytes used, the bytes available, then the records.
// When a record does not fit, the second word becomes 0. That tells the host that output was
// lost, and keeps later, smaller records from hiding the gap.
__WD_INLINE __WD_GLOBAL char *__wd_reserve_record(__wd_u32 bytes) {
  __WD_GLOBAL __wd_u32 *used = __WD_HIDDEN->__printf_buffer, *available = used + 1;
  __wd_u32 start = __scoped_atomic_load_n(used, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  __wd_u32 limit = __scoped_atomic_load_n(available, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  while (8ul + start + bytes <= limit) {
    if (__scoped_atomic_compare_exchange_n(used, &start, start + bytes, false, __ATOMIC_RELAXED,
                                           __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE))
      return (__WD_GLOBAL char *)(used + 2) + start;
  }
  __scoped_atomic_store_n(available, 0, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  return 0;
}
