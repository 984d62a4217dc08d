// HIP's host interface. Host code is parsed and never built, so these are declarations only,
// and the layouts of the structures are not ROCm's.
#pragma once
#include <wavedbg_hide_macros.h>

#include <stddef.h>

#include "hip_vector_types.h"

#define HIP_SYMBOL(name) name

enum hipError_t {
  hipSuccess = 0,
  hipErrorInvalidValue = 1,
  hipErrorOutOfMemory = 2,
  hipErrorMemoryAllocation = hipErrorOutOfMemory,
  hipErrorNotInitialized = 3,
  hipErrorInvalidConfiguration = 9,
  hipErrorInvalidSymbol = 13,
  hipErrorInvalidDevicePointer = 17,
  hipErrorInvalidMemcpyDirection = 21,
  hipErrorInsufficientDriver = 35,
  hipErrorInvalidDeviceFunction = 98,
  hipErrorNoDevice = 100,
  hipErrorInvalidDevice = 101,
  hipErrorNoBinaryForGpu = 209,
  hipErrorInvalidHandle = 400,
  hipErrorInvalidResourceHandle = hipErrorInvalidHandle,
  hipErrorNotFound = 500,
  hipErrorNotReady = 600,
  hipErrorIllegalAddress = 700,
  hipErrorLaunchOutOfResources = 701,
  hipErrorLaunchTimeOut = 702,
  hipErrorPeerAccessAlreadyEnabled = 704,
  hipErrorPeerAccessNotEnabled = 705,
  hipErrorAssert = 710,
  hipErrorLaunchFailure = 719,
  hipErrorNotSupported = 801,
  hipErrorUnknown = 999,
};

enum hipMemcpyKind {
  hipMemcpyHostToHost,
  hipMemcpyHostToDevice,
  hipMemcpyDeviceToHost,
  hipMemcpyDeviceToDevice,
  hipMemcpyDefault,
};

enum hipDeviceAttribute_t {
  hipDeviceAttributeClockRate,
  hipDeviceAttributeComputeCapabilityMajor,
  hipDeviceAttributeComputeCapabilityMinor,
  hipDeviceAttributeConcurrentKernels,
  hipDeviceAttributeConcurrentManagedAccess,
  hipDeviceAttributeCooperativeLaunch,
  hipDeviceAttributeIntegrated,
  hipDeviceAttributeL2CacheSize,
  hipDeviceAttributeManagedMemory,
  hipDeviceAttributeMaxBlockDimX,
  hipDeviceAttributeMaxBlockDimY,
  hipDeviceAttributeMaxBlockDimZ,
  hipDeviceAttributeMaxGridDimX,
  hipDeviceAttributeMaxGridDimY,
  hipDeviceAttributeMaxGridDimZ,
  hipDeviceAttributeMaxRegistersPerBlock,
  hipDeviceAttributeMaxSharedMemoryPerBlock,
  hipDeviceAttributeMaxSharedMemoryPerMultiprocessor,
  hipDeviceAttributeMaxThreadsPerBlock,
  hipDeviceAttributeMaxThreadsPerMultiProcessor,
  hipDeviceAttributeMemoryBusWidth,
  hipDeviceAttributeMemoryClockRate,
  hipDeviceAttributeMultiprocessorCount,
  hipDeviceAttributeWallClockRate,
  hipDeviceAttributeWarpSize,
};

enum hipFuncAttribute {
  hipFuncAttributeMaxDynamicSharedMemorySize,
  hipFuncAttributePreferredSharedMemoryCarveout,
};

enum hipFuncCache_t {
  hipFuncCachePreferNone,
  hipFuncCachePreferShared,
  hipFuncCachePreferL1,
  hipFuncCachePreferEqual,
};

enum hipMemoryAdvise {
  hipMemAdviseSetReadMostly,
  hipMemAdviseUnsetReadMostly,
  hipMemAdviseSetPreferredLocation,
  hipMemAdviseUnsetPreferredLocation,
  hipMemAdviseSetAccessedBy,
  hipMemAdviseUnsetAccessedBy,
  hipMemAdviseSetCoarseGrain,
  hipMemAdviseUnsetCoarseGrain,
};

enum hipLimit_t { hipLimitStackSize, hipLimitPrintfFifoSize, hipLimitMallocHeapSize };

enum hipStreamCaptureMode {
  hipStreamCaptureModeGlobal,
  hipStreamCaptureModeThreadLocal,
  hipStreamCaptureModeRelaxed,
};

#define hipStreamDefault 0u
#define hipStreamNonBlocking 1u
#define hipStreamPerThread ((hipStream_t)2)
#define hipEventDefault 0u
#define hipEventBlockingSync 1u
#define hipEventDisableTiming 2u
#define hipHostMallocDefault 0u
#define hipHostMallocPortable 1u
#define hipHostMallocMapped 2u
#define hipHostMallocWriteCombined 4u
#define hipHostRegisterDefault 0u
#define hipHostRegisterPortable 1u
#define hipHostRegisterMapped 2u
#define hipMemAttachGlobal 1u
#define hipMemAttachHost 2u
#define hipCpuDeviceId (-1)

using hipDevice_t = int;
using hipDeviceptr_t = void *;
using hipStream_t = struct ihipStream_t *;
using hipEvent_t = struct ihipEvent_t *;
using hipModule_t = struct ihipModule_t *;
using hipFunction_t = struct ihipModuleSymbol_t *;
using hipGraph_t = struct ihipGraph *;
using hipGraphExec_t = struct hipGraphExec *;
using hipGraphNode_t = struct hipGraphNode *;
using hipHostFn_t = void (*)(void *);
using hipStreamCallback_t = void (*)(hipStream_t, hipError_t, void *);

struct hipDeviceProp_t {
  char name[256], gcnArchName[256];
  int major, minor, warpSize, multiProcessorCount;
  int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
  int maxThreadsDim[3], maxGridSize[3];
  int regsPerBlock, regsPerMultiprocessor;
  int clockRate, memoryClockRate, memoryBusWidth, l2CacheSize;
  int pciBusID, pciDeviceID, pciDomainID;
  int integrated, canMapHostMemory, managedMemory, unifiedAddressing, ECCEnabled;
  int computeMode, concurrentKernels, cooperativeLaunch, asyncEngineCount;
  size_t totalGlobalMem, totalConstMem, memPitch;
  size_t sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
  size_t maxSharedMemoryPerMultiProcessor;
};

struct hipFuncAttributes {
  int maxThreadsPerBlock, maxDynamicSharedSizeBytes, numRegs;
  size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
};

// Errors and devices.
hipError_t hipGetLastError();
hipError_t hipPeekAtLastError();
const char *hipGetErrorName(hipError_t);
const char *hipGetErrorString(hipError_t);
hipError_t hipInit(unsigned);
hipError_t hipRuntimeGetVersion(int *);
hipError_t hipDriverGetVersion(int *);
hipError_t hipGetDeviceCount(int *);
hipError_t hipGetDevice(int *);
hipError_t hipSetDevice(int);
hipError_t hipSetDeviceFlags(unsigned);
hipError_t hipGetDeviceProperties(hipDeviceProp_t *, int);
hipError_t hipDeviceGet(hipDevice_t *, int);
hipError_t hipDeviceGetName(char *, int, hipDevice_t);
hipError_t hipDeviceGetAttribute(int *, hipDeviceAttribute_t, int);
hipError_t hipDeviceGetLimit(size_t *, hipLimit_t);
hipError_t hipDeviceSetLimit(hipLimit_t, size_t);
hipError_t hipDeviceSetCacheConfig(hipFuncCache_t);
hipError_t hipDeviceCanAccessPeer(int *, int, int);
hipError_t hipDeviceEnablePeerAccess(int, unsigned);
hipError_t hipDeviceDisablePeerAccess(int);
hipError_t hipDeviceSynchronize();
hipError_t hipDeviceReset();

// Memory.
template <class _Tp> hipError_t hipMalloc(_Tp **, size_t);
template <class _Tp> hipError_t hipMallocAsync(_Tp **, size_t, hipStream_t);
template <class _Tp> hipError_t hipMallocManaged(_Tp **, size_t, unsigned = hipMemAttachGlobal);
template <class _Tp> hipError_t hipMallocPitch(_Tp **, size_t *, size_t, size_t);
template <class _Tp> hipError_t hipMallocHost(_Tp **, size_t);
template <class _Tp> hipError_t hipHostMalloc(_Tp **, size_t, unsigned = hipHostMallocDefault);
template <class _Tp> hipError_t hipHostAlloc(_Tp **, size_t, unsigned);
template <class _Tp> hipError_t hipHostGetDevicePointer(_Tp **, void *, unsigned);
hipError_t hipHostRegister(void *, size_t, unsigned);
hipError_t hipHostUnregister(void *);
hipError_t hipFree(void *);
hipError_t hipFreeAsync(void *, hipStream_t);
hipError_t hipFreeHost(void *);
hipError_t hipHostFree(void *);
hipError_t hipMemGetInfo(size_t *, size_t *);
hipError_t hipMemAdvise(const void *, size_t, hipMemoryAdvise, int);
hipError_t hipMemPrefetchAsync(const void *, size_t, int, hipStream_t = nullptr);
hipError_t hipMemset(void *, int, size_t);
hipError_t hipMemsetAsync(void *, int, size_t, hipStream_t = nullptr);
hipError_t hipMemset2D(void *, size_t, int, size_t, size_t);
hipError_t hipMemsetD32(hipDeviceptr_t, int, size_t);
hipError_t hipMemcpy(void *, const void *, size_t, hipMemcpyKind);
hipError_t hipMemcpyAsync(void *, const void *, size_t, hipMemcpyKind, hipStream_t = nullptr);
hipError_t hipMemcpyWithStream(void *, const void *, size_t, hipMemcpyKind, hipStream_t);
hipError_t hipMemcpyHtoD(hipDeviceptr_t, const void *, size_t);
hipError_t hipMemcpyDtoH(void *, hipDeviceptr_t, size_t);
hipError_t hipMemcpyDtoD(hipDeviceptr_t, hipDeviceptr_t, size_t);
hipError_t hipMemcpyPeer(void *, int, const void *, int, size_t);
hipError_t hipMemcpyPeerAsync(void *, int, const void *, int, size_t, hipStream_t = nullptr);
hipError_t hipMemcpy2D(void *, size_t, const void *, size_t, size_t, size_t, hipMemcpyKind);
hipError_t hipMemcpy2DAsync(void *, size_t, const void *, size_t, size_t, size_t, hipMemcpyKind,
                            hipStream_t = nullptr);

// Variables on the device.
template <class _Tp> hipError_t hipGetSymbolAddress(void **, const _Tp &);
template <class _Tp> hipError_t hipGetSymbolSize(size_t *, const _Tp &);
template <class _Tp>
hipError_t hipMemcpyToSymbol(const _Tp &, const void *, size_t, size_t = 0,
                             hipMemcpyKind = hipMemcpyHostToDevice);
template <class _Tp>
hipError_t hipMemcpyFromSymbol(void *, const _Tp &, size_t, size_t = 0,
                               hipMemcpyKind = hipMemcpyDeviceToHost);
template <class _Tp>
hipError_t hipMemcpyToSymbolAsync(const _Tp &, const void *, size_t, size_t, hipMemcpyKind,
                                  hipStream_t = nullptr);
template <class _Tp>
hipError_t hipMemcpyFromSymbolAsync(void *, const _Tp &, size_t, size_t, hipMemcpyKind,
                                    hipStream_t = nullptr);

// Streams, events and graphs.
hipError_t hipStreamCreate(hipStream_t *);
hipError_t hipStreamCreateWithFlags(hipStream_t *, unsigned);
hipError_t hipStreamCreateWithPriority(hipStream_t *, unsigned, int);
hipError_t hipStreamDestroy(hipStream_t);
hipError_t hipStreamQuery(hipStream_t);
hipError_t hipStreamSynchronize(hipStream_t);
hipError_t hipStreamWaitEvent(hipStream_t, hipEvent_t, unsigned = 0);
hipError_t hipStreamAddCallback(hipStream_t, hipStreamCallback_t, void *, unsigned);
hipError_t hipLaunchHostFunc(hipStream_t, hipHostFn_t, void *);
hipError_t hipEventCreate(hipEvent_t *);
hipError_t hipEventCreateWithFlags(hipEvent_t *, unsigned);
hipError_t hipEventDestroy(hipEvent_t);
hipError_t hipEventRecord(hipEvent_t, hipStream_t = nullptr);
hipError_t hipEventQuery(hipEvent_t);
hipError_t hipEventSynchronize(hipEvent_t);
hipError_t hipEventElapsedTime(float *, hipEvent_t, hipEvent_t);
hipError_t hipStreamBeginCapture(hipStream_t, hipStreamCaptureMode);
hipError_t hipStreamEndCapture(hipStream_t, hipGraph_t *);
hipError_t hipGraphInstantiate(hipGraphExec_t *, hipGraph_t, hipGraphNode_t *, char *, size_t);
hipError_t hipGraphLaunch(hipGraphExec_t, hipStream_t);
hipError_t hipGraphDestroy(hipGraph_t);
hipError_t hipGraphExecDestroy(hipGraphExec_t);

// Kernels. Clang turns <<<...>>> into a call of the first of these.
extern "C" hipError_t __hipPushCallConfiguration(dim3, dim3, size_t = 0, hipStream_t = nullptr);
template <class _Kernel>
hipError_t hipLaunchKernel(_Kernel, dim3, dim3, void **, size_t = 0, hipStream_t = nullptr);
template <class _Kernel>
hipError_t hipLaunchCooperativeKernel(_Kernel, dim3, dim3, void **, unsigned, hipStream_t);
template <class _Kernel> hipError_t hipFuncGetAttributes(hipFuncAttributes *, _Kernel);
template <class _Kernel> hipError_t hipFuncSetAttribute(_Kernel, hipFuncAttribute, int);
template <class _Kernel> hipError_t hipFuncSetCacheConfig(_Kernel, hipFuncCache_t);
template <class _Kernel>
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *, _Kernel, int, size_t);
template <class _Kernel>
hipError_t hipOccupancyMaxPotentialBlockSize(int *, int *, _Kernel, size_t = 0, int = 0);
hipError_t hipModuleLoad(hipModule_t *, const char *);
hipError_t hipModuleLoadData(hipModule_t *, const void *);
hipError_t hipModuleUnload(hipModule_t);
hipError_t hipModuleGetFunction(hipFunction_t *, hipModule_t, const char *);
hipError_t hipModuleLaunchKernel(hipFunction_t, unsigned, unsigned, unsigned, unsigned, unsigned,
                                 unsigned, unsigned, hipStream_t, void **, void **);

#include <wavedbg_restore_macros.h>
