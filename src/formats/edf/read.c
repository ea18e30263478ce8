/* Listing a file's streams, and reading one. */
#include "formats/edf/edf.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "formats/edf/write.h"
#include "formats/kinds.h"
#include "recording/block.h"
#include "recording/description.h"
#include "recording/events.h"

#include <plait/reader.h>

#include <stdio.h>
#include <string.h>

enum {
    PIECE_BYTES = 1 << 20,
    SLOWEST_EEG = 10 /* in Hz */
};

static const char *const extensions[] = {".edf", ".bdf", NULL};

static double find_rate(const plait_edf *edf, int64_t samples) {
    return (double)samples * (double)edf->duration.denominator / (double)edf->duration.numerator;
}

/* Scores a stream, to choose the default one. It compares first the number of channels with EEG
 * names, then that of other electrodes, then that of the rest. Each count is below 2^14. */
static int64_t weigh_stream(const plait_edf *edf, int64_t samples) {
    bool fast = find_rate(edf, samples) >= SLOWEST_EEG;
    int64_t weight = 0;
    for (const plait_edf_signal *signal = edf->signals; signal < edf->signals + edf->count;
         signal++) {
        if (!plait_edf_is_in_stream(signal, samples))
            continue;
        bool candidate =
            fast && plait_channel_kind_from_name(signal->label) == PLAIT_CHANNEL_SIGNAL;
        weight += candidate && plait_name_is_eeg(signal->label)                 ? 1 << 28
                  : candidate && plait_edf_kind(signal) == PLAIT_CHANNEL_SIGNAL ? 1 << 14
                                                                                : 1;
    }
    return weight;
}

static bool starts_stream(const plait_edf *edf, const plait_edf_signal *signal) {
    for (const plait_edf_signal *earlier = edf->signals; earlier < signal; earlier++)
        if (plait_edf_is_in_stream(earlier, signal->samples))
            return false;
    return !signal->annotations && signal->samples > 0;
}

/* Adds a stream for each sample rate in the file, named like "256Hz" and identified by its samples
 * per record. Those with the highest score from weigh_stream are principal. */
static plait_status list_streams(const plait_edf *edf, const char *path, plait_catalog *catalog) {
    int64_t heaviest = 0;
    for (int i = 0; i < edf->count; i++)
        if (starts_stream(edf, &edf->signals[i]))
            heaviest = plait_max(heaviest, weigh_stream(edf, edf->signals[i].samples));
    for (const plait_edf_signal *signal = edf->signals; signal < edf->signals + edf->count;
         signal++) {
        if (!starts_stream(edf, signal))
            continue;
        char name[48];
        snprintf(name, sizeof name, "%sHz",
                 plait_format_double(find_rate(edf, signal->samples)).text);
        bool principal = weigh_stream(edf, signal->samples) == heaviest;
        PLAIT_TRY(plait_catalog_add(catalog, (plait_location){.samples = path,
                                                              .stream = name,
                                                              .number = signal->samples,
                                                              .principal = principal}));
    }
    return PLAIT_OK;
}

static plait_status detect(const char *path, plait_catalog *catalog) {
    if (!plait_catalog_matches(catalog, path, extensions))
        return PLAIT_OK;
    plait_edf edf = {0};
    plait_status status = plait_edf_open(path, &edf);
    if (status == PLAIT_OK)
        status = list_streams(&edf, path, catalog);
    plait_edf_release(&edf);
    return status;
}

typedef struct stream {
    plait_edf edf;
    int64_t samples; /* in a record */
    int channels;
    plait_dtype dtype; /* of its frames */
    plait_description *segments;
    int64_t *first_records; /* of each segment, since the last record of one may be padded */
} stream;

static plait_status index_segments(stream *self, const plait_description *description) {
    PLAIT_TRY(plait_description_copy(description, &self->segments));
    self->first_records = plait_allocate((size_t)description->segment_count, sizeof(int64_t));
    if (!self->first_records)
        return PLAIT_ERROR_MEMORY;
    for (int64_t i = 1; i < description->segment_count; i++)
        self->first_records[i] =
            self->first_records[i - 1] +
            plait_edf_count_records(&description->segments[i - 1], self->samples);
    return PLAIT_OK;
}

/* Where the frames from `frame` to the end of its record are among all that the records hold. */
static plait_range locate(const stream *self, int64_t frame) {
    int64_t index = plait_description_find_segment(self->segments, frame);
    plait_range segment = self->segments->segments[index].frames;
    int64_t start = self->first_records[index] * self->samples + frame - segment.start;
    return (plait_range){
        start, start + plait_min(self->samples - start % self->samples, segment.stop - frame)};
}

/* Reads each channel's samples from one record. Adjacent signals are merged into one read. */
static plait_status read_rows(const stream *self, int64_t start, plait_block rows) {
    const plait_edf *edf = &self->edf;
    int64_t size = (int64_t)plait_dtype_size(edf->dtype), from = 0, bytes = 0;
    int64_t origin = edf->header_bytes + start / self->samples * edf->record_bytes +
                     start % self->samples * size;
    char *into = rows.data;
    for (const plait_edf_signal *signal = edf->signals; signal < edf->signals + edf->count;
         signal++) {
        if (!plait_edf_is_in_stream(signal, self->samples))
            continue;
        if (signal->offset != from + bytes) {
            PLAIT_TRY(plait_file_read(edf->file, origin + from, into, (size_t)bytes));
            into += bytes;
            from = signal->offset;
            bytes = 0;
        }
        bytes += rows.frames * size;
    }
    return plait_file_read(edf->file, origin + from, into, (size_t)bytes);
}

/* From int16 to int32, in place. */
static void widen(plait_block rows) {
    char *bytes = rows.data;
    for (size_t i = (size_t)rows.frames * (size_t)rows.channels; i-- > 0;) {
        int16_t narrow;
        memcpy(&narrow, bytes + i * sizeof narrow, sizeof narrow);
        int32_t wide = narrow;
        memcpy(bytes + i * sizeof wide, &wide, sizeof wide);
    }
}

static void convert_codes(const stream *self, plait_block rows) {
    const plait_edf *edf = &self->edf;
    char *row = rows.data;
    for (const plait_edf_signal *signal = edf->signals; signal < edf->signals + edf->count;
         signal++) {
        if (!plait_edf_is_in_stream(signal, self->samples))
            continue;
        if (signal->as_codes)
            plait_edf_to_codes(signal, rows.dtype, row, rows.frames);
        row += rows.frames * (int64_t)plait_dtype_size(rows.dtype);
    }
}

/* Reads interleaved frames. A record stores each channel's samples together, so each piece, which
 * never crosses a record or a segment, is read channel by channel, converted and then
 * transposed. */
static plait_status read_frames(void *context, plait_range range, void *frames) {
    const stream *self = context;
    plait_block out = {.data = frames, .dtype = self->dtype, .channels = self->channels},
                rows = out;
    int64_t frame_bytes = self->channels * (int64_t)plait_dtype_size(out.dtype);
    int64_t step = plait_min(PIECE_BYTES / frame_bytes, self->samples);
    rows.layout = PLAIT_CHANNEL_MAJOR;
    rows.data = plait_allocate_aligned((size_t)(step * frame_bytes));
    plait_status status = rows.data ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    for (int64_t at = range.start; status == PLAIT_OK && at < range.stop; at += rows.frames) {
        plait_range stored = locate(self, at);
        rows.frames = plait_min(plait_min(step, range.stop - at), stored.stop - stored.start);
        status = read_rows(self, stored.start, rows);
        if (status != PLAIT_OK)
            break;
        if (self->dtype != self->edf.dtype)
            widen(rows);
        convert_codes(self, rows);
        plait_block_copy(plait_block_frames(out, at - range.start, rows.frames), rows);
    }
    plait_free(rows.data);
    return status;
}

static plait_status list_events(void *context, plait_events *events) {
    const stream *self = context;
    return plait_edf_list_annotations(&self->edf, events);
}

static void close_stream(void *context) {
    stream *self = context;
    plait_edf_release(&self->edf);
    plait_description_release(self->segments);
    plait_free(self->first_records);
    plait_free(self);
}

static plait_status open_edf(const plait_location *location, const plait_open_options *options,
                             plait_recording **recording) {
    stream *self = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->samples = location->number;
    plait_description *description = NULL;
    plait_status status = plait_edf_open(location->samples, &self->edf);
    if (status == PLAIT_OK)
        status = plait_edf_describe(&self->edf, location, options, &description);
    if (status == PLAIT_OK)
        status = index_segments(self, description);
    if (status == PLAIT_OK) {
        self->channels = description->channels;
        self->dtype = description->dtype;
        status = plait_recording_create(description,
                                        PLAIT_READER(.read = read_frames, .close = close_stream,
                                                     .context = self, .concurrent = true),
                                        recording);
    } else {
        close_stream(self);
    }
    if (status == PLAIT_OK)
        plait_recording_set_event_source(
            *recording, (plait_event_source){.list = list_events, .context = self});
    plait_description_release(description);
    return status;
}

const plait_format plait_edf_format = {
    .detect = detect,
    .signatures = (const char *const[]){"0       ", "\377BIOSEMI", NULL},
    .open = open_edf,
    .scales_by_kind = true,
    .extensions = extensions,
    .encoder = {.start = plait_edf_start,
                .write = plait_edf_write,
                .finish = plait_edf_finish,
                .release = plait_edf_end,
                .seek = plait_edf_seek,
                .read_back = plait_edf_read_back,
                .widen = plait_edf_widen,
                .choose_dtype = plait_edf_choose_dtype,
                .scaling = &plait_edf_scaling,
                .max_gap = 3600},
};
