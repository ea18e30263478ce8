/* Targets, and the devices that they offer.
 *
 * Drivers are loaded when a target is first asked for, so a program starts on a machine that has
 * none. Every function here is thread-safe. */
#ifndef PLAIT_DEVICE_H
#define PLAIT_DEVICE_H

#include <plait/status.h>

typedef enum plait_target {
    PLAIT_TARGET_CPU = 0,
    PLAIT_TARGET_CUDA = 1,
    PLAIT_TARGET_HIP = 2,
    PLAIT_TARGET_OPENCL = 3,
    PLAIT_TARGET_WEBGPU = 4,
} plait_target;

/* "cpu", "cuda", "hip", "opencl" or "webgpu"; NULL for any other value. */
PLAIT_API const char *plait_target_name(plait_target target);

/* The target of that name, in any letter case; "wgpu" is WebGPU. The error lists the names. */
PLAIT_API plait_status plait_target_parse(const char *name, plait_target *target);

/* The CPU's vector instructions. The best that the processor has is used, unless PLAIT_ISA
 * (avx512, avx2, neon or baseline) caps it. */
typedef enum plait_isa {
    PLAIT_ISA_BASELINE = 0,
    PLAIT_ISA_NEON = 1,
    PLAIT_ISA_AVX2 = 2,   /* with FMA */
    PLAIT_ISA_AVX512 = 3, /* F, BW, DQ and VL */
} plait_isa;

/* The name that PLAIT_ISA takes; NULL for any other value. */
PLAIT_API const char *plait_isa_name(plait_isa isa);

/* Facts about a device. The library owns this struct and may append fields. No string is NULL. */
typedef struct plait_device_info {
    const char *id; /* what plait_device_open takes: "cpu", "cuda:0" */
    plait_target target;
    const char *name;
    const char *driver;        /* its version, in the vendor's words */
    bool usable;               /* if not, `reason` says why and what to do */
    const char *reason;        /* also says why a usable device lacks `same_bytes`; else empty */
    bool same_bytes;           /* it rounds as every other such device does */
    bool gpu;                  /* false for the CPU, and for a GPU interface that runs on it */
    uint64_t memory_bytes;     /* 0 where the driver does not say */
    uint64_t max_buffer_bytes; /* a larger buffer is held in pieces, and is slower to use */
    plait_isa isa;             /* the CPU target only */
    int threads;               /* the CPU target only */
    int subgroup_size;         /* the value of SUBGROUP_SIZE in its kernels */
} plait_device_info;

typedef struct plait_device_list plait_device_list;

/* Lists every device of every target. A target without one gets a single entry that is not
 * usable, whose id is the target's name. */
PLAIT_API plait_status plait_device_list_create(plait_device_list **list);
PLAIT_API size_t plait_device_list_count(const plait_device_list *list);

/* Valid as long as the list; NULL past its end. */
PLAIT_API const plait_device_info *plait_device_list_get(const plait_device_list *list,
                                                         size_t index);
PLAIT_API void plait_device_list_release(plait_device_list *list);

typedef struct plait_device_options {
    size_t size;
    int threads; /* of the CPU target; 0: as many as affinity and the cgroup's quota allow */
} plait_device_options;

#define PLAIT_DEVICE_OPTIONS(...) PLAIT_SIZED(plait_device_options, __VA_ARGS__)

typedef struct plait_device plait_device;

/* Opens "TARGET", "TARGET:INDEX" or "auto": the best usable device, and never a GPU interface
 * that runs on the CPU. NULL means PLAIT_DEVICE, or "auto" without it. `options` may be NULL.
 *
 * A malformed id is PLAIT_ERROR_ARGUMENT; a device that is absent or not usable is
 * PLAIT_ERROR_UNAVAILABLE. */
PLAIT_API plait_status plait_device_open(const char *id, const plait_device_options *options,
                                         plait_device **device);

/* Suggests the id to open for work that would take one CPU thread `seconds`. It is "cpu" if `id`
 * stands for "auto" and `threads` threads (0: all) would finish in about the time that a GPU takes
 * to start. Otherwise it is `id`, which may be NULL. It loads no driver. */
PLAIT_API const char *plait_device_suggest(const char *id, double seconds, int threads);

/* Valid as long as the device. */
PLAIT_API const plait_device_info *plait_device_describe(const plait_device *device);

/* Takes another reference and returns `device`. Buffers, streams and kernels hold their own. */
PLAIT_API plait_device *plait_device_retain(plait_device *device);
PLAIT_API void plait_device_release(plait_device *device);

#endif
