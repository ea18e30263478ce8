#include "dsp/mute/mute.h"

#include "base/elementary.h"
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/geometry.h"
#include "dsp/mute/mute.plk.h"
#include "dsp/routine.h"
#include "recording/description.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    LEVEL,
    JUMP,
    SHARE,
    WIDTH,
    DETECT
};

enum {
    DETECT_RAW,
    DETECT_HERE
};

enum {
    WIDEST_WINDOW = 1024,
    CLIPPED_RUN = 3,       /* consecutive frames at full scale that count as clipping */
    SPIKE_BAND_HZ = 20000, /* from this rate on, 300 uV in one sample cannot be physiological */
    USUAL_JUMP_UV = 300,
    FEWEST_COUNTS = 254, /* a header whose full scale spans fewer ADC counts is ignored */
    TETRODE = 4          /* a large spike may cause a jump on this many channels */
};

/* A probe's amplifiers saturate before its converter does. */
#define PROBE_HEADROOM 0.96

typedef struct mute {
    plait_operator base;
    double level, jump; /* NaN if they are to be chosen from the recording */
    double share;
    int32_t window, shortest_run;
    plait_mute_search search; /* `frames` and `pitch` are filled in for each step */
    float *limits;
    /* The rates of the operator's input and of the faded signal, relative to the searched
     * signal's. */
    plait_fraction own_ratio, faded_ratio;
    plait_range searched; /* the frames of the latest `inspect` */
    plait_routine find, gather, fade;
    plait_buffer *device_limits, *findings, *flags, *weights;
} mute;

static plait_fraction invert(plait_fraction ratio) {
    return (plait_fraction){ratio.denominator, ratio.numerator};
}

static int64_t most_findings(const mute *self, plait_demand demand) {
    int64_t frames = plait_operator_demand(&self->base, demand).frames;
    return plait_scale_up(frames + 2, invert(self->own_ratio)) + 4 * self->base.raw_reach;
}

static int64_t most_flags(const mute *self, plait_demand demand) {
    return plait_scale_up(most_findings(self, demand), self->faded_ratio) + self->window;
}

static int64_t count_limits(const mute *self) {
    return (int64_t)PLAIT_MUTE_LIMITS * self->search.width;
}

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    const mute *self = (const mute *)base;
    demand.bytes +=
        (most_findings(self, demand) + (1 + PLAIT_FLAG_COPIES) * most_flags(self, demand) +
         count_limits(self) + WIDEST_WINDOW) *
        (int64_t)sizeof(float);
    return plait_operator_demand(base, demand);
}

static plait_status make_routine(plait_routine *routine, plait_device *device, plait_task *task,
                                 const char *name) {
    plait_routine_source source = {
        .task = task, .text = mute_source, .file_name = "mute.plk", .kernel_name = name};
    return plait_routine_make(routine, device, &source);
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    mute *self = (mute *)base;
    plait_device *device = plait_stream_device(stream);
    plait_isa isa = plait_routine_isa(device);
    PLAIT_TRY(make_routine(&self->find, device, PLAIT_VECTOR_PICK(plait_find_saturation, isa),
                           "find_saturation"));
    PLAIT_TRY(make_routine(&self->gather, device, PLAIT_VECTOR_PICK(plait_gather_flags, isa),
                           "gather_flags"));
    PLAIT_TRY(make_routine(&self->fade, device, PLAIT_VECTOR_PICK(plait_mute_flagged, isa),
                           "mute_flagged"));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_INT32, most_findings(self, demand),
                                  &self->findings));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, most_flags(self, demand),
                                  &self->flags));
    PLAIT_TRY(plait_upload(stream, PLAIT_FLOAT32, self->limits, count_limits(self),
                           &self->device_limits));
    float weights[WIDEST_WINDOW];
    for (int i = 0; i < self->window; i++)
        weights[i] = (float)plait_sin_pi((i + 0.5) / self->window);
    return plait_upload(stream, PLAIT_FLOAT32, weights, self->window, &self->weights);
}

/* Tests each frame for saturation and jumps, and leaves the findings on the device for `fade`. The
 * frames are the raw recording's or, with detect=here, the operator's input. */
static plait_status inspect(plait_operator *base, plait_stream *stream, plait_frames frames) {
    mute *self = (mute *)base;
    self->searched = frames.range;
    plait_mute_search params = self->search;
    params.frames = (int32_t)plait_frames_count(frames);
    params.pitch = frames.columns.pitch;
    int64_t lanes = plait_device_describe(plait_stream_device(stream))->subgroup_size;
    plait_routine_call call = {
        .spans = {plait_frames_span(frames), plait_buffer_span(self->findings),
                  plait_buffer_span(self->device_limits)},
        .params = &params,
        .params_size = sizeof params,
        .items = params.frames * lanes,
        .tasks = plait_divide_up(params.frames, PLAIT_MUTE_TASK_FRAMES),
    };
    return plait_routine_launch(&self->find, stream, &call);
}

/* Turns the findings of the latest `inspect` into a flag for each frame of `range`. The faded
 * signal may have another rate, so each of its frames takes all the searched frames that it
 * overlaps. */
static plait_status gather_flags(const mute *self, plait_stream *stream, plait_range range) {
    plait_fraction ratio = self->faded_ratio;
    plait_mute_gather params = {
        .starts = plait_positions_make(ratio, range.start, self->searched.start),
        .stops = plait_positions_round_up(
            plait_positions_make(ratio, range.start + 1, self->searched.start)),
        .flags = (int32_t)plait_range_length(range),
        .findings = (int32_t)plait_range_length(self->searched),
        .shortest_run = self->shortest_run,
    };
    plait_routine_call call = {
        .spans = {plait_buffer_span(self->findings), plait_buffer_span(self->flags)},
        .params = &params,
        .params_size = sizeof params,
        .items = params.flags,
        .tasks = plait_divide_up(params.flags, PLAIT_MUTE_TASK_FRAMES),
    };
    return plait_routine_launch(&self->gather, stream, &call);
}

/* Fades the step's output to zero around flagged frames, in place, and passes on the flags in
 * `edits`. Flags are gathered for half a window on either side, since the taper reaches that
 * far. */
static plait_status fade(plait_operator *base, plait_stream *stream, const plait_step *step,
                         plait_frames *frames) {
    const mute *self = (const mute *)base;
    plait_range flagged = {plait_max(step->output.start - self->window / 2, 0),
                           step->output.stop + (self->window - 1) / 2};
    PLAIT_TRY(gather_flags(self, stream, flagged));
    *frames = plait_frames_part(*frames, step->output);
    plait_mute_fade params = {.frames = (int32_t)plait_frames_count(*frames),
                              .columns = frames->columns.spatial,
                              .pitch = frames->columns.pitch,
                              .lead = (int32_t)(step->output.start - flagged.start),
                              .flags = (int32_t)plait_range_length(flagged),
                              .window = self->window};
    base->edits.flags = (plait_span){self->flags, params.lead, params.frames};
    base->edits.first_flagged = step->output.start;
    plait_routine_call call = {
        .spans = {plait_frames_span(*frames), plait_buffer_span(self->flags),
                  plait_buffer_span(self->weights)},
        .params = &params,
        .params_size = sizeof params,
        .items = (int64_t)params.frames * PLAIT_STRIP,
        .tasks = plait_divide_up(params.frames, PLAIT_MUTE_TASK_FRAMES),
    };
    return plait_routine_launch(&self->fade, stream, &call);
}

static plait_status inspect_and_fade(plait_operator *base, plait_stream *stream,
                                     const plait_step *step, plait_frames *frames) {
    PLAIT_TRY(inspect(base, stream, *frames));
    return fade(base, stream, step, frames);
}

static void release(plait_operator *base) {
    mute *self = (mute *)base;
    plait_buffer_release(self->device_limits);
    plait_buffer_release(self->findings);
    plait_buffer_release(self->flags);
    plait_buffer_release(self->weights);
    plait_free(self->limits);
}

/* The most columns that are no more than `share` of all. It compares quotients, since share x
 * columns can round to just below a whole number. */
static int32_t count_allowed(double share, int columns) {
    int32_t allowed = 0;
    while ((allowed + 1.0) / columns <= share)
        allowed++;
    return allowed;
}

/* A threshold in float32. A value of zero gives one that nothing exceeds. */
static float make_threshold(double value) {
    return value > 0 ? fmaxf(plait_signal_confine(value), PLAIT_SIGNAL_FLOOR) : FLT_MAX;
}

static bool holds_spikes(const plait_signal *signal) {
    return strcmp(plait_signal_channel(signal, 0)->unit, "uV") == 0 &&
           plait_fraction_to_double(signal->rate) >= SPIKE_BAND_HZ;
}

/* Whether the signal is from a probe, whose full scale is its ADC's. The full scale of an EEG or
 * audio file is often fitted to the data instead. */
static bool is_probe(const plait_signal *signal) {
    return holds_spikes(signal) || !isnan(plait_signal_channel(signal, 0)->y);
}

/* One column of the table of limits. */
typedef struct limits {
    float of[PLAIT_MUTE_LIMITS];
} limits;

static limits limit_magnitude(double level) {
    float high = make_threshold(level);
    return (limits){{[PLAIT_MUTE_LOW] = -high,
                     [PLAIT_MUTE_HIGH] = high,
                     [PLAIT_MUTE_LOWEST] = -FLT_MAX,
                     [PLAIT_MUTE_HIGHEST] = FLT_MAX,
                     [PLAIT_MUTE_JUMP] = FLT_MAX}};
}

/* A channel's limits from its full scale or, for an integer without one, from its type's range. */
static limits limit_full_scale(plait_channel channel, plait_dtype dtype, bool probe) {
    bool whole = !plait_dtype_is_float(dtype);
    double count = whole ? fabs(channel.gain) : 0, *scale = channel.full_scale;
    if (whole && scale[1] - scale[0] < FEWEST_COUNTS * count) {
        double values = ldexp(1, 8 * (int)plait_dtype_size(dtype));
        double least = plait_dtype_is_signed(dtype) ? -values / 2 : 0;
        plait_channel_set_full_scale(&channel, least, least + values);
    }
    limits found = limit_magnitude(0);
    if (!plait_channel_has_full_scale(&channel))
        return found;
    /* A converter may stop a count short of its nominal limit. */
    double span = scale[1] - scale[0], slack = fmax(span * 0x1.8p-16, 1.5 * count);
    double margin = probe ? span / 2 * (1 - PROBE_HEADROOM) : slack;
    found.of[PLAIT_MUTE_LOW] = plait_signal_confine(scale[0] + margin);
    found.of[PLAIT_MUTE_HIGH] = plait_signal_confine(scale[1] - margin);
    if (!probe) { /* values beyond the full scale only show that the header is wrong */
        found.of[PLAIT_MUTE_LOWEST] = plait_signal_confine(scale[0] - slack);
        found.of[PLAIT_MUTE_HIGHEST] = plait_signal_confine(scale[1] + slack);
    }
    return found;
}

static void store_limits(mute *self, int column, limits given) {
    for (int64_t row = 0; row < PLAIT_MUTE_LIMITS; row++)
        self->limits[row * self->search.width + column] = given.of[row];
}

/* `searched` is the recording if `raw`, or else the operator's input. Channels that do not reach
 * the operator get limits that nothing exceeds. */
static plait_status set_limits(mute *self, const plait_signal *searched, bool raw) {
    const plait_signal *input = &self->base.input;
    int64_t width = searched->columns.width;
    self->search =
        (plait_mute_search){.columns = searched->columns.analogue, .width = (int32_t)width};
    self->limits = plait_allocate((size_t)count_limits(self), sizeof *self->limits);
    if (!self->limits)
        return PLAIT_ERROR_MEMORY;
    for (int column = 0; column < width; column++)
        store_limits(self, column, limit_magnitude(0));
    bool probe = is_probe(searched), tests_any = false;
    plait_dtype dtype = raw ? plait_description_dtype(searched->description) : PLAIT_FLOAT32;
    double usual_jump = holds_spikes(searched) ? USUAL_JUMP_UV : 0;
    for (int i = 0; i < input->columns.spatial; i++) {
        int channel = input->channels[i];
        int column = searched->places[raw ? plait_signal_origin(input, channel) : channel];
        limits own = isnan(self->level)
                         ? limit_full_scale(*plait_signal_channel(searched, column), dtype, probe)
                         : limit_magnitude(self->level);
        own.of[PLAIT_MUTE_JUMP] = make_threshold(isnan(self->jump) ? usual_jump : self->jump);
        tests_any |= own.of[PLAIT_MUTE_HIGH] < FLT_MAX || own.of[PLAIT_MUTE_JUMP] < FLT_MAX;
        store_limits(self, column, own);
    }
    int32_t allowed = count_allowed(self->share, input->columns.spatial);
    self->search.may_exceed = allowed;
    self->search.may_jump = isnan(self->jump) ? (int32_t)plait_max(allowed, TETRODE) : allowed;
    self->shortest_run = isnan(self->level) && !probe ? CLIPPED_RUN : 1;
    if (!tests_any)
        self->base.warning =
            "these values have no known full scale, so nothing is muted: give level=N";
    return PLAIT_OK;
}

static plait_status attach(plait_operator *base, const plait_signal *raw,
                           const plait_signal *target) {
    mute *self = (mute *)base;
    self->own_ratio = plait_signal_ratio(&base->input, raw);
    self->faded_ratio = plait_signal_ratio(target, raw);
    if (self->faded_ratio.numerator > PLAIT_POSITIONS_MOST_UP)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "it cannot follow so fine a ratio as %s: change the rate in fewer stages",
                          plait_fraction_format(self->faded_ratio).text);
    base->raw_reach = plait_scale_up(self->window / 2 + 1, invert(self->faded_ratio)) + CLIPPED_RUN;
    return set_limits(self, raw, true);
}

/* Creates the `mute` operator. With detect=raw its limits wait for `attach`, which gives it the raw
 * signal. With detect=here it searches its own input, so its halo covers the taper, a run of
 * clipped frames, and the next frame for the jump test. */
static plait_status create(const plait_setting *settings, const plait_signal *input,
                           plait_operator **created) {
    static const plait_operator_type types[] = {[DETECT_RAW] = {.attach = attach,
                                                                .inspect = inspect,
                                                                .demand = find_demand,
                                                                .prepare = prepare,
                                                                .run = fade,
                                                                .release = release},
                                                [DETECT_HERE] = {.demand = find_demand,
                                                                 .prepare = prepare,
                                                                 .run = inspect_and_fade,
                                                                 .release = release}};
    double level = settings[LEVEL].present ? settings[LEVEL].number : NAN;
    double jump = settings[JUMP].present ? settings[JUMP].number : NAN;
    double share = settings[SHARE].number, window = settings[WIDTH].number;
    PLAIT_TRY(plait_geometry_require_columns(input));
    if (level < 0 || jump < 0 || level + jump == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the level or the jump must be above 0, and neither below");
    if (share < 0 || share >= 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the share must be at least 0 and below 1");
    if (window > WIDEST_WINDOW)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the width may be at most %d", WIDEST_WINDOW);
    int detect = (int)settings[DETECT].number;
    mute *self = plait_operator_allocate(sizeof *self, &types[detect], input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->base.edits.text = "muted";
    self->level = level;
    self->jump = jump;
    self->share = share;
    self->window = (int32_t)window;
    self->own_ratio = self->faded_ratio = (plait_fraction){1, 1};
    if (detect == DETECT_RAW)
        return PLAIT_OK;
    self->base.needs_units = true;
    PLAIT_TRY(set_limits(self, input, false));
    self->base.before = self->window / 2 + self->shortest_run - 1;
    self->base.after = (self->window - 1) / 2 + self->shortest_run - 1 + (jump != 0);
    return PLAIT_OK;
}

static const plait_stage_parameter level = {.name = "level",
                                            .type = PLAIT_TAKES_REAL,
                                            .help =
                                                "a channel saturates above this magnitude, in its "
                                                "unit; 0: never; if not given, at its full scale"};
static const plait_stage_parameter jump = {
    .name = "jump",
    .type = PLAIT_TAKES_REAL,
    .help =
        "or if it changes by this much in a sample; 0: never; if not given, 300 uV from 20 kHz up"};
static const plait_stage_parameter share = {
    .name = "share",
    .type = PLAIT_TAKES_REAL,
    .default_value = "0.2",
    .help = "a frame is muted if more than this share of the channels saturate"};
static const plait_stage_parameter width = {.name = "width",
                                            .type = PLAIT_TAKES_COUNT,
                                            .default_value = "7",
                                            .help = "samples in the cosine taper"};
static const char *const places[] = {[DETECT_RAW] = "raw", [DETECT_HERE] = "here", NULL};
static const plait_stage_parameter detect = {
    .name = "detect",
    .type = PLAIT_TAKES_CHOICE,
    .default_value = "raw",
    .choices = places,
    .help =
        "raw (test the recording, and fade after the last filter) or here (do both at this stage)"};

const plait_stage_row plait_mute_stage = {
    .stage = {.name = "mute",
              .help = "Fade to zero the frames in which many channels saturate",
              .example = "mute:level=1152",
              .arithmetic = 1},
    .create = create,
    .parameters =
        {[LEVEL] = &level, [JUMP] = &jump, [SHARE] = &share, [WIDTH] = &width, [DETECT] = &detect},
    .implied = {[DETECT] = "here"},
};
