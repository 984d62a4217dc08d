// Vector loads and stores, and copies between global and local memory.
#pragma once
#include "conversions.h"
#include "work_item.h"

// The address need only be aligned like an element.
#define __WD_VLOAD(space, N, T)                                 \
  __WD_BUILTIN T##N vload##N(size_t offset, const space T *p) { \
    T##N value = 0;                                             \
    __builtin_memcpy(&value, p + offset * N, N * sizeof(T));    \
    return value;                                               \
  }
#define __WD_VSTORE(space, N, T)                                       \
  __WD_BUILTIN void vstore##N(T##N value, size_t offset, space T *p) { \
    __builtin_memcpy(p + offset * N, &value, N * sizeof(T));           \
  }
#define __WD_VECTOR_ACCESS(N, T, I, U) \
  __WD_EACH_READABLE(__WD_VLOAD, N, T) __WD_EACH_WRITABLE(__WD_VSTORE, N, T)
__WD_NUMBERS(__WD_EACH_VECTOR, __WD_VECTOR_ACCESS)

// The aligned forms differ in that three halves take the room of four.
#define __WD_VLOAD_HALVES(N, space)                                          \
  __WD_BUILTIN float##N vload_half##N(size_t offset, const space half *p) {  \
    return convert_float##N(vload##N(offset, p));                            \
  }                                                                          \
  __WD_BUILTIN float##N vloada_half##N(size_t offset, const space half *p) { \
    return vload_half##N(0, p + offset * vec_step(half##N));                 \
  }
#define __WD_HALF_LOADS(space, ...)                                                        \
  __WD_BUILTIN float vload_half(size_t offset, const space half *p) { return p[offset]; }  \
  __WD_BUILTIN float vloada_half(size_t offset, const space half *p) { return p[offset]; } \
  __WD_EACH_VECTOR(__WD_VLOAD_HALVES, space)
__WD_EACH_READABLE(__WD_HALF_LOADS, )

#define __WD_VSTORE_HALVES(N, space, T, mode)                                         \
  __WD_BUILTIN void vstore_half##N##mode(T##N value, size_t offset, space half *p) {  \
    vstore##N(convert_half##N##mode(value), offset, p);                               \
  }                                                                                   \
  __WD_BUILTIN void vstorea_half##N##mode(T##N value, size_t offset, space half *p) { \
    vstore_half##N##mode(value, 0, p + offset * vec_step(half##N));                   \
  }
#define __WD_HALF_STORES(space, T, mode)                                        \
  __WD_BUILTIN void vstore_half##mode(T value, size_t offset, space half *p) {  \
    p[offset] = convert_half##mode(value);                                      \
  }                                                                             \
  __WD_BUILTIN void vstorea_half##mode(T value, size_t offset, space half *p) { \
    vstore_half##mode(value, offset, p);                                        \
  }                                                                             \
  __WD_EACH_VECTOR(__WD_VSTORE_HALVES, space, T, mode)
#define __WD_ROUNDED_HALF_STORES(space, T)                                                       \
  __WD_HALF_STORES(space, T, ) __WD_HALF_STORES(space, T, _rte) __WD_HALF_STORES(space, T, _rtz) \
  __WD_HALF_STORES(space, T, _rtp) __WD_HALF_STORES(space, T, _rtn)
__WD_EACH_WRITABLE(__WD_ROUNDED_HALF_STORES, float)
__WD_EACH_WRITABLE(__WD_ROUNDED_HALF_STORES, double)

// The work-items share a copy and do it at once, so waiting for it is a barrier.
#define __WD_COPY(T, to_space, from_space, to_step, from_step)                                     \
  __WD_BUILTIN event_t async_work_group_strided_copy(to_space T *to, const from_space T *from,     \
                                                     size_t count, size_t stride, event_t event) { \
    for (size_t i = get_local_linear_id(); i < count; i += __wd_local_count())                     \
      to[i * to_step] = from[i * from_step];                                                       \
    return event;                                                                                  \
  }                                                                                                \
  __WD_BUILTIN event_t async_work_group_copy(to_space T *to, const from_space T *from,             \
                                             size_t count, event_t event) {                        \
    return async_work_group_strided_copy(to, from, count, 1, event);                               \
  }
#define __WD_COPIES(N, T, I, U)                 \
  __WD_COPY(T##N, __local, __global, 1, stride) \
  __WD_COPY(T##N, __global, __local, stride, 1)
__WD_NUMBERS(__WD_EACH_WIDTH, __WD_COPIES)

__WD_BUILTIN void wait_group_events(int count, event_t *events) { __wd_group_barrier(); }
__WD_BUILTIN void prefetch(const __global void *p, size_t count) {}
