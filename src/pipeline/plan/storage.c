#include "pipeline/plan/storage.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/standard.h"
#include "dsp/pointwise/pointwise.h"
#include "formats/format.h"
#include "formats/spikeglx/spikeglx.h"
#include "formats/writer.h"
#include "pipeline/engine/scaling.h"
#include "pipeline/plan/gain.h"
#include "recording/description.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define REMEDY "use option `dtype` float32"

#define PROBE_COUNTS 2.0   /* as noisy as a probe's own converter leaves a quiet channel */
#define LOST_COUNTS 0.25   /* the error of rounding is then larger than the signal */
#define PROBE_RATE 10000.0 /* no EEG amplifier is this fast */
#define UNSEEN_HEADROOM 2.0

enum {
    HEAVY_CLIPPING = 10000, /* clipping is heavy above one sample in this many */
    SHORT_VALUES = 1 << 26  /* which can be measured in a fraction of a second */
};

/* Whether the input's format can be written with a .meta, which has one scale for all channels. */
static bool has_meta(const plait_description *input) {
    return strcmp(input->format, PLAIT_SPIKEGLX) == 0 ||
           strcmp(input->format, PLAIT_MTSCOMP) == 0 || plait_spikeglx_has_meta(input);
}

static bool is_audio(const plait_description *input) {
    return strcmp(input->columns->channel.unit, "FS") == 0;
}

/* Extracellular electrodes in int16, whose counts spike sorters take as they are. */
static bool is_probe(const plait_description *input) {
    bool is_fast = plait_fraction_to_double(input->rate) >= PROBE_RATE;
    return input->dtype == PLAIT_INT16 &&
           (has_meta(input) || input->columns->channel.shift != 0 ||
            (is_fast && !is_audio(input) && strcmp(input->format, "edf") != 0));
}

static bool keeps_probe_gain(const plait_plan *plan) {
    bool same_rate = plan->chain.ratio.numerator == plan->chain.ratio.denominator;
    return same_rate && is_probe(plait_recording_describe(plan->input));
}

static plait_resolution find_resolution(const plait_plan *plan, double headroom) {
    if (keeps_probe_gain(plan))
        return (plait_resolution){
            .counts = PROBE_COUNTS, .of_median = true, .headroom = headroom > 0};
    return (plait_resolution){.counts = PLAIT_FINE_COUNTS, .headroom = headroom};
}

static bool computes_values(const plait_chain *chain) {
    for (int i = 0; i < chain->count; i++)
        if (!chain->entries[i].row->keeps_values)
            return chain->output.columns.analogue > 0;
    return false;
}

/* Whether the stages compute new values that would be rounded to an integer type which the caller
 * did not request. */
static bool rounds_by_default(const plait_plan *plan) {
    return !plan->options.dtype && computes_values(&plan->chain) &&
           !plait_dtype_is_float(plan->described->dtype);
}

/* Whether floats are converted to integers. Floats have no meaningful gain, so one may have to be
 * chosen. */
static bool rounds_floats(const plait_plan *plan) {
    return plait_dtype_is_float(plait_recording_describe(plan->input)->dtype) &&
           !plait_dtype_is_float(plan->described->dtype) && plan->chain.output.columns.analogue > 0;
}

static plait_status measure_into(plait_plan *plan, bool whole, plait_levels **levels) {
    plait_status status = plait_levels_measure(plan, whole, levels);
    if (plan->chain.count > 0)
        return status;
    /* Release the engine that measuring created: a plain conversion needs its memory instead. */
    plait_status remade = plait_plan_remake_chain(plan);
    return status == PLAIT_OK ? remade : status;
}

static bool is_short(const plait_description *description) {
    return description->frames <= SHORT_VALUES / description->channels;
}

/* Windows would miss a brief peak, so a short result is measured whole. That is needless for a
 * probe at its own rate, whose converter leaves room in int16, and impossible if it is damaged. */
static plait_status measure(plait_plan *plan) {
    if (plan->levels)
        return PLAIT_OK;
    if (rounds_by_default(plan) && !keeps_probe_gain(plan) && is_short(plan->described) &&
        is_short(plait_recording_describe(plan->input))) {
        plait_status status = measure_into(plan, true, &plan->levels);
        if (status != PLAIT_ERROR_DATA)
            return status;
    }
    return measure_into(plan, false, &plan->levels);
}

static plait_status retype(const plait_plan *plan, plait_dtype dtype, plait_description **stored) {
    plait_description_release(*stored);
    *stored = NULL;
    return plait_describe_stored(plan->chain.output.description, &plan->chain.output, dtype,
                                 stored);
}

static bool store_alike(const plait_description *one, const plait_description *other) {
    for (int i = 0; i < one->channels; i++)
        if (one->columns[i].channel.gain != other->columns[i].channel.gain ||
            one->columns[i].channel.offset != other->columns[i].channel.offset)
            return false;
    return one->dtype == other->dtype;
}

/* Makes the plan deliver what `*stored` describes, and takes that over if it is needed. NULL stands
 * for the plan's own description. */
static plait_status switch_output(plait_plan *plan, plait_description **stored) {
    const plait_description *wanted = *stored ? *stored : plan->described;
    if (store_alike(wanted, plan->output))
        return PLAIT_OK;
    PLAIT_TRY(plait_plan_remake_chain(plan));
    if (plan->output != plan->described)
        plait_description_release(plan->output);
    plan->summary.stored = plan->output = *stored ? *stored : plan->described;
    *stored = NULL;
    return plan->chain.count > 0 ? plait_plan_start(plan) : PLAIT_OK;
}

/* The narrowest type that the file can have and that loses nothing; `dtype` if there is none. */
static plait_dtype find_held_type(const char *path, plait_dtype dtype) {
    static const plait_dtype wider[] = {PLAIT_INT16, PLAIT_INT24, PLAIT_INT32};
    if (plait_dtype_is_float(dtype) || plait_writer_states(path, dtype))
        return dtype;
    for (size_t i = 0; i < PLAIT_COUNT(wider); i++)
        if (plait_dtype_size(wider[i]) > plait_dtype_size(dtype) &&
            plait_writer_states(path, wider[i]))
            return wider[i];
    return dtype;
}

/* The type to use if `dtype` is too coarse; `dtype` itself if the gains must change instead. Floats
 * in an audio file are fractions of full scale, so they cannot hold other units. */
static plait_dtype find_finer_type(const plait_plan *plan, const char *path, plait_dtype dtype) {
    if (plait_writer_is_audio(path) && !is_audio(plan->described))
        return dtype;
    if (plait_writer_states(path, PLAIT_FLOAT32))
        return PLAIT_FLOAT32;
    return plait_writer_states(path, PLAIT_INT24) ? PLAIT_INT24 : dtype;
}

static plait_status refuse_unscaled(const plait_plan *plan, const char *destination) {
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                      "as %s at the input's gain the result would be clipped or coarsely rounded, "
                      "and %s cannot carry another gain: " REMEDY,
                      plait_dtype_name(plan->described->dtype), destination);
}

static plait_status fit_gains(const plait_plan *plan, const char *path, plait_description *stored) {
    if (path && plait_path_is_standard(path))
        return refuse_unscaled(plan, "standard output");
    const plait_description *input = plait_recording_describe(plan->input);
    PLAIT_TRY(plait_gains_fit(stored, plan->levels,
                              has_meta(input) || is_probe(input) || is_audio(input)));
    plait_resolution least = {.counts = PLAIT_FINE_COUNTS, .of_median = true};
    if (plan->options.dtype || plait_gains_suffice(stored, plan->levels, least))
        return PLAIT_OK;
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                      "no gain lets %s hold both the peaks and the detail of the result: " REMEDY,
                      plait_dtype_name(stored->dtype));
}

/* Chooses how to store computed values that would by default be rounded to integers. From their
 * measured levels, keeps the type and gains if they suffice; else tries a finer type; else fits new
 * gains. */
static plait_status choose_for_stages(plait_plan *plan, const char *path,
                                      plait_description **stored) {
    PLAIT_TRY(measure(plan));
    plait_dtype finer = find_finer_type(plan, path, (*stored)->dtype);
    /* Ask for headroom for peaks outside the sampled windows only if that cannot cause an error, or
     * change an audio file's loudness. */
    bool has_remedy =
        !(path && plait_path_is_standard(path)) && (finer == PLAIT_FLOAT32 || !is_audio(*stored));
    plait_resolution needed =
        find_resolution(plan, has_remedy && !plan->levels->complete ? UNSEEN_HEADROOM : 1);
    if (plait_gains_suffice(*stored, plan->levels, needed))
        return PLAIT_OK;
    PLAIT_TRY(retype(plan, finer, stored));
    if (finer == PLAIT_FLOAT32 || plait_gains_suffice(*stored, plan->levels, needed))
        return PLAIT_OK;
    return fit_gains(plan, path, *stored);
}

static plait_status choose_for_floats(plait_plan *plan, const char *path,
                                      plait_description *stored) {
    plait_status status = measure(plan);
    if (status != PLAIT_OK) /* leave a bad sample for the run to report, if its range has one */
        return status == PLAIT_ERROR_DATA ? PLAIT_OK : status;
    plait_resolution least = {.counts = LOST_COUNTS, .of_median = true};
    return plait_gains_suffice(stored, plan->levels, least) ? PLAIT_OK
                                                            : fit_gains(plan, path, stored);
}

/* Whether a channel can keep the input's integers, in so many bits. `level` may be NULL. */
static bool keeps_counts(const plait_plan *plan, const plait_scaling *scaling, int bits,
                         const plait_channel *channel, const plait_level *level) {
    plait_dtype input = plait_recording_describe(plan->input)->dtype;
    if (channel->kind == PLAIT_CHANNEL_DIGITAL)
        return true;
    if (computes_values(&plan->chain) || plait_dtype_is_float(input) ||
        !scaling->states(channel, bits))
        return false;
    if (8 * (int)plait_dtype_size(input) + !plait_dtype_is_signed(input) <= bits)
        return true;
    if (!level)
        return false;
    double one = round((level->least - channel->offset) / channel->gain);
    double other = round((level->most - channel->offset) / channel->gain);
    return fmin(one, other) >= -ldexp(1, bits - 1) && fmax(one, other) < ldexp(1, bits - 1);
}

/* Fits the format's scaling to each channel's measured range, except where the input's integers can
 * be kept. Fails if a varying channel's deviation would span too few counts, unless the type was
 * requested. */
static plait_status fit_scales(const plait_plan *plan, const plait_scaling *scaling, int bits,
                               const plait_levels *levels, plait_description *stored) {
    for (int i = 0; i < stored->channels; i++) {
        plait_channel *channel = &stored->columns[i].channel;
        const plait_level *level = &levels->channels[i];
        if (keeps_counts(plan, scaling, bits, channel, level))
            continue;
        scaling->fit(channel, bits, level->least, level->most);
        bool is_flat = level->most - level->least < ldexp(channel->gain, bits - 1);
        bool is_coarse = plait_level_deviation(levels, i) < PLAIT_FINE_COUNTS * channel->gain;
        if (is_coarse && !is_flat && !plan->options.dtype)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "%d bits cannot hold both the peaks and the detail of channel '%s': "
                              "write a .bdf or a .vhdr",
                              bits, channel->name);
    }
    return PLAIT_OK;
}

/* A format of integers alone has no floats to fall back on, so every frame is measured, and each
 * channel gets the finest gain under which none clips. */
static plait_status choose_for_integers(plait_plan *plan, const char *path,
                                        const plait_scaling *scaling, plait_description *stored) {
    int bits = scaling->bits(path);
    bool keeps_all = true;
    for (int i = 0; i < stored->channels; i++)
        keeps_all &= keeps_counts(plan, scaling, bits, &stored->columns[i].channel, NULL);
    if (keeps_all)
        return PLAIT_OK;
    if (plan->pipe)
        return plait_recording_describe(plan->input)->dtype == PLAIT_INT16
                   ? PLAIT_OK
                   : PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                                "cannot write '%s': a pipe cannot be measured ahead to find its "
                                "gains: write a .vhdr",
                                path);
    plait_levels *levels = NULL;
    plait_status status = measure_into(plan, true, &levels);
    if (status == PLAIT_OK)
        status = fit_scales(plan, scaling, bits, levels, stored);
    plait_free(levels);
    return status;
}

/* The type whose steps are those of a final dither, or 0. Any other would be wider than was asked
 * for, or round the audio again. */
static plait_dtype find_dithered_type(const plait_plan *plan, const char *path) {
    const plait_chain *chain = &plan->chain;
    if (plan->options.dtype || chain->count == 0 || !is_audio(plan->described))
        return 0;
    const plait_entry *last = &chain->entries[chain->count - 1];
    if (last->row != &plait_dither_stage ||
        (last->settings[1].present && last->settings[1].number != 1))
        return 0;
    plait_dtype dtype = last->settings[0].number <= 16 ? PLAIT_INT16 : PLAIT_INT24;
    return plait_writer_is_audio(path) && plait_writer_states(path, dtype) ? dtype : 0;
}

/* Chooses the stored type and gains for `path`. A dithered type comes first, then a format's own
 * integer scaling. Otherwise takes the type that the format holds, or float32 if rounding is in
 * doubt, and checks any rounding against measured levels, except on a pipe. */
static plait_status choose(plait_plan *plan, const char *path, plait_description **stored) {
    plait_dtype dithered = find_dithered_type(plan, path);
    if (dithered)
        return retype(plan, dithered, stored);
    const plait_encoder *encoder = plait_encoder_for_output(path);
    plait_dtype own = plan->described->dtype;
    plait_dtype held = plan->options.dtype     ? own
                       : encoder->choose_dtype ? encoder->choose_dtype(path, plan->described)
                                               : find_held_type(path, own);
    if (encoder->scaling && !plait_dtype_is_float(held)) {
        PLAIT_TRY(retype(plan, held, stored));
        return choose_for_integers(plan, path, encoder->scaling, *stored);
    }
    /* A pipe cannot be sampled ahead, so only a probe at its own rate is trusted to fit. */
    bool is_doubtful = held != own || (plan->pipe && !keeps_probe_gain(plan));
    bool needs_floats = is_doubtful && rounds_by_default(plan) &&
                        find_finer_type(plan, path, held) == PLAIT_FLOAT32;
    PLAIT_TRY(retype(plan, needs_floats ? PLAIT_FLOAT32 : held, stored));
    if (plan->pipe || needs_floats)
        return PLAIT_OK;
    if (rounds_by_default(plan))
        return choose_for_stages(plan, path, stored);
    return rounds_floats(plan) ? choose_for_floats(plan, path, *stored) : PLAIT_OK;
}

plait_status plait_storage_choose(plait_plan *plan, const char *path) {
    plait_description *stored = NULL;
    plait_run_mode entered = plait_run_mode_enter(&plan->options);
    plait_status status = choose(plan, path, &stored);
    plait_run_mode_leave(&entered);
    if (status == PLAIT_OK)
        status = switch_output(plan, &stored);
    plait_description_release(stored);
    return status;
}

static plait_status copy_storage(const plait_plan *plan, const plait_description *earlier,
                                 plait_description **stored) {
    if (earlier->channels != plan->described->channels)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its output had %d channels, and this one has %d",
                          earlier->channels, plan->described->channels);
    PLAIT_TRY(retype(plan, earlier->dtype, stored));
    for (int i = 0; i < earlier->channels; i++) {
        (*stored)->columns[i].channel.gain = earlier->columns[i].channel.gain;
        (*stored)->columns[i].channel.offset = earlier->columns[i].channel.offset;
    }
    return PLAIT_OK;
}

plait_status plait_storage_restore(plait_plan *plan, const plait_description *earlier) {
    plait_description *stored = NULL;
    plait_status status = earlier ? copy_storage(plan, earlier, &stored) : PLAIT_OK;
    if (status == PLAIT_OK)
        status = switch_output(plan, &stored);
    plait_description_release(stored);
    return status;
}

plait_status plait_storage_prepare_read(plait_plan *plan) {
    PLAIT_TRY(plait_storage_restore(plan, NULL));
    if (plan->readable || !rounds_by_default(plan) ||
        plan->described->frames == PLAIT_UNKNOWN_FRAMES)
        return PLAIT_OK;
    PLAIT_TRY(measure(plan));
    plait_resolution least = {.counts = PROBE_COUNTS, .of_median = true, .headroom = 1};
    plan->readable = plait_gains_suffice(plan->described, plan->levels, least);
    return plan->readable ? PLAIT_OK : refuse_unscaled(plan, "a read");
}

bool plait_storage_is_unchecked(const plait_plan *plan) {
    return plan->pipe && rounds_by_default(plan) && !plait_dtype_is_float(plan->output->dtype);
}

/* Whether a channel was given a finer gain, and so less range than the input's gain has. */
static bool has_narrowed_range(const plait_plan *plan) {
    for (int i = 0; plan->output->dtype == plan->described->dtype && i < plan->output->channels;
         i++)
        if (fabs(plan->output->columns[i].channel.gain) <
            fabs(plan->described->columns[i].channel.gain))
            return true;
    return false;
}

plait_status plait_storage_check(const plait_plan *plan, const plait_levels *seen) {
    const char *type = plait_dtype_name(plan->output->dtype);
    int64_t samples = plan->summary.frames * plan->output->channels;
    int64_t allowed = has_narrowed_range(plan) ? 0 : samples / HEAVY_CLIPPING;
    if (rounds_by_default(plan) && plan->summary.clipped > allowed)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "%" PRId64 " of the result's %" PRId64 " samples do not fit %s: " REMEDY,
                          plan->summary.clipped, samples, type);
    if (seen && !plait_gains_suffice(plan->output, seen, find_resolution(plan, 0)))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "the result is too faint for %s at the input's gain, and a pipe cannot "
                          "be measured ahead to find another: " REMEDY,
                          type);
    return PLAIT_OK;
}
