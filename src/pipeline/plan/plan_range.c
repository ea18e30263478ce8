/* Which frames of a plan's input and of its output belong together. */
#include "pipeline/plan/plan.h"

#include "base/error.h"
#include "base/integer.h"
#include "recording/description.h"
#include "recording/fraction.h"

#include <inttypes.h>

static plait_status check_range(const plait_description *description, plait_range range) {
    int64_t frames = plait_description_frames(description);
    if (range.start > range.stop && range.start <= frames)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the start, sample %" PRId64 ", is after the stop, %" PRId64, range.start,
                          range.stop);
    if (range.start < 0 || range.start > frames || range.stop > frames)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "samples %" PRId64 " to %" PRId64
                          " are not a range of the recording, which has %" PRId64,
                          range.start, range.stop, frames);
    return PLAIT_OK;
}

plait_status plait_plan_check_range(const plait_plan *plan, plait_range range) {
    return check_range(plan->output, range);
}

static int64_t map_frame(const plait_plan *plan, int64_t frame) {
    const plait_description *input = plan->chain.input.description;
    if (frame == plait_description_frames(input))
        return plait_description_frames(plan->output);
    int64_t index = plait_description_find_segment(input, frame);
    int64_t offset = frame - plait_description_segment(input, index)->frames.start;
    plait_range segment = plait_description_segment(plan->output, index)->frames;
    return segment.start +
           plait_min(plait_scale_up(offset, plan->chain.ratio), segment.stop - segment.start);
}

plait_status plait_plan_map_range(const plait_plan *plan, plait_range input, plait_range *output) {
    if (!plan || !output)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_map_range was given NULL");
    PLAIT_TRY(check_range(plan->chain.input.description, input));
    *output = (plait_range){map_frame(plan, input.start), map_frame(plan, input.stop)};
    return PLAIT_OK;
}

int64_t plait_plan_trace_frame(const plait_plan *plan, int64_t frame) {
    const plait_description *input = plait_recording_describe(plan->input);
    if (frame == plan->output->frames)
        return input->frames;
    int64_t index = plait_description_find_segment(plan->output, frame);
    plait_range segment = input->segments[index].frames;
    plait_fraction back = {plan->chain.ratio.denominator, plan->chain.ratio.numerator};
    int64_t offset = plait_scale_down(frame - plan->output->segments[index].frames.start, back);
    return segment.start + plait_min(offset, segment.stop - segment.start);
}
