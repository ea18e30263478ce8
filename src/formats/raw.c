#include "formats/raw.h"

#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/path.h"
#include "base/suggestion.h"
#include "base/text.h"
#include "formats/format.h"
#include "recording/block.h"
#include "recording/description.h"
#include "recording/fraction.h"
#include "recording/observer.h"
#include "recording/pipe.h"
#include "recording/recording.h"
#include "recording/words.h"

#include <inttypes.h>
#include <string.h>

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

/* Reads interleaved frames from a channel-major file, by reading a bounded piece of every channel
 * and transposing it. */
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
