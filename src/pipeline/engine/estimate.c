/* How long work would take on the CPU: only well enough to tell whether a GPU is worth starting. */
#include <plait/plan.h>

#include "pipeline/engine/chain.h"

#include <math.h>

enum {
    PASSING_EFFORT = 12, /* of loading and storing a value */
    UNSEEN_EFFORT = 200  /* of the stages that cannot be made until another is fitted */
};

static const double effort_each_second = 25e9;

double plait_chain_estimate(const plait_chain *chain, int64_t frames) {
    if (frames == PLAIT_UNKNOWN_FRAMES)
        return INFINITY;
    int effort_of_ends = 2 * PASSING_EFFORT + (plait_chain_ends_early(chain) ? UNSEEN_EFFORT : 0);
    double cost = (double)effort_of_ends * chain->input.columns.analogue, ratio = 1;
    for (int i = 0; i < chain->count; i++) {
        const plait_operator *each = chain->operators[i];
        ratio *= (double)each->up / (double)each->down;
        cost += ratio * (double)(PASSING_EFFORT + each->cost) * each->output.columns.analogue;
    }
    return (double)frames * cost / effort_each_second;
}

double plait_pipeline_estimate(const plait_pipeline *pipeline, const plait_description *input,
                               int64_t frames) {
    plait_pipeline *copy = NULL;
    plait_chain chain = {.muted = PLAIT_MAX_STAGES};
    bool made = input && plait_pipeline_copy(pipeline, &copy) == PLAIT_OK &&
                plait_chain_make(&chain, copy, input, (plait_observer){0}) == PLAIT_OK;
    double seconds = made ? plait_chain_estimate(&chain, frames) : 0;
    plait_chain_release(&chain);
    plait_pipeline_release(copy);
    return seconds;
}
