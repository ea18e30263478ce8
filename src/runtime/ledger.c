#include "runtime/ledger.h"

#include "base/memory.h"
#include "runtime/books.h"
#include "runtime/device.h"

enum {
    MOST_FOR_A_LANE = 8 /* beyond this its oldest entries are merged, which only adds waits */
};

typedef struct plait_entry {
    plait_lane *lane;
    uint64_t epoch;
    plait_use use;
} entry;

static const plait_use everything = {0, SIZE_MAX, .writes = true};

static bool needs_no_order(const plait_device *device, plait_use use) {
    return plait_device_is_cpu(device) || use.start == use.stop;
}

static bool conflict(plait_use a, plait_use b) {
    return (a.writes || b.writes) && a.start < b.stop && b.start < a.stop;
}

/* Whether work on `lane`, or with NULL on any, must come before the follower's use. */
static bool must_wait(const plait_ledger *ledger, const plait_lane *lane,
                      const plait_lane *follower, plait_use use) {
    for (size_t i = 0; i < ledger->count; i++) {
        const entry *each = &ledger->entries[i];
        if ((!lane || each->lane == lane) && conflict(each->use, use) &&
            !plait_lane_precedes(each->lane, each->epoch, follower))
            return true;
    }
    return false;
}

/* Likewise, and if so it holds the lane, whose stream may be released meanwhile. */
static bool hold_if_awaited(const plait_ledger *ledger, plait_lane *lane,
                            const plait_lane *follower, plait_use use) {
    plait_books_enter();
    bool awaited = must_wait(ledger, lane, follower, use);
    if (awaited && lane)
        lane->holders++;
    plait_books_leave();
    return awaited;
}

plait_status plait_ledger_order(const plait_device *device, const plait_ledger *ledger,
                                plait_lane *follower, void *queue, plait_use use) {
    if (needs_no_order(device, use) || (follower && ledger->sole == follower) ||
        !hold_if_awaited(ledger, NULL, follower, use))
        return PLAIT_OK;
    for (plait_lane *lane = plait_lanes_of(device); lane; lane = lane->older) {
        if (!hold_if_awaited(ledger, lane, follower, use))
            continue;
        plait_status status = plait_lane_await_end(device, follower, queue, lane);
        plait_lane_let_go(device, lane);
        PLAIT_TRY(status);
    }
    return PLAIT_OK;
}

bool plait_ledger_is_idle(const plait_ledger *ledger) {
    return !must_wait(ledger, NULL, NULL, everything);
}

void plait_ledger_close(const plait_device *device, plait_ledger *ledger) {
    for (size_t i = 0; i < ledger->count; i++) {
        plait_lane *lane = ledger->entries[i].lane;
        if (hold_if_awaited(ledger, lane, NULL, everything)) {
            plait_lane_finish_quietly(device, lane);
            plait_lane_let_go(device, lane);
        }
    }
    plait_free(ledger->entries);
    *ledger = (plait_ledger){0};
}

static plait_use enclose(plait_use a, plait_use b) {
    return (plait_use){a.start < b.start ? a.start : b.start, a.stop > b.stop ? a.stop : b.stop,
                       a.writes || b.writes};
}

/* Whether whatever would have waited for `old` can wait for `made` instead. */
static bool supersedes(const entry *made, const entry *old) {
    return made->use.start <= old->use.start && old->use.stop <= made->use.stop &&
           (made->use.writes || !old->use.writes) &&
           plait_lane_precedes(old->lane, old->epoch, made->lane);
}

static bool continues(const entry *made, const entry *old) {
    return made->lane == old->lane && made->epoch == old->epoch &&
           made->use.writes == old->use.writes && made->use.start <= old->use.stop &&
           old->use.start <= made->use.stop;
}

/* Drops the entries that are done or that `made` can stand for, and returns how many its lane has
 * left. */
static size_t prune(plait_ledger *ledger, entry *made) {
    size_t kept = 0, own = 0;
    for (size_t i = 0; i < ledger->count; i++) {
        entry old = ledger->entries[i];
        if (continues(made, &old))
            made->use = enclose(made->use, old.use);
        if (plait_lane_precedes(old.lane, old.epoch, NULL) || supersedes(made, &old))
            continue;
        own += old.lane == made->lane;
        ledger->entries[kept++] = old;
    }
    ledger->count = kept;
    return own;
}

/* The lane has at least two entries, and they are in the order of their epochs. */
static void merge_oldest(plait_ledger *ledger, const plait_lane *lane) {
    entry *first = ledger->entries, *end = first + ledger->count--;
    while (first->lane != lane)
        first++;
    entry *second = first + 1;
    while (second->lane != lane)
        second++;
    second->use = enclose(first->use, second->use);
    for (; first + 1 < end; first++)
        first[0] = first[1];
}

static bool append(plait_ledger *ledger, entry made) {
    if (ledger->count == ledger->capacity) {
        size_t capacity = 2 * ledger->capacity + 2;
        entry *entries = plait_reallocate(ledger->entries, capacity, sizeof *entries);
        if (!entries)
            return false;
        ledger->entries = entries;
        ledger->capacity = capacity;
    }
    ledger->entries[ledger->count++] = made;
    return true;
}

/* Whether the latest entry says it all, as it does in a loop of like calls. */
static bool repeats(const plait_ledger *ledger, const entry *made) {
    const entry *last = ledger->count ? &ledger->entries[ledger->count - 1] : NULL;
    return last && last->lane == made->lane && last->epoch == made->epoch && supersedes(last, made);
}

static bool record(plait_ledger *ledger, entry made) {
    size_t own = prune(ledger, &made);
    ledger->sole = own == ledger->count ? made.lane : NULL;
    if (own >= MOST_FOR_A_LANE)
        merge_oldest(ledger, made.lane);
    return append(ledger, made);
}

void plait_ledger_note(const plait_device *device, plait_ledger *ledger, plait_lane *lane,
                       plait_use use) {
    if (needs_no_order(device, use))
        return;
    plait_books_enter();
    entry made = {lane, lane->epoch, use};
    bool noted = repeats(ledger, &made) || record(ledger, made);
    plait_books_leave();
    if (!noted) /* work that is done needs no entry */
        plait_lane_finish_quietly(device, lane);
}
