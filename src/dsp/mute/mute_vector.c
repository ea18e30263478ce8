#include "dsp/mute/mute.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/routine.h"

PLAIT_INLINE vfloat load_limit(const plait_mute_search *params, const float *limits, int64_t row) {
    return vload(limits + row * params->width);
}

/* Returns a frame's findings: whether too many columns are beyond their levels, and whether too
 * many jump by the next frame. A true vector comparison is -1, so subtracting a mask counts its
 * lanes. */
static int32_t examine(const plait_mute_search *params, const float *limits, const float *frame,
                       const float *next) {
    vint beyond = {0}, jumping = {0};
    for (int column = 0; column < params->columns; column += PLAIT_LANES) {
        vint counted = vfirst(params->columns - column);
        vfloat x = vload(frame + column);
        const float *own = limits + column;
        vint outside = (x < load_limit(params, own, PLAIT_MUTE_LOW)) |
                       (x > load_limit(params, own, PLAIT_MUTE_HIGH));
        vint possible = (x >= load_limit(params, own, PLAIT_MUTE_LOWEST)) &
                        (x <= load_limit(params, own, PLAIT_MUTE_HIGHEST));
        beyond -= counted & outside & possible;
        jumping -=
            counted & (vabs(vload(next + column) - x) >= load_limit(params, own, PLAIT_MUTE_JUMP));
    }
    return (vsum_int(beyond) > params->may_exceed ? PLAIT_MUTE_EXCEEDS : 0) +
           (vsum_int(jumping) > params->may_jump ? PLAIT_MUTE_JUMPS : 0);
}

void PLAIT_VECTOR_NAME(plait_find_saturation)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_mute_search *params = job->params;
    int32_t *findings = job->data[1];
    int64_t first = index * PLAIT_MUTE_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_MUTE_TASK_FRAMES, params->frames);
    for (int64_t frame = first; frame < stop; frame++) {
        const float *row = (const float *)job->data[0] + frame * params->pitch;
        const float *next = frame + 1 < params->frames ? row + params->pitch : row;
        findings[frame] = examine(params, job->data[2], row, next);
    }
}

/* Whether a frame of the faded signal overlaps a jump, or a run of `shortest_run` frames beyond
 * their levels. The search extends by `margin`, since any such run within that overlaps the
 * frame. */
static bool is_flagged(const plait_mute_gather *params, const int32_t *findings, int64_t frame) {
    int64_t start = plait_positions_row(&params->starts, frame);
    int64_t stop = plait_positions_row(&params->stops, frame), margin = params->shortest_run - 1;
    int64_t run = 0, end = plait_min(stop + margin, params->findings);
    for (int64_t at = plait_max(start - margin, 0); at < end; at++) {
        run = findings[at] & PLAIT_MUTE_EXCEEDS ? run + 1 : 0;
        if (run > margin || (at >= start && at < stop && findings[at] & PLAIT_MUTE_JUMPS))
            return true;
    }
    return false;
}

void PLAIT_VECTOR_NAME(plait_gather_flags)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_mute_gather *params = job->params;
    float *flags = job->data[1];
    int64_t first = index * PLAIT_MUTE_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_MUTE_TASK_FRAMES, params->flags);
    for (int64_t frame = first; frame < stop; frame++)
        flags[frame] = is_flagged(params, job->data[0], frame);
}

static float find_gain(const plait_mute_fade *params, const float *flags, const float *weights,
                       int64_t frame) {
    int64_t first = frame - params->window / 2;
    float gain = 1;
    for (int64_t at = plait_max(first, 0); at < plait_min(first + params->window, params->flags);
         at++)
        gain -= flags[at] * weights[at - first];
    return gain > 0 ? gain : 0;
}

void PLAIT_VECTOR_NAME(plait_mute_flagged)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_mute_fade *params = job->params;
    int64_t first = index * PLAIT_MUTE_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_MUTE_TASK_FRAMES, params->frames);
    for (int64_t frame = first; frame < stop; frame++) {
        float gain = find_gain(params, job->data[1], job->data[2], params->lead + frame);
        float *row = (float *)job->data[0] + frame * params->pitch;
        for (int column = 0; gain < 1 && column < params->columns; column += PLAIT_LANES) {
            vfloat x = vload(row + column);
            vstore(row + column, vselect(vfirst(params->columns - column), vflush(x * gain), x));
        }
    }
}
