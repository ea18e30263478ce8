#include "dsp/blank/blank.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/routine.h"

/* The anchors are both NULL for zeros. */
static void draw_frame(float *frame, const float *left, const float *right, float weight,
                       int columns) {
    for (int column = 0; column < columns; column += PLAIT_LANES) {
        vfloat from = left ? vload(left + column) : vsplat(0);
        vfloat to = right ? vload(right + column) : vsplat(0);
        vfloat line = vflush(vfma(vsplat(weight), to - from, from));
        vstore(frame + column, vselect(vfirst(columns - column), line, vload(frame + column)));
    }
}

static float find_weight(int64_t distance, float step) {
    int64_t high = distance / PLAIT_BLANK_SPLIT, low = distance % PLAIT_BLANK_SPLIT;
    return __builtin_fmaf((float)high, PLAIT_BLANK_SPLIT * step, (float)low * step);
}

/* Blanks the parts of the periods that lie in one task's frames. An anchor outside the input is
 * read from the saved `anchors`. If a period has only one anchor, it is filled with that value. */
void PLAIT_VECTOR_NAME(plait_blank_periods)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_blank_params *params = job->params;
    float *signal = job->data[0];
    const float *anchors = job->data[1], *steps = job->data[3];
    const uint32_t *bounds = job->data[2];
    int64_t first = params->first + index * PLAIT_BLANK_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_BLANK_TASK_FRAMES, params->stop);
    for (int64_t period = 0; period < params->periods; period++) {
        int64_t before = (int64_t)(int32_t)(bounds[2 * period] - params->origin) - 1;
        int64_t after = (int32_t)(bounds[2 * period + 1] - params->origin);
        const float *left = NULL, *right = NULL;
        if (!params->zeros && (period > 0 || params->has_left))
            left = before >= 0 ? signal + before * params->pitch : anchors;
        if (!params->zeros && (period < params->periods - 1 || params->has_right))
            right =
                after < params->frames ? signal + after * params->pitch : anchors + params->width;
        for (int64_t frame = plait_max(first, before + 1); frame < plait_min(stop, after); frame++)
            draw_frame(signal + frame * params->pitch, left ? left : right, right ? right : left,
                       find_weight(frame - before, steps[period]), params->columns);
    }
}
