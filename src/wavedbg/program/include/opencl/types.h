// Scalar and vector types.
#pragma once

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __INTPTR_TYPE__ intptr_t;
typedef __UINTPTR_TYPE__ uintptr_t;

#define __WD_VECTOR_TYPES(T)                          \
  typedef T T##2 __attribute__((ext_vector_type(2))); \
  typedef T T##3 __attribute__((ext_vector_type(3))); \
  typedef T T##4 __attribute__((ext_vector_type(4))); \
  typedef T T##8 __attribute__((ext_vector_type(8))); \
  typedef T T##16 __attribute__((ext_vector_type(16)));

__WD_VECTOR_TYPES(char)
__WD_VECTOR_TYPES(uchar)
__WD_VECTOR_TYPES(short)
__WD_VECTOR_TYPES(ushort)
__WD_VECTOR_TYPES(int)
__WD_VECTOR_TYPES(uint)
__WD_VECTOR_TYPES(long)
__WD_VECTOR_TYPES(ulong)
__WD_VECTOR_TYPES(half)
__WD_VECTOR_TYPES(float)
__WD_VECTOR_TYPES(double)

// Clang's own declarations of the built-in functions look these types up by name.
typedef uint cl_mem_fence_flags;

typedef enum memory_scope {
  memory_scope_work_item = __OPENCL_MEMORY_SCOPE_WORK_ITEM,
  memory_scope_sub_group = __OPENCL_MEMORY_SCOPE_SUB_GROUP,
  memory_scope_work_group = __OPENCL_MEMORY_SCOPE_WORK_GROUP,
  memory_scope_device = __OPENCL_MEMORY_SCOPE_DEVICE,
  memory_scope_all_svm_devices = __OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES,
  memory_scope_all_devices = memory_scope_all_svm_devices,
} memory_scope;

typedef enum memory_order {
  memory_order_relaxed = __ATOMIC_RELAXED,
  memory_order_acquire = __ATOMIC_ACQUIRE,
  memory_order_release = __ATOMIC_RELEASE,
  memory_order_acq_rel = __ATOMIC_ACQ_REL,
  memory_order_seq_cst = __ATOMIC_SEQ_CST,
} memory_order;
