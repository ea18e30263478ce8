/* Rounding audio to fewer bits, with triangular dither. pointwise.h states the arithmetic. */
#include "dsp/pointwise/pointwise.h"

#include "base/error.h"
#include "base/integer.h"

#include <math.h>
#include <string.h>

#define SCALE_LIMIT 1e9

enum {
    LEAST_BITS = 2,
    MOST_BITS = 24
};

typedef struct ditherer {
    plait_operator base;
    double steps,
        full_scale; /* the steps from zero to full scale, and that in the channels' unit */
    plait_routine routine;
} ditherer;

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    (void)demand;
    plait_device *device = plait_stream_device(stream);
    return plait_pointwise_routine_make(&((ditherer *)base)->routine, device,
                                        PLAIT_VECTOR_PICK(plait_dither, plait_routine_isa(device)),
                                        "dither");
}

/* Dithers the frames in place. The noise is a hash of each frame's number in the whole signal,
 * passed in two 32-bit halves, so it does not depend on how the run is cut into passes. */
static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    (void)step;
    const ditherer *self = (const ditherer *)base;
    int64_t count = plait_frames_count(*frames);
    uint64_t first = (uint64_t)(base->origin + frames->range.start);
    plait_dither_params params = {.frames = (int32_t)count,
                                  .columns = frames->columns.analogue,
                                  .pitch = frames->columns.pitch,
                                  .first_low = (uint32_t)first,
                                  .first_high = (uint32_t)(first >> 32),
                                  .steps = (float)self->steps,
                                  .step = (float)(self->full_scale / self->steps),
                                  .per_step = (float)(self->steps / self->full_scale)};
    plait_routine_call call = {
        .spans = {plait_frames_span(*frames)},
        .params = &params,
        .params_size = sizeof params,
        .items = count * params.columns,
        .tasks = plait_divide_up(count, PLAIT_POINTWISE_TASK_FRAMES),
    };
    return plait_routine_launch(&self->routine, stream, &call);
}

static plait_status create(const plait_setting *settings, const plait_signal *input,
                           plait_operator **created) {
    static const plait_operator_type type = {.prepare = prepare, .run = run};
    double bits = settings[0].number;
    if (bits < LEAST_BITS || bits > MOST_BITS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "bits must be from %d to %d", LEAST_BITS,
                          MOST_BITS);
    double full_scale = settings[1].present ? settings[1].number : 1;
    if (full_scale < 1 / SCALE_LIMIT || full_scale > SCALE_LIMIT)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "full_scale must be from 1e-9 to 1e9");
    for (int column = 0; !settings[1].present && column < input->columns.analogue; column++) {
        const plait_channel *channel = plait_signal_channel(input, column);
        if (input->whitened || strcmp(channel->unit, "FS") != 0)
            return PLAIT_FAIL(
                PLAIT_ERROR_ARGUMENT,
                "channel '%s' is not audio, so give its range with full_scale=", channel->name);
    }
    ditherer *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->steps = ldexp(1, (int)bits - 1);
    self->full_scale = full_scale;
    self->base.per_channel = self->base.needs_units = self->base.alters = true;
    self->base.output.peak = 0;
    return PLAIT_OK;
}

static const plait_stage_parameter bits = {.name = "bits",
                                           .type = PLAIT_TAKES_COUNT,
                                           .required = true,
                                           .help = "of the output's type, up to 24"};
static const plait_stage_parameter range = {
    .name = "full_scale",
    .type = PLAIT_TAKES_POSITIVE,
    .help = "the greatest magnitude that those bits hold; for audio, 1 by default"};

const plait_stage_row plait_dither_stage = {
    .stage = {.name = "dither",
              .help = "Round audio to fewer bits, with noise in place of distortion",
              .example = "dither:16,full_scale=1",
              .arithmetic = 1},
    .create = create,
    .parameters = {&bits, &range},
};
