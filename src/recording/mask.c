#include "recording/mask.h"

#include <plait/mask.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/suggestion.h"
#include "recording/description.h"
#include "recording/words.h"

#include <inttypes.h>
#include <string.h>

struct plait_mask {
    int channels;
    bool included[];
};

plait_status plait_mask_create(int channels, plait_mask **mask) {
    *mask = NULL;
    if (channels < 1 || channels > PLAIT_MAX_CHANNELS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a mask is for 1 to %d channels, not %d",
                          PLAIT_MAX_CHANNELS, channels);
    *mask = plait_allocate(1, sizeof **mask + (size_t)channels * sizeof(bool));
    if (!*mask)
        return PLAIT_ERROR_MEMORY;
    (*mask)->channels = channels;
    return PLAIT_OK;
}

void plait_mask_release(plait_mask *mask) {
    plait_free(mask);
}

static plait_status check_index(int channels, int64_t channel) {
    if (channel < 0 || channel >= channels)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "there is no channel %" PRId64 ": the last is %d",
                          channel, channels - 1);
    return PLAIT_OK;
}

plait_status plait_mask_set(plait_mask *mask, int channel, bool included) {
    PLAIT_TRY(check_index(mask->channels, channel));
    mask->included[channel] = included;
    return PLAIT_OK;
}

bool plait_mask_has(const plait_mask *mask, int channel) {
    return channel >= 0 && channel < mask->channels && mask->included[channel];
}

int plait_mask_count(const plait_mask *mask) {
    int count = 0;
    for (int channel = 0; channel < mask->channels; channel++)
        count += mask->included[channel];
    return count;
}

typedef struct listing {
    const plait_description *description;
    int *channels; /* has room for PLAIT_MAX_CHANNELS */
    int count;
} listing;

static plait_status add_channel(listing *list, int channel) {
    if (list->count == PLAIT_MAX_CHANNELS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the list has more than %d channels",
                          PLAIT_MAX_CHANNELS);
    list->channels[list->count++] = channel;
    return PLAIT_OK;
}

static plait_status add_range(listing *list, char *item) {
    int64_t first = 0, last = 0;
    const char *from = plait_cut_word(&item, "-"), *to = item ? plait_cut_word(&item, "") : from;
    if (!plait_parse_integer(from, &first) || !plait_parse_integer(to, &last))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "'%s-%s' is not a range of channels such as 0-63",
                          from, to);
    PLAIT_TRY(check_index(list->description->channels, first));
    PLAIT_TRY(check_index(list->description->channels, last));
    if (last < first)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the channels %s-%s run backwards", from, to);
    for (int64_t channel = first; channel <= last; channel++)
        PLAIT_TRY(add_channel(list, (int)channel));
    return PLAIT_OK;
}

static plait_status add_name(listing *list, const char *name) {
    plait_suggestion suggestion = {.word = name};
    int before = list->count;
    for (int channel = 0; channel < list->description->channels; channel++) {
        const char *candidate = list->description->columns[channel].channel.name;
        if (strcmp(candidate, name) == 0)
            PLAIT_TRY(add_channel(list, channel));
        else if (list->count == before)
            plait_suggestion_offer(&suggestion, candidate);
    }
    if (list->count > before)
        return PLAIT_OK;
    if (suggestion.best && !strchr(name, ':'))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "no channel is named '%s': did you mean '%s'?",
                          name, suggestion.best);
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                      "no channel is named '%s': give names, indices or ranges such as 0-63", name);
}

static plait_status add_item(listing *list, char *padded) {
    char *item = plait_cut_word(&padded, "");
    if (*item == '\0')
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the list of channels has an empty item: write it as 0-63,100");
    const char *quoted = plait_unquote(item);
    if (quoted)
        return add_name(list, quoted);
    bool numeric = item[strspn(item, "0123456789- ")] == '\0';
    return numeric ? add_range(list, item) : add_name(list, item);
}

plait_status plait_channel_list_parse(const char *text, const plait_description *description,
                                      int **channels, int *count) {
    listing list = {description, plait_allocate(PLAIT_MAX_CHANNELS, sizeof(int)), 0};
    char *copy = plait_copy_string(text);
    plait_status status = copy && list.channels ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    for (char *rest = copy; status == PLAIT_OK && rest;)
        status = add_item(&list, plait_cut_item(&rest));
    plait_free(copy);
    *channels = list.channels;
    *count = list.count;
    return status;
}

plait_status plait_mask_parse(const char *text, const plait_description *description,
                              plait_mask **mask) {
    *mask = NULL;
    int *channels = NULL, count = 0;
    plait_status status = plait_channel_list_parse(text, description, &channels, &count);
    if (status == PLAIT_OK)
        status = plait_mask_create(description->channels, mask);
    for (int i = 0; status == PLAIT_OK && i < count; i++)
        (*mask)->included[channels[i]] = true;
    plait_free(channels);
    return status;
}

plait_status plait_recording_select(plait_recording *recording, const plait_mask *mask,
                                    plait_recording **view) {
    *view = NULL;
    int available = plait_recording_describe(recording)->channels, count = 0;
    if (mask->channels != available)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the mask is for %d channels, but the recording has %d", mask->channels,
                          available);
    int *channels = plait_allocate((size_t)available, sizeof *channels);
    if (!channels)
        return PLAIT_ERROR_MEMORY;
    for (int channel = 0; channel < available; channel++)
        if (mask->included[channel])
            channels[count++] = channel;
    plait_status status = plait_recording_remap(recording, channels, count, view);
    plait_free(channels);
    return status;
}
