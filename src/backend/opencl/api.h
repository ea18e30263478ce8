/* The part of OpenCL 1.2 that is used, declared here so that building needs no SDK. A test compares
 * it with Khronos's header. */
#ifndef PLAIT_BACKEND_OPENCL_API_H
#define PLAIT_BACKEND_OPENCL_API_H

#include <stddef.h>
#include <stdint.h>

/* X(result, name, parameters). Handles and callbacks are `void *`. */
#define PLAIT_OPENCL_FUNCTIONS(X)                                                                  \
    X(int, clGetPlatformIDs, (unsigned, void **, unsigned *))                                      \
    X(int, clGetPlatformInfo, (void *, unsigned, size_t, void *, size_t *))                        \
    X(int, clGetDeviceIDs, (void *, uint64_t, unsigned, void **, unsigned *))                      \
    X(int, clGetDeviceInfo, (void *, unsigned, size_t, void *, size_t *))                          \
    X(void *, clCreateContext, (const intptr_t *, unsigned, void *const *, void *, void *, int *)) \
    X(int, clReleaseContext, (void *))                                                             \
    X(void *, clCreateCommandQueue, (void *, void *, uint64_t, int *))                             \
    X(int, clReleaseCommandQueue, (void *))                                                        \
    X(int, clFlush, (void *))                                                                      \
    X(int, clFinish, (void *))                                                                     \
    X(void *, clCreateBuffer, (void *, uint64_t, size_t, void *, int *))                           \
    X(int, clReleaseMemObject, (void *))                                                           \
    X(void *, clEnqueueMapBuffer,                                                                  \
      (void *, void *, unsigned, uint64_t, size_t, size_t, PLAIT_OPENCL_EVENTS, int *))            \
    X(int, clEnqueueUnmapMemObject, (void *, void *, void *, PLAIT_OPENCL_EVENTS))                 \
    X(int, clEnqueueWriteBuffer,                                                                   \
      (void *, void *, unsigned, size_t, size_t, const void *, PLAIT_OPENCL_EVENTS))               \
    X(int, clEnqueueReadBuffer,                                                                    \
      (void *, void *, unsigned, size_t, size_t, void *, PLAIT_OPENCL_EVENTS))                     \
    X(int, clEnqueueCopyBuffer,                                                                    \
      (void *, void *, void *, size_t, size_t, size_t, PLAIT_OPENCL_EVENTS))                       \
    X(int, clEnqueueMarkerWithWaitList, (void *, PLAIT_OPENCL_EVENTS))                             \
    X(int, clEnqueueBarrierWithWaitList, (void *, PLAIT_OPENCL_EVENTS))                            \
    X(int, clWaitForEvents, (unsigned, void *const *))                                             \
    X(int, clGetEventInfo, (void *, unsigned, size_t, void *, size_t *))                           \
    X(int, clReleaseEvent, (void *))                                                               \
    X(void *, clCreateProgramWithSource, (void *, unsigned, const char **, const size_t *, int *)) \
    X(void *, clCreateProgramWithBinary,                                                           \
      (void *, unsigned, void *const *, const size_t *, const unsigned char **, int *, int *))     \
    X(int, clBuildProgram, (void *, unsigned, void *const *, const char *, void *, void *))        \
    X(int, clGetProgramInfo, (void *, unsigned, size_t, void *, size_t *))                         \
    X(int, clGetProgramBuildInfo, (void *, void *, unsigned, size_t, void *, size_t *))            \
    X(int, clReleaseProgram, (void *))                                                             \
    X(void *, clCreateKernel, (void *, const char *, int *))                                       \
    X(int, clSetKernelArg, (void *, unsigned, size_t, const void *))                               \
    X(int, clReleaseKernel, (void *))                                                              \
    X(int, clEnqueueNDRangeKernel,                                                                 \
      (void *, void *, unsigned, const size_t *, const size_t *, const size_t *,                   \
       PLAIT_OPENCL_EVENTS))

/* What every queued command ends with: the events to wait for, and where to put its own. */
#define PLAIT_OPENCL_EVENTS unsigned, void *const *, void **

/* X(name, value). Ours are PLAIT_CL_... */
#define PLAIT_OPENCL_CONSTANTS(X)                                                                  \
    X(MEM_OBJECT_ALLOCATION_FAILURE, -4)                                                           \
    X(OUT_OF_RESOURCES, -5)                                                                        \
    X(OUT_OF_HOST_MEMORY, -6)                                                                      \
    X(BUILD_PROGRAM_FAILURE, -11)                                                                  \
    X(INVALID_BUFFER_SIZE, -61)                                                                    \
    X(PLATFORM_VERSION, 0x0901)                                                                    \
    X(CONTEXT_PLATFORM, 0x1084)                                                                    \
    X(DEVICE_TYPE, 0x1000)                                                                         \
    X(DEVICE_MAX_WORK_GROUP_SIZE, 0x1004)                                                          \
    X(DEVICE_MAX_MEM_ALLOC_SIZE, 0x1010)                                                           \
    X(DEVICE_SINGLE_FP_CONFIG, 0x101B)                                                             \
    X(DEVICE_GLOBAL_MEM_SIZE, 0x101F)                                                              \
    X(DEVICE_LOCAL_MEM_SIZE, 0x1023)                                                               \
    X(DEVICE_ENDIAN_LITTLE, 0x1026)                                                                \
    X(DEVICE_COMPILER_AVAILABLE, 0x1028)                                                           \
    X(DEVICE_NAME, 0x102B)                                                                         \
    X(DRIVER_VERSION, 0x102D)                                                                      \
    X(DEVICE_VERSION, 0x102F)                                                                      \
    X(DEVICE_HOST_UNIFIED_MEMORY, 0x1035)                                                          \
    X(DEVICE_TYPE_CPU, 2)                                                                          \
    X(DEVICE_TYPE_GPU, 4)                                                                          \
    X(DEVICE_TYPE_ACCELERATOR, 8)                                                                  \
    X(FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, 128)                                                       \
    X(MEM_READ_WRITE, 1)                                                                           \
    X(MEM_ALLOC_HOST_PTR, 16)                                                                      \
    X(MEM_USE_HOST_PTR, 8)                                                                         \
    X(MAP_READ, 1)                                                                                 \
    X(MAP_WRITE, 2)                                                                                \
    X(EVENT_COMMAND_EXECUTION_STATUS, 0x11D3)                                                      \
    X(COMPLETE, 0)                                                                                 \
    X(PROGRAM_BINARY_SIZES, 0x1165)                                                                \
    X(PROGRAM_BINARIES, 0x1166)                                                                    \
    X(PROGRAM_BUILD_LOG, 0x1183)

#define PLAIT_OPENCL_CONSTANT(name, value) PLAIT_CL_##name = (value),

enum {
    PLAIT_OPENCL_CONSTANTS(PLAIT_OPENCL_CONSTANT)
};

#endif
