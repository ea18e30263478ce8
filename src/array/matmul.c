#include <plait/matmul.h>

#include <plait/pin.h>

#include "array/matmul.plk.h"
#include "array/matmul_tuning.h"
#include "array/matmul_vector.h"
#include "array/matmul_wide.plk.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "runtime/blas.h"
#include "runtime/buffer.h"
#include "runtime/pool/lender.h"

#include <inttypes.h>

enum {
    KERNEL_SQUARE = 128, /* SQUARE in both kernels */
    SQUARES_FOR_EACH_THREAD = 5
};

/* Makes one that holds no reference to the device. */
static plait_status make(plait_device *device, plait_matmul **matmul) {
    plait_kernel *kernel = NULL, *wide_kernel = NULL;
    const plait_device_info *info = plait_device_describe(device);
    if (info->target != PLAIT_TARGET_CPU)
        PLAIT_TRY(plait_device_kernel(device, matmul_source, "matmul",
                                      PLAIT_KERNEL_OPTIONS(.file_name = "matmul.plk"), &kernel));
    if (info->gpu && info->target != PLAIT_TARGET_WEBGPU) /* whose drivers take too long over it */
        PLAIT_TRY(plait_device_kernel(device, matmul_wide_source, "matmul_wide",
                                      PLAIT_KERNEL_OPTIONS(.file_name = "matmul_wide.plk"),
                                      &wide_kernel));
    *matmul = plait_allocate(1, sizeof **matmul);
    if (!*matmul)
        return PLAIT_ERROR_MEMORY;
    **matmul =
        (plait_matmul){device, kernel, wide_kernel, matmul_source, .monitor = PLAIT_MONITOR_INIT};
    return PLAIT_OK;
}

static void destroy(void *matmul) {
    plait_monitor_destroy(&((plait_matmul *)matmul)->monitor);
    plait_free(matmul);
}

plait_status plait_matmul_create(plait_device *device, plait_matmul **matmul) {
    if (matmul)
        *matmul = NULL;
    PLAIT_REQUIRE(device && matmul);
    PLAIT_TRY(make(device, matmul));
    plait_device_retain(device);
    return PLAIT_OK;
}

void plait_matmul_release(plait_matmul *matmul) {
    if (!matmul)
        return;
    plait_device *device = matmul->device;
    destroy(matmul);
    plait_device_release(device);
}

plait_status plait_device_matmul(plait_device *device, plait_matmul **matmul) {
    plait_digest key = plait_hash(__func__, sizeof __func__);
    *matmul = plait_memo_find(device, key);
    if (*matmul)
        return PLAIT_OK;
    PLAIT_TRY(make(device, matmul));
    void *kept = *matmul;
    plait_status status = plait_memo_keep(device, key, &kept, destroy);
    *matmul = kept;
    return status;
}

static bool is_index(int64_t value) {
    return value >= 0 && value <= INT32_MAX;
}

/* Fills in the pitch, and cuts the span down to what the matrix covers. */
static plait_status check_matrix(plait_matrix *matrix, const char *name, plait_device *device) {
    plait_span *span = &matrix->span;
    if (!span->buffer || plait_buffer_device(span->buffer) != device ||
        plait_buffer_dtype(span->buffer) != PLAIT_FLOAT32)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "matrix `%s` is not in a float32 buffer of the stream's device", name);
    if (span->buffer->pieces[0].host && device->facts.target != PLAIT_TARGET_CPU)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "matrix `%s` is on the host: copy it to a buffer on the device", name);
    if (matrix->pitch == 0)
        matrix->pitch = matrix->columns;
    if (!is_index(matrix->rows) || !is_index(matrix->columns) || !is_index(matrix->pitch) ||
        matrix->pitch < matrix->columns)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "matrix `%s` cannot be %" PRId64 " x %" PRId64 " with pitch %" PRId64,
                          name, matrix->rows, matrix->columns, matrix->pitch);
    int64_t extent = matrix->rows ? (matrix->rows - 1) * matrix->pitch + matrix->columns : 0;
    if (!is_index(extent))
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "matrix `%s` covers 2^31 values or more", name);
    if (extent > span->count || span->first < 0 ||
        span->first > plait_buffer_count(span->buffer) - extent)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "matrix `%s` covers %" PRId64 " values, more than its span holds", name,
                          extent);
    span->count = extent;
    return PLAIT_OK;
}

static plait_status check_shapes(const plait_matmul_task *task) {
    const plait_matrix *product = &task->product, *a = &task->a, *b = &task->b;
    int64_t rows = task->transpose_a ? a->columns : a->rows;
    if (task->depth != b->rows || rows != product->rows || b->columns != product->columns)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "%" PRId64 " x %" PRId64 " times %" PRId64 " x %" PRId64
                          " does not make %" PRId64 " x %" PRId64,
                          rows, task->depth, b->rows, b->columns, product->rows, product->columns);
    if (plait_spans_overlap(product->span, a->span) || plait_spans_overlap(product->span, b->span))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the product overlaps one of its factors");
    return PLAIT_OK;
}

/* Completes a task that holds the caller's three matrices. */
static plait_status check_task(const plait_matmul *matmul, const plait_stream *stream,
                               const plait_matmul_options *options, plait_matmul_task *task) {
    if (!matmul || !stream || stream->device != matmul->device)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a matrix product needs an operation and a stream of one device");
    plait_matmul_options chosen = {0};
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, options));
    PLAIT_TRY(check_matrix(&task->product, "product", matmul->device));
    PLAIT_TRY(check_matrix(&task->a, "a", matmul->device));
    PLAIT_TRY(check_matrix(&task->b, "b", matmul->device));
    task->transpose_a = chosen.transpose_a;
    task->accumulate = chosen.accumulate;
    task->depth = chosen.transpose_a ? task->a.rows : task->a.columns;
    return check_shapes(task);
}

/* Whether its rows can be taken four values at a time, the last four included. */
static bool has_aligned_fours(plait_matrix matrix) {
    plait_span span = matrix.span;
    return span.first % 4 == 0 && matrix.pitch % 4 == 0 &&
           span.first + plait_round_up(span.count, 4) <= plait_buffer_count(span.buffer);
}

static bool is_wide(const plait_matmul_task *task) {
    return !task->transpose_a && !task->accumulate && task->product.columns % 4 == 0 &&
           has_aligned_fours(task->product) && has_aligned_fours(task->a) &&
           has_aligned_fours(task->b);
}

static int64_t count_squares(plait_matmul_shape shape, int64_t side) {
    return plait_divide_up(shape.rows, side) * plait_divide_up(shape.columns, side);
}

static plait_status multiply_on_cpu(plait_stream *stream, const plait_matmul_task *task,
                                    plait_matmul_shape shape) {
    const plait_device_info *info = plait_device_describe(stream->device);
    bool few = count_squares(shape, PLAIT_MATMUL_SQUARE) <
               SQUARES_FOR_EACH_THREAD * (int64_t)(info->threads - 1);
    plait_matmul_job job = {plait_span_data(task->product.span), plait_span_data(task->a.span),
                            plait_span_data(task->b.span), shape,
                            .side = few ? PLAIT_MATMUL_SMALL_SQUARE : PLAIT_MATMUL_SQUARE};
    job.symmetric = task->transpose_a && !task->accumulate && job.a == job.b &&
                    task->a.pitch == task->b.pitch && shape.rows == shape.columns;
    return plait_stream_for_each(stream, count_squares(shape, job.side),
                                 PLAIT_VECTOR_PICK(plait_matmul_square, info->isa), &job);
}

plait_status plait_matmul_by_tiles(const plait_matmul *matmul, plait_stream *stream,
                                   const plait_matmul_task *task) {
    plait_span product = task->product.span, a = task->a.span, b = task->b.span;
    plait_matmul_shape shape = {
        .rows = (int32_t)task->product.rows,
        .columns = (int32_t)task->product.columns,
        .depth = (int32_t)task->depth,
        .a_row_step = task->transpose_a ? 1 : (int32_t)task->a.pitch,
        .a_depth_step = task->transpose_a ? (int32_t)task->a.pitch : 1,
        .b_pitch = (int32_t)task->b.pitch,
        .product_pitch = (int32_t)task->product.pitch,
        .accumulate = task->accumulate,
    };
    if (!matmul->kernel)
        return multiply_on_cpu(stream, task, shape);
    plait_grid grid = {plait_divide_up(shape.columns, KERNEL_SQUARE),
                       plait_divide_up(shape.rows, KERNEL_SQUARE), 1};
    plait_kernel *kernel =
        matmul->wide_kernel && is_wide(task) ? matmul->wide_kernel : matmul->kernel;
    plait_argument arguments[] = {plait_argument_span(product), plait_argument_span(a),
                                  plait_argument_span(b),
                                  plait_argument_struct(&shape, sizeof shape)};
    return plait_kernel_launch(kernel, stream, grid, arguments, PLAIT_COUNT(arguments));
}

/* A target that has a BLAS holds each buffer in one piece, whose handle is its address. */
static float *address_of(plait_matrix matrix) {
    plait_region region = plait_span_region(matrix.span, 0);
    return (float *)region.memory.handle + region.offset / sizeof(float);
}

plait_status plait_matmul_by_blas(void *handle, plait_stream *stream,
                                  const plait_matmul_task *task) {
    plait_blas_product product = {
        .product = address_of(task->product),
        .a = address_of(task->a),
        .b = address_of(task->b),
        .rows = (int)task->product.rows,
        .columns = (int)task->product.columns,
        .depth = (int)task->depth,
        .product_pitch = (int)task->product.pitch,
        .a_pitch = (int)task->a.pitch,
        .b_pitch = (int)task->b.pitch,
        .transpose_a = task->transpose_a,
        .accumulate = task->accumulate,
    };
    const plait_span spans[] = {task->product.span, task->a.span, task->b.span};
    return plait_blas_multiply(handle, stream, &product, spans);
}

static bool may_use_blas(const plait_matmul_task *task) {
    return !plait_pin_is_held() && task->product.rows && task->product.columns && task->depth;
}

plait_status plait_matmul_launch(const plait_matmul *matmul, plait_stream *stream,
                                 plait_matrix product, plait_matrix a, plait_matrix b,
                                 const plait_matmul_options *options) {
    plait_matmul_task task = {.product = product, .a = a, .b = b};
    PLAIT_TRY(check_task(matmul, stream, options, &task));
    bool by_blas = false;
    if (may_use_blas(&task))
        PLAIT_TRY(plait_matmul_prefers_blas((plait_matmul *)matmul, &task, &by_blas));
    return by_blas ? plait_matmul_by_blas(NULL, stream, &task)
                   : plait_matmul_by_tiles(matmul, stream, &task);
}

plait_status plait_matmul_launch_leased(const plait_matmul *matmul, plait_lease *lease,
                                        plait_matrix product, plait_matrix a, plait_matrix b,
                                        const plait_matmul_options *options) {
    PLAIT_REQUIRE(lease);
    plait_stream *stream = plait_lease_stream(lease);
    plait_matmul_task task = {.product = product, .a = a, .b = b};
    PLAIT_TRY(check_task(matmul, stream, options, &task));
    return lease->handle && may_use_blas(&task) ? plait_matmul_by_blas(lease->handle, stream, &task)
                                                : plait_matmul_by_tiles(matmul, stream, &task);
}
