#include "dsp/iir/schedule.h"

#include "base/integer.h"

/* A reach up to this many frames, or a quarter of a chunk, counts as short: reading it along with
 * each chunk is cheaper than separate passes. */
enum {
    SHORT_REACH = 1024
};

plait_schedule plait_schedule_make(const plait_cascade *cascade, bool causal, int64_t frames,
                                   plait_demand *demand) {
    int64_t block = cascade->block, reach = cascade->reach;
    int64_t blocks = plait_divide_up(frames, block), ahead = causal ? 0 : reach;
    bool short_reach = reach * block <= plait_max(SHORT_REACH, demand->chunk / 4);
    int64_t pass = plait_divide_up(demand->frames, block) + 1 + (short_reach ? reach + ahead : 0);

    /* When a pass starts earlier than the last, a short reach gets the pre-pass again. The states
     * of a long reach must still be in the ring buffer. */
    int64_t kept = short_reach ? 0 : plait_divide_up(demand->rewind, block);
    plait_schedule schedule = {
        .causal = causal,
        .block = block,
        .padding = cascade->padding,
        .behind = reach - causal,
        .ahead = ahead,
        .capacity = plait_min(kept + reach + pass + 1, blocks + 1),
        .pass_frames = plait_min(pass * block + cascade->padding, frames),
    };
    demand->frames = schedule.pass_frames;
    demand->rewind += (pass + ahead) * block;
    demand->behind += short_reach ? 0 : reach * block;
    demand->ahead += short_reach ? 0 : ahead * block;
    demand->head += demand->head > 0 ? (ahead + 1) * block : 1;
    return schedule;
}

void plait_schedule_begin(plait_schedule *schedule, int64_t frames) {
    schedule->frames = frames;
    schedule->has_dc_offset = false;
    schedule->front = schedule->first_valid = schedule->saved_frame = 0;
}

int64_t plait_schedule_resume_frame(const plait_schedule *schedule, int64_t saved_frame,
                                    int64_t start) {
    int64_t boundary = plait_round_down(start, schedule->block);
    return schedule->saves_state && saved_frame > boundary && saved_frame <= start ? saved_frame
                                                                                   : boundary;
}

plait_range plait_schedule_blocks(const plait_schedule *schedule, plait_range frames) {
    return (plait_range){frames.start / schedule->block,
                         plait_divide_up(frames.stop, schedule->block)};
}

plait_range plait_schedule_frames(const plait_schedule *schedule, plait_range blocks) {
    return (plait_range){blocks.start * schedule->block,
                         plait_min(blocks.stop * schedule->block, schedule->frames)};
}

/* The frames that the pre-pass of `blocks` reads. A causal filter reads the block before each one.
 * A zero-phase filter reads the blocks themselves and, at the segment's end, the frames from which
 * the padding is mirrored, which may begin before a short last block. */
static plait_range prepass_frames(const plait_schedule *schedule, plait_range blocks) {
    if (schedule->causal)
        return (plait_range){blocks.start > 0
                                 ? plait_schedule_resume_frame(schedule, schedule->saved_frame,
                                                               blocks.start * schedule->block - 1)
                                 : 0,
                             plait_max((blocks.stop - 1) * schedule->block, 1)};
    plait_range input = plait_schedule_frames(schedule, blocks);
    if (input.stop == schedule->frames)
        input.start = plait_clamp(schedule->frames - 1 - schedule->padding, 0, input.start);
    return input;
}

/* Plans the next step towards the output `wanted`. That output depends on the states of blocks
 * `first` up to `stop`, and the ring buffer already holds those before `front`. The step is one of:
 *
 *     1. Read frame 0 alone, since every block needs the DC offset. No output.
 *     2. Filter only, since the states are all there.
 *     3. Run the pre-pass on the missing blocks and filter, if the input for both fits one pass.
 *     4. Run the pre-pass on as many missing blocks as fit one pass. No output.
 *
 * After a step with no output, the caller commits it and asks again. */
plait_step plait_schedule_plan(const plait_schedule *schedule, plait_range wanted) {
    plait_range blocks = plait_schedule_blocks(schedule, wanted);
    int64_t first = plait_max(blocks.start - schedule->behind, 0);
    int64_t stop = plait_min(schedule->causal ? wanted.stop / schedule->block + 1
                                              : blocks.stop + schedule->ahead,
                             plait_divide_up(schedule->frames, schedule->block));
    plait_step step = {.input = plait_schedule_frames(schedule, blocks),
                       .output = wanted,
                       .new_blocks = {schedule->front, plait_max(stop, schedule->front)},
                       .first_valid = schedule->first_valid};
    if (schedule->causal)
        step.input = (plait_range){
            plait_schedule_resume_frame(schedule, schedule->saved_frame, wanted.start),
            wanted.stop};

    /* After a seek, back beyond the states that are kept or forward over a gap, the pre-pass starts
     * again. The blocks before the wanted ones then lack part of their reach. */
    int64_t oldest = plait_max(schedule->first_valid, schedule->front - schedule->capacity);
    if (blocks.start < oldest || first > schedule->front) {
        step.new_blocks = (plait_range){first, stop};
        step.first_valid = first == 0 ? 0 : blocks.start;
    }
    /* Case 1. A pre-pass that starts at block 0 reads the DC offset anyway. */
    if (!schedule->has_dc_offset && step.new_blocks.start > 0)
        return (plait_step){.input = {0, 1}};
    /* Case 2. */
    if (step.new_blocks.start == step.new_blocks.stop)
        return step;

    /* Case 3. */
    plait_range prepass_input = prepass_frames(schedule, step.new_blocks);
    step.input.start = plait_min(step.input.start, prepass_input.start);
    step.input.stop = plait_max(step.input.stop, prepass_input.stop);
    if (step.input.stop - step.input.start <= schedule->pass_frames)
        return step;

    /* Case 4. */
    int64_t max_blocks =
        plait_max((schedule->pass_frames - schedule->padding) / schedule->block, 1);
    step.new_blocks.stop = plait_min(step.new_blocks.stop, step.new_blocks.start + max_blocks);
    step.input = prepass_frames(schedule, step.new_blocks);
    step.output = (plait_range){0};
    return step;
}

void plait_schedule_commit(plait_schedule *schedule, const plait_step *step) {
    schedule->has_dc_offset = true;
    schedule->front = step->new_blocks.stop;
    schedule->first_valid = step->first_valid;
    if (step->output.start % schedule->block != 0)
        schedule->saved_frame = step->output.start;
}
