#include "dsp/codec/digital.h"

#include "base/integer.h"
#include "dsp/codec/codec.h"
#include "dsp/codec/digital.plk.h"
#include "dsp/positions.h"

#include <math.h>

/* In new frames. digital.plk repeats the first four. */
enum {
    BLOCK = 8,
    RUN_UP = 12,
    SHARING_DELAY = 2,
    LONGEST_DELAY = 6,
    TASK_BLOCKS = 64
};

enum {
    FROM,
    TO,
    TALLY
};

/* `Shape` in digital.plk. Frames count from the start of the first block's run-up. */
typedef struct digital_shape {
    plait_positions positions;
    int32_t columns, last_row;
    int32_t first_block, start, stop;
    int32_t tail_frame; /* that reaches the last row, or -1 */
    int32_t queues, refuses;
} digital_shape;

/* One channel's place in its queue: every change up to `row` has been shown. */
typedef struct cursor {
    int64_t row;
    int64_t lost; /* the row of the first change that was lost on the way here, or -1 */
} cursor;

static bool queues(plait_digital_change change) {
    return change.rule != PLAIT_DIGITAL_SAMPLE && change.ratio.numerator < change.ratio.denominator;
}

static int64_t first_frame(plait_digital_change change, int64_t start) {
    return queues(change) ? plait_max(plait_round_down(start, BLOCK) - RUN_UP, 0) : start;
}

plait_range plait_digital_source(plait_digital_change change, plait_range wanted) {
    plait_fraction back = {change.ratio.denominator, change.ratio.numerator};
    return (plait_range){plait_scale_down(first_frame(change, wanted.start), back),
                         plait_scale_down(wanted.stop - 1, back) + 1};
}

int64_t plait_digital_reach(plait_digital_change change) {
    plait_fraction back = {change.ratio.denominator, change.ratio.numerator};
    return queues(change) ? plait_scale_up(BLOCK + RUN_UP, back) : 0;
}

static int32_t to_word(float value) {
    return (int32_t)fminf(fmaxf(value, -0x1p30F), 0x1p30F);
}

/* Values that differ, but not as whole numbers, differ in every bit. */
static int32_t changed_bits(const digital_shape *shape, const float *column, int64_t row) {
    float before = column[(row - 1) * shape->columns], after = column[row * shape->columns];
    if (before == after)
        return 0;
    int32_t bits = to_word(before) ^ to_word(after);
    return bits != 0 ? bits : -1;
}

static int64_t find_row(const digital_shape *shape, int64_t frame) {
    return plait_min(plait_positions_row(&shape->positions, plait_max(frame, 0)), shape->last_row);
}

static cursor advance(const digital_shape *shape, const float *column, cursor at, int64_t frame) {
    int64_t reached = frame == shape->tail_frame ? shape->last_row : find_row(shape, frame);
    for (int32_t taken = 0; at.row < reached; at.row++) {
        int32_t bits = changed_bits(shape, column, at.row + 1);
        if (bits != 0 && taken != 0) {
            bool repeats = (bits & taken) != 0;
            if (at.row >= find_row(shape, frame - (repeats ? LONGEST_DELAY : SHARING_DELAY)))
                break;
            if (repeats && at.lost < 0)
                at.lost = at.row + 1;
        }
        taken |= bits;
    }
    return at;
}

/* The queue just before a block. */
static cursor run_up(const digital_shape *shape, const float *column, int64_t block) {
    int64_t first = plait_max(block - RUN_UP, 0);
    cursor at = {.row = find_row(shape, first)};
    for (int64_t frame = first; frame < block; frame++)
        at = advance(shape, column, at, frame);
    return (cursor){.row = at.row, .lost = -1};
}

static bool leaves_pulse(const digital_shape *shape, const float *column, int64_t row) {
    for (int32_t seen = 0; row < shape->last_row; row++) {
        int32_t bits = changed_bits(shape, column, row + 1);
        if ((bits & seen) != 0)
            return true;
        seen |= bits;
    }
    return false;
}

/* Returns the row of the first change that was lost, or -1. */
static int64_t fill_block(const digital_shape *shape, const float *from, float *to, int64_t block) {
    int64_t stop = plait_min(block + BLOCK, shape->stop);
    cursor at = shape->queues ? run_up(shape, from, block) : (cursor){.lost = -1};
    for (int64_t frame = block; frame < stop; frame++) {
        if (shape->queues)
            at = advance(shape, from, at, frame);
        else
            at.row = find_row(shape, frame);
        if (frame >= shape->start)
            to[(frame - shape->start) * shape->columns] = from[at.row * shape->columns];
        else
            at.lost = -1;
    }
    if (!shape->refuses || at.lost >= 0)
        return at.lost;
    if (stop - 1 == shape->tail_frame)
        return leaves_pulse(shape, from, at.row) ? at.row : -1;
    return stop == block + BLOCK && run_up(shape, from, stop).row != at.row ? at.row : -1;
}

static void resample_blocks(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const digital_shape *shape = job->shape;
    int64_t first = shape->first_block + index * TASK_BLOCKS * BLOCK;
    int64_t stop = plait_min(first + (int64_t)TASK_BLOCKS * BLOCK, shape->stop);
    for (int64_t block = first; block < stop; block += BLOCK) {
        for (int column = 0; column < shape->columns; column++) {
            int64_t lost = fill_block(shape, (const float *)job->data[FROM] + column,
                                      (float *)job->data[TO] + column, block);
            if (shape->refuses && lost >= 0)
                plait_tally_lower(job->data[TALLY], PLAIT_TALLY_CROWDED,
                                  lost * shape->columns + column);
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

plait_status plait_digital_resample(const plait_routine *routine, plait_stream *stream,
                                    const plait_digital_call *call) {
    plait_range wanted = call->wanted;
    bool queued = queues(call->change);
    int64_t origin = first_frame(call->change, wanted.start);
    int64_t first_block = queued ? plait_round_down(wanted.start, BLOCK) : wanted.start;
    digital_shape shape = {
        .positions = plait_positions_make(call->change.ratio, origin, call->source.start),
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
        .spans = {[FROM] = call->from, [TO] = call->to, [TALLY] = call->tally},
        .shape = &shape,
        .shape_size = sizeof shape,
        .items = blocks * call->columns,
        .tasks = plait_divide_up(blocks, TASK_BLOCKS),
    };
    return plait_routine_launch(routine, stream, &launch);
}

static const char *const rules[] = {[PLAIT_DIGITAL_KEEP] = "keep",
                                    [PLAIT_DIGITAL_MERGE] = "merge",
                                    [PLAIT_DIGITAL_SAMPLE] = "sample",
                                    NULL};

const plait_stage_parameter plait_digital_parameter = {
    "digital", PLAIT_TAKES_CHOICE, .default_value = "keep", .choices = rules,
    .help = "keep every digital pulse, merge those that do not fit, or just sample"};
