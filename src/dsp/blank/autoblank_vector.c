#include "dsp/blank/autoblank.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/routine.h"

enum {
    LONGEST = PLAIT_AUTOBLANK_LONGEST
};

static plait_range find_task_frames(int64_t first, int64_t stop, int64_t index) {
    first += index * PLAIT_AUTOBLANK_TASK_FRAMES;
    return (plait_range){first, plait_min(first + PLAIT_AUTOBLANK_TASK_FRAMES, stop)};
}

/* Classifies a frame as a peak, unsettled or settled, by counting the columns that pass the tests
 * in autoblank.h. A true vector comparison is -1, so subtracting a mask counts its lanes. */
static int32_t examine(const plait_autoblank_params *params, const float *frame,
                       const float *previous) {
    vint peaks = {0}, balance = {0};
    for (int column = 0; column < params->tested; column += PLAIT_LANES) {
        vint counted = vfirst(params->tested - column);
        vfloat x = vload(frame + column);
        vint steep = vabs(x - vload(previous + column)) >= params->jump;
        peaks -= counted & steep & (vabs(x) >= params->level);
        balance += (counted & (x < -params->settle)) - (counted & (x > params->settle));
    }
    if (vsum_int(peaks) >= params->enough)
        return PLAIT_AUTOBLANK_PEAK;
    int32_t excess = vsum_int(balance);
    return plait_max(excess, -excess) >= params->enough ? PLAIT_AUTOBLANK_UNSETTLED
                                                        : PLAIT_AUTOBLANK_SETTLED;
}

void PLAIT_VECTOR_NAME(plait_find_artefacts)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_autoblank_params *params = job->params;
    int32_t *findings = job->data[1];
    plait_range own = find_task_frames(0, params->frames, index);
    for (int64_t frame = own.start; frame < own.stop; frame++) {
        const float *row = (const float *)job->data[0] + frame * params->pitch;
        findings[frame] = examine(params, row, frame > 0 ? row - params->pitch : row);
    }
}

static bool reaches_peak(const plait_autoblank_params *params, const int32_t *findings,
                         int64_t frame, int64_t direction) {
    int margin = direction < 0 ? params->after : params->before, settled = 0;
    for (int distance = 0; distance <= PLAIT_AUTOBLANK_REACH && settled <= margin; distance++) {
        int64_t at = frame + direction * distance;
        if (at < 0 || at >= params->frames)
            break;
        if (findings[at] == PLAIT_AUTOBLANK_PEAK)
            return true;
        settled = findings[at] == PLAIT_AUTOBLANK_SETTLED ? settled + 1 : 0;
    }
    return false;
}

void PLAIT_VECTOR_NAME(plait_flag_artefacts)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_autoblank_params *params = job->params;
    float *flags = job->data[1];
    plait_range own = find_task_frames(0, params->frames, index);
    for (int64_t frame = own.start; frame < own.stop; frame++)
        flags[frame] = (float)(reaches_peak(params, job->data[0], frame, -1) ||
                               reaches_peak(params, job->data[0], frame, 1));
}

typedef struct anchor {
    bool found; /* false if it is missing, or too far away */
    const float *row;
    int64_t distance;
} anchor;

static anchor find_anchor(const plait_routine_job *job, int64_t frame, int64_t direction) {
    const plait_autoblank_params *params = job->params;
    const float *signal = job->data[0], *flags = job->data[1];
    for (int64_t distance = 1;; distance++) {
        int64_t at = frame + direction * distance;
        if (at < 0 || at >= params->frames || distance == LONGEST || params->zeros)
            return (anchor){.distance = distance};
        if (flags[at] == 0)
            return (anchor){
                .found = true, .row = signal + at * params->pitch, .distance = distance};
    }
}

static float fade(anchor side) {
    return (float)plait_max(LONGEST - 2 * side.distance, 0) / LONGEST;
}

/* Overwrites a flagged frame with its point on the straight line between the anchors. If they are
 * more than LONGEST frames apart, each anchor fades linearly to zero instead. */
static void draw_frame(float *frame, anchor left, anchor right, const float *inverse, int columns) {
    int64_t length = left.distance + right.distance;
    bool straight = length <= LONGEST;
    if (straight) {
        left.row = left.found ? left.row : right.row;
        right.row = right.found ? right.row : left.row;
        left.found = right.found = left.found || right.found;
    }
    for (int column = 0; column < columns; column += PLAIT_LANES) {
        vfloat from = left.found ? vload(left.row + column) : vsplat(0);
        vfloat to = right.found ? vload(right.row + column) : vsplat(0);
        vfloat value = straight
                           ? vfma(vsplat((float)left.distance * inverse[length]), to - from, from)
                           : vfma(vsplat(fade(left)), from, fade(right) * to);
        vstore(frame + column,
               vselect(vfirst(columns - column), vflush(value), vload(frame + column)));
    }
}

void PLAIT_VECTOR_NAME(plait_blank_flagged)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_autoblank_params *params = job->params;
    const float *flags = job->data[1];
    plait_range own = find_task_frames(params->first, params->stop, index);
    for (int64_t frame = own.start; frame < own.stop; frame++)
        if (flags[frame] != 0)
            draw_frame((float *)job->data[0] + frame * params->pitch, find_anchor(job, frame, -1),
                       find_anchor(job, frame, 1), job->data[2], params->columns);
}
