#include "dsp/measure/gram.h"

#include "base/error.h"
#include "base/integer.h"

#include <math.h>

enum {
    TASK_VALUES = 8192
};

static plait_matrix piece_product(const plait_gram *self) {
    return (plait_matrix){{self->product, 0, self->size * self->size}, self->size, self->size, 0};
}

typedef struct addition {
    double *sums;
    const float *piece;
    int64_t count;
} addition;

static void add_part(void *context, int64_t index) {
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
        return plait_stream_for_each(stream, tasks, add_part, &job);
    PLAIT_TRY(plait_stream_read(stream, self->fetched, product));
    job.piece = self->fetched;
    for (int64_t i = 0; i < tasks; i++)
        add_part(&job, i);
    return PLAIT_OK;
}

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
