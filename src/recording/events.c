/* Lists of events, and how they follow slices, joins and changes of rate. */
#include "recording/events.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "recording/description.h"
#include "recording/fraction.h"
#include "recording/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Times that are nearer than this to a frame, in sample periods, were rounded on their way here. */
static const double SAME_INSTANT = 1e-6;
static const double FARTHEST = 0x1p61;

typedef struct entry {
    plait_marker marker;
    int64_t order; /* makes the sort stable */
} entry;

struct plait_events {
    plait_description *timing;
    double *starts;  /* of each segment, in sample periods after the first frame */
    json_t *strings; /* its keys are the one copy of each line and text */
    entry *entries;
    int64_t count, capacity;
    bool unsorted;
};

/* A segment whose numbers go back, as those of another session do, follows with no gap. */
static void find_starts(const plait_description *timing, double *starts) {
    for (int64_t i = 1; i < timing->segment_count; i++) {
        const plait_segment *next = &timing->segments[i], *last = next - 1;
        double apart =
            (double)(next->first_sample - last->first_sample) +
            (plait_fraction_to_double(next->remainder) - plait_fraction_to_double(last->remainder));
        double length = (double)(last->frames.stop - last->frames.start);
        starts[i] = starts[i - 1] + (apart > length - 1 ? apart : length);
    }
}

static plait_status fill(plait_events *events, const plait_description *description) {
    PLAIT_TRY(plait_description_copy(description, &events->timing));
    PLAIT_TRY(plait_description_remap(events->timing, (int[]){0}, 1));
    events->starts = plait_allocate((size_t)description->segment_count, sizeof *events->starts);
    if (!events->starts)
        return PLAIT_ERROR_MEMORY;
    find_starts(description, events->starts);
    events->strings = json_object();
    return events->strings ? PLAIT_OK : PLAIT_JSON_OUT_OF_MEMORY;
}

/* Passes `status` on, and leaves no list if it is a failure. */
static plait_status finish(plait_status status, plait_events **events) {
    if (status == PLAIT_OK) {
        plait_events_sort(*events);
    } else {
        plait_events_release(*events);
        *events = NULL;
    }
    return status;
}

plait_status plait_events_create(const plait_description *description, plait_events **events) {
    PLAIT_REQUIRE(description && events);
    *events = plait_allocate(1, sizeof **events);
    return *events ? finish(fill(*events, description), events) : PLAIT_ERROR_MEMORY;
}

void plait_events_release(plait_events *events) {
    if (!events)
        return;
    plait_description_release(events->timing);
    plait_free(events->starts);
    json_decref(events->strings);
    plait_free(events->entries);
    plait_free(events);
}

int64_t plait_events_count(const plait_events *events) {
    return events ? events->count : 0;
}

const plait_marker *plait_events_get(const plait_events *events, int64_t index) {
    return index >= 0 && index < plait_events_count(events) ? &events->entries[index].marker : NULL;
}

plait_fraction plait_events_rate(const plait_events *events) {
    return events->timing->rate;
}

const plait_description *plait_events_describe(const plait_events *events) {
    return events->timing;
}

/* In sample periods after the first frame. */
static double time_of_frame(const plait_events *events, int64_t frame) {
    int64_t segment = plait_description_find_segment(events->timing, plait_max(frame, 0));
    return events->starts[segment] +
           (double)(frame - events->timing->segments[segment].frames.start);
}

double plait_events_seconds(const plait_events *events, int64_t frame) {
    return time_of_frame(events, frame) / plait_fraction_to_double(events->timing->rate);
}

/* The frame nearest to a time in sample periods. The count goes on beyond both ends, from a whole
 * period away, so that lowering the rate moves no event out of the recording. */
static int64_t frame_at_time(const plait_events *events, double time) {
    int64_t low = 0, high = events->timing->segment_count;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        if (events->starts[middle] <= time)
            low = middle;
        else
            high = middle;
    }
    plait_range frames = events->timing->segments[low].frames;
    double within = fmax(fmin(floor(time - events->starts[low] + 0.5), FARTHEST), -FARTHEST);
    double length = (double)(frames.stop - frames.start);
    bool last = high == events->timing->segment_count;
    if (time < SAME_INSTANT - 1 || (last && time - events->starts[low] > length - SAME_INSTANT))
        return frames.start + (int64_t)within;
    within = fmax(fmin(within, length - 1), 0);
    if (last)
        return frames.start + (int64_t)within;
    bool next_is_nearer = events->starts[high] - time <= time - events->starts[low] - within;
    return next_is_nearer ? frames.stop : frames.start + (int64_t)within;
}

/* Moves `sample` to the nearest frame, and keeps the instant. */
static void settle(const plait_events *events, plait_marker *marker) {
    double anchor = time_of_frame(events, marker->sample);
    marker->sample = frame_at_time(events, anchor + marker->remainder);
    marker->remainder += anchor - time_of_frame(events, marker->sample);
    if (fabs(marker->remainder) < SAME_INSTANT)
        marker->remainder = 0;
    marker->seconds = (time_of_frame(events, marker->sample) + marker->remainder) /
                      plait_fraction_to_double(events->timing->rate);
}

plait_status plait_events_locate(const plait_events *events, plait_marker *marker) {
    PLAIT_REQUIRE(events && marker);
    double time = marker->seconds * plait_fraction_to_double(events->timing->rate);
    if (!(fabs(time) <= FARTHEST))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "an event cannot be at %g s", marker->seconds);
    marker->sample = 0;
    marker->remainder = time;
    settle(events, marker);
    return PLAIT_OK;
}

static plait_status keep_utf8(plait_events *events, const char *string, const char **kept) {
    if (json_object_set_new_nocheck(events->strings, string, json_null()) != 0)
        return PLAIT_JSON_OUT_OF_MEMORY;
    *kept = json_object_iter_key(json_object_iter_at(events->strings, string));
    return PLAIT_OK;
}

/* Replaces a string with the list's own copy. */
static plait_status keep_string(plait_events *events, const char **string) {
    if (!*string || !**string) {
        *string = "";
        return PLAIT_OK;
    }
    void *known = json_object_iter_at(events->strings, *string);
    if (known) {
        *string = json_object_iter_key(known);
        return PLAIT_OK;
    }
    if (plait_require_utf8(*string) == PLAIT_OK)
        return keep_utf8(events, *string, string);
    plait_text converted = {0};
    plait_status status =
        plait_text_convert(&converted, "UTF-8", "ISO-8859-1", *string, strlen(*string));
    if (status == PLAIT_OK)
        status = keep_utf8(events, converted.data, string);
    plait_text_release(&converted);
    return status;
}

static int compare_times(const plait_marker *a, const plait_marker *b) {
    if (a->sample != b->sample)
        return a->sample < b->sample ? -1 : 1;
    return (a->remainder > b->remainder) - (a->remainder < b->remainder);
}

static plait_status check_marker(const plait_marker *marker) {
    if (!(fabs((double)marker->sample) <= FARTHEST && fabs(marker->remainder) <= FARTHEST))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "an event cannot be at sample %g",
                          (double)marker->sample + marker->remainder);
    if (!(marker->duration >= 0 && marker->duration <= FARTHEST))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "an event cannot last %g samples", marker->duration);
    if (!isfinite(marker->value))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "an event's value must be finite");
    return PLAIT_OK;
}

plait_status plait_events_add_sized(plait_events *events, const plait_marker *marker, size_t size) {
    PLAIT_REQUIRE(events && marker);
    plait_marker copy = {0};
    memcpy(&copy, marker, size < sizeof copy ? size : sizeof copy);
    PLAIT_TRY(check_marker(&copy));
    PLAIT_TRY(keep_string(events, &copy.line));
    PLAIT_TRY(keep_string(events, &copy.text));
    settle(events, &copy);
    if (fabs(copy.duration - round(copy.duration)) < SAME_INSTANT)
        copy.duration = round(copy.duration);
    if (events->count == events->capacity) {
        int64_t capacity = plait_max(2 * events->capacity, 64);
        entry *entries = plait_reallocate(events->entries, (size_t)capacity, sizeof *entries);
        if (!entries)
            return PLAIT_ERROR_MEMORY;
        events->entries = entries;
        events->capacity = capacity;
    }
    events->unsorted |=
        events->count > 0 && compare_times(&events->entries[events->count - 1].marker, &copy) > 0;
    events->entries[events->count++].marker = copy;
    return PLAIT_OK;
}

plait_status plait_events_add_numbered(plait_events *events, const plait_marker *marker) {
    PLAIT_TRY(check_marker(marker));
    const plait_segment *segments = events->timing->segments;
    int64_t low = 0, high = events->timing->segment_count;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        if (segments[middle].first_sample <= marker->sample)
            low = middle;
        else
            high = middle;
    }
    plait_marker placed = *marker;
    placed.sample = segments[low].frames.start;
    placed.remainder += (double)(marker->sample - segments[low].first_sample) -
                        plait_fraction_to_double(segments[low].remainder);
    return plait_events_add(events, &placed);
}

static int compare_entries(const void *one, const void *other) {
    const entry *a = one, *b = other;
    int by_time = compare_times(&a->marker, &b->marker);
    return by_time ? by_time : (a->order > b->order) - (a->order < b->order);
}

void plait_events_sort(plait_events *events) {
    if (!events || !events->unsorted)
        return;
    for (int64_t i = 0; i < events->count; i++)
        events->entries[i].order = i;
    qsort(events->entries, (size_t)events->count, sizeof *events->entries, compare_entries);
    events->unsorted = false;
}

/* Cuts an event to a range, and tells whether anything is left. Nothing is cut at the recording's
 * own ends. */
static bool cut_to_range(const plait_events *events, plait_range range, plait_marker *marker) {
    if (marker->sample >= range.stop && range.stop < events->timing->frames)
        return false;
    bool early = marker->sample < range.start && range.start > 0;
    if (!*marker->text)
        return !early;
    double start = time_of_frame(events, marker->sample) + marker->remainder;
    if (early) {
        double first = time_of_frame(events, range.start);
        marker->duration -= first - start;
        if (marker->duration < SAME_INSTANT)
            return false;
        marker->sample = range.start;
        marker->remainder = 0;
        start = first;
    }
    if (range.stop < events->timing->frames) {
        double room = time_of_frame(events, range.stop - 1) + 1 - start;
        marker->duration = fmax(fmin(marker->duration, room), 0);
    }
    return true;
}

/* An event beyond either end of the range is timed from that end, since a gap may follow it. */
static plait_status add_moved(plait_events *events, const plait_events *from, plait_marker marker,
                              plait_range range, int64_t frame) {
    int64_t anchor = plait_clamp(marker.sample, range.start, range.stop - 1);
    marker.remainder += time_of_frame(from, marker.sample) - time_of_frame(from, anchor);
    marker.sample = anchor - range.start + frame;
    return plait_events_add(events, &marker);
}

plait_status plait_events_add_range(plait_events *events, const plait_events *from,
                                    plait_range range, int64_t frame) {
    for (int64_t i = 0; i < from->count && range.start < range.stop; i++) {
        plait_marker marker = from->entries[i].marker;
        if (cut_to_range(from, range, &marker))
            PLAIT_TRY(add_moved(events, from, marker, range, frame));
    }
    return PLAIT_OK;
}

plait_status plait_events_add_all(plait_events *events, const plait_events *from) {
    for (int64_t i = 0; i < plait_events_count(from); i++)
        PLAIT_TRY(plait_events_add(events, &from->entries[i].marker));
    return PLAIT_OK;
}

static plait_status create_for_range(const plait_description *description, plait_range range,
                                     plait_events **events) {
    *events = NULL;
    plait_description *timing = NULL;
    plait_status status = plait_description_copy(description, &timing);
    if (status == PLAIT_OK)
        status = plait_description_slice(timing, range);
    if (status == PLAIT_OK)
        status = plait_events_create(timing, events);
    plait_description_release(timing);
    return status;
}

plait_status plait_events_slice(const plait_events *events, plait_range range,
                                plait_events **slice) {
    PLAIT_REQUIRE(events && slice);
    PLAIT_TRY(create_for_range(events->timing, range, slice));
    return finish(plait_events_add_range(*slice, events, range, 0), slice);
}

/* Each segment starts at the same instant at both rates, so an event is scaled within its own. */
static plait_status add_resampled(plait_events *events, const plait_events *from) {
    const plait_description *before = from->timing, *after = events->timing;
    plait_fraction ratio;
    if (before->segment_count != after->segment_count ||
        !plait_fraction_reduce((plait_wide)after->rate.numerator * before->rate.denominator,
                               (plait_wide)after->rate.denominator * before->rate.numerator,
                               &ratio))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the events belong to a recording with other segments or another clock");
    double factor = plait_fraction_to_double(ratio);
    for (int64_t i = 0; i < from->count; i++) {
        plait_marker marker = from->entries[i].marker;
        int64_t segment = plait_description_find_segment(before, plait_max(marker.sample, 0));
        plait_wide scaled =
            (plait_wide)(marker.sample - before->segments[segment].frames.start) * ratio.numerator;
        plait_range frames = after->segments[segment].frames;
        plait_wide whole = scaled < 0 ? 0 : scaled / ratio.denominator;
        int64_t last = plait_max(frames.stop - frames.start - 1, 0);
        int64_t within = whole < last ? (int64_t)whole : last;
        marker.sample = frames.start + within;
        marker.remainder =
            marker.remainder * factor +
            (double)(scaled - (plait_wide)within * ratio.denominator) / (double)ratio.denominator;
        marker.duration *= factor;
        PLAIT_TRY(plait_events_add(events, &marker));
    }
    return PLAIT_OK;
}

plait_status plait_events_resample(const plait_events *events, const plait_description *description,
                                   plait_events **resampled) {
    PLAIT_REQUIRE(events && description && resampled);
    PLAIT_TRY(plait_events_create(description, resampled));
    return finish(add_resampled(*resampled, events), resampled);
}

/* The cut is made at the input's rate, so each event goes to exactly one of two adjacent ranges. */
plait_status plait_events_for_output(const plait_events *events, plait_range input,
                                     const plait_description *output, plait_range range,
                                     plait_events **moved) {
    PLAIT_TRY(create_for_range(output, range, moved));
    plait_events *cut = NULL, *whole = NULL;
    plait_status status = plait_events_create(events->timing, &cut);
    if (status == PLAIT_OK)
        status = plait_events_add_range(cut, events, input, input.start);
    if (status == PLAIT_OK && cut->count > 0)
        status = plait_events_resample(cut, output, &whole);
    for (int64_t i = 0; status == PLAIT_OK && i < plait_events_count(whole); i++)
        status = add_moved(*moved, whole, whole->entries[i].marker, range, 0);
    plait_events_release(whole);
    plait_events_release(cut);
    return finish(status, moved);
}
