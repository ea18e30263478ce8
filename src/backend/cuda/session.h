/* The back end's context, and how a call on it begins and ends. For this folder alone. */
#ifndef PLAIT_BACKEND_CUDA_SESSION_H
#define PLAIT_BACKEND_CUDA_SESSION_H

#include "backend/cuda/driver.h"

/* Work goes to the device's primary context, which other libraries in the process share. */
typedef struct session {
    const plait_cuda_driver *driver;
    plait_cuda_compiler compiler;
    int device;
    void *primary;
} session;

/* The driver acts on the calling thread's current context. Each call makes ours current and then
 * puts back the caller's. A failure to do so fails the call that follows. */
static inline void *enter(const session *self) {
    void *previous = NULL;
    self->driver->context_get(&previous);
    if (previous != self->primary)
        self->driver->context_set(self->primary);
    return previous;
}

static inline plait_status leave(const session *self, void *previous, int result,
                                 const char *action) {
    if (previous != self->primary)
        self->driver->context_set(previous);
    return plait_cuda_check(self->compiler.target, result, action);
}

static inline void dispose(const session *self, int (*release)(void *), void *object) {
    void *previous = enter(self);
    plait_cuda_ignore(self->compiler.target, release(object));
    leave(self, previous, 0, NULL);
}

#endif
