#include "dsp/measure/moments.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"

#include <math.h>

enum {
    BLOCK_FRAMES = 256,
    SUMMARY_VALUES = 1 << 20
};

/* Chan, Golub and LeVeque's update, with a block of `length` frames after `seen` others. */
static void merge(plait_column_moments *all, const float *summary, int64_t width, double seen,
                  double length) {
    double sum = summary[PLAIT_MOMENT_SUM * width], share = length / (seen + length);
    double gap = summary[PLAIT_MOMENT_CENTRE * width] - all->mean + sum / length;
    double squares = summary[PLAIT_MOMENT_SQUARES * width] - sum * sum / length;
    all->mean += gap * share;
    all->squares += (squares < 0 ? 0 : squares) + gap * gap * seen * share;
    /* Adding zero settles the sign of one. */
    all->least = fmin(all->least, summary[PLAIT_MOMENT_LEAST * width] + 0.0);
    all->most = fmax(all->most, summary[PLAIT_MOMENT_MOST * width] + 0.0);
}

static plait_status take(plait_blocker *blocker, plait_stream *stream, plait_frames frames,
                         int64_t count) {
    plait_moments *self = (plait_moments *)blocker;
    int32_t blocks = (int32_t)plait_max(count, 1);
    int32_t length = (int32_t)(plait_frames_count(frames) / blocks);
    int64_t width = frames.columns.width, each = PLAIT_MOMENT_ROWS * width;
    plait_summary_shape shape = {blocks, length, length, .mean_scale = 1 / (float)length};
    PLAIT_TRY(plait_summarise(&self->summariser, stream, self->summaries, frames, NULL, shape));
    PLAIT_TRY(
        plait_stream_read(stream, self->fetched, (plait_span){self->summaries, 0, blocks * each}));
    for (int64_t block = 0; block < blocks; block++, self->frames += length)
        for (int column = 0; column < frames.columns.analogue; column++)
            merge(&self->columns[column], self->fetched + block * each + column, width,
                  (double)self->frames, length);
    return PLAIT_OK;
}

int64_t plait_moments_bytes(plait_columns columns) {
    return 2 * (int64_t)sizeof(float) * SUMMARY_VALUES + plait_blocker_bytes(BLOCK_FRAMES, columns);
}

plait_status plait_moments_make(plait_moments *moments, plait_device *device,
                                plait_columns columns) {
    int64_t each = PLAIT_MOMENT_ROWS * (int64_t)columns.width, most = SUMMARY_VALUES / each;
    *moments = (plait_moments){
        .blocker = {take, BLOCK_FRAMES, BLOCK_FRAMES, .most = most},
        .columns = plait_allocate((size_t)columns.analogue, sizeof *moments->columns),
        .fetched = plait_allocate((size_t)(most * each), sizeof *moments->fetched),
    };
    if (!moments->columns || !moments->fetched)
        return PLAIT_ERROR_MEMORY;
    for (int column = 0; column < columns.analogue; column++)
        moments->columns[column] = (plait_column_moments){.least = INFINITY, .most = -INFINITY};
    PLAIT_TRY(plait_blocker_make(&moments->blocker, device, columns));
    PLAIT_TRY(plait_summariser_make(&moments->summariser, device, PLAIT_SUMMARY_MOMENTS));
    return plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, most * each,
                               &moments->summaries);
}

void plait_moments_release(plait_moments *moments) {
    plait_blocker_release(&moments->blocker);
    plait_buffer_release(moments->summaries);
    plait_free(moments->columns);
    plait_free(moments->fetched);
}
