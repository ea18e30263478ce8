/* OpenBLAS. It keeps no state for its callers, so a handle is only its table of functions. */
#include "backend/blas.h"

#include "backend/cpu/blas_api.h"
#include "base/memory.h"

typedef struct functions {
    PLAIT_OPENBLAS_FUNCTIONS(PLAIT_FUNCTION_FIELD)
} functions;

static plait_library_search blas_search(void *context) {
    (void)context;
    static const char *const files[] = {"libopenblas.so.0", NULL};
    static const char *const folders[] = {"$CONDA_PREFIX/lib", NULL};
    return (plait_library_search){.variable = "PLAIT_OPENBLAS_LIBRARY",
                                  .files = files,
                                  .folders = folders,
                                  .remedy = "install OpenBLAS (Debian: libopenblas0)"};
}

static plait_status blas_open(void *context, void **handle) {
    static const char *const names[] = {PLAIT_OPENBLAS_FUNCTIONS(PLAIT_FUNCTION_NAME) NULL};
    plait_library_search search = blas_search(context);
    functions *call = plait_allocate(1, sizeof *call);
    plait_status status = call ? plait_library_load(&search, names, call) : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        *handle = call;
    else
        plait_free(call);
    return status;
}

static plait_status blas_multiply(void *handle, void *queue, const plait_blas_product *job) {
    (void)queue;
    const functions *call = handle;
    call->cblas_sgemm(
        PLAIT_CBLAS_ROW_MAJOR, job->transpose_a ? PLAIT_CBLAS_TRANSPOSED : PLAIT_CBLAS_AS_IS,
        PLAIT_CBLAS_AS_IS, job->rows, job->columns, job->depth, 1, job->a, job->a_pitch, job->b,
        job->b_pitch, job->accumulate ? 1 : 0, job->product, job->product_pitch);
    return PLAIT_OK;
}

const plait_blas_backend plait_cpu_blas = {
    .search = blas_search,
    .open = blas_open,
    .close = plait_free,
    .multiply = blas_multiply,
};
