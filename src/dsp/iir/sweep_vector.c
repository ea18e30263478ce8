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
    const section *sections;
    const float *starts;
    int64_t pitch;
    float *signal;
    int64_t stride, length;
    vfloat taken, restored;
    bool first, last;
} part;

PLAIT_INLINE void run_sections(const part *of, int count) {
    const vfloat bias = vsplat(PLAIT_IIR_BIAS);
    vfloat bands[PART_SECTIONS], lows[PART_SECTIONS];
    PLAIT_UNROLL
    for (int64_t k = 0; k < count; k++) {
        bands[k] = vload(of->starts + 2 * k * of->pitch);
        lows[k] = vload(of->starts + (2 * k + 1) * of->pitch);
    }
    const section *sections = of->sections;
    float *signal = of->signal;
    bool first = of->first, last = of->last;
    int64_t stride = of->stride;
    for (int64_t at = 0, left = of->length; left > 0; left--, at += stride) {
        vfloat x = vload(signal + at);
        if (first) {
            __builtin_prefetch(signal + at + PLAIT_STRIP, 1);
            x -= of->taken;
        }
        PLAIT_UNROLL
        for (int k = 0; k < count; k++) {
            const section *with = &sections[k];
            vfloat error = x - lows[k];
            x = vfma(with->from_error, error,
                     vfma(with->from_band, bands[k], vfma(with->from_low, lows[k], bias)));
            vfloat step = vfma(with->drive, error, vfma(with->decay, bands[k], bias));
            vfloat middle = bands[k] + step;
            bands[k] = middle + step;
            lows[k] = vfma(with->integrate, middle, lows[k]);
        }
        vstore(signal + at, last ? vflush(x + of->restored) : x);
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
                          plait_ring_row(shape->starts, block) * pitch + column;
    part of = {.pitch = pitch, .length = plait_min(shape->block, shape->frames - first)};
    of.taken = vload((const float *)job->data[PLAIT_SWEEP_ANCHOR] + column);
    of.restored = of.taken * shape->gain;
    for (int64_t pass = 0; pass < shape->passes; pass++) {
        int64_t origin = pass == 0 ? first : first + of.length - 1;
        of.signal = (float *)job->data[PLAIT_SWEEP_SIGNAL] + origin * pitch + column;
        of.stride = pass == 0 ? pitch : -pitch;
        for (int64_t k = 0; k < shape->count; k += PART_SECTIONS) {
            of.sections = sections + k;
            of.starts = starts + 2 * (pass * shape->count + k) * pitch;
            of.first = pass == 0 && k == 0;
            of.last = pass == shape->passes - 1 && k + PART_SECTIONS >= shape->count;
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
