/* Which blocks a filter must study before it can deliver a range, and which it has studied.
 *
 * To study a block is to reduce its samples to a few states, which are kept in a ring. A filter of
 * short reach studies and delivers in one pass. One of long reach studies far ahead in passes of
 * their own, and has its input made again when it comes to deliver: no samples are held.
 *
 * A causal filter studies a block from the samples of the one before, and so never reads ahead.
 * It may also keep a bookmark: its sums and states where the latest output began. Short steps, as
 * in a live run, then go on from there and not from the block's start. */
#ifndef PLAIT_DSP_IIR_SCHEDULE_H
#define PLAIT_DSP_IIR_SCHEDULE_H

#include "dsp/iir/cascade.h"
#include "dsp/operator.h"

typedef struct plait_schedule {
    bool causal, bookmarks;
    int64_t block, padding; /* frames */
    int64_t behind, ahead;  /* blocks that bear on a block */
    int64_t capacity;       /* blocks in the ring */
    int64_t pass_frames;    /* the most input in a pass */

    int64_t frames;  /* of the segment */
    bool anchored;   /* its first frame has been seen */
    int64_t front;   /* the next block to study */
    int64_t settled; /* the first block that has had its whole reach studied */
    int64_t mark;    /* the frame of the bookmark */
} plait_schedule;

/* For segments of at most `frames`. Turns `demand` into the demand on the input, but for bytes. */
plait_schedule plait_schedule_make(const plait_cascade *cascade, bool causal, int64_t frames,
                                   plait_demand *demand);
void plait_schedule_begin(plait_schedule *schedule, int64_t frames);

/* A step's `study` is in blocks, and its `settled` is the schedule's after it. */
plait_step plait_schedule_plan(const plait_schedule *schedule, plait_range wanted);
void plait_schedule_commit(plait_schedule *schedule, const plait_step *step);

/* The frame of its block from which work must go on to reach `start`, with the bookmark at `mark`.
 */
int64_t plait_schedule_entry(const plait_schedule *schedule, int64_t mark, int64_t start);

/* Between frames, and the blocks that hold them. */
plait_range plait_schedule_blocks(const plait_schedule *schedule, plait_range frames);
plait_range plait_schedule_frames(const plait_schedule *schedule, plait_range blocks);

#endif
