/* From an alignment to the stage `clock`, and events through a plan that has that stage. */
#include "pipeline/align/alignment.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/number.h"
#include "pipeline/plan/plan.h"
#include "recording/description.h"
#include "recording/events.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The values of the stage's parameters. */
typedef struct settings {
    plait_clock_map map;
    double rate;
    double (*segments)[2]; /* samples, and the number of the first */
    int64_t segment_count;
} settings;

static void copy_segments(const plait_description *to, settings *made) {
    for (int64_t i = 0; i < to->segment_count; i++) {
        const plait_segment *segment = &to->segments[i];
        made->segments[i][0] = (double)plait_range_length(segment->frames);
        made->segments[i][1] =
            (double)segment->first_sample + plait_fraction_to_double(segment->remainder);
    }
}

/* On the clock of timestamps, sample n is at n / rate. The stage counts from its first sample. */
static plait_status cover_segments(const plait_alignment *alignment, settings *made) {
    plait_events *times = NULL;
    PLAIT_TRY(plait_events_create(alignment->from, &times));
    for (int64_t i = 0; i < made->segment_count; i++) {
        plait_range frames = alignment->from->segments[i].frames;
        double ends[] = {plait_events_seconds(times, frames.start),
                         plait_events_seconds(times, frames.stop - 1)};
        plait_alignment_map(alignment, ends, 2);
        double first = round(ends[0] * made->rate);
        if (i > 0)
            first = fmax(first, made->segments[i - 1][0] + made->segments[i - 1][1]);
        made->segments[i][0] = fmax(round(ends[1] * made->rate) - first + 1, 1);
        made->segments[i][1] = first;
    }
    plait_events_release(times);
    for (int64_t i = 0; i < made->map.count; i++)
        made->map.knots[i][PLAIT_CLOCK_TO] -= made->segments[0][1] / made->rate;
    return PLAIT_OK;
}

/* Derives the `clock` stage's rate, segments and clock map. The output takes the target recording's
 * grid of samples; without a target, it keeps the source's rate and covers its mapped segments. */
static plait_status find_settings(const plait_alignment *alignment, settings *made) {
    const plait_description *grid = alignment->to ? alignment->to : alignment->from;
    made->rate = plait_fraction_to_double(grid->rate);
    made->segment_count = grid->segment_count;
    made->segments = plait_allocate((size_t)grid->segment_count, sizeof *made->segments);
    made->map.count = alignment->map.count;
    made->map.knots = plait_allocate((size_t)made->map.count, sizeof *made->map.knots);
    if (!made->segments || !made->map.knots)
        return PLAIT_ERROR_MEMORY;
    memcpy(made->map.knots, alignment->map.knots,
           (size_t)made->map.count * sizeof *made->map.knots);
    if (!alignment->to)
        return cover_segments(alignment, made);
    copy_segments(grid, made);
    return PLAIT_OK;
}

static plait_status append(plait_pipeline *pipeline, const settings *given) {
    char text[64];
    snprintf(text, sizeof text, "clock:rate=%s", plait_format_double(given->rate).text);
    PLAIT_TRY(plait_pipeline_add(pipeline, text));
    PLAIT_TRY(plait_pipeline_set_array(pipeline, "map", *given->map.knots, given->map.count, 2));
    return plait_pipeline_set_array(pipeline, "segments", *given->segments, given->segment_count,
                                    2);
}

plait_status plait_pipeline_add_clock(plait_pipeline *pipeline, const plait_alignment *alignment) {
    PLAIT_REQUIRE(pipeline && alignment);
    if (!alignment->from)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "lists of edges do not tell where the other clock's samples are");
    int count = pipeline->count;
    settings made = {0};
    plait_status status = find_settings(alignment, &made);
    if (status == PLAIT_OK)
        status = append(pipeline, &made);
    if (status != PLAIT_OK)
        plait_pipeline_cut(pipeline, count);
    else if (!pipeline->clock)
        pipeline->clock = plait_recording_retain(alignment->to_recording);
    plait_free(made.segments);
    plait_free(made.map.knots);
    return status;
}

/* Adds `events` to `moved`, with each start and end converted through the clock map. Durations are
 * in samples, so they are also converted between the two lists' rates. */
static plait_status add_moved(plait_events *moved, const plait_events *events,
                              plait_clock_map map) {
    double from_rate = plait_fraction_to_double(plait_events_rate(events));
    double to_rate = plait_fraction_to_double(plait_events_rate(moved));
    for (int64_t i = 0; i < plait_events_count(events); i++) {
        plait_marker marker = *plait_events_get(events, i);
        double end = plait_clock_map_convert(map, PLAIT_CLOCK_FROM,
                                             marker.seconds + marker.duration / from_rate);
        marker.seconds = plait_clock_map_convert(map, PLAIT_CLOCK_FROM, marker.seconds);
        marker.duration = (end - marker.seconds) * to_rate;
        PLAIT_TRY(plait_events_locate(moved, &marker));
        PLAIT_TRY(plait_events_add(moved, &marker));
    }
    return PLAIT_OK;
}

plait_status plait_plan_map_events(const plait_plan *plan, const plait_events *events,
                                   plait_events **moved) {
    PLAIT_REQUIRE(plan && events && moved);
    if (!plan->chain.retiming)
        return plait_events_resample(events, plan->output, moved);
    PLAIT_TRY(plait_events_create(plan->output, moved));
    plait_status status = add_moved(*moved, events, plan->chain.retiming->map);
    if (status != PLAIT_OK) {
        plait_events_release(*moved);
        *moved = NULL;
    }
    return status;
}
