#include "dsp/blank/autoblank.h"

#include "base/error.h"
#include "base/integer.h"
#include "dsp/blank/autoblank.plk.h"
#include "dsp/blank/blank.h"
#include "dsp/geometry.h"
#include "dsp/routine.h"
#include "recording/description.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    LEVEL,
    JUMP,
    SETTLE,
    SHARE,
    BEFORE,
    AFTER,
    FILL
};

enum {
    USUAL_LEVEL_UV = 400,
    LEVELS_PER_JUMP = 4,
    LEVELS_PER_SETTLE = 20,
    FEWEST_CHANNELS = 5, /* a large spike may pass the tests on all of a tetrode */
    INVERSES = PLAIT_AUTOBLANK_LONGEST + 1
};

#define USUAL_SHARE 0.25

typedef struct autoblank {
    plait_operator base;
    plait_autoblank_params params; /* the frames are filled in for each step */
    plait_routine find, flag, draw;
    plait_buffer *findings; /* for each frame, the result of the artefact tests */
    plait_buffer *flags;    /* for each frame, whether it is to be blanked */
    plait_buffer *inverse;  /* 1 / i at index i, so that the kernel interpolates without dividing */
} autoblank;

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    demand = plait_operator_demand(base, demand);
    demand.bytes += ((2 + PLAIT_FLAG_COPIES) * demand.frames + INVERSES) * (int64_t)sizeof(float);
    return demand;
}

static plait_status make_routine(plait_routine *routine, plait_device *device, plait_task *task,
                                 const char *name) {
    plait_routine_source source = {
        .task = task, .text = autoblank_source, .file_name = "autoblank.plk", .kernel_name = name};
    return plait_routine_make(routine, device, &source);
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    autoblank *self = (autoblank *)base;
    plait_device *device = plait_stream_device(stream);
    plait_isa isa = plait_routine_isa(device);
    PLAIT_TRY(make_routine(&self->find, device, PLAIT_VECTOR_PICK(plait_find_artefacts, isa),
                           "find_artefacts"));
    PLAIT_TRY(make_routine(&self->flag, device, PLAIT_VECTOR_PICK(plait_flag_artefacts, isa),
                           "flag_artefacts"));
    PLAIT_TRY(make_routine(&self->draw, device, PLAIT_VECTOR_PICK(plait_blank_flagged, isa),
                           "blank_flagged"));
    int64_t frames = plait_operator_demand(base, demand).frames;
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_INT32, frames, &self->findings));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, frames, &self->flags));
    float inverse[INVERSES] = {0};
    for (int i = 1; i < INVERSES; i++)
        inverse[i] = 1 / (float)i;
    return plait_upload(stream, PLAIT_FLOAT32, inverse, INVERSES, &self->inverse);
}

/* Runs three kernels: `find` tests each frame for an artefact, `flag` turns the results into
 * periods to blank, and `draw` overwrites the flagged output frames in place. autoblank.h has the
 * rules. The flags are also passed on in `edits`. */
static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    autoblank *self = (autoblank *)base;
    plait_autoblank_params params = self->params;
    params.frames = (int32_t)plait_frames_count(*frames);
    params.pitch = frames->columns.pitch;
    params.first = (int32_t)(step->output.start - frames->range.start);
    params.stop = (int32_t)(step->output.stop - frames->range.start);
    plait_span signal = plait_frames_span(*frames), flags = plait_buffer_span(self->flags);
    plait_span findings = plait_buffer_span(self->findings);
    int64_t lanes = plait_device_describe(plait_stream_device(stream))->subgroup_size;
    int64_t changed = plait_range_length(step->output);

    plait_routine_call find = {.spans = {signal, findings},
                               .params = &params,
                               .params_size = sizeof params,
                               .items = params.frames * lanes,
                               .tasks =
                                   plait_divide_up(params.frames, PLAIT_AUTOBLANK_TASK_FRAMES)};
    plait_routine_call flag = {.spans = {findings, flags},
                               .params = &params,
                               .params_size = sizeof params,
                               .items = params.frames,
                               .tasks = find.tasks};
    plait_routine_call draw = {.spans = {signal, flags, plait_buffer_span(self->inverse)},
                               .params = &params,
                               .params_size = sizeof params,
                               .items = changed * PLAIT_STRIP,
                               .tasks = plait_divide_up(changed, PLAIT_AUTOBLANK_TASK_FRAMES)};
    *frames = plait_frames_part(*frames, step->output);
    base->edits.flags = (plait_span){self->flags, params.first, changed};
    base->edits.first_flagged = step->output.start;
    PLAIT_TRY(plait_routine_launch(&self->find, stream, &find));
    PLAIT_TRY(plait_routine_launch(&self->flag, stream, &flag));
    return plait_routine_launch(&self->draw, stream, &draw);
}

static void release(plait_operator *base) {
    autoblank *self = (autoblank *)base;
    plait_buffer_release(self->findings);
    plait_buffer_release(self->flags);
    plait_buffer_release(self->inverse);
}

static double number_or(const plait_setting *setting, double otherwise) {
    return setting->present ? setting->number : otherwise;
}

/* Sets the level, jump and settle thresholds. The default level is in uV, and the default settle
 * threshold assumes a signal with no DC offset, so each must be given where that does not hold. */
static plait_status set_thresholds(autoblank *self, const plait_setting *settings) {
    const plait_signal *input = &self->base.input;
    if (!settings[LEVEL].present && strcmp(plait_signal_channel(input, 0)->unit, "uV") != 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the signal is not in uV, so give level=N");
    bool filtered = input->centred != PLAIT_CENTRED_NOWHERE || input->description->is_filtered;
    if (!filtered && !settings[SETTLE].present)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "offsets would count as artefacts: put a high-pass filter before it, or "
                          "give settle=N if the signal has none");
    double level = number_or(&settings[LEVEL], USUAL_LEVEL_UV);
    double jump = number_or(&settings[JUMP], level / LEVELS_PER_JUMP);
    if (jump < 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the jump cannot be negative");
    self->params.level = fmaxf(plait_signal_confine(level), PLAIT_SIGNAL_FLOOR);
    self->params.jump = plait_signal_confine(jump);
    self->params.settle =
        plait_signal_confine(number_or(&settings[SETTLE], level / LEVELS_PER_SETTLE));
    return PLAIT_OK;
}

static plait_status set_share(autoblank *self, const plait_setting *share) {
    int columns = self->params.tested, enough = share->present ? 1 : FEWEST_CHANNELS;
    if (share->number > 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the share may be at most 1");
    if (columns < enough)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "on fewer than %d channels, a large spike looks like an artefact: give "
                          "share=1 and a level above the spikes",
                          FEWEST_CHANNELS);
    while ((double)enough / columns < number_or(share, USUAL_SHARE))
        enough++;
    self->params.enough = enough;
    return PLAIT_OK;
}

/* Creates the `autoblank` operator. Its halo covers the search for a peak, one more frame for the
 * jump test and, unless it fills with zeros, the search for a line's anchors. */
static plait_status create(const plait_setting *settings, const plait_signal *input,
                           plait_operator **created) {
    static const plait_operator_type type = {
        .demand = find_demand, .prepare = prepare, .run = run, .release = release};
    PLAIT_TRY(plait_geometry_require_columns(input));
    double before = plait_setting_count_samples(&settings[BEFORE], input);
    double after = plait_setting_count_samples(&settings[AFTER], input);
    if (fmax(before, after) > PLAIT_AUTOBLANK_REACH)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "'before' and 'after' may be at most %d samples",
                          PLAIT_AUTOBLANK_REACH);
    autoblank *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->params = (plait_autoblank_params){.tested = input->columns.spatial,
                                            .columns = plait_blank_count_columns(input),
                                            .before = (int32_t)before,
                                            .after = (int32_t)after,
                                            .zeros = settings[FILL].number == PLAIT_BLANK_ZERO};
    self->base.needs_units = true;
    self->base.before = self->base.after =
        PLAIT_AUTOBLANK_REACH + 1 + (self->params.zeros ? 0 : PLAIT_AUTOBLANK_LONGEST);
    self->base.edits.text = "blanked";
    PLAIT_TRY(set_thresholds(self, settings));
    return set_share(self, &settings[SHARE]);
}

static const plait_stage_parameter level = {
    .name = "level",
    .type = PLAIT_TAKES_POSITIVE,
    .help = "an artefact reaches this magnitude, in the channels' unit; if not given, 400 uV"};
static const plait_stage_parameter jump = {
    .name = "jump",
    .type = PLAIT_TAKES_REAL,
    .help = "and changes by this much in that sample; if not given, a quarter of the level"};
static const plait_stage_parameter settle = {
    .name = "settle",
    .type = PLAIT_TAKES_POSITIVE,
    .help = "it lasts until the signal is within this; if not given, a twentieth of the level"};
static const plait_stage_parameter share = {
    .name = "share",
    .type = PLAIT_TAKES_POSITIVE,
    .help = "of the channels that must show it; if not given, a quarter, and at least five"};
static const plait_stage_parameter before = {
    .name = "before",
    .type = PLAIT_TAKES_DURATION,
    .default_value = "0.2ms",
    .help = "how much to blank before each artefact, in samples or as a time"};
static const plait_stage_parameter after = {.name = "after",
                                            .type = PLAIT_TAKES_DURATION,
                                            .default_value = "0.4ms",
                                            .help = "and how much after it has settled"};

const plait_stage_row plait_autoblank_stage = {
    .stage = {.name = "autoblank",
              .help = "Find stimulation artefacts in a filtered signal, and blank them",
              .example = "autoblank:level=400,jump=100,settle=20,share=0.25",
              .arithmetic = 1},
    .create = create,
    .parameters = {[LEVEL] = &level,
                   [JUMP] = &jump,
                   [SETTLE] = &settle,
                   [SHARE] = &share,
                   [BEFORE] = &before,
                   [AFTER] = &after,
                   [FILL] = &plait_blank_fill_parameter},
};
