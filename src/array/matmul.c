#include <plait/matmul.h>

#include <plait/kernel.h>

#include "array/matmul.plk.h"
#include "array/matmul_vector.h"
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"

#include <inttypes.h>

enum {
    KERNEL_SQUARE = 128 /* SQUARE in matmul.plk */
};

struct plait_matmul {
    plait_device *device;
    plait_kernel *kernel; /* NULL on the CPU */
};

plait_status plait_matmul_create(plait_device *device, plait_matmul **matmul) {
    if (matmul)
        *matmul = NULL;
    if (!device || !matmul)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_matmul_create was given NULL");
    plait_kernel *kernel = NULL;
    if (plait_device_describe(device)->target != PLAIT_TARGET_CPU)
        PLAIT_TRY(plait_kernel_create(device, matmul_source, "matmul",
                                      PLAIT_KERNEL_OPTIONS(.file_name = "matmul.plk"), &kernel));
    *matmul = plait_allocate(1, sizeof **matmul);
    if (!*matmul) {
        plait_kernel_release(kernel);
        return PLAIT_ERROR_MEMORY;
    }
    **matmul = (plait_matmul){plait_device_retain(device), kernel};
    return PLAIT_OK;
}

void plait_matmul_release(plait_matmul *matmul) {
    if (!matmul)
        return;
    plait_kernel_release(matmul->kernel);
    plait_device_release(matmul->device);
    plait_free(matmul);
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

static bool overlap(plait_span a, plait_span b) {
    return a.buffer == b.buffer &&
           plait_max(a.first, b.first) < plait_min(a.first + a.count, b.first + b.count);
}

static plait_status find_shape(plait_matrix product, plait_matrix a, plait_matrix b,
                               const plait_matmul_options *options, plait_matmul_shape *shape) {
    int64_t rows = options->transpose_a ? a.columns : a.rows;
    int64_t depth = options->transpose_a ? a.rows : a.columns;
    if (depth != b.rows || rows != product.rows || b.columns != product.columns)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "%" PRId64 " x %" PRId64 " times %" PRId64 " x %" PRId64
                          " does not make %" PRId64 " x %" PRId64,
                          rows, depth, b.rows, b.columns, product.rows, product.columns);
    if (overlap(product.span, a.span) || overlap(product.span, b.span))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the product overlaps one of its factors");
    *shape = (plait_matmul_shape){
        .rows = (int32_t)rows,
        .columns = (int32_t)b.columns,
        .depth = (int32_t)depth,
        .a_row_step = options->transpose_a ? 1 : (int32_t)a.pitch,
        .a_depth_step = options->transpose_a ? (int32_t)a.pitch : 1,
        .b_pitch = (int32_t)b.pitch,
        .product_pitch = (int32_t)product.pitch,
        .accumulate = options->accumulate,
    };
    return PLAIT_OK;
}

plait_status plait_matmul_launch(const plait_matmul *matmul, plait_stream *stream,
                                 plait_matrix product, plait_matrix a, plait_matrix b,
                                 const plait_matmul_options *options) {
    if (!matmul || !stream || plait_stream_device(stream) != matmul->device)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "plait_matmul_launch needs an operation and a stream of one device");
    plait_matmul_options chosen = {0};
    plait_matmul_shape shape;
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, options));
    PLAIT_TRY(check_matrix(&product, "product", matmul->device));
    PLAIT_TRY(check_matrix(&a, "a", matmul->device));
    PLAIT_TRY(check_matrix(&b, "b", matmul->device));
    PLAIT_TRY(find_shape(product, a, b, &chosen, &shape));

    int square = matmul->kernel ? KERNEL_SQUARE : PLAIT_MATMUL_SQUARE;
    plait_grid grid = {plait_divide_up(shape.columns, square), plait_divide_up(shape.rows, square),
                       1};
    if (!matmul->kernel) {
        plait_matmul_job job = {plait_span_data(product.span), plait_span_data(a.span),
                                plait_span_data(b.span), shape};
        plait_isa isa = plait_device_describe(matmul->device)->isa;
        return plait_stream_for_each(stream, grid.x * grid.y,
                                     PLAIT_VECTOR_PICK(plait_matmul_square, isa), &job);
    }
    plait_argument arguments[] = {plait_argument_span(product.span), plait_argument_span(a.span),
                                  plait_argument_span(b.span),
                                  plait_argument_struct(&shape, sizeof shape)};
    return plait_kernel_launch(matmul->kernel, stream, grid, arguments, PLAIT_COUNT(arguments));
}
