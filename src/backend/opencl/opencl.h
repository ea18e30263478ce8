/* What the files of the OpenCL back end share. */
#ifndef PLAIT_BACKEND_OPENCL_OPENCL_H
#define PLAIT_BACKEND_OPENCL_OPENCL_H

#include "backend/backend.h"
#include "backend/opencl/api.h"
#include "base/library.h"
#include "base/thread.h"

typedef struct plait_opencl_functions {
    PLAIT_OPENCL_FUNCTIONS(PLAIT_FUNCTION_FIELD)
} plait_opencl_functions;

enum {
    PLAIT_OPENCL_WATCHED = 2048 /* commands under way, beyond which queuing one waits for it */
};

/* The context. */
typedef struct plait_opencl {
    const plait_opencl_functions *call;
    const plait_device_facts *facts;
    const char *build_options;
    void *device, *context;
    void *chores; /* a queue for setting memory up and taking it down */

    plait_monitor monitor;               /* guards the rest */
    void *watched[PLAIT_OPENCL_WATCHED]; /* events */
    int watched_count;
    int failure; /* of the first command that was terminated, after which no result is trusted */
} plait_opencl;

/* Turns the driver's result into a status. `action` completes "OpenCL cannot ...". */
plait_status plait_opencl_check(int result, const char *action);

/* In watch.c: the same for a command that was put in a queue. It sends that on to the device, and
 * takes over its event. */
plait_status plait_opencl_submit(plait_opencl *self, void *queue, int result, void *event,
                                 const char *action);

/* The same for a wait on the host, which also fails if any command has been terminated. */
plait_status plait_opencl_review(plait_opencl *self, int result, const char *action);

/* The table's slots: in device.c, */
plait_status plait_opencl_count(plait_target target, int *count);
plait_status plait_opencl_describe(plait_device_facts *facts);
plait_status plait_opencl_open(const plait_device_facts *facts, void **context);
void plait_opencl_close(void *context);

/* and in kernel.c. */
plait_status plait_opencl_compile(void *context, const plait_text *text, plait_text *binary);
plait_status plait_opencl_load(void *context, const plait_program *program,
                               const plait_text *binary, void **kernel);
void plait_opencl_unload(void *context, void *kernel);
plait_status plait_opencl_launch(void *context, void *queue, void *kernel,
                                 const plait_launch *launch);

#endif
