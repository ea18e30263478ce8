/* Hearing of commands that end abnormally.
 *
 * OpenCL tells of that only through the command's own event. What clFinish and later commands then
 * do is the driver's choice, and may be to succeed. */
#include "backend/opencl/opencl.h"

/* Returns whether the command has ended, and then keeps any failure. Needs the lock. */
static bool settle(plait_opencl *self, void *event) {
    int state = 0;
    int result = self->call->clGetEventInfo(event, PLAIT_CL_EVENT_COMMAND_EXECUTION_STATUS,
                                            sizeof state, &state, NULL);
    if (result == 0 && state > PLAIT_CL_COMPLETE)
        return false;
    if (self->failure == 0)
        self->failure = result ? result : state;
    self->call->clReleaseEvent(event);
    return true;
}

static void sweep(plait_opencl *self) {
    int kept = 0;
    for (int i = 0; i < self->watched_count; i++)
        if (!settle(self, self->watched[i]))
            self->watched[kept++] = self->watched[i];
    self->watched_count = kept;
}

static void watch(plait_opencl *self, void *event) {
    plait_monitor_enter(&self->monitor);
    if (self->watched_count == PLAIT_OPENCL_WATCHED)
        sweep(self);
    if (self->watched_count < PLAIT_OPENCL_WATCHED) {
        self->watched[self->watched_count++] = event;
    } else {
        plait_monitor_leave(&self->monitor);
        self->call->clWaitForEvents(1, &event);
        plait_monitor_enter(&self->monitor);
        if (!settle(self, event))
            self->call->clReleaseEvent(event);
    }
    plait_monitor_leave(&self->monitor);
}

plait_status plait_opencl_submit(plait_opencl *self, void *queue, int result, void *event,
                                 const char *action) {
    if (result == 0) {
        result = self->call->clFlush(queue);
        watch(self, event);
    }
    return plait_opencl_check(result, action);
}

plait_status plait_opencl_review(plait_opencl *self, int result, const char *action) {
    plait_monitor_enter(&self->monitor);
    sweep(self);
    int failure = self->failure;
    plait_monitor_leave(&self->monitor);
    if (result == 0 && failure != 0)
        return PLAIT_FAIL(PLAIT_ERROR_DEVICE,
                          "OpenCL cannot %s: a command was terminated (error %d)", action, failure);
    return plait_opencl_check(result, action);
}
