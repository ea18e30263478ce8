/* The JSON is formatted here, not by jansson, so that people can read it: each channel takes one
 * line, and a gain of 0.195 is not written as 0.19500000000000001. */
#include "recording/description_json.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/number.h"
#include "recording/description.h"
#include "recording/json.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A description's strings are valid UTF-8 without control characters. */
static void append_string(plait_text *text, const char *before, const char *string) {
    plait_text_format(text, "%s\"", before);
    for (; *string; string++) {
        if (*string == '"' || *string == '\\')
            plait_text_append(text, "\\");
        plait_text_append_bytes(text, string, 1);
    }
    plait_text_append(text, "\"");
}

static void append_number(plait_text *text, const char *before, double number) {
    plait_text_format(text, "%s%s", before,
                      isnan(number) ? "null" : plait_format_double(number).text);
}

static void append_channel(plait_text *text, const plait_column *column) {
    const plait_channel *channel = &column->channel;
    append_string(text, "{\"name\": ", channel->name);
    append_string(text, ", \"kind\": ", plait_channel_kind_name(channel->kind));
    append_number(text, ", \"gain\": ", channel->gain);
    append_number(text, ", \"offset\": ", channel->offset);
    append_string(text, ", \"unit\": ", channel->unit);
    append_number(text, ", \"shift\": ", channel->shift);
    append_number(text, ", \"x\": ", channel->x);
    append_number(text, ", \"y\": ", channel->y);
    if (plait_channel_has_full_scale(channel)) {
        append_number(text, ", \"full_scale\": [", channel->full_scale[0]);
        append_number(text, ", ", channel->full_scale[1]);
        plait_text_append(text, "]");
    }
    if (column->speaker)
        plait_text_format(text, ", \"speaker\": %d", column->speaker);
    plait_text_format(text, ", \"shank\": %d, \"used\": %s}", channel->shank,
                      channel->used ? "true" : "false");
}

static void append_length(plait_text *text, plait_range frames) {
    if (frames.stop == PLAIT_UNKNOWN_FRAMES)
        plait_text_append(text, "\"samples\": null");
    else
        plait_text_format(text, "\"samples\": %" PRId64, frames.stop - frames.start);
}

void plait_description_append_json(const plait_description *description, const char *indent,
                                   plait_text *text) {
    plait_text_format(text, "{\n%s  \"format\": \"%s\",\n", indent, description->format);
    plait_text_format(text, "%s  \"channels\": %d,\n%s  ", indent, description->channels, indent);
    append_length(text, (plait_range){0, description->frames});
    plait_text_format(text, ",\n%s  \"rate\": %s,\n", indent,
                      plait_format_double(plait_fraction_to_double(description->rate)).text);
    plait_text_format(text, "%s  \"exact_rate\": \"%s\",\n", indent,
                      plait_fraction_format(description->rate).text);
    plait_text_format(text, "%s  \"dtype\": \"%s\",\n", indent,
                      plait_dtype_name(description->dtype));
    plait_text_format(text, "%s  \"may_be_shifted\": %s,\n", indent,
                      description->may_be_shifted ? "true" : "false");
    if (description->is_filtered)
        plait_text_format(text, "%s  \"is_filtered\": true,\n", indent);
    plait_text_format(text, "%s  \"segments\": [", indent);
    for (int64_t i = 0; i < description->segment_count; i++) {
        plait_segment segment = description->segments[i];
        plait_text_format(text, "%s\n%s    {\"start\": %" PRId64 ", ", i ? "," : "", indent,
                          segment.frames.start);
        append_length(text, segment.frames);
        plait_text_format(text, ", \"first_sample\": %" PRId64, segment.first_sample);
        if (segment.remainder.numerator != 0)
            append_string(text, ", \"remainder\": ", plait_fraction_format(segment.remainder).text);
        plait_text_append(text, segment.is_fill ? ", \"is_fill\": true}" : "}");
    }
    plait_text_format(text, "\n%s  ],\n%s  \"channel_info\": [", indent, indent);
    for (int i = 0; i < description->channels; i++) {
        plait_text_format(text, "%s\n%s    ", i ? "," : "", indent);
        append_channel(text, &description->columns[i]);
    }
    plait_text_format(text, "\n%s  ]\n%s}", indent, indent);
}

plait_status plait_description_to_json(const plait_description *description, char **json) {
    plait_text text = {0};
    plait_description_append_json(description, "", &text);
    plait_status status = plait_text_status(&text);
    if (status != PLAIT_OK)
        plait_text_release(&text);
    *json = text.data;
    return status;
}

void plait_json_release(char *json) {
    plait_free(json);
}

static bool read_coordinate(const json_t *json, double *coordinate) {
    *coordinate = json_is_null(json) ? NAN : json_number_value(json);
    return json_is_null(json) || json_is_number(json);
}

static plait_status read_channel(json_t *json, plait_description *description, int index) {
    plait_channel channel = {0};
    const char *kind = NULL;
    json_t *x = NULL, *y = NULL;
    int used = 0;
    plait_status status = plait_json_unpack(
        json, "{s:s, s:s, s:F, s:F, s:s, s:F, s:o, s:o, s:i, s:b}", "name", &channel.name, "kind",
        &kind, "gain", &channel.gain, "offset", &channel.offset, "unit", &channel.unit, "shift",
        &channel.shift, "x", &x, "y", &y, "shank", &channel.shank, "used", &used);
    if (status != PLAIT_OK)
        return PLAIT_FAIL(status, "channel %d: %s", index, plait_last_error());
    if (!read_coordinate(x, &channel.x) || !read_coordinate(y, &channel.y))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "channel %d: x and y must be numbers or null", index);
    json_t *scale = json_object_get(json, "full_scale");
    if (scale && json_unpack(scale, "[F,F!]", &channel.full_scale[0], &channel.full_scale[1]) != 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "channel %d: full_scale must be two numbers", index);
    json_t *speaker = json_object_get(json, "speaker");
    if (speaker && json_unpack(speaker, "i", &description->columns[index].speaker) != 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "channel %d: speaker must be a whole number", index);
    channel.used = used;
    while (plait_channel_kind_name(channel.kind) &&
           strcmp(plait_channel_kind_name(channel.kind), kind) != 0)
        channel.kind++;
    return plait_description_set_channel(description, index, &channel);
}

static plait_status read_segments(const json_t *list, plait_description *description) {
    json_int_t previous = -1;
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_int_t start = 0, first_sample = 0;
        const char *remainder_text = "0";
        plait_status status =
            plait_json_unpack(json_array_get(list, i), "{s:I, s:I, s?s}", "start", &start,
                              "first_sample", &first_sample, "remainder", &remainder_text);
        if (status == PLAIT_ERROR_MEMORY)
            return status;
        if (status != PLAIT_OK || start <= previous)
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "segment %zu needs a first_sample, and a start after the last", i);
        PLAIT_TRY(plait_description_start_segment(description, start, first_sample));
        plait_fraction remainder;
        PLAIT_TRY(plait_fraction_parse(remainder_text, &remainder));
        PLAIT_TRY(plait_description_set_remainder(description, start, remainder));
        bool is_fill = json_is_true(json_object_get(json_array_get(list, i), "is_fill"));
        PLAIT_TRY(plait_description_set_fill(description, start, is_fill));
        previous = start;
    }
    return PLAIT_OK;
}

plait_status plait_description_from_json(json_t *json, plait_description **description) {
    *description = NULL;
    json_int_t channels = 0, frames = 0;
    double rounded_rate = 0;
    const char *rate_text = NULL, *dtype_name = NULL;
    json_t *segments = NULL, *list = NULL;
    PLAIT_TRY(plait_json_unpack(json, "{s:I, s:I, s:F, s:s, s:s, s:o, s:o}", "channels", &channels,
                                "samples", &frames, "rate", &rounded_rate, "exact_rate", &rate_text,
                                "dtype", &dtype_name, "segments", &segments, "channel_info",
                                &list));
    if ((size_t)channels != json_array_size(list) || json_array_size(segments) == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it must list every channel, and a segment");
    plait_fraction rate;
    plait_dtype dtype;
    PLAIT_TRY(plait_fraction_parse(rate_text, &rate));
    if (fabs(rounded_rate / plait_fraction_to_double(rate) - 1) > 1e-12)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its rate and its exact_rate disagree");
    PLAIT_TRY(plait_dtype_parse_sample(dtype_name, &dtype));
    PLAIT_TRY(plait_description_create((int)channels, frames, rate, dtype, description));
    (*description)->may_be_shifted = json_is_true(json_object_get(json, "may_be_shifted"));
    (*description)->is_filtered = json_is_true(json_object_get(json, "is_filtered"));
    for (int i = 0; i < channels; i++)
        PLAIT_TRY(read_channel(json_array_get(list, (size_t)i), *description, i));
    return read_segments(segments, *description);
}
