/* A routine: one computation in its two forms, vector code for the CPU and a kernel for every other
 * device. Both take the same spans and parameter struct, and give the same bytes. */
#ifndef PLAIT_DSP_ROUTINE_H
#define PLAIT_DSP_ROUTINE_H

#include <plait/kernel.h>

#include "base/dispatch.h"

enum {
    PLAIT_ROUTINE_SPANS = 5
};

typedef struct plait_routine_source {
    plait_task *task; /* the vector code, built for the device's instruction set */
    const char *text, *file_name, *kernel_name;
    const plait_constant *constants;
    size_t constant_count;
} plait_routine_source;

/* Zeroed, it is unused. */
typedef struct plait_routine {
    plait_task *task;
    plait_kernel *kernel;
} plait_routine;

/* One launch. The kernel takes the spans in order, and then the parameter struct by value. */
typedef struct plait_routine_call {
    plait_span spans[PLAIT_ROUTINE_SPANS]; /* up to the first without a buffer */
    const void *params;
    size_t params_size;
    int64_t items; /* the kernel's work items, in one dimension */
    int64_t tasks; /* the vector code's tasks */
} plait_routine_call;

/* The context of the vector code's tasks. */
typedef struct plait_routine_job {
    void *data[PLAIT_ROUTINE_SPANS];
    const void *params;
} plait_routine_job;

plait_isa plait_routine_isa(const plait_device *device);

/* Whether a kernel should unroll thousands of operations. That pays only on a GPU, and WebGPU's
 * drivers take many seconds to compile it. */
bool plait_routine_unrolls_far(const plait_device *device);

/* Compiles the kernel, unless the device is a CPU. The device caches and owns it, so a routine
 * needs no release. */
plait_status plait_routine_make(plait_routine *routine, plait_device *device,
                                const plait_routine_source *source);
plait_status plait_routine_launch(const plait_routine *routine, plait_stream *stream,
                                  const plait_routine_call *call);

/* Fails unless a caller's span is so many values of that type, on that device. */
plait_status plait_span_require(plait_span span, const char *name, const plait_device *device,
                                plait_dtype dtype, int64_t count);

/* Creates a buffer on the stream's device with these values, and waits for the copy. */
plait_status plait_upload(plait_stream *stream, plait_dtype dtype, const void *values,
                          int64_t count, plait_buffer **buffer);

#endif
