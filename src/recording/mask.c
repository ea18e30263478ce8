#include <plait/mask.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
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

static plait_status check_index(const plait_mask *mask, int64_t channel) {
    if (channel < 0 || channel >= mask->channels)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "there is no channel %" PRId64 ": the last is %d",
                          channel, mask->channels - 1);
    return PLAIT_OK;
}

plait_status plait_mask_set(plait_mask *mask, int channel, bool included) {
    PLAIT_TRY(check_index(mask, channel));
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

static plait_status add_range(plait_mask *mask, char *item) {
    int64_t first = 0, last = 0;
    const char *from = plait_cut_word(&item, "-"), *to = item ? plait_cut_word(&item, "") : from;
    if (!plait_parse_integer(from, &first) || !plait_parse_integer(to, &last))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "'%s-%s' is not a range of channels such as 0-63",
                          from, to);
    PLAIT_TRY(check_index(mask, first));
    PLAIT_TRY(check_index(mask, last));
    if (last < first)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the channels %s-%s run backwards", from, to);
    for (int64_t channel = first; channel <= last; channel++)
        mask->included[channel] = true;
    return PLAIT_OK;
}

static plait_status add_name(plait_mask *mask, const char *name,
                             const plait_description *description) {
    plait_suggestion suggestion = {.word = name};
    bool found = false;
    for (int channel = 0; channel < mask->channels; channel++) {
        const char *candidate = description->columns[channel].channel.name;
        if (strcmp(candidate, name) == 0)
            found = mask->included[channel] = true;
        else if (!found)
            plait_suggestion_offer(&suggestion, candidate);
    }
    if (found)
        return PLAIT_OK;
    if (suggestion.best && !strchr(name, ':'))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "no channel is named '%s': did you mean '%s'?",
                          name, suggestion.best);
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                      "no channel is named '%s': give names, indices or ranges such as 0-63", name);
}

static plait_status add_item(plait_mask *mask, char *item, const plait_description *description) {
    if (*item == '\0')
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the list of channels has an empty item: write it as 0-63,100");
    bool numeric = item[strspn(item, "0123456789- ")] == '\0';
    return numeric ? add_range(mask, item) : add_name(mask, item, description);
}

plait_status plait_mask_parse(const char *text, const plait_description *description,
                              plait_mask **mask) {
    *mask = NULL;
    char *copy = plait_copy_string(text);
    plait_status status =
        copy ? plait_mask_create(description->channels, mask) : PLAIT_ERROR_MEMORY;
    for (char *rest = copy; status == PLAIT_OK && rest;)
        status = add_item(*mask, plait_cut_word(&rest, ","), description);
    plait_free(copy);
    if (status != PLAIT_OK) {
        plait_mask_release(*mask);
        *mask = NULL;
    }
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
