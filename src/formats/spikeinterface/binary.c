/* Reading SpikeInterface's binary folder: binary.json, and a headerless file for each segment. */
#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "formats/array/element.h"
#include "formats/array/storage.h"
#include "formats/array/timing.h"
#include "formats/numpy/npy.h"
#include "formats/raw.h"
#include "formats/spikeinterface/auxiliary.h"
#include "formats/spikeinterface/facts.h"
#include "recording/json.h"
#include "recording/recording.h"

#include <plait/join.h>

static const char *const recipe_names[] = {"binary.json", NULL};

typedef struct folder {
    const char *path;
    plait_observer observer;
    json_t *recipe, *arguments; /* the second is within the first */
    plait_si_facts facts;
    plait_flat_file file; /* how each is laid out */
    plait_block shape;
    plait_text member; /* scratch space for a path */
    plait_recording **parts;
    size_t count;
    plait_description *description;
} folder;

static plait_status detect(const char *path, plait_catalog *catalog) {
    json_t *recipe = NULL;
    plait_status status = plait_folder_load_json(path, recipe_names, &recipe);
    const char *type = json_string_value(json_object_get(recipe, "class"));
    if (type && plait_ends_with_ignoring_case(type, ".BinaryRecordingExtractor"))
        status = plait_catalog_add(catalog, (plait_location){.samples = path});
    json_decref(recipe);
    return status;
}

/* A keyword argument from binary.json; NULL if it is absent or None. */
static json_t *argument(const folder *self, const char *name) {
    json_t *value = json_object_get(self->arguments, name);
    return json_is_null(value) ? NULL : value;
}

/* Broadcasts a single value to a list of `count`. A list is passed through. */
static plait_status broadcast(json_t *value, size_t count, json_t **list) {
    *list = !value || json_is_array(value) ? json_incref(value) : json_array();
    for (size_t i = 0; value && !json_is_array(value) && i < count; i++)
        PLAIT_TRY(plait_list_append(*list, json_incref(value)));
    return PLAIT_OK;
}

static plait_status read_integer(const folder *self, const char *name, int64_t most,
                                 int64_t *value) {
    const json_t *json = argument(self, name);
    *value = json_integer_value(json);
    if ((json && !json_is_integer(json)) || *value < 0 || *value > most)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "the %s in its binary.json makes no sense", name);
    return PLAIT_OK;
}

/* Reads the samples' layout, rate, channel ids and scales from the "kwargs" of binary.json, which
 * are the arguments of SpikeInterface's own reader. */
static plait_status read_arguments(folder *self) {
    self->arguments = json_object_get(self->recipe, "kwargs");
    int64_t channels = 0, time_axis = 0;
    PLAIT_TRY(read_integer(self, argument(self, "num_chan") ? "num_chan" : "num_channels",
                           INT64_MAX, &channels));
    PLAIT_TRY(plait_metadata_check_channels(channels));
    PLAIT_TRY(read_integer(self, "time_axis", 1, &time_axis));
    PLAIT_TRY(read_integer(self, "file_offset", INT64_MAX, &self->file.header_bytes));
    const char *type = json_string_value(argument(self, "dtype"));
    PLAIT_TRY(plait_element_parse(type ? type : "", &self->file.element));
    self->file.layout = time_axis == 0 ? PLAIT_TIME_MAJOR : PLAIT_CHANNEL_MAJOR;
    self->shape = (plait_block){.dtype = self->file.element.dtype, .channels = (int)channels};
    self->count = json_array_size(argument(self, "file_paths"));
    if (!self->shape.dtype || self->count < 1 || self->count > PLAIT_MOST_SEGMENTS)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "its binary.json must list from 1 to %d files of numbers",
                          PLAIT_MOST_SEGMENTS);

    plait_si_facts *facts = &self->facts;
    facts->rate = json_incref(argument(self, "sampling_frequency"));
    facts->channel_ids = json_incref(argument(self, "channel_ids"));
    facts->t_starts = json_incref(argument(self, "t_starts"));
    PLAIT_TRY(broadcast(argument(self, "gain_to_uV"), (size_t)channels,
                        &facts->properties[PLAIT_SI_GAIN]));
    return broadcast(argument(self, "offset_to_uV"), (size_t)channels,
                     &facts->properties[PLAIT_SI_OFFSET]);
}

static plait_status merge_annotations(folder *self, json_t *more) {
    if (json_is_object(more) && json_object_update(self->facts.annotations, more) != 0)
        return PLAIT_JSON_OUT_OF_MEMORY;
    return PLAIT_OK;
}

/* Merges the annotations in a file's member `key`, or in the whole file if `key` is NULL. */
static plait_status merge_file(folder *self, const char *name, const char *key) {
    json_t *file = NULL;
    PLAIT_TRY(plait_folder_load_json(self->path, (const char *const[]){name, NULL}, &file));
    plait_status status = merge_annotations(self, key ? json_object_get(file, key) : file);
    json_decref(file);
    return status;
}

/* Gathers annotations from all the files in which SpikeInterface's releases keep them. */
static plait_status load_annotations(folder *self) {
    self->facts.annotations = json_pack("{s:b}", PLAIT_SI_IS_FILTERED,
                                        json_is_true(argument(self, PLAIT_SI_IS_FILTERED)));
    if (!self->facts.annotations)
        return PLAIT_JSON_OUT_OF_MEMORY;
    PLAIT_TRY(merge_file(self, "si_folder.json", "annotations"));
    PLAIT_TRY(merge_annotations(self, json_object_get(self->recipe, "annotations")));
    return merge_file(self, "annotations.json", NULL);
}

static plait_status load_property(const char *path, const char *name, json_t **list) {
    plait_text file = {0};
    plait_text_format(&file, "%s/%s.npy", path, name);
    plait_status status = file.failed ? PLAIT_ERROR_MEMORY : plait_npy_load_list(file.data, list);
    plait_text_release(&file);
    return status;
}

static plait_status name_member(folder *self, const char *name) {
    if (!plait_metadata_path_is_safe(name))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "cannot read '%s': its binary.json names '%s', which is not within it",
                          self->path, name);
    plait_text_release(&self->member);
    plait_text_format(&self->member, "%s/%s", self->path, name);
    return plait_text_status(&self->member);
}

/* Opens the file at `self->member`, with a description that has only its shape. */
static plait_status open_member(const folder *self, plait_flat_file file, int channels,
                                plait_recording **recording) {
    file.path = self->member.data;
    plait_file *present = NULL;
    PLAIT_TRY(plait_file_open(file.path, &present));
    plait_file_close(present);
    int64_t frames = 0;
    PLAIT_TRY(plait_raw_count_frames(file.path, file.header_bytes,
                                     (size_t)(channels * file.element.bytes), self->observer,
                                     &frames));
    plait_description *description = NULL;
    PLAIT_TRY(plait_description_create(channels, frames, (plait_fraction){1, 1}, file.element.dtype,
                                       &description));
    plait_status status = plait_flat_open(file, description, recording);
    plait_description_release(description);
    return status;
}

static plait_status open_parts(folder *self) {
    self->parts = (plait_recording **)plait_allocate(self->count, sizeof(plait_recording *));
    if (!self->parts)
        return PLAIT_ERROR_MEMORY;
    for (size_t i = 0; i < self->count; i++) {
        PLAIT_TRY(name_member(self, plait_list_string(argument(self, "file_paths"), i)));
        PLAIT_TRY(open_member(self, self->file, self->shape.channels, &self->parts[i]));
        PLAIT_TRY(plait_recording_add_file(self->parts[i], self->member.data));
        self->shape.frames += plait_recording_describe(self->parts[i])->frames;
    }
    return PLAIT_OK;
}

/* Newer releases list headerless files, and older ones leave a .npy. `*times` may stay NULL. */
static plait_status open_times(folder *self, size_t index, plait_recording **times) {
    const char *name = plait_list_string(argument(self, "file_timestamps_paths"), index);
    if (*name) {
        PLAIT_TRY(name_member(self, name));
        return open_member(self, (plait_flat_file){.element = plait_element_number(PLAIT_FLOAT64)},
                           1, times);
    }
    plait_text_release(&self->member);
    plait_text_format(&self->member, "%s/times_cached_seg%zu.npy", self->path, index);
    PLAIT_TRY(plait_text_status(&self->member));
    if (!plait_path_exists(self->member.data))
        return PLAIT_OK;
    plait_npy npy;
    PLAIT_TRY(plait_npy_load_header(self->member.data, &npy));
    return open_member(self,
                       (plait_flat_file){.element = npy.element, .header_bytes = npy.header_bytes},
                       1, times);
}

static plait_status start_segments(folder *self) {
    plait_range frames = {0, 0};
    for (size_t i = 0; i < self->count; i++) {
        frames = (plait_range){frames.stop,
                               frames.stop + plait_recording_describe(self->parts[i])->frames};
        plait_recording *times = NULL;
        PLAIT_TRY(open_times(self, i, &times));
        plait_status status =
            plait_si_start_segment(&self->facts, i, frames, times, self->description);
        plait_recording_release(times);
        PLAIT_TRY(plait_metadata_wrap_error(status, self->path));
    }
    return PLAIT_OK;
}

/* Opens a binary folder: loads its metadata, opens each segment's file, and joins them under the
 * description that the metadata give. */
static plait_status load(folder *self, plait_recording **recording) {
    static const char *const probe_names[] = {"probegroup.json", "probe.json", NULL};
    PLAIT_TRY(plait_folder_load_json(self->path, recipe_names, &self->recipe));
    PLAIT_TRY(plait_metadata_wrap_error(read_arguments(self), self->path));
    PLAIT_TRY(load_annotations(self));
    PLAIT_TRY(plait_folder_load_json(self->path, probe_names, &self->facts.probes));
    PLAIT_TRY(plait_si_load_properties(self->path, load_property, self->observer, &self->facts));
    PLAIT_TRY(open_parts(self));
    PLAIT_TRY(plait_metadata_wrap_error(plait_si_describe(&self->facts, self->shape, self->path,
                                                          self->observer, &self->description),
                                        self->path));
    PLAIT_TRY(start_segments(self));
    PLAIT_TRY(plait_description_set_source(self->description, "spikeinterface", NULL));
    PLAIT_TRY(plait_recording_join(self->parts, (int)self->count, NULL, recording));
    plait_recording_redescribe(*recording, self->description);
    self->description = NULL;
    return PLAIT_OK;
}

static plait_status open_alone(const char *path, const plait_open_options *options,
                               plait_recording **recording, json_t **indices) {
    folder self = {.path = path, .observer = options->observer};
    plait_status status = load(&self, recording);
    *indices = json_incref(json_object_get(self.recipe, PLAIT_SI_AUXILIARY_CHANNELS));
    for (size_t i = 0; self.parts && i < self.count; i++)
        plait_recording_release(self.parts[i]);
    plait_free((void *)self.parts);
    plait_description_release(self.description);
    plait_text_release(&self.member);
    plait_si_facts_release(&self.facts);
    json_decref(self.recipe);
    return status;
}

static plait_status open_folder(const plait_location *location, const plait_open_options *options,
                                plait_recording **recording) {
    return plait_si_open_whole(location->samples, PLAIT_SI_AUXILIARY_BINARY, open_alone, options,
                               recording);
}

static int64_t count_thread_bytes(const plait_description *description, const char *codec) {
    (void)description, (void)codec;
    return PLAIT_SI_GATHERED_BYTES;
}

const plait_format plait_spikeinterface_format = {
    .detect = detect,
    .describes = PLAIT_DESCRIBES_ALL,
    .open = open_folder,
    .extensions = (const char *const[]){".si", NULL},
    .encoder = {.start = plait_si_binary_start,
                .write = plait_si_binary_write,
                .finish = plait_si_binary_finish,
                .release = plait_si_release,
                .entries = (const char *const[]){"binary.json", "si_folder.json", "probe.json",
                                                 "traces_cached_seg", "properties",
                                                 PLAIT_SI_AUXILIARY_BINARY, NULL},
                .read_back = plait_si_binary_read_back,
                .thread_bytes = count_thread_bytes,
                .states = plait_element_states},
};
