#include "formats/spikeinterface/auxiliary.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/path.h"
#include "formats/array/merge.h"
#include "recording/recording.h"

#include <math.h>

enum {
    AUXILIARY_CACHE_BYTES = 4 << 20 /* enough for many chunks, since it has few channels */
};

static bool has_position(const plait_channel *channel) {
    return channel->kind == PLAIT_CHANNEL_SIGNAL && !isnan(channel->x) && !isnan(channel->y);
}

/* Unused signals without a position are not electrodes here, because SpikeInterface attaches a
 * probe only if every channel has a position. */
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

/* Gives the index in the whole of each electrode, and then of each other channel. */
static plait_status place_channels(const json_t *indices, int electrodes, int all, int *channels) {
    int first = 0, second = electrodes;
    for (int i = 0; i < all; i++) {
        const json_t *next = json_array_get(indices, (size_t)(second - electrodes));
        bool apart = json_is_integer(next) && json_integer_value(next) == i;
        if (apart ? second == all : first == electrodes)
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "its " PLAIT_SI_AUXILIARY_CHANNELS
                              " does not give a place to each of its %d auxiliary channels",
                              all - electrodes);
        channels[apart ? second++ : first++] = i;
    }
    return PLAIT_OK;
}

/* The caller releases `*whole`, even after a failure. */
static plait_status describe_whole(const plait_merge *merge, int all, plait_description **whole) {
    int *zeros = plait_allocate((size_t)all, sizeof *zeros);
    plait_status status =
        zeros ? plait_description_copy(plait_recording_describe(merge->parts[0]), whole)
              : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        status = plait_description_remap(*whole, zeros, all);
    plait_free(zeros);
    PLAIT_TRY(status);
    const int *index = merge->channels;
    for (int i = 0; i < merge->count; i++) {
        const plait_description *part = plait_recording_describe(merge->parts[i]);
        for (int j = 0; j < part->channels; j++, index++) {
            PLAIT_TRY(plait_description_set_channel(*whole, *index, &part->columns[j].channel));
            (*whole)->columns[*index].origin = *index;
        }
    }
    return PLAIT_OK;
}

/* Recombines the electrodes and the auxiliary channels, which are stored apart, as one recording.
 * `indices` gives the auxiliary channels' places in it. */
static plait_status merge(plait_recording *electrodes, plait_recording *others,
                          const json_t *indices, plait_recording **merged) {
    int count = plait_recording_describe(electrodes)->channels;
    int all = count + plait_recording_describe(others)->channels;
    int *channels = plait_allocate((size_t)all, sizeof *channels);
    plait_merge job = {
        .parts = (plait_recording *[]){electrodes, others}, .count = 2, .channels = channels};
    plait_description *whole = NULL;
    plait_status status =
        channels ? place_channels(indices, count, all, channels) : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        status = describe_whole(&job, all, &whole);
    job.whole = whole;
    if (status == PLAIT_OK)
        status = plait_merge_open(&job, merged);
    plait_description_release(whole);
    plait_free(channels);
    return status;
}

/* Opens the subfolder `name`, which holds the auxiliary channels, with a capped cache. Any
 * auxiliary channels that it lists in turn are ignored. */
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
            status =
                plait_metadata_wrap_error(merge(electrodes, others, indices, recording), folder);
        plait_recording_release(electrodes);
        plait_recording_release(others);
    }
    json_decref(indices);
    return status;
}
