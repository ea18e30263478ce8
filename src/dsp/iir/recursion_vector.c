#include "dsp/iir/routines.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/routine.h"

/* A cascade of more than PART_SECTIONS is run in parts, so that the states stay in registers. Where
 * a strip has several vectors, two are run together to share coefficient loads and hide latency. */
enum {
    PART_SECTIONS = 5,
    VECTORS = PLAIT_STRIP_VECTORS > 1 ? 2 : 1,
    COLUMNS = VECTORS * PLAIT_LANES
};

/* One part of the cascade, run one way along COLUMNS columns. */
typedef struct part {
    vfloat subtracted[VECTORS], base[VECTORS];
    const plait_section *sections;
    vfloat (*bands)[VECTORS], (*rises)[VECTORS], (*lifts)[VECTORS];
    float *signal;
    int64_t stride, length;
    bool first, last; /* the first part of a pass; the last part of the last pass */
} part;

/* Written a coefficient at a time, so that the compiler loads each once. */
PLAIT_INLINE void run_section(const plait_section *with, const vfloat *lifts, vfloat *x,
                              vfloat *bands, vfloat *rises) {
    vfloat errors[VECTORS], steps[VECTORS];
    for (int j = 0; j < VECTORS; j++)
        errors[j] = x[j] - rises[j];
    for (int j = 0; j < VECTORS; j++)
        x[j] = vfma(vsplat(with->from_low), rises[j], lifts[j]);
    for (int j = 0; j < VECTORS; j++)
        x[j] = vfma(vsplat(with->from_band), bands[j], x[j]);
    for (int j = 0; j < VECTORS; j++)
        x[j] = vfma(vsplat(with->from_error), errors[j], x[j]);
    for (int j = 0; j < VECTORS; j++)
        steps[j] = vfma(vsplat(with->decay), bands[j], vsplat(PLAIT_IIR_BIAS));
    for (int j = 0; j < VECTORS; j++)
        steps[j] = vfma(vsplat(with->drive), errors[j], steps[j]);
    for (int j = 0; j < VECTORS; j++) {
        vfloat next = bands[j] + steps[j];
        rises[j] = vfma(vsplat(with->integrate), bands[j] + next, rises[j]);
        bands[j] = next;
    }
}

PLAIT_INLINE void run_sections(const part *given, int count) {
    const part of = *given; /* a local copy, which the stores below cannot alias */
    vfloat bands[PART_SECTIONS][VECTORS], rises[PART_SECTIONS][VECTORS];
    PLAIT_UNROLL
    for (int k = 0; k < count; k++)
        for (int j = 0; j < VECTORS; j++) {
            bands[k][j] = of.bands[k][j];
            rises[k][j] = of.rises[k][j];
        }
    for (int64_t at = 0, left = of.length; left > 0; left--, at += of.stride) {
        vfloat x[VECTORS];
        __builtin_prefetch(of.signal + at + PLAIT_STRIP, 1);
        for (int64_t j = 0; j < VECTORS; j++) {
            x[j] = vload(of.signal + at + j * PLAIT_LANES);
            x[j] = of.first ? x[j] - of.subtracted[j] - of.base[j] : x[j];
        }
        PLAIT_UNROLL
        for (int k = 0; k < count; k++)
            run_section(&of.sections[k], of.lifts[k], x, bands[k], rises[k]);
        for (int64_t j = 0; j < VECTORS; j++)
            vstore(of.signal + at + j * PLAIT_LANES, of.last ? vflush(x[j]) : x[j]);
    }
    PLAIT_UNROLL
    for (int k = 0; k < count; k++)
        for (int j = 0; j < VECTORS; j++) {
            of.bands[k][j] = bands[k][j];
            of.rises[k][j] = rises[k][j];
        }
}

/* Runs the next `count` sections, or PART_SECTIONS if more are left. Each case passes a constant,
 * so that the inlined loops are unrolled and the states stay in registers. */
static void run_part(const part *of, int64_t count) {
    switch (count) {
    case 1:
        run_sections(of, 1);
        break;
    case 2:
        run_sections(of, 2);
        break;
    case 3:
        run_sections(of, 3);
        break;
    case 4:
        run_sections(of, 4);
        break;
    default:
        run_sections(of, PART_SECTIONS);
    }
}

/* Loads the states from the span STATE_IN, or stores them to STATE_OUT, if the call has that
 * span. */
static void transfer_states(const plait_routine_job *job, int span, int64_t column,
                            vfloat bands[][VECTORS], vfloat rises[][VECTORS]) {
    const plait_recursion_params *params = job->params;
    for (int64_t row = 0; job->data[span] && row < 2 * (int64_t)params->count; row++) {
        float *kept = (float *)job->data[span] + row * params->pitch + column;
        vfloat *state = (row % 2 ? rises : bands)[row / 2];
        if (span == PLAIT_RECURSION_STATE_OUT)
            memcpy(kept, state, sizeof *bands);
        else
            memcpy(state, kept, sizeof *bands);
    }
}

/* Filters COLUMNS columns of one block in place from its starting states: forward and then, for
 * zero phase, backward. Each section's low state is held as a constant base plus a `rise` from it,
 * and `lifts` carries the base's share of the output. cascade.h states the arithmetic. */
static void filter_columns(const plait_routine_job *job, int64_t block, int64_t column) {
    const plait_recursion_params *params = job->params;
    int64_t pitch = params->pitch, first = block * params->block;
    const float *starts = (const float *)job->data[PLAIT_RECURSION_STARTS] +
                          plait_block_ring_row(params->starts, block) * pitch + column;
    const float *dc_offsets = (const float *)job->data[PLAIT_RECURSION_DC_OFFSET] + column;
    part of = {.length = plait_min(params->block, params->frames - first)};
    for (int pass = 0; pass < params->passes; pass++, starts += 2 * pitch * params->count) {
        bool last = pass == params->passes - 1;
        vfloat bands[PLAIT_MAX_SECTIONS][VECTORS], rises[PLAIT_MAX_SECTIONS][VECTORS];
        vfloat lifts[PLAIT_MAX_SECTIONS][VECTORS];
        for (int64_t j = 0; j < VECTORS; j++) {
            vfloat dc_offset = vload(dc_offsets + j * PLAIT_LANES);
            of.subtracted[j] = pass == 0 ? dc_offset : vsplat(0);
            of.base[j] = last ? -(dc_offset * params->gain) : vsplat(0);
            for (int64_t k = params->count - 1; k >= 0; k--) {
                vfloat low = vload(starts + (2 * k + 1) * pitch + j * PLAIT_LANES);
                bands[k][j] = vload(starts + 2 * k * pitch + j * PLAIT_LANES);
                rises[k][j] = vsplat(PLAIT_IIR_BIAS);
                lifts[k][j] =
                    vfma(vsplat(params->sections[k].from_low), low, -of.base[j]) + PLAIT_IIR_BIAS;
                of.base[j] = low;
            }
        }
        transfer_states(job, PLAIT_RECURSION_STATE_IN, column, bands, rises);
        int64_t origin = pass == 0 ? first : first + of.length - 1;
        of.signal = (float *)job->data[PLAIT_RECURSION_SIGNAL] + origin * pitch + column;
        of.stride = pass == 0 ? pitch : -pitch;
        for (int k = 0; k < params->count; k += PART_SECTIONS) {
            of.sections = params->sections + k;
            of.bands = bands + k;
            of.rises = rises + k;
            of.lifts = lifts + k;
            of.first = k == 0;
            of.last = last && k + PART_SECTIONS >= params->count;
            run_part(&of, params->count - k);
        }
        transfer_states(job, PLAIT_RECURSION_STATE_OUT, column, bands, rises);
    }
}

void PLAIT_VECTOR_NAME(plait_recursion_panel)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_recursion_params *params = job->params;
    int64_t panels = plait_divide_up(params->width, PLAIT_IIR_PANEL);
    int64_t column = index % panels * PLAIT_IIR_PANEL;
    int64_t stop = plait_min(column + PLAIT_IIR_PANEL, params->width);
    for (; column < stop; column += COLUMNS)
        filter_columns(job, index / panels, column);
}
