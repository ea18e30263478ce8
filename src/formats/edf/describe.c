/* From a header to the description of one stream. */
#include "formats/edf/edf.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/number.h"
#include "formats/metadata.h"
#include "recording/description.h"
#include "recording/fraction.h"
#include "recording/observer.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* EDF+ starts a label with the type of its signal. */
static plait_channel_kind find_kind(const char *label) {
    static const char *const digital[] = {"Status", "Trigger"};
    static const char *const others[] = {"ECG",  "EKG",  "EOG",  "ERG",   "EMG",   "MCG",   "Temp",
                                         "Resp", "SaO2", "SpO2", "Light", "Sound", "Event", "DIG"};
    for (size_t i = 0; i < PLAIT_COUNT(digital); i++)
        if (plait_equal_ignoring_case(label, digital[i]))
            return PLAIT_CHANNEL_DIGITAL;
    char type[8];
    snprintf(type, sizeof type, "%.*s", (int)strcspn(label, " "), label);
    for (size_t i = 0; i < PLAIT_COUNT(others); i++)
        if (plait_equal_ignoring_case(type, others[i]))
            return PLAIT_CHANNEL_AUX;
    return PLAIT_CHANNEL_SIGNAL;
}

/* Returns whether the signal has a scale. */
static bool scale(const plait_edf_signal *signal, plait_channel *channel) {
    double gain =
        (signal->physical[1] - signal->physical[0]) / (signal->digital[1] - signal->digital[0]);
    if (!isnormal(gain))
        return false;
    channel->gain = gain;
    channel->offset = signal->physical[0] - signal->digital[0] * gain;
    channel->unit = signal->unit;
    if (channel->kind == PLAIT_CHANNEL_SIGNAL && !plait_metadata_to_microvolts(channel) &&
        *channel->unit)
        channel->kind = PLAIT_CHANNEL_AUX;
    return true;
}

static plait_status describe_channels(const plait_edf *edf, int64_t samples, const char *name,
                                      plait_observer observer, plait_description *description) {
    int index = 0;
    for (const plait_edf_signal *signal = edf->signals; signal < edf->signals + edf->count;
         signal++) {
        if (!plait_edf_is_in_stream(signal, samples))
            continue;
        plait_channel channel = *plait_description_channel(description, index);
        channel.name = *signal->label ? signal->label : channel.name;
        channel.kind = find_kind(signal->label);
        if (channel.kind != PLAIT_CHANNEL_DIGITAL && !scale(signal, &channel)) {
            channel.used = false;
            plait_observer_warn(observer,
                                "'%s' gives channel %d no valid range: it is in counts, and unused",
                                name, index);
        }
        PLAIT_TRY(plait_description_set_channel(description, index++, &channel));
    }
    return PLAIT_OK;
}

/* A record's first annotation starts with its time, such as "+12.5", and then a byte of 20. */
static plait_status read_onset(const plait_edf *edf, const plait_edf_signal *clock, int64_t record,
                               double *seconds) {
    char text[48] = {0};
    int64_t bytes =
        plait_min(sizeof text - 1, clock->samples * (int64_t)plait_dtype_size(edf->dtype));
    PLAIT_TRY(plait_file_read(edf->file,
                              edf->header_bytes + record * edf->record_bytes + clock->offset, text,
                              (size_t)bytes));
    text[strcspn(text, "\x14\x15")] = '\0';
    if (!plait_parse_double(text + (*text == '+'), seconds))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "record %" PRId64 " does not say when it starts",
                          record);
    return PLAIT_OK;
}

static plait_status find_gaps(const plait_edf *edf, int64_t samples,
                              plait_description *description) {
    const plait_edf_signal *clock = edf->signals;
    while (!clock->annotations)
        if (++clock == edf->signals + edf->count)
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "it has gaps, but no annotations that say where");
    double rate = plait_fraction_to_double(description->rate), expected = NAN;
    for (int64_t record = 0; record < edf->records; record++) {
        double seconds = 0;
        PLAIT_TRY(read_onset(edf, clock, record, &seconds));
        double first = seconds * rate;
        if (!(fabs(first) < 0x1p60))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "record %" PRId64 " starts too late", record);
        if (!(fabs(first - expected) < 0.5))
            PLAIT_TRY(
                plait_description_start_segment(description, record * samples, llround(first)));
        expected = first + (double)samples;
    }
    return PLAIT_OK;
}

plait_status plait_edf_describe(const plait_edf *edf, int64_t samples, const char *name,
                                plait_observer observer, plait_description **description) {
    plait_fraction rate;
    if (!plait_fraction_reduce((plait_wide)samples * edf->duration.denominator,
                               edf->duration.numerator, &rate))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its records are too short for their samples");
    PLAIT_TRY(plait_description_create(plait_edf_count_channels(edf, samples),
                                       edf->records * samples, rate, edf->dtype, description));
    PLAIT_TRY(plait_description_set_source(*description, edf->dtype == PLAIT_INT16 ? "edf" : "bdf",
                                           NULL));
    int64_t spare = (plait_file_size(edf->file) - edf->header_bytes) % edf->record_bytes;
    if (spare != 0 || (edf->stated_records >= 0 && edf->stated_records != edf->records))
        plait_observer_warn(observer,
                            "'%s' has %" PRId64 " whole records, which are read, and %" PRId64
                            " spare bytes; its header says %" PRId64 " records",
                            name, edf->records, spare, edf->stated_records);
    PLAIT_TRY(describe_channels(edf, samples, name, observer, *description));
    return edf->discontinuous ? find_gaps(edf, samples, *description) : PLAIT_OK;
}
