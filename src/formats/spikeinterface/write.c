/* Writing SpikeInterface's two kinds of folder. */
#include "formats/zarr/write.h"
#include "base/integer.h"
#include "base/memory.h"
#include "formats/array/element.h"
#include "formats/numpy/npy.h"
#include "formats/record.h"
#include "formats/spikeglx/spikeglx.h"
#include "formats/spikeinterface/auxiliary.h"
#include "formats/spikeinterface/facts.h"
#include "recording/block.h"
#include "recording/description.h"
#include "recording/json.h"

#include <inttypes.h>
#include <stdio.h>

/* The release whose layout this is. */
#define VERSION "0.106.0"

typedef struct folder_writer {
    plait_si_layout layout;
    plait_zarr_writer *zarr;
    void *gathered; /* for a binary folder in two parts: some frames of one */
} folder_writer;

/* One part of the layout, while its metadata are written. */
typedef struct folder {
    plait_output *output;
    const char *prefix;
    plait_description *description;
    plait_si_facts facts;
    json_t *auxiliary_channels; /* NULL unless it holds another */
} folder;

typedef struct file_name {
    char text[96];
} file_name;

static file_name name_within(const char *prefix, const char *name, const char *extension) {
    file_name path;
    snprintf(path.text, sizeof path.text, "%s%s%s", prefix, name, extension);
    return path;
}

static file_name name_traces(const char *prefix, int64_t segment) {
    file_name path;
    snprintf(path.text, sizeof path.text, "%straces_cached_seg%" PRId64 ".raw", prefix, segment);
    return path;
}

/* The caller releases `*description`, even after a failure. */
static plait_status describe_part(const plait_output *output, plait_folder_part part,
                                  plait_description **description) {
    PLAIT_TRY(plait_description_copy(output->description, description));
    return plait_description_remap(*description, part.channels, part.count);
}

/* A resumed draft that lacks the auxiliary folder was started in version 1's layout, with all
 * channels together, and must keep it. */
static plait_status choose_layout(const plait_output *output, const char *prefix,
                                  plait_si_layout *layout) {
    bool together = false;
    PLAIT_TRY(plait_output_lacks_saved(output, prefix, &together));
    return plait_si_lay_out(output->description, together ? NULL : prefix, layout);
}

/* `marker` is one of the auxiliary folder's files. It is made at once, for choose_layout to see. */
static plait_status start(plait_output *output, const char *prefix, const char *marker) {
    folder_writer *self = output->state = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(choose_layout(output, prefix, &self->layout));
    plait_description *electrodes = NULL;
    plait_status status = describe_part(output, self->layout.parts[0], &electrodes);
    if (status == PLAIT_OK)
        status = plait_si_check_output(output, electrodes);
    plait_description_release(electrodes);
    if (status != PLAIT_OK || self->layout.count == 1)
        return status;
    return plait_draft_put_within(output->draft, name_within(prefix, marker, "").text, "", 0);
}

static plait_status collect_part(const plait_si_layout *layout, int index, folder *part) {
    PLAIT_TRY(describe_part(part->output, layout->parts[index], &part->description));
    if (index == 0 && layout->count > 1) {
        part->auxiliary_channels = json_array();
        for (int i = 0; i < layout->parts[1].count; i++)
            PLAIT_TRY(plait_list_append(part->auxiliary_channels,
                                        json_integer(layout->parts[1].channels[i])));
    }
    return plait_si_collect(part->description, &part->facts);
}

static plait_status finish_with(plait_output *output, plait_status (*put)(const folder *)) {
    const plait_si_layout *layout = &((const folder_writer *)output->state)->layout;
    plait_status status = PLAIT_OK;
    for (int i = 0; status == PLAIT_OK && i < layout->count; i++) {
        folder part = {.output = output, .prefix = layout->parts[i].prefix};
        status = collect_part(layout, i, &part);
        if (status == PLAIT_OK)
            status = put(&part);
        json_decref(part.auxiliary_channels);
        plait_si_facts_release(&part.facts);
        plait_description_release(part.description);
    }
    return status;
}

void plait_si_release(plait_output *output) {
    folder_writer *self = output->state;
    if (!self)
        return;
    plait_zarr_writer_release(self->zarr);
    plait_free(self->gathered);
    plait_free(self->layout.channels);
    plait_free(self);
}

typedef plait_status list_writer(const folder *self, const char *name, const json_t *list,
                                 int64_t columns);

static plait_status put_properties(const folder *self, list_writer *put) {
    for (int i = 0; i < PLAIT_SI_PROPERTIES; i++)
        if (self->facts.properties[i])
            PLAIT_TRY(put(self, plait_si_property_names[i], self->facts.properties[i],
                          i == PLAIT_SI_LOCATION ? 2 : 0));
    return PLAIT_OK;
}

plait_status plait_si_binary_start(plait_output *output) {
    PLAIT_TRY(start(output, PLAIT_SI_AUXILIARY_BINARY "/", "binary.json"));
    folder_writer *self = output->state;
    if (self->layout.count > 1 &&
        !(self->gathered = plait_allocate_aligned(PLAIT_SI_GATHERED_BYTES)))
        return PLAIT_ERROR_MEMORY;
    return plait_description_set_source(output->description, "spikeinterface", NULL);
}

/* Writes one part of `frames`, at frame `before` of their segment. */
static plait_status write_part(plait_output *output, plait_folder_part part, int64_t segment,
                               int64_t before, plait_block frames) {
    const folder_writer *self = output->state;
    int64_t frame_bytes = part.count * (int64_t)plait_dtype_size(frames.dtype);
    int64_t step = self->gathered ? PLAIT_SI_GATHERED_BYTES / frame_bytes : frames.frames;
    for (int64_t at = 0; at < frames.frames; at += step) {
        plait_block piece = plait_block_frames(frames, at, plait_min(step, frames.frames - at));
        if (self->gathered)
            plait_block_gather((plait_block){.data = self->gathered,
                                             .dtype = piece.dtype,
                                             .frames = piece.frames,
                                             .channels = part.count},
                               piece, part.channels);
        PLAIT_TRY(plait_draft_write_within(
            output->draft, name_traces(part.prefix, segment).text, (before + at) * frame_bytes,
            self->gathered ? self->gathered : piece.data, (size_t)(piece.frames * frame_bytes)));
    }
    return PLAIT_OK;
}

/* Reads back saved frames from one part's file of a segment, skipping `before` frames, and scatters
 * them to that part's channels of `frames`. */
static plait_status read_part(plait_output *output, plait_folder_part part, int64_t segment,
                              int64_t before, plait_block frames) {
    plait_file *file = NULL;
    PLAIT_TRY(plait_output_open_saved(output, name_traces(part.prefix, segment).text, &file));
    int64_t frame_bytes = part.count * (int64_t)plait_dtype_size(frames.dtype);
    size_t bytes = (size_t)(frames.frames * frame_bytes);
    plait_block saved = {.data = plait_allocate_aligned(bytes),
                         .dtype = frames.dtype,
                         .frames = frames.frames,
                         .channels = part.count};
    plait_status status = saved.data
                              ? plait_file_read(file, before * frame_bytes, saved.data, bytes)
                              : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        plait_block_scatter(frames, part.channels, saved);
    plait_free(saved.data);
    plait_file_close(file);
    return status;
}

typedef plait_status part_mover(plait_output *output, plait_folder_part part, int64_t segment,
                                int64_t before, plait_block frames);

/* Calls `move` for each file that has any of the frames. */
static plait_status move_frames(plait_output *output, int64_t first, void *frames, int64_t count,
                                part_mover *move) {
    const plait_si_layout *layout = &((const folder_writer *)output->state)->layout;
    const plait_description *description = output->description;
    plait_block all = plait_block_packed(description, frames, count);
    for (int64_t at = first, stop = 0; at < first + count; at = stop) {
        int64_t segment = plait_description_find_segment(description, at);
        plait_range range = description->segments[segment].frames;
        stop = plait_min(range.stop, first + count);
        for (int i = 0; i < layout->count; i++)
            PLAIT_TRY(move(output, layout->parts[i], segment, at - range.start,
                           plait_block_frames(all, at - first, stop - at)));
    }
    return PLAIT_OK;
}

plait_status plait_si_binary_write(plait_output *output, const void *frames, int64_t count) {
    int64_t frame_bytes = (int64_t)plait_description_frame_bytes(output->description);
    PLAIT_TRY(move_frames(output, output->bytes / frame_bytes, (void *)frames, count, write_part));
    output->bytes += count * frame_bytes;
    return PLAIT_OK;
}

plait_status plait_si_binary_read_back(plait_output *output, plait_range range, void *frames) {
    return move_frames(output, range.start, frames, range.stop - range.start, read_part);
}

static plait_status put_npy(const folder *self, const char *name, const json_t *list,
                            int64_t columns) {
    plait_text stored = {0}, file = {0};
    plait_element element;
    plait_status status = plait_list_store(list, &element, &stored);
    if (status == PLAIT_OK) {
        plait_npy_format_header(element, (int64_t)json_array_size(list) / plait_max(columns, 1),
                                columns, &file);
        plait_text_append_bytes(&file, stored.data, stored.length);
        status =
            plait_output_put(self->output, name_within(self->prefix, name, ".npy").text, &file);
    }
    plait_text_release(&stored);
    plait_text_release(&file);
    return status;
}

static plait_status put_json(const folder *self, const char *name, const json_t *json) {
    return plait_output_put_json(self->output, name_within(self->prefix, name, ".json").text, json);
}

/* Writes the JSON from which SpikeInterface rebuilds an object. It takes over `arguments`. */
static plait_status put_recipe(const folder *self, const char *name, const char *type,
                               json_t *arguments) {
    json_t *recipe =
        json_pack("{s:s, s:s, s:s, s:o, s:O, s:{}, s:b, s:O*}", "class", type, "module",
                  "spikeinterface", "version", VERSION, "kwargs", arguments, "annotations",
                  self->facts.annotations, "properties", "relative_paths", true,
                  PLAIT_SI_AUXILIARY_CHANNELS, self->auxiliary_channels);
    plait_status status = put_json(self, name, recipe);
    json_decref(recipe);
    return status;
}

static json_t *make_binary_arguments(const plait_description *description,
                                     const plait_si_facts *facts) {
    json_t *paths = json_array();
    for (int64_t i = 0; i < description->segment_count; i++)
        paths = plait_json_append(paths, json_string(name_traces("", i).text));
    return json_pack("{s:o, s:O, s:O, s:i, s:s, s:O, s:i, s:i, s:O?, s:O?, s:b}", "file_paths",
                     paths, "sampling_frequency", facts->rate, "t_starts", facts->t_starts,
                     "num_channels", description->channels, "dtype",
                     plait_element_format(plait_element_number(description->dtype)).text,
                     "channel_ids", facts->channel_ids, "time_axis", 0, "file_offset", 0,
                     "gain_to_uV", facts->properties[PLAIT_SI_GAIN], "offset_to_uV",
                     facts->properties[PLAIT_SI_OFFSET], PLAIT_SI_IS_FILTERED,
                     description->is_filtered);
}

static plait_status put_binary_facts(const folder *self) {
    PLAIT_TRY(put_properties(self, put_npy));
    /* probe.json is the older name, which both old and new releases look for. */
    if (self->facts.probes)
        PLAIT_TRY(put_json(self, "probe", self->facts.probes));
    PLAIT_TRY(put_recipe(self, "binary",
                         "spikeinterface.core.binaryrecordingextractor.BinaryRecordingExtractor",
                         make_binary_arguments(self->description, &self->facts)));
    return put_recipe(self, "si_folder", "spikeinterface.core.binaryfolder.BinaryFolderRecording",
                      json_pack("{s:s}", "folder_path", "."));
}

plait_status plait_si_binary_finish(plait_output *output) {
    return finish_with(output, put_binary_facts);
}

plait_status plait_si_zarr_start(plait_output *output) {
    PLAIT_TRY(start(output, PLAIT_SI_AUXILIARY_ZARR "/", ".zgroup"));
    folder_writer *self = output->state;
    PLAIT_TRY(plait_zarr_writer_create(output, "traces_seg", self->layout.parts, self->layout.count,
                                       &self->zarr));
    const char *meta = plait_spikeglx_is_copied(output) ? output->description->header : NULL;
    return plait_description_set_source(output->description, PLAIT_ZARR, meta);
}

static plait_zarr_writer *get_zarr(const plait_output *output) {
    return ((const folder_writer *)output->state)->zarr;
}

plait_status plait_si_zarr_write(plait_output *output, const void *frames, int64_t count) {
    return plait_zarr_writer_write(get_zarr(output), frames, count);
}

plait_status plait_si_zarr_seek(plait_output *output, int64_t frames) {
    return plait_zarr_writer_seek(get_zarr(output), frames);
}

plait_status plait_si_zarr_read_back(plait_output *output, plait_range range, void *frames) {
    return plait_zarr_writer_read_back(get_zarr(output), range, frames);
}

plait_range plait_si_zarr_widen(const plait_output *output, plait_range range) {
    return plait_zarr_writer_widen(get_zarr(output), range);
}

static plait_status put_zarr_list(const folder *self, const char *name, const json_t *list,
                                  int64_t columns) {
    return plait_zarr_put_list(self->output, name_within(self->prefix, name, "").text, list,
                               columns);
}

static plait_status put_zarr_group(const folder *self, const char *name, const json_t *attributes) {
    return plait_zarr_put_group(self->output, name_within(self->prefix, name, "").text, attributes);
}

static plait_status put_zarr_facts(const folder *self) {
    const plait_si_facts *facts = &self->facts;
    PLAIT_TRY(put_zarr_group(self, "properties", NULL));
    PLAIT_TRY(put_properties(self, put_zarr_list));
    PLAIT_TRY(put_zarr_list(self, "channel_ids", facts->channel_ids, 0));
    PLAIT_TRY(put_zarr_list(self, "t_starts", facts->t_starts, 0));
    json_t *attributes =
        json_pack("{s:O, s:I, s:O, s:n, s:O*, s:O*}", "sampling_frequency", facts->rate,
                  "num_segments", (json_int_t)self->description->segment_count, "annotations",
                  facts->annotations, "provenance", "probe", facts->probes,
                  PLAIT_SI_AUXILIARY_CHANNELS, self->auxiliary_channels);
    plait_status status = attributes
                              ? put_zarr_group(self, ".", attributes)
                              : PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for attributes");
    json_decref(attributes);
    return status;
}

static plait_status put_meta(plait_output *output) {
    plait_text meta = {0};
    plait_text_append(&meta, output->description->header);
    plait_status status = plait_zarr_put_bytes(output, PLAIT_SI_META, &meta);
    plait_text_release(&meta);
    return status;
}

plait_status plait_si_zarr_finish(plait_output *output) {
    if (output->description->header)
        PLAIT_TRY(put_meta(output));
    PLAIT_TRY(plait_zarr_writer_finish(get_zarr(output)));
    PLAIT_TRY(finish_with(output, put_zarr_facts));
    /* Measure a resumed folder again: a chunk that another release rewrote may differ in size. */
    return output->resumed ? plait_record_measure(output->resumed, &output->bytes) : PLAIT_OK;
}
