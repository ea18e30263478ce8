#include "recording/description.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/text.h"
#include "recording/fraction.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const plait_channel default_channel = {
    .gain = 1, .unit = "", .x = NAN, .y = NAN, .used = true};

const char *plait_channel_kind_name(plait_channel_kind kind) {
    static const char *const names[] = {"signal", "aux", "digital"};
    return (unsigned)kind <= PLAIT_CHANNEL_DIGITAL ? names[kind] : NULL;
}

/* The name and the unit share one allocation, which starts with the name. */
static plait_status store_channel(plait_column *column, plait_channel channel) {
    size_t name_bytes = strlen(channel.name) + 1, unit_bytes = strlen(channel.unit) + 1;
    char *strings = plait_allocate(name_bytes + unit_bytes, 1);
    if (!strings)
        return PLAIT_ERROR_MEMORY;
    channel.name = memcpy(strings, channel.name, name_bytes);
    channel.unit = memcpy(strings + name_bytes, channel.unit, unit_bytes);
    plait_make_printable(strings);
    plait_make_printable(strings + name_bytes);
    plait_free((char *)column->channel.name);
    column->channel = channel;
    return PLAIT_OK;
}

static void release_columns(plait_column *columns, int count) {
    for (int i = 0; columns && i < count; i++)
        plait_free((char *)columns[i].channel.name);
    plait_free(columns);
}

/* Copies the columns at `indices`, or the first `count` if that is NULL. */
static plait_column *copy_columns(const plait_column *columns, const int *indices, int count) {
    plait_column *copies = plait_allocate((size_t)count, sizeof *copies);
    for (int i = 0; copies && i < count; i++) {
        const plait_column *column = &columns[indices ? indices[i] : i];
        copies[i].origin = column->origin;
        copies[i].speaker = column->speaker;
        if (store_channel(&copies[i], column->channel) != PLAIT_OK) {
            release_columns(copies, count);
            return NULL;
        }
    }
    return copies;
}

static plait_status check_channel_count(int channels) {
    if (channels < 1 || channels > PLAIT_MAX_CHANNELS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a recording has from 1 to %d channels, not %d",
                          PLAIT_MAX_CHANNELS, channels);
    return PLAIT_OK;
}

static plait_status check_index(const plait_description *description, int index) {
    if (index < 0 || index >= description->channels)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "there is no channel %d: the last is %d", index,
                          description->channels - 1);
    return PLAIT_OK;
}

static plait_status fill_defaults(plait_description *description) {
    description->columns = plait_allocate((size_t)description->channels, sizeof(plait_column));
    description->segments = plait_allocate(1, sizeof(plait_segment));
    if (!description->columns || !description->segments)
        return PLAIT_ERROR_MEMORY;
    description->segment_count = 1;
    description->segments[0] =
        (plait_segment){.frames = {0, description->frames}, .remainder = {0, 1}};
    for (int i = 0; i < description->channels; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        plait_channel channel = default_channel;
        channel.name = name;
        description->columns[i].origin = i;
        PLAIT_TRY(store_channel(&description->columns[i], channel));
    }
    return PLAIT_OK;
}

static plait_status fill_copy(plait_description *copy, const plait_description *original) {
    copy->columns = copy_columns(original->columns, NULL, original->channels);
    copy->segments = plait_allocate((size_t)original->segment_count, sizeof(plait_segment));
    if (!copy->columns || !copy->segments)
        return PLAIT_ERROR_MEMORY;
    copy->may_be_shifted = original->may_be_shifted;
    copy->is_filtered = original->is_filtered;
    copy->segment_count = original->segment_count;
    memcpy(copy->segments, original->segments, (size_t)copy->segment_count * sizeof(plait_segment));
    return plait_description_set_source(copy, original->format, original->header);
}

/* Makes a description of that shape, with the contents of `original` or else the defaults. */
static plait_status build(int channels, int64_t frames, plait_fraction rate, plait_dtype dtype,
                          const plait_description *original, plait_description **result) {
    plait_description *made = plait_allocate(1, sizeof *made);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    *made = (plait_description){.format = "memory", .frames = frames, .channels = channels};
    plait_fraction_reduce(rate.numerator, rate.denominator, &made->rate);
    plait_status status = plait_description_set_dtype(made, dtype);
    if (status == PLAIT_OK)
        status = original ? fill_copy(made, original) : fill_defaults(made);
    if (status == PLAIT_OK)
        *result = made;
    else
        plait_description_release(made);
    return status;
}

int64_t plait_most_frames(int channels) {
    return INT64_MAX / 2 / (int64_t)sizeof(double) / channels;
}

plait_status plait_description_create(int channels, int64_t frames, plait_fraction rate,
                                      plait_dtype dtype, plait_description **description) {
    *description = NULL;
    PLAIT_TRY(check_channel_count(channels));
    PLAIT_TRY(plait_rate_check(rate));
    if (frames < 0 || (frames > plait_most_frames(channels) && frames != PLAIT_UNKNOWN_FRAMES))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a recording cannot have %" PRId64 " frames",
                          frames);
    return build(channels, frames, rate, dtype, NULL, description);
}

plait_status plait_description_copy(const plait_description *description,
                                    plait_description **copy) {
    *copy = NULL;
    return build(description->channels, description->frames, description->rate, description->dtype,
                 description, copy);
}

void plait_description_release(plait_description *description) {
    if (!description)
        return;
    release_columns(description->columns, description->channels);
    plait_free(description->segments);
    plait_free(description->header);
    plait_free(description);
}

const char *plait_description_format(const plait_description *description) {
    return description->format;
}

int plait_description_channels(const plait_description *description) {
    return description->channels;
}

int64_t plait_description_frames(const plait_description *description) {
    return description->frames;
}

plait_fraction plait_description_rate(const plait_description *description) {
    return description->rate;
}

plait_dtype plait_description_dtype(const plait_description *description) {
    return description->dtype;
}

bool plait_description_may_be_shifted(const plait_description *description) {
    return description->may_be_shifted;
}

void plait_description_set_may_be_shifted(plait_description *description, bool may_be) {
    description->may_be_shifted = may_be;
}

bool plait_description_is_filtered(const plait_description *description) {
    return description->is_filtered;
}

void plait_description_set_is_filtered(plait_description *description, bool is_filtered) {
    description->is_filtered = is_filtered;
}

size_t plait_description_frame_bytes(const plait_description *description) {
    return (size_t)description->channels * plait_dtype_size(description->dtype);
}

const plait_channel *plait_description_channel(const plait_description *description, int index) {
    return index >= 0 && index < description->channels ? &description->columns[index].channel
                                                       : NULL;
}

/* What is wrong with a channel, or NULL. */
static const char *find_fault(const plait_channel *channel) {
    if (!channel->name || !channel->unit)
        return "its name and its unit cannot be NULL";
    if (!plait_channel_kind_name(channel->kind))
        return "its kind must be signal, aux or digital";
    if (!isfinite(channel->gain) || channel->gain == 0)
        return "its gain must be finite and not zero";
    if (!isfinite(channel->offset) || !isfinite(channel->shift))
        return "its offset and its shift must be finite";
    if (isinf(channel->x) || isinf(channel->y))
        return "its position must be finite, or NaN if it is unknown";
    const double *scale = channel->full_scale;
    if ((scale[0] != 0 || scale[1] != 0) && !(isfinite(scale[1] - scale[0]) && scale[0] < scale[1]))
        return "its full scale must be finite and ascending, or 0 and 0 if it is unknown";
    return NULL;
}

plait_status plait_description_set_channel_sized(plait_description *description, int index,
                                                 const plait_channel *channel, size_t size) {
    if (!description || !channel)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_description_set_channel was given NULL");
    PLAIT_TRY(check_index(description, index));
    plait_channel given = description->columns[index].channel;
    PLAIT_TRY(plait_options_overlay(&given, sizeof given, channel, size));
    const char *fault = find_fault(&given);
    if (fault)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "channel %d: %s", index, fault);
    return store_channel(&description->columns[index], given);
}

void plait_channel_set_full_scale(plait_channel *channel, double one, double other) {
    one = one * channel->gain + channel->offset;
    other = other * channel->gain + channel->offset;
    bool valid = one != other && isfinite(one - other);
    channel->full_scale[0] = valid ? fmin(one, other) : 0;
    channel->full_scale[1] = valid ? fmax(one, other) : 0;
}

bool plait_description_has_full_scale(const plait_description *description) {
    for (int i = 0; i < description->channels; i++)
        if (plait_channel_has_full_scale(&description->columns[i].channel))
            return true;
    return false;
}

void plait_description_forget_full_scale(plait_description *description) {
    for (int i = 0; i < description->channels; i++) {
        double *scale = description->columns[i].channel.full_scale;
        scale[0] = scale[1] = 0;
    }
}

plait_status plait_description_set_dtype(plait_description *description, plait_dtype dtype) {
    PLAIT_TRY(plait_dtype_check_sample(dtype));
    description->dtype = dtype;
    return PLAIT_OK;
}

plait_status plait_description_set_source(plait_description *description, const char *format,
                                          const char *header) {
    char *copy = header ? plait_copy_string(header) : NULL;
    if (header && !copy)
        return PLAIT_ERROR_MEMORY;
    plait_free(description->header);
    description->header = copy;
    description->format = format;
    return PLAIT_OK;
}

plait_status plait_description_remap(plait_description *description, const int *channels,
                                     int count) {
    PLAIT_TRY(check_channel_count(count));
    for (int i = 0; i < count; i++)
        PLAIT_TRY(check_index(description, channels[i]));
    plait_column *columns = copy_columns(description->columns, channels, count);
    if (!columns)
        return PLAIT_ERROR_MEMORY;
    release_columns(description->columns, description->channels);
    description->columns = columns;
    description->channels = count;
    return PLAIT_OK;
}
