#include "dsp/iir/schedule.h"

#include "base/integer.h"

/* A reach of this many frames, or a quarter of a chunk, is cheaper to read along with the chunk. */
enum {
    SHORT_REACH = 1024
};

plait_schedule plait_schedule_make(const plait_cascade *cascade, bool causal, int64_t frames,
                                   plait_demand *demand) {
    int64_t block = cascade->block, reach = cascade->reach;
    int64_t blocks = plait_divide_up(frames, block), ahead = causal ? 0 : reach;
    bool short_reach = reach * block <= plait_max(SHORT_REACH, demand->chunk / 4);
    int64_t pass = plait_divide_up(demand->frames, block) + 1 + (short_reach ? reach + ahead : 0);

    /* After a step back, a short reach is simply studied again. A long one must still be there. */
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
    schedule->anchored = false;
    schedule->front = schedule->settled = schedule->mark = 0;
}

int64_t plait_schedule_entry(const plait_schedule *schedule, int64_t mark, int64_t start) {
    int64_t border = plait_round_down(start, schedule->block);
    return schedule->bookmarks && mark > border && mark <= start ? mark : border;
}

plait_range plait_schedule_blocks(const plait_schedule *schedule, plait_range frames) {
    return (plait_range){frames.start / schedule->block,
                         plait_divide_up(frames.stop, schedule->block)};
}

plait_range plait_schedule_frames(const plait_schedule *schedule, plait_range blocks) {
    return (plait_range){blocks.start * schedule->block,
                         plait_min(blocks.stop * schedule->block, schedule->frames)};
}

/* The last block may be shorter than the padding that is made from it. */
static plait_range input_to_study(const plait_schedule *schedule, plait_range blocks) {
    if (schedule->causal)
        return (plait_range){
            blocks.start > 0
                ? plait_schedule_entry(schedule, schedule->mark, blocks.start * schedule->block - 1)
                : 0,
            plait_max((blocks.stop - 1) * schedule->block, 1)};
    plait_range input = plait_schedule_frames(schedule, blocks);
    if (input.stop == schedule->frames)
        input.start = plait_clamp(schedule->frames - 1 - schedule->padding, 0, input.start);
    return input;
}

plait_step plait_schedule_plan(const plait_schedule *schedule, plait_range wanted) {
    plait_range blocks = plait_schedule_blocks(schedule, wanted);
    int64_t first = plait_max(blocks.start - schedule->behind, 0);
    int64_t stop = plait_min(schedule->causal ? wanted.stop / schedule->block + 1
                                              : blocks.stop + schedule->ahead,
                             plait_divide_up(schedule->frames, schedule->block));
    plait_step step = {.input = plait_schedule_frames(schedule, blocks),
                       .output = wanted,
                       .study = {schedule->front, plait_max(stop, schedule->front)},
                       .settled = schedule->settled};
    if (schedule->causal)
        step.input = (plait_range){plait_schedule_entry(schedule, schedule->mark, wanted.start),
                                   wanted.stop};

    int64_t oldest = plait_max(schedule->settled, schedule->front - schedule->capacity);
    if (blocks.start < oldest || first > schedule->front) {
        step.study = (plait_range){first, stop};
        step.settled = first == 0 ? 0 : blocks.start;
    }
    if (!schedule->anchored && step.study.start > 0)
        return (plait_step){.input = {0, 1}};
    if (step.study.start == step.study.stop)
        return step;

    plait_range studied = input_to_study(schedule, step.study);
    step.input.start = plait_min(step.input.start, studied.start);
    step.input.stop = plait_max(step.input.stop, studied.stop);
    if (step.input.stop - step.input.start <= schedule->pass_frames)
        return step;

    int64_t most = plait_max((schedule->pass_frames - schedule->padding) / schedule->block, 1);
    step.study.stop = plait_min(step.study.stop, step.study.start + most);
    step.input = input_to_study(schedule, step.study);
    step.output = (plait_range){0};
    return step;
}

void plait_schedule_commit(plait_schedule *schedule, const plait_step *step) {
    schedule->anchored = true;
    schedule->front = step->study.stop;
    schedule->settled = step->settled;
    if (step->output.start % schedule->block != 0)
        schedule->mark = step->output.start;
}
