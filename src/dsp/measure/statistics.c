#include "dsp/measure/statistics.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

enum {
    BLOCK_FRAMES = 256,
    SUMMARY_VALUES = 1 << 20
};

/* Merges a block of `length` frames into the moments of `seen` earlier ones, by the pairwise update
 * of Chan, Golub and LeVeque. */
static void merge(plait_column_moments *all, const float *summary, int64_t width, double seen,
                  double length) {
    double sum = summary[PLAIT_MOMENT_SUM * width], share = length / (seen + length);
    double gap = summary[PLAIT_MOMENT_CENTRE * width] - all->mean + sum / length;
    double squares = summary[PLAIT_MOMENT_SQUARES * width] - sum * sum / length;
    all->mean += gap * share;
    all->squares += (squares < 0 ? 0 : squares) + gap * gap * seen * share;
    /* Adding zero turns -0 into +0. */
    all->least = fmin(all->least, summary[PLAIT_MOMENT_LEAST * width] + 0.0);
    all->most = fmax(all->most, summary[PLAIT_MOMENT_MOST * width] + 0.0);
}

/* The re-chunker's callback: summarises each block on the device, and merges the summaries in order
 * into the float64 moments. A `count` of 0 means a run's leftover frames, taken as one short
 * block. */
static plait_status take(plait_rechunker *rechunker, plait_stream *stream, plait_frames frames,
                         int64_t count) {
    plait_moments *self = (plait_moments *)rechunker;
    int32_t blocks = (int32_t)plait_max(count, 1);
    int32_t length = (int32_t)(plait_frames_count(frames) / blocks);
    int64_t width = frames.columns.width, each = PLAIT_MOMENT_ROWS * width;
    plait_summary_params params = {
        .blocks = blocks, .length = length, .step = length, .mean_scale = 1 / (float)length};
    PLAIT_TRY(plait_summarise(&self->summariser, stream, self->summaries, frames, NULL, params));
    PLAIT_TRY(
        plait_stream_read(stream, self->fetched, (plait_span){self->summaries, 0, blocks * each}));
    for (int64_t block = 0; block < blocks; block++, self->frames += length)
        for (int column = 0; column < frames.columns.analogue; column++)
            merge(&self->columns[column], self->fetched + block * each + column, width,
                  (double)self->frames, length);
    return PLAIT_OK;
}

int64_t plait_moments_bytes(plait_columns columns) {
    return 2 * (int64_t)sizeof(float) * SUMMARY_VALUES +
           plait_rechunker_bytes(BLOCK_FRAMES, columns);
}

plait_status plait_moments_make(plait_moments *moments, plait_device *device,
                                plait_columns columns) {
    int64_t each = PLAIT_MOMENT_ROWS * (int64_t)columns.width, most = SUMMARY_VALUES / each;
    *moments = (plait_moments){
        .rechunker = {take, BLOCK_FRAMES, BLOCK_FRAMES, .most = most},
        .columns = plait_allocate((size_t)columns.analogue, sizeof *moments->columns),
        .fetched = plait_allocate((size_t)(most * each), sizeof *moments->fetched),
    };
    if (!moments->columns || !moments->fetched)
        return PLAIT_ERROR_MEMORY;
    for (int column = 0; column < columns.analogue; column++)
        moments->columns[column] = (plait_column_moments){.least = INFINITY, .most = -INFINITY};
    PLAIT_TRY(plait_rechunker_make(&moments->rechunker, device, columns));
    PLAIT_TRY(plait_summariser_make(&moments->summariser, device, PLAIT_SUMMARY_MOMENTS));
    return plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, most * each,
                               &moments->summaries);
}

void plait_moments_release(plait_moments *moments) {
    plait_rechunker_release(&moments->rechunker);
    plait_buffer_release(moments->summaries);
    plait_free(moments->columns);
    plait_free(moments->fetched);
}

bool plait_is_offset(double mean, double power, double frames) {
    const double share = 0.01, errors = 5;
    return mean * mean > fmax(share, errors * errors / frames) * power;
}

enum {
    TASK_VALUES = 8192
};

static plait_matrix piece_product(const plait_gram *self) {
    return (plait_matrix){.span = {self->product, 0, self->size * self->size},
                          .rows = self->size,
                          .columns = self->size,
                          .pitch = 0};
}

typedef struct addition {
    double *sums;
    const float *piece;
    int64_t count;
} addition;

static void add_task(void *context, int64_t index) {
    const addition *of = context;
    int64_t first = index * TASK_VALUES, stop = plait_min(first + TASK_VALUES, of->count);
    for (int64_t i = first; i < stop; i++)
        of->sums[i] += of->piece[i];
}

static plait_status add_piece(plait_gram *self, plait_stream *stream) {
    plait_span product = piece_product(self).span;
    addition job = {self->sums, plait_span_data(product), product.count};
    int64_t tasks = plait_divide_up(job.count, TASK_VALUES);
    if (plait_device_describe(plait_stream_device(stream))->target == PLAIT_TARGET_CPU)
        return plait_stream_for_each(stream, tasks, add_task, &job);
    PLAIT_TRY(plait_stream_read(stream, self->fetched, product));
    job.piece = self->fetched;
    for (int64_t i = 0; i < tasks; i++)
        add_task(&job, i);
    return PLAIT_OK;
}

/* Accumulates X'X in float32 over pieces of PLAIT_GRAM_PIECE rows, and adds each full piece to the
 * float64 sums. Pieces are counted over all the rows so far, so their bounds do not depend on how
 * calls split them. */
plait_status plait_gram_add(plait_gram *gram, plait_stream *stream, plait_matrix rows) {
    while (rows.rows > 0) {
        int64_t seen = gram->rows % PLAIT_GRAM_PIECE;
        plait_matrix part = rows;
        part.rows = plait_min(PLAIT_GRAM_PIECE - seen, rows.rows);
        PLAIT_TRY(
            plait_matmul_launch(gram->matmul, stream, piece_product(gram), part, part,
                                PLAIT_MATMUL_OPTIONS(.transpose_a = true, .accumulate = seen > 0)));
        gram->rows += part.rows;
        if (gram->rows % PLAIT_GRAM_PIECE == 0)
            PLAIT_TRY(add_piece(gram, stream));
        rows.rows -= part.rows;
        rows.span.first += part.rows * rows.pitch;
        rows.span.count -= part.rows * rows.pitch;
    }
    return PLAIT_OK;
}

plait_status plait_gram_finish(plait_gram *gram, plait_stream *stream) {
    if (gram->rows % PLAIT_GRAM_PIECE != 0)
        PLAIT_TRY(add_piece(gram, stream));
    for (int64_t i = 0; i < gram->size * gram->size; i++)
        if (!isfinite(gram->sums[i]))
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "the signal is too large for its covariance to fit float32");
    return PLAIT_OK;
}

#define NORMAL_QUARTILE 0.6744897501960817

enum {
    DIGITS = 1 << 11
};

/* An 11-bit digit of an unsigned integer that sorts as the float does. */
static uint32_t digit_of(float value, int shift) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits ^ (-(bits >> 31) | 1U << 31)) >> shift & (DIGITS - 1);
}

/* Radix selection of the value of that rank. For each digit from the top, a histogram finds the
 * value's digit, and the values that share it move to the front. */
static double select_rank(float *values, int64_t count, int64_t rank) {
    static const int shifts[] = {21, 10, 0};
    for (int level = 0; level < 3; level++) {
        int32_t histogram[DIGITS] = {0};
        for (int64_t i = 0; i < count; i++)
            histogram[digit_of(values[i], shifts[level])]++;
        uint32_t digit = 0;
        while (rank >= histogram[digit])
            rank -= histogram[digit++];
        count = histogram[digit];
        for (int64_t i = 0, kept = 0; kept < count; i++) {
            float value = values[i];
            if (digit_of(value, shifts[level]) == digit) {
                values[i] = values[kept];
                values[kept++] = value;
            }
        }
    }
    return values[0] + 0.0; /* adding zero turns -0 into +0 */
}

static double find_median(float *values, int64_t count) {
    double upper = select_rank(values, count, count / 2);
    return count % 2 ? upper : (select_rank(values, count, count / 2 - 1) + upper) / 2;
}

plait_dispersion plait_find_dispersion(float *values, int64_t count) {
    double median = find_median(values, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)fabs(values[i] - median);
    return (plait_dispersion){median, find_median(values, count) / NORMAL_QUARTILE};
}
