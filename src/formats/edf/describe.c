/* From a header to the description of one stream. */
#include "formats/edf/edf.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/number.h"
#include "formats/kinds.h"
#include "formats/metadata.h"
#include "recording/description.h"
#include "recording/fraction.h"
#include "recording/observer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct describing {
    plait_edf *edf;
    const plait_location *location;
    const plait_open_options *options;
    plait_description *description;
} describing;

static bool is_voltage(const char *unit) {
    return plait_metadata_to_microvolts(&(plait_channel){.unit = unit});
}

plait_channel_kind plait_edf_kind(const plait_edf_signal *signal) {
    if (signal->states_kind)
        return signal->kind;
    plait_channel_kind kind = plait_channel_kind_from_name(signal->label);
    bool other_unit = *signal->unit && !is_voltage(signal->unit);
    return kind == PLAIT_CHANNEL_SIGNAL && other_unit ? PLAIT_CHANNEL_AUX : kind;
}

/* The stream's signal after `signal`, or its first after NULL. There must be one. */
static plait_edf_signal *next_signal(const describing *job, plait_edf_signal *signal) {
    signal = signal ? signal + 1 : job->edf->signals;
    while (!plait_edf_is_in_stream(signal, job->location->number))
        signal++;
    return signal;
}

static bool has_electrode_in_volts(const describing *job) {
    plait_edf_signal *signal = NULL;
    for (int i = 0; i < job->description->channels; i++) {
        signal = next_signal(job, signal);
        if (*signal->unit && plait_edf_kind(signal) == PLAIT_CHANNEL_SIGNAL)
            return true;
    }
    return false;
}

/* Sets names, units and kinds. A signal without a unit becomes aux if others are in volts, since it
 * cannot be averaged with them. */
static plait_status name_channels(const describing *job) {
    bool needs_unit = has_electrode_in_volts(job);
    plait_edf_signal *signal = NULL;
    for (int i = 0; i < job->description->channels; i++) {
        signal = next_signal(job, signal);
        plait_channel channel = *plait_description_channel(job->description, i);
        channel.name = *signal->label ? signal->label : channel.name;
        channel.unit = signal->unit;
        channel.kind = plait_edf_kind(signal);
        if (channel.kind == PLAIT_CHANNEL_SIGNAL && needs_unit && !*signal->unit &&
            !signal->states_kind)
            channel.kind = PLAIT_CHANNEL_AUX;
        PLAIT_TRY(plait_description_set_channel(job->description, i, &channel));
    }
    return PLAIT_OK;
}

/* Warns of a unit that is probably garbled: it is no voltage, but ends in V or belongs to a channel
 * with an EEG name. */
static void warn_of_unit(const describing *job) {
    for (int i = 0; i < job->description->channels; i++) {
        const plait_channel *channel = plait_description_channel(job->description, i);
        if (channel->kind == PLAIT_CHANNEL_AUX && !is_voltage(channel->unit) &&
            plait_channel_kind_from_name(channel->name) == PLAIT_CHANNEL_SIGNAL &&
            (plait_name_is_eeg(channel->name) ||
             plait_ends_with_ignoring_case(channel->unit, "V"))) {
            plait_observer_warn(job->options->observer,
                                "'%s' gives channel %d (%s) the unit '%s', which is no voltage, so "
                                "all such channels are aux: if they are electrodes, set "
                                "option `unit` to uV=CHANNELS",
                                job->location->samples, i, channel->name, channel->unit);
            return;
        }
    }
}

/* Decides whether to convert a digital channel to codes. BioSemi's Status is left alone: it holds
 * 24 bits of codes and flags, whatever range the header gives. */
static plait_status find_codes(const describing *job, plait_edf_signal *signal) {
    if (job->options->stored_codes || !isnormal(signal->gain) ||
        (signal->gain == 1 && signal->intercept == 0) ||
        (job->edf->dtype == PLAIT_INT24 && plait_equal_ignoring_case(signal->label, "Status")))
        return PLAIT_OK;
    PLAIT_TRY(plait_edf_has_codes(job->edf, signal, &signal->as_codes));
    if (!signal->as_codes)
        plait_observer_warn(job->options->observer,
                            "'%s' gives the digital channel '%s' a scale that makes no codes of "
                            "it, so it has its stored numbers: as aux, it has its physical values",
                            job->location->samples, signal->label);
    return PLAIT_OK;
}

/* Sets a channel's gain, offset and unit from its signal's ranges, in microvolts where possible. A
 * digital channel holds codes instead, and one without a valid range is left in counts and
 * unused. */
static plait_status scale_channel(const describing *job, plait_edf_signal *signal, int index) {
    plait_channel channel = *plait_description_channel(job->description, index);
    if (channel.kind == PLAIT_CHANNEL_DIGITAL) {
        PLAIT_TRY(find_codes(job, signal));
        channel.unit = "";
    } else if (isnormal(signal->gain)) {
        channel.gain = signal->gain;
        channel.offset = signal->intercept;
        plait_channel_set_full_scale(&channel, signal->digital[0], signal->digital[1]);
        plait_metadata_to_microvolts(&channel);
    } else {
        channel.unit = "";
        channel.used = false;
        plait_observer_warn(job->options->observer,
                            "'%s' gives channel %d no valid range: it is in counts, and unused",
                            job->location->samples, index);
    }
    return plait_description_set_channel(job->description, index, &channel);
}

/* The user's kinds and units come before the scales, which depend on both. */
static plait_status describe_channels(const describing *job) {
    PLAIT_TRY(name_channels(job));
    PLAIT_TRY(plait_kinds_override(job->description, job->options));
    warn_of_unit(job);
    plait_edf_signal *signal = NULL;
    for (int i = 0; i < job->description->channels; i++) {
        signal = next_signal(job, signal);
        PLAIT_TRY(scale_channel(job, signal, i));
        if (job->edf->dtype == PLAIT_INT16 && plait_edf_has_wide_codes(signal))
            PLAIT_TRY(plait_description_set_dtype(job->description, PLAIT_INT32));
    }
    return PLAIT_OK;
}

/* What a record's first annotations say of it. */
typedef struct timing {
    double onset;   /* in seconds */
    double padding; /* the seconds at its end that were not recorded */
} timing;

/* A record's first annotation is its time, such as "+12.5", and then a byte of 20. Plait marks any
 * padding in the second, whose duration follows a byte of 21. */
static plait_status read_timing(const plait_edf *edf, const plait_edf_signal *clock, int64_t record,
                                timing *found) {
    char text[128] = {0};
    int64_t bytes =
        plait_min(sizeof text - 2, clock->samples * (int64_t)plait_dtype_size(edf->dtype));
    PLAIT_TRY(plait_file_read(edf->file,
                              edf->header_bytes + record * edf->record_bytes + clock->offset, text,
                              (size_t)bytes));
    *found = (timing){0};
    char *duration = strchr(text + strlen(text) + 1, '\x15');
    char *label = duration ? strchr(duration, '\x14') : NULL;
    if (edf->is_own && label && strcmp(label, "\x14" PLAIT_EDF_PADDING "\x14") == 0) {
        *label = '\0';
        plait_parse_double(duration + 1, &found->padding);
    }
    text[strcspn(text, "\x14\x15")] = '\0';
    if (plait_parse_double(text + (*text == '+'), &found->onset))
        return PLAIT_OK;
    found->onset = 0;
    if (edf->discontinuous)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "record %" PRId64 " does not say when it starts",
                          record);
    return PLAIT_OK;
}

/* Splits the recording at gaps between records, by their start times. A continuous file may lack
 * those; if it has them, the first gives the start's fraction of a second. */
static plait_status find_segments(const plait_edf *edf, int64_t samples,
                                  plait_description *description) {
    const plait_edf_signal *clock = edf->signals;
    while (!clock->annotations)
        if (++clock == edf->signals + edf->count)
            return edf->discontinuous ? PLAIT_FAIL(PLAIT_ERROR_DATA,
                                                   "it has gaps, but no annotations that say where")
                                      : PLAIT_OK;
    double rate = plait_fraction_to_double(description->rate), expected = NAN;
    int64_t padded = 0, step = edf->discontinuous ? 1 : plait_max(edf->records - 1, 1);
    for (int64_t record = 0; record < edf->records; record += step) {
        timing found;
        PLAIT_TRY(read_timing(edf, clock, record, &found));
        double first = found.onset * rate, padding = round(found.padding * rate);
        bool may_start = edf->discontinuous || record == 0;
        if (may_start && !(fabs(first) < 0x1p60))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "record %" PRId64 " starts too late", record);
        if (may_start && !(fabs(first - expected) < 0.5))
            PLAIT_TRY(plait_description_start_segment_at(description, record * samples - padded,
                                                         found.onset));
        bool is_padded = padding > 0 && padding < (double)samples;
        padded += is_padded ? (int64_t)padding : 0;
        expected = is_padded ? NAN : first + (double)samples;
    }
    return padded > 0 ? plait_description_slice(description,
                                                (plait_range){0, description->frames - padded})
                      : PLAIT_OK;
}

plait_status plait_edf_describe(plait_edf *edf, const plait_location *location,
                                const plait_open_options *options,
                                plait_description **description) {
    int64_t samples = location->number;
    plait_fraction rate;
    if (!plait_fraction_reduce((plait_wide)samples * edf->duration.denominator,
                               edf->duration.numerator, &rate))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "cannot read '%s': its records are too short for their samples",
                          location->samples);
    PLAIT_TRY(plait_metadata_wrap_error(
        plait_description_create(plait_edf_count_channels(edf, samples), edf->records * samples,
                                 rate, edf->dtype, description),
        location->samples));
    PLAIT_TRY(plait_description_set_source(*description, edf->dtype == PLAIT_INT16 ? "edf" : "bdf",
                                           NULL));
    int64_t spare = (plait_file_size(edf->file) - edf->header_bytes) % edf->record_bytes;
    if (spare != 0 || (edf->stated_records >= 0 && edf->stated_records != edf->records))
        plait_observer_warn(options->observer,
                            "'%s' has %" PRId64 " whole records, which are read, and %" PRId64
                            " spare bytes; its header says %" PRId64 " records",
                            location->samples, edf->records, spare, edf->stated_records);
    PLAIT_TRY(describe_channels(&(describing){
        .edf = edf, .location = location, .options = options, .description = *description}));
    return plait_metadata_wrap_error(find_segments(edf, samples, *description), location->samples);
}
