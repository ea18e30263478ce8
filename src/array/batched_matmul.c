#include "array/batched_matmul.h"

#include "array/batched_matmul.plk.in.h"
#include "array/batched_matmul_vector.h"
#include "array/map.h"
#include "array/sgemm.h"
#include "base/integer.h"
#include "runtime/buffer.h"
#include "runtime/stream.h"

enum {
    OWN = 4, /* rows, and columns, that one work item computes */
    TASK_WORK = 1 << 20,
    LARGE_CPU_WORK = 1 << 14, /* multiply-adds from which a matrix gets its own sgemm call */
    LARGE_GPU_WORK = 1 << 27,
};

static void write_kernel(plait_kernel_text *source, const void *key) {
    plait_dtype dtype = ((const uint8_t *)key)[1];
    const char *const words[] = {"$VALUE", plait_number_type_of(dtype)->held, "$RESULT",
                                 plait_dtype_is_float(dtype) ? "fma(a, b, c)" : "a * b + c", NULL};
    plait_text_format(&source->text, "const int OWN = %d;\n", OWN);
    plait_kernel_text_expand(
        &source->text, "$VALUE multiply_add($VALUE a, $VALUE b, $VALUE c) { return $RESULT; }\n",
        words);
    plait_kernel_text_expand(&source->text, batched_matmul_source, words);
}

static plait_batched_matmul_job cut_job(plait_batched_matmul_job job, int64_t first,
                                        int64_t count) {
    plait_view_slice(&job.product, 0, first, count);
    plait_view_slice(&job.a, 0, first, count);
    plait_view_slice(&job.b, 0, first, count);
    return job;
}

/* Multiplies a stack of matrices with one generated kernel, in which each work item computes OWN by
 * OWN values. A stack too large for a kernel to index is halved recursively. */
static plait_status launch(plait_stream *stream, plait_batched_matmul_job job) {
    const int64_t *extents = job.product.extents;
    if (!plait_view_fits_kernel(&job.product) || !plait_view_fits_kernel(&job.a) ||
        !plait_view_fits_kernel(&job.b)) {
        if (extents[0] == 1)
            return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "a matrix is too large for %s",
                              stream->device->id);
        PLAIT_TRY(launch(stream, cut_job(job, 0, extents[0] / 2)));
        return launch(stream, cut_job(job, extents[0] / 2, extents[0] - extents[0] / 2));
    }
    const uint8_t key[] = {PLAIT_GENERATOR_PRODUCT, (uint8_t)job.product.dtype};
    void *kernel = NULL;
    PLAIT_TRY(plait_kernel_text_build(stream->device, write_kernel, key, sizeof key, &kernel));
    int32_t stack[] = {(int32_t)extents[0], (int32_t)extents[1],       (int32_t)job.a.extents[2],
                       (int32_t)extents[2], (int32_t)job.a.strides[0], (int32_t)job.b.strides[0]};
    plait_argument arguments[] = {plait_argument_bits(plait_view_span(&job.product)),
                                  plait_argument_bits(plait_view_span(&job.a)),
                                  plait_argument_bits(plait_view_span(&job.b)),
                                  plait_argument_struct(stack, sizeof stack)};
    int64_t items =
        extents[0] * plait_divide_up(extents[1], OWN) * plait_divide_up(extents[2], OWN);
    return plait_kernel_launch(kernel, stream, plait_kernel_cover(kernel, items, 1, 1), arguments,
                               PLAIT_COUNT(arguments));
}

static plait_matrix matrix_of(const plait_view *view) {
    return (plait_matrix){.span = plait_view_span(view),
                          .rows = view->extents[1],
                          .columns = view->extents[2],
                          .pitch = 0};
}

static plait_status launch_each(plait_stream *stream, const plait_batched_matmul_job *job) {
    plait_matmul *matmul = NULL;
    PLAIT_TRY(plait_device_matmul(stream->device, &matmul));
    for (int64_t layer = 0; layer < job->product.extents[0]; layer++) {
        plait_batched_matmul_job one = cut_job(*job, layer, 1);
        PLAIT_TRY(plait_matmul_launch(matmul, stream, matrix_of(&one.product), matrix_of(&one.a),
                                      matrix_of(&one.b), NULL));
    }
    return PLAIT_OK;
}

/* Chooses how to multiply a stack. Single or large float32 matrices get an sgemm call each. The
 * rest take one kernel on a GPU, or on the CPU tasks of about TASK_WORK multiply-adds. */
static plait_status multiply(plait_stream *stream, plait_batched_matmul_job job) {
    const int64_t *extents = job.product.extents;
    bool on_cpu = plait_device_is_cpu(stream->device);
    int64_t row_work = job.a.extents[2] * extents[2];
    bool large =
        extents[0] == 1 || extents[1] * row_work >= (on_cpu ? LARGE_CPU_WORK : LARGE_GPU_WORK);
    if (large && job.product.buffer->dtype == PLAIT_FLOAT32)
        return launch_each(stream, &job);
    if (!on_cpu)
        return launch(stream, job);
    job.rows = plait_round_up(plait_divide_up(TASK_WORK, row_work), OWN);
    return plait_stream_for_each(
        stream, plait_divide_up(extents[0] * extents[1], job.rows),
        PLAIT_VECTOR_PICK(plait_batched_matmul_rows, stream->device->facts.isa), &job);
}

static plait_shape shape_of(const plait_view *view) {
    plait_shape shape = {.rank = view->rank};
    for (int axis = 0; axis < view->rank; axis++)
        shape.extents[axis] = view->extents[axis];
    return shape;
}

static bool is_strided(const plait_view *view) {
    int64_t step = 1;
    for (int axis = view->rank - 1; axis >= 0; step *= view->extents[axis--])
        if (view->extents[axis] > 1 && view->strides[axis] != step)
            return true;
    return false;
}

/* Reshapes a contiguous view as (layers, rows, columns) of real values. If it holds only one
 * matrix, the first axis repeats that. */
static plait_view stack_of(const plait_view *view, int64_t layers, int64_t rows, int64_t columns) {
    int64_t step = plait_view_count(view) * (int64_t)plait_dtype_size(view->dtype) /
                   (int64_t)plait_dtype_size(plait_number_type_of(view->dtype)->part);
    return (plait_view){.buffer = view->buffer,
                        .offset = view->offset,
                        .dtype = plait_number_type_of(view->dtype)->part,
                        .rank = 3,
                        .extents = {layers, rows, columns},
                        .strides = {step > rows * columns ? rows * columns : 0, columns, 1}};
}

/* If a factor is one matrix that was broadcast, reduces its leading axes to extent 1. */
static void drop_repeats(plait_view *factor) {
    for (int axis = 0; axis < factor->rank - 2; axis++)
        if (factor->extents[axis] > 1 && factor->strides[axis] != 0)
            return;
    for (int axis = 0; axis < factor->rank - 2; axis++)
        factor->extents[axis] = 1;
}

/* Gives a contiguous view of the factor in `dtype`, copying it if needed. The caller releases its
 * buffer. */
static plait_status pack(plait_stream *stream, plait_view factor, plait_dtype dtype,
                         plait_view *packed) {
    drop_repeats(&factor);
    if (factor.dtype == dtype && !is_strided(&factor)) {
        *packed = factor;
        plait_buffer_retain(factor.buffer);
        return PLAIT_OK;
    }
    PLAIT_TRY(plait_view_create(stream->device, dtype, shape_of(&factor), packed));
    return plait_map_convert(stream, *packed, factor);
}

/* `pack` for a complex second factor: each row is followed by that row times i. The complex product
 * is then a real product, of the first factor's parts and these rows. */
static plait_status pack_complex(plait_stream *stream, plait_view factor, plait_dtype dtype,
                                 plait_view *packed) {
    drop_repeats(&factor);
    int last = factor.rank - 1;
    plait_shape shape = shape_of(&factor);
    shape.extents[last] *= 2;
    PLAIT_TRY(plait_view_create(stream->device, dtype, shape, packed));
    plait_view rows = *packed, times_i = *packed;
    plait_view_slice(&rows, last, 0, factor.extents[last]);
    plait_view_slice(&times_i, last, factor.extents[last], factor.extents[last]);
    PLAIT_TRY(plait_map_convert(stream, rows, factor));
    return plait_map_one(stream, times_i,
                         dtype == PLAIT_COMPLEX64 ? "complex64(x) * 1j" : "complex128(x) * 1j",
                         factor, (plait_operand){0});
}

plait_status plait_batched_matmul(plait_stream *stream, plait_view out, plait_view a,
                                  plait_view b) {
    if (plait_view_count(&out) == 0 || plait_view_count(&a) == 0)
        return plait_map_one(stream, out, "0", out, (plait_operand){0});
    plait_dtype dtype = plait_number_type_of(out.dtype)->widened;
    int64_t parts = plait_kind_of(dtype) == KIND_COMPLEX ? 2 : 1;
    int64_t rows = out.extents[out.rank - 2], columns = out.extents[out.rank - 1];
    int64_t depth = a.extents[a.rank - 1], layers = plait_view_count(&out) / rows / columns;

    plait_view of_a = {0}, of_b = {0}, widened = {0};
    plait_status status = pack(stream, a, dtype, &of_a);
    if (status == PLAIT_OK)
        status = (parts == 2 ? pack_complex : pack)(stream, b, dtype, &of_b);
    if (status == PLAIT_OK && dtype != out.dtype)
        status = plait_view_create(stream->device, dtype, shape_of(&out), &widened);
    if (status == PLAIT_OK)
        status = multiply(stream, (plait_batched_matmul_job){
                                      .product = stack_of(widened.buffer ? &widened : &out, layers,
                                                          rows, parts * columns),
                                      .a = stack_of(&of_a, layers, rows, parts * depth),
                                      .b = stack_of(&of_b, layers, parts * depth, parts * columns),
                                      .rows = 0});
    if (status == PLAIT_OK && widened.buffer)
        status = plait_map_convert(stream, out, widened);
    plait_buffer_release(of_a.buffer);
    plait_buffer_release(of_b.buffer);
    plait_buffer_release(widened.buffer);
    return status;
}
