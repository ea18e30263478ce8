#include "formats/raw_spec.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/suggestion.h"
#include "base/text.h"
#include "recording/description.h"
#include "recording/fraction.h"
#include "recording/words.h"

#include <string.h>

static plait_status expect(bool met, const char *what) {
    return met ? PLAIT_OK : PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "it must be %s", what);
}

static plait_status read_channels(const char *value, plait_raw_spec *spec) {
    int64_t count = 0;
    if (!plait_parse_integer(value, &count) || count < 1 || count > PLAIT_MAX_CHANNELS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "it must be a whole number from 1 to %d",
                          PLAIT_MAX_CHANNELS);
    spec->channels = (int)count;
    return PLAIT_OK;
}

static plait_status read_rate(const char *value, plait_raw_spec *spec) {
    PLAIT_TRY(plait_fraction_parse(value, &spec->rate));
    return plait_rate_check(spec->rate);
}

static plait_status read_dtype(const char *value, plait_raw_spec *spec) {
    return plait_dtype_parse_sample(value, &spec->dtype);
}

static plait_status read_order(const char *value, plait_raw_spec *spec) {
    bool planar = plait_equal_ignoring_case(value, "planar");
    spec->layout = planar ? PLAIT_CHANNEL_MAJOR : PLAIT_TIME_MAJOR;
    spec->layout_given = true;
    return expect(planar || plait_equal_ignoring_case(value, "interleaved"),
                  "interleaved or planar");
}

static plait_status read_gain(const char *value, plait_raw_spec *spec) {
    return expect(plait_parse_double(value, &spec->gain) && spec->gain != 0,
                  "a number other than zero");
}

static plait_status read_offset(const char *value, plait_raw_spec *spec) {
    return expect(plait_parse_double(value, &spec->offset), "a number");
}

static plait_status read_unit(const char *value, plait_raw_spec *spec) {
    PLAIT_TRY(expect(strlen(value) < sizeof spec->unit, "a short name such as uV"));
    memcpy(spec->unit, value, strlen(value) + 1);
    return PLAIT_OK;
}

static plait_status read_header(const char *value, plait_raw_spec *spec) {
    return expect(plait_parse_integer(value, &spec->header_bytes) && spec->header_bytes >= 0,
                  "a number of bytes");
}

static const struct {
    const char *name;
    plait_status (*read)(const char *value, plait_raw_spec *spec);
    bool required;
} keys[] = {
    {"channels", read_channels, true}, {"rate", read_rate, true},
    {"dtype", read_dtype, true},       {"order", read_order, false},
    {"gain", read_gain, false},        {"offset", read_offset, false},
    {"unit", read_unit, false},        {"header", read_header, false},
};

static plait_status find_key(const char *name, size_t *key) {
    plait_suggestion suggestion = {.word = name};
    for (*key = 0; *key < PLAIT_COUNT(keys); ++*key) {
        if (plait_equal_ignoring_case(name, keys[*key].name))
            return PLAIT_OK;
        plait_suggestion_offer(&suggestion, keys[*key].name);
    }
    if (suggestion.best)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "option `raw` has no key '%s': did you mean '%s'?",
                          name, suggestion.best);
    return PLAIT_FAIL(
        PLAIT_ERROR_ARGUMENT,
        "option `raw` has no key '%s': it takes channels, rate, dtype, order, gain, offset, "
        "unit and header",
        name);
}

static plait_status read_item(char *item, bool *seen, plait_raw_spec *spec) {
    const char *name = plait_cut_word(&item, "="), *value = plait_cut_word(&item, "");
    if (!value)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "option `raw` takes KEY=VALUE between its commas, not '%s'%s", name,
                          plait_is_digit(*name) ? ": write decimals with a point" : "");
    size_t key = 0;
    PLAIT_TRY(find_key(name, &key));
    if (seen[key])
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "option `raw` has %s twice", name);
    seen[key] = true;
    if (keys[key].read(value, spec) != PLAIT_OK)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "option `raw` %s=%s: %s", name, value,
                          plait_last_error());
    return PLAIT_OK;
}

static plait_status read_items(char *rest, bool complete, plait_raw_spec *spec) {
    bool seen[PLAIT_COUNT(keys)] = {false};
    while (rest && *rest)
        PLAIT_TRY(read_item(plait_cut_word(&rest, ","), seen, spec));
    for (size_t key = 0; key < PLAIT_COUNT(keys); key++)
        if (complete && keys[key].required && !seen[key])
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "option `raw` lacks %s: it needs channels=N,rate=HZ,dtype=int16",
                              keys[key].name);
    return PLAIT_OK;
}

static plait_status parse(const char *text, bool complete, plait_raw_spec *spec) {
    *spec = (plait_raw_spec){.gain = 1};
    char *copy = plait_copy_string(text);
    plait_status status = copy ? read_items(copy, complete, spec) : PLAIT_ERROR_MEMORY;
    plait_free(copy);
    return status;
}

plait_status plait_raw_spec_parse(const char *text, plait_raw_spec *spec) {
    return parse(text, true, spec);
}

plait_status plait_raw_spec_parse_some(const char *text, plait_raw_spec *spec) {
    return parse(text, false, spec);
}

plait_status plait_raw_spec_describe(const plait_raw_spec *spec, int64_t frames,
                                     plait_description **description) {
    PLAIT_TRY(
        plait_description_create(spec->channels, frames, spec->rate, spec->dtype, description));
    for (int i = 0; i < spec->channels; i++) {
        plait_channel channel = *plait_description_channel(*description, i);
        channel.gain = spec->gain;
        channel.offset = spec->offset;
        channel.unit = spec->unit;
        PLAIT_TRY(plait_description_set_channel(*description, i, &channel));
    }
    return plait_description_set_source(*description, "raw", NULL);
}
