/* The schedule of a block state-space filter (filter.h): which blocks need the pre-pass before a
 * range of output can be computed, and which have had it.
 *
 * A filter's reach is the number of blocks over which its impulse response decays below float32's
 * resolution.
 *
 * The pre-pass reduces a block's samples to a few states, which are kept in a ring buffer. A filter
 * of short reach does the pre-pass and the filtering in the same pass. One of long reach runs the
 * pre-pass far ahead, in passes that give no output, and has its input computed again for the
 * filtering. So only states are held, never samples.
 *
 * For a causal filter, the pre-pass of a block reads only the block before it, so the filter never
 * reads ahead. It may also save its state at the frame where the latest output began. Short steps,
 * as in a live run, then resume from that saved state and not from the start of the block. */
#ifndef PLAIT_DSP_IIR_SCHEDULE_H
#define PLAIT_DSP_IIR_SCHEDULE_H

#include "dsp/iir/cascade.h"
#include "dsp/operator.h"

typedef struct plait_schedule {
    bool causal, saves_state;
    int64_t block, padding; /* frames */
    int64_t behind, ahead;  /* blocks before and after a block that its output depends on */
    int64_t capacity;       /* blocks in the ring */
    int64_t pass_frames;    /* the most input frames in one pass */

    int64_t frames;      /* the segment's length */
    bool has_dc_offset;  /* the segment's first frame, the DC offset, has been read */
    int64_t front;       /* the next block that needs the pre-pass */
    int64_t first_valid; /* the first block whose starting state includes its whole reach */
    int64_t saved_frame; /* the frame at which the state was last saved */
} plait_schedule;

/* Sizes a schedule for segments of at most `frames`, and turns `demand` from the demand on the
 * filter's output into the demand on its input. The demand's bytes are unchanged. */
plait_schedule plait_schedule_make(const plait_cascade *cascade, bool causal, int64_t frames,
                                   plait_demand *demand);
void plait_schedule_begin(plait_schedule *schedule, int64_t frames);

/* The operator's `plan` and `commit`. A step's `new_blocks` are those that get the pre-pass, and
 * its `first_valid` becomes the schedule's when the step is committed. */
plait_step plait_schedule_plan(const plait_schedule *schedule, plait_range wanted);
void plait_schedule_commit(plait_schedule *schedule, const plait_step *step);

/* The frame from which the recursion must run to reach frame `start`: the saved frame, if that lies
 * in the same block and not after `start`, and otherwise the block's first frame. */
int64_t plait_schedule_resume_frame(const plait_schedule *schedule, int64_t saved_frame,
                                    int64_t start);

/* Convert a range of frames to the blocks that contain it, and back. */
plait_range plait_schedule_blocks(const plait_schedule *schedule, plait_range frames);
plait_range plait_schedule_frames(const plait_schedule *schedule, plait_range blocks);

#endif
