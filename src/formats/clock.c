#include "formats/clock.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "formats/array/timing.h"
#include "formats/metadata.h"
#include "recording/description.h"
#include "recording/observer.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_READINGS = 1 << 22
};

/* In frames. */
static const double SMALLEST_GAP = 0.75, LARGEST_DRIFT = 0.25, LARGEST_JITTER = 8;

/* How far events may be out of order, or outside the samples, in seconds. */
static const double EVENT_SLACK = 0.1;

void plait_clock_release(plait_clock *clock) {
    plait_free(clock->readings);
    *clock = (plait_clock){0};
}

static double find_error(const plait_clock *clock, plait_clock_reading from,
                         plait_clock_reading to) {
    return (double)(to.time - from.time) / clock->period - (double)(to.frame - from.frame);
}

static plait_status check_time(plait_clock_reading reading) {
    if (reading.time > INT64_MAX / 2 || reading.time < INT32_MIN)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "the timestamp of sample %" PRId64 " is out of range",
                          reading.frame);
    return PLAIT_OK;
}

static plait_status keep(plait_clock *clock, plait_clock_reading reading) {
    if (clock->count == MOST_READINGS)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its timestamps have no steady rate");
    if (clock->count == clock->capacity) {
        int64_t capacity = plait_max(2 * clock->capacity, 16);
        plait_clock_reading *readings =
            plait_reallocate(clock->readings, (size_t)capacity, sizeof *readings);
        if (!readings)
            return PLAIT_ERROR_MEMORY;
        clock->readings = readings;
        clock->capacity = capacity;
    }
    clock->readings[clock->count++] = reading;
    return PLAIT_OK;
}

plait_status plait_clock_note(plait_clock *clock, int64_t frame, int64_t time) {
    plait_clock_reading reading = {.frame = frame, .time = time};
    PLAIT_TRY(check_time(reading));
    reading.error = clock->count > 0 ? find_error(clock, clock->latest, reading) : INFINITY;
    clock->latest = reading;
    /* Lost samples only make a timestamp late, so the early ones show how much the clock jitters.
     */
    if (clock->jitters && reading.error >= -LARGEST_JITTER)
        clock->jitter = fmax(clock->jitter, -reading.error);
    if (fabs(reading.error) > SMALLEST_GAP ||
        fabs(find_error(clock, clock->readings[clock->count - 1], reading)) > LARGEST_DRIFT)
        return keep(clock, reading);
    return PLAIT_OK;
}

/* Notes the time of `frame`, after bisecting for any gaps since the latest reading. Timestamps that
 * do not advance, such as the zeros after a crash, are ignored. */
static plait_status bisect(plait_clock *clock, int64_t frame, plait_clock_reader *read,
                           void *context) {
    plait_clock_reading last = {.frame = frame};
    PLAIT_TRY(read(context, frame, &last.time));
    PLAIT_TRY(check_time(last));
    while (clock->count > 0 && last.time != clock->latest.time && frame - clock->latest.frame > 1 &&
           fabs(find_error(clock, clock->latest, last)) > 0.5)
        PLAIT_TRY(bisect(clock, (clock->latest.frame + frame) / 2, read, context));
    if (clock->count == 0 || last.time != clock->latest.time)
        return plait_clock_note(clock, frame, last.time);
    clock->latest = last;
    return PLAIT_OK;
}

plait_status plait_clock_search(plait_clock *clock, plait_range frames, int64_t stride,
                                plait_clock_reader *read, void *context) {
    for (int64_t frame = frames.start; frame < frames.stop - 1; frame += stride)
        PLAIT_TRY(bisect(clock, frame, read, context));
    return bisect(clock, frames.stop - 1, read, context);
}

static bool starts_segment(const plait_clock *clock, int64_t index) {
    return fabs(clock->readings[index].error) > fmax(SMALLEST_GAP, 2 * clock->jitter);
}

static plait_status start_segments(const plait_clock *clock, plait_description *description) {
    for (int64_t i = 0; i < clock->count && clock->readings[i].frame < description->frames; i++) {
        if (!starts_segment(clock, i))
            continue;
        if (description->segment_count == PLAIT_MOST_SEGMENTS)
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "its timestamps jump more than %d times",
                              PLAIT_MOST_SEGMENTS - 1);
        PLAIT_TRY(plait_description_start_segment_at(
            description, clock->readings[i].frame, (double)clock->readings[i].time / clock->hertz));
    }
    return PLAIT_OK;
}

plait_status plait_clock_apply(const plait_clock *clock, const char *path, plait_observer observer,
                               plait_description *description) {
    PLAIT_TRY(plait_metadata_wrap_error(start_segments(clock, description), path));
    int64_t gaps = description->segment_count - 1;
    if (gaps > 0)
        plait_observer_warn(observer,
                            "the timestamps of '%s' show %" PRId64
                            " gap%s: nothing is filtered across a gap",
                            path, gaps, gaps == 1 ? "" : "s");
    return PLAIT_OK;
}

/* The time of `frame`, going by an earlier reading. */
static double extrapolate(const plait_clock *clock, plait_clock_reading from, int64_t frame) {
    return (double)from.time + (double)(frame - from.frame) * clock->period;
}

static bool is_reset(const plait_clock *clock, int64_t index) {
    return clock->readings[index].error < 0 && starts_segment(clock, index);
}

static void pass_reset(const plait_clock *clock, plait_clock_cursor *cursor) {
    cursor->first = cursor->stop++;
    while (cursor->stop < clock->count && !is_reset(clock, cursor->stop))
        cursor->stop++;
}

void plait_clock_advance(const plait_clock *clock, plait_clock_cursor *cursor, int64_t time) {
    if (cursor->stop == 0)
        pass_reset(clock, cursor);
    if (cursor->stop < clock->count) {
        const plait_clock_reading *next = &clock->readings[cursor->stop];
        double slack = EVENT_SLACK * clock->hertz;
        bool after_end = (double)time > extrapolate(clock, next[-1], next->frame) + slack;
        int64_t earliest = plait_max(cursor->time, clock->readings[cursor->first].time);
        if (after_end || ((double)(earliest - time) > slack && (double)(next->time - time) < slack))
            pass_reset(clock, cursor);
    }
    cursor->time = time;
}

void plait_clock_place(const plait_clock *clock, const plait_clock_cursor *cursor,
                       plait_marker *marker) {
    int64_t low = cursor->first, high = cursor->stop;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        if (clock->readings[middle].time <= cursor->time)
            low = middle;
        else
            high = middle;
    }
    marker->sample = clock->readings[low].frame;
    marker->remainder = (double)(cursor->time - clock->readings[low].time) / clock->period;
}
