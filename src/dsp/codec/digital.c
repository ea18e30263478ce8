#include "dsp/codec/digital.h"

#include "base/error.h"
#include "base/integer.h"
#include "dsp/codec/codec.h"
#include "dsp/codec/digital.plk.h"
#include "dsp/positions.h"

#include <math.h>

/* In new frames. digital.plk repeats the first four. */
enum {
    BLOCK = 8,
    WARM_UP = 12,
    SHARING_DELAY = 2,
    LONGEST_DELAY = 6,
    TASK_BLOCKS = 64
};

enum {
    FROM,
    TO,
    COUNTERS
};

/* `Params` in digital.plk. In this file a row is a frame of the input, and a frame is one of the
 * output. Frames count from the start of the first block's warm-up. */
typedef struct digital_params {
    plait_positions positions;
    int32_t columns, last_row;
    int32_t first_block, start, stop;
    int32_t tail_frame; /* the frame that takes all the remaining rows, or -1 */
    int32_t queues;     /* whether changes are queued, or the input is only sampled */
    int32_t refuses;    /* whether a lost pulse is reported, which fails the run */
} digital_params;

/* One channel's position in its queue: every change up to `row` has been applied. */
typedef struct cursor {
    int64_t row;
    int64_t lost; /* the row of the first change that was lost on the way here, or -1 */
} cursor;

static bool queues(plait_digital_change change) {
    return change.rule != PLAIT_DIGITAL_SAMPLE &&
           (change.warp.retiming || change.ratio.numerator < change.ratio.denominator);
}

static int64_t first_frame(plait_digital_change change, int64_t start) {
    return queues(change) ? plait_max(plait_round_down(start, BLOCK) - WARM_UP, 0) : start;
}

plait_range plait_digital_source(plait_digital_change change, plait_range wanted) {
    if (change.warp.retiming)
        return plait_warp_source(
            change.warp, (plait_range){first_frame(change, wanted.start), wanted.stop}, 1, 1);
    plait_fraction back = {change.ratio.denominator, change.ratio.numerator};
    return (plait_range){plait_scale_down(first_frame(change, wanted.start), back),
                         plait_scale_down(wanted.stop - 1, back) + 1};
}

int64_t plait_digital_reach(plait_digital_change change) {
    if (change.warp.retiming)
        return plait_warp_span(change.warp, BLOCK + WARM_UP) + 2;
    plait_fraction back = {change.ratio.denominator, change.ratio.numerator};
    return queues(change) ? plait_scale_up(BLOCK + WARM_UP, back) : 0;
}

static int32_t to_word(float value) {
    return (int32_t)fminf(fmaxf(value, -0x1p30F), 0x1p30F);
}

/* The bits that change at a row. Values that differ only in their fractions count as differing in
 * every bit. */
static int32_t changed_bits(const digital_params *params, const float *column, int64_t row) {
    float before = column[(row - 1) * params->columns], after = column[row * params->columns];
    if (before == after)
        return 0;
    int32_t bits = to_word(before) ^ to_word(after);
    return bits != 0 ? bits : -1;
}

static int64_t find_row(const digital_params *params, int64_t frame) {
    return plait_clamp(plait_positions_row(&params->positions, plait_max(frame, 0)), 0,
                       params->last_row);
}

/* Applies the changes that one new frame takes from the queue, by the rules in digital.h. */
static cursor advance(const digital_params *params, const float *column, cursor at, int64_t frame) {
    int64_t reached = frame == params->tail_frame ? params->last_row : find_row(params, frame);
    for (int32_t taken = 0; at.row < reached; at.row++) {
        int32_t bits = changed_bits(params, column, at.row + 1);
        if (bits != 0 && taken != 0) {
            bool repeats = (bits & taken) != 0;
            if (at.row >= find_row(params, frame - (repeats ? LONGEST_DELAY : SHARING_DELAY)))
                break;
            if (repeats && at.lost < 0)
                at.lost = at.row + 1;
        }
        taken |= bits;
    }
    return at;
}

/* The queue just before a block, simulated over the warm-up. */
static cursor warm_up(const digital_params *params, const float *column, int64_t block) {
    int64_t first = plait_max(block - WARM_UP, 0);
    cursor at = {.row = find_row(params, first)};
    for (int64_t frame = first; frame < block; frame++)
        at = advance(params, column, at, frame);
    return (cursor){.row = at.row, .lost = -1};
}

/* Whether some bit changes twice after `row`: a pulse that the last frame leaves out. */
static bool leaves_pulse(const digital_params *params, const float *column, int64_t row) {
    for (int32_t seen = 0; row < params->last_row; row++) {
        int32_t bits = changed_bits(params, column, row + 1);
        if ((bits & seen) != 0)
            return true;
        seen |= bits;
    }
    return false;
}

/* Resamples one block of one channel. Returns the row of the first change that was lost, or -1. */
static int64_t fill_block(const digital_params *params, const float *from, float *to,
                          int64_t block) {
    int64_t stop = plait_min(block + BLOCK, params->stop);
    cursor at = params->queues ? warm_up(params, from, block) : (cursor){.lost = -1};
    for (int64_t frame = block; frame < stop; frame++) {
        if (params->queues)
            at = advance(params, from, at, frame);
        else
            at.row = find_row(params, frame);
        if (frame >= params->start)
            to[(frame - params->start) * params->columns] = from[at.row * params->columns];
        else
            at.lost = -1;
    }
    if (!params->refuses || at.lost >= 0)
        return at.lost;
    if (stop - 1 == params->tail_frame)
        return leaves_pulse(params, from, at.row) ? at.row : -1;
    return stop == block + BLOCK && warm_up(params, from, stop).row != at.row ? at.row : -1;
}

/* The CPU task: resamples TASK_BLOCKS blocks of every digital channel. If lost pulses are refused,
 * it reports the earliest as an index into the input, by a minimum that is the same in any task
 * order. */
static void resample_blocks(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const digital_params *params = job->params;
    int64_t first = params->first_block + index * TASK_BLOCKS * BLOCK;
    int64_t stop = plait_min(first + (int64_t)TASK_BLOCKS * BLOCK, params->stop);
    for (int64_t block = first; block < stop; block += BLOCK) {
        for (int column = 0; column < params->columns; column++) {
            int64_t lost = fill_block(params, (const float *)job->data[FROM] + column,
                                      (float *)job->data[TO] + column, block);
            if (params->refuses && lost >= 0)
                plait_counter_min(job->data[COUNTERS], PLAIT_COUNTER_LOST_CHANGE,
                                  lost * params->columns + column);
        }
    }
}

plait_status plait_digital_make_routine(plait_routine *routine, plait_device *device) {
    plait_routine_source source = {.task = resample_blocks,
                                   .text = digital_source,
                                   .file_name = "digital.plk",
                                   .kernel_name = "resample_digital"};
    return plait_routine_make(routine, device, &source);
}

/* For frames from `start` on. */
static plait_positions find_positions(const plait_digital_call *call, int64_t start) {
    if (!call->change.warp.retiming)
        return plait_positions_make(call->change.ratio, start, call->source.start);
    plait_piece piece = plait_warp_piece(call->change.warp, call->wanted.start);
    piece.position += 1 << (PLAIT_POSITION_BITS - 1);
    return plait_piece_positions(piece, start, call->source.start);
}

/* Launches the kernel for output frames whose input positions are evenly spaced. */
static plait_status launch_part(const plait_routine *routine, plait_stream *stream,
                                const plait_digital_call *call) {
    plait_range wanted = call->wanted;
    bool queued = queues(call->change);
    int64_t origin = first_frame(call->change, wanted.start);
    int64_t first_block = queued ? plait_round_down(wanted.start, BLOCK) : wanted.start;
    digital_params params = {
        .positions = find_positions(call, origin),
        .columns = call->columns,
        .last_row = (int32_t)plait_range_length(call->source) - 1,
        .first_block = (int32_t)(first_block - origin),
        .start = (int32_t)(wanted.start - origin),
        .stop = (int32_t)(wanted.stop - origin),
        .tail_frame = call->takes_tail ? (int32_t)(wanted.stop - 1 - origin) : -1,
        .queues = queued,
        .refuses = queued && call->change.rule == PLAIT_DIGITAL_KEEP,
    };
    int64_t blocks = plait_divide_up(wanted.stop - first_block, BLOCK);
    plait_routine_call launch = {
        .spans = {[FROM] = call->from, [TO] = call->to, [COUNTERS] = call->counters},
        .params = &params,
        .params_size = sizeof params,
        .items = blocks * call->columns,
        .tasks = plait_divide_up(blocks, TASK_BLOCKS),
    };
    return plait_routine_launch(routine, stream, &launch);
}

/* After the stage `clock`, input positions are piecewise linear (dsp/retiming.h), so each piece
 * needs its own launch. */
plait_status plait_digital_resample(const plait_routine *routine, plait_stream *stream,
                                    const plait_digital_call *call) {
    plait_warp warp = call->change.warp;
    for (plait_digital_call part = *call; part.wanted.start < call->wanted.stop;) {
        if (warp.retiming)
            part.wanted.stop =
                plait_min(plait_warp_piece(warp, part.wanted.start).frames.stop, call->wanted.stop);
        PLAIT_TRY(launch_part(routine, stream, &part));
        part.to.first += plait_range_length(part.wanted) * call->columns;
        part.to.count -= plait_range_length(part.wanted) * call->columns;
        part.wanted.start = part.wanted.stop;
    }
    return PLAIT_OK;
}

static const char *const rules[] = {[PLAIT_DIGITAL_KEEP] = "keep",
                                    [PLAIT_DIGITAL_MERGE] = "merge",
                                    [PLAIT_DIGITAL_SAMPLE] = "sample",
                                    NULL};

const plait_stage_parameter plait_digital_parameter = {
    .name = "digital",
    .type = PLAIT_TAKES_CHOICE,
    .default_value = "keep",
    .choices = rules,
    .help = "keep every digital pulse, merge those that do not fit, or just sample"};
