/* From a stream's entry in the .oebin to a description. */
#include "formats/openephys/openephys.h"

#include "base/error.h"
#include "base/integer.h"
#include "formats/metadata.h"
#include "recording/description.h"

#include <plait/file.h>

#include <math.h>
#include <string.h>

enum {
    LF_RATE = 2500
};

/* Whether a channel is an auxiliary input, by its name or (from version 1.0) a nonzero type. */
static bool is_input(const json_t *channel) {
    const char *name = plait_metadata_string(channel, "channel_name");
    return strstr(name, "ADC") || strstr(name, "AUX") || plait_starts_with(name, "AI") ||
           json_integer_value(json_object_get(channel, "type")) != 0;
}

/* An analogue input is always aux. A headstage's channel goes by its name, which may be "ECG". */
static plait_channel_kind find_kind(const json_t *channel) {
    const char *name = plait_metadata_string(channel, "channel_name");
    if (plait_ends_with_ignoring_case(name, "SYNC"))
        return PLAIT_CHANNEL_DIGITAL;
    return is_input(channel) ? PLAIT_CHANNEL_AUX : plait_channel_kind_from_name(name);
}

bool plait_openephys_is_lf(const char *stream_name, double hertz) {
    return plait_ends_with_ignoring_case(stream_name, "LFP") || fabs(hertz / LF_RATE - 1) < 0.01;
}

bool plait_openephys_is_neuropixels(const json_t *stream) {
    const char *source = plait_metadata_string(stream, "source_processor_name");
    return strstr(source, "Neuropix") || strstr(source, "OneBox");
}

bool plait_openephys_is_principal(const json_t *stream) {
    const json_t *first = json_array_get(json_object_get(stream, "channels"), 0);
    double hertz = json_number_value(json_object_get(stream, "sample_rate"));
    return !is_input(first) && find_kind(first) != PLAIT_CHANNEL_DIGITAL &&
           !plait_starts_with(plait_metadata_string(first, "channel_name"), "LFP") &&
           !plait_openephys_is_lf(plait_metadata_string(stream, "stream_name"),
                                  plait_openephys_is_neuropixels(stream) ? hertz : 0);
}

plait_status plait_openephys_count_channels(const json_t *stream, int *channels) {
    json_int_t stated = json_integer_value(json_object_get(stream, "num_channels"));
    size_t listed = json_array_size(json_object_get(stream, "channels"));
    PLAIT_TRY(plait_metadata_check_channels(stated));
    *channels = (int)stated;
    if ((size_t)stated != listed)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "num_channels is %d, but %zu are listed", *channels,
                          listed);
    return PLAIT_OK;
}

/* Whether `step` is really in volts although its unit is "mV" or "uV". Open Ephys labels a
 * headstage's AUX inputs, and ADC inputs of 5 V or 10 V, in that way. */
static bool is_step_in_volts(double step, const char *unit) {
    static const double steps[] = {37.4e-6, 5.0 / 32768, 10.0 / 32768};
    for (size_t i = 0; i < PLAIT_COUNT(steps); i++)
        if (fabs(step / steps[i] - 1) < 1e-3)
            return strcmp(unit, "mV") == 0 || strcmp(unit, "uV") == 0;
    return false;
}

/* Describes a channel from its .oebin entry. bit_volts is in the stated unit, or by default in
 * volts for an input and microvolts otherwise. An input whose step is evidently in volts overrides
 * the stated unit, and a signal whose unit is not a voltage becomes auxiliary. */
static plait_status describe_channel(const json_t *given, int index,
                                     plait_description *description) {
    plait_channel channel = *plait_description_channel(description, index);
    const char *name = plait_metadata_string(given, "channel_name");
    const char *unit = plait_metadata_string(given, "units");
    channel.name = *name ? name : channel.name;
    channel.kind = find_kind(given);
    if (channel.kind != PLAIT_CHANNEL_DIGITAL) {
        channel.gain = json_number_value(json_object_get(given, "bit_volts"));
        channel.unit = *unit ? unit : is_input(given) ? "V" : "uV";
        if (is_input(given) && is_step_in_volts(channel.gain, unit))
            channel.unit = "V";
    }
    if (channel.gain == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "channel %d needs a bit_volts other than 0", index);
    if (channel.kind == PLAIT_CHANNEL_SIGNAL && !plait_metadata_to_microvolts(&channel))
        channel.kind = PLAIT_CHANNEL_AUX;
    return plait_description_set_channel(description, index, &channel);
}

plait_status plait_openephys_describe(const json_t *stream, int64_t frames,
                                      plait_description **description) {
    int channels = 0;
    plait_fraction rate;
    const json_t *hertz = json_object_get(stream, "sample_rate");
    if (!json_is_number(hertz))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its sample_rate must be a number");
    PLAIT_TRY(plait_openephys_count_channels(stream, &channels));
    PLAIT_TRY(plait_metadata_rate(json_number_value(hertz), &rate));
    PLAIT_TRY(plait_description_create(channels, frames, rate, PLAIT_INT16, description));
    for (int i = 0; i < channels; i++)
        PLAIT_TRY(describe_channel(json_array_get(json_object_get(stream, "channels"), (size_t)i),
                                   i, *description));
    return plait_description_set_source(*description, "openephys", NULL);
}
