/* Reading SpikeInterface's Zarr folder: a group with an array for each segment. */
#include "base/integer.h"
#include "base/memory.h"
#include "formats/array/timing.h"
#include "formats/spikeglx/spikeglx.h"
#include "formats/spikeinterface/auxiliary.h"
#include "formats/spikeinterface/facts.h"
#include "formats/zarr/array.h"
#include "formats/zarr/codec.h"
#include "recording/description.h"
#include "recording/recording.h"

#include <stdio.h>
#include <string.h>

typedef struct store {
    const char *folder;
    const plait_open_options *options;
    json_t *attributes;
    plait_si_facts facts;
    plait_zarr_array *traces;
    int count;
    plait_description *description;
} store;

static plait_status detect(const char *path, plait_catalog *catalog) {
    plait_zarr_node node = PLAIT_ZARR_NOTHING;
    json_t *attributes = NULL;
    plait_status status = plait_zarr_inspect(path, &node, &attributes);
    if (node == PLAIT_ZARR_GROUP && json_object_get(attributes, "num_segments"))
        status = plait_catalog_add(catalog, (plait_location){.samples = path});
    json_decref(attributes);
    return status;
}

static plait_status load_segment(const store *self, const char *stem, int index,
                                 plait_zarr_array *array) {
    char name[32];
    snprintf(name, sizeof name, "%s_seg%d", stem, index);
    return plait_zarr_array_load(self->folder, name, array);
}

static plait_status count_segments(store *self) {
    json_int_t count = json_integer_value(json_object_get(self->attributes, "num_segments"));
    if (count < 1 || count > PLAIT_MOST_SEGMENTS)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its num_segments is not a whole number from 1 to %d",
                          PLAIT_MOST_SEGMENTS);
    self->count = (int)count;
    self->traces = plait_allocate((size_t)count, sizeof *self->traces);
    return self->traces ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

static plait_status load_facts(store *self) {
    plait_si_facts *facts = &self->facts;
    json_t *probes = json_object_get(self->attributes, "probegroup");
    probes = json_is_object(probes) ? probes : json_object_get(self->attributes, "probe");
    facts->probes = json_is_object(probes) ? json_incref(probes) : NULL;
    facts->rate = json_incref(json_object_get(self->attributes, "sampling_frequency"));
    facts->annotations = json_incref(json_object_get(self->attributes, "annotations"));
    PLAIT_TRY(plait_zarr_load_list(self->folder, "channel_ids", &facts->channel_ids));
    plait_status status = plait_zarr_load_list(self->folder, "t_starts", &facts->t_starts);
    if (status != PLAIT_OK && status != PLAIT_ERROR_NOT_FOUND)
        return status;
    return plait_si_load_properties(self->folder, plait_zarr_load_list, self->options->observer,
                                    facts);
}

/* Checks that every segment's array has the first's type and channels, and describes them as one
 * recording of their total length. */
static plait_status describe(store *self) {
    const plait_zarr_array *first = self->traces;
    PLAIT_TRY(plait_metadata_check_channels(first->shape[1]));
    plait_block shape = {.dtype = first->element.dtype, .channels = (int)first->shape[1]};
    for (int i = 0; i < self->count; i++) {
        const plait_zarr_array *each = &self->traces[i];
        if (!shape.dtype || each->element.dtype != shape.dtype ||
            each->shape[1] != shape.channels ||
            !plait_checked_add(shape.frames, each->shape[0], &shape.frames) ||
            shape.frames == PLAIT_UNKNOWN_FRAMES)
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "segment %d does not have numbers of the first's type and channels",
                              i);
    }
    PLAIT_TRY(plait_si_describe(&self->facts, shape, self->folder, self->options->observer,
                                &self->description));
    return plait_description_set_source(self->description, PLAIT_ZARR, NULL);
}

/* `*times` stays NULL if the segment has none. */
static plait_status open_times(const store *self, int index, plait_recording **times) {
    plait_zarr_array *array = plait_allocate(1, sizeof *array);
    plait_status status = array ? load_segment(self, "times", index, array) : PLAIT_ERROR_MEMORY;
    plait_description *description = NULL;
    if (status == PLAIT_OK)
        status = plait_metadata_wrap_error(
            plait_timestamps_describe(array->shape, array->element.dtype, &description),
            array->path.data);
    if (status == PLAIT_OK)
        status = plait_zarr_open_arrays(array, 1, false, description, self->options, times);
    else
        plait_zarr_free_arrays(array, 1);
    plait_description_release(description);
    return status == PLAIT_ERROR_NOT_FOUND ? PLAIT_OK : status;
}

static plait_status start_segments(store *self) {
    plait_range frames = {0, 0};
    for (int i = 0; i < self->count; i++) {
        frames = (plait_range){frames.stop, frames.stop + self->traces[i].shape[0]};
        plait_recording *times = NULL;
        PLAIT_TRY(open_times(self, i, &times));
        plait_status status =
            plait_si_start_segment(&self->facts, (size_t)i, frames, times, self->description);
        plait_recording_release(times);
        PLAIT_TRY(plait_metadata_wrap_error(status, self->folder));
    }
    return PLAIT_OK;
}

static plait_status load(store *self) {
    plait_zarr_node node = PLAIT_ZARR_NOTHING;
    PLAIT_TRY(plait_zarr_inspect(self->folder, &node, &self->attributes));
    PLAIT_TRY(plait_metadata_wrap_error(count_segments(self), self->folder));
    for (int i = 0; i < self->count; i++)
        PLAIT_TRY(load_segment(self, "traces", i, &self->traces[i]));
    PLAIT_TRY(load_facts(self));
    PLAIT_TRY(plait_metadata_wrap_error(describe(self), self->folder));
    return start_segments(self);
}

/* Opens a Zarr folder without its auxiliary channels. `*indices` gets a new reference to their
 * list, or NULL, even after a failure. The arrays are handed on or freed. */
static plait_status open_alone(const char *folder, const plait_open_options *options,
                               plait_recording **recording, json_t **indices) {
    store self = {.folder = folder, .options = options};
    plait_status status = load(&self);
    *indices = json_incref(json_object_get(self.attributes, PLAIT_SI_AUXILIARY_CHANNELS));
    if (status == PLAIT_OK)
        status = plait_zarr_open_arrays(self.traces, self.count, false, self.description, options,
                                        recording);
    else
        plait_zarr_free_arrays(self.traces, self.count);
    plait_description_release(self.description);
    plait_si_facts_release(&self.facts);
    json_decref(self.attributes);
    return status;
}

typedef struct kept_meta {
    plait_zarr_array array;
    char *text;
    plait_spikeglx_source source;
    plait_description *stated, *completed;
} kept_meta;

/* Reads and parses the SpikeGLX .meta that a folder keeps as an array of bytes, and checks that it
 * fits the channels and type of `own`, the folder's description. */
static plait_status parse_meta(kept_meta *self, const plait_description *own) {
    const plait_zarr_array *array = &self->array;
    if (array->element.dtype != PLAIT_UINT8 || array->dimensions != 1 ||
        array->chunk[0] != array->shape[0] || array->shape[0] > PLAIT_METADATA_BYTES)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is not the bytes of a .meta, in one chunk");
    size_t bytes = (size_t)array->shape[0];
    if (!(self->text = plait_allocate(bytes + 1, 1)))
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(plait_zarr_read_chunk(&self->array, (int64_t[]){0, 0}, self->text, &bytes));
    PLAIT_TRY(plait_spikeglx_parse(self->text, &self->source));
    PLAIT_TRY(plait_spikeglx_describe(&self->source, own->frames, "", (plait_observer){0},
                                      &self->stated));
    if (self->stated->channels != own->channels || own->dtype != PLAIT_INT16)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it describes %d channels of int16, not %d of %s",
                          self->stated->channels, own->channels, plait_dtype_name(own->dtype));
    return PLAIT_OK;
}

/* Keeps a stored .meta in the description, for a later .bin or .cbin, and takes the ADC's full
 * scale from it. */
static plait_status apply_meta(kept_meta *self, const char *folder, plait_recording *recording) {
    const plait_description *own = plait_recording_describe(recording);
    plait_status status = plait_zarr_array_load(folder, PLAIT_SI_META, &self->array);
    if (status != PLAIT_OK)
        return status == PLAIT_ERROR_NOT_FOUND ? PLAIT_OK : status;
    PLAIT_TRY(plait_metadata_wrap_error(parse_meta(self, own), self->array.path.data));
    PLAIT_TRY(plait_description_copy(own, &self->completed));
    PLAIT_TRY(plait_description_set_source(self->completed, PLAIT_ZARR, self->text));
    for (int i = 0; i < own->channels; i++) {
        plait_channel *channel = &self->completed->columns[i].channel;
        const plait_channel *stated = &self->stated->columns[i].channel;
        if (channel->gain == stated->gain)
            memcpy(channel->full_scale, stated->full_scale, sizeof channel->full_scale);
    }
    plait_recording_redescribe(recording, self->completed);
    self->completed = NULL;
    return PLAIT_OK;
}

static plait_status open_store(const plait_location *location, const plait_open_options *options,
                               plait_recording **recording) {
    PLAIT_TRY(plait_si_open_whole(location->samples, PLAIT_SI_AUXILIARY_ZARR, open_alone, options,
                                  recording));
    kept_meta meta = {0};
    plait_status status = apply_meta(&meta, location->samples, *recording);
    plait_description_release(meta.completed);
    plait_description_release(meta.stated);
    plait_spikeglx_release(&meta.source);
    plait_free(meta.text);
    plait_zarr_array_release(&meta.array);
    return status;
}

bool plait_si_zarr_has_other_codec(const char *folder, const char *codec) {
    plait_zarr_array array = {0};
    plait_coding wanted = {0};
    bool differs =
        plait_zarr_array_load(folder, "traces_seg0", &array) == PLAIT_OK &&
        (plait_coding_add(&wanted, codec ? codec : *plait_zarr_codec_names, 0) != PLAIT_OK ||
         array.coding.steps->decoder != wanted.steps->decoder);
    plait_zarr_array_release(&array);
    return differs;
}

const plait_format plait_spikeinterface_zarr_format = {
    .detect = detect,
    .describes = PLAIT_DESCRIBES_ALL,
    .open = open_store,
    .extensions = (const char *const[]){".zarr", NULL},
    .encoder = {.start = plait_si_zarr_start,
                .write = plait_si_zarr_write,
                .finish = plait_si_zarr_finish,
                .release = plait_si_release,
                .entries = (const char *const[]){".z", "traces_seg", "channel_ids", "t_starts",
                                                 "properties", PLAIT_SI_META,
                                                 PLAIT_SI_AUXILIARY_ZARR, NULL},
                .seek = plait_si_zarr_seek,
                .read_back = plait_si_zarr_read_back,
                .widen = plait_si_zarr_widen,
                .thread_bytes = plait_zarr_thread_bytes,
                .codecs = plait_zarr_codec_names,
                .states = plait_element_states},
};
