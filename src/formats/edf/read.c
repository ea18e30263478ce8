/* Listing a file's streams, and reading one. */
#include "formats/edf/edf.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "formats/format.h"
#include "recording/block.h"
#include "recording/description.h"

#include <plait/reader.h>

#include <stdio.h>

enum {
    PIECE_BYTES = 1 << 20
};

/* A stream is principal if most of the signals are in it. */
static plait_status list_streams(const plait_edf *edf, const char *path, plait_catalog *catalog) {
    int total = 0;
    for (int i = 0; i < edf->count; i++)
        total += !edf->signals[i].annotations;
    for (const plait_edf_signal *signal = edf->signals; signal < edf->signals + edf->count;
         signal++) {
        if (signal->annotations || signal->samples == 0)
            continue;
        char name[48];
        snprintf(name, sizeof name, "%sHz",
                 plait_format_double((double)signal->samples * (double)edf->duration.denominator /
                                     (double)edf->duration.numerator)
                     .text);
        int channels = plait_edf_count_channels(edf, signal->samples);
        PLAIT_TRY(plait_catalog_add(catalog, (plait_location){.samples = path,
                                                              .stream = name,
                                                              .number = signal->samples,
                                                              .principal = 2 * channels > total}));
    }
    return PLAIT_OK;
}

static plait_status detect(const char *path, plait_catalog *catalog) {
    if (!plait_has_extension(path, (const char *const[]){".edf", ".bdf", NULL}))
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
} stream;

/* Reads a row for each channel from within one record. Neighbours in the file take one call. */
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

static plait_status read_frames(void *context, plait_range range, void *frames) {
    const stream *self = context;
    plait_block out = {frames, self->edf.dtype, .channels = self->channels}, rows = out;
    int64_t frame_bytes = self->channels * (int64_t)plait_dtype_size(out.dtype);
    int64_t step = plait_min(PIECE_BYTES / frame_bytes, self->samples);
    rows.layout = PLAIT_CHANNEL_MAJOR;
    rows.data = plait_allocate_aligned((size_t)(step * frame_bytes));
    plait_status status = rows.data ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    for (int64_t at = range.start; status == PLAIT_OK && at < range.stop; at += rows.frames) {
        rows.frames =
            plait_min(plait_min(step, range.stop - at), self->samples - at % self->samples);
        status = read_rows(self, at, rows);
        if (status == PLAIT_OK)
            plait_block_copy(plait_block_frames(out, at - range.start, rows.frames), rows);
    }
    plait_free(rows.data);
    return status;
}

static void close_stream(void *context) {
    stream *self = context;
    plait_edf_release(&self->edf);
    plait_free(self);
}

static plait_status open_edf(const plait_location *location, const plait_open_options *options,
                             plait_recording **recording) {
    stream *self = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    const char *path = location->samples;
    self->samples = location->number;
    plait_description *description = NULL;
    plait_status status = plait_edf_open(path, &self->edf);
    if (status == PLAIT_OK)
        status = plait_metadata_blame(
            plait_edf_describe(&self->edf, self->samples, path, options->observer, &description),
            path);
    if (status == PLAIT_OK) {
        self->channels = description->channels;
        status = plait_recording_create(description,
                                        PLAIT_READER(.read = read_frames, .close = close_stream,
                                                     .context = self, .concurrent = true),
                                        recording);
    } else {
        close_stream(self);
    }
    plait_description_release(description);
    return status;
}

const plait_format plait_edf_format = {.detect = detect, .open = open_edf};
