#include "runtime/hazards.h"

#include "base/memory.h"
#include "runtime/device.h"

enum {
    /* Beyond this many entries, a timeline's oldest two are merged, which can only add waits. */
    MOST_PER_TIMELINE = 8
};

typedef struct plait_hazard {
    plait_timeline *timeline;
    uint64_t epoch;
    plait_use use;
} entry;

static const plait_use everything = {.start = 0, .stop = SIZE_MAX, .writes = true};

static bool needs_no_order(const plait_device *device, plait_use use) {
    return plait_device_is_cpu(device) || use.start == use.stop;
}

static bool conflict(plait_use a, plait_use b) {
    return (a.writes || b.writes) && a.start < b.stop && b.start < a.stop;
}

/* Whether `follower` must wait before `use` for work on `timeline`, or with NULL, on any
 * timeline. */
static bool must_wait(const plait_hazards *hazards, const plait_timeline *timeline,
                      const plait_timeline *follower, plait_use use) {
    for (size_t i = 0; i < hazards->count; i++) {
        const entry *each = &hazards->entries[i];
        if ((!timeline || each->timeline == timeline) && conflict(each->use, use) &&
            !plait_timeline_precedes(each->timeline, each->epoch, follower))
            return true;
    }
    return false;
}

/* must_wait under the lock. If true, it also retains `timeline`, whose stream may be released
 * during the wait. */
static bool retain_if_awaited(const plait_hazards *hazards, plait_timeline *timeline,
                              const plait_timeline *follower, plait_use use) {
    plait_runtime_lock();
    bool awaited = must_wait(hazards, timeline, follower, use);
    if (awaited && timeline)
        timeline->references++;
    plait_runtime_unlock();
    return awaited;
}

plait_status plait_hazards_wait(const plait_device *device, const plait_hazards *hazards,
                                plait_timeline *follower, void *queue, plait_use use) {
    if (needs_no_order(device, use) || (follower && hazards->sole == follower) ||
        !retain_if_awaited(hazards, NULL, follower, use))
        return PLAIT_OK;
    for (plait_timeline *timeline = plait_device_timelines(device); timeline;
         timeline = timeline->older) {
        if (!retain_if_awaited(hazards, timeline, follower, use))
            continue;
        plait_status status = plait_timeline_await_end(device, follower, queue, timeline);
        plait_timeline_release(device, timeline);
        PLAIT_TRY(status);
    }
    return PLAIT_OK;
}

bool plait_hazards_are_idle(const plait_hazards *hazards) {
    return !must_wait(hazards, NULL, NULL, everything);
}

void plait_hazards_drain(const plait_device *device, plait_hazards *hazards) {
    for (size_t i = 0; i < hazards->count; i++) {
        plait_timeline *timeline = hazards->entries[i].timeline;
        if (retain_if_awaited(hazards, timeline, NULL, everything)) {
            plait_timeline_finish_quietly(device, timeline);
            plait_timeline_release(device, timeline);
        }
    }
    plait_free(hazards->entries);
    *hazards = (plait_hazards){0};
}

static plait_use enclose(plait_use a, plait_use b) {
    return (plait_use){a.start < b.start ? a.start : b.start, a.stop > b.stop ? a.stop : b.stop,
                       a.writes || b.writes};
}

/* Whether entry `made` makes `old` redundant: it covers the same bytes and comes after it. */
static bool supersedes(const entry *made, const entry *old) {
    return made->use.start <= old->use.start && old->use.stop <= made->use.stop &&
           (made->use.writes || !old->use.writes) &&
           plait_timeline_precedes(old->timeline, old->epoch, made->timeline);
}

static bool continues(const entry *made, const entry *old) {
    return made->timeline == old->timeline && made->epoch == old->epoch &&
           made->use.writes == old->use.writes && made->use.start <= old->use.stop &&
           old->use.start <= made->use.stop;
}

/* Drops the entries that are finished or that `made` supersedes, after extending `made` over
 * adjacent uses of the same epoch. Returns how many entries remain on its timeline. */
static size_t prune(plait_hazards *hazards, entry *made) {
    size_t kept = 0, own = 0;
    for (size_t i = 0; i < hazards->count; i++) {
        entry old = hazards->entries[i];
        if (continues(made, &old))
            made->use = enclose(made->use, old.use);
        if (plait_timeline_precedes(old.timeline, old.epoch, NULL) || supersedes(made, &old))
            continue;
        own += old.timeline == made->timeline;
        hazards->entries[kept++] = old;
    }
    hazards->count = kept;
    return own;
}

/* Merges a timeline's two oldest entries into the later one. It must have at least two; entries are
 * in epoch order. */
static void merge_oldest(plait_hazards *hazards, const plait_timeline *timeline) {
    entry *first = hazards->entries, *end = first + hazards->count--;
    while (first->timeline != timeline)
        first++;
    entry *second = first + 1;
    while (second->timeline != timeline)
        second++;
    second->use = enclose(first->use, second->use);
    for (; first + 1 < end; first++)
        first[0] = first[1];
}

static bool append(plait_hazards *hazards, entry made) {
    if (hazards->count == hazards->capacity) {
        size_t capacity = 2 * hazards->capacity + 2;
        entry *entries = plait_reallocate(hazards->entries, capacity, sizeof *entries);
        if (!entries)
            return false;
        hazards->entries = entries;
        hazards->capacity = capacity;
    }
    hazards->entries[hazards->count++] = made;
    return true;
}

/* Whether the latest entry already covers `made`, as it does in a loop of identical calls. */
static bool repeats(const plait_hazards *hazards, const entry *made) {
    const entry *last = hazards->count ? &hazards->entries[hazards->count - 1] : NULL;
    return last && last->timeline == made->timeline && last->epoch == made->epoch &&
           supersedes(last, made);
}

static bool record(plait_hazards *hazards, entry made) {
    size_t own = prune(hazards, &made);
    hazards->sole = own == hazards->count ? made.timeline : NULL;
    if (own >= MOST_PER_TIMELINE)
        merge_oldest(hazards, made.timeline);
    return append(hazards, made);
}

void plait_hazards_record(const plait_device *device, plait_hazards *hazards,
                          plait_timeline *timeline, plait_use use) {
    if (needs_no_order(device, use))
        return;
    plait_runtime_lock();
    entry made = {timeline, timeline->epoch, use};
    bool noted = repeats(hazards, &made) || record(hazards, made);
    plait_runtime_unlock();
    if (!noted) /* out of memory: wait now, since finished work needs no entry */
        plait_timeline_finish_quietly(device, timeline);
}
