#include "array/matmul_tuning.h"

#include <plait/tuner.h>

#include "base/integer.h"
#include "base/memory.h"
#include "runtime/blas.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    TILES,
    BLAS
};

enum {
    MOST_VALUES = 1 << 22, /* in a matrix of the trial */
    MOST_DEPTH = 1 << 16,  /* at which its sums are still exact, in any order */
    CHECKED_VALUES = 64
};

static const plait_candidate candidates[] = {[TILES] = {"tiles", false}, [BLAS] = {"blas", true}};

typedef struct trial {
    const plait_matmul *matmul;
    plait_matmul_task task;
    float *values; /* room for any of the three matrices */
} trial;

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

/* Halves the longest side until the product is quick to try but still fills the device. A thin
 * product stays thin, and all large square ones share one trial. */
static plait_matmul_task scale_down(const plait_matmul_task *task, const plait_device_info *info) {
    int64_t most_work = info->gpu ? INT64_C(1) << 33 : (INT64_C(1) << 26) * info->threads;
    int64_t rows = task->product.rows, columns = task->product.columns;
    int64_t depth = plait_min(task->depth, MOST_DEPTH);
    while (plait_max(rows * columns, plait_max(rows, columns) * depth) > MOST_VALUES ||
           rows * columns * depth > most_work) {
        int64_t *longest = rows > columns ? &rows : &columns;
        longest = depth > *longest ? &depth : longest;
        *longest = plait_round_up(*longest / 2, 4); /* aligned rows take faster paths */
    }
    return (plait_matmul_task){matrix_of(rows, columns),
                               task->transpose_a ? matrix_of(depth, rows) : matrix_of(rows, depth),
                               matrix_of(depth, columns), depth, .transpose_a = task->transpose_a};
}

static int64_t scramble(int64_t index) {
    uint64_t bits = (uint64_t)(index + 1) * UINT64_C(0x9E3779B97F4A7C15);
    return (int64_t)((bits ^ bits >> 31) * UINT64_C(0xBF58476D1CE4E5B9) >> 40);
}

/* Whole numbers, so that every order of summing gives one answer. Those of `a` have more bits than
 * TF32 keeps. */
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

static plait_status fill(trial *self, plait_stream *stream, plait_matrix *matrix,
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
    trial *self = context;
    plait_matmul_task *task = &self->task;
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
    trial *self = context;
    if (candidate == TILES)
        return plait_matmul_by_tiles(self->matmul, stream, &self->task);
    /* What the tiles left would pass for the answer of a BLAS that did nothing. */
    if (!stream->blas)
        PLAIT_TRY(fill(self, stream, &self->task.product, wrong_value));
    return plait_matmul_by_blas(NULL, stream, &self->task);
}

static float expected_value(const plait_matmul_task *task, int64_t index) {
    int64_t row = index / task->product.columns, column = index % task->product.columns;
    float sum = 0;
    for (int64_t k = 0; k < task->depth; k++)
        sum += value_of_a(task->transpose_a ? k * task->a.pitch + row : row * task->a.pitch + k) *
               value_of_b(k * task->b.pitch + column);
    return sum;
}

static plait_status check(void *context, plait_stream *stream, size_t candidate, bool *right) {
    (void)candidate;
    const trial *self = context;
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
    trial *self = context;
    plait_buffer_release(self->task.product.span.buffer);
    plait_buffer_release(self->task.a.span.buffer);
    plait_buffer_release(self->task.b.span.buffer);
    plait_free(self->values);
}

plait_status plait_matmul_prefers_blas(plait_matmul *matmul, const plait_matmul_task *task,
                                       bool *preferred) {
    *preferred = false;
    if (!has_blas(matmul))
        return PLAIT_OK;
    trial self = {matmul, scale_down(task, &matmul->device->info), NULL};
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
