/* The `blank` stage: replaces periods of the signal with zeros, or with a straight line between the
 * period's two anchors, which are the last frame before it and the first frame after it. */
#include "dsp/blank/blank.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/blank/blank.plk.h"
#include "dsp/blank/periods.h"
#include "dsp/routine.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    EVENTS,
    BEFORE,
    AFTER,
    FILL,
    DURATIONS,
    UNIT
};

enum {
    LEFT,
    RIGHT,
    SIDES
};

enum {
    /* A step's input is widened to an anchor that is this near. One that is further away gets a
     * pass of its own, so memory does not grow with a period's length. */
    NEAR_FRAMES = 128,
    LONGEST_PERIOD = 1 << 30, /* the kernel's differences of frame numbers are int32 */
    NO_FRAME = -1
};

typedef struct blank {
    plait_operator base;
    plait_periods periods;
    bool zeros;
    int64_t held[SIDES]; /* the frames that `anchors` will hold after the committed steps */
    plait_routine routine;
    plait_buffer *anchors; /* a saved frame for each side, used if it is outside a step's input */
    plait_buffer *bounds;  /* the start and stop of each period */
    plait_buffer *steps;   /* 1 / (length + 1) of each period: the line's weight per frame */
    char warning[96];
} blank;

int plait_blank_count_columns(const plait_signal *signal) {
    int count = signal->columns.spatial + plait_description_count_unused(signal->description);
    return count > 0 ? count : signal->columns.analogue;
}

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    const blank *self = (const blank *)base;
    int64_t values = SIDES * (int64_t)base->input.columns.width + 3 * self->periods.count;
    int64_t reach = self->zeros ? 0 : self->periods.longest + 1;
    demand = plait_operator_demand(base, demand);
    demand.bytes += values * (int64_t)sizeof(float);
    demand.behind += reach;
    demand.ahead += reach;
    return demand;
}

/* Uploads each period's bounds and its line's weight per frame. Bounds are truncated to 32 bits,
 * which is enough because the routine uses only their differences from a step's origin. */
static plait_status upload_periods(blank *self, plait_stream *stream) {
    int64_t count = self->periods.count;
    uint32_t *bounds = plait_allocate(2 * (size_t)count, sizeof *bounds);
    float *steps = plait_allocate((size_t)count, sizeof *steps);
    plait_status status = bounds && steps ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    for (int64_t i = 0; status == PLAIT_OK && i < count; i++) {
        plait_range period = self->periods.at[i];
        bounds[2 * i] = (uint32_t)period.start;
        bounds[2 * i + 1] = (uint32_t)period.stop;
        steps[i] = (float)(1 / (double)(plait_range_length(period) + 1));
    }
    if (status == PLAIT_OK)
        status = plait_upload(stream, PLAIT_UINT32, bounds, 2 * count, &self->bounds);
    if (status == PLAIT_OK)
        status = plait_upload(stream, PLAIT_FLOAT32, steps, count, &self->steps);
    plait_free(bounds);
    plait_free(steps);
    return status;
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    (void)demand;
    blank *self = (blank *)base;
    plait_device *device = plait_stream_device(stream);
    plait_routine_source source = {
        .task = PLAIT_VECTOR_PICK(plait_blank_periods, plait_routine_isa(device)),
        .text = blank_source,
        .file_name = "blank.plk",
        .kernel_name = "blank_periods"};
    PLAIT_TRY(plait_routine_make(&self->routine, device, &source));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32,
                                  SIDES * (int64_t)base->input.columns.width, &self->anchors));
    return upload_periods(self, stream);
}

static plait_status begin(plait_operator *base, plait_stream *stream) {
    (void)stream;
    blank *self = (blank *)base;
    self->held[LEFT] = self->held[RIGHT] = NO_FRAME;
    return PLAIT_OK;
}

/* The periods that overlap a range of frames, with the first one's left anchor and the last one's
 * right anchor. */
typedef struct touched {
    plait_range periods;
    int64_t anchors[SIDES]; /* NO_FRAME if it is not needed, or not in the segment */
} touched;

static touched find_touched(const blank *self, plait_range frames) {
    int64_t origin = self->base.origin;
    touched found = {
        .periods = plait_periods_find(&self->periods,
                                      (plait_range){origin + frames.start, origin + frames.stop}),
        .anchors = {NO_FRAME, NO_FRAME}};
    if (self->zeros || found.periods.start == found.periods.stop)
        return found;
    int64_t left = self->periods.at[found.periods.start].start - origin - 1;
    int64_t right = self->periods.at[found.periods.stop - 1].stop - origin;
    found.anchors[LEFT] = left >= 0 ? left : NO_FRAME;
    found.anchors[RIGHT] = right < self->base.length ? right : NO_FRAME;
    return found;
}

/* A step with no output saves one anchor. Its `new_blocks` starts at that anchor's side. */
static plait_step plan(const plait_operator *base, plait_range wanted) {
    const blank *self = (const blank *)base;
    touched found = find_touched(self, wanted);
    plait_step step = {.input = wanted, .output = wanted};
    for (int side = 0; side < SIDES; side++) {
        int64_t anchor = found.anchors[side];
        if (anchor == NO_FRAME)
            continue;
        if (anchor >= wanted.start - base->before && anchor < wanted.stop + base->after)
            step.input = (plait_range){plait_min(step.input.start, anchor),
                                       plait_max(step.input.stop, anchor + 1)};
        else if (anchor != self->held[side])
            return (plait_step){.input = {anchor, anchor + 1}, .new_blocks = {side, side + 1}};
    }
    return step;
}

static void commit(plait_operator *base, const plait_step *step) {
    blank *self = (blank *)base;
    if (step->output.start == step->output.stop)
        self->held[step->new_blocks.start] = step->input.start;
}

static plait_status save_anchor(const blank *self, plait_stream *stream, int64_t side,
                                plait_frames frames) {
    int64_t width = frames.columns.width;
    plait_span row = plait_frames_span(frames);
    row.count = width;
    return plait_stream_copy(stream, (plait_span){self->anchors, side * width, width}, row);
}

/* Blanks, in place, the periods that overlap the step's output. A step with no output only saves a
 * distant anchor for later steps (see `plan`). */
static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    const blank *self = (const blank *)base;
    if (step->output.start == step->output.stop)
        return save_anchor(self, stream, step->new_blocks.start, *frames);
    plait_frames input = *frames;
    *frames = plait_frames_part(input, step->output);
    touched found = find_touched(self, step->output);
    int64_t count = plait_range_length(found.periods);
    if (count == 0)
        return PLAIT_OK;
    plait_blank_params params = {.frames = (int32_t)plait_frames_count(input),
                                 .columns = plait_blank_count_columns(&base->input),
                                 .width = input.columns.width,
                                 .pitch = input.columns.pitch,
                                 .first = (int32_t)(step->output.start - input.range.start),
                                 .stop = (int32_t)(step->output.stop - input.range.start),
                                 .periods = (int32_t)count,
                                 .origin = (uint32_t)(base->origin + input.range.start),
                                 .has_left = found.anchors[LEFT] != NO_FRAME,
                                 .has_right = found.anchors[RIGHT] != NO_FRAME,
                                 .zeros = self->zeros};
    plait_routine_call call = {
        .spans = {plait_frames_span(input),
                  plait_buffer_span(self->anchors),
                  {self->bounds, 2 * found.periods.start, 2 * count},
                  {self->steps, found.periods.start, count}},
        .params = &params,
        .params_size = sizeof params,
        .items = plait_frames_count(*frames) * PLAIT_STRIP,
        .tasks = plait_divide_up(plait_frames_count(*frames), PLAIT_BLANK_TASK_FRAMES),
    };
    return plait_routine_launch(&self->routine, stream, &call);
}

static void release(plait_operator *base) {
    blank *self = (blank *)base;
    plait_buffer_release(self->anchors);
    plait_buffer_release(self->bounds);
    plait_buffer_release(self->steps);
    plait_free(self->periods.at);
}

static plait_status check_periods(blank *self) {
    if (self->periods.count == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "none of the events lies in the recording: check their unit");
    if (self->periods.longest > LONGEST_PERIOD)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "a period may have at most %d samples",
                          LONGEST_PERIOD);
    snprintf(self->warning, sizeof self->warning,
             "events outside the recording are ignored: there are %" PRId64, self->periods.outside);
    self->base.warning = self->periods.outside > 0 ? self->warning : NULL;
    return PLAIT_OK;
}

static plait_status create(const plait_setting *settings, const plait_signal *input,
                           plait_operator **created) {
    static const plait_operator_type type = {.demand = find_demand,
                                             .prepare = prepare,
                                             .begin = begin,
                                             .plan = plan,
                                             .commit = commit,
                                             .run = run,
                                             .release = release};
    blank *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(plait_periods_make((plait_period_settings){.events = &settings[EVENTS],
                                                         .unit = &settings[UNIT],
                                                         .durations = &settings[DURATIONS],
                                                         .before = &settings[BEFORE],
                                                         .after = &settings[AFTER]},
                                 input, &self->periods));
    self->zeros = self->base.causal = settings[FILL].number == PLAIT_BLANK_ZERO;
    self->base.per_channel = true;
    self->base.before = self->base.after =
        self->zeros ? 0 : plait_min(self->periods.longest, NEAR_FRAMES);
    self->base.edits = (plait_edit_source){
        .text = "blanked", .ranges = self->periods.at, .range_count = self->periods.count};
    return check_periods(self);
}

const plait_stage_parameter plait_blank_fill_parameter = {
    .name = "fill",
    .type = PLAIT_TAKES_CHOICE,
    .default_value = "line",
    .choices =
        (const char *const[]){[PLAIT_BLANK_LINE] = "line", [PLAIT_BLANK_ZERO] = "zero", NULL},
    .help = "line (straight, between the samples on either side) or zero"};
static const plait_stage_parameter events = {.name = "events",
                                             .type = PLAIT_TAKES_ARRAY,
                                             .required = true,
                                             .help =
                                                 "their samples in any order, or a file of events"};
static const plait_stage_parameter before = {
    .name = "before",
    .type = PLAIT_TAKES_DURATION,
    .default_value = "0.2ms",
    .help = "how much to blank before each event, in samples or as a time"};
static const plait_stage_parameter after = {.name = "after",
                                            .type = PLAIT_TAKES_DURATION,
                                            .default_value = "1ms",
                                            .help = "and how much after its end"};
static const plait_stage_parameter durations = {
    .name = "durations",
    .type = PLAIT_TAKES_ARRAY,
    .help = "in seconds, for each event or one for all; if not given, those in the file of events"};

const plait_stage_row plait_blank_stage = {
    .stage = {.name = "blank",
              .help = "Replace the samples around given events with a straight line",
              .example = "blank:events=5,90,before=0.2ms,after=1ms",
              .arithmetic = 1},
    .create = create,
    .parameters = {[EVENTS] = &events,
                   [BEFORE] = &before,
                   [AFTER] = &after,
                   [FILL] = &plait_blank_fill_parameter,
                   [DURATIONS] = &durations,
                   [UNIT] = &plait_event_unit_parameter},
};
