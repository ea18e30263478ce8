#include "dsp/edits.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "recording/description.h"

void plait_edits_release(plait_edits *edits) {
    for (int i = 0; i < PLAIT_MAX_STAGES; i++)
        plait_free(edits->stages[i].ranges);
    *edits = (plait_edits){0};
}

/* Appends a range, or extends the last one if the new one starts within it or at its end. A range
 * that is already saved is never extended, since plait_edits_take_json would not give it again. */
static plait_status add_range(plait_edit_list *list, plait_range range) {
    plait_range *last = list->count > list->saved ? &list->ranges[list->count - 1] : NULL;
    if (last && range.start >= last->start && range.start <= last->stop) {
        last->stop = plait_max(last->stop, range.stop);
        return PLAIT_OK;
    }
    if (!list->ranges || list->count == list->capacity) {
        int64_t capacity = 2 * list->capacity + 16;
        plait_range *ranges = plait_reallocate(list->ranges, (size_t)capacity, sizeof *ranges);
        if (!ranges)
            return PLAIT_ERROR_MEMORY;
        list->ranges = ranges;
        list->capacity = capacity;
    }
    list->ranges[list->count++] = range;
    return PLAIT_OK;
}

plait_status plait_edits_add_flags(plait_edits *edits, int stage, const float *flags,
                                   plait_range frames) {
    for (int64_t frame = frames.start; frame < frames.stop; frame++)
        if (flags[frame - frames.start] != 0)
            PLAIT_TRY(add_range(&edits->stages[stage], (plait_range){frame, frame + 1}));
    return PLAIT_OK;
}

json_t *plait_edits_take_json(plait_edits *edits) {
    json_t *json = json_array();
    for (int stage = 0; stage < PLAIT_MAX_STAGES; stage++) {
        plait_edit_list *list = &edits->stages[stage];
        for (; list->saved < list->count; list->saved++) {
            plait_range range = list->ranges[list->saved];
            json = plait_json_append(
                json, json_pack("[i,I,I]", stage, (json_int_t)range.start, (json_int_t)range.stop));
        }
    }
    return json;
}

plait_status plait_edits_add_json(plait_edits *edits, json_t *json) {
    for (size_t i = 0; i < json_array_size(json); i++) {
        json_int_t stage = 0, start = 0, stop = 0;
        if (json_unpack(json_array_get(json, i), "[I,I,I]", &stage, &start, &stop) != 0 ||
            stage < 0 || stage >= PLAIT_MAX_STAGES || start < 0 || start >= stop)
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "its list of muted or blanked samples is damaged");
        plait_edit_list *list = &edits->stages[stage];
        PLAIT_TRY(add_range(list, (plait_range){start, stop}));
        list->saved = list->count;
    }
    return PLAIT_OK;
}

static plait_status add_period(plait_events *events, const plait_description *description,
                               plait_marker marker, plait_range period) {
    period.stop = plait_min(period.stop, description->frames);
    while (period.start < period.stop) {
        int64_t segment = plait_description_find_segment(description, period.start);
        int64_t stop = plait_min(period.stop, description->segments[segment].frames.stop);
        marker.sample = period.start;
        marker.duration = (double)(stop - period.start);
        PLAIT_TRY(plait_events_add(events, &marker));
        period.start = stop;
    }
    return PLAIT_OK;
}

plait_status plait_edit_list_make_events(plait_edit_list *list, const plait_edit_source *source,
                                         const char *line, const plait_description *changed,
                                         plait_events **events) {
    list->saved = list->count = plait_ranges_merge(list->ranges, list->count);
    const plait_range *ranges = source->ranges ? source->ranges : list->ranges;
    int64_t count = source->ranges ? source->range_count : list->count;
    plait_marker marker = {.line = line, .text = source->text};
    PLAIT_TRY(plait_events_create(changed, events));
    for (int64_t i = 0; i < count; i++)
        PLAIT_TRY(add_period(*events, changed, marker, ranges[i]));
    return PLAIT_OK;
}
