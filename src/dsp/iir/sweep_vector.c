#include "dsp/iir/sweep_vector.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/routine.h"

/* The states of this many sections stay in registers. A longer cascade is run in parts. */
enum {
    PART_SECTIONS = 5
};

typedef struct section {
    vfloat from_error, from_band, from_low;
    vfloat drive, decay, integrate;
} section;

/* One part of the cascade, run one way along one vector of columns. */
typedef struct part {
    vfloat taken, base;
    const section *sections;
    const vfloat *bands, *lifts;
    float *signal;
    int64_t stride, length;
    bool first, last; /* of a pass, and of all the passes */
} part;

PLAIT_INLINE void run_sections(const part *of, int count) {
    const vfloat bias = vsplat(PLAIT_IIR_BIAS);
    vfloat bands[PART_SECTIONS], rises[PART_SECTIONS];
    PLAIT_UNROLL
    for (int k = 0; k < count; k++) {
        bands[k] = of->bands[k];
        rises[k] = bias;
    }
    const section *sections = of->sections;
    const vfloat *lifts = of->lifts;
    float *signal = of->signal;
    bool first = of->first, last = of->last;
    int64_t stride = of->stride;
    for (int64_t at = 0, left = of->length; left > 0; left--, at += stride) {
        vfloat x = vload(signal + at);
        if (first) {
            __builtin_prefetch(signal + at + PLAIT_STRIP, 1);
            x = x - of->taken - of->base;
        }
        PLAIT_UNROLL
        for (int k = 0; k < count; k++) {
            const section *with = &sections[k];
            vfloat error = x - rises[k];
            x = vfma(with->from_error, error,
                     vfma(with->from_band, bands[k], vfma(with->from_low, rises[k], lifts[k])));
            vfloat next = bands[k] + vfma(with->drive, error, vfma(with->decay, bands[k], bias));
            rises[k] = vfma(with->integrate, bands[k] + next, rises[k]);
            bands[k] = next;
        }
        vstore(signal + at, last ? vflush(x) : x);
    }
}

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

static void sweep_columns(const plait_routine_job *job, const section *sections, int64_t block,
                          int64_t column) {
    const plait_sweep_shape *shape = job->shape;
    int64_t pitch = shape->pitch, first = block * shape->block;
    const float *starts = (const float *)job->data[PLAIT_SWEEP_STARTS] +
                          plait_block_ring_row(shape->starts, block) * pitch + column;
    vfloat anchor = vload((const float *)job->data[PLAIT_SWEEP_ANCHOR] + column);
    part of = {.length = plait_min(shape->block, shape->frames - first)};
    for (int pass = 0; pass < shape->passes; pass++, starts += 2 * pitch * shape->count) {
        bool last = pass == shape->passes - 1;
        vfloat bands[PLAIT_MAX_SECTIONS], lifts[PLAIT_MAX_SECTIONS];
        of.base = last ? -(anchor * shape->gain) : vsplat(0);
        for (int64_t k = shape->count - 1; k >= 0; k--) {
            vfloat low = vload(starts + (2 * k + 1) * pitch);
            bands[k] = vload(starts + 2 * k * pitch);
            lifts[k] = vfma(sections[k].from_low, low, -of.base) + PLAIT_IIR_BIAS;
            of.base = low;
        }
        int64_t origin = pass == 0 ? first : first + of.length - 1;
        of.signal = (float *)job->data[PLAIT_SWEEP_SIGNAL] + origin * pitch + column;
        of.stride = pass == 0 ? pitch : -pitch;
        of.taken = pass == 0 ? anchor : vsplat(0);
        for (int k = 0; k < shape->count; k += PART_SECTIONS) {
            of.sections = sections + k;
            of.bands = bands + k;
            of.lifts = lifts + k;
            of.first = k == 0;
            of.last = last && k + PART_SECTIONS >= shape->count;
            run_part(&of, shape->count - k);
        }
    }
}

void PLAIT_VECTOR_NAME(plait_sweep_panel)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_sweep_shape *shape = job->shape;
    section sections[PLAIT_MAX_SECTIONS];
    for (int k = 0; k < shape->count; k++) {
        plait_section from = shape->sections[k];
        sections[k] =
            (section){vsplat(from.from_error), vsplat(from.from_band), vsplat(from.from_low),
                      vsplat(from.drive),      vsplat(from.decay),     vsplat(from.integrate)};
    }
    int64_t panels = plait_divide_up(shape->width, PLAIT_IIR_PANEL);
    int64_t column = index % panels * PLAIT_IIR_PANEL;
    int64_t stop = plait_min(column + PLAIT_IIR_PANEL, shape->width);
    for (; column < stop; column += PLAIT_LANES)
        sweep_columns(job, sections, index / panels, column);
}
