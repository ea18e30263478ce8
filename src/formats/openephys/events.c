/* TTLs and messages. The .oebin lists folders in events/, each of which has a .npy for each column.
 */
#include "formats/openephys/openephys.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/listing.h"
#include "base/memory.h"
#include "base/path.h"
#include "formats/metadata.h"
#include "formats/numpy/npy.h"
#include "recording/description.h"
#include "recording/events.h"
#include "recording/sample.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_LINES = 256,
    MOST_TIMESTAMPS = 4096
};

typedef struct source {
    char *folder, *stream_folder; /* of the recording, and of the stream's samples */
    json_t *structure;
    size_t stream; /* its index among the continuous ones */
} source;

/* A .npy that is read an element at a time. All zero is one that is absent. */
typedef struct column {
    plait_file *file;
    plait_npy npy;
    int64_t count;
} column;

typedef struct listing {
    const source *source;
    const json_t *entry; /* of the current folder */
    plait_events *events;
    plait_text folder, path;
    column numbers, seconds, states, texts; /* of the events */
    column frame_numbers, frame_seconds;    /* of the stream's frames */
} listing;

static void close_column(column *list) {
    plait_file_close(list->file);
    *list = (column){0};
}

/* Does nothing to a column that is open. The header's shape is stale after a crash, so the count
 * comes from the file's size. */
static plait_status open_column(listing *self, const char *folder, const char *name, column *list) {
    if (list->file)
        return PLAIT_OK;
    PLAIT_TRY(plait_listing_find(folder, name, &self->path));
    if (!plait_path_exists(self->path.data))
        return PLAIT_OK;
    PLAIT_TRY(plait_file_open(self->path.data, &list->file));
    if (plait_file_size(list->file) == 0)
        return PLAIT_OK;
    PLAIT_TRY(
        plait_metadata_wrap_error(plait_npy_parse_header(list->file, &list->npy), self->path.data));
    plait_element element = list->npy.element;
    if (list == &self->texts ? element.kind != PLAIT_ELEMENT_UTF8 : !element.dtype)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "cannot read '%s': its type is %s", self->path.data,
                          plait_element_format(element).text);
    list->count = (plait_file_size(list->file) - list->npy.header_bytes) / element.bytes;
    return PLAIT_OK;
}

static plait_status read_element(const column *list, int64_t index, void *bytes) {
    int64_t size = list->npy.element.bytes;
    return plait_file_read(list->file, list->npy.header_bytes + index * size, bytes, (size_t)size);
}

static plait_status read_number(const column *list, int64_t index, double *number) {
    int64_t stored = 0;
    PLAIT_TRY(read_element(list, index, &stored));
    plait_element_make_native(list->npy.element, &stored, 1);
    plait_samples_load(list->npy.element.dtype, &stored, number, 1);
    return PLAIT_OK;
}

/* `number` counts as the stream's sample numbers do. */
static plait_status add_at(listing *self, double number, plait_marker marker) {
    if (!(fabs(number) < 0x1p53))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "a sample number in '%s' is out of range",
                          self->folder.data);
    marker.sample = llround(number);
    marker.remainder = number - round(number);
    return plait_events_add_numbered(self->events, &marker);
}

static const json_t *get_streams(const listing *self) {
    return json_object_get(self->source->structure, "continuous");
}

static bool is_in_folder_of(const json_t *entry, const json_t *stream) {
    const char *own = plait_metadata_string(entry, "folder_name");
    const char *other = plait_metadata_string(stream, "folder_name");
    size_t length = strcspn(own, "/\\");
    return length == strcspn(other, "/\\") && strncmp(own, other, length) == 0;
}

/* Whether the entry's sample numbers are this stream's. A processor that adds TTLs to a stream has
 * a folder of its own, and names the stream from version 0.6 on. */
static bool counts_as_stream(const listing *self) {
    const json_t *streams = get_streams(self), *own = json_array_get(streams, self->source->stream);
    for (size_t i = 0; i < json_array_size(streams); i++)
        if (is_in_folder_of(self->entry, json_array_get(streams, i)))
            return i == self->source->stream;
    return strcmp(plait_metadata_string(self->entry, "stream_name"),
                  plait_metadata_string(own, "stream_name")) == 0 &&
           json_number_value(json_object_get(self->entry, "sample_rate")) ==
               json_number_value(json_object_get(own, "sample_rate"));
}

/* Lines are numbered from 1, as the GUI shows them. */
static plait_status add_pulse(listing *self, int line, double rise, double fall) {
    char name[160];
    const char *folder = plait_metadata_string(self->entry, "folder_name");
    if (line == 1 &&
        strcmp(plait_metadata_string(self->entry, "identifier"), "neuropixels.sync") == 0)
        snprintf(name, sizeof name, "sync");
    else if (is_in_folder_of(self->entry, json_array_get(get_streams(self), self->source->stream)))
        snprintf(name, sizeof name, "TTL%d", line);
    else
        snprintf(name, sizeof name, "%.*s.TTL%d",
                 (int)plait_min((int64_t)strcspn(folder, "./\\"), 100), folder, line);
    return add_at(self, rise,
                  (plait_marker){.duration = fmax(fall - rise, 0), .value = 1, .line = name});
}

/* A state is a line's number, negated for a fall. A pulse that has no fall lasts until the line's
 * next rise, or to the end of the recording. */
static plait_status add_pulses(listing *self) {
    double rises[MOST_LINES + 1];
    for (int line = 0; line <= MOST_LINES; line++)
        rises[line] = NAN;
    for (int64_t i = 0; i < plait_min(self->numbers.count, self->states.count); i++) {
        double state = 0, number = 0;
        PLAIT_TRY(read_number(&self->states, i, &state));
        PLAIT_TRY(read_number(&self->numbers, i, &number));
        if (!(fabs(state) <= MOST_LINES))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "'%s' has a TTL line of %g", self->folder.data,
                              state);
        int line = (int)fabs(state);
        if (line > 0 && !isnan(rises[line]))
            PLAIT_TRY(add_pulse(self, line, rises[line], number));
        rises[line] = state > 0 ? number : NAN;
    }
    const plait_description *timing = plait_events_describe(self->events);
    const plait_segment *last = &timing->segments[timing->segment_count - 1];
    double end = (double)(last->first_sample + last->frames.stop - last->frames.start);
    for (int line = 1; line <= MOST_LINES; line++)
        if (!isnan(rises[line]))
            PLAIT_TRY(add_pulse(self, line, rises[line], end));
    return PLAIT_OK;
}

/* Converts a time on the streams' shared clock to a sample number, by binary search. That clock
 * gives -1 until it is synchronised, and `number` is then left unchanged. */
static plait_status find_number(const listing *self, double seconds, double rate, double *number) {
    int64_t low = 0, high = plait_min(self->frame_seconds.count, self->frame_numbers.count) - 1;
    double found = -1;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        PLAIT_TRY(read_number(&self->frame_seconds, middle, &found));
        if (found < seconds)
            low = middle + 1;
        else
            high = middle;
    }
    if (high >= 0)
        PLAIT_TRY(read_number(&self->frame_seconds, high, &found));
    if (!(seconds >= 0 && found >= 0))
        return PLAIT_OK;
    PLAIT_TRY(read_number(&self->frame_numbers, high, number));
    *number += (seconds - found) * rate;
    return PLAIT_OK;
}

static plait_status add_message(listing *self, int64_t index, char *text) {
    double rate = plait_fraction_to_double(plait_events_rate(self->events)), number = 0;
    double own_rate = json_number_value(json_object_get(self->entry, "sample_rate")), seconds = -1;
    PLAIT_TRY(read_number(&self->numbers, index, &number));
    /* The numbers are those of the main stream, and the .oebin does not say which that is. */
    if (json_array_size(get_streams(self)) > 1) {
        number *= own_rate > 0 ? rate / own_rate : 1;
        if (index < self->seconds.count)
            PLAIT_TRY(read_number(&self->seconds, index, &seconds));
        PLAIT_TRY(find_number(self, seconds, rate, &number));
    }
    PLAIT_TRY(read_element(&self->texts, index, text));
    return add_at(self, number, (plait_marker){.line = "messages", .text = text});
}

static plait_status add_messages(listing *self) {
    int64_t count = plait_min(self->numbers.count, self->texts.count);
    if (count == 0)
        return PLAIT_OK;
    const char *stream = self->source->stream_folder;
    PLAIT_TRY(open_column(self, stream, "sample_numbers.npy", &self->frame_numbers));
    PLAIT_TRY(open_column(self, stream, "timestamps.npy", &self->frame_seconds));
    char *text = plait_allocate((size_t)self->texts.npy.element.bytes + 1, 1);
    plait_status status = text ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    for (int64_t i = 0; i < count && status == PLAIT_OK; i++)
        status = add_message(self, i, text);
    plait_free(text);
    return status;
}

/* Up to version 0.5, timestamps.npy holds the sample numbers. */
static plait_status add_folder(listing *self) {
    const char *name = plait_metadata_string(self->entry, "folder_name");
    bool messages = strcmp(plait_metadata_string(self->entry, "type"), "string") == 0;
    if (!plait_metadata_path_is_safe(name) || !(messages || counts_as_stream(self)))
        return PLAIT_OK;
    plait_text_release(&self->folder);
    plait_text_format(&self->folder, "%s/events/%s", self->source->folder, name);
    PLAIT_TRY(plait_text_status(&self->folder));
    const char *folder = self->folder.data;
    PLAIT_TRY(open_column(self, folder, "sample_numbers.npy", &self->numbers));
    PLAIT_TRY(open_column(self, folder, "timestamps.npy",
                          self->numbers.file ? &self->seconds : &self->numbers));
    if (messages) {
        PLAIT_TRY(open_column(self, folder, "text.npy", &self->texts));
        return add_messages(self);
    }
    PLAIT_TRY(open_column(self, folder, "states.npy", &self->states));
    PLAIT_TRY(open_column(self, folder, "channel_states.npy", &self->states));
    return add_pulses(self);
}

static plait_status list_events(void *context, plait_events *events) {
    listing self = {.source = context, .events = events};
    const json_t *entries = json_object_get(self.source->structure, "events");
    column *columns[] = {&self.numbers, &self.seconds,       &self.states,
                         &self.texts,   &self.frame_numbers, &self.frame_seconds};
    plait_status status = PLAIT_OK;
    for (size_t i = 0; i < json_array_size(entries) && status == PLAIT_OK; i++) {
        self.entry = json_array_get(entries, i);
        status = add_folder(&self);
        for (size_t j = 0; j < PLAIT_COUNT(columns); j++)
            close_column(columns[j]);
    }
    plait_text_release(&self.folder);
    plait_text_release(&self.path);
    return status;
}

/* The synchroniser gives -1 until it has locked, and a crash leaves zeros at the end. */
static plait_status add_timestamps(listing *self) {
    const char *stream = self->source->stream_folder;
    column *numbers = &self->frame_numbers, *times = &self->frame_seconds;
    PLAIT_TRY(open_column(self, stream, "sample_numbers.npy", numbers));
    PLAIT_TRY(open_column(self, stream, "timestamps.npy", numbers->file ? times : numbers));
    PLAIT_TRY(open_column(self, stream, "synchronized_timestamps.npy", times));
    int64_t frames = plait_min(numbers->count, times->count),
            count = plait_min(frames, MOST_TIMESTAMPS);
    for (int64_t i = 0; count > 1 && i < count; i++) {
        double number = 0, seconds = 0;
        PLAIT_TRY(read_number(numbers, i * (frames - 1) / (count - 1), &number));
        PLAIT_TRY(read_number(times, i * (frames - 1) / (count - 1), &seconds));
        if (seconds > 0 && isfinite(seconds))
            PLAIT_TRY(add_at(self, number, (plait_marker){.value = seconds}));
    }
    return PLAIT_OK;
}

static plait_status sample_timestamps(void *context, plait_events *events) {
    listing self = {.source = context, .events = events};
    plait_text_append(&self.folder, self.source->stream_folder);
    plait_status status = self.folder.failed ? PLAIT_ERROR_MEMORY : add_timestamps(&self);
    close_column(&self.frame_numbers);
    close_column(&self.frame_seconds);
    plait_text_release(&self.folder);
    plait_text_release(&self.path);
    return status;
}

static void release_source(void *context) {
    source *self = context;
    plait_free(self->folder);
    plait_free(self->stream_folder);
    json_decref(self->structure);
    plait_free(self);
}

plait_status plait_openephys_attach_events(plait_recording *recording, const char *folder,
                                           const char *stream_folder, json_t *structure,
                                           size_t stream) {
    source *self = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    *self = (source){.folder = plait_path_resolve(folder),
                     .stream_folder = plait_path_resolve(stream_folder),
                     .structure = json_incref(structure),
                     .stream = stream};
    plait_recording_set_event_source(recording,
                                     (plait_event_source){.list = list_events,
                                                          .sample_timestamps = sample_timestamps,
                                                          .release = release_source,
                                                          .context = self});
    return self->folder && self->stream_folder ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}
