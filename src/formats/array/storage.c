#include "formats/array/storage.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/path.h"
#include "formats/array/coding.h"
#include "formats/metadata.h"
#include "formats/raw.h"
#include "recording/block.h"
#include "recording/description.h"
#include "recording/observer.h"
#include "recording/recording.h"

#include <inttypes.h>

enum {
    MOST_LIKELY_CHANNELS =
        2048 /* with more, and fewer frames than that, it is probably transposed */
};

static plait_status check_contents(const plait_bare_array *array, int64_t frames,
                                   int64_t channels) {
    if (array->element.kind != PLAIT_ELEMENT_NUMBER)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "its elements are not numbers");
    if (frames == 0 || channels == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it has no samples");
    if (plait_metadata_check_channels(channels) != PLAIT_OK)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "%s: option `raw` order=planar says that each row is a channel, and "
                          "order=interleaved each column",
                          plait_last_error());
    return PLAIT_OK;
}

static plait_status check_spec(const plait_bare_array *array, const plait_raw_spec *spec,
                               int64_t channels) {
    if (spec->rate.numerator == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "'%s' does not say its sample rate: give it with option `raw` rate=HZ",
                          array->path);
    if ((spec->channels && spec->channels != channels) ||
        (spec->dtype && spec->dtype != array->element.dtype) || spec->header_bytes)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "'%s' says that it has %" PRId64
                          " channels of %s: leave channels, dtype and header out of option `raw`",
                          array->path, channels, plait_dtype_name(array->element.dtype));
    return PLAIT_OK;
}

plait_status plait_bare_describe(const plait_bare_array *array, const plait_open_options *options,
                                 plait_description **description, bool *transposed) {
    plait_raw_spec spec;
    PLAIT_TRY(plait_raw_spec_parse_some(options->raw ? options->raw : "", &spec));
    *transposed = array->dimensions == 2 && spec.layout == PLAIT_CHANNEL_MAJOR;
    int64_t frames = array->shape[*transposed], channels = array->shape[!*transposed];
    if (spec.rate.numerator == 0)
        spec.rate = array->rate;
    PLAIT_TRY(plait_metadata_wrap_error(check_contents(array, frames, channels), array->path));
    PLAIT_TRY(check_spec(array, &spec, channels));
    bool doubtful = channels > frames && !spec.layout_given;
    if (doubtful && channels > MOST_LIKELY_CHANNELS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "'%s' has %" PRId64 " rows of %" PRId64
                          " values: give order=planar if each row is a channel, or "
                          "order=interleaved if each column is",
                          array->path, frames, channels);
    if (doubtful)
        plait_observer_warn(options->observer,
                            "'%s' is read as %" PRId64 " frames of %" PRId64
                            " channels: if each row is a channel, add order=planar to option `raw`",
                            array->path, frames, channels);
    spec.channels = (int)channels;
    spec.dtype = array->element.dtype;
    PLAIT_TRY(plait_metadata_wrap_error(plait_raw_spec_describe(&spec, frames, description),
                                        array->path));
    return plait_description_set_source(*description, array->format, NULL);
}

static plait_status read_swapped(void *stored, plait_range range, void *frames) {
    PLAIT_TRY(plait_recording_read(stored, range, frames));
    const plait_description *description = plait_recording_describe(stored);
    plait_element element = plait_element_number(description->dtype);
    element.big_endian = true;
    plait_element_make_native(element, frames,
                              (size_t)((range.stop - range.start) * description->channels));
    return PLAIT_OK;
}

static void close_swapped(void *stored) {
    plait_recording_release(stored);
}

plait_status plait_flat_open(plait_flat_file file, const plait_description *description,
                             plait_recording **recording) {
    PLAIT_TRY(
        plait_raw_open_samples(file.path, description, file.header_bytes, file.layout, recording));
    if (!file.element.big_endian)
        return PLAIT_OK;
    return plait_recording_create(description,
                                  PLAIT_READER(.read = read_swapped, .close = close_swapped,
                                               .context = *recording, .concurrent = true),
                                  recording);
}

plait_status plait_grid_set(plait_chunk_grid *grid, plait_dtype dtype, const int64_t whole[2],
                            const int64_t chunk[2], plait_layout layout) {
    if (dtype == PLAIT_DTYPE_NONE)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "its elements are not numbers");
    PLAIT_TRY(plait_metadata_check_channels(whole[1]));
    if (whole[0] < 0 || whole[0] > INT64_MAX / 16 / whole[1])
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it cannot have %" PRId64 " frames", whole[0]);
    int64_t most = PLAIT_LARGEST_CHUNK / (int64_t)plait_dtype_size(dtype);
    if (chunk[0] < 1 || chunk[1] < 1 || chunk[0] > most / chunk[1])
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "its chunks of %" PRId64 " x %" PRId64
                          " values are empty, or beyond the limit of 1 GiB",
                          chunk[0], chunk[1]);
    grid->whole = (plait_block){.dtype = dtype, .frames = whole[0], .channels = (int)whole[1]};
    grid->chunk = (plait_block){
        .dtype = dtype, .frames = chunk[0], .channels = (int)chunk[1], .layout = layout};
    return PLAIT_OK;
}

size_t plait_grid_chunk_bytes(const plait_chunk_grid *grid) {
    return (size_t)(grid->chunk.frames * grid->chunk.channels) *
           plait_dtype_size(grid->chunk.dtype);
}

int plait_grid_parts(const plait_chunk_grid *grid) {
    return (int)plait_divide_up(grid->whole.channels, grid->chunk.channels);
}

plait_band plait_grid_locate(const plait_chunk_grid *grid, int64_t frame) {
    int64_t length = grid->chunk.frames, start = plait_round_down(frame, length);
    return (plait_band){frame / length, {start, plait_min(start + length, grid->whole.frames)}};
}

/* Loads one chunk into its columns of a band's interleaved `frames`. An interleaved chunk as wide
 * as the band is loaded in place. Any other goes through a temporary buffer, from which the padding
 * beyond the array's edges is not copied. */
plait_status plait_grid_decode(const plait_chunk_grid *grid, int64_t row, int part,
                               plait_grid_loader *load, void *context, void *frames) {
    plait_block band = grid->whole, chunk = grid->chunk;
    if (chunk.channels == band.channels && chunk.layout == PLAIT_TIME_MAJOR)
        return load(context, row, part, frames);
    band.data = frames;
    band.frames = plait_min(chunk.frames, band.frames - row * chunk.frames);
    int first = part * chunk.channels,
        count = (int)plait_min(chunk.channels, band.channels - first);
    chunk.data = plait_allocate_aligned(plait_grid_chunk_bytes(grid));
    plait_status status = chunk.data ? load(context, row, part, chunk.data) : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        plait_block_copy(plait_block_channels(band, first, count),
                         plait_block_channels(plait_block_frames(chunk, 0, band.frames), 0, count));
    plait_free(chunk.data);
    return status;
}

plait_status plait_folder_load_json(const char *folder, const char *const *names, json_t **json) {
    *json = NULL;
    plait_status status = PLAIT_OK;
    for (; *names && !*json && status == PLAIT_OK; names++) {
        plait_text path = {0};
        plait_text_format(&path, "%s/%s", folder, *names);
        status = plait_text_status(&path);
        if (status == PLAIT_OK && plait_path_exists(path.data))
            status = plait_metadata_load_json(path.data, json);
        if (status == PLAIT_ERROR_NOT_FOUND && plait_path_is_absent(path.data))
            status = PLAIT_OK; /* plait_path_exists gave true only because of an I/O error */
        plait_text_release(&path);
    }
    return status;
}
