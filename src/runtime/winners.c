#include "runtime/winners.h"

#include "base/cache.h"
#include "base/memory.h"
#include "runtime/device.h"

#include <stdio.h>
#include <string.h>

static const char cache_kind[] = "winner";

struct plait_winner {
    plait_digest question;
    size_t index;
    plait_winner *next;
};

/* The CPU's winners also depend on how much of it is used. */
static plait_digest disk_key(const plait_device *device, plait_digest question) {
    char text[96];
    snprintf(text, sizeof text, "%s %d %d", plait_digest_format(question).text,
             (int)device->facts.isa, device->facts.threads);
    return plait_device_key(device, text);
}

void plait_winners_remember(plait_device *device, plait_digest question, size_t index) {
    plait_winner *entry = plait_allocate(1, sizeof *entry);
    if (!entry)
        return; /* which costs only time */
    plait_monitor_enter(&device->monitor);
    *entry = (plait_winner){question, index, device->winners};
    device->winners = entry;
    plait_monitor_leave(&device->monitor);
}

static bool recall(plait_device *device, plait_digest question, size_t *index) {
    plait_monitor_enter(&device->monitor);
    const plait_winner *entry = device->winners;
    plait_monitor_leave(&device->monitor);
    /* Entries are only ever added, at the front. */
    while (entry && memcmp(&entry->question, &question, sizeof question) != 0)
        entry = entry->next;
    if (entry)
        *index = entry->index;
    return entry != NULL;
}

bool plait_winners_find(plait_device *device, plait_digest question, const plait_tuning *tuning,
                        size_t *winner) {
    if (recall(device, question, winner))
        return true;
    plait_text name = {0};
    size_t index = tuning->candidate_count;
    if (plait_cache_load(cache_kind, disk_key(device, question), &name))
        for (index = 0; index < tuning->candidate_count; index++)
            if (strcmp(tuning->candidates[index].name, plait_text_string(&name)) == 0)
                break;
    plait_text_release(&name);
    if (index == tuning->candidate_count)
        return false;
    plait_winners_remember(device, question, index);
    *winner = index;
    return true;
}

void plait_winners_keep(plait_device *device, plait_digest question, const plait_tuning *tuning,
                        size_t winner) {
    const char *name = tuning->candidates[winner].name;
    plait_cache_store(cache_kind, disk_key(device, question), name, strlen(name));
    plait_winners_remember(device, question, winner);
}

void plait_winners_release(plait_winner *list) {
    while (list) {
        plait_winner *next = list->next;
        plait_free(list);
        list = next;
    }
}
