/* CUDA's versions, features and statuses, for programs that also call CUDA themselves. None of this
 * needs NVIDIA's headers, and all of it is thread-safe. */
#ifndef PLAIT_CUDA_H
#define PLAIT_CUDA_H

#include <plait/device.h>

/* Of a driver or a toolkit, or the compute capability of a device. */
typedef struct plait_cuda_version {
    int major, minor;
} plait_cuda_version;

/* From the number that CUDA_VERSION and cuDriverGetVersion give: 12040 is 12.4. */
PLAIT_API plait_cuda_version plait_cuda_version_decode(int number);

/* Negative, zero or positive, as `a` is older than, the same as or newer than `b`. */
PLAIT_API int plait_cuda_version_compare(plait_cuda_version a, plait_cuda_version b);
PLAIT_API bool plait_cuda_version_at_least(plait_cuda_version version, int major, int minor);

typedef struct plait_cuda_version_text {
    char text[24];
} plait_cuda_version_text;

/* "12.4". */
PLAIT_API plait_cuda_version_text plait_cuda_version_format(plait_cuda_version version);

/* The newest CUDA that the driver supports. Without a driver and a GPU, PLAIT_ERROR_UNAVAILABLE. */
PLAIT_API plait_status plait_cuda_driver_version(plait_cuda_version *version);

/* A device of another target is PLAIT_ERROR_UNSUPPORTED. */
PLAIT_API plait_status plait_cuda_capability(const plait_device *device,
                                             plait_cuda_version *capability);

typedef enum plait_cuda_feature {
    PLAIT_CUDA_MANAGED_MEMORY = 0,
    PLAIT_CUDA_COOPERATIVE_LAUNCH = 1,
    PLAIT_CUDA_GRAPHS = 2,
    PLAIT_CUDA_VIRTUAL_MEMORY = 3,
    PLAIT_CUDA_STREAM_ORDERED_ALLOCATION = 4,
    PLAIT_CUDA_CLUSTER_LAUNCH = 5,
    PLAIT_CUDA_TENSOR_MAPS = 6,
    PLAIT_CUDA_LIBRARY_LOADING = 7,
    PLAIT_CUDA_MULTICAST = 8,
    PLAIT_CUDA_CONDITIONAL_GRAPHS = 9,
    PLAIT_CUDA_GREEN_CONTEXTS = 10,
    PLAIT_CUDA_BATCHED_COPIES = 11,
} plait_cuda_feature;

/* "tensor maps"; NULL for any other value. */
PLAIT_API const char *plait_cuda_feature_name(plait_cuda_feature feature);

/* The first driver that has the feature's functions; 0.0 for any other value. */
PLAIT_API plait_cuda_version plait_cuda_feature_since(plait_cuda_feature feature);

/* Whether both the driver and the device have a feature. If not, this is PLAIT_ERROR_UNSUPPORTED,
 * and the message says which of them lacks it. */
PLAIT_API plait_status plait_cuda_feature_check(const plait_device *device,
                                                plait_cuda_feature feature);

typedef enum plait_cuda_library {
    PLAIT_CUDA_LIBRARY_DRIVER = 0, /* CUresult */
    PLAIT_CUDA_LIBRARY_NVRTC = 1,  /* nvrtcResult */
    PLAIT_CUDA_LIBRARY_CUBLAS = 2, /* cublasStatus_t */
} plait_cuda_library;

/* No string is NULL, and each lasts as long as the process. */
typedef struct plait_cuda_status {
    int code;
    const char *library;     /* "CUDA", "NVRTC" or "cuBLAS" */
    const char *name;        /* "CUBLAS_STATUS_ALLOC_FAILED", or "unknown" */
    const char *description; /* a few words, or "unknown" */
} plait_cuda_status;

/* The driver is asked about its own codes, so without one they are unknown. NVRTC and cuBLAS are
 * not loaded. The thread's message is left alone. */
PLAIT_API plait_cuda_status plait_cuda_status_describe(plait_cuda_library library, int code);

#endif
