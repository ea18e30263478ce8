#include "dsp/clock/clock.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/routine.h"

enum {
    SUMS = 6 /* vectors of columns that share each weight */
};

/* What one new frame takes from the input. */
typedef struct stencil {
    const float *centre;
    const float *rows[PLAIT_CLOCK_MOST_TAPS];
    float weights[PLAIT_CLOCK_MOST_TAPS];
} stencil;

/* Finds the input rows and filter weights for one output frame. The fraction of its fixed-point
 * position selects a phase of the table (high bits) and interpolates towards the next phase (low
 * bits). Rows beyond the input repeat its nearest row. */
static void find_stencil(const plait_routine_job *job, int64_t frame, stencil *found) {
    const plait_clock_params *params = job->params;
    const plait_positions *of = &params->positions;
    int64_t scaled = of->phase + frame * of->rest, count = params->taps;
    int64_t row = of->first + frame * of->whole + (scaled >> PLAIT_POSITION_BITS);
    int64_t fraction = (scaled & (of->up - 1)) >>
                       (PLAIT_POSITION_BITS - PLAIT_CLOCK_PHASE_BITS - PLAIT_CLOCK_BLEND_BITS);
    const float *input = job->data[PLAIT_CLOCK_INPUT];
    const float *taps = (const float *)job->data[PLAIT_CLOCK_TABLE] +
                        (fraction >> PLAIT_CLOCK_BLEND_BITS) * 2 * count;
    vfloat blend =
        vsplat((float)(fraction % (1 << PLAIT_CLOCK_BLEND_BITS)) / (1 << PLAIT_CLOCK_BLEND_BITS));
    found->centre = input + plait_clamp(row, 0, params->last_row) * params->pitch;
    for (int64_t j = 0; j < count; j += PLAIT_LANES)
        vstore(found->weights + j, vfma(blend, vload(taps + count + j), vload(taps + j)));
    for (int64_t j = 0; j < count; j++)
        found->rows[j] =
            input + plait_clamp(row - params->before + j, 0, params->last_row) * params->pitch;
}

PLAIT_INLINE void filter(const stencil *of, int64_t taps, int64_t column, int64_t vectors,
                         float *output) {
    vfloat centres[SUMS], sums[SUMS];
    PLAIT_UNROLL
    for (int64_t k = 0; k < vectors; k++) {
        centres[k] = vload(of->centre + column + k * PLAIT_LANES);
        sums[k] = vsplat(0);
    }
    for (int64_t j = 0; j < taps; j++) {
        vfloat weight = vsplat(of->weights[j]);
        PLAIT_UNROLL
        for (int64_t k = 0; k < vectors; k++)
            sums[k] =
                vfma(weight, vload(of->rows[j] + column + k * PLAIT_LANES) - centres[k], sums[k]);
    }
    PLAIT_UNROLL
    for (int64_t k = 0; k < vectors; k++)
        vstore(output + column + k * PLAIT_LANES, vflush(centres[k] + sums[k]));
}

/* Interpolates one task's output frames. Each frame's stencil is found once, and applied to SUMS
 * vectors of columns at a time. */
void PLAIT_VECTOR_NAME(plait_retime_frames)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_clock_params *params = job->params;
    int64_t first = index * PLAIT_CLOCK_TASK_FRAMES, wide = (int64_t)SUMS * PLAIT_LANES;
    int64_t stop = plait_min(first + PLAIT_CLOCK_TASK_FRAMES, params->frames);
    stencil of;
    for (int64_t frame = first; frame < stop; frame++) {
        float *output = (float *)job->data[PLAIT_CLOCK_OUTPUT] + frame * params->pitch;
        find_stencil(job, frame, &of);
        int64_t column = 0;
        for (; column + wide <= params->width; column += wide)
            filter(&of, params->taps, column, SUMS, output);
        for (; column < params->width; column += PLAIT_LANES)
            filter(&of, params->taps, column, 1, output);
    }
}
