#include "formats/synth/model.h"

#include "base/integer.h"
#include "base/memory.h"

#include <stdlib.h>

enum {
    ONE = 256, /* the fixed-point scale of levels (in counts) and of weights */
    NORMAL_SIZE = 4096,
    NOISE = 4 * ONE, /* standard deviations; a count is 2 or 3 uV */
    COMMON_NOISE = 3 * ONE,
    HUM = 6 * ONE, /* amplitudes */
    WANDER = 40 * ONE,
    OFFSET = 60 * ONE,
    HUM_PERIOD = PLAIT_MODEL_RATE / 60,
    WANDER_STEP = PLAIT_MODEL_RATE / 4,
    DRIFT_PERIOD = 60 * PLAIT_MODEL_RATE,
    DRIFT_ROWS = 2,
    SYNC_BIT = 1 << 6,
    ELECTRODES_PER_CELL = 4,
    ELECTRODES_PER_FAULT = 64,
    SLOT = 500, /* frames in which a cell fires at most once */
    REACH = 16  /* electrodes either side of a cell that see it */
};

/* Separate streams of random numbers, one for each purpose. */
typedef enum topic {
    NORMAL,
    ELECTRODE,
    FAULT,
    FRAME,
    KNOT,
    CELL,
    FIRING
} topic;

/* One millisecond and a half of a spike, whose trough is -ONE. */
static const int16_t waveform[] = {1,    3,    6,   11,  17, 21, 15, -14, -78, -165, -236, -256,
                                   -221, -156, -88, -31, 11, 41, 61, 73,  79,  80,   78,   73,
                                   67,   60,   53,  46,  39, 33, 28, 23,  19,  15,   12,   10,
                                   8,    6,    5,   4,   3,  2,  1,  1,   0};

typedef struct electrode {
    int32_t offset, noise, coupling; /* to what all electrodes have in common */
    plait_health health;
} electrode;

struct plait_model {
    uint64_t seed;
    int count;
    int16_t normal[NORMAL_SIZE]; /* a table of nearly normal deviates, with a standard deviation of
                                    ONE */
    electrode electrodes[];
};

/* SplitMix64's output for the step `index` after `state`. */
static uint64_t mix(uint64_t state, uint64_t index) {
    uint64_t bits = state + (index + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

static uint64_t draw(const plait_model *model, topic about, int64_t index) {
    return mix(mix(model->seed, about), (uint64_t)index);
}

/* The `nth` random integer derived from `bits`, from `least` to `most` inclusive. */
static int32_t between(uint64_t bits, unsigned nth, int32_t least, int32_t most) {
    return least + (int32_t)(mix(bits, nth) % (uint64_t)(most - least + 1));
}

static void fill_normal(plait_model *model) {
    for (int i = 0; i < NORMAL_SIZE; i += 2) {
        int32_t sum = 0;
        for (unsigned term = 0; term < 12; term++)
            sum += between(draw(model, NORMAL, i), term, -ONE / 2, ONE / 2);
        model->normal[i] = (int16_t)sum;
        model->normal[i + 1] = (int16_t)-sum;
    }
}

/* Makes alternate dead and noisy electrodes, one in the middle half of each part of the probe. */
static void plant_faults(plait_model *model) {
    int faults = model->count < 16 ? 0 : (int)plait_max(model->count / ELECTRODES_PER_FAULT, 2);
    for (int i = 0; i < faults; i++) {
        int stretch = model->count / faults;
        int at = i * stretch + between(draw(model, FAULT, i), 0, stretch / 4, stretch * 3 / 4);
        electrode *faulty = &model->electrodes[at];
        if (i % 2 == 0)
            *faulty =
                (electrode){.offset = faulty->offset, .noise = NOISE / 8, .health = PLAIT_DEAD};
        else
            *faulty = (electrode){.offset = faulty->offset,
                                  .noise = NOISE * 10,
                                  .coupling = faulty->coupling,
                                  .health = PLAIT_NOISY};
    }
}

plait_status plait_model_create(int electrodes, uint64_t seed, plait_model **model) {
    plait_model *made = plait_allocate(1, sizeof *made + (size_t)electrodes * sizeof(electrode));
    *model = made;
    if (!made)
        return PLAIT_ERROR_MEMORY;
    made->seed = mix(seed, 0);
    made->count = electrodes;
    fill_normal(made);
    for (int i = 0; i < electrodes; i++) {
        uint64_t bits = draw(made, ELECTRODE, i);
        made->electrodes[i] = (electrode){
            .offset = between(bits, 0, -OFFSET, OFFSET),
            .noise = between(bits, 1, NOISE * 9 / 10, NOISE * 11 / 10),
            .coupling = between(bits, 2, ONE * 9 / 10, ONE * 11 / 10),
        };
    }
    plant_faults(made);
    return PLAIT_OK;
}

plait_health plait_model_health(const plait_model *model, int index) {
    return model->electrodes[index].health;
}

/* An approximate sine, made of two parabolas. */
static int32_t wave(int64_t frame, int64_t period, int32_t amplitude) {
    int64_t phase = 2 * (frame % period) - period;
    return (int32_t)(4 * phase * (period - llabs(phase)) / period * amplitude / period);
}

static int32_t wander(const plait_model *model, int64_t frame) {
    int64_t knot = frame / WANDER_STEP, past = frame % WANDER_STEP;
    int32_t from = between(draw(model, KNOT, knot), 0, -WANDER, WANDER);
    int32_t to = between(draw(model, KNOT, knot + 1), 0, -WANDER, WANDER);
    return (int32_t)(from + (to - from) * past / WANDER_STEP);
}

/* Rounds a level, scaled by ONE twice, to counts. The bias keeps the shifted value unsigned. */
static int16_t to_counts(int32_t level) {
    return (int16_t)((int32_t)(((uint32_t)level + 0x80008000U) >> 16) - 0x8000);
}

static int16_t background(const plait_model *model, int index, int32_t common, uint64_t bits) {
    const electrode *at = &model->electrodes[index];
    return to_counts(at->offset * ONE + common * at->coupling +
                     model->normal[bits % NORMAL_SIZE] * at->noise);
}

static void fill_frame(const plait_model *model, int64_t frame, int16_t *samples) {
    uint64_t state = draw(model, FRAME, frame);
    int32_t common = model->normal[state % NORMAL_SIZE] * COMMON_NOISE / ONE +
                     wave(frame, HUM_PERIOD, HUM) + wander(model, frame);
    int count = model->count, i = 0;
    for (; i + 4 <= count; i += 4) {
        uint64_t bits = mix(state, (uint64_t)i);
        for (int k = 0; k < 4; k++)
            samples[i + k] = background(model, i + k, common, bits >> 16 * k);
    }
    for (; i < count; i++)
        samples[i] = background(model, i, common, mix(state, (uint64_t)i));
    samples[count] = frame % PLAIT_MODEL_RATE < PLAIT_MODEL_RATE / 2 ? SYNC_BIT : 0;
}

/* Adds the part of one spike that is within `range`. It fades with the distance from the cell,
 * which drifts up and down its shank. */
static void add_spike(const plait_model *model, int home, int32_t amplitude, int64_t onset,
                      plait_range range, int16_t *frames) {
    int64_t start = plait_max(onset, range.start);
    int64_t stop = plait_min(onset + (int64_t)PLAIT_COUNT(waveform), range.stop);
    int64_t shank = plait_round_down(home, PLAIT_MODEL_SHANK);
    int64_t end = plait_min(plait_min(shank + PLAIT_MODEL_SHANK, model->count), home + REACH + 1);
    int32_t height = home / 2 * ONE + wave(onset + DRIFT_PERIOD, DRIFT_PERIOD, DRIFT_ROWS * ONE);
    for (int64_t i = plait_max(shank, home - REACH); i < end; i++) {
        int64_t up = i / 2 * ONE - height, across = i % 2 == home % 2 ? 0 : 3 * ONE / 2;
        int64_t spread = (int64_t)2 * ONE * ONE;
        int64_t peak = amplitude * spread / (spread + up * up + across * across);
        for (int64_t at = start; at < stop && model->electrodes[i].health != PLAIT_DEAD; at++) {
            int16_t *sample = &frames[(at - range.start) * (model->count + 1) + i];
            *sample = (int16_t)(*sample + to_counts((int32_t)peak * waveform[at - onset]));
        }
    }
}

static void add_cell(const plait_model *model, int cell, plait_range range, int16_t *frames) {
    uint64_t traits = draw(model, CELL, cell);
    int home = between(traits, 0, 0, model->count - 1);
    int32_t amplitude = between(traits, 1, 25 * ONE, 120 * ONE);
    int32_t hertz = between(traits, 2, 2, 15), lead = between(traits, 3, 0, SLOT - 1);
    for (int64_t slot = (range.start + lead) / SLOT; slot * SLOT - lead < range.stop; slot++) {
        uint64_t bits = mix(draw(model, FIRING, cell), (uint64_t)slot);
        if (between(bits, 0, 1, PLAIT_MODEL_RATE / SLOT) > hertz)
            continue;
        int32_t delay = between(bits, 1, 0, SLOT - (int32_t)PLAIT_COUNT(waveform));
        add_spike(model, home, amplitude, slot * SLOT - lead + delay, range, frames);
    }
}

plait_status plait_model_read(void *context, plait_range range, void *frames) {
    const plait_model *model = context;
    for (int64_t at = range.start; at < range.stop; at++)
        fill_frame(model, at, (int16_t *)frames + (at - range.start) * (model->count + 1));
    for (int cell = 0; cell * ELECTRODES_PER_CELL < model->count; cell++)
        add_cell(model, cell, range, frames);
    return PLAIT_OK;
}
