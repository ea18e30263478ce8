/* Resamples a signal onto another clock's sample times (the grid), by windowed-sinc interpolation
 * along a map between the two clocks. */
#include "dsp/clock/clock.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "dsp/clock/clock.plk.h"
#include "dsp/codec/digital.h"
#include "dsp/fir/filter.h"
#include "recording/description.h"
#include "recording/events.h"

#include <math.h>
#include <stdio.h>

/* The filter is within 1e-4 of a true delay up to 0.8 of the lower Nyquist frequency. For a lower
 * rate it is twice as long, so that its stopband starts by the new Nyquist frequency. */
enum {
    SINC_TAPS = 32,
    BETA = 10,
    PHASES = 1 << PLAIT_CLOCK_PHASE_BITS,
    MOST_RATIO = 60,
    REMAINDER_PARTS = 1000000
};

static const double LOWERING_CUTOFF = 0.9;
/* The files of one run start and stop within this time of each other, so a smaller mismatch gets
 * no warning. */
static const double TOLERANCE_SECONDS = 0.02;

enum {
    MAP,
    RATE,
    SEGMENTS,
    DIGITAL
};

typedef struct retimer {
    plait_operator base;
    plait_retiming retiming;
    float *taps;
    int64_t tap_count;
    plait_buffer *table;
    plait_routine routine;
    char warning[200];
} retimer;

static plait_warp warp_of(const plait_operator *base) {
    return (plait_warp){.retiming = base->retiming,
                        .segment = base->segment,
                        .from = base->input.description,
                        .to = base->output.description};
}

static int64_t table_size(const retimer *self) {
    return self->tap_count * 2 * PHASES;
}

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    plait_demand asked = plait_operator_demand(base, demand);
    asked.frames =
        plait_min(plait_warp_span(warp_of(base), demand.frames) + base->before + base->after,
                  base->input.frames);
    asked.rewind = plait_warp_span(warp_of(base), demand.rewind) + base->before + base->after;
    asked.bytes += table_size((const retimer *)base) * (int64_t)sizeof(float);
    return asked;
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    (void)demand;
    retimer *self = (retimer *)base;
    plait_device *device = plait_stream_device(stream);
    plait_routine_source source = {
        .task = PLAIT_VECTOR_PICK(plait_retime_frames, plait_routine_isa(device)),
        .text = clock_source,
        .file_name = "clock.plk",
        .kernel_name = "retime",
    };
    PLAIT_TRY(plait_routine_make(&self->routine, device, &source));
    return plait_upload(stream, PLAIT_FLOAT32, self->taps, table_size(self), &self->table);
}

static plait_step plan(const plait_operator *base, plait_range wanted) {
    return (plait_step){.input =
                            plait_warp_source(warp_of(base), wanted, base->before, base->after),
                        .output = wanted};
}

/* Interpolates the step's output frames. The clock map is piecewise linear and the routine takes
 * evenly spaced input positions, so each piece needs its own launch. */
static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    retimer *self = (retimer *)base;
    plait_frames input = plait_operator_swap_buffers(base, step, frames);
    for (plait_range part = {0, step->output.start}; part.stop < step->output.stop;) {
        plait_piece piece = plait_warp_piece(warp_of(base), part.stop);
        part = (plait_range){part.stop, plait_min(piece.frames.stop, step->output.stop)};
        plait_clock_params params = {
            .positions = plait_piece_positions(piece, part.start, input.range.start),
            .frames = (int32_t)plait_range_length(part),
            .last_row = (int32_t)plait_frames_count(input) - 1,
            .width = input.columns.width,
            .pitch = input.columns.pitch,
            .taps = (int32_t)self->tap_count,
            .before = (int32_t)base->before,
        };
        plait_routine_call call = {
            .spans = {[PLAIT_CLOCK_OUTPUT] = plait_frames_span(plait_frames_part(*frames, part)),
                      [PLAIT_CLOCK_INPUT] = plait_frames_span(input),
                      [PLAIT_CLOCK_TABLE] = plait_buffer_span(self->table)},
            .params = &params,
            .params_size = sizeof params,
            .items = plait_range_length(part) * (params.width / 4),
            .tasks = plait_divide_up(params.frames, PLAIT_CLOCK_TASK_FRAMES),
        };
        PLAIT_TRY(plait_routine_launch(&self->routine, stream, &call));
    }
    return PLAIT_OK;
}

static void release(plait_operator *base) {
    retimer *self = (retimer *)base;
    plait_buffer_release(self->table);
    plait_free(self->taps);
    plait_free(self->retiming.segments);
    plait_free(self->retiming.map.knots);
}

static float round_tap(double tap) {
    return (float)(round(tap * 0x1p31) * 0x1p-31);
}

/* Builds the polyphase table of a Kaiser-windowed sinc. Each phase has its taps and then their
 * differences from the next phase's, for linear interpolation. `step` is input frames per output
 * frame. */
static plait_status design(retimer *self, double step) {
    bool lowers = step > 1 + PLAIT_MOST_DRIFT;
    int64_t count =
        lowers ? plait_round_up((int64_t)ceil(2 * SINC_TAPS * step), PLAIT_STRIP) : SINC_TAPS;
    plait_sinc sinc = {.high = lowers ? LOWERING_CUTOFF / step : 1,
                       .window = PLAIT_FIR_KAISER,
                       .beta = BETA,
                       .reach = (double)count / 2};
    self->base.cost = self->tap_count = count;
    self->base.before = count / 2 - 1;
    self->base.after = count / 2;
    self->taps = plait_allocate((size_t)table_size(self), sizeof *self->taps);
    if (!self->taps)
        return PLAIT_ERROR_MEMORY;
    double taps[PLAIT_CLOCK_MOST_TAPS];
    for (int64_t phase = 0; phase <= PHASES; phase++) {
        PLAIT_TRY(plait_sinc_sample(&sinc, 1 - sinc.reach - (double)phase / PHASES, taps, count));
        float *row = self->taps + phase * 2 * count;
        for (int64_t j = 0; j < count; j++) {
            if (phase < PHASES)
                row[j] = round_tap(taps[j]);
            if (phase > 0)
                row[j - count] = round_tap(taps[j]) - row[j - 2 * count];
        }
    }
    return PLAIT_OK;
}

static plait_status count_pairs(const plait_setting *array, const char *name, int64_t *count) {
    *count = array->rows * array->columns / 2;
    if (array->columns == 2 || (array->rows == 1 && array->columns % 2 == 0))
        return PLAIT_OK;
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the %s must have two columns, or be a list of pairs",
                      name);
}

static plait_status read_map(const plait_setting *given, plait_clock_map *map) {
    PLAIT_TRY(count_pairs(given, "map", &map->count));
    map->knots = plait_allocate((size_t)map->count, sizeof *map->knots);
    if (!map->knots)
        return PLAIT_ERROR_MEMORY;
    for (int64_t i = 0; i < 2 * map->count; i++)
        map->knots[i / 2][i % 2] = given->values[i];
    return plait_clock_map_check(*map);
}

/* Starts a segment at a sample number that need not be whole. */
static plait_status start_segment(plait_description *grid, int64_t frame, double number) {
    plait_fraction remainder;
    plait_fraction_reduce(llround((number - round(number)) * REMAINDER_PARTS), REMAINDER_PARTS,
                          &remainder);
    PLAIT_TRY(plait_description_start_segment(grid, frame, llround(number)));
    return plait_description_set_remainder(grid, frame, remainder);
}

/* Makes the grid from the `segments` setting, whose pairs are a segment's length and the number of
 * its first sample. The grid only carries timing, so it has one channel; `channels` limits its
 * length. */
static plait_status lay_out_given(const plait_setting *given, plait_fraction rate, int channels,
                                  plait_description **grid) {
    int64_t count = 0;
    double frames = 0;
    PLAIT_TRY(count_pairs(given, "segments", &count));
    for (const double *row = given->values; row < given->values + 2 * count; row += 2) {
        frames += row[0];
        if (row[0] < 1 || row[0] != floor(row[0]) || frames > (double)plait_most_frames(channels) ||
            fabs(row[1]) > 0x1p53)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "a segment cannot have %g samples from number %g", row[0], row[1]);
    }
    PLAIT_TRY(plait_description_create(1, (int64_t)frames, rate, PLAIT_FLOAT32, grid));
    for (int64_t i = 0, frame = 0; i < count; frame += (int64_t)given->values[2 * i++])
        PLAIT_TRY(start_segment(*grid, frame, given->values[2 * i + 1]));
    return PLAIT_OK;
}

/* Makes the grid: the rate and segments of the target clock. If earlier stages resampled the input,
 * the grid is resampled by the same ratio. The caller releases it, even after a failure. */
static plait_status lay_out(const plait_setting *settings, const plait_signal *input,
                            plait_description **grid) {
    if (settings[RATE].present != settings[SEGMENTS].present)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "give both rate and segments, or neither");
    if (!settings[RATE].present)
        return plait_description_copy(input->description, grid);
    plait_fraction rate;
    PLAIT_TRY(plait_fraction_parse(plait_format_double(settings[RATE].number).text, &rate));
    PLAIT_TRY(lay_out_given(&settings[SEGMENTS], rate, input->description->channels, grid));
    if (!input->resampled)
        return PLAIT_OK;
    return plait_description_resample(
        *grid, plait_nominal_ratio(plait_fraction_to_double(input->rate) / settings[RATE].number));
}

/* From a segment's first frame to the end of its last, in seconds. */
typedef struct period {
    double start, stop;
} period;

static period find_period(const plait_events *times, int64_t segment) {
    const plait_description *description = plait_events_describe(times);
    plait_range frames = description->segments[segment].frames;
    double start = plait_events_seconds(times, frames.start);
    return (period){start, start + (double)plait_range_length(frames) /
                                       plait_fraction_to_double(description->rate)};
}

/* The period of an input segment, converted to the target clock. */
static period move_period(const retimer *self, const plait_events *input, int64_t segment) {
    period own = find_period(input, segment);
    return (period){plait_clock_map_convert(self->retiming.map, PLAIT_CLOCK_FROM, own.start),
                    plait_clock_map_convert(self->retiming.map, PLAIT_CLOCK_FROM, own.stop)};
}

static double find_overlap(period one, period other) {
    return fmax(fmin(one.stop, other.stop) - fmax(one.start, other.start), 0);
}

/* Splits an output segment at the middle of each input gap that lies inside it. An input gap near
 * either end of the segment is taken to be the grid's own gap, and causes no split. */
static plait_status split_at_gaps(retimer *self, const plait_events *input,
                                  const plait_events *grid) {
    const plait_description *laid = plait_events_describe(grid);
    double rate = plait_fraction_to_double(laid->rate);
    for (int64_t i = 1; i < plait_events_describe(input)->segment_count; i++) {
        period gap = {move_period(self, input, i - 1).stop, move_period(self, input, i).start};
        plait_marker middle = {.seconds = (gap.start + gap.stop) / 2};
        PLAIT_TRY(plait_events_locate(grid, &middle));
        int64_t index = plait_description_find_segment(laid, plait_max(middle.sample, 0));
        period around = find_period(grid, index);
        double margin = TOLERANCE_SECONDS + 1 / rate;
        if (gap.start < around.start + margin || gap.stop > around.stop - margin)
            continue;
        const plait_segment *whole = &laid->segments[index];
        plait_description *output = self->base.description;
        PLAIT_TRY(plait_description_start_segment(
            output, middle.sample, whole->first_sample + middle.sample - whole->frames.start));
        PLAIT_TRY(plait_description_set_remainder(output, middle.sample, whole->remainder));
    }
    return PLAIT_OK;
}

/* Chooses the input segment that each output segment is interpolated from: the one that contains
 * its midpoint, or else is nearest to it. Fails if the input and the output do not overlap in time,
 * and warns if more than the tolerance of either lies outside the other. */
static plait_status choose_sources(retimer *self, const plait_events *input,
                                   const plait_events *grid) {
    const plait_description *output = self->base.description;
    int64_t sources = plait_events_describe(input)->segment_count, source = 0;
    double rate = plait_fraction_to_double(output->rate), shared = 0;
    self->retiming.segments =
        plait_allocate((size_t)output->segment_count, sizeof *self->retiming.segments);
    if (!self->retiming.segments)
        return PLAIT_ERROR_MEMORY;
    for (int64_t i = 0; i < output->segment_count; i++) {
        plait_range frames = output->segments[i].frames;
        period own = {.start = plait_events_seconds(grid, frames.start)};
        own.stop = own.start + (double)plait_range_length(frames) / rate;
        while (source + 1 < sources &&
               move_period(self, input, source).stop + move_period(self, input, source + 1).start <
                   own.start + own.stop)
            source++;
        output->segments[i].is_fill = self->base.input.description->segments[source].is_fill;
        shared += find_overlap(own, move_period(self, input, source));
        self->retiming.segments[i] = (plait_retimed_segment){
            .source = source, .start = own.start, .source_start = find_period(input, source).start};
    }
    if (shared == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "the input and the new clock's samples have no time in common");
    double padded = (double)output->frames / rate - shared, dropped = -shared;
    for (int64_t i = 0; i < sources; i++) {
        period moved = move_period(self, input, i);
        dropped += moved.stop - moved.start;
    }
    if (fmax(padded, dropped) > TOLERANCE_SECONDS * (double)output->segment_count) {
        snprintf(self->warning, sizeof self->warning,
                 "%.0f ms of the output lie outside the input and repeat its nearest sample, and "
                 "%.0f ms "
                 "of the input lie outside the output",
                 fabs(padded) * 1e3, fabs(dropped) * 1e3);
        self->base.warning = self->warning;
    }
    return PLAIT_OK;
}

/* Gives the output the grid's rate and segments, and leaves the grid with the input's. */
static plait_status adopt_grid(plait_operator *base, plait_description *grid) {
    PLAIT_TRY(plait_operator_edit(base));
    plait_description *output = base->description, old = *output;
    output->rate = grid->rate;
    output->frames = grid->frames;
    output->segments = grid->segments;
    output->segment_count = grid->segment_count;
    grid->segments = old.segments;
    grid->segment_count = old.segment_count;
    for (int i = 0; i < output->channels; i++)
        output->columns[i].channel.shift *= (double)base->up / (double)base->down;
    return PLAIT_OK;
}

/* The lists hold no events. They tell the times of frames, with gaps counted. */
static plait_status place(retimer *self, plait_description *grid) {
    plait_events *input = NULL, *times = NULL;
    plait_status status = plait_events_create(self->base.input.description, &input);
    if (status == PLAIT_OK)
        status = plait_events_create(grid, &times);
    if (status == PLAIT_OK)
        status = adopt_grid(&self->base, grid);
    if (status == PLAIT_OK)
        status = split_at_gaps(self, input, times);
    if (status == PLAIT_OK)
        status = choose_sources(self, input, times);
    plait_events_release(times);
    plait_events_release(input);
    return status == PLAIT_OK ? plait_operator_edit(&self->base) : status;
}

static plait_status set_up(retimer *self, plait_description *grid) {
    double step =
        plait_fraction_to_double(self->base.input.rate) / plait_fraction_to_double(grid->rate);
    if (step > MOST_RATIO || step * MOST_RATIO < 1)
        return PLAIT_FAIL(
            PLAIT_ERROR_ARGUMENT,
            "the two rates are more than %d times apart: resample to a nearer one first",
            MOST_RATIO);
    plait_fraction ratio = plait_nominal_ratio(1 / step);
    self->base.up = ratio.numerator;
    self->base.down = ratio.denominator;
    PLAIT_TRY(design(self, step));
    return place(self, grid);
}

static plait_status create(const plait_setting *settings, const plait_signal *input,
                           plait_operator **created) {
    static const plait_operator_type type = {
        .demand = find_demand, .prepare = prepare, .plan = plan, .run = run, .release = release};
    if (input->description->frames == PLAIT_UNKNOWN_FRAMES)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "it needs a file, and not a pipe or a live source");
    retimer *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->base.out_of_place = self->base.per_channel = true;
    self->base.digital = (plait_digital_rule)settings[DIGITAL].number;
    self->base.retiming = &self->retiming;
    PLAIT_TRY(read_map(&settings[MAP], &self->retiming.map));
    plait_description *grid = NULL;
    plait_status status = lay_out(settings, input, &grid);
    if (status == PLAIT_OK)
        status = set_up(self, grid);
    plait_description_release(grid);
    return status;
}

static const plait_stage_parameter map = {
    .name = "map",
    .type = PLAIT_TAKES_ARRAY,
    .required = true,
    .help = "pairs of times in seconds: on the input's clock, and on the new one"};
static const plait_stage_parameter rate = {
    .name = "rate",
    .type = PLAIT_TAKES_POSITIVE,
    .help = "of the new clock's samples, in Hz, in place of the input's"};
static const plait_stage_parameter segments = {
    .name = "segments",
    .type = PLAIT_TAKES_ARRAY,
    .help = "with rate, a pair for each new segment: its samples, and the number of its first"};

const plait_stage_row plait_clock_stage = {
    .stage = {.name = "clock",
              .help = "Resample onto another stream's clock",
              .example = "clock:0,0,100,100.01",
              .arithmetic = 1},
    .create = create,
    .parameters = {[MAP] = &map,
                   [RATE] = &rate,
                   [SEGMENTS] = &segments,
                   [DIGITAL] = &plait_digital_parameter},
};
