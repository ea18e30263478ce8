/* The header and the markers of an output. Neither depends on the samples, so both are written at
 * the start. */
#include "formats/brainvision/write.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/path.h"
#include "formats/edf/edf.h"
#include "formats/placement.h"
#include "formats/raw.h"
#include "formats/record.h"
#include "recording/description.h"
#include "recording/observer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

#define NEW_SEGMENT "New Segment"
#define MNE_TRIGGER "STI 014"  /* the one name that MNE takes for a trigger channel */
#define LONGEST_SECONDS 2.5e11 /* from 1970 to about the year 9900 */

bool plait_brainvision_states(const char *path, plait_dtype dtype) {
    (void)path;
    return dtype == PLAIT_INT16 || dtype == PLAIT_INT32 || dtype == PLAIT_FLOAT32;
}

static bool has_offsets(const plait_description *description) {
    for (int i = 0; i < description->channels; i++)
        if (description->columns[i].channel.offset != 0)
            return true;
    return false;
}

/* A channel has a resolution but no offset, so only floats can take the offset in. */
plait_dtype plait_brainvision_choose_dtype(const char *path, const plait_description *description) {
    (void)path;
    plait_dtype dtype = description->dtype;
    if (has_offsets(description))
        return PLAIT_FLOAT32;
    if (dtype == PLAIT_INT16 || plait_dtype_size(dtype) == 1)
        return PLAIT_INT16;
    return dtype == PLAIT_UINT16 || dtype == PLAIT_INT24 || dtype == PLAIT_INT32 ? PLAIT_INT32
                                                                                 : PLAIT_FLOAT32;
}

/* Commas part the fields of a line, so "\1" stands for one within a field. */
static void append_field(plait_text *text, const char *field, size_t length) {
    for (size_t i = 0; i < length; i++)
        plait_text_append_bytes(text, field[i] == ',' ? "\\1" : field + i, field[i] == ',' ? 2 : 1);
    plait_text_append(text, ",");
}

static void append_start(plait_text *text, const char *kind, const plait_output *output) {
    plait_text_format(text,
                      "Brain Vision Data Exchange %s Version 1.0\r\n\r\n"
                      "[Common Infos]\r\nCodepage=UTF-8\r\nDataFile=%s\r\n",
                      kind, plait_path_name(output->path));
}

/* The index of the channel that MNE is to take for the trigger, or -1. */
static int find_trigger(const plait_description *description) {
    int first = -1;
    for (int i = 0; i < description->channels; i++) {
        const plait_channel *channel = &description->columns[i].channel;
        bool is_digital = channel->kind == PLAIT_CHANNEL_DIGITAL;
        if (strcmp(channel->name, MNE_TRIGGER) == 0)
            return is_digital ? i : -1;
        first = first < 0 && is_digital ? i : first;
    }
    return first;
}

/* An empty unit would mean microvolts. MNE leaves a trigger's codes unscaled if they are in volts,
 * and takes a channel in any unit but a voltage for a miscellaneous one. */
static void append_channels(plait_text *text, const plait_description *description) {
    int trigger = find_trigger(description);
    plait_text_append(text, "\r\n[Channel Infos]\r\n");
    for (int i = 0; i < description->channels; i++) {
        const plait_channel *channel = &description->columns[i].channel;
        plait_text unique = {0};
        plait_channel_append_unique_name(description, i, &unique);
        const char *name = i == trigger ? MNE_TRIGGER : plait_text_string(&unique);
        const char *unit = i == trigger                       ? "V"
                           : strcmp(channel->unit, "uV") == 0 ? "\u00B5V"
                           : *channel->unit                   ? channel->unit
                                                              : "n/a";
        plait_text_format(text, "Ch%d=", i + 1);
        append_field(text, name, strlen(name));
        text->failed |= unique.failed;
        plait_text_release(&unique);
        plait_text_format(text, ",%s,", plait_format_double(channel->gain).text);
        append_field(text, unit, strlen(unit));
        text->length -= !text->failed;
        plait_text_append(text, "\r\n");
    }
}

static plait_status format_header(const plait_output *output, plait_text *text) {
    const plait_description *description = output->description;
    const char *name = plait_path_name(output->path);
    double interval =
        1e6 * (double)description->rate.denominator / (double)description->rate.numerator;
    append_start(text, "Header File", output);
    plait_text_format(text,
                      "MarkerFile=%.*s.vmrk\r\nDataFormat=BINARY\r\nDataOrientation=MULTIPLEXED\r\n"
                      "NumberOfChannels=%d\r\nSamplingInterval=%s\r\n\r\n"
                      "[Binary Infos]\r\nBinaryFormat=%s\r\n",
                      (int)(strrchr(name, '.') - name), name, description->channels,
                      plait_format_double(interval).text,
                      description->dtype == PLAIT_INT16   ? "INT_16"
                      : description->dtype == PLAIT_INT32 ? "INT_32"
                                                          : "IEEE_FLOAT_32");
    append_channels(text, description);
    return plait_text_status(text);
}

typedef struct marking {
    const plait_output *output;
    plait_placement placement;
    plait_text *text, label;
    int64_t count;    /* of the markers so far */
    int64_t segments; /* that have their markers */
    int64_t early;    /* events that are left out, since they end before the first frame */
} marking;

/* Only dates can say how long a gap is. They count from the start of 1970, and say nothing of when
 * the recording was made. */
static void append_date(plait_text *text, double seconds) {
    int64_t microseconds = llround(fmin(seconds, LONGEST_SECONDS) * 1e6);
    time_t whole = (time_t)(microseconds / 1000000);
    struct tm date = {0};
    gmtime_r(&whole, &date);
    plait_text_format(text, ",%04d%02d%02d%02d%02d%02d%06" PRId64, date.tm_year + 1900,
                      date.tm_mon + 1, date.tm_mday, date.tm_hour, date.tm_min, date.tm_sec,
                      microseconds % 1000000);
}

/* Marks the segments that start at or before a frame. */
static void mark_segments(marking *self, int64_t frame) {
    const plait_description *description = self->output->description;
    for (; self->segments < description->segment_count; self->segments++) {
        const plait_segment *segment = &description->segments[self->segments];
        int64_t start = segment->frames.start;
        if (start > frame)
            return;
        plait_text_format(self->text, "Mk%" PRId64 "=" NEW_SEGMENT ",,%" PRId64 ",1,0",
                          ++self->count, start + 1);
        if (self->placement.has_gaps)
            append_date(self->text, plait_placement_seconds(&self->placement, start, 0));
        plait_text_append(self->text, "\r\n");
        if (segment->is_fill && !plait_events_mark(self->output->events, start, PLAIT_NOT_RECORDED))
            plait_text_format(self->text,
                              "Mk%" PRId64 "=Bad Interval," PLAIT_NOT_RECORDED ",%" PRId64
                              ",%" PRId64 ",0\r\n",
                              ++self->count, start + 1, segment->frames.stop - start);
    }
}

/* MNE leaves out what is under an annotation that starts with "bad", and puts the type first. */
static const char *choose_type(const char *label) {
    char start[4] = {0};
    memcpy(start, label, strnlen(label, sizeof start - 1));
    return plait_equal_ignoring_case(start, "bad") ? "Bad Interval" : "Comment";
}

/* A label of the form "TYPE/DESCRIPTION" is what readers make of a marker, so it is split again. */
static void mark_event(marking *self, const plait_marker *event) {
    int64_t start = plait_max(event->sample, 0);
    int64_t length = llround(fmin(event->duration, 0x1p60)) - (start - event->sample);
    self->early += length < 0;
    self->label.length = 0;
    plait_marker_append_label(event, &self->label);
    const char *label = plait_text_string(&self->label), *slash = strchr(label, '/');
    if (length < 0 || plait_starts_with(label, NEW_SEGMENT "/"))
        return;
    const char *type = slash ? label : choose_type(label), *rest = slash ? slash + 1 : label;
    mark_segments(self, start);
    plait_text_format(self->text, "Mk%" PRId64 "=", ++self->count);
    append_field(self->text, type, slash ? (size_t)(slash - label) : strlen(type));
    append_field(self->text, rest, strlen(rest));
    plait_text_format(self->text, "%" PRId64 ",%" PRId64 ",0\r\n", start + 1, length);
}

/* Formats the .vmrk file, with markers for the events and the segments. Events before the first
 * sample cannot be stated, so they are left out with a warning. */
static plait_status format_markers(const plait_output *output, plait_text *text) {
    marking self = {.output = output, .text = text};
    plait_status status = plait_placement_create(output->description, &self.placement);
    if (status == PLAIT_OK) {
        append_start(text, "Marker File,", output);
        plait_text_append(text, "\r\n[Marker Infos]\r\n");
        for (int64_t i = 0; i < plait_events_count(output->events); i++)
            mark_event(&self, plait_events_get(output->events, i));
        mark_segments(&self, INT64_MAX);
        status = plait_text_status(self.label.failed ? &self.label : text);
    }
    if (self.early > 0)
        plait_observer_warn(output->options.observer,
                            "BrainVision has no place for the %" PRId64
                            " events before the first sample",
                            self.early);
    plait_placement_release(&self.placement);
    plait_text_release(&self.label);
    return status;
}

static plait_status add_partner(plait_output *output, const char *extension,
                                plait_status (*format)(const plait_output *, plait_text *)) {
    plait_text text = {0};
    plait_status status = format(output, &text);
    if (status == PLAIT_OK)
        status = plait_output_put_partner(output, extension, &text);
    plait_text_release(&text);
    return status;
}

/* Other recorders also call their files .eeg, and the caller may have named only the header. */
static plait_status check_samples_file(const plait_output *output) {
    plait_text header = {0};
    bool recorded = false;
    plait_status status = plait_find_partner(output->path, ".vhdr", &header);
    if (status == PLAIT_OK)
        status = plait_record_exists(output->path, &recorded);
    if (status == PLAIT_OK && !recorded && plait_path_exists(output->path) &&
        !plait_path_exists(header.data))
        status = PLAIT_FAIL(PLAIT_ERROR_EXISTS,
                            "cannot write '%s': '%s' is in the way, and is no part of an older "
                            "output of that name: move it, or choose another name",
                            header.data, output->path);
    plait_text_release(&header);
    return status;
}

plait_status plait_brainvision_start(plait_output *output) {
    const plait_description *description = output->description;
    if (!plait_brainvision_states(output->path, description->dtype))
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "cannot write '%s': BrainVision holds int16, int32 or float32, not %s",
                          output->path, plait_dtype_name(description->dtype));
    if (has_offsets(description))
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "cannot write '%s' as %s: BrainVision has no place for the channels' "
                          "offsets, so ask for the dtype float32",
                          output->path, plait_dtype_name(description->dtype));
    PLAIT_TRY(check_samples_file(output));
    PLAIT_TRY(add_partner(output, ".vmrk", format_markers));
    PLAIT_TRY(add_partner(output, ".vhdr", format_header));
    output->amend = plait_bdf_has_flags(description) ? plait_bdf_clear_flags : NULL;
    if (output->amend)
        plait_observer_warn(output->options.observer,
                            "BrainVision keeps the 16 bits of Status that are trigger codes, and "
                            "not the amplifier's flags: a BDF keeps both");
    output->holds_events = true;
    return plait_description_set_source(output->description, "brainvision", NULL);
}

plait_status plait_brainvision_write(plait_output *output, const void *frames, int64_t count) {
    if (!output->amend)
        return plait_raw_write(output, frames, count);
    size_t bytes = (size_t)count * plait_description_frame_bytes(output->description);
    void *copy = plait_allocate_aligned(bytes);
    if (!copy)
        return PLAIT_ERROR_MEMORY;
    output->amend(output->description, memcpy(copy, frames, bytes), count);
    plait_status status = plait_raw_write(output, copy, count);
    plait_free(copy);
    return status;
}
