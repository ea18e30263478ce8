/* A mock of cuBLAS and hipBLAS. It queues its products on the mock driver, and aborts if a handle
 * moves to another stream, or is destroyed, while it has work pending. */
#include "mock.h"

#include "backend/cuda/blas_api.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALLOC_FAILED = 3,
    EXECUTION_FAILED = 13
};

typedef struct handle {
    void *stream;
    int pointer_mode, math_mode;
    atomic_int pending;
} handle;

typedef struct product {
    handle *owner;
    bool transpose_b, coarse;
    int rows, columns, depth, a_pitch, b_pitch, c_pitch;
    float alpha, beta, *c;
    const float *a, *b;
} product;

EXPORTED mock_blas_controls_type mock_blas_controls;

static void insist_idle(const handle *self) {
    if (self->pending > 0) {
        fprintf(stderr, "BLAS mock: a handle was taken from work that is not done\n");
        abort();
    }
}

static int create(void **made) {
    if (mock_blas_controls.creations_until_failure > 0 &&
        --mock_blas_controls.creations_until_failure == 0)
        return ALLOC_FAILED;
    mock_blas_controls.live_handles++;
    return (*made = calloc(1, sizeof(handle))) ? 0 : ALLOC_FAILED;
}

static int destroy(void *self) {
    insist_idle(self);
    free(self);
    mock_blas_controls.live_handles--;
    return 0;
}

static int set_stream(void *self, void *stream) {
    if (((handle *)self)->stream != stream)
        insist_idle(self);
    ((handle *)self)->stream = stream;
    return 0;
}

static int get_stream(void *self, void **stream) {
    *stream = ((handle *)self)->stream;
    return 0;
}

static int set_pointer_mode(void *self, int mode) {
    ((handle *)self)->pointer_mode = mode;
    return 0;
}

static int set_math_mode(void *self, int mode) {
    ((handle *)self)->math_mode = mode;
    return 0;
}

static float as_tf32(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    bits &= ~UINT32_C(0x1FFF);
    memcpy(&value, &bits, sizeof bits);
    return value;
}

/* Multiplies column-major matrices. It sums in descending order, so that its bytes differ from
 * those of Plait's own kernel. */
static void run_product(void *argument) {
    const product *job = argument;
    for (int i = 0; i < job->rows * job->columns; i++) {
        int row = i % job->rows, column = i / job->rows;
        float sum = 0, *result = &job->c[column * job->c_pitch + row];
        for (int k = job->depth - 1; k >= 0; k--) {
            float factor =
                job->b[job->transpose_b ? k * job->b_pitch + column : column * job->b_pitch + k];
            sum += job->a[k * job->a_pitch + row] * (job->coarse ? as_tf32(factor) : factor);
        }
        *result = job->alpha * sum + (job->beta != 0 ? job->beta * *result : 0);
    }
    job->owner->pending--;
}

static int multiply(void *opaque, int a_form, int b_form, int rows, int columns, int depth,
                    const float *alpha, const float *a, int a_pitch, const float *b, int b_pitch,
                    const float *beta, float *c, int c_pitch) {
    handle *self = opaque;
    product job = {.owner = self,
                   .transpose_b = b_form != a_form,
                   .coarse = self->math_mode || mock_blas_controls.uses_tf32,
                   .rows = rows,
                   .columns = columns,
                   .depth = depth,
                   .a_pitch = a_pitch,
                   .b_pitch = b_pitch,
                   .c_pitch = c_pitch,
                   .alpha = *alpha,
                   .beta = *beta,
                   .c = c,
                   .a = a,
                   .b = b};
    const mock_hooks_type *driver =
        dlsym(dlopen(getenv("PLAIT_CUDA_LIBRARY"), RTLD_NOW), "mock_hooks");
    mock_blas_controls.products++;
    self->pending++;
    if (!self->pointer_mode && driver->enqueue(self->stream, run_product, &job, sizeof job) == 0)
        return 0;
    self->pending--;
    return EXECUTION_FAILED;
}

PLAIT_CUDA_BLAS(EXPORT_FOR_BOTH)
PLAIT_CUBLAS_EXTRAS(EXPORT_FOR_BOTH)
EXPORT_FOR_BOTH(get_stream, cublasGetStream_v2, hipblasGetStream, (void *, void **))
