#include "formats/raw.h"

#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/path.h"
#include "formats/format.h"
#include "formats/raw_spec.h"
#include "recording/block.h"
#include "recording/observer.h"
#include "recording/pipe.h"
#include "recording/recording.h"

#include <inttypes.h>

enum {
    PLANAR_PIECE_BYTES = 4 << 20
};

typedef struct raw_file {
    plait_file *file;
    int64_t header_bytes;
    plait_block shape; /* of the whole file; it has no data */
} raw_file;

static plait_status read_interleaved(void *context, plait_range range, void *frames) {
    const raw_file *raw = context;
    int64_t frame_bytes = raw->shape.channels * (int64_t)plait_dtype_size(raw->shape.dtype);
    return plait_file_read(raw->file, raw->header_bytes + range.start * frame_bytes, frames,
                           (size_t)((range.stop - range.start) * frame_bytes));
}

static plait_status read_rows(const raw_file *raw, int64_t start, plait_block rows) {
    int64_t size = (int64_t)plait_dtype_size(rows.dtype);
    for (int channel = 0; channel < rows.channels; channel++)
        PLAIT_TRY(plait_file_read(
            raw->file, raw->header_bytes + (channel * raw->shape.frames + start) * size,
            plait_block_channels(rows, channel, 1).data, (size_t)(rows.frames * size)));
    return PLAIT_OK;
}

static plait_status read_planar(void *context, plait_range range, void *frames) {
    const raw_file *raw = context;
    plait_block out = raw->shape, rows = raw->shape;
    out.data = frames;
    out.layout = PLAIT_TIME_MAJOR;
    int64_t frame_bytes = out.channels * (int64_t)plait_dtype_size(out.dtype);
    int64_t step = plait_min(PLANAR_PIECE_BYTES / frame_bytes, range.stop - range.start);
    rows.data = plait_allocate_aligned((size_t)(step * frame_bytes));
    plait_status status = rows.data ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    for (int64_t at = range.start; status == PLAIT_OK && at < range.stop; at += step) {
        rows.frames = plait_min(step, range.stop - at);
        status = read_rows(raw, at, rows);
        if (status == PLAIT_OK)
            plait_block_copy(plait_block_frames(out, at - range.start, rows.frames), rows);
    }
    plait_free(rows.data);
    return status;
}

static void close_raw(void *context) {
    raw_file *raw = context;
    plait_file_close(raw->file);
    plait_free(raw);
}

plait_status plait_raw_open_samples(const char *path, const plait_description *description,
                                    int64_t header_bytes, plait_layout layout,
                                    plait_recording **recording) {
    raw_file *raw = plait_allocate(1, sizeof *raw);
    if (!raw)
        return PLAIT_ERROR_MEMORY;
    raw->header_bytes = header_bytes;
    raw->shape = plait_block_packed(description, NULL, description->frames);
    raw->shape.layout = layout;
    plait_status status = plait_file_open(path, &raw->file);
    if (status != PLAIT_OK) {
        close_raw(raw);
        return status;
    }
    PLAIT_TRY(plait_recording_create(
        description,
        PLAIT_READER(.read = layout == PLAIT_TIME_MAJOR ? read_interleaved : read_planar,
                     .close = close_raw, .context = raw, .concurrent = true),
        recording));
    plait_recording_set_traits(*recording, (plait_traits){.divisible = layout == PLAIT_TIME_MAJOR});
    status = plait_recording_watch(*recording, path);
    if (status != PLAIT_OK) {
        plait_recording_release(*recording);
        *recording = NULL;
    }
    return status;
}

plait_status plait_raw_open_described(const char *path, const plait_description *description,
                                      plait_recording **recording) {
    return plait_raw_open_samples(path, description, 0, PLAIT_TIME_MAJOR, recording);
}

plait_status plait_raw_count_frames(const char *path, int64_t header_bytes, size_t frame_bytes,
                                    plait_observer observer, int64_t *frames) {
    plait_path_facts facts;
    PLAIT_TRY(plait_path_examine(path, &facts));
    int64_t bytes = plait_max(facts.bytes - header_bytes, 0);
    int64_t spare = bytes % (int64_t)frame_bytes;
    *frames = bytes / (int64_t)frame_bytes;
    if (*frames == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "'%s' holds no whole frame: it has %" PRId64
                          " bytes%s, and a frame takes %zu",
                          path, bytes, header_bytes ? " after its header" : "", frame_bytes);
    if (spare != 0)
        plait_observer_warn(observer,
                            "'%s' ends with %" PRId64 " spare byte%s, less than a frame of %zu: "
                            "it was cut short, or has other channels or another type",
                            path, spare, spare == 1 ? "" : "s", frame_bytes);
    return PLAIT_OK;
}

static plait_status open_raw(const plait_location *location, const plait_open_options *options,
                             plait_recording **recording) {
    const char *path = location->samples;
    plait_raw_spec spec;
    PLAIT_TRY(plait_raw_spec_parse(options->raw, &spec));
    int64_t frames = 0;
    PLAIT_TRY(plait_raw_count_frames(path, spec.header_bytes,
                                     (size_t)spec.channels * plait_dtype_size(spec.dtype),
                                     options->observer, &frames));
    plait_description *description = NULL;
    plait_status status = plait_raw_spec_describe(&spec, frames, &description);
    if (status == PLAIT_OK)
        status =
            plait_raw_open_samples(path, description, spec.header_bytes, spec.layout, recording);
    plait_description_release(description);
    return status;
}

plait_status plait_raw_open_standard(const char *text, plait_recording **recording) {
    if (!text)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "standard input needs option `raw` channels=N,rate=HZ,dtype=int16");
    plait_raw_spec spec;
    PLAIT_TRY(plait_raw_spec_parse(text, &spec));
    if (spec.layout != PLAIT_TIME_MAJOR)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "standard input must be interleaved, not planar");
    plait_description *description = NULL;
    plait_status status = plait_raw_spec_describe(&spec, PLAIT_UNKNOWN_FRAMES, &description);
    if (status == PLAIT_OK)
        status = plait_pipe_open(description, spec.header_bytes, recording);
    plait_description_release(description);
    return status;
}

static plait_status start_raw(plait_output *output) {
    return plait_description_set_source(output->description, "raw", NULL);
}

plait_status plait_raw_write(plait_output *output, const void *frames, int64_t count) {
    size_t bytes = (size_t)count * plait_description_frame_bytes(output->description);
    PLAIT_TRY(plait_draft_write(output->draft, output->bytes, frames, bytes));
    output->bytes += (int64_t)bytes;
    return PLAIT_OK;
}

const plait_format plait_raw_format = {
    .open = open_raw,
    .extensions = (const char *const[]){".dat", ".raw", NULL},
    .encoder = {.start = start_raw, .write = plait_raw_write},
};
