/* cuBLAS and hipBLAS. */
#include "backend/blas.h"

#include <plait/cuda.h>

#include "backend/cuda/blas_api.h"
#include "backend/cuda/session.h"
#include "base/memory.h"

#define CONSTANT_FIELD(name, cuda_value, hip_value, suffix) int name;
#define CUDA_VALUE(name, cuda_value, hip_value, suffix) cuda_value,
#define HIP_VALUE(name, cuda_value, hip_value, suffix) hip_value,

typedef struct vendor {
    const char *const *symbols, *const *optional_symbols;
    PLAIT_CUDA_BLAS_CONSTANTS(CONSTANT_FIELD)
} vendor;

static const vendor cublas = {(const char *const[]){PLAIT_CUDA_BLAS(PLAIT_CUDA_NAME)
                                                        PLAIT_CUBLAS_EXTRAS(PLAIT_CUDA_NAME) NULL},
                              NULL, PLAIT_CUDA_BLAS_CONSTANTS(CUDA_VALUE)};

static const vendor hipblas = {(const char *const[]){PLAIT_CUDA_BLAS(PLAIT_HIP_NAME) NULL},
                               (const char *const[]){PLAIT_CUBLAS_EXTRAS(PLAIT_HIP_NAME) NULL},
                               PLAIT_CUDA_BLAS_CONSTANTS(HIP_VALUE)};

typedef struct blas {
    const session *session;
    const vendor *vendor;
    struct {
        PLAIT_CUDA_BLAS(PLAIT_CUDA_FIELD)
        PLAIT_CUBLAS_EXTRAS(PLAIT_CUDA_FIELD)
    } call;
    void *native;
} blas;

/* Where to find the BLAS. Like the compiler, it must not be newer than the driver and the device
 * support. */
static plait_library_search blas_search(void *context) {
    static const char *const cuda_files[] = {"libcublas.so.13", "libcublas.so.12",
                                             "libcublas.so.11", NULL};
    static const char *const rocm_7[] = {"libhipblas.so.3", NULL};
    static const char *const rocm_6[] = {"libhipblas.so.2", NULL};
    const plait_cuda_compiler *compiler = &((const session *)context)->compiler;
    int newest = compiler->newest;
    if (compiler->target == PLAIT_TARGET_HIP)
        return (plait_library_search){.variable = "PLAIT_HIPBLAS_LIBRARY",
                                      .files = newest >= 7 ? rocm_7 : rocm_6,
                                      .folders = plait_rocm_folders,
                                      .remedy = "install ROCm's hipblas"};
    return (plait_library_search){
        .variable = "PLAIT_CUBLAS_LIBRARY",
        .files = cuda_files + (newest < 13) + (newest < 12),
        .folders = plait_cuda_folders,
        .remedy = "install the CUDA toolkit, or the nvidia-cublas wheel that suits the driver"};
}

static plait_status finish_call(const blas *self, void *previous, int result, const char *action) {
    leave(self->session, previous, 0, NULL);
    if (result == 0)
        return PLAIT_OK;
    plait_status status =
        result == self->vendor->out_of_memory ? PLAIT_ERROR_MEMORY : PLAIT_ERROR_DEVICE;
    if (self->vendor == &hipblas)
        return PLAIT_FAIL(status, "hipBLAS cannot %s (error %d)", action, result);
    return PLAIT_FAIL(status, "cuBLAS cannot %s: %s (error %d)", action,
                      plait_cuda_status_describe(PLAIT_CUDA_LIBRARY_CUBLAS, result).description,
                      result);
}

static plait_status start(blas *self, void *context) {
    self->session = context;
    self->vendor = self->session->compiler.target == PLAIT_TARGET_HIP ? &hipblas : &cublas;
    plait_library_search search = blas_search(context);
    PLAIT_TRY(plait_library_load(&search, self->vendor->symbols, &self->call));
    if (self->vendor->optional_symbols)
        plait_library_load(&search, self->vendor->optional_symbols, &self->call.set_math_mode);
    void *previous = enter(self->session);
    return finish_call(self, previous, self->call.create(&self->native), "make a handle");
}

static plait_status blas_open(void *context, void **handle) {
    blas *self = plait_allocate(1, sizeof *self);
    plait_status status = self ? start(self, context) : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        *handle = self;
    else
        plait_free(self);
    return status;
}

static void blas_close(void *handle) {
    blas *self = handle;
    dispose(self->session, self->call.destroy, self->native);
    plait_free(self);
}

/* Sets the handle's stream and restores its modes, which a user of the native handle may have
 * changed. */
static int reset(const blas *self, void *queue) {
    int result = self->call.set_stream(self->native, queue);
    if (result == 0)
        result = self->call.set_pointer_mode(self->native, self->vendor->host_pointers);
    if (result == 0 && self->call.set_math_mode)
        result = self->call.set_math_mode(self->native, PLAIT_CUBLAS_DEFAULT_MATH);
    return result;
}

static plait_status blas_expose(void *handle, void *queue, void **native) {
    const blas *self = handle;
    void *previous = enter(self->session);
    PLAIT_TRY(finish_call(self, previous, reset(self, queue), "set up a handle"));
    *native = self->native;
    return PLAIT_OK;
}

/* These libraries are column-major, so they see each of our matrices as its transpose. They are
 * asked for the transposed product, which is b's transpose times a's. */
static plait_status blas_multiply(void *handle, void *queue, const plait_blas_product *job) {
    const blas *self = handle;
    const float one = 1, kept = job->accumulate ? 1 : 0;
    int as_is = self->vendor->as_is, a_form = job->transpose_a ? self->vendor->transposed : as_is;
    void *previous = enter(self->session);
    int result = reset(self, queue);
    if (result == 0)
        result = self->call.multiply(self->native, as_is, a_form, job->columns, job->rows,
                                     job->depth, &one, job->b, job->b_pitch, job->a, job->a_pitch,
                                     &kept, job->product, job->product_pitch);
    return finish_call(self, previous, result, "multiply");
}

const plait_blas_backend plait_cuda_blas = {
    .search = blas_search,
    .open = blas_open,
    .close = blas_close,
    .expose = blas_expose,
    .multiply = blas_multiply,
};
