/* The parts of CUDA's driver, NVRTC, HIP and hipRTC that are used, declared here so that building
 * needs no SDK. The two vendors differ in little but names. A test compares all of this with their
 * own headers. */
#ifndef PLAIT_BACKEND_CUDA_API_H
#define PLAIT_BACKEND_CUDA_API_H

#include <stddef.h>

/* X(our name, CUDA's, HIP's, parameters). Each returns 0 or an error's number. Handles and device
 * addresses are `void *`. */
#define PLAIT_CUDA_DRIVER(X)                                                                       \
    X(init, cuInit, hipInit, (unsigned))                                                           \
    X(version, cuDriverGetVersion, hipRuntimeGetVersion, (int *))                                  \
    X(error_text, cuGetErrorString, hipDrvGetErrorString, (int, const char **))                    \
    X(device_count, cuDeviceGetCount, hipGetDeviceCount, (int *))                                  \
    X(device_get, cuDeviceGet, hipDeviceGet, (int *, int))                                         \
    X(device_name, cuDeviceGetName, hipDeviceGetName, (char *, int, int))                          \
    X(device_memory, cuDeviceTotalMem_v2, hipDeviceTotalMem, (size_t *, int))                      \
    X(device_attribute, cuDeviceGetAttribute, hipDeviceGetAttribute, (int *, int, int))            \
    X(context_retain, cuDevicePrimaryCtxRetain, hipDevicePrimaryCtxRetain, (void **, int))         \
    X(context_release, cuDevicePrimaryCtxRelease_v2, hipDevicePrimaryCtxRelease, (int))            \
    X(context_get, cuCtxGetCurrent, hipCtxGetCurrent, (void **))                                   \
    X(context_set, cuCtxSetCurrent, hipCtxSetCurrent, (void *))                                    \
    X(device_allocate, cuMemAlloc_v2, hipMalloc, (void **, size_t))                                \
    X(device_free, cuMemFree_v2, hipFree, (void *))                                                \
    X(host_allocate, cuMemHostAlloc, hipHostMalloc, (void **, size_t, unsigned))                   \
    X(host_free, cuMemFreeHost, hipHostFree, (void *))                                             \
    X(host_register, cuMemHostRegister_v2, hipHostRegister, (void *, size_t, unsigned))            \
    X(host_unregister, cuMemHostUnregister, hipHostUnregister, (void *))                           \
    X(host_address, cuMemHostGetDevicePointer_v2, hipHostGetDevicePointer,                         \
      (void **, void *, unsigned))                                                                 \
    X(upload, cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync, (void *, const void *, size_t, void *))    \
    X(download, cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync, (void *, void *, size_t, void *))        \
    X(copy, cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync, (void *, void *, size_t, void *))            \
    X(stream_create, cuStreamCreate, hipStreamCreateWithFlags, (void **, unsigned))                \
    X(stream_destroy, cuStreamDestroy_v2, hipStreamDestroy, (void *))                              \
    X(stream_wait, cuStreamSynchronize, hipStreamSynchronize, (void *))                            \
    X(stream_follow, cuStreamWaitEvent, hipStreamWaitEvent, (void *, void *, unsigned))            \
    X(event_create, cuEventCreate, hipEventCreateWithFlags, (void **, unsigned))                   \
    X(event_destroy, cuEventDestroy_v2, hipEventDestroy, (void *))                                 \
    X(event_record, cuEventRecord, hipEventRecord, (void *, void *))                               \
    X(event_wait, cuEventSynchronize, hipEventSynchronize, (void *))                               \
    X(module_load, cuModuleLoadData, hipModuleLoadData, (void **, const void *))                   \
    X(module_unload, cuModuleUnload, hipModuleUnload, (void *))                                    \
    X(module_function, cuModuleGetFunction, hipModuleGetFunction, (void **, void *, const char *)) \
    X(launch, cuLaunchKernel, hipModuleLaunchKernel,                                               \
      (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,       \
       void **, void **))

#define PLAIT_CUDA_COMPILER(X)                                                                     \
    X(create, nvrtcCreateProgram, hiprtcCreateProgram,                                             \
      (void **, const char *, const char *, int, const char *const *, const char *const *))        \
    X(destroy, nvrtcDestroyProgram, hiprtcDestroyProgram, (void **))                               \
    X(compile, nvrtcCompileProgram, hiprtcCompileProgram, (void *, int, const char *const *))      \
    X(log_size, nvrtcGetProgramLogSize, hiprtcGetProgramLogSize, (void *, size_t *))               \
    X(log_text, nvrtcGetProgramLog, hiprtcGetProgramLog, (void *, char *))                         \
    X(code_size, nvrtcGetCUBINSize, hiprtcGetCodeSize, (void *, size_t *))                         \
    X(code, nvrtcGetCUBIN, hiprtcGetCode, (void *, char *))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declaration */
#define PLAIT_CUDA_FIELD(name, cuda, hip, parameters) int(*name) parameters;
#define PLAIT_CUDA_NAME(name, cuda, hip, parameters) #cuda,
#define PLAIT_HIP_NAME(name, cuda, hip, parameters) #hip,

/* X(our name, value, CUDA's name, HIP's). */
#define PLAIT_CUDA_CONSTANTS(X)                                                                    \
    X(OUT_OF_MEMORY, 2, CUDA_ERROR_OUT_OF_MEMORY, hipErrorOutOfMemory)                             \
    X(NO_DEVICE, 100, CUDA_ERROR_NO_DEVICE, hipErrorNoDevice)                                      \
    X(STREAM_NON_BLOCKING, 1, CU_STREAM_NON_BLOCKING, hipStreamNonBlocking)                        \
    X(EVENT_SLEEPS, 1, CU_EVENT_BLOCKING_SYNC, hipEventBlockingSync)                               \
    X(EVENT_UNTIMED, 2, CU_EVENT_DISABLE_TIMING, hipEventDisableTiming)                            \
    X(REGISTER_MAPPED, 2, CU_MEMHOSTREGISTER_DEVICEMAP, hipHostRegisterMapped)                     \
    X(COMPILER_OUT_OF_MEMORY, 1, NVRTC_ERROR_OUT_OF_MEMORY, HIPRTC_ERROR_OUT_OF_MEMORY)            \
    X(COMPILER_BAD_OPTION, 5, NVRTC_ERROR_INVALID_OPTION, HIPRTC_ERROR_INVALID_OPTION)

/* X(our name, CUDA's value, HIP's value, CUDA's name, HIP's name), each name without its prefix. */
#define PLAIT_CUDA_ATTRIBUTES(X)                                                                   \
    X(GROUP_ITEMS, 1, 56, MAX_THREADS_PER_BLOCK, MaxThreadsPerBlock)                               \
    X(GROUPS_X, 5, 29, MAX_GRID_DIM_X, MaxGridDimX)                                                \
    X(GROUPS_Y, 6, 30, MAX_GRID_DIM_Y, MaxGridDimY)                                                \
    X(GROUPS_Z, 7, 31, MAX_GRID_DIM_Z, MaxGridDimZ)                                                \
    X(SHARED_BYTES, 8, 74, MAX_SHARED_MEMORY_PER_BLOCK, MaxSharedMemoryPerBlock)                   \
    X(SUBGROUP_SIZE, 10, 87, WARP_SIZE, WarpSize)                                                  \
    X(MAJOR, 75, 23, COMPUTE_CAPABILITY_MAJOR, ComputeCapabilityMajor)                             \
    X(MINOR, 76, 61, COMPUTE_CAPABILITY_MINOR, ComputeCapabilityMinor)                             \
    X(INTEGRATED, 18, 16, INTEGRATED, Integrated)

#define PLAIT_CUDA_CONSTANT(name, value, cuda, hip) PLAIT_CUDA_##name = (value),
#define PLAIT_CUDA_ATTRIBUTE(name, cuda_value, hip_value, cuda, hip) PLAIT_CUDA_##name,

enum {
    PLAIT_CUDA_CONSTANTS(PLAIT_CUDA_CONSTANT)
};

enum {
    PLAIT_CUDA_ATTRIBUTES(PLAIT_CUDA_ATTRIBUTE) PLAIT_CUDA_ATTRIBUTE_COUNT
};

enum {
    PLAIT_CUDA_STUB_LIBRARY = 34 /* an error that HIP does not have */
};

/* HIP names a device's architecture only in this struct. */
typedef struct plait_hip_properties {
    size_t before[145];
    char architecture[256];
    size_t after[7];
} plait_hip_properties;

#define PLAIT_HIP_EXTRAS(X)                                                                        \
    X(properties, none, hipGetDevicePropertiesR0600, (plait_hip_properties *, int))                \
    X(take_error, none, hipGetLastError, (void))

#endif
