/* The autotuner, and its cache of winners: a list on each device, in front of the disk cache. */
#include "base/cache.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "runtime/device.h"

#include <plait/pin.h>
#include <plait/tuner.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The tuning cache */

static const char cache_kind[] = "winner";

typedef struct plait_tuning_entry {
    plait_digest key;
    size_t index;
    struct plait_tuning_entry *next;
} plait_tuning_entry;

/* On the CPU, the winner also depends on the instruction set and the number of threads. */
static plait_digest disk_key(const plait_device *device, plait_digest key) {
    char text[96];
    snprintf(text, sizeof text, "%s %d %d", plait_digest_format(key).text, (int)device->facts.isa,
             device->facts.threads);
    return plait_device_key(device, text);
}

/* Caches a winner in memory only, for the life of the device. */
static void cache_in_memory(plait_device *device, plait_digest key, size_t index) {
    plait_tuning_entry *entry = plait_allocate(1, sizeof *entry);
    if (!entry)
        return; /* harmless: the operation is tuned or looked up again */
    plait_monitor_enter(&device->monitor);
    *entry = (plait_tuning_entry){key, index, device->tuning_cache};
    device->tuning_cache = entry;
    plait_monitor_leave(&device->monitor);
}

static bool find_in_memory(plait_device *device, plait_digest key, size_t *index) {
    plait_monitor_enter(&device->monitor);
    const plait_tuning_entry *entry = device->tuning_cache;
    plait_monitor_leave(&device->monitor);
    /* Entries are only ever added at the front, so the list can be walked without the lock. */
    while (entry && memcmp(&entry->key, &key, sizeof key) != 0)
        entry = entry->next;
    if (entry)
        *index = entry->index;
    return entry != NULL;
}

/* Looks for a winner in memory, and then on disk, where it is stored by name. */
static bool find_cached(plait_device *device, plait_digest key, const plait_tuning *tuning,
                        size_t *winner) {
    if (find_in_memory(device, key, winner))
        return true;
    plait_text name = {0};
    size_t index = tuning->candidate_count;
    if (plait_cache_load(cache_kind, disk_key(device, key), &name))
        for (index = 0; index < tuning->candidate_count; index++)
            if (strcmp(tuning->candidates[index].name, plait_text_string(&name)) == 0)
                break;
    plait_text_release(&name);
    if (index == tuning->candidate_count)
        return false;
    cache_in_memory(device, key, index);
    *winner = index;
    return true;
}

static void cache_on_disk(plait_device *device, plait_digest key, const plait_tuning *tuning,
                          size_t winner) {
    const char *name = tuning->candidates[winner].name;
    plait_cache_store(cache_kind, disk_key(device, key), name, strlen(name));
    cache_in_memory(device, key, winner);
}

void plait_tuning_cache_release(plait_tuning_entry *list) {
    while (list) {
        plait_tuning_entry *next = list->next;
        plait_free(list);
        list = next;
    }
}

/* Timing the candidates */

enum {
    MOST_REPEATS = 7
};

/* The time budget for repeated runs, shared among the candidates. */
static const double timing_seconds = 0.3;

/* A candidate must take less than this share of the best time so far, or noise would decide. */
static const double margin = 0.97;

static bool is_allowed(const plait_tuning *tuning, size_t candidate) {
    return !(tuning->candidates[candidate].changes_bytes && plait_pin_is_held());
}

/* Validates a tuning. The first candidate is the fallback, so it may not change the bytes. Names
 * must be unique, since the disk cache stores the winner by name. */
static plait_status check_tuning(const plait_tuning *tuning) {
    if (!tuning->operation || !tuning->candidates || tuning->candidate_count == 0 || !tuning->run ||
        !tuning->check)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a tuning needs an operation, a candidate, `run` and `check`");
    if (tuning->candidates[0].changes_bytes)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the first candidate of %s may not change the bytes", tuning->operation);
    for (size_t i = 0; i < tuning->candidate_count; i++) {
        const char *name = tuning->candidates[i].name;
        for (size_t j = 0; name && j < i; j++)
            name = strcmp(name, tuning->candidates[j].name) == 0 ? NULL : name;
        if (!name)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "candidate %zu of %s needs a name of its own",
                              i, tuning->operation);
    }
    return PLAIT_OK;
}

static plait_digest extend(plait_digest digest, const void *bytes, size_t count) {
    plait_digest both[] = {digest, plait_hash(bytes, count)};
    return plait_hash(both, sizeof both);
}

/* Hashes everything that the winner depends on, except the device. Sizes count only by their bit
 * length. */
static plait_digest make_key(const plait_tuning *tuning) {
    unsigned char classes[PLAIT_COUNT(tuning->sizes)] = {0};
    for (size_t i = 0; i < sizeof classes; i++)
        for (uint64_t size = (uint64_t)tuning->sizes[i]; size; size >>= 1)
            classes[i]++;
    const char *source = tuning->source ? tuning->source : "";
    plait_digest key = plait_hash(classes, sizeof classes);
    key = extend(key, tuning->operation, strlen(tuning->operation));
    key = extend(key, source, strlen(source));
    for (size_t i = 0; i < tuning->candidate_count; i++) {
        const char *name = tuning->candidates[i].name;
        key = extend(key, name, is_allowed(tuning, i) ? strlen(name) + 1 : 0);
    }
    return key;
}

static plait_status time_once(const plait_tuning *tuning, plait_stream *stream, size_t candidate,
                              double *seconds) {
    double started = plait_clock_seconds();
    PLAIT_TRY(tuning->run(tuning->context, stream, candidate));
    PLAIT_TRY(plait_stream_wait(stream));
    *seconds = plait_clock_seconds() - started;
    return PLAIT_OK;
}

/* Checks a candidate's answer and times it. The first run may compile, so it is not timed. The
 * quickest of the later runs counts, since noise only ever adds time. */
static plait_status try_candidate(const plait_tuning *tuning, plait_stream *stream,
                                  size_t candidate, double *best) {
    double seconds = 0, spent = 0;
    bool right = false;
    PLAIT_TRY(time_once(tuning, stream, candidate, &seconds));
    PLAIT_TRY(tuning->check(tuning->context, stream, candidate, &right));
    if (!right)
        return PLAIT_FAIL(PLAIT_ERROR_DEVICE, "candidate '%s' of %s gives a wrong answer",
                          tuning->candidates[candidate].name, tuning->operation);
    *best = INFINITY;
    for (int i = 0; i < MOST_REPEATS && spent < timing_seconds / (double)tuning->candidate_count;
         i++) {
        PLAIT_TRY(time_once(tuning, stream, candidate, &seconds));
        *best = fmin(*best, seconds);
        spent += seconds;
    }
    return PLAIT_OK;
}

/* Times every allowed candidate, and sets `*winner` to the fastest. If memory runs out, it stops
 * with the best so far. */
static plait_status time_candidates(const plait_tuning *tuning, plait_stream *stream,
                                    size_t *winner) {
    if (tuning->prepare)
        PLAIT_TRY(tuning->prepare(tuning->context, stream));
    double best = 0, seconds = 0;
    PLAIT_TRY(try_candidate(tuning, stream, 0, &best));
    for (size_t i = 1; i < tuning->candidate_count; i++) {
        if (!is_allowed(tuning, i))
            continue;
        plait_status status = try_candidate(tuning, stream, i, &seconds);
        if (status == PLAIT_ERROR_MEMORY)
            return status;
        if (status != PLAIT_OK) {
            /* Skip the candidate, unless the device itself failed. */
            PLAIT_TRY(plait_stream_wait(stream));
        } else if (seconds < margin * best) {
            best = seconds;
            *winner = i;
        }
    }
    return PLAIT_OK;
}

plait_status plait_tune(plait_device *device, const plait_tuning *tuning, size_t *winner) {
    PLAIT_REQUIRE(device && tuning && winner);
    *winner = 0;
    plait_tuning chosen = {0};
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, tuning));
    PLAIT_TRY(check_tuning(&chosen));
    size_t allowed = 0;
    for (size_t i = 0; i < chosen.candidate_count; i++)
        allowed += is_allowed(&chosen, i);
    if (allowed == 1)
        return PLAIT_OK;
    plait_digest key = make_key(&chosen);
    if (find_cached(device, key, &chosen, winner))
        return PLAIT_OK;

    plait_stream *stream = NULL;
    PLAIT_TRY(plait_stream_create(device, &stream));
    plait_status status = time_candidates(&chosen, stream, winner);
    plait_stream_release(stream);
    if (chosen.finish)
        chosen.finish(chosen.context);
    if (status == PLAIT_OK)
        cache_on_disk(device, key, &chosen, *winner);
    else if (status == PLAIT_ERROR_MEMORY)
        cache_in_memory(device, key, *winner);
    else
        return status;
    return PLAIT_OK;
}
