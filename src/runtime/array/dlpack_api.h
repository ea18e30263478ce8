/* The part of DLPack 1.0 that is used, declared here so that building needs no copy of it. A test
 * compares it with DLPack's own header. */
#ifndef PLAIT_RUNTIME_ARRAY_DLPACK_API_H
#define PLAIT_RUNTIME_ARRAY_DLPACK_API_H

#include <plait/dlpack.h>

/* X(our name, value, DLPack's name). */
#define PLAIT_DL_CONSTANTS(X)                                                                      \
    X(MAJOR, 1, DLPACK_MAJOR_VERSION)                                                              \
    X(READ_ONLY, 1, DLPACK_FLAG_BITMASK_READ_ONLY)                                                 \
    X(CPU, 1, kDLCPU)                                                                              \
    X(CUDA, 2, kDLCUDA)                                                                            \
    X(CUDA_HOST, 3, kDLCUDAHost)                                                                   \
    X(OPENCL, 4, kDLOpenCL)                                                                        \
    X(ROCM, 10, kDLROCM)                                                                           \
    X(ROCM_HOST, 11, kDLROCMHost)                                                                  \
    X(CUDA_MANAGED, 13, kDLCUDAManaged)                                                            \
    X(WEBGPU, 15, kDLWebGPU)                                                                       \
    X(INT, 0, kDLInt)                                                                              \
    X(UINT, 1, kDLUInt)                                                                            \
    X(FLOAT, 2, kDLFloat)                                                                          \
    X(BFLOAT, 4, kDLBfloat)                                                                        \
    X(COMPLEX, 5, kDLComplex)                                                                      \
    X(BOOL, 6, kDLBool)

#define PLAIT_DL_CONSTANT(name, value, theirs) PLAIT_DL_##name = (value),

enum {
    PLAIT_DL_CONSTANTS(PLAIT_DL_CONSTANT)
};

typedef struct plait_dl_dtype {
    uint8_t code, bits;
    uint16_t lanes;
} plait_dl_dtype;

typedef struct plait_dl_tensor {
    void *data;
    plait_dlpack_device device;
    int32_t ndim;
    plait_dl_dtype dtype;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} plait_dl_tensor;

typedef struct plait_dl_versioned {
    struct {
        uint32_t major, minor;
    } version;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    plait_dl_tensor dl_tensor;
} plait_dl_versioned;

typedef struct plait_dl_legacy {
    plait_dl_tensor dl_tensor;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensor *self);
} plait_dl_legacy;

#endif
