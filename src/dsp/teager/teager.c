#include "dsp/teager/teager.h"

#include "base/error.h"
#include "base/integer.h"
#include "dsp/narrow/narrow.h"
#include "dsp/pointwise/pointwise.h"
#include "dsp/routine.h"
#include "dsp/teager/teager.plk.h"

#include <math.h>
#include <string.h>

enum {
    LONGEST_LAG = 4096,
    /* Any more, and a subnormal rounding error could change the last bit of a result. */
    EXPONENT = 44
};

typedef struct teager {
    plait_operator base;
    plait_routine routine;
} teager;

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    (void)demand;
    plait_device *device = plait_stream_device(stream);
    plait_routine_source source = {
        .task = PLAIT_VECTOR_PICK(plait_find_energy, plait_routine_isa(device)),
        .text = teager_source,
        .file_name = "teager.plk",
        .kernel_name = "find_energy"};
    return plait_routine_make(&((teager *)base)->routine, device, &source);
}

static plait_status run_wide(plait_operator *base, plait_stream *stream, const plait_step *step,
                             plait_frames *frames) {
    plait_frames input = plait_operator_swap_buffers(base, step, frames);
    int64_t count = plait_frames_count(*frames);
    plait_teager_params params = {
        .frames = (int32_t)count,
        .width = input.columns.width,
        .pitch = input.columns.pitch,
        .lead = (int32_t)(frames->range.start - input.range.start),
        .inputs = (int32_t)plait_frames_count(input),
        .lag = (int32_t)base->before,
        .factor = ldexpf(1, base->output.exponent),
    };
    plait_routine_call call = {
        .spans = {plait_frames_span(*frames), plait_frames_span(input)},
        .params = &params,
        .params_size = sizeof params,
        .items = count * (params.width / 4),
        .tasks = plait_divide_up(count, PLAIT_TEAGER_TASK_FRAMES),
    };
    return plait_routine_launch(&((teager *)base)->routine, stream, &call);
}

static void clear(plait_frames frames, int64_t start, int64_t stop) {
    plait_range range = {plait_max(start, frames.range.start), plait_min(stop, frames.range.stop)};
    if (range.start >= range.stop)
        return;
    plait_span span = plait_frames_span(plait_frames_part(frames, range));
    memset(plait_span_data(span), 0, (size_t)span.count * sizeof(float));
}

/* Interleaved slices do not know where the segment ends, so for narrow frames its first and last
 * results are zeroed here. */
static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    PLAIT_TRY(plait_run_interleaved(base, stream, step, frames, PLAIT_EDGES_ZERO, run_wide));
    if (plait_columns_are_narrow(frames->columns)) {
        clear(*frames, 0, base->before);
        clear(*frames, base->length - base->after, base->length);
    }
    return PLAIT_OK;
}

static plait_status create(const plait_setting *settings, const plait_signal *input,
                           plait_operator **created) {
    static const plait_operator_type type = {.prepare = prepare, .run = run};
    if (settings[0].number > LONGEST_LAG)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the lag may be at most %d", LONGEST_LAG);
    teager *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->base.before = self->base.after = (int64_t)settings[0].number;
    self->base.out_of_place = self->base.takes_narrow = true;
    self->base.per_channel = true;
    self->base.needs_units = self->base.alters = true;
    self->base.output.exponent = settings[1].number == PLAIT_SMALL_KEEP ? EXPONENT : 0;
    self->base.output.growth = 1;
    self->base.output.peak = self->base.output.exponent > 0 ? input->peak * input->peak : 0;
    return plait_operator_change_units(&self->base, PLAIT_UNIT_SQUARE);
}

static const plait_stage_parameter lag = {.name = "lag",
                                          .type = PLAIT_TAKES_COUNT,
                                          .default_value = "1",
                                          .help = "samples from each value to its two neighbours"};

const plait_stage_row plait_teager_stage = {
    .stage = {.name = "teager",
              .help = "Teager-Kaiser energy: each value squared, less its neighbours' product",
              .example = "teager",
              .arithmetic = 1},
    .create = create,
    .parameters = {&lag, &plait_small_parameter},
    .implied = {[1] = "zero"},
};
