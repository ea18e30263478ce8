#include <plait/tuner.h>

#include <plait/pin.h>

#include "base/integer.h"
#include "base/options.h"
#include "runtime/device.h"
#include "runtime/winners.h"

#include <math.h>
#include <string.h>

enum {
    MOST_REPEATS = 7
};

/* The time for repeats, shared among the candidates. */
static const double timing_seconds = 0.3;

/* A candidate must take less than this share of the best time so far, or noise would decide. */
static const double margin = 0.97;

static bool is_allowed(const plait_tuning *tuning, size_t candidate) {
    return !(tuning->candidates[candidate].changes_bytes && plait_pin_is_held());
}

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

static plait_digest make_question(const plait_tuning *tuning) {
    unsigned char classes[PLAIT_COUNT(tuning->sizes)] = {0};
    for (size_t i = 0; i < sizeof classes; i++)
        for (uint64_t size = (uint64_t)tuning->sizes[i]; size; size >>= 1)
            classes[i]++;
    const char *source = tuning->source ? tuning->source : "";
    plait_digest question = plait_hash(classes, sizeof classes);
    question = extend(question, tuning->operation, strlen(tuning->operation));
    question = extend(question, source, strlen(source));
    for (size_t i = 0; i < tuning->candidate_count; i++) {
        const char *name = tuning->candidates[i].name;
        question = extend(question, name, is_allowed(tuning, i) ? strlen(name) + 1 : 0);
    }
    return question;
}

static plait_status time_once(const plait_tuning *tuning, plait_stream *stream, size_t candidate,
                              double *seconds) {
    double started = plait_clock_seconds();
    PLAIT_TRY(tuning->run(tuning->context, stream, candidate));
    PLAIT_TRY(plait_stream_wait(stream));
    *seconds = plait_clock_seconds() - started;
    return PLAIT_OK;
}

/* The first run may compile, and so is only checked. Of the others the quickest counts, since
 * disturbances only ever add time. */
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

/* Running out of memory ends it, with the best so far as the winner. */
static plait_status race(const plait_tuning *tuning, plait_stream *stream, size_t *winner) {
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
            PLAIT_TRY(plait_stream_wait(stream)); /* a device that failed says nothing of speed */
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
    plait_digest question = make_question(&chosen);
    if (plait_winners_find(device, question, &chosen, winner))
        return PLAIT_OK;

    plait_stream *stream = NULL;
    PLAIT_TRY(plait_stream_create(device, &stream));
    plait_status status = race(&chosen, stream, winner);
    plait_stream_release(stream);
    if (chosen.finish)
        chosen.finish(chosen.context);
    if (status == PLAIT_OK)
        plait_winners_keep(device, question, &chosen, *winner);
    else if (status == PLAIT_ERROR_MEMORY)
        plait_winners_remember(device, question, *winner);
    else
        return status;
    return PLAIT_OK;
}
