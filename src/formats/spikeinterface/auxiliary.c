#include "formats/spikeinterface/auxiliary.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/path.h"
#include "recording/block.h"
#include "recording/recording.h"

#include <inttypes.h>
#include <math.h>

enum {
    AUXILIARY_CACHE_BYTES = 4 << 20 /* for its few channels, that is many chunks */
};

static bool has_position(const plait_channel *channel) {
    return channel->kind == PLAIT_CHANNEL_SIGNAL && !isnan(channel->x) && !isnan(channel->y);
}

/* A signal that is neither used nor on the probe would keep the rest from having a probe. */
static bool is_electrode(const plait_channel *channel, bool probed) {
    return channel->kind == PLAIT_CHANNEL_SIGNAL &&
           (channel->used || has_position(channel) || !probed);
}

plait_status plait_si_lay_out(const plait_description *description, const char *prefix,
                              plait_si_layout *layout) {
    int all = description->channels, electrodes = 0;
    int *channels = layout->channels = plait_allocate((size_t)all, sizeof *channels);
    if (!channels)
        return PLAIT_ERROR_MEMORY;
    bool probed = false;
    for (int i = 0; i < all; i++)
        probed |= has_position(&description->columns[i].channel);
    for (int i = 0; prefix && i < all; i++)
        electrodes += is_electrode(&description->columns[i].channel, probed);
    for (int i = 0, first = 0, second = electrodes; i < all; i++) {
        bool electrode = prefix && is_electrode(&description->columns[i].channel, probed);
        channels[electrode ? first++ : second++] = i;
    }
    electrodes = electrodes > 0 ? electrodes : all;
    layout->parts[0] = (plait_folder_part){.prefix = "", .channels = channels, .count = electrodes};
    layout->parts[1] = (plait_folder_part){
        .prefix = prefix, .channels = channels + electrodes, .count = all - electrodes};
    layout->count = electrodes < all ? 2 : 1;
    return PLAIT_OK;
}

/* The two folders, side by side. */
typedef struct merger {
    plait_recording *parts[PLAIT_MOST_FOLDER_PARTS];
    plait_block shape;
    int channels[]; /* the index in the whole of each of the first's channels, then the second's */
} merger;

typedef struct scattering {
    plait_block frames;
    const int *channels;
} scattering;

static plait_status scatter(void *context, plait_block piece, int64_t before) {
    const scattering *job = context;
    plait_block_scatter(plait_block_frames(job->frames, before, piece.frames), job->channels,
                        piece);
    return PLAIT_OK;
}

static plait_status read_merged(void *context, plait_range range, void *frames) {
    const merger *self = context;
    scattering job = {.frames = self->shape, .channels = self->channels};
    job.frames.data = frames;
    job.frames.frames = range.stop - range.start;
    for (int i = 0; i < PLAIT_MOST_FOLDER_PARTS; i++) {
        PLAIT_TRY(plait_recording_read_pieces(self->parts[i], range, scatter, &job));
        job.channels += plait_recording_describe(self->parts[i])->channels;
    }
    return PLAIT_OK;
}

static plait_status place_channels(const json_t *indices, merger *self) {
    int electrodes = plait_recording_describe(self->parts[0])->channels, all = self->shape.channels;
    int first = 0, second = electrodes;
    for (int i = 0; i < all; i++) {
        const json_t *next = json_array_get(indices, (size_t)(second - electrodes));
        bool apart = json_is_integer(next) && json_integer_value(next) == i;
        if (apart ? second == all : first == electrodes)
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "its " PLAIT_SI_AUXILIARY_CHANNELS
                              " does not give a place to each of its %d auxiliary channels",
                              all - electrodes);
        self->channels[apart ? second++ : first++] = i;
    }
    return PLAIT_OK;
}

/* The caller releases `*whole`, even after a failure. */
static plait_status describe_whole(const merger *self, plait_description **whole) {
    int *zeros = plait_allocate((size_t)self->shape.channels, sizeof *zeros);
    plait_status status =
        zeros ? plait_description_copy(plait_recording_describe(self->parts[0]), whole)
              : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        status = plait_description_remap(*whole, zeros, self->shape.channels);
    plait_free(zeros);
    PLAIT_TRY(status);
    const int *index = self->channels;
    for (int i = 0; i < PLAIT_MOST_FOLDER_PARTS; i++) {
        const plait_description *part = plait_recording_describe(self->parts[i]);
        for (int j = 0; j < part->channels; j++, index++) {
            PLAIT_TRY(plait_description_set_channel(*whole, *index, &part->columns[j].channel));
            (*whole)->columns[*index].origin = *index;
        }
    }
    return PLAIT_OK;
}

/* It takes over `self`. */
static plait_status create_merged(merger *self, const json_t *indices, plait_recording **merged) {
    plait_traits first = plait_recording_traits(self->parts[0]);
    plait_traits second = plait_recording_traits(self->parts[1]);
    bool divisible = first.divisible && second.divisible;
    plait_description *whole = NULL;
    plait_status status = place_channels(indices, self);
    if (status == PLAIT_OK)
        status = describe_whole(self, &whole);
    if (status == PLAIT_OK)
        status = plait_recording_create(whole,
                                        PLAIT_READER(.read = read_merged, .close = plait_free,
                                                     .context = self, .concurrent = divisible),
                                        merged);
    else
        plait_free(self);
    plait_description_release(whole);
    PLAIT_TRY(status);
    for (int i = 0; i < PLAIT_MOST_FOLDER_PARTS; i++)
        PLAIT_TRY(plait_recording_add_source(*merged, self->parts[i]));
    plait_recording_set_traits(*merged,
                               (plait_traits){.cache_bytes = first.cache_bytes + second.cache_bytes,
                                              .divisible = divisible});
    return PLAIT_OK;
}

static plait_status merge(plait_recording *electrodes, plait_recording *others,
                          const json_t *indices, plait_recording **merged) {
    const plait_description *first = plait_recording_describe(electrodes);
    const plait_description *second = plait_recording_describe(others);
    if (first->frames != second->frames || first->dtype != second->dtype)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "samples are missing: it has %" PRId64
                          " of %s, but its auxiliary channels have %" PRId64 " of %s",
                          first->frames, plait_dtype_name(first->dtype), second->frames,
                          plait_dtype_name(second->dtype));
    int channels = first->channels + second->channels;
    merger *self = plait_allocate(1, sizeof *self + (size_t)channels * sizeof(int));
    if (!self)
        return PLAIT_ERROR_MEMORY;
    *self = (merger){.parts = {electrodes, others},
                     .shape = {.dtype = first->dtype, .channels = channels}};
    return create_merged(self, indices, merged);
}

static plait_status open_auxiliary(const char *folder, const char *name, plait_si_opener *open,
                                   plait_open_options options, plait_recording **recording) {
    options.memory =
        plait_min(options.memory > 0 ? options.memory : INT64_MAX, AUXILIARY_CACHE_BYTES);
    plait_text path = {0};
    json_t *ignored = NULL;
    plait_text_format(&path, "%s/%s", folder, name);
    plait_status status = plait_text_status(&path);
    if (status == PLAIT_OK && plait_path_is_absent(path.data))
        status = PLAIT_FAIL(PLAIT_ERROR_DATA,
                            "cannot read '%s': '%s' is missing, which has some of its channels",
                            folder, name);
    if (status == PLAIT_OK)
        status = open(path.data, &options, recording, &ignored);
    json_decref(ignored);
    plait_text_release(&path);
    return status;
}

plait_status plait_si_open_whole(const char *folder, const char *auxiliary, plait_si_opener *open,
                                 const plait_open_options *options, plait_recording **recording) {
    json_t *indices = NULL;
    plait_status status = open(folder, options, recording, &indices);
    if (status == PLAIT_OK && indices) {
        plait_recording *electrodes = *recording, *others = NULL;
        *recording = NULL;
        status = open_auxiliary(folder, auxiliary, open, *options, &others);
        if (status == PLAIT_OK)
            status = plait_metadata_blame(merge(electrodes, others, indices, recording), folder);
        plait_recording_release(electrodes);
        plait_recording_release(others);
    }
    json_decref(indices);
    return status;
}
