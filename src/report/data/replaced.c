/* The periods that stages such as `mute` and `blank` replaced. */
#include "report/data/data.h"

#include "base/integer.h"
#include "dsp/stage.h"

#include <math.h>

static plait_status find_frame(const plait_events *timing, double seconds, int64_t *frame) {
    plait_marker marker = {.seconds = seconds};
    PLAIT_TRY(plait_events_locate(timing, &marker));
    *frame = marker.sample;
    return PLAIT_OK;
}

/* Adds the part of an event that lies in what was examined. */
static plait_status add_period(const plait_report_data *data, plait_replaced *replaced,
                               const plait_marker *event, double rate) {
    int64_t start = 0, frames = 0;
    PLAIT_TRY(find_frame(data->timing, event->seconds, &start));
    int64_t stop = start + plait_max(llround(event->duration / rate * data->sides->rate), 1);
    const plait_range *examined = replaced->whole ? &data->range : data->windows.items;
    for (int i = 0; i < (replaced->whole ? 1 : data->windows.count); i++) {
        plait_range part = {plait_max(start, examined[i].start), plait_min(stop, examined[i].stop)};
        if (part.start >= part.stop)
            continue;
        frames += plait_range_length(part);
        int last = plait_survey_find_span(data->survey, part.stop - 1);
        for (int span = plait_survey_find_span(data->survey, part.start); span <= last; span++)
            replaced->spans[span] = true;
    }
    replaced->count += frames > 0;
    replaced->frames += frames;
    return PLAIT_OK;
}

/* Lists the periods that one stage replaced. The list is `whole` if the output was written or the
 * stage knows its ranges; otherwise it covers only the sampled windows. */
static plait_status add_stage(plait_report_data *data, int stage) {
    const plait_chain *chain = &data->plan->chain;
    const plait_edit_source *source = &chain->operators[stage]->edits;
    const plait_signal *changed = plait_chain_signal(chain, chain->runs_after[stage] + 1);
    plait_replaced *replaced = &data->replaced[data->replaced_count++];
    *replaced = (plait_replaced){.stage = chain->entries[stage].row->stage.name,
                                 .action = source->text,
                                 .whole = data->path || source->ranges};
    plait_events *events = NULL;
    plait_status status = plait_edit_list_make_events(
        &data->edits->stages[stage], source, replaced->stage, changed->description, &events);
    for (int64_t i = 0; status == PLAIT_OK && i < plait_events_count(events); i++)
        status = add_period(data, replaced, plait_events_get(events, i),
                            plait_fraction_to_double(changed->rate));
    plait_events_release(events);
    return status;
}

plait_status plait_report_data_list_replaced(plait_report_data *data) {
    const plait_chain *chain = &data->plan->chain;
    for (int stage = 0; data->side_count > 1 && stage < chain->count; stage++)
        if (chain->operators[stage]->edits.text)
            PLAIT_TRY(add_stage(data, stage));
    return PLAIT_OK;
}
