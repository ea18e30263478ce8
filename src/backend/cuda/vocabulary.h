/* Tables of CUDA's features and status codes. A test compares them with NVIDIA's headers. */
#ifndef PLAIT_BACKEND_CUDA_VOCABULARY_H
#define PLAIT_BACKEND_CUDA_VOCABULARY_H

/* X(our name, words, a function that came with it, the driver that brought that function, the
 * attribute that says whether a device has it, that attribute's value). EVERY_DEVICE is 0. */
#define PLAIT_CUDA_FEATURES(X)                                                                     \
    X(MANAGED_MEMORY, "managed memory", cuMemAllocManaged, 6000, MANAGED_MEMORY, 83)               \
    X(COOPERATIVE_LAUNCH, "cooperative launch", cuLaunchCooperativeKernel, 9000,                   \
      COOPERATIVE_LAUNCH, 95)                                                                      \
    X(GRAPHS, "graphs", cuGraphLaunch, 10000, EVERY_DEVICE, 0)                                     \
    X(VIRTUAL_MEMORY, "virtual memory", cuMemCreate, 10020, VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,   \
      102)                                                                                         \
    X(STREAM_ORDERED_ALLOCATION, "stream-ordered allocation", cuMemAllocAsync, 11020,              \
      MEMORY_POOLS_SUPPORTED, 115)                                                                 \
    X(CLUSTER_LAUNCH, "cluster launch", cuOccupancyMaxActiveClusters, 11070, CLUSTER_LAUNCH, 120)  \
    X(TENSOR_MAPS, "tensor maps", cuTensorMapEncodeTiled, 12000, TENSOR_MAP_ACCESS_SUPPORTED, 127) \
    X(LIBRARY_LOADING, "library loading", cuLibraryLoadData, 12000, EVERY_DEVICE, 0)               \
    X(MULTICAST, "multicast", cuMulticastCreate, 12010, MULTICAST_SUPPORTED, 132)                  \
    X(CONDITIONAL_GRAPHS, "conditional graphs", cuGraphConditionalHandleCreate, 12030,             \
      EVERY_DEVICE, 0)                                                                             \
    X(GREEN_CONTEXTS, "green contexts", cuGreenCtxCreate, 12040, EVERY_DEVICE, 0)                  \
    X(BATCHED_COPIES, "batched copies", cuMemcpyBatchAsync, 12080, EVERY_DEVICE, 0)

/* As in api.h. These work without a GPU. */
#define PLAIT_CUDA_STATUS_FUNCTIONS(X)                                                             \
    X(name, cuGetErrorName, none, (int, const char **))                                            \
    X(description, cuGetErrorString, none, (int, const char **))

/* X(name, code, description). NVRTC describes none of its own, and cuBLAS is slow to load. */
#define PLAIT_NVRTC_STATUSES(X)                                                                    \
    X(NVRTC_SUCCESS, 0, "no error")                                                                \
    X(NVRTC_ERROR_OUT_OF_MEMORY, 1, "out of memory")                                               \
    X(NVRTC_ERROR_PROGRAM_CREATION_FAILURE, 2, "the program could not be made")                    \
    X(NVRTC_ERROR_INVALID_INPUT, 3, "an argument is wrong")                                        \
    X(NVRTC_ERROR_INVALID_PROGRAM, 4, "the program's handle is wrong")                             \
    X(NVRTC_ERROR_INVALID_OPTION, 5, "an option is wrong")                                         \
    X(NVRTC_ERROR_COMPILATION, 6, "the source does not compile")                                   \
    X(NVRTC_ERROR_BUILTIN_OPERATION_FAILURE, 7, "the library of built-ins is missing or failed")   \
    X(NVRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION, 8, "a name was added after compiling")    \
    X(NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION, 9, "a name was asked for before compiling") \
    X(NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID, 10, "a name expression is wrong")                     \
    X(NVRTC_ERROR_INTERNAL_ERROR, 11, "the compiler failed within")                                \
    X(NVRTC_ERROR_TIME_FILE_WRITE_FAILED, 12, "the file of timings could not be written")          \
    X(NVRTC_ERROR_NO_PCH_CREATE_ATTEMPTED, 13, "no precompiled header was attempted")              \
    X(NVRTC_ERROR_PCH_CREATE_HEAP_EXHAUSTED, 14, "the heap for precompiled headers is full")       \
    X(NVRTC_ERROR_PCH_CREATE, 15, "the precompiled header could not be made")                      \
    X(NVRTC_ERROR_CANCELLED, 16, "compiling was cancelled")                                        \
    X(NVRTC_ERROR_TIME_TRACE_FILE_WRITE_FAILED, 17, "the trace of timings could not be written")

#define PLAIT_CUBLAS_STATUSES(X)                                                                   \
    X(CUBLAS_STATUS_SUCCESS, 0, "no error")                                                        \
    X(CUBLAS_STATUS_NOT_INITIALIZED, 1, "the library could not start, or has no handle")           \
    X(CUBLAS_STATUS_ALLOC_FAILED, 3, "out of memory")                                              \
    X(CUBLAS_STATUS_INVALID_VALUE, 7, "an argument is wrong")                                      \
    X(CUBLAS_STATUS_ARCH_MISMATCH, 8, "the device lacks a feature")                                \
    X(CUBLAS_STATUS_MAPPING_ERROR, 11, "the device's memory could not be reached")                 \
    X(CUBLAS_STATUS_EXECUTION_FAILED, 13, "a kernel did not run")                                  \
    X(CUBLAS_STATUS_INTERNAL_ERROR, 14, "the library failed within")                               \
    X(CUBLAS_STATUS_NOT_SUPPORTED, 15, "the operation is not supported")                           \
    X(CUBLAS_STATUS_LICENSE_ERROR, 16, "a licence is missing")

#endif
