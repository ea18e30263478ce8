/* Disabling GPU drivers in a forked child. A driver's threads and memory do not survive a fork, so
 * a call into it may hang. */
#include "runtime/device.h"

#include "backend/blas.h"
#include "base/thread.h"

#include <stdatomic.h>

/* The functions below use none of their parameters. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters): they only refuse, or do nothing */

static plait_status refuse(void) {
    return PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE,
                      "this device was opened before a fork, and does not survive one: start this "
                      "process afresh, or use the CPU");
}

static plait_status allocate(void *context, plait_placement placement, size_t bytes,
                             plait_memory *memory) {
    return refuse();
}

static plait_status create(void *context, void **created) {
    return refuse();
}

static plait_status finish(void *context, void *queue) {
    return refuse();
}

static plait_status copy(void *context, void *queue, plait_region to, plait_region from) {
    return refuse();
}

static plait_status create_in_queue(void *context, void *queue, void **created) {
    return refuse();
}

static plait_status await(void *context, void *queue, void *mark) {
    return refuse();
}

static plait_status load(void *context, const plait_program *program, const plait_text *binary,
                         void **kernel) {
    return refuse();
}

static plait_status launch(void *context, void *queue, void *kernel, const plait_launch *given) {
    return refuse();
}

static plait_status multiply(void *handle, void *queue, const plait_blas_product *product) {
    return refuse();
}

static void leak_context(void *context) {
}
static void leak_memory(void *context, plait_memory memory) {
}
static void leak_sharing(void *context, const plait_sharing *sharing) {
}
static void leak_object(void *context, void *object) {
}

/* NOLINTEND(misc-unused-parameters) */

static struct {
    plait_backend backend;
    plait_blas_backend blas;
    atomic_bool in_use;
} tables[PLAIT_TARGET_COUNT];

static bool lost_driver;

/* Replaces a back end's functions with stubs. `count`, `describe` and `open` need none, since
 * plait_once_run fails in the child before they matter. */
static void disable(plait_backend *backend, plait_blas_backend *blas) {
    if (backend->blas)
        *blas = (plait_blas_backend){.search = backend->blas->search,
                                     .open = create,
                                     .close = leak_context,
                                     .expose = create_in_queue,
                                     .multiply = multiply};
    *backend = (plait_backend){.close = leak_context,
                               .allocate = allocate,
                               .deallocate = leak_memory,
                               .unshare = leak_sharing,
                               .create_queue = create,
                               .destroy_queue = leak_object,
                               .finish = finish,
                               .copy = copy,
                               .mark = create_in_queue,
                               .await = await,
                               .unmark = leak_object,
                               .load = load,
                               .unload = leak_object,
                               .launch = launch,
                               .blas = backend->blas ? blas : NULL};
}

static void disable_drivers(void) {
    for (int target = 0; target < PLAIT_TARGET_COUNT; target++)
        if (target != PLAIT_TARGET_CPU && tables[target].in_use) {
            disable(&tables[target].backend, &tables[target].blas);
            lost_driver = true;
        }
}

PLAIT_AT_LOAD static void watch_forks(void) {
    for (int target = 0; target < PLAIT_TARGET_COUNT; target++)
        tables[target].backend = *plait_target_backend((plait_target)target);
    plait_after_fork(disable_drivers);
}

const plait_backend *plait_fork_safe_backend(plait_target target) {
    tables[target].in_use = true;
    return &tables[target].backend;
}

bool plait_fork_lost_driver(void) {
    return lost_driver;
}
