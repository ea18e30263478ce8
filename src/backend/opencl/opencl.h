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
    PLAIT_OPENCL_WATCHED = 2048 /* pending commands tracked; beyond this, queuing one blocks */
};

/* The back end's context. */
typedef struct plait_opencl {
    const plait_opencl_functions *call;
    const plait_device_facts *facts;
    const char *build_options;
    void *device, *context;
    void *utility_queue; /* for mapping, unmapping and first touching memory */

    plait_monitor monitor;               /* guards the rest */
    void *watched[PLAIT_OPENCL_WATCHED]; /* the events of pending commands */
    int watched_count;
    int failure; /* the error of the first terminated command; every later wait fails */
} plait_opencl;

/* Turns the driver's result into a status. `action` completes "OpenCL cannot ...". */
plait_status plait_opencl_check(int result, const char *action);

/* plait_opencl_check for a command that was just queued. It also flushes the queue, and takes
 * ownership of the command's event to track it. */
plait_status plait_opencl_submit(plait_opencl *self, void *queue, int result, void *event,
                                 const char *action);

/* plait_opencl_check for a wait on the host. It also fails if any command has been terminated. */
plait_status plait_opencl_check_wait(plait_opencl *self, int result, const char *action);

/* The back end's functions in device.c */
plait_status plait_opencl_count(plait_target target, int *count);
plait_status plait_opencl_describe(plait_device_facts *facts);
plait_status plait_opencl_open(const plait_device_facts *facts, void **context);
void plait_opencl_close(void *context);

/* The back end's functions in kernel.c */
plait_status plait_opencl_compile(void *context, const plait_text *text, plait_text *binary);
plait_status plait_opencl_load(void *context, const plait_program *program,
                               const plait_text *binary, void **kernel);
void plait_opencl_unload(void *context, void *kernel);
plait_status plait_opencl_launch(void *context, void *queue, void *kernel,
                                 const plait_launch *launch);

#endif
