/* Writing SpikeInterface's two kinds of folder. */
#include "formats/zarr/write.h"
#include "base/integer.h"
#include "formats/array/list.h"
#include "formats/numpy/npy.h"
#include "formats/spikeinterface/facts.h"
#include "recording/description.h"
#include "recording/json.h"

#include <inttypes.h>
#include <stdio.h>

/* The release whose layout this is. */
#define VERSION "0.106.0"

typedef struct file_name {
    char text[64];
} file_name;

typedef plait_status list_writer(plait_output *output, const char *name, const json_t *list,
                                 int64_t columns);

static plait_status put_properties(plait_output *output, const plait_si_facts *facts,
                                   list_writer *put) {
    for (int i = 0; i < PLAIT_SI_PROPERTIES; i++)
        if (facts->properties[i])
            PLAIT_TRY(put(output, plait_si_property_names[i], facts->properties[i],
                          i == PLAIT_SI_LOCATION ? 2 : 0));
    return PLAIT_OK;
}

static plait_status finish_with(plait_output *output,
                                plait_status (*put)(plait_output *, const plait_si_facts *)) {
    plait_si_facts facts = {0};
    plait_status status = plait_si_collect(output->description, &facts);
    if (status == PLAIT_OK)
        status = put(output, &facts);
    plait_si_facts_release(&facts);
    return status;
}

static file_name name_traces(int64_t segment) {
    file_name name;
    snprintf(name.text, sizeof name.text, "traces_cached_seg%" PRId64 ".raw", segment);
    return name;
}

plait_status plait_si_binary_start(plait_output *output) {
    PLAIT_TRY(plait_si_check_output(output));
    return plait_description_set_source(output->description, "spikeinterface", NULL);
}

plait_status plait_si_binary_write(plait_output *output, const void *frames, int64_t count) {
    const plait_description *description = output->description;
    int64_t frame_bytes = (int64_t)plait_description_frame_bytes(description);
    int64_t first = output->bytes / frame_bytes;
    for (int64_t at = first, stop = 0; at < first + count; at = stop) {
        int64_t segment = plait_description_find_segment(description, at);
        plait_range range = description->segments[segment].frames;
        stop = plait_min(range.stop, first + count);
        PLAIT_TRY(plait_draft_write_within(output->draft, name_traces(segment).text,
                                           (at - range.start) * frame_bytes,
                                           (const char *)frames + (at - first) * frame_bytes,
                                           (size_t)((stop - at) * frame_bytes)));
    }
    output->bytes += count * frame_bytes;
    return PLAIT_OK;
}

static plait_status put_npy(plait_output *output, const char *name, const json_t *list,
                            int64_t columns) {
    plait_text stored = {0}, file = {0};
    plait_element element;
    plait_status status = plait_list_store(list, &element, &stored);
    if (status == PLAIT_OK) {
        file_name path;
        snprintf(path.text, sizeof path.text, "%s.npy", name);
        plait_npy_format_header(element, (int64_t)json_array_size(list) / plait_max(columns, 1),
                                columns, &file);
        plait_text_append_bytes(&file, stored.data, stored.length);
        status = plait_output_put(output, path.text, &file);
    }
    plait_text_release(&stored);
    plait_text_release(&file);
    return status;
}

/* What makes one of SpikeInterface's objects again. It takes over `arguments`. */
static plait_status put_recipe(plait_output *output, const char *name, const char *type,
                               json_t *arguments, const plait_si_facts *facts) {
    json_t *recipe =
        json_pack("{s:s, s:s, s:s, s:o, s:O, s:{}, s:b}", "class", type, "module", "spikeinterface",
                  "version", VERSION, "kwargs", arguments, "annotations", facts->annotations,
                  "properties", "relative_paths", true);
    plait_status status = plait_output_put_json(output, name, recipe);
    json_decref(recipe);
    return status;
}

static json_t *make_binary_arguments(const plait_description *description,
                                     const plait_si_facts *facts) {
    json_t *paths = json_array();
    for (int64_t i = 0; i < description->segment_count; i++)
        paths = plait_json_append(paths, json_string(name_traces(i).text));
    return json_pack("{s:o, s:O, s:O, s:i, s:s, s:O, s:i, s:i, s:O?, s:O?}", "file_paths", paths,
                     "sampling_frequency", facts->rate, "t_starts", facts->t_starts, "num_channels",
                     description->channels, "dtype",
                     plait_element_format(plait_element_number(description->dtype)).text,
                     "channel_ids", facts->channel_ids, "time_axis", 0, "file_offset", 0,
                     "gain_to_uV", facts->properties[PLAIT_SI_GAIN], "offset_to_uV",
                     facts->properties[PLAIT_SI_OFFSET]);
}

static plait_status put_binary_facts(plait_output *output, const plait_si_facts *facts) {
    PLAIT_TRY(put_properties(output, facts, put_npy));
    /* Its older name, which both old and new releases look for. */
    if (facts->probes)
        PLAIT_TRY(plait_output_put_json(output, "probe.json", facts->probes));
    PLAIT_TRY(put_recipe(output, "binary.json",
                         "spikeinterface.core.binaryrecordingextractor.BinaryRecordingExtractor",
                         make_binary_arguments(output->description, facts), facts));
    return put_recipe(output, "si_folder.json",
                      "spikeinterface.core.binaryfolder.BinaryFolderRecording",
                      json_pack("{s:s}", "folder_path", "."), facts);
}

plait_status plait_si_binary_finish(plait_output *output) {
    return finish_with(output, put_binary_facts);
}

plait_status plait_si_zarr_start(plait_output *output) {
    plait_zarr_writer *writer = NULL;
    plait_status status = plait_zarr_writer_create(output, "traces_seg", &writer);
    output->state = writer;
    PLAIT_TRY(status);
    PLAIT_TRY(plait_si_check_output(output));
    return plait_description_set_source(output->description, "zarr", NULL);
}

plait_status plait_si_zarr_write(plait_output *output, const void *frames, int64_t count) {
    return plait_zarr_writer_write(output->state, frames, count);
}

plait_status plait_si_zarr_seek(plait_output *output, int64_t frames) {
    return plait_zarr_writer_seek(output->state, frames);
}

static plait_status put_zarr_facts(plait_output *output, const plait_si_facts *facts) {
    PLAIT_TRY(plait_zarr_put_group(output, "properties", NULL));
    PLAIT_TRY(put_properties(output, facts, plait_zarr_put_list));
    PLAIT_TRY(plait_zarr_put_list(output, "channel_ids", facts->channel_ids, 0));
    PLAIT_TRY(plait_zarr_put_list(output, "t_starts", facts->t_starts, 0));
    json_t *attributes =
        json_pack("{s:O, s:I, s:O, s:n, s:O*}", "sampling_frequency", facts->rate, "num_segments",
                  (json_int_t)output->description->segment_count, "annotations", facts->annotations,
                  "provenance", "probe", facts->probes);
    plait_status status = attributes
                              ? plait_zarr_put_group(output, ".", attributes)
                              : PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for attributes");
    json_decref(attributes);
    return status;
}

plait_status plait_si_zarr_finish(plait_output *output) {
    PLAIT_TRY(plait_zarr_writer_finish(output->state));
    return finish_with(output, put_zarr_facts);
}

void plait_si_zarr_release(plait_output *output) {
    plait_zarr_writer_release(output->state);
}
