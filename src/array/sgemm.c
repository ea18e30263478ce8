/* The float32 matrix product of plait/matmul.h: Plait's tiled kernels, the vendor's BLAS, and
 * tuning between the two. batched_matmul.c serves the other types, and stacks of small matrices. */
#include "array/sgemm.h"
#include "array/sgemm.plk.h"
#include "array/sgemm_vector.h"
#include "array/sgemm_wide.plk.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "runtime/blas.h"
#include "runtime/buffer.h"
#include "runtime/pool/pool.h"

#include <plait/matmul.h>
#include <plait/pin.h>
#include <plait/tuner.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    KERNEL_SQUARE = 128, /* SQUARE in both kernels */
    BLOCKS_PER_THREAD = 5
};

/* A product whose arguments have been checked, with every pitch filled in. */
typedef struct sgemm_task {
    plait_matrix product, a, b;
    int64_t depth;
    bool transpose_a, accumulate;
} sgemm_task;

/* Creates a plait_matmul that holds no reference to its device. */
static plait_status make(plait_device *device, plait_matmul **matmul) {
    plait_kernel *kernel = NULL, *wide_kernel = NULL;
    const plait_device_info *info = plait_device_describe(device);
    if (info->target != PLAIT_TARGET_CPU)
        PLAIT_TRY(plait_device_kernel(device, sgemm_source, "matmul",
                                      PLAIT_KERNEL_OPTIONS(.file_name = "sgemm.plk"), &kernel));
    if (info->gpu && info->target != PLAIT_TARGET_WEBGPU) /* WebGPU compiles it too slowly */
        PLAIT_TRY(plait_device_kernel(device, sgemm_wide_source, "matmul_wide",
                                      PLAIT_KERNEL_OPTIONS(.file_name = "sgemm_wide.plk"),
                                      &wide_kernel));
    *matmul = plait_allocate(1, sizeof **matmul);
    if (!*matmul)
        return PLAIT_ERROR_MEMORY;
    **matmul = (plait_matmul){.device = device,
                              .kernel = kernel,
                              .wide_kernel = wide_kernel,
                              .source = sgemm_source,
                              .monitor = PLAIT_MONITOR_INIT};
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
    *matmul = plait_kernel_cache_find(device, key);
    if (*matmul)
        return PLAIT_OK;
    PLAIT_TRY(make(device, matmul));
    void *kept = *matmul;
    plait_status status = plait_kernel_cache_insert(device, key, &kept, destroy);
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

static plait_status check_shapes(const sgemm_task *task) {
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

/* Checks a task that holds the caller's three matrices, and fills in its other fields. */
static plait_status check_task(const plait_matmul *matmul, const plait_stream *stream,
                               const plait_matmul_options *options, sgemm_task *task) {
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

/* Whether a matrix's rows can be accessed as aligned vectors of four, even at the buffer's end. */
static bool has_aligned_fours(plait_matrix matrix) {
    plait_span span = matrix.span;
    return span.first % 4 == 0 && matrix.pitch % 4 == 0 &&
           span.first + plait_round_up(span.count, 4) <= plait_buffer_count(span.buffer);
}

static bool is_wide(const sgemm_task *task) {
    return !task->transpose_a && !task->accumulate && task->product.columns % 4 == 0 &&
           has_aligned_fours(task->product) && has_aligned_fours(task->a) &&
           has_aligned_fours(task->b);
}

static int64_t count_blocks(plait_sgemm_shape shape, int64_t side) {
    return plait_divide_up(shape.rows, side) * plait_divide_up(shape.columns, side);
}

/* Queues a task for each square block of the product, with smaller blocks if the threads would have
 * too few each. A matrix's transpose times itself is marked symmetric, so that only the lower
 * blocks are computed and then mirrored. */
static plait_status multiply_on_cpu(plait_stream *stream, const sgemm_task *task,
                                    plait_sgemm_shape shape) {
    const plait_device_info *info = plait_device_describe(stream->device);
    bool few =
        count_blocks(shape, PLAIT_SGEMM_BLOCK) < BLOCKS_PER_THREAD * (int64_t)(info->threads - 1);
    plait_sgemm_job job = {.product = plait_span_data(task->product.span),
                           .a = plait_span_data(task->a.span),
                           .b = plait_span_data(task->b.span),
                           .shape = shape,
                           .side = few ? PLAIT_SGEMM_SMALL_BLOCK : PLAIT_SGEMM_BLOCK};
    job.symmetric = task->transpose_a && !task->accumulate && job.a == job.b &&
                    task->a.pitch == task->b.pitch && shape.rows == shape.columns;
    return plait_stream_for_each(stream, count_blocks(shape, job.side),
                                 PLAIT_VECTOR_PICK(plait_sgemm_block, info->isa), &job);
}

/* Multiplies with Plait's own code rather than a BLAS: the vector routine on the CPU, and otherwise
 * a kernel, the wide one if is_wide allows. Transposing `a` only swaps its two steps. */
static plait_status multiply_by_tiles(const plait_matmul *matmul, plait_stream *stream,
                                      const sgemm_task *task) {
    plait_span product = task->product.span, a = task->a.span, b = task->b.span;
    plait_sgemm_shape shape = {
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

/* Multiplies with the vendor's BLAS. `handle` is a lease's, or NULL for the stream's own. */
static plait_status multiply_by_blas(void *handle, plait_stream *stream, const sgemm_task *task) {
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

/* Tuning: timing both routines on test matrices */

enum {
    TILES,
    BLAS
};

enum {
    MOST_VALUES = 1 << 22, /* in each matrix of the timing run */
    MOST_DEPTH = 1 << 16,  /* up to this depth, the sums are exact in any order */
    CHECKED_VALUES = 64
};

static const plait_candidate candidates[] = {[TILES] = {"tiles", false}, [BLAS] = {"blas", true}};

typedef struct timing_data {
    const plait_matmul *matmul;
    sgemm_task task;
    float *values; /* room for any of the three matrices */
} timing_data;

static bool has_blas(plait_matmul *matmul) {
    plait_library_file file;
    plait_monitor_enter(&matmul->monitor);
    if (!matmul->blas_sought && plait_blas_find(matmul->device, &file) == PLAIT_OK)
        snprintf(matmul->identity, sizeof matmul->identity, "%s %" PRId64 " %" PRId64,
                 plait_digest_format(plait_hash(matmul->source, strlen(matmul->source))).text,
                 file.size, file.modified);
    matmul->blas_sought = true;
    plait_monitor_leave(&matmul->monitor);
    return matmul->identity[0] != '\0';
}

static plait_matrix matrix_of(int64_t rows, int64_t columns) {
    return (plait_matrix){.rows = rows, .columns = columns, .pitch = columns};
}

/* Shrinks a task for timing, by halving its longest side until it is quick but still fills the
 * device. A thin product stays thin, and all large square ones share one result. */
static sgemm_task scale_down(const sgemm_task *task, const plait_device_info *info) {
    int64_t most_work = info->gpu ? INT64_C(1) << 33 : (INT64_C(1) << 26) * info->threads;
    int64_t rows = task->product.rows, columns = task->product.columns;
    int64_t depth = plait_min(task->depth, MOST_DEPTH);
    while (plait_max(rows * columns, plait_max(rows, columns) * depth) > MOST_VALUES ||
           rows * columns * depth > most_work) {
        int64_t *longest = rows > columns ? &rows : &columns;
        longest = depth > *longest ? &depth : longest;
        *longest = plait_round_up(*longest / 2, 4); /* aligned rows take faster paths */
    }
    return (sgemm_task){.product = matrix_of(rows, columns),
                        .a = task->transpose_a ? matrix_of(depth, rows) : matrix_of(rows, depth),
                        .b = matrix_of(depth, columns),
                        .depth = depth,
                        .transpose_a = task->transpose_a};
}

static int64_t scramble(int64_t index) {
    uint64_t bits = (uint64_t)(index + 1) * UINT64_C(0x9E3779B97F4A7C15);
    return (int64_t)((bits ^ bits >> 31) * UINT64_C(0xBF58476D1CE4E5B9) >> 40);
}

/* The test values are integers, so that every order of summing gives one answer. Those of `a` have
 * more bits than TF32 keeps, so a BLAS that uses it fails the check. */
static float value_of_a(int64_t index) {
    return (float)(scramble(index) % 8191 - 4095);
}

static float value_of_b(int64_t index) {
    return (float)(scramble(index + MOST_VALUES) % 3 - 1);
}

static float wrong_value(int64_t index) {
    (void)index;
    return 0.5F;
}

static plait_status fill(timing_data *self, plait_stream *stream, plait_matrix *matrix,
                         float (*value)(int64_t index)) {
    int64_t count = matrix->rows * matrix->columns;
    if (!matrix->span.buffer)
        PLAIT_TRY(plait_buffer_create(self->matmul->device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, count,
                                      &matrix->span.buffer));
    matrix->span.count = count;
    for (int64_t i = 0; i < count; i++)
        self->values[i] = value(i);
    return plait_stream_write(stream, matrix->span, self->values);
}

static plait_status prepare(void *context, plait_stream *stream) {
    timing_data *self = context;
    sgemm_task *task = &self->task;
    int64_t side = plait_max(task->product.rows, task->product.columns);
    int64_t room = plait_max(task->product.rows * task->product.columns, side * task->depth);
    self->values = plait_allocate_aligned((size_t)room * sizeof(float));
    if (!self->values)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(fill(self, stream, &task->a, value_of_a));
    PLAIT_TRY(fill(self, stream, &task->b, value_of_b));
    return fill(self, stream, &task->product, wrong_value);
}

static plait_status run(void *context, plait_stream *stream, size_t candidate) {
    timing_data *self = context;
    if (candidate == TILES)
        return multiply_by_tiles(self->matmul, stream, &self->task);
    /* Overwrite the tiled kernel's result, or a BLAS that did nothing would pass the check. */
    if (!stream->blas)
        PLAIT_TRY(fill(self, stream, &self->task.product, wrong_value));
    return multiply_by_blas(NULL, stream, &self->task);
}

static float expected_value(const sgemm_task *task, int64_t index) {
    int64_t row = index / task->product.columns, column = index % task->product.columns;
    float sum = 0;
    for (int64_t k = 0; k < task->depth; k++)
        sum += value_of_a(task->transpose_a ? k * task->a.pitch + row : row * task->a.pitch + k) *
               value_of_b(k * task->b.pitch + column);
    return sum;
}

static plait_status check(void *context, plait_stream *stream, size_t candidate, bool *right) {
    (void)candidate;
    const timing_data *self = context;
    plait_span product = self->task.product.span;
    PLAIT_TRY(plait_stream_read(stream, self->values, product));
    *right = true;
    for (int64_t i = 0; i < CHECKED_VALUES && *right; i++) {
        int64_t index = i == 0 ? product.count - 1 : scramble(i) % product.count;
        *right = self->values[index] == expected_value(&self->task, index);
    }
    return PLAIT_OK;
}

static void finish(void *context) {
    timing_data *self = context;
    plait_buffer_release(self->task.product.span.buffer);
    plait_buffer_release(self->task.a.span.buffer);
    plait_buffer_release(self->task.b.span.buffer);
    plait_free(self->values);
}

/* Whether the device has a BLAS that is faster than the tiled kernel at tasks like this one. */
static plait_status prefers_blas(plait_matmul *matmul, const sgemm_task *task, bool *preferred) {
    *preferred = false;
    if (!has_blas(matmul))
        return PLAIT_OK;
    timing_data self = {matmul, scale_down(task, &matmul->device->info), NULL};
    size_t winner = TILES;
    PLAIT_TRY(
        plait_tune(matmul->device,
                   PLAIT_TUNING(.operation = "matmul", .source = matmul->identity,
                                .sizes = {self.task.product.rows, self.task.product.columns,
                                          self.task.depth, task->transpose_a},
                                .candidates = candidates,
                                .candidate_count = PLAIT_COUNT(candidates), .prepare = prepare,
                                .run = run, .check = check, .finish = finish, .context = &self),
                   &winner));
    *preferred = winner == BLAS;
    return PLAIT_OK;
}

/* Launching */

static bool may_use_blas(const sgemm_task *task) {
    return !plait_pin_is_held() && task->product.rows && task->product.columns && task->depth;
}

plait_status plait_matmul_launch(const plait_matmul *matmul, plait_stream *stream,
                                 plait_matrix product, plait_matrix a, plait_matrix b,
                                 const plait_matmul_options *options) {
    sgemm_task task = {.product = product, .a = a, .b = b};
    PLAIT_TRY(check_task(matmul, stream, options, &task));
    bool by_blas = false;
    if (may_use_blas(&task))
        PLAIT_TRY(prefers_blas((plait_matmul *)matmul, &task, &by_blas));
    return by_blas ? multiply_by_blas(NULL, stream, &task)
                   : multiply_by_tiles(matmul, stream, &task);
}

plait_status plait_matmul_launch_leased(const plait_matmul *matmul, plait_lease *lease,
                                        plait_matrix product, plait_matrix a, plait_matrix b,
                                        const plait_matmul_options *options) {
    PLAIT_REQUIRE(lease);
    plait_stream *stream = plait_lease_stream(lease);
    sgemm_task task = {.product = product, .a = a, .b = b};
    PLAIT_TRY(check_task(matmul, stream, options, &task));
    return lease->handle && may_use_blas(&task) ? multiply_by_blas(lease->handle, stream, &task)
                                                : multiply_by_tiles(matmul, stream, &task);
}
