#include "dsp/iir/sweep.h"

#include "base/error.h"
#include "base/integer.h"
#include "dsp/narrow/stretches.h"

#include <string.h>

static plait_status launch(plait_sweep sweep, plait_stream *stream, plait_frames frames) {
    plait_sweep_shape *shape = &sweep.shape;
    shape->frames = (int32_t)plait_frames_count(frames);
    shape->width = frames.columns.analogue;
    shape->pitch = frames.columns.pitch;
    int64_t blocks = plait_divide_up(shape->frames, shape->block);
    plait_routine_call call = {
        .spans = {plait_frames_span(frames), sweep.starts, sweep.anchor, sweep.left, sweep.entered},
        .shape = shape,
        .shape_size = sizeof *shape,
        .items = blocks * shape->width,
        .tasks = blocks * plait_divide_up(shape->width, PLAIT_IIR_PANEL),
    };
    return plait_routine_launch(sweep.routine, stream, &call);
}

/* Padded states take more room than dealt ones. The anchor comes first, dealt. */
int64_t plait_sweep_scratch_values(int64_t blocks, int rows) {
    return (PLAIT_MOST_PACKED + blocks * rows) * PLAIT_STRIP;
}

/* Blocks of packed frames, from `first` on, that lie `abreast` in each block of wide ones. */
typedef struct placing {
    int64_t first, abreast;
    plait_frames wide;
} placing;

/* Arranges their anchor and their states likewise, in the scratch, and sweeps them. */
static plait_status launch_placed(plait_sweep sweep, plait_stream *stream, placing of) {
    const float *starts = plait_span_data(sweep.starts), *anchor = plait_span_data(sweep.anchor);
    const plait_block_ring ring = sweep.shape.starts;
    int64_t columns = of.wide.columns.analogue / of.abreast, pitch = of.wide.columns.pitch;
    int64_t blocks = plait_divide_up(plait_frames_count(of.wide), sweep.shape.block);
    sweep.anchor = sweep.starts = sweep.scratch;
    sweep.starts.first += of.wide.columns.width;
    sweep.starts.count = blocks * ring.rows * pitch;
    sweep.shape.starts = (plait_block_ring){.capacity = (int32_t)blocks, .rows = ring.rows};

    float *anchors = plait_span_data(sweep.anchor), *placed = plait_span_data(sweep.starts);
    memset(anchors, 0, (size_t)(of.wide.columns.width + sweep.starts.count) * sizeof *anchors);
    for (int64_t i = 0; i < of.wide.columns.analogue; i++)
        anchors[i] = anchor[i / of.abreast];
    for (int64_t block = 0; block < blocks * of.abreast; block++) {
        const float *from = starts + plait_block_ring_row(ring, of.first + block) * columns;
        float *to = placed + block / of.abreast * ring.rows * pitch + block % of.abreast;
        for (int64_t column = 0; column < columns; column++)
            for (int64_t row = 0; row < ring.rows; row++)
                to[row * pitch + column * of.abreast] = from[row * columns + column];
    }
    return launch(sweep, stream, of.wide);
}

plait_status plait_sweep_run(plait_sweep sweep, plait_stream *stream, plait_frames frames) {
    if (!plait_columns_are_packed(frames.columns))
        return launch(sweep, stream, frames);
    int64_t block = sweep.shape.block, start = frames.range.start;
    int64_t dealt = plait_round_down(plait_frames_count(frames), PLAIT_STRIP * block);
    if (dealt > 0) {
        plait_stretches cut = {.first = start, .step = block, .length = block};
        plait_frames wide = {frames.spare, .range = {0, dealt / PLAIT_STRIP},
                             .columns = plait_columns_dealt(frames.columns)};
        PLAIT_TRY(plait_stretches_deal(stream, wide, frames, cut));
        PLAIT_TRY(launch_placed(sweep, stream, (placing){0, PLAIT_STRIP, wide}));
        PLAIT_TRY(plait_stretches_join(stream, frames, wide, cut));
    }
    if (start + dealt == frames.range.stop)
        return PLAIT_OK;
    plait_frames rest = plait_frames_part(frames, (plait_range){start + dealt, frames.range.stop});
    plait_frames padded = rest;
    PLAIT_TRY(plait_frames_arrange(stream, &padded, false));
    PLAIT_TRY(launch_placed(sweep, stream, (placing){dealt / block, 1, padded}));
    return plait_frames_repack(stream, rest, padded);
}

static plait_status run_range(plait_sweep sweep, plait_stream *stream, plait_frames frames,
                              plait_range range) {
    return range.start < range.stop
               ? plait_sweep_run(sweep, stream, plait_frames_part(frames, range))
               : PLAIT_OK;
}

plait_status plait_sweep_run_marked(plait_sweep sweep, plait_stream *stream, plait_frames frames,
                                    int64_t mark, plait_span bookmark) {
    plait_range range = frames.range;
    int64_t border = plait_min(plait_round_up(mark, sweep.shape.block), range.stop);
    plait_sweep within = sweep;
    bookmark.count /= 2;
    within.left = bookmark;
    if (range.start % sweep.shape.block != 0)
        within.entered = bookmark;
    PLAIT_TRY(run_range(within, stream, frames, (plait_range){range.start, mark}));
    within.entered = bookmark;
    within.left.first += bookmark.count;
    PLAIT_TRY(run_range(within, stream, frames, (plait_range){mark, border}));
    sweep.shape.starts.slot++;
    return run_range(sweep, stream, frames, (plait_range){border, range.stop});
}
